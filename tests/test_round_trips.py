"""Latency is the whole cost of a remote browser, so the round trips of the common calls are held to a count."""

from urllib.parse import urlsplit

import pytest

from tests.support.acting import frame
from tests.support.cli import Bh
from tests.support.gateway import Gateway

FORM = """<form onsubmit="event.preventDefault(); out.textContent = 'Got ' + [...new FormData(this).values()].join()">
  <input id=name name=name aria-label=Name>
  <select id=size name=size><option>Small<option>Medium<option>Large</select>
  <label><input id=terms name=terms type=checkbox> I agree</label>
  <button id=send>Send</button>
</form><p id=out></p>"""


@pytest.fixture
def trips(chrome, closes_new_tabs):
    """Makes a call on a page, and gives its round trips and its output."""
    with Gateway(urlsplit(chrome.url).port) as relay, Bh(BU_CDP_WS=relay.ws + urlsplit(chrome.websocket).path) as far:

        def call(url, operation, **fields):
            relay.delay = 0
            far.ask({"meta": "goto", "params": {"url": url, "tab": "far"}})
            relay.delay = 0.08  # so that calls which are sent together have all gone before the first is answered
            far.ask({"method": "Browser.getVersion"})  # and the last call's tidying up is behind us
            before = relay.round_trips
            reply = far.ask({"meta": operation, "params": fields | {"tab": "far"}})
            count, relay.delay = relay.round_trips - before, 0
            return count, str(reply["result"])

        far("ensure-daemon")
        yield call


def test_the_common_calls_keep_to_their_round_trips(trips, site):
    url, framed = site.page(FORM), site.page(FORM + frame(site, "<p>An advert"))
    whole = {"fields": {"#name": "Ada", "#size": "Large", "#terms": True}, "submit": "#send"}
    for most, operation, fields, answer, *elsewhere in [
        (3, "click", {"selector": "#send"}, "Got ,Small", framed),
        (1, "snapshot", {}, "I agree"),
        (3, "click", {"selector": "#send"}, "Got ,Small"),
        (3, "fill_input", {"selector": "#name", "text": "Ada"}, "'value': 'Ada'"),
        (3, "check", {"selector": "#terms"}, "'checked': True"),
        (4, "select_option", {"selector": "#size", "option": "Large"}, "'value': 'Large'"),
        (11, "fill_form", whole, "Got Ada,Large,on"),
    ]:
        for _ in range(3):  # a stalled machine can add to a count, and never takes from one
            count, output = trips(*(elsewhere or [url]), operation, **fields)
            assert answer in output
            if count <= most:
                break
        assert 0 < count <= most, operation
