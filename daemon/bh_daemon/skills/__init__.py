"""Skill files, and what it takes to run one that is a single request. `bh.skills` makes them and replays steps."""
