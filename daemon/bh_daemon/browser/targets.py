"""Calls to the browser about a tab, which may close at any moment."""

from bh_client.errors import Error
from bh_daemon.cdp.connection import CdpError, Connection, Json


def tab_gone(target_id: str) -> Error:
    return Error("tab_gone", f"The tab {target_id[:64]} is closed.")


async def about_tab(connection: Connection, method: str, target_id: str) -> Json:
    try:
        return await connection.post(method, {"targetId": target_id})
    except CdpError as error:
        if error.reason.startswith("No target with given id"):
            raise tab_gone(target_id) from None
        raise
