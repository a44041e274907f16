"""Renting cloud browsers, in the caller's process."""
