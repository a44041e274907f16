"""Running the `sh` and `python` blocks of a Markdown page, in order, as one bash script that stops at a failure.

A shell line may end in `# → TEXT`, which its output must hold, or in `# fails: CODE`. Lines that install, test or
benchmark are left out, as is a block after `<!-- not run: REASON -->`.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

from tests.support.cli import PROGRAM

_BLOCK = re.compile(r"(<!-- not run: [^>]+-->\s*)?^```(sh|python)\n(.*?)^```", re.M | re.S)
_CLAIM = re.compile(r"^(.+?) +# (→|fails:) (.+)$", re.M)
_NOT_BH = re.compile(r"^(uv|pipx?|claude|codex|\S*python3? (scripts/|-m (venv|benchmarks|pytest))\S*)( .*)?$", re.M)
_PRELUDE = r"""
set -eE -o pipefail
trap 'echo "FAILED: $BASH_COMMAND" >&2' ERR
holds() { echo "$2"; [[ $2 == *"$1"* || ${2//\\\"/\"} == *"$1"* ]] || { echo "FAILED: no $1 from $3" >&2; exit 1; }; }
"""


def _checked(claim):
    command, kind, expected = claim.groups()
    if kind == "→":
        return f'said=$({command}); holds {shlex.quote(expected)} "$said" {shlex.quote(command)}'
    code = shlex.quote(f'"code":"{expected}"')
    return f'said=$({{ {command}; }} 2>&1 >/dev/null || :); holds {code} "$said" {shlex.quote(command)}'


def script_of(page):
    parts = []
    for skipped, language, code in _BLOCK.findall(Path(page).read_text("utf-8")):
        if not skipped and language == "python":
            parts.append(f"python - <<'END_OF_EXAMPLE'\n{code}END_OF_EXAMPLE")
        elif not skipped:
            parts.append(_CLAIM.sub(_checked, _NOT_BH.sub("", code)))
    return "\n".join(parts).strip()


def run_examples(page, caller, addresses):
    """`addresses` maps a pattern for an address in the text to the one that is served. Gives all that was printed."""
    script = script_of(page)
    for pattern, served in addresses.items():
        script = re.sub(pattern, served, script)
    outside = re.findall(r"(?:https?|wss?)://(?!127\.0\.0\.1|localhost)[\w.-]+", script)
    assert not outside, f"Tests stay on loopback, and nothing serves {outside}"
    env = caller.env | {"PATH": f"{Path(PROGRAM).parent}{os.pathsep}{caller.env['PATH']}"}
    command = ["bash", "-c", _PRELUDE + script]
    done = subprocess.run(command, env=env, cwd=caller.cwd, input="", capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{done.stderr[-2000:]}\nThe output ended with:\n{done.stdout[-2500:]}"
    return done.stdout
