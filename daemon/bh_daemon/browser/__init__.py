"""A connected browser: its tabs and frames, input, and what a page shows."""
