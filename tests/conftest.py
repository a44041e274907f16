import os
import signal
from itertools import count

import pytest

from bh import connect
from tests.support import apps
from tests.support.acting import COUNT_CLICKS
from tests.support.chrome import LEAN, Chrome, loopback_only_program, wait_until
from tests.support.cli import Bh
from tests.support.library import Library
from tests.support.models import NO_MODEL, StandIn
from tests.support.operate import Operate
from tests.support.site import Site

_tab_numbers = count(1)
# A run in the background starts with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def _new_caller(daemon, folder):
    caller = daemon.having(BH_TAB=f"test{next(_tab_numbers)}")
    caller.cwd = folder
    return caller


@pytest.fixture(scope="session")
def chrome(tmp_path_factory):
    with Chrome(tmp_path_factory.mktemp("chrome"), *LEAN) as browser:
        yield browser


@pytest.fixture(scope="session")
def shared_daemon(chrome):
    with Bh(BU_CDP_URL=chrome.url) as caller:
        yield caller


@pytest.fixture
def closes_new_tabs(chrome):
    before = chrome.pages()
    yield
    for target_id in chrome.pages().keys() - before.keys():
        chrome.cdp("Target.closeTarget", {"targetId": target_id}, may_fail=True)
    wait_until(lambda: not chrome.pages().keys() - before.keys())


@pytest.fixture
def bh(shared_daemon, closes_new_tabs, tmp_path):
    """A caller with a tab name and a directory of its own, on the daemon that tests share."""
    return _new_caller(shared_daemon, tmp_path)


@pytest.fixture
def own_daemon(chrome, closes_new_tabs):
    """A caller with no tab name, whose daemon is its own and is yet to start."""
    with Bh(BU_CDP_URL=chrome.url) as caller:
        yield caller


@pytest.fixture
def reader(own_daemon, chrome, tmp_path):
    """A caller whose daemon is new, so that refs count from e1, and whose launched browsers stay on loopback."""
    yield own_daemon.having(BH_CHROME_PATH=loopback_only_program(tmp_path))
    chrome.cdp("Storage.clearCookies")


@pytest.fixture(scope="session")
def fetching_daemon(chrome, tmp_path_factory):
    from tests.support.fetching import offline_caller

    with offline_caller(tmp_path_factory.mktemp("offline"), BU_CDP_URL=chrome.url) as caller:
        yield caller


@pytest.fixture
def fetcher(fetching_daemon, closes_new_tabs, tmp_path):
    """As `bh`, but its daemon's own HTTP client resolves no name either."""
    return _new_caller(fetching_daemon, tmp_path)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    from tests.support.gateway import Authority

    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def datasette():
    with apps.datasette() as app:
        yield app


@pytest.fixture
def site():
    server = Site()
    yield server
    server.close()


@pytest.fixture
def visit(bh, site):
    """Serves some HTML, goes there, and gives the effects."""
    return lambda html, **reply: bh("goto", site.page(html, **reply))


@pytest.fixture
def client(bh, monkeypatch):
    """The Python API in this process, as the same caller as `bh`."""
    for name in os.environ.keys() - bh.env.keys():
        monkeypatch.delenv(name)
    for name, value in bh.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(bh.cwd)
    with connect() as client:
        yield client


@pytest.fixture
def operate(client, monkeypatch):
    """`bh operate`, with a stand-in model that the test scripts."""
    with StandIn(None) as model:
        yield Operate(client, model, monkeypatch)
    assert [refusal for refusal in model.refusals if "reasoning_effort" not in refusal] == []


@pytest.fixture
def own_home(bh, chrome, tmp_path):
    """`bh` starts with no saved skills, no model, and no login left by an earlier site on the same port."""
    chrome.cdp("Storage.clearCookies")
    bh.env = bh.having(BH_HOME=str(tmp_path / "home"), **NO_MODEL).env


@pytest.fixture
def library(site):
    return Library(site)


@pytest.fixture
def show(client, site):
    """Serves some HTML that counts its clicks, takes `client` there, and gives the page's snapshot."""
    return lambda html: client.goto(site.page(COUNT_CLICKS + html))["view"]
