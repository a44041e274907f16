"""The examples that need a cloud or another service, against the stand-ins."""

from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support import shop
from tests.support.cloud import Cloud
from tests.support.examples import run_examples
from tests.support.gateway import Gateway

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "page", ["docs/parallel-agents.md", "docs/remote-browsers.md", "interaction-skills/profile-sync.md"]
)
def test_a_pages_examples_do_what_they_say_and_leave_nothing_billing(page, reader, site, chrome, authority, tmp_path):
    def admit(head):
        return None if head.headers.get("authorization") == "Bearer made-up" else 401

    shop.stock(site)
    chrome.cdp("Storage.clearCookies")
    reader("goto", f"{site.url}/login")
    reader("click", "text=Sign in")
    with (
        closing(Cloud(tmp_path, authority)) as cloud,
        Gateway(urlsplit(chrome.url).port, tls=authority.context(), admit=admit) as service,
    ):
        addresses = {
            r"https://browsers\.example\.net": service.http,
            r"(?<![\w@.])example\.com": site.url.removeprefix("http://"),
        }
        run_examples(ROOT / page, reader.having(**cloud.env, SERVICE_TOKEN="made-up"), addresses)
        assert cloud.browsers and cloud.billing() == []
