"""The operations: one registry, one dispatcher, and a module for each family."""
