"""The commands that run in the caller's process, by their module in `bh.commands`."""

LOCAL = {
    "daemons": ("ensure-daemon", "daemon-alive", "stop-daemon", "restart-daemon", "list-daemons", "doctor"),
}
