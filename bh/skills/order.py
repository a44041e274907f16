"""What `save-skill` is asked for."""

from dataclasses import dataclass
from typing import Any

from bh_daemon.skills.format import Strategy


@dataclass
class Order:
    name: str
    params: dict[str, str]
    secrets: dict[str, str]
    expect: Any
    description: str
    verify: bool
    strategy: Strategy | None
    first_step: int | None
    skip: list[int]
    model: str | None
    repair: bool = True  # whether a model may be asked to
