"""The daemon's own browser: connecting, launching and checking."""

import os
import re
from pathlib import Path

from bh_client.errors import Error
from bh_daemon import folders
from bh_daemon.cdp.connection import Json
from bh_daemon.endpoints import platform
from bh_daemon.endpoints.launch import Launch
from bh_daemon.endpoints.source import Source
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import family
from bh_daemon.ops.state import file_stem, log_path

operation = family("Daemon")


@operation(timeout=30, internal=True)
async def connect(call: Call) -> Json:
    """Connect to the browser now.

    $ bh connect
    """
    return await (await call.browser()).connection.post("Browser.getVersion")


@operation(timeout=30, changes=True)
async def launch(
    call: Call, *, headless: bool | None = None, profile: str | None = None, args: list[str] | None = None
) -> Json:
    """Start an installed Chrome with a private profile for this daemon, which ends it on stop.

    headless: Show no window. Default: only if there is no display.
    profile: A name, to keep logins in BH_HOME from one launch to the next; or an absolute folder.
        Default: a new one, which is deleted on stop.
    args: More flags for Chrome.

    $ bh launch --headless
    """
    daemon, link = call.daemon, call.daemon.link
    plan = Launch.plan(
        call.env,
        _profile_folder(call, profile),
        throwaway=profile is None,
        headless=not platform.has_display(call.env) if headless is None else headless,
        args=tuple(args or ()),
    )
    if Source.named_in(call.env):
        problem = "BU_CDP_WS or BU_CDP_URL names a browser, so later calls would not reach a launched one."
        raise Error("endpoint_mismatch", problem, "Unset it to launch a browser.")
    running = link.source.launch if link.source.is_running() else None
    if running:
        other_flags = headless not in (None, running.headless) or (args and plan.args != running.args)
        if other_flags or running.profile != plan.profile:
            raise daemon.mismatch("`launch` asks for")
    elif link.browser is not None or (link.source.owned and not link.source.launch):
        raise daemon.mismatch("`launch` asks for")
    elif platform.profile_holder(Path(plan.profile)):
        raise Error("invalid_argument", f"A running browser has {plan.profile} open.", "Pick another profile.")
    elif link.source.launch != plan:
        await link.release()
        daemon.point_at(Source(launch=plan))
    try:
        browser = await call.browser()
    except Error:
        await link.release()
        daemon.point_at(Source())
        raise
    plan = running or plan
    about = {"pid": plan.pid(), "headless": plan.headless, "profile": plan.profile}
    return {"ok": True, "alreadyRunning": bool(running), "browser": browser.version["product"], **about}


def _profile_folder(call: Call, profile: str | None) -> Path:
    if profile is None:
        return folders.scratch(os.environ, "profiles") / file_stem(call.daemon.name)
    if re.fullmatch(r"\w[\w .-]{0,63}", profile):
        return folders.home(call.env, "profiles") / profile
    if (folder := Path(os.path.expanduser(profile))).is_absolute() and "\0" not in profile:
        return folder
    raise Error("invalid_argument", f"{profile[:80]!r} is neither a profile name nor an absolute folder.")


@operation(internal=True)
async def diagnose(call: Call) -> list[Json]:
    """The daemon's part of `doctor`.

    $ bh diagnose
    """
    daemon, link = call.daemon, call.daemon.link
    about = f"{daemon.name} runs as pid {os.getpid()}; its log is {log_path(daemon.name)}"
    checks: list[Json] = [{"name": "daemon", "ok": True, "detail": about}]
    try:
        daemon.check_endpoint(call.env)
        if link.browser is None and link.busy:
            raise link.why_waiting()
        if link.browser is None and not link.source.launch and (await link.source.resolve()).asks_approval:
            detail = "Chrome has remote debugging on. The first command will ask the user to click Allow."
        else:
            detail = f"connected to {(await call.browser()).version['product']} ({link.source.kind})"
        checks.append({"name": "browser", "ok": True, "detail": detail})
    except Error as error:
        checks.append({"name": "browser", "ok": False, "detail": error.message, "fix": error.hint})
    program = platform.installed_browser(call.env)
    checks.append({"name": "launch", "ok": program is not None, "detail": program or "No Chrome is installed."})
    if program is None:
        checks[-1]["fix"] = "For `launch` and `fetch`, install Chrome or Chromium, or set BH_CHROME_PATH."
    return checks
