"""What a caller asks of a fetch, checked once for all of its URLs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

from bh_client import __version__
from bh_client.errors import Error, unknown
from bh_daemon.browser.navigate import Wait
from bh_daemon.headers import as_body, checked_pairs, cookie_pairs, lowered

MAX_BYTES = 64 << 20
_OF_A_BROWSER = ("rendered_html", "screenshot", "observation", "network", "console", "storage")
ARTIFACTS = ("content", "body", "text", *_OF_A_BROWSER)
_FORM = "application/x-www-form-urlencoded"
_OF_THE_CONNECTION = ("content-length", "transfer-encoding", "connection", "accept-encoding")


@dataclass
class Order:
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)  # by lower-case name; for the URL's own origin only
    cookies: dict[str, str] = field(default_factory=dict)  # likewise
    user_agent: str | None = None
    usual_agent: str = f"Mozilla/5.0 (compatible; bh/{__version__})"
    body: bytes | None = None
    content_type: str | None = None
    want: frozenset[str] = frozenset({"content"})
    wait: Wait = field(default_factory=Wait)
    render: str = "auto"
    max_bytes: int = MAX_BYTES
    reveal: bool = False
    in_bulk: bool = False  # there are enough URLs to be worth more processes
    in_tab: bool = False  # the caller names a tab to render in

    @property
    def repeatable(self) -> bool:
        return self.method in ("GET", "HEAD")

    @property
    def needs_browser(self) -> bool:
        return self.in_tab or self.wait.kind != "auto" or not self.want.isdisjoint(_OF_A_BROWSER)

    def set_headers(
        self,
        headers: Mapping[str, object] | None,
        cookies: Mapping[str, object] | None = None,
        user_agent: str | None = None,
    ) -> None:
        self.headers = lowered(checked_pairs("header", headers))
        if len(self.headers) < len(headers or ()):
            raise Error("invalid_argument", "A header is given twice.", "Join its values into one.")
        self.cookies = checked_pairs("cookie", cookies)
        if any(";" in value for value in self.cookies.values()):
            raise Error("invalid_argument", "A cookie's value holds a `;`.", "Give each cookie its own --cookie.")
        for given, name, header in ((cookies, "cookies", "Cookie"), (user_agent, "user_agent", "User-Agent")):
            if given and header.lower() in self.headers:
                raise Error("invalid_argument", f"Both `{name}` and a {header} header are given.", "Give only one.")
        for name, value in cookie_pairs(self.headers.pop("cookie", "")):
            self.cookies |= {name: value} if name else {value: ""}
        checked_pairs("header", {"User-Agent": user_agent})
        self.user_agent = user_agent or self.headers.pop("user-agent", None)
        for name in _OF_THE_CONNECTION:  # headers copied from DevTools have these, and they would be untrue
            self.headers.pop(name, None)

    def set_body(self, method: str | None, data: object, form: Mapping[str, object] | None) -> None:
        if data is not None and form is not None:
            raise Error("invalid_argument", "Give `data` or `form`, not both.")
        if form is not None:
            self.body, self.content_type = urlencode(form, doseq=True).encode(), _FORM
        elif data is not None:
            self.body, self.content_type = as_body(data, _FORM)
        self.method = (method or ("GET" if self.body is None else "POST")).strip().upper()
        if not (self.method.isascii() and self.method.replace("-", "").isalpha()) or self.method == "CONNECT":
            raise Error("invalid_argument", f"{self.method[:40]!r} is not a method to fetch with.")
        if self.body is not None and self.repeatable:
            raise Error("invalid_argument", f"A {self.method} has no body.", "Use POST, or put the fields in the URL.")

    def set_wants(self, want: list[str] | None, wait: str) -> None:
        """After `set_body`."""
        words = {word.strip().lower().replace("-", "_") for each in want or ["content"] for word in each.split(",")}
        if strange := words.difference(ARTIFACTS):
            raise unknown("artifact", min(strange), list(ARTIFACTS), f"Use {', '.join(ARTIFACTS)}.")
        self.want, self.wait = frozenset(words), Wait.parse(wait)
        if self.needs_browser and (self.render == "none" or (self.render == "auto" and self.method != "GET")):
            why = "`render` is none" if self.render == "none" else f"a {self.method} never turns to one by itself"
            problem = f"This `want` or `wait` needs a browser, and {why}."
            raise Error("invalid_argument", problem, "Add `--render always`, or ask only for content, body or text.")
