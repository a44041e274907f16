"""Reading a reply without holding up the daemon's other callers."""

import trio

from bh_daemon.fetch import workers
from bh_daemon.fetch.digest import BOT_WALL, Reading, digest
from bh_daemon.fetch.order import Order
from bh_daemon.fetch.reply import Reply

_WALL_BYTES = 64 << 10
_LARGE_PAGE = 2 << 20
_SMALL_PAGE = 16 << 10  # costs less to read than to hand over

_turn = trio.Lock()


async def of_reply(reply: Reply, order: Order) -> Reading:
    words_wanted = not order.want.isdisjoint(("content", "text"))
    if not reply.is_text or not (words_wanted or (reply.is_html and len(reply.body) < _WALL_BYTES)):
        reading = Reading()
    elif reply.is_html:
        reading = await of_html(reply.text, reply.url, order)
    else:
        reading = Reading(reply.text, reply.text)
    if reply.header("cf-mitigated") == "challenge" or reply.header("x-amzn-waf-action"):
        reading.kind = BOT_WALL
    return reading


async def of_html(html: str, url: str, order: Order, *, whole: bool = False) -> Reading:
    task = html, url, order.want, whole, order.reveal
    if len(html) > (_SMALL_PAGE if order.in_bulk else _LARGE_PAGE):
        return await workers.run(task)
    async with _turn:  # one page to a turn of the event loop
        return digest(*task)
