"""A small site for skills: a script-rendered search on a JSON API, a login, and things to change."""

import json
from html import escape
from urllib.parse import parse_qsl, urlsplit

PASSWORD = "c0rrect h&rse/staple"
TOKEN = "csrf-7f3a9c1e5b2d4f60a8c7"
SESSION = "session-91b7e3d5c2a4"
BOOKS = [
    {"id": n, "title": title, "author": {"name": author}, "year": 1990 + n}
    for n, (title, author) in enumerate(
        [
            *[("River Songs", "Okafor"), ("The Long River", "Lindqvist"), ("River & Rail?", "Moreau")],
            *[("Stone Garden", "Tanaka"), ("Stone by Stone", "Okafor"), ("Café #9", "Moreau")],
        ]
    )
]

_SEARCH = """<form><input type=search aria-label=Search><button>Go</button></form><ul id=found></ul><script>
fetch("/api/news");
document.forms[0].onsubmit = async (event) => {
  event.preventDefault();
  const query = document.forms[0][0].value, answer = await (await %s).json();
  found.replaceChildren(...answer.data.hits.map((book) => {
    const row = document.createElement("li");
    row.innerHTML = "<b class=title></b> by <i class=author></i>";
    [row.children[0].textContent, row.children[1].textContent] = [book.title, book.author.name];
    return row;
  }));
};</script>"""
_LOGIN = """<form method=post><label>User <input name=user></label>
<label>Password <input name=password type=password></label><button>Log in</button></form>"""


def titles(query):
    return [book["title"] for book in BOOKS if query.lower() in book["title"].lower()]


class Library:
    """/search is public. /loans needs the login's cookie, and /desk its token too. /shelf is plain HTML."""

    def __init__(self, site):
        self.site, self.url = site, site.url
        self.session = f"{SESSION}-{site.url[-5:]}"
        self.key = "hits"
        headers = '{headers: {"X-CSRF-Token": document.querySelector("meta[name=csrf]").content}}'
        for page, api, options in (("search", "books", "{}"), ("loans", "loans", "{}"), ("desk", "desk", headers)):
            html = f'<meta charset=utf-8><meta name=csrf content="{TOKEN}">'
            html += _SEARCH % f'fetch("/api/{api}?limit=20&q=" + encodeURIComponent(query), {options})'
            site.route(f"/{page}", self._page(html, public=page == "search"))
            site.route(f"/api/{api}", self._api)
        site.add("/api/news", json.dumps({"hits": [{"title": "Closed on Monday"}]}), type="application/json")
        site.route("/login", self._login)
        site.route("/shelf", self._shelf)

    def log_out(self):
        self.session += "0"

    def _knows(self, request):
        return f"sid={self.session};" in request.headers.get("Cookie", "") + ";"

    def _page(self, html, public):
        def answer(request):
            if public or self._knows(request):
                request.reply(html)
            else:
                request.reply("", status=302, headers={"Location": f"/login?next={request.path}"})

        return answer

    def _login(self, request):
        if dict(parse_qsl(request.body.decode())).get("password") != PASSWORD:
            return request.reply(_LOGIN)
        cookie = f"sid={self.session}; HttpOnly; Path=/"
        return request.reply("", status=302, headers={"Set-Cookie": cookie, "Location": _query(request)["next"]})

    def _api(self, request):
        lacks_token = "/desk" in request.path and request.headers.get("X-CSRF-Token") != TOKEN
        if "/books" not in request.path and (lacks_token or not self._knows(request)):
            return request.reply("{}", type="application/json", status=403)
        hits = [book for book in BOOKS if book["title"] in titles(_query(request).get("q", ""))]
        return request.reply(json.dumps({"data": {self.key: hits}}), type="application/json")

    def _shelf(self, request):
        found = [book for book in BOOKS if book["title"] in titles(_query(request).get("q", "\0"))]
        cards = [f"<div class=card><h3>{escape(b['title'])}</h3><span>{b['year']}</span></div>" for b in found]
        listed = f"<div id=cards>{''.join(cards)}</div>" if cards else "No results." * ("q=" in request.path)
        request.reply(f"<meta charset=utf-8><form><input name=q aria-label=Title><button>Find</button></form>{listed}")


def _query(request):
    return dict(parse_qsl(urlsplit(request.path).query))
