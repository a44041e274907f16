"""The daemon as a process: its socket and its life cycle."""
