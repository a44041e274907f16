"""The small shop that the docs' examples call example.com. Its pages are in tests/apps/shop."""

import json
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

_PAGES = Path(__file__).parent.parent / "apps" / "shop"
_HEAD = (
    "<!doctype html><meta charset=utf-8>"
    "<script>const say = (text) => (document.querySelector('[role=status]').textContent = text)</script>"
)
_PRICES = {"Desk lamp": 21, "Floor lamp": 64, "Wool rug": 89.5}
_ORDERS = [{"id": 1, "product": "Lamp", "total": 21.0}, {"id": 2, "product": "Rug", "total": 89.5}]


def _account(request):
    if request.command == "POST":
        request.reply("", status=303, headers={"Location": "/account", "Set-Cookie": "session=7f3a9c; HttpOnly"})
    elif "session=7f3a9c" in request.headers.get("Cookie", ""):
        request.reply("<title>Account</title><h1>Signed in as Ada</h1>")
    else:
        request.reply("", status=302, headers={"Location": "/login"})


def _products(request):
    query = dict(parse_qsl(urlsplit(request.path).query)).get("q", "").lower()
    found = [{"name": name, "price": price} for name, price in _PRICES.items() if query in name.lower()]
    request.reply(json.dumps({"products": found}), type="application/json")


def stock(site):
    for page in _PAGES.glob("*.html"):
        site.add(f"/{page.stem.removesuffix('index')}", _HEAD + page.read_text("utf-8"))
    rows = "Order,Product,Total\n" + "".join("{id},{product},{total}\n".format(**order) for order in _ORDERS)
    for name in ("orders.csv", "archive.csv"):
        site.add(f"/{name}", rows, type="text/csv", headers={"Content-Disposition": f"attachment; filename={name}"})
    site.add("/invoice.txt", "Due: 110.50", type="text/plain")
    site.add("/api/orders", json.dumps(_ORDERS), type="application/json")
    site.route("/api/products", _products)
    site.route("/account", _account)
