"""One websocket to a browser, its calls and its events."""
