"""Which cookies a sync may take."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from bh_client.errors import Error
from bh_daemon import spelling, urls
from bh_daemon.remote.cloud import Json

_SETTABLE = ("name", "value", "domain", "path", "secure", "httpOnly", "sameSite", "priority", "partitionKey")


def domains(typed: Sequence[str] | None, field: str) -> list[str]:
    """A wrong exclusion would upload what it was meant to keep, so anything doubtful is refused."""
    found = []
    for word in spelling.words(typed or ()):
        try:
            host = urlsplit(word if "://" in word else f"//{word}").hostname or ""
        except ValueError:
            host = ""
        host = urls.ascii_host(host.removeprefix("*.").strip("."))
        if not urls.is_host(host):
            problem = f"{field} has {word[:80]!r}, which is not a domain."
            raise Error("invalid_argument", problem, "Give names such as example.com; each covers its subdomains.")
        found.append(host)
    return found


def host_of(cookie: Json) -> str:
    return str(cookie["domain"]).strip(".[]").lower()


def is_under(cookie: Json, chosen: Sequence[str]) -> bool:
    return any(urls.is_under(host_of(cookie), domain) for domain in chosen)


def settable(cookie: Json) -> Json:
    lasting = {} if cookie.get("session") else {"expires": cookie["expires"]}
    return {key: cookie[key] for key in _SETTABLE if key in cookie} | lasting


def identity(cookie: Json) -> tuple[str, ...]:
    return cookie["name"], cookie["value"], cookie["domain"], cookie["path"]
