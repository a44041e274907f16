"""Saving what was done in a tab as a skill, and running it with other arguments."""

import json
import threading
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from websockets.sync.server import serve

from tests.support.chrome import wait_until
from tests.support.library import PASSWORD
from tests.support.models import Status, call
from tests.support.skills import failure, on_disk, search

pytestmark = pytest.mark.usefixtures("own_home")
SAVE, DELETE = (f"<button onclick=\"send('{name}')\">{name}</button>" for name in ("Save", "Delete"))
SEND = "<script>const send = (what) => fetch('/act', {method: 'POST', body: `${what} ${note.value}`})</script>"


@pytest.fixture
def editor(site):
    """Serves a field and some buttons. `pressed()` gives what the server was sent."""

    def serve(buttons):
        return site.add("/editor", f"<input id=note aria-label=Note>{buttons}{SEND}")

    site.add("/act", '{"ok": true}', type="application/json")
    serve.pressed = lambda: [seen.body.decode() for seen in site.requests if seen.path == "/act"]
    return serve


def pick(name):
    return lambda prompt: call("use_element", ref=prompt.ref(name))


def record_note(client, url, button="text=Save"):
    client.goto(url)
    client.fill_input("#note", "first")
    client.click(button)
    return client.save_skill("notes/save", params={"text": "first"})


def impatient(saved, step=-1):
    """So that a missing element is given up on soon."""
    path = Path(saved["path"])
    skill = json.loads(path.read_text())
    skill["steps"][step].setdefault("fields", {})["timeout"] = 1
    path.write_text(json.dumps(skill))
    return path


def test_a_list_in_plain_html_is_read_as_rows_and_the_tab_is_closed(client, chrome, library):
    search(client, library.url + "/search", "river")  # looking around, which is no part of the task
    search(client, library.url + "/shelf", "river")
    client.read()  # has the expected words, but not as rows
    tabs = chrome.pages().keys()
    failure("skill_not_saved", client.save_skill, "books/shelf", params={"name": "river"}, expect=[{"word": "Songs"}])
    saved = client.save_skill("books/shelf", params={"name": "river"}, expect=[{"title": "River Songs", "year": 1990}])
    assert saved["strategy"] == "ui" and "/search" not in str(saved["steps"])
    assert client.call("books/shelf", name="café") == [{"title": "Café #9", "year": "1995"}]
    assert client.call("books/shelf", name="no such book") == []
    assert client.skill("check", "books/shelf")["rows"] == 3
    assert chrome.pages().keys() == tabs


def test_arguments_stay_data_in_urls_and_scripts(bh, client, library):
    client.goto(library.url + "/shelf?q=river")
    client.js("({asked: 'for river', got: new URLSearchParams(location.search).get('q')})")
    client.save_skill("books/echo", params={"query": "river"})
    text = "'); throw 1; ({{query}} `${2}` &q=x#\\\"\n"
    assert bh("books/echo", "--query", text) == {"asked": f"for {text}", "got": text}


def test_a_run_that_gives_another_result_is_not_saved(client, site):
    site.route("/dice", lambda request: request.reply(f"<table><tr><th>n<tr><td>{len(site.requests)}</table>"))
    client.goto(site.url + "/dice")
    client.table("table")
    assert "and not" in failure("skill_not_saved", client.save_skill, "dice/roll").message
    assert client.skill("list") == []


def test_what_cannot_become_a_skill_is_refused_with_the_cause(client, editor):
    failure("skill_not_saved", client.save_skill, "notes/save")
    client.goto(editor(SAVE))
    client.fill_input("#note", "first")
    assert "text" in failure("invalid_argument", client.save_skill, "notes/save", params={"text": "other"}).message
    failure("invalid_argument", client.save_skill, "notes/save", params={"timeout": "first"})
    client.click(x=300, y=300)
    assert "--skip 3" in failure("skill_not_saved", client.save_skill, "notes/save").hint
    saved = client.save_skill("notes/save", skip=[3], expect="Save")
    assert [step.split()[:2] for step in saved["steps"]] == [["1", "goto"], ["2", "fill-input"], ["-", "records"]]


def test_steps_go_by_the_numbers_that_leave_them_out(client, site):
    client.goto(site.page("Looking around"))
    page = "<input aria-label=Name><button>Close</button><p>Open</p>"
    client.goto(site.add("/once", page))
    client.click("text=Close")
    client.fill_input("input", "harbour")
    saved = client.save_skill("once/look")["steps"]
    assert [step.split()[:2] for step in saved[:3]] == [["2", "goto"], ["3", "click"], ["4", "fill-input"]]
    site.add("/once", page.replace("<button", "<button onclick=alert()"))
    assert "Step 3 (click" in failure("skill_not_saved", client.save_skill, "once/look").message
    assert client.save_skill("once/look", skip=[3])["steps"] == [saved[0], *saved[2:]]


def test_a_change_is_not_repeated_unasked_and_its_first_run_proves_it(client, editor):
    saved = record_note(client, editor(SAVE))
    assert (saved["proven"], client.skill("check", "notes/save")["ran"]) == (False, False)
    assert editor.pressed() == ["Save first"]
    assert client.call("notes/save", text="second")["ok"]
    assert client.skill("list")[0]["proven"]
    assert client.save_skill("notes/again", params={"text": "first"}, verify=True)["proven"]
    assert editor.pressed() == ["Save first", "Save second", "Save first"]


def test_replay_never_presses_the_wrong_button_and_waits_for_the_right_one(client, editor):
    url = editor(SAVE + DELETE)
    saved = record_note(client, url, "button:first-of-type")
    editor(DELETE + SAVE)
    client.call("notes/save", text="swapped")
    editor(f"{DELETE}<script>setTimeout(() => document.body.insertAdjacentHTML('beforeend', `{SAVE}`), 1000)</script>")
    client.call("notes/save", text="late")
    impatient(saved)
    editor(DELETE + SAVE.replace(">Save", ">Save and delete"))
    assert failure("skill_step_failed", client.call, "notes/save", text="gone").details["step"] == 3
    assert editor.pressed() == ["Save first", "Save swapped", "Save late"]


def test_buttons_with_no_name_that_swap_places_stop_the_run(client, editor):
    save, delete = (f"<button onclick=\"send('{icon}')\"><i class={icon}></i></button>" for icon in ("disk", "bin"))
    record_note(client, editor(save + delete), "button:first-of-type")
    client.call("notes/save", text="second")
    editor(delete + save)
    failure("skill_step_failed", client.call, "notes/save", text="swapped")
    assert editor.pressed() == ["disk first", "disk second"]


def test_an_argument_picks_its_own_row_and_no_lookalike(client, editor):
    def rows(*names):
        cells = (f"<tr><td>{name}<td><button onclick=\"send('{name}')\">Remove</button>" for name in names)
        return editor(f"<table>{''.join(cells)}</table>")

    client.goto(rows("maria", "peter", "peter2"))
    client.click("tr:first-child button")
    saved = client.save_skill("people/remove", params={"who": "maria"})
    client.call("people/remove", who="peter")
    impatient(saved)
    rows("peter2")
    failure("skill_step_failed", client.call, "people/remove", who="peter")
    assert editor.pressed() == ["maria ", "peter "]


def test_a_change_that_the_site_refuses_is_a_failure(client, site, editor):
    record_note(client, editor(SAVE))
    site.add("/act", '{"error": "Disk full"}', type="application/json")
    assert "Disk full" in failure("skill_step_failed", client.call, "notes/save", text="second").message
    assert not client.skill("list")[0]["proven"]


def test_dialogs_and_new_tabs_are_replayed(client, site):
    site.add("/popup", "<script>document.write(`<table><tr><th>name<tr><td>${location.hash.slice(1)}`)</script>")
    client.goto(
        site.page(
            "<button onclick=\"url = '/popup#' + prompt()\">Ask</button><a href=# onclick=window.open(url)>Show</a>"
        )
    )
    client.click("text=Ask")
    client.handle_dialog("accept", "maria")
    client.switch_tab(client.click("text=Show")["new_tabs"][0]["target_id"])
    client.table("table")
    client.save_skill("people/show", params={"who": "maria"})
    assert client.call("people/show", who="peter") == [{"name": "peter"}]


@pytest.mark.parametrize("how", ["keys", "script"])
def test_a_password_is_not_stored_however_it_was_entered(bh, client, site, how):
    site.add("/set", "", status=302, headers={"Location": site.page("Changed")})
    client.goto(site.page("<form method=post action=/set><input name=password type=password><button>Set</button>"))
    if how == "keys":
        client.click("input")
        client.type_text(PASSWORD + "\n")
    else:
        client.js(f"document.forms[0].password.value = '{PASSWORD}'")
        client.click("button")
    assert client.save_skill("account/set")["usage"] == "bh account/set --password PASSWORD"
    assert "rse/staple" not in on_disk(bh)
    client.skill("run", "account/set", params={"password": "other"})
    assert [seen.body for seen in site.requests if seen.method == "POST"][-1] == b"password=other"


def test_a_secret_is_typed_only_on_its_own_site(client, site):
    form = "<input type=password aria-label=Password oninput=\"fetch('/typed')\">"
    client.goto(site.add("/form", form))
    client.fill_input("input", PASSWORD)
    client.save_skill("account/type")
    site.add("/form", "", status=302, headers={"Location": site.page(form, other_site=True)})
    site.requests.clear()
    failure("skill_step_failed", client.call, "account/type", password=PASSWORD)
    assert "/typed" not in [seen.path for seen in site.requests]


def test_heal_keeps_a_repair_only_after_the_run_succeeds(bh, client, site, editor, operate):
    client.goto(editor(SAVE + DELETE))
    client.fill_input("#note", "first")
    client.click("text=Save")
    path = impatient(client.save_skill("notes/save", secrets={"text": "first"}))
    before = path.read_bytes()
    editor(DELETE + SAVE.replace(">Save", ">Keep"))
    bh.fails("model_unavailable", "notes/save", "--text", PASSWORD, "--heal")

    heal = partial(client.call, "notes/save", text=PASSWORD, heal=True)
    keep = pick("Keep")
    model = operate.use(call("give_up", reason="Unclear."), keep, call("use_element", ref="e0"), keep)
    assert "Unclear." in failure("skill_step_failed", heal).message
    site.add("/act", "", status=500)
    failure("skill_step_failed", heal)
    assert path.read_bytes() == before
    site.add("/act", "{}", type="application/json")
    heal()
    sent = model.received
    assert "<secret>text</secret>" in sent and "rse/staple" not in sent + on_disk(bh)
    client.call("notes/save", text="alone")
    assert editor.pressed() == ["Save first", f"Save {PASSWORD}", f"Save {PASSWORD}", "Save alone"]


def test_a_model_gets_two_tries_to_read_data_that_no_rule_can(client, site, operate):
    site.route("/count", lambda request: request.reply(f"<p data-stock={len(request.path)}00>In stock</p>"))
    client.goto(site.url + "/count?item=lamp")
    save = partial(client.save_skill, "shop/stock", params={"item": "lamp"}, expect={"stock": 1600})
    failure("skill_not_saved", save)
    wrong, right = (
        call("read_with", code=f"({{stock: +document.querySelector('p').dataset.{key}}})") for key in ("x", "stock")
    )
    operate.use(wrong, wrong, wrong, right, api="openai")
    failure("skill_not_saved", save)
    assert save()["proven"]
    assert client.call("shop/stock", item="kettle") == {"stock": 1800}


def test_a_run_that_began_at_the_login_page_asks_for_no_password_while_logged_in(client, library):
    client.goto(library.url + "/login?next=/search")
    client.fill_form({"label=User": "ada", "label=Password": PASSWORD}, submit=True)
    search(client, library.url + "/loans", "river")
    client.save_skill("books/loans", params={"query": "river"}, expect=["River Songs"], strategy="ui")
    assert client.call("books/loans", query="café") == ["Café #9"]
    library.log_out()
    failure("login_required", client.call, "books/loans", query="café")
    assert (
        "refused the login" in failure("login_required", client.call, "books/loans", query="x", password="no1").message
    )
    assert client.call("books/loans", query="café", password=PASSWORD) == ["Café #9"]


def test_a_login_that_shares_its_page_with_the_task_and_a_form_that_was_refused_once(bh, client, site):
    login = "<form method=post><input type=password name=p aria-label=Password><button>Log in</button></form>"
    report = "<form method=post><input type=file name=f><input name=t title=Title><button>Send</button></form>"

    def tracker(request):
        if request.body.startswith(b"p="):
            known = dict(parse_qsl(request.body.decode()))["p"] == PASSWORD
            cookie = {"Set-Cookie": "in=1"} if known else {}
            request.reply("", status=302, headers={"Location": "?said=" + ("Welcome" if known else "Nein")} | cookie)
        elif request.body and not request.body.endswith(b"t="):
            request.reply("", status=302, headers={"Location": "?said=Sent"})
        else:
            form = report if "in=1" in request.headers.get("Cookie", "") else login
            request.reply(f"<p>{request.path.partition('=')[2]}</p>{form}")

    (bh.cwd / "log.txt").touch()
    client.goto(url := site.route("/bugs", tracker))
    client.fill_form({"input": PASSWORD}, submit=True)
    for title in ("", "Jam"):
        client.upload_file("[name=f]", ["log.txt"])
        client.fill_form({"[name=t]": title}, submit=True)
    steps = [step.split(" ", 1)[1] for step in client.save_skill("bugs/new", params={"file": "./log.txt"})["steps"]]
    assert steps[0] == f"goto {url}"
    assert steps[3].endswith('" {{file}}') and steps[4:] == ['fill-form textbox "Title" Jam', 'click button "Send"']
    client.clear_cookies("127.0.0.1")
    assert "Nein" in failure("login_required", client.call, "bugs/new", file="log.txt", password="other1").message


def test_a_message_on_a_websocket_is_a_change_and_is_not_sent_again(client, site):
    heard = []
    with serve(lambda socket: heard.extend(socket), "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        script = f"const chat = new WebSocket('ws://127.0.0.1:{server.socket.getsockname()[1]}')"
        page = "<input id=note aria-label=Note><button id=go disabled onclick=chat.send(note.value)>Save</button>"
        url = site.page(f"{page}<script>{script}; chat.onopen = () => go.disabled = false</script>")
        assert not record_note(client, url)["proven"]
        client.call("notes/save", text="second")
        wait_until(lambda: "second" in heard)
        client.close_tab()
    assert heard == ["first", "second"]


def test_a_secret_is_typed_only_in_the_frame_that_it_was_recorded_in(client, site):
    field = "<input type=password aria-label=Password oninput=\"fetch('/typed')\">"
    framed = f"<iframe src={site.page(field, other_site=True)}></iframe>"
    for name, recorded, moved in (("own", field, framed), ("framed", framed, field)):
        client.goto(site.add("/form", recorded))
        client.fill_input("input", PASSWORD)
        assert client.save_skill(f"account/{name}")["proven"]
        site.add("/form", moved)
        site.requests.clear()
        assert "secret is for" in failure("skill_step_failed", client.call, f"account/{name}", password="x1").message
        assert "/typed" not in [seen.path for seen in site.requests]


def test_heal_puts_a_password_in_no_other_kind_of_field_and_picks_no_other_row(client, site, editor, operate):
    client.goto(site.add("/form", "<input type=password aria-label=Password>"))
    client.fill_input("input", PASSWORD)
    saved = client.save_skill("account/type")
    impatient(saved, -2)
    site.add("/form", "<input aria-label='Say password' oninput=\"fetch('/typed')\"><input type=password title=Key>")
    operate.use(pick("Say"), pick("Key"))
    client.call("account/type", password=PASSWORD, heal=True)
    assert "/typed" not in [seen.path for seen in site.requests]
    assert client.skill("show", "account/type")["steps"][1]["target"]["name"] == "Key"

    client.goto(editor("<button onclick=\"send('maria')\">Remove maria</button>"))
    client.click("button")
    impatient(client.save_skill("people/remove", params={"who": "maria"}))
    operate.use(pick("Remove"), pick("Remove"))
    assert "argument who" in failure("skill_step_failed", client.call, "people/remove", who="peter", heal=True).message
    assert editor.pressed() == ["maria "]


def test_a_model_that_fails_does_not_hide_the_step_that_did(client, editor, operate):
    before = (path := impatient(record_note(client, editor(SAVE)))).read_bytes()
    editor(DELETE)
    operate.use(Status(400, "Out of credit."))
    error = failure("skill_step_failed", client.call, "notes/save", text="second", heal=True)
    assert error.details["step"] == 3 and "Out of credit." in error.message and path.read_bytes() == before


def test_a_file_argument_is_the_callers_own_path(bh, client, site, monkeypatch):
    (elsewhere := bh.cwd / "elsewhere").mkdir()
    for folder in (bh.cwd, elsewhere):
        (folder / "report.txt").write_text(folder.name)
    client.goto(site.page("<input type=file aria-label=File>"))
    client.upload_file("input", ["report.txt"])
    client.js("document.querySelector('input').files[0].text()")
    client.save_skill("files/whole", params={"file": "./report.txt"})
    client.save_skill("files/part", params={"name": "report"})
    monkeypatch.chdir(elsewhere)
    assert client.call("files/whole", file="report.txt") == "elsewhere"
    assert client.call("files/whole", file=str(bh.cwd / "report.txt")) == bh.cwd.name
    assert "another folder" in failure("skill_step_failed", client.call, "files/part", name="elsewhere/report").message


def test_the_table_of_the_main_content_is_the_result_and_one_expected_row_gives_its_shape(client, site):
    def stock(request):
        rows = f"<tr><th>Item<th>Shelf<tr><td>{request.path.partition('=')[2]}<td>top<tr><td>x<td>x"
        rows += "<tr><th colspan=2>Page 1 of 1"
        request.reply(f"<nav><table><tr><th>Menu<tr><td>Home</table></nav><main><table>{rows}</table></main>")

    client.goto(site.route("/stock", stock) + "?item=lamp")
    client.save_skill("shop/all", params={"item": "lamp"})
    assert client.call("shop/all", item="rug") == [{"Item": "rug", "Shelf": "top"}, {"Item": "x", "Shelf": "x"}]
    client.save_skill("shop/some", params={"item": "lamp"}, expect={"what": "lamp", "where": "top"})
    assert client.call("shop/some", item="rug") == [{"what": "rug", "where": "top"}, {"what": "x", "where": "x"}]


def test_an_argument_picks_an_item_that_alone_in_its_list_has_a_role(client, editor):
    items = [("anna", "role=button"), ("maria", "")]
    client.goto(editor("".join(f"<p><span {role} onclick=\"send('{who}')\">{who}</span>" for who, role in items)))
    client.click("text=maria")
    client.save_skill("people/open", params={"who": "maria"})
    client.call("people/open", who="anna")
    assert editor.pressed() == ["maria ", "anna "]


@pytest.mark.parametrize("by_address", [False, True])
def test_a_search_for_what_was_just_written_does_not_take_the_writing_with_it(bh, site, editor, by_address):
    finder = site.add("/find", "<form><input name=q aria-label=Word></form>")
    for command in (("goto", editor(SAVE)), ("fill-input", "#note", "harbour news"), ("click", "text=Save")):
        bh(*command)
    bh("goto", f"{finder}?q=harbour" if by_address else finder)
    if not by_address:
        bh("fill-form", fields={"input": "harbour"}, submit=True)
    error = bh.fails("skill_not_saved", "save-skill", "notes/find", "--param", "word=harbour")
    assert "`--first-step 4`" in error["hint"]
    assert not bh("save-skill", "notes/find", "--param", "word=harbour", "--first-step", 4).get("changes")
    bh("notes/find", "--word", "quay")
    assert editor.pressed() == ["Save harbour news"] and "/find?q=quay" in [seen.path for seen in site.requests]
