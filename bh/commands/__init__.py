"""Operations that run in the caller's process. `bh_client.local` lists them."""
