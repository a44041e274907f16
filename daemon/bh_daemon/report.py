"""A recording as one HTML page, which runs no script and loads nothing."""

import html
import re
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from urllib.parse import quote, quote_plus

from bh_daemon import jsonio, masking


@dataclass
class Step:
    command: str
    at: float
    failed: bool
    given: dict[str, str]
    outcome: dict[str, str]
    remark: str = ""
    jpeg: str = field(default="", repr=False)  # in base64


def render(steps: list[Step], secrets: Collection[str], began: float, left_out: int) -> str:
    forms = {
        form
        for secret in secrets
        for form in (secret, quote(secret, safe=""), quote_plus(secret), jsonio.encode(secret).decode()[1:-1])
    }
    # Only now, since a secret may have shown in a step before the one that revealed it to be one.
    known = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)", re.IGNORECASE)

    def rows(facts: dict[str, str]) -> str:
        shown = {name: masking.mask(known.sub(masking.MASK, text)) for name, text in facts.items()}
        return "".join(_row(name, text) for name, text in shown.items())

    sections = [
        f'<li class="{"failed" if step.failed else "done"}"><div>'
        f"<h2>{number}. {step.command}{' failed' * step.failed} <small>at {step.at - began:.1f} s</small></h2>"
        f'<dl class="given">{rows(step.given)}</dl><dl>{rows(step.outcome)}</dl></div>'
        + (f'<img alt="The page after step {number}" src="data:image/jpeg;base64,{step.jpeg}">' if step.jpeg else "")
        + (f"<p>{step.remark}</p>" if step.remark else "")
        + "</li>"
        for number, step in enumerate(steps, 1)
    ]
    summary = f"Steps: {len(steps)}. Failed: {sum(step.failed for step in steps)}."
    return Template(Path(__file__).with_name("report.html").read_text("utf-8")).substitute(
        began=time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(began)),
        summary=summary + (f" Later steps left out, past the limit: {left_out}." if left_out else ""),
        steps="\n".join(sections),
    )


def _row(name: str, text: str) -> str:
    lines = text.count("\n") + 1
    body = html.escape(text)
    if lines > 12:
        body = f"<details><summary>{lines} lines</summary>{body}</details>"
    return f"<dt>{html.escape(name)}</dt><dd>{body}</dd>"
