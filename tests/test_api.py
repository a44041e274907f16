"""The Python door."""

import inspect
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jedi
import pytest

from bh import Error, connect
from scripts import stub

ROOT = Path(__file__).parent.parent


def test_the_stub_is_current():
    assert stub.STUB.read_text("utf-8") == stub.render(), "Run .venv/bin/python scripts/reference.py"


def test_fields_go_by_position_or_name_to_the_callers_own_tab(bh, client):
    assert client.js("window.name = 'mine'") == "mine"
    assert client.js(expression="window.name") == bh("js", "window.name") == "mine"
    assert client.js("window.name", tab="api-other") == ""
    assert connect(tab="api-other").current_tab()["owner"] == "api-other"
    assert client.daemon_alive() == {"alive": True, "name": "default"}
    assert connect("elsewhere").daemon_alive() == {"alive": False, "name": "elsewhere"}


def test_a_failure_is_an_error_with_a_code_and_the_client_carries_on(client):
    with pytest.raises(Error) as raised:
        client.js("throw Error('no')")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.retryable) == ("js_error", False) and error.hint in str(error)
    with pytest.raises(Error, match="nearest is 'page-info'"):
        client.page_inf()
    with pytest.raises(Error, match="not JSON"):
        client.js(object())
    assert client.js("1") == 1


def test_one_connection_serves_call_after_call(bh, client):
    client.js("1")
    socket = bh.runtime_file("sock")
    socket.rename(aside := socket.with_suffix(".aside"))  # so that no second connection can be made
    try:
        assert [client.js(f"{n}") for n in range(20)] == list(range(20))
    finally:
        aside.rename(socket)


def test_a_client_outlives_its_daemon(own_daemon):
    script = "b = bh.connect(); b.js('window.name = 7'); b.restart_daemon(); print(b.js('window.name'))"
    assert own_daemon.text("run", "--code", script) == "7\n"


def test_threads_get_their_own_answers_and_do_not_wait_for_each_other(client):
    client.js("window.gate = Promise.withResolvers(); 0")
    with ThreadPoolExecutor(9) as pool:
        waiting = pool.submit(client.js, "gate.promise", timeout=60)
        assert list(pool.map(lambda n: client.js(f"{n} * 2"), range(200))) == list(range(0, 400, 2))
        assert not waiting.done()
        client.js("gate.resolve('open')")
        assert waiting.result() == "open"


@pytest.mark.filterwarnings("ignore:.*is multi-threaded")  # the test sites' threads
def test_forked_processes_do_not_read_each_others_replies(client):
    def work(base):
        assert [client.js(f"{base + n}") for n in range(50)] == list(range(base, base + 50))

    client.js("1")
    children = [multiprocessing.get_context("fork").Process(target=work, args=(base,)) for base in (100, 200)]
    for child in children:
        child.start()
    work(300)
    for child in children:
        child.join()
        assert child.exitcode == 0


def test_closing_cancels_what_another_thread_is_waiting_for(bh, client):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.js, "console.log('began'); new Promise(() => {})", timeout=120)
        bh("wait-for-console", "began")
        client.close()
        assert waiting.exception(60).code == "cancelled"
    with pytest.raises(Error, match="closed"):
        client.js("1")


def test_a_stream_yields_as_things_happen_and_can_be_left(client):
    client.js("console.log('one')")
    events = client.stream("watch_events", "Runtime.consoleAPICalled", timeout=120)
    assert next(events)["params"]["args"][0]["value"] == "one"
    client.js("console.log('two')")
    assert next(events)["params"]["args"][0]["value"] == "two"
    events.close()
    assert client.js("3") == 3
    assert len(client.watch_events("Runtime.consoleAPICalled", max_events=2)) == 2


def test_the_api_and_batch_load_nothing_heavy(bh):
    heavy = {"json", "typing", "re", "msgspec", "click", "trio"}
    script = (
        "import sys; start = set(sys.modules); import bh.batch; bh.connect().js('1'); print(*set(sys.modules) - start)"
    )
    done = subprocess.run([sys.executable, "-c", script], env=bh.env, capture_output=True, text=True, check=True)
    assert "bh.api" in done.stdout and not heavy & set(done.stdout.split())


def test_editors_and_the_repl_complete_methods_and_fields(client):
    def completions(text):
        script = jedi.Script(f"import bh\nbrowser = bh.connect()\n{text}", project=jedi.Project(ROOT))
        return [completion.name for completion in script.complete()]

    assert "list_tabs" in completions("browser.li") and "list_tabs" in dir(client)
    assert "include_internal=" in completions("browser.list_tabs(inc")
    assert "include_internal" in inspect.signature(client.list_tabs).parameters
    assert client.list_tabs.__doc__.startswith("List the open tabs")
