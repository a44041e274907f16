"""The stateless client of the bh daemon. Standard library only."""

__version__ = "0.1.0"
