"""Operations that run in the caller's process. `bh.cli.LOCAL` lists them."""
