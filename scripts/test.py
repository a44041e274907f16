"""Installs whatever the tests need and is missing, then runs them.

python3 scripts/test.py [pytest's arguments]
python3 scripts/test.py --lint
"""

import os
import subprocess
import sys

import machine

LINTERS = [
    [".venv/bin/ruff", "check", "."],
    [".venv/bin/ruff", "format", "--check", "."],
    [".venv/bin/mypy"],
    [".venv/bin/mypy", "scripts/demo.py", "scripts/test.py"],  # run as files, and so with `machine` at top level
    [".venv/bin/mypy", "--explicit-package-bases", "--exclude", "scripts/(demo|test).py", "scripts", "benchmarks"],
    [".venv/bin/lint-imports"],
    ["node_modules/.bin/eslint", "."],
    ["node_modules/.bin/tsc"],
]


def lint() -> None:
    failed = []
    for command in LINTERS:
        machine.say(" ".join(command))
        if subprocess.run(command, cwd=machine.ROOT).returncode:
            failed.append(" ".join(command))
    if failed:
        sys.exit(f"Failed: {'; '.join(failed)}")


def test(arguments: list[str]) -> None:
    # Tests mostly wait on a browser, so one more worker than two cores still pays. A later -n wins.
    pytest = [str(machine.VENV / "bin" / "python"), "-m", "pytest", "-n", "3", *arguments]
    # Many containers set this. Each of the suite's hundreds of daemons would then compile bh anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.chdir(machine.ROOT)
    os.execv(pytest[0], pytest)


def main(arguments: list[str]) -> None:
    if arguments != ["--lint"]:
        machine.ensure_system_packages(*machine.DEBIAN_PACKAGES)
    machine.ensure_venv("dev")
    machine.ensure_node_packages()
    if arguments == ["--lint"]:
        lint()
    else:
        test(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
