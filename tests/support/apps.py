"""Real applications with known data, each served from a scratch folder on a free loopback port.

To use one by hand: `python -m tests.support.apps django|jupyter|datasette|docs`.
"""

import argparse
import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from scripts import machine

START_SECONDS = 90
ORDER_STATUSES = ("delivered", "shipped", "delivered", "pending", "delivered", "shipped", "cancelled")


@dataclass(frozen=True)
class App:
    url: str  # where a user starts; ends in a slash
    path: Path  # the database, or the folder of files
    username: str = ""
    password: str = ""

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """Rows from the application's own database."""
        with closing(sqlite3.connect(self.path)) as database, database:
            return database.execute(sql, parameters).fetchall()


@contextmanager
def django_admin() -> Iterator[App]:
    """A superuser, and user001 to user150 in `auth_user`, every tenth inactive."""
    with _scratch() as (folder, port):
        app = App(f"http://127.0.0.1:{port}/admin/", folder / "django.sqlite3", "admin", "tulip-gravel-42")
        script = machine.ROOT / "tests" / "apps" / "django_admin.py"
        with _serving([script, folder, port, app.username, app.password], folder, port):
            yield app


@contextmanager
def jupyterlab() -> Iterator[App]:
    """An empty folder behind the login page, which takes `password` (the server's token)."""
    with _scratch() as (folder, port):
        app = App(f"http://127.0.0.1:{port}/", folder / "notebooks", password="walnut-harbour-17")
        app.path.mkdir()
        # Answers the "get notified about news?" prompt, as a returning user has.
        settings = folder / "config/lab/user-settings/@jupyterlab/apputils-extension"
        settings.mkdir(parents=True)
        no_news = {"fetchNews": "false", "checkForUpdates": False}
        (settings / "notification.jupyterlab-settings").write_text(json.dumps(no_news))
        (folder / "config/labconfig").mkdir()
        (folder / "config/labconfig/page_config.json").write_text(json.dumps({"buildCheck": False}))
        arguments = [
            *("-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
            "--ServerApp.port_retries=0",
            f"--ServerApp.root_dir={app.path}",
            "--ServerApp.jpserver_extensions=jupyter_lsp=False",  # its search for language servers is slow
            f"--IdentityProvider.token={app.password}",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
        ]
        private_folders = {
            "JUPYTER_CONFIG_DIR": str(folder / "config"),
            "JUPYTER_DATA_DIR": str(folder / "data"),
            "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
            "IPYTHONDIR": str(folder / "ipython"),
        }
        with _serving(arguments, folder, port, private_folders):
            yield app


@contextmanager
def datasette() -> Iterator[App]:
    """500 rows of `orders` (id, customer, product, quantity, total, status, placed) at shop/orders."""
    with _scratch() as (folder, port):
        app = App(f"http://127.0.0.1:{port}/", folder / "shop.db")
        _write_orders(app.path)
        arguments = [
            *("-m", "datasette", "serve", app.path, "--host", "127.0.0.1", "--port", port, "--cors"),
            # On a busy machine the default limits drop facets from the page.
            *("--setting", "facet_suggest_time_limit_ms", 5000),
            *("--setting", "facet_time_limit_ms", 5000),
            *("--setting", "sql_time_limit_ms", 5000),
        ]
        with _serving(arguments, folder, port):
            yield app


@contextmanager
def sqlite_web(program: Path) -> Iterator[App]:
    """The same orders in sqlite-web, which `program` starts. Only benchmarks use it, so that nothing is tuned to it."""
    with _scratch() as (folder, port):
        app = App(f"http://127.0.0.1:{port}/", folder / "shop.db")
        _write_orders(app.path)
        arguments = [program, "--no-browser", "--host", "127.0.0.1", "--port", port, app.path]
        with _serving(arguments, folder, port, python=program.with_name("python")):
            yield app


@contextmanager
def python_docs() -> Iterator[App]:
    """Debian's python3-doc pages, such as tutorial/index.html."""
    if not machine.PYTHON_DOCS.is_dir():
        raise FileNotFoundError(f"{machine.PYTHON_DOCS} is missing: install Debian's python3-doc")
    with static_files(machine.PYTHON_DOCS) as app:
        yield app


@contextmanager
def static_files(root: Path) -> Iterator[App]:
    with _scratch() as (folder, port):
        arguments = ["-m", "http.server", "--bind", "127.0.0.1", "--directory", root, port]
        with _serving(arguments, folder, port):
            yield App(f"http://127.0.0.1:{port}/", root)


def _write_orders(path: Path) -> None:
    products = {"Kettle": 34.5, "Lamp": 21.0, "Rug": 89.99, "Stool": 45.25, "Teapot": 18.75}
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "create table orders (id integer primary key, customer text, product text,"
            " quantity integer, total real, status text, placed text)"
        )
        for n in range(1, 501):
            product, quantity = list(products)[n % len(products)], n % 4 + 1
            total = round(products[product] * quantity, 2)
            status = ORDER_STATUSES[n % len(ORDER_STATUSES)]
            placed = date(2024, 1, 1) + timedelta(days=n // 2)
            database.execute(
                "insert into orders values (?, ?, ?, ?, ?, ?, ?)",
                (n, f"customer{n * 37 % 120:03}", product, quantity, total, status, placed.isoformat()),
            )


@contextmanager
def _scratch() -> Iterator[tuple[Path, int]]:
    """A folder, and a port that is held so that the kernel hands it to nobody else meanwhile."""
    with tempfile.TemporaryDirectory(prefix="bh-app-") as folder, socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        if sys.platform != "linux":  # only Linux lets a server share the port with its holder
            holder.close()
        yield Path(folder), port


@contextmanager
def _serving(
    python_arguments: list[Any],
    folder: Path,
    port: int,
    env: dict[str, str] | None = None,
    python: Path | str = sys.executable,
) -> Iterator[None]:
    log = folder / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [python, *map(str, python_arguments)],
            cwd=folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _is_listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield
    finally:
        server.terminate()  # not kill: Jupyter stops its kernels on the way out
        with suppress(subprocess.TimeoutExpired):
            server.wait(15)
        server.kill()
        server.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main() -> None:
    apps = {"django": django_admin, "jupyter": jupyterlab, "datasette": datasette, "docs": python_docs}
    parser = argparse.ArgumentParser(description="Serve one application until interrupted.")
    parser.add_argument("app", choices=apps)
    start = apps[parser.parse_args().app]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), start() as app:
        print("\n".join(f"{name}: {value}" for name, value in vars(app).items() if value), flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
