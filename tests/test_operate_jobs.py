"""`operate` on real applications, with scripted replies, judged as benchmarks/agent_jobs.py judges a real model."""

import re

import pytest

from benchmarks.agent_jobs import CELL, JOBS, QUERY
from tests.support.models import call
from tests.support.operate import done


def click(name):
    return lambda prompt: call("click", selector=prompt.ref(name))


def form(fields, submit=True):
    return lambda prompt: call("fill_form", fields={prompt.ref(n): v for n, v in fields.items()}, submit=submit)


def passwords(text):
    return {"#id_password1": text, "#id_password2": text}


def after(words, turn):
    def reply(prompt):
        assert words in prompt.last, prompt.last
        return turn

    return reply


LOGIN = "<secret>login</secret>"
RIGHTS = [f"Authentication and Authorization | user | Can {verb} user" for verb in ("view", "change")]
SCRIPTS = {
    "django": [
        form({"Username": "admin", "Password": LOGIN}),
        call("goto", url="/admin/auth/user/add/"),
        call("fill_form", fields={"#id_username": "alice"} | passwords("password"), submit=True),
        after("too common", call("fill_form", fields=passwords("maple-lantern-58"), submit=True)),
        [
            call("check", selector="label=Staff status"),
            call("select_option", selector="#id_user_permissions_from", option=RIGHTS),
            call("click", selector="#id_user_permissions_add"),
            call("click", selector="[name=_save]"),
        ],
        call("click", selector="a[href*='is_active__exact=0']"),
        [
            call("check", selector="#action-toggle"),
            call("fill_form", fields={"[name=action]": "Delete selected users"}, submit="[name=index]"),
        ],
        click("Yes"),
        after("deleted 15 users", done()),
    ],
    "jupyter": [
        call("fill_form", fields={"#password_input": LOGIN}, submit="#login_submit"),
        call("wait_for_element", selector=".jp-LauncherCard[data-category=Notebook]"),
        call("click", selector=".jp-LauncherCard[data-category=Notebook]"),
        call("wait_for_element", selector="text=| Idle"),
        [call("fill_input", selector=".jp-Cell .cm-content", text=CELL), call("press_key", key="Shift+Enter")],
        call("wait_for_element", selector="text=5050"),
        after("5050", call("click", selector='role=tab[name="Untitled.ipynb"]', button="right")),
        click("Rename Notebook"),
        lambda prompt: [
            call("fill_input", selector=re.search(r"\[textbox .*?(e\d+)\]", prompt.last)[1], text="gauss.ipynb"),
            call("press_key", key="Enter"),
        ],
        call("press_key", key="Control+s"),
        done(result="It gave 5050."),
    ],
    "datasette": [
        click("orders"),
        call("click", selector="a[href*='_facet=status']"),
        click("pending"),
        call("click", selector="text=View and edit SQL"),
        [call("fill_input", selector=".CodeMirror", text=QUERY), call("click", selector="text=Run SQL")],
        lambda prompt: call("download", selector=prompt.ref("CSV")),
        done(),
    ],
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_job_counts_as_done_only_once_it_is(operate, name, monkeypatch):
    monkeypatch.setattr("bh.agent.hands.WAIT_SECONDS", 60)  # a script cannot wait again, as a model would
    job = JOBS[name]
    with job.app() as app:
        assert not job.is_done(app, {"success": True})
        # A page that is still busy after the last action makes the run ask for `done` once more.
        result = operate(*SCRIPTS[name], done(), **job.fields(app))
        assert result["success"] and job.is_done(app, result)
