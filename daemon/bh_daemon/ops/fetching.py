"""Getting a page's content: over HTTP, or from the tab that shows it."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from bh_client.errors import Error
from bh_daemon import masking, urls
from bh_daemon.browser.budget import head
from bh_daemon.browser.sight import walk_frames
from bh_daemon.cdp.connection import Json
from bh_daemon.fetch.order import MAX_BYTES, Order
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Count, Seconds, Text, family
from bh_daemon.ops.seeing import element
lazy from bh_daemon.fetch import http, markdown, reading
lazy from bh_daemon.ops import fetch_run

operation = family("Fetching", timeout=30)

Size = Annotated[int, msgspec.Meta(ge=0)]
Width = Annotated[int, msgspec.Meta(ge=1, le=512)]

_BULK_URLS = 40
_INLINE_BYTES = 20_000
_INLINE_BYTES_OF_MANY = 2000


@operation()
async def http_get(call: Call, url: Text, *, headers: dict[str, str | int] | None = None) -> str:
    """Give the body at a URL as text, decoded as a browser would. It never touches a browser.

    url: An http or https URL. A status of 400 or over is `http_error`.
    headers: Sent to the URL's own origin only.

    $ bh http-get https://example.com/api/items --header 'Accept: application/json'
    """
    order, address = Order(), http.address(urls.complete(url))
    order.set_headers(headers)
    call.on_timeout = lambda: Error("navigation_timeout", f"{url[:300]} did not load in {call.timeout:g} s.")
    reply = await http.Http(call.daemon.part(http.Pools), call.env, order).get(address)
    if reply.status >= 400:
        may_pass = reply.status in (408, 429) or reply.status >= 500
        hint = "Check the URL, and whether it needs a login. `bh fetch` gives the body of such a reply."
        problem = f"{reply.url[:300]} answered HTTP {reply.status}."
        raise Error("http_error", problem, hint, retryable=may_pass, status=reply.status)
    if not reply.is_text and b"\0" in reply.body[:1024]:
        problem = f"{reply.url[:300]} is {reply.mime_type or 'a file'}, not text."
        raise Error("invalid_argument", problem, "`bh fetch URL` saves it whole.")
    return reply.text


@operation(
    changes=True,
    verbatim=("data",),
    positions=lambda args: ["urls" if len(args) > 1 or (args and isinstance(args[0], list)) else "url"],
)
async def fetch(
    call: Call,
    url: Text | list[str] | None = None,
    *,
    urls: list[str] | None = None,
    input: Path | None = None,
    render: Literal["none", "auto", "always"] = "auto",
    want: list[str] | None = None,
    wait: str = "auto",
    headers: dict[str, str | int] | None = None,
    cookies: dict[str, str | int] | None = None,
    user_agent: Text | None = None,
    method: Text | None = None,
    data: str | dict[str, Any] | list[Any] | None = None,
    form: dict[str, str | int | float | list[str]] | None = None,
    logged_in: bool = False,
    tab: Annotated[str, msgspec.Meta(min_length=1, max_length=200)] | None = None,
    concurrency: Width = 32,
    per_host: Width | None = None,
    url_timeout: Seconds | None = None,
    max_bytes: Count = MAX_BYTES,
    max_inline: Size | None = None,
    out: Path | None = None,
    reveal: bool = False,
) -> Any:
    """Get a page as Markdown, or many: by plain HTTP first, and by a browser only if the page needs one.

    A 4xx or 5xx is a result, not an error. With several URLs it prints a JSON line for each as it finishes, with its
    `index`; a failure is a line too, and makes the exit status 1.

    url: An http or https URL. Several arguments are `urls`.
    urls: Several URLs.
    input: A file with a URL on each line. Blank lines, and those that begin with #, are passed over.
    render: When to use a browser.
    want: content (the default), body, text, rendered_html, screenshot, observation, network, console or storage.
        Each is saved, and named in the result as `<artifact>_file`.
    wait: auto (until it has settled), load, idle, ms:N, selector:CSS or selector-visible:CSS.
    headers: Sent to the URL's own origin only.
    cookies: Likewise, and kept nowhere.
    user_agent: What to call ourselves.
    method: Default: GET, or POST with a body. Any but GET and HEAD is sent once, and never retried.
    data: The body to send: text, or an object or a list to send as JSON.
    form: Fields to send as a form.
    logged_in: Use the attached browser's cookies.
    tab: Render in this tab, and leave it open. BH_TAB does not count here.
    concurrency: How many URLs to work on at once.
    per_host: How many of those may be on one host. Default: all.
    url_timeout: Seconds for each URL. Default: `timeout`, or 30. Only `timeout` limits a whole list.
    max_bytes: The most that a body may have, after decompression.
    max_inline: The most bytes of `content` to print; `content_file` has all. Default: 20000, or 2000 in a list.
    out: The folder for artifacts. Default: under BH_TMP_DIR.
    reveal: Show secrets in URLs, links, `network` and `console`.

    $ bh fetch https://example.com/
    $ bh fetch --input urls.txt --want body --out pages
    $ bh fetch https://example.com/api/orders --logged-in --data '{"status": "open"}'
    """
    if sum(each is not None for each in (url, urls, input)) != 1:
        raise Error("invalid_argument", "Give one of `url`, `urls` and `input`.", call.op.usage_hint)
    order = Order(render=render, max_bytes=max_bytes, reveal=reveal)
    order.set_headers(headers, cookies, user_agent)
    order.set_body(method, data, form)
    order.set_wants(want, wait)
    order.in_tab = tab is not None and (render == "always" or (render == "auto" and order.method == "GET"))
    listed = fetch_run.read_list(input) if input else url if isinstance(url, list) else urls
    order.in_bulk = len(listed or ()) >= _BULK_URLS
    if max_inline is None:
        max_inline = _INLINE_BYTES if listed is None else _INLINE_BYTES_OF_MANY
    async with fetch_run.running(call, order, out, logged_in, tab, url_timeout, max_inline) as run:
        return await (run.one(str(url)) if listed is None else run.many(listed, concurrency, per_host))


@operation(family="Seeing", page=True, agent=True, plain=True, timeout=15)
async def read(
    call: Call,
    selector: Text | None = None,
    *,
    max_bytes: Annotated[int, msgspec.Meta(ge=100)] = _INLINE_BYTES,
    offset: Size = 0,
    json: bool = False,
) -> str | Json:
    """Give the page's main content as Markdown, with its tables, code and links, and then that of its frames.

    selector: Read all of this element instead. `body` is the whole page, with its menus.
    max_bytes: The budget. A last line says how to get the rest.
    offset: The byte to start at.

    $ bh read
    $ bh read article --offset 19900
    """
    tab = await call.tab()
    if selector:
        target = await element(call, tab, selector)
        pages = [await target.call("markup", True)]
    else:
        pages = list((await walk_frames(tab, await tab.top(), "markup", (None, True), (None, True))).values())
    parts = [
        markdown.printable(page["plain"])
        if page.get("plain")
        else (await reading.of_html(page["html"], page["url"], Order(), whole=bool(selector))).content
        for page in pages
    ]
    whole = "\n\n".join(filter(None, parts)).encode()
    if offset > len(whole):
        problem = f"The content has {len(whole)} bytes, fewer than `offset`."
        raise Error("invalid_argument", problem, "The page may have changed: read it from the start.")
    text = rest = whole[offset:].decode(errors="ignore")
    more: Json = {}
    if len(whole) - offset > max_bytes:
        text = head(rest, max_bytes - (0 if json else 70))
        if (line_end := text.rfind("\n") + 1) > len(text) * 0.8:
            text = text[:line_end]
        more = {"next_offset": len(whole) - len(rest[len(text) :].encode())}
    if json:
        url = masking.shown_url(tab.loading.address(pages[0]["url"]))
        return {"text": text, "url": url, "title": pages[0]["title"], "truncated": bool(more)} | more
    if more:
        text = text.removesuffix("\n")
        return f"{text}\n[{len(whole) - more['next_offset']} more bytes: repeat with --offset {more['next_offset']}]"
    return text or "(nothing to read)"
