"""A short run of the soak. benchmarks/soak.py is the long one."""

from tests.support.cli import Bh
from tests.support.soak import Soak

CALLERS = 6


def test_calls_stay_true_through_every_kind_of_fault(tmp_path):
    with Bh() as bh, Soak(bh, tmp_path, CALLERS, seed=1) as soak:
        calm = soak.run(100, [])
        after = soak.run(900, ["close", "restart", "detach", "crash", "cut", "detach", "close", "crash", "cut"])
        assert soak.audit() == []
        assert soak.total("errors").keys() >= {"tab_gone", "browser_disconnected"} and len(soak.ledger()) > 50
    assert after["sessions"] == after["tabs"] == CALLERS and after["open tabs"] == CALLERS + 1
    assert after["descriptors"] <= calm["descriptors"] + 1  # a caller's last hang-up may be yet to be noticed


def test_the_audit_catches_a_deed_that_is_done_twice_or_on_the_wrong_tab(tmp_path):
    with Bh() as bh, Soak(bh, tmp_path, 1, seed=1) as soak:
        (caller,) = soak.callers
        caller.goto()
        caller.call("js", f"{caller.page} twice", expression="tell('twice'); tell('twice')")
        caller.call("js", f"{caller.page} nothing", expression="0")
        (users,) = soak.chrome.pages().keys() - {caller.tab}
        soak.chrome.js(users, "tell('click b1')")
        found = sorted(problem.partition(" times")[0] for problem in soak.audit())
    assert found == ["c0-1 nothing: done 0", "c0-1 twice: done 2", "user click b1: done 1"]
