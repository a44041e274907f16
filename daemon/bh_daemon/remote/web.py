"""HTTP to a browser service. Its addresses are credentials, so no message here repeats one."""

import ssl
from typing import Any
from urllib.parse import urlsplit, urlunsplit

lazy import httpx2

from bh_client.errors import Error
from bh_daemon import urls

_VERSION_SECONDS = 10


def trust(authorities: str | None = None) -> ssl.SSLContext:
    """The system's authorities, or those in the given file, or in this process's SSL_CERT_FILE."""
    try:
        context = ssl.create_default_context(cafile=authorities) if authorities else httpx2.create_ssl_context()
    except OSError:
        problem = "SSL_CERT_FILE does not name a file of certificates."
        raise Error("invalid_argument", problem, "Correct or unset it.") from None
    # Unlike Chrome and curl, this refuses an authority that `openssl req -x509` made, for a missing extension.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def untrusted(exc: BaseException | None, what: str) -> Error | None:
    """The error for a failed certificate check, if that is what lies behind `exc`."""
    while exc is not None and not isinstance(exc, ssl.SSLCertVerificationError):
        exc = exc.__cause__ or exc.__context__
    if exc is None:
        return None
    reason = exc.verify_message.partition(",")[0]  # the rest names the host
    hint = "Tell the user. For a private authority, set SSL_CERT_FILE, and run `bh restart-daemon`."
    return Error("tls_error", f"The certificate of {what} is not trusted: {reason}.", hint)


class NoReply(Exception):
    """`sent` is False if the server cannot have seen the request."""

    def __init__(self, cause: str, *, sent: bool) -> None:
        super().__init__(cause)
        self.sent = sent


def request(method: str, url: str, what: str, seconds: float, **options: Any) -> httpx2.Response:
    """Follows no redirect, which would take the headers to another host."""
    proxied = not urls.is_loopback(urlsplit(url).hostname)
    try:
        with httpx2.Client(verify=trust(), trust_env=proxied, timeout=seconds) as client:
            return client.request(method, url, **options)
    except (httpx2.ConnectError, httpx2.ConnectTimeout) as exc:
        raise untrusted(exc, what) or NoReply("the connection failed", sent=False) from None
    except httpx2.ProxyError:
        raise NoReply("the proxy refused", sent=False) from None
    except httpx2.TimeoutException:
        raise NoReply(f"no reply came in {seconds:.3g} s", sent=True) from None
    except httpx2.HTTPError:
        raise NoReply("the reply was cut short", sent=True) from None
    except httpx2.InvalidURL, ValueError:
        raise NoReply("its address or the proxy's is not valid", sent=False) from None


def no_browser(cause: str, status: int = 0) -> Error:
    hint = "Check that the service still runs this browser, and check its address."
    if status in (401, 403):
        hint = "Check the token in the address, or the one in BU_CDP_HEADERS."
    may_pass = status in (0, 429) or status >= 500
    return Error("browser_not_found", f"No browser at the remote address: {cause}.", hint, retryable=may_pass)


def websocket_of(address: str, headers: dict[str, str]) -> str:
    """The websocket that a DevTools HTTP address leads to."""
    base = urlsplit(address)
    if base.scheme in ("ws", "wss"):
        return address
    base = base._replace(path=base.path.rstrip("/").removesuffix("/json/version"))
    url = urlunsplit(base._replace(path=f"{base.path}/json/version"))
    try:
        reply = request("GET", url, "the remote browser", _VERSION_SECONDS, headers=headers)
    except NoReply as failure:
        raise no_browser(str(failure)) from None
    if reply.status_code != 200:
        raise no_browser(f"/json/version answered HTTP {reply.status_code}", reply.status_code)
    try:
        found = urlsplit(str(reply.json()["webSocketDebuggerUrl"]))
        if found.scheme not in ("ws", "wss"):
            raise ValueError
        same_place = (found.hostname, found.port) == (base.hostname, base.port)
    except ValueError, LookupError, TypeError, AttributeError:
        raise no_browser("/json/version names no websocket", reply.status_code) from None
    inside = urls.is_loopback(found.hostname) or found.hostname in ("0.0.0.0", "::")
    if same_place or (inside and not urls.is_loopback(base.hostname)):
        # Chrome does not know of the gateway in front of it: its TLS, its host, its path or its token.
        return urlunsplit(
            found._replace(
                scheme="wss" if base.scheme == "https" else found.scheme,
                netloc=base.netloc,
                path=base.path + found.path if found.path.startswith("/devtools/") else found.path,
                query=found.query or base.query,
            )
        )
    if base.scheme == "https" and found.scheme == "ws" and not inside:
        raise no_browser("/json/version leads to a websocket without TLS", reply.status_code)
    return urlunsplit(found)
