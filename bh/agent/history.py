"""The conversation, kept within a bound.

It only grows between compactions, so that each request begins with the one before: that is what a
prompt cache serves, and what a model's signed reasoning is bound to.
"""

from dataclasses import replace

from bh.model.messages import Message, Reply, User

_MAX_CHARACTERS = 80_000
_MAX_TURNS = 25
_MAX_IMAGES = 8
_KEPT_TURNS = 4
_KEPT_CHARACTERS = 24_000  # the latest turn is kept whatever its size


def _size(reply: Reply, answer: User) -> int:
    calls = sum(len(str(call.arguments)) for call in reply.calls)
    results = sum(len(result.text) for result in answer.results)
    return len(reply.text) + max(calls, len(str(reply.signed or ""))) + results + len(answer.text)


class History:
    def __init__(self, opening: User) -> None:
        self._opening = opening
        self._turns: list[tuple[Reply, User]] = []  # dropped only whole, so a call never loses its result
        self._sizes: list[int] = []

    @property
    def messages(self) -> list[Message]:
        return [self._opening, *(*turn for turn in self._turns)]

    def add(self, reply: Reply, answer: User) -> None:
        self._turns.append((reply, answer))
        self._sizes.append(_size(reply, answer))

    @property
    def full(self) -> bool:
        images = sum(answer.jpeg is not None for _, answer in self._turns)
        return len(self._turns) > _MAX_TURNS or sum(self._sizes) > _MAX_CHARACTERS or images > _MAX_IMAGES

    def compact(self, summary: str, page: str) -> None:
        """Put `summary` in place of all but the latest turns, and end on the whole `page`."""
        kept = min(_KEPT_TURNS, len(self._turns))
        while kept > 1 and sum(self._sizes[-kept:]) > _KEPT_CHARACTERS:
            kept -= 1
        *older, (reply, answer) = self._turns[-kept:]
        self._opening, self._turns, self._sizes = User(summary), [], []
        for old_reply, old_answer in older:
            self.add(_unsigned(old_reply), replace(old_answer, jpeg=None))
        self.add(_unsigned(reply), replace(answer, text=f"{page}\n{answer.text}"))


def _unsigned(reply: Reply) -> Reply:
    return replace(reply, signed=None)
