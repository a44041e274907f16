"""The bh daemon: one CDP websocket, served to many callers over a Unix socket."""
