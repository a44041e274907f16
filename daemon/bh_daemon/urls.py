"""URLs as people type them."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from bh_client.errors import Error

_HOST_FIRST = re.compile(r"[^/:?#]+:\d+(?:[/?#]|$)|\[")
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")


def is_under(host: str, domain: str) -> bool:
    """Whether it is that domain or a subdomain. Either may be spelled as a cookie's is."""
    return f".{host.strip('[]')}".endswith("." + domain.lstrip(".").strip("[]"))


def ascii_host(host: str) -> str:
    """As a browser sends it. One that has no such form is left as it is, and fails `is_host`."""
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host


def is_host(text: str) -> bool:
    return re.fullmatch(r"[\w:-]{1,63}(\.[\w:-]{1,63})*\.?", text, re.ASCII) is not None


def host_of(typed: str) -> str:
    """A domain as people give one: `.example.com`, `*.example.com`, `localhost:8000` or a whole URL."""
    return ascii_host(urlsplit(complete(typed.strip().lstrip("*."))).hostname or "")


def is_relative(typed: str) -> bool:
    """Whether it means a place on the current site."""
    return typed.startswith(("/", "#", "?")) and not typed.startswith("//")


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return is_under(host or "", "localhost")


def complete(typed: str, schemes: tuple[str, ...] = ("http", "https")) -> str:
    """Add the scheme if it is missing: http for an IP address, a port or a one-word host, else https."""
    url = typed.strip().removeprefix("\ufeff")
    scheme = None if _HOST_FIRST.prefixmatch(url) else _SCHEME.prefixmatch(url)
    try:
        if scheme is None:
            url = url.removeprefix("//")
            parts = urlsplit(f"//{url}")
            host = parts.hostname or ""
            plain = is_loopback(host) or "." not in host or host[-1].isdigit() or parts.port not in (None, 443)
            url = f"{'http' if plain and parts.port != 443 else 'https'}://{url}"
        elif scheme[1].lower() in schemes:
            url = scheme[1].lower() + url[len(scheme[1]) :]
        else:
            raise ValueError(f"its scheme must be one of {', '.join(schemes)}")
        if url.startswith(("http:", "https:", "ws:", "wss:")):
            parts = urlsplit(url)
            if not (parts.hostname or "").strip(".") or re.search(r"\s", parts.netloc) or parts.port == 0:
                raise ValueError("it has no valid host")
    except ValueError as exc:
        hint = "Give a whole URL, such as https://example.com/."
        raise Error("invalid_argument", f"{typed[:200]!r} is not a usable URL: {exc}.", hint) from None
    return url


def origin(url: str) -> str | None:
    """As `location.origin` spells it. None unless the URL is http or https."""
    try:
        parts = urlsplit(url)
        usual_port, port = {"http": 80, "https": 443}[parts.scheme], parts.port
    except KeyError, ValueError:
        return None
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    return f"{parts.scheme}://{host}" + ("" if port in (None, usual_port) else f":{port}")


def matches(pattern: str, url: str) -> bool:
    """A substring or, if it has a `*`, a glob over the whole URL. `?` is always itself."""
    if "*" not in pattern:
        return pattern in url
    first, *middle, last = pattern.split("*")
    if "://" not in first and first:  # `/api/*` cannot be meant to match from the scheme on
        first, middle = "", [first, *middle]
    if not url.startswith(first):
        return False
    position = len(first)
    for part in middle:
        if (position := url.find(part, position)) < 0:
            return False
        position += len(part)
    return url.endswith(last, position)
