"""A real PostgreSQL server for the tests."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from tests.support import missing, wait_until

_USER = "postgres" if os.geteuid() == 0 else None  # The servers refuse to run as root.


def find_binaries() -> Path | None:
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return installed[-1].parent if installed else None


@contextmanager
def throwaway_server(binaries: Path) -> Iterator[str]:
    """Start a server on loopback and give its URL. Like a real one, it asks for a password."""
    password = secrets.token_hex(8)
    with tempfile.TemporaryDirectory(prefix="fairplay-postgres-") as name:
        folder = Path(name)
        (folder / "password").write_text(password)
        if _USER:
            shutil.chown(folder, _USER)
            shutil.chown(folder / "password", _USER)

        def run(program: str, *args: str) -> None:
            command = [binaries / program, "-D", folder / "data", *args]
            subprocess.run(command, cwd=folder, user=_USER, check=True, stdout=subprocess.DEVNULL)

        port = _free_port()
        login = "--username=tests", "--pwfile=password", "--auth=scram-sha-256"
        run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c full_page_writes=off"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        try:
            yield f"postgresql://tests:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def pooled(database: str) -> Iterator[str]:
    """Put PgBouncer in transaction mode before a database, and give the URL that leads there."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        missing("PgBouncer is not installed")
    url, port = make_url(database), _free_port()
    with tempfile.TemporaryDirectory(prefix="fairplay-pgbouncer-") as name:
        folder = Path(name)
        (folder / "users").write_text(f'"{url.username}" "{url.password or ""}"\n')
        (folder / "ini").write_text(
            f"[databases]\n* = host={url.host} port={url.port or 5432}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "pool_mode = transaction\nauth_type = scram-sha-256\nauth_file = users\n"
        )
        if _USER:
            shutil.chown(folder, _USER)
        log = folder / "log"
        with (
            log.open("w") as sink,
            subprocess.Popen([program, "ini"], cwd=folder, user=_USER, stderr=sink) as process,
        ):
            try:
                wait_until(lambda: "process up" in log.read_text() or process.poll() is not None)
                assert process.poll() is None, log.read_text()
                yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
            finally:
                process.kill()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def empty_database(server: str, template_url: str | None = None) -> Iterator[str]:
    """Make a database on the server, give its URL, and drop it afterwards.

    With ``template_url``, it starts as a copy of that database on the same server.
    """
    template = make_url(template_url).database if template_url else "template0"
    name = f"fairplay_test_{secrets.token_hex(6)}"
    url = make_url(server).set(drivername="postgresql")
    with psycopg.connect(url.render_as_string(hide_password=False), autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE {template}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
