"""What the daemon and its callers both know of browsers elsewhere. Calls here block."""
