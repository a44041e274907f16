"""The HTTP path: pooled connections, and redirects that keep a caller's secrets to their own origin."""

import socket
import ssl
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpx2
import trio

from bh_client.errors import Error
from bh_daemon import folders
from bh_daemon.browser.cookies import sent_to
from bh_daemon.cdp.connection import Json
from bh_daemon.fetch.order import Order
from bh_daemon.fetch.reply import Reply
from bh_daemon.headers import cookie_header, cookie_pairs
from bh_daemon.remote import web

MAY_HAVE_ARRIVED = "The request may have taken effect: look before sending it again."

_MAX_REDIRECTS = 20
_REDIRECTS = (301, 302, 303, 307, 308)
_LIMITS = httpx2.Limits(max_connections=1024, max_keepalive_connections=64, keepalive_expiry=30)
_USUAL_HEADERS = {
    "accept": "text/html,application/xhtml+xml,application/json,*/*;q=0.8",
    "accept-encoding": "gzip, deflate, br",
}


class CutShort(Error):
    """A compressed body lacks its end. A browser would show what there is of it, and say nothing."""

    def __init__(self, url: httpx2.URL) -> None:
        problem = f"{str(url)[:300]} did not load: its compressed body is cut short."
        super().__init__("target_unreachable", problem, "Try again, or with `--header 'Accept-Encoding: identity'`.")


def proxies(env: Mapping[str, str]) -> dict[str, str]:
    """The caller's proxy variables, by scheme, and `no`."""
    given = {
        kind: env.get(f"{kind}_proxy") or env.get(f"{kind.upper()}_PROXY") for kind in ("http", "https", "all", "no")
    }
    found = {kind: proxy for kind in ("http", "https") if (proxy := given[kind] or given["all"])}
    found = {kind: proxy if "://" in proxy else f"http://{proxy}" for kind, proxy in found.items()}
    return found and found | {"no": given["no"] or ""}


def address(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
        parsed.host  # noqa: B018  (it is checked on first use)
    except (httpx2.InvalidURL, ValueError) as exc:
        raise Error("invalid_argument", f"{url[:200]!r} is not a usable URL: {exc}", "Check its spelling.") from None
    return parsed


def own_headers(order: Order, url: httpx2.URL) -> dict[str, str]:
    """Those that only the URL's own origin may see."""
    if not url.userinfo:
        return order.headers
    return {"authorization": "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()} | order.headers


def too_large(url: str, most: int) -> Error:
    return Error("too_large", f"{url[:300]} has over {most:,} bytes.", "Give `fetch` a greater `max_bytes`.")


class Pools:
    """Open connections, which outlive a call. They hold no cookies."""

    def __init__(self, _: object = None) -> None:
        self._pools: dict[tuple[str | None, str | None], httpx2.AsyncHTTPTransport] = {}

    def through(self, proxy: str | None, authorities: str | None) -> httpx2.AsyncHTTPTransport:
        if (proxy, authorities) not in self._pools:
            try:
                pool = httpx2.AsyncHTTPTransport(web.trust(authorities), http2=True, limits=_LIMITS, proxy=proxy)
            except ValueError, httpx2.InvalidURL:
                hint = "Correct or unset HTTP_PROXY, HTTPS_PROXY and ALL_PROXY."
                raise Error("invalid_argument", "A proxy variable is not an http or socks5 URL.", hint) from None
            self._pools[proxy, authorities] = pool
        return self._pools[proxy, authorities]


class Http:
    """One call's way to the web. `jar` holds the browser's cookies, if the call may use them."""

    def __init__(self, pools: Pools, env: Mapping[str, str], order: Order, jar: Sequence[Json] = ()) -> None:
        self._pools, self._order, self._jar = pools, order, jar
        self._proxies, self._authorities = proxies(env), env.get("SSL_CERT_FILE")

    async def get(self, first: httpx2.URL, path_for_file: Callable[[Reply], Path] | None = None) -> Reply:
        """Follows redirects. A body that is no text is streamed to `path_for_file`, if that is given."""
        order, url = self._order, first
        method, body = order.method, order.body
        earned: httpx2.Cookies | None = None  # set by the redirects on the way
        try:
            for _ in range(_MAX_REDIRECTS + 1):
                request = self._request(method, url, body, first, earned)
                response = await self._send(request)
                try:
                    if response.status_code not in _REDIRECTS or "location" not in response.headers:
                        return await self._read(response, path_for_file)
                    if response.headers.get("content-length") == "0":  # so that the connection is kept
                        await response.aread()
                finally:
                    await response.aclose()
                if "set-cookie" in response.headers:
                    earned = earned or httpx2.Cookies()
                    earned.extract_cookies(response)
                status, url = response.status_code, _next_hop(url, response.headers["location"])
                if (status == 303 and method != "HEAD") or (status < 303 and method == "POST"):
                    method, body = "GET", None
        except (httpx2.HTTPError, ssl.SSLError, UnicodeError) as exc:
            raise self._failure(exc, url) from None
        problem = f"{str(first)[:300]} redirects over {_MAX_REDIRECTS} times."
        raise Error("target_unreachable", problem, "It may need a login: try `fetch --logged-in`.", retryable=False)

    def _request(
        self, method: str, url: httpx2.URL, body: bytes | None, first: httpx2.URL, earned: httpx2.Cookies | None
    ) -> httpx2.Request:
        order, headers = self._order, dict(_USUAL_HEADERS)
        cookies = sent_to(self._jar, str(url)) if self._jar else []
        headers["user-agent"] = order.user_agent or order.usual_agent
        if body is not None and order.content_type:
            headers["content-type"] = order.content_type
        newer: dict[str, str] = {}
        if url is first or (url.scheme, url.netloc) == (first.scheme, first.netloc):
            headers |= own_headers(order, first)
            newer |= order.cookies
        if earned and (sent := httpx2.Request(method, url, cookies=earned).headers.get("cookie")):
            newer |= cookie_pairs(sent)
        if cookies or newer:
            headers["cookie"] = cookie_header(cookies, newer)
        return httpx2.Request(method, url, headers=[(k.encode(), v.encode()) for k, v in headers.items()], content=body)

    def _proxy_for(self, url: httpx2.URL) -> str | None:
        proxy = self._proxies.get(url.scheme)
        return proxy if proxy and not proxy_bypass_environment(url.netloc.decode(), self._proxies) else None

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        pool = self._pools.through(self._proxy_for(request.url), self._authorities)
        try:
            response = await pool.handle_async_request(request)
        except httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError:
            if not self._order.repeatable:
                raise
            response = await pool.handle_async_request(request)  # the server may just have closed an idle connection
        response.request = request
        return response

    async def _read(self, response: httpx2.Response, path_for_file: Callable[[Reply], Path] | None) -> Reply:
        url, most = response.request.url, self._order.max_bytes
        shown = str(url.copy_with(userinfo=b"") if url.userinfo else url)
        reply = Reply(
            shown, response.status_code, response.headers.multi_items(), response.http_version, _peer(response)
        )
        if response.request.method == "HEAD":
            await response.aread()
            return reply
        if (length := reply.header("content-length")).isdecimal() and int(length[:20]) > most:
            raise too_large(shown, most)

        async def drain(keep: Callable[[bytes], object]) -> None:
            size = 0
            async with aclosing(response.aiter_bytes()) as chunks:
                async for chunk in chunks:
                    if (size := size + len(chunk)) > most:
                        raise too_large(shown, most)
                    keep(chunk)
                    if len(chunk) > 1 << 18:  # much may unpack from one read
                        await trio.lowlevel.checkpoint()
            _require_end(response)

        if path_for_file and not reply.is_text:
            reply.file = path_for_file(reply)
            try:
                with folders.open_private(reply.file) as file:
                    await drain(file.write)
            except BaseException:
                reply.file.unlink(missing_ok=True)
                raise
        else:
            parts: list[bytes] = []
            await drain(parts.append)
            reply.body = b"".join(parts)
        return reply

    def _failure(self, exc: Exception, url: httpx2.URL) -> Error:
        causes: list[BaseException] = [exc]
        for cause in causes:
            behind = cause.__cause__ or cause.__context__
            inner = cause.exceptions if isinstance(cause, BaseExceptionGroup) else [behind]
            causes += [each for each in inner if each and each not in causes]
        proxied = " through the proxy" if self._proxy_for(url) else ""
        said = next(filter(None, map(_reason, reversed(causes))), str(exc))
        problem = f"{str(url)[:300]} did not load{proxied}: {said.rstrip('.')[:200] or 'the connection broke'}."
        if not (self._order.repeatable or isinstance(exc, httpx2.ConnectError | httpx2.ProxyError)):
            return Error("target_unreachable", problem, MAY_HAVE_ARRIVED, retryable=False)
        if isinstance(exc, httpx2.DecodingError) and str(exc).endswith("incomplete"):
            return CutShort(url)
        if any(isinstance(each, socket.gaierror | UnicodeError) for each in causes):
            return Error("dns_resolution_failed", problem)
        if any(isinstance(each, ssl.SSLError) and not isinstance(each, ssl.SSLEOFError) for each in causes):
            return Error("tls_error", problem)
        return Error("target_unreachable", problem)


def _require_end(response: httpx2.Response) -> None:
    """httpx2 checks this of gzip, but not of brotli or deflate."""
    decoder = response._get_content_decoder()
    steps = getattr(decoder, "children", [decoder]) if response.num_bytes_downloaded else []
    for unpacker in filter(None, (getattr(step, "decompressor", None) for step in steps)):
        if not (unpacker.eof if hasattr(unpacker, "eof") else unpacker.is_finished()):
            raise httpx2.DecodingError("Compressed data is incomplete")


def _reason(cause: BaseException) -> str | None:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({cause.verify_message.rstrip('.')})"
    return cause.strerror.rpartition("): ")[2] if isinstance(cause, OSError) and cause.strerror else None


def _next_hop(url: httpx2.URL, location: str) -> httpx2.URL:
    try:
        target = url.join(location)
        if target.scheme in ("http", "https") and target.host:
            return target.copy_with(fragment=url.fragment) if url.fragment and not target.fragment else target
    except httpx2.InvalidURL, ValueError:
        pass
    problem = f"{str(url)[:300]} redirects to {location[:100]!r}, which is no http or https URL."
    raise Error("target_unreachable", problem, "Only http and https are fetched.", retryable=False)


def _peer(response: httpx2.Response) -> str | None:
    try:
        host, port, *_ = response.extensions["network_stream"].get_extra_info("server_addr")
    except OSError:  # it has already hung up
        return None
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
