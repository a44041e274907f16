"""The agent behind `bh operate`: a client of the daemon, driven by a language model."""
