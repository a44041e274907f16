"""Running a skill, by its request or by its steps."""

import time
from contextlib import suppress
from typing import Any

import msgspec

from bh.local import Caller
from bh.skills import request
from bh.skills.session import Session
from bh_client.errors import Error
from bh_daemon.skills import arguments, store
from bh_daemon.skills.format import Skill
lazy from bh.skills.repair import Repairer
lazy from bh.skills.replay import Healer, Replay


def run(session: Session, skill: Skill, healer: Healer | None = None) -> tuple[Any, Skill]:
    """The result, and the skill with any repairs."""
    if skill.strategy != "ui":
        assert skill.request is not None
        try:
            return request.run(session, skill.request, logged_in=skill.strategy == "cookie"), skill
        except Error as error:
            if error.code != "login_required" or not skill.steps:
                raise
    replay = Replay(session, skill, healer)
    result = replay.run()
    if skill.strategy != "ui" and skill.request:  # those steps were the login
        result = request.run(session, skill.request, logged_in=True)
    return result, msgspec.structs.replace(skill, steps=replay.steps)


def run_saved(caller: Caller, name: str, skill: Skill, args: dict[str, str], *, heal: bool, model: str | None) -> Any:
    arguments.check(name, skill, args)
    secrets = {key for key, param in skill.params.items() if param.secret}
    with Session(caller.daemon_name, args, secrets, time.monotonic() + caller.timeout, tab=caller.tab) as session:
        if heal:
            result, ran = run(session, skill, Repairer(model).find_target)
        else:
            result, ran = run(session, skill)
    ran = msgspec.structs.replace(ran, proven=True)
    # The run has happened, whatever becomes of the file: it may be read-only, or have been replaced meanwhile.
    with suppress(OSError, Error):
        if ran != skill and store.load(name) == skill:
            store.save(name, ran)
    return result
