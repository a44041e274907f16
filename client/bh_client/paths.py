"""Where a daemon's socket lives, and which code a caller expects behind it."""

import os

from bh_client import __version__
from bh_client.errors import Error

BUILD_STAMP = "build-id"  # a file that only a wheel has
_MAX_SOCKET_PATH = 103  # macOS; Linux allows four bytes more


def daemon_name(given: object = None) -> str:
    name = (os.environ.get("BU_NAME") or "default") if given is None else given
    plain = isinstance(name, str) and name.isascii() and name.replace("-", "a").replace("_", "a").isalnum()
    if plain and len(str(name)) <= 64:
        return str(name)
    raise Error(
        "invalid_argument",
        f"{str(name)[:80]!r} is not a valid daemon name.",
        "Give BU_NAME or daemon_name 1 to 64 letters, digits, '_' or '-'.",
    )


def runtime_dir() -> str:
    return absolute(os.environ.get("BH_RUNTIME_DIR") or "/tmp")


def absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def runtime_file(name: str, suffix: str) -> str:
    return f"{runtime_dir()}/bu-{name}.{suffix}"


def socket_path(name: str) -> str:
    path = runtime_file(name, "sock")
    if len(os.fsencode(path)) > _MAX_SOCKET_PATH:
        raise Error(
            "socket_unavailable",
            f"The socket path is too long: {path} has over {_MAX_SOCKET_PATH} bytes. Shorten BH_RUNTIME_DIR.",
        )
    return path


def require_own(path: str, found: os.stat_result, kind: int) -> None:
    """Refuse a file that another user could have planted. `kind` is one of `stat.S_IF*`."""
    if found.st_uid != os.geteuid():
        problem = f"belongs to another user (uid {found.st_uid})"
    elif found.st_mode & 0o170000 != kind or found.st_nlink > 1:
        problem = "is a link or some other file that bh did not make"
    else:
        return
    raise Error("socket_unavailable", f"{path} {problem}, so nothing was sent. Change BH_RUNTIME_DIR.")


def build_id() -> str:
    """Tells installs apart by version and file sizes: unlike dates, these agree between two copies."""
    client = os.path.dirname(__file__)
    if os.access(stamp := f"{client}/{BUILD_STAMP}", os.R_OK):
        with open(stamp, "rb", buffering=0) as file:
            return file.read().decode()
    packages = os.path.dirname(client)
    daemon = f"{packages}/bh_daemon"
    if not os.path.isdir(daemon):  # a source checkout
        daemon = f"{packages}/../daemon/bh_daemon"
    folders, total = [client, daemon], 0
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith((".py", ".js")):
                total += entry.stat().st_size * len(entry.name)
            elif entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
    return f"{__version__}+{total:x}"
