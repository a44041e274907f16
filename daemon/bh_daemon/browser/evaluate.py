"""Running a caller's JavaScript in the page's own world."""

from typing import Any

from bh_client.errors import Error
from bh_daemon.browser import scripts
from bh_daemon.browser.frames import DocumentGone, Session, means_document_gone, thrown_text
from bh_daemon.cdp.connection import CdpError, Json, SessionLost

_FALSY = (None, "NaN", "-0", "0n")


async def _never_ran(session: Session, form: str, options: Json, answer: Json) -> bool:
    """Whether the script failed to compile. It may also throw a SyntaxError while running, as JSON.parse does."""
    if answer.get("exceptionDetails", {}).get("exception", {}).get("className") != "SyntaxError":
        return False
    return "exceptionDetails" in await session.post("Runtime.evaluate", {"expression": f"if (0) {form}", **options})


def _result(answer: Json) -> Json:
    if thrown := answer.get("exceptionDetails"):
        raise Error("js_error", thrown_text(thrown)[:2000])
    result: Json = answer["result"]
    return result


async def evaluate(session: Session, code: str, context: Json | None = None, *, truth_only: bool = False) -> Any:
    """The value of `code`, as a console would give it. `context` picks a frame other than the session's."""
    # In a block, `const` can be declared again by the next call, and is not left in the page.
    forms = [f"{{{code}\n}}", f"(async () => {{{code}\n}})()"]
    if code.lstrip().startswith("{"):
        forms.insert(0, f"({code}\n)")
    # The console's mode is slower, and needed only for an `await` outside a function.
    options: Json = {"replMode": True, "awaitPromise": True} if "await" in code else {}
    options |= {"uniqueContextId": context["uniqueId"]} if context else {}
    handles = []
    try:
        for form in forms:
            answer = await session.post("Runtime.evaluate", {"expression": form, **options})
            handles.append(answer["result"].get("objectId"))
            if form is forms[-1] or not await _never_ran(session, form, options, answer):
                break
        value = _result(answer)
        if value.get("subtype") == "promise":
            value = _result(await session.post("Runtime.awaitPromise", {"promiseObjectId": value["objectId"]}))
            handles.append(value.get("objectId"))
        if truth_only:
            return "objectId" in value or bool(value.get("value")) or value.get("unserializableValue") not in _FALSY
        if "objectId" in value:
            convert = {"functionDeclaration": scripts.for_main_world("plain"), "returnByValue": True}
            value = _result(await session.post("Runtime.callFunctionOn", convert | {"objectId": value["objectId"]}))
    except CdpError as error:
        raise DocumentGone if means_document_gone(error) else error from None
    except SessionLost as lost:
        lost.delivered |= bool(handles)  # the script has run, even if the call for its value has not
        raise
    finally:
        for handle in filter(None, handles):
            session.notify("Runtime.releaseObject", {"objectId": handle})
    if (special := value.get("unserializableValue")) is not None:
        return 0 if special == "-0" else special.removesuffix("n")
    return value.get("value")
