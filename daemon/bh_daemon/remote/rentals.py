"""Cloud browsers that bill until they are stopped. Each has a note in BH_HOME, which outlives a crash or a reboot."""

import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from bh_client.errors import Error
from bh_daemon import folders
lazy from bh_daemon.remote import cloud
lazy from bh_daemon.remote.cloud import Cloud

KEY_VARIABLE = "BROWSER_USE_API_KEY"
LONGEST_SECONDS = 240 * 60  # the cloud's own limit


class Rental(msgspec.Struct, frozen=True):
    """Holds no credential."""

    id: str
    api: str
    folder: str
    ends_at: float
    daemon: str | None = None  # the one that is to stop it
    version: int = 1

    @property
    def _note(self) -> Path:
        return Path(self.folder, f"{self.id}.json")

    @property
    def stop_command(self) -> str:
        return f"bh stop-browser {self.id}"

    def may_bill(self) -> bool:
        return time.time() < self.ends_at

    def write(self) -> None:
        folders.write_whole(self._note, msgspec.json.encode(self))

    def forget(self) -> None:
        self._note.unlink(missing_ok=True)

    def stop(self, key: str | None, seconds: float = 30) -> None:
        """Returns once it bills no more."""
        try:
            Cloud(self.api, key, seconds).stop(self.id)
        except Error as error:
            if error.code != "cloud_not_found" and self.may_bill():
                problem = f"The cloud browser {self.id} was NOT stopped, and is still billing. {error.message}"
                hint = f"Run `{self.stop_command}`. If that fails too, tell the user."
                raise Error("still_billing", problem, hint, browserId=self.id) from None
        self.forget()


def folder(env: Mapping[str, str]) -> str:
    return str(folders.home(env, "cloud-browsers"))


def noted(env: Mapping[str, str]) -> dict[str, Rental]:
    """Those that may still bill, by id."""
    found = {}
    for path in sorted(Path(folder(env)).glob("*.json")):
        try:
            rental = msgspec.json.decode(path.read_bytes(), type=Rental)
        except OSError, msgspec.DecodeError:  # stopped just now, or not ours
            continue
        if rental.may_bill():
            found[rental.id] = msgspec.structs.replace(rental, folder=str(path.parent))
        else:
            path.unlink(missing_ok=True)
    return found


def named_in(env: Mapping[str, str], daemon: str) -> Rental | None:
    """The one that BU_BROWSER_ID names, as `daemon` would hold it."""
    if not env.get("BU_BROWSER_ID", "").strip():
        return None
    id = cloud.checked_id(env["BU_BROWSER_ID"], "BU_BROWSER_ID")
    rental = noted(env).get(id) or Rental(id, cloud.api_url(env), folder(env), time.time() + LONGEST_SECONDS)
    return msgspec.structs.replace(rental, daemon=daemon)
