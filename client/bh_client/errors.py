"""The one error that bh raises, at every door."""

lazy from difflib import get_close_matches
lazy from typing import Any

lazy from bh_client.codes import CODES


class Error(Exception):
    """A failure with a `code` to branch on, whether to retry, and a `hint` at what to do next."""

    def __init__(
        self,
        code: str,
        message: str,
        hint: str | None = None,
        *,
        retryable: bool | None = None,
        **details: Any,
    ) -> None:
        super().__init__(code, message)
        usually_retryable, usual_hint = CODES.get(code, CODES["internal_error"])
        self.code = code
        self.message = message
        self.hint = hint or usual_hint
        self.retryable = usually_retryable if retryable is None else retryable
        self.details = details

    def __str__(self) -> str:
        return f"{self.message} [{self.code}] {self.hint}"

    @classmethod
    def from_reply(cls, reply: dict[str, Any]) -> Error:
        fields = dict(reply)
        return cls(fields.pop("code", "internal_error"), fields.pop("error"), **fields)

    def to_reply(self) -> dict[str, Any]:
        head = {"error": self.message, "code": self.code, "retryable": self.retryable, "hint": self.hint}
        return head | self.details


def unknown(kind: str, name: str, known: list[str], hint: str | None = None) -> Error:
    """The error for a mistyped name, which points to the nearest real one."""
    nearest = get_close_matches(name[:100].lower(), known, n=1, cutoff=0)
    guess = f" The nearest is {nearest[0]!r}." if nearest else ""
    return Error("invalid_argument", f"Unknown {kind} {name[:100]!r}.{guess}", hint)
