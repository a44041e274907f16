"""The commands that run in the caller's process, by their module in `bh.commands`."""

LOCAL = {
    "daemons": ("ensure-daemon", "daemon-alive", "stop-daemon", "restart-daemon", "list-daemons", "doctor"),
    "doors": ("batch", "run", "mcp"),
    "teaching": ("guide", "install-skill", "completion"),
    "notes": ("notes",),
    "operate": ("operate",),
    "guest": ("run-guest",),
    "cloud": ("create-browser", "start-remote", "list-browsers", "stop-browser"),
    "profiles": ("list-cloud-profiles", "resolve-profile-name", "sync-local-profile"),
    "skills": ("save-skill", "skill"),
}
LEFT_TO_CALLER = "left_to_caller"  # how the daemon declines a skill; no user sees it
DOORS = ("run", "mcp")  # they take over the process, so they are no batch step and no MCP tool


def command_name(given: str) -> str:
    return given if "/" in given else given.lower().replace("_", "-")  # site/name is a skill


def is_local(command: str) -> bool:
    return "/" in command or any(command in names for names in LOCAL.values())
