"""Drive your own running Chrome from a coding agent."""
