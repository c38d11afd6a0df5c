"""A real MariaDB server for the tests."""

import getpass
import secrets
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import NullPool, create_engine, make_url

from tests.support import wait_until

MARIADBD = Path("/usr/sbin/mariadbd")


@contextmanager
def throwaway_server(*extra_options: str) -> Iterator[str]:
    """Start a server on loopback and give its URL. As on Debian, it knows no zone by name."""
    user, password = "tests@'127.0.0.1'", secrets.token_hex(8)
    with tempfile.TemporaryDirectory(prefix="fairplay-mariadb-") as name:
        folder = Path(name)
        common = (
            *("--no-defaults", f"--datadir={folder / 'data'}", "--skip-name-resolve"),
            *("--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"),
            "--debug-no-sync",
        )
        subprocess.run(
            ["mariadb-install-db", *common, "--skip-test-db"], check=True, capture_output=True
        )
        login, log = folder / "login.sql", folder / "log"
        login.write_text(
            f"GRANT ALL ON *.* TO {user} IDENTIFIED BY '{password}' WITH GRANT OPTION;\n"
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        options = (
            *("--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder / 'socket'}"),
            *(f"--user={getpass.getuser()}", f"--init-file={login}"),
        )
        with log.open("w") as errors:
            server = subprocess.Popen([MARIADBD, *common, *options, *extra_options], stderr=errors)
        try:
            wait_until(lambda: server.poll() or "ready for connections" in log.read_text())
            assert server.poll() is None, log.read_text()
            yield f"mysql+pymysql://tests:{password}@127.0.0.1:{port}"
        finally:
            server.kill()
            server.wait()


def empty_database(server: str) -> str:
    """Make a database on the server and give its URL. As is usual, it ignores case in text."""
    name = f"site_{secrets.token_hex(6)}"
    with create_engine(server, poolclass=NullPool).begin() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name} COLLATE utf8mb4_general_ci")
    return make_url(server).set(database=name).render_as_string(hide_password=False)
