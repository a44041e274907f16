"""Where a run may go, and where its secrets may be typed."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from bh import confine
from bh_client.errors import Error
from bh_daemon import spelling, urls

_DOMAIN = re.compile(r"(?:https?://)?(?:\*?\.)?([\w.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?(?:/\*?)?", re.IGNORECASE)


def _ascii(host: str) -> str:
    return urls.ascii_host(host.strip("[]").rstrip(".").lower())


@dataclass(frozen=True)
class _Place:
    secure: bool
    host: str
    port: int | None  # None for the scheme's own

    @classmethod
    def of(cls, url: str) -> _Place | None:
        try:
            parts = urlsplit(url.removeprefix("blob:"))
            port = None if (parts.scheme, parts.port) in (("http", 80), ("https", 443)) else parts.port
        except ValueError:
            return None
        if parts.scheme not in ("http", "https") or not parts.hostname:
            return None
        return cls(parts.scheme == "https", _ascii(parts.hostname), port)


class Sites:
    def __init__(self, start_url: str | None, allowed_domains: list[str]) -> None:
        self._start = _Place.of(start_url or "")
        self._domains: list[tuple[str, int | None]] = []
        names = spelling.words(allowed_domains)
        for name in names:
            if not (match := _DOMAIN.fullmatch(name)):
                hint = "Give names such as example.com, which covers its subdomains, or localhost:8000."
                raise Error("invalid_argument", f"allowed_domains: {name[:200]!r} is not a domain.", hint)
            self._domains.append((_ascii(match[1]), int(match[2]) if match[2] else None))
        self._plain_http = any(name.lower().startswith("http://") for name in names)
        self._plain_http |= bool(self._start and not self._start.secure)
        self.limited = bool(names)
        self.names = [*([urlsplit(start_url).netloc.rpartition("@")[2]] if start_url else []), *names]

    def _named(self, place: _Place) -> bool:
        start = self._start
        if start and (place.host.removeprefix("www."), place.port) == (start.host.removeprefix("www."), start.port):
            return True
        port = place.port or (443 if place.secure else 80)
        return any(urls.is_under(place.host, host) and only in (None, port) for host, only in self._domains)

    def may_see(self, url: str) -> bool:
        place = _Place.of(url)
        return confine.is_web_page(url) and (not self.limited or place is None or self._named(place))

    def takes_secrets(self, origin: str) -> bool:
        """Over plain http, only on loopback or if the user named an http address."""
        place = _Place.of(origin)
        return bool(place and self._named(place) and (place.secure or self._plain_http or urls.is_loopback(place.host)))
