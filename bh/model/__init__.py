"""Talking to a language model, for `operate` and for the repair of skills."""
