import gc
import os
import signal
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import pytest
from argon2 import PasswordHasher
from argon2.profiles import CHEAPEST
from hypothesis import HealthCheck, settings

from fairplay.core.settings import Environment, Settings
from fairplay.moderation.access import users
from fairplay.store.database import open_database
from fairplay.store.workspace import Workspace, open_workspace
from tests import mariadb
from tests.migrated import migrated_database, migrated_home
from tests.postgres import empty_database, find_binaries, throwaway_server
from tests.support import Command, missing

pytest_plugins = ["tests.scheduling", "tests.served_fixtures"]

# The same examples on every run, however busy the machine is.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of data sets beside the checkout. Where it is, a set that it lacks is an error."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.exists():
        pytest.skip(f"no data sets in {folder}")
    return folder


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[str]:
    """The URL of FAIRPLAY_TEST_POSTGRES, or else of a server started for this run."""
    if url := os.environ.get("FAIRPLAY_TEST_POSTGRES"):
        yield url
    elif binaries := find_binaries():
        with throwaway_server(binaries) as url:
            yield url
    else:
        missing("PostgreSQL is not installed, and FAIRPLAY_TEST_POSTGRES is not set")


@pytest.fixture
def postgres_url(postgres_server: str) -> Iterator[str]:
    """An empty PostgreSQL database."""
    with empty_database(postgres_server) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[str]:
    """An empty database of each kind. For a test with a `workspace`, it already has the schema."""
    migrated = "workspace" in request.fixturenames
    if request.param == "sqlite":
        file = tmp_path / "own.db"
        yield f"sqlite:///{migrated_database(file) if migrated else file}"
    else:
        template = request.getfixturevalue("postgres_template") if migrated else None
        with empty_database(request.getfixturevalue("postgres_server"), template) as url:
            yield url


@pytest.fixture(scope="session")
def mariadb_server() -> Iterator[str]:
    if not mariadb.MARIADBD.exists():
        missing("MariaDB is not installed")
    with mariadb.throwaway_server() as url:
        yield url


@pytest.fixture
def mariadb_url(mariadb_server: str) -> str:
    """An empty MariaDB database."""
    return mariadb.empty_database(mariadb_server)


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def site_url(request: pytest.FixtureRequest, tmp_path: Path) -> str:
    """An empty database of each kind that a site may keep its games in."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'site.db'}"
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(scope="session")
def postgres_template(postgres_server: str) -> Iterator[str]:
    """The URL of a PostgreSQL database with the current schema, for copying."""
    with empty_database(postgres_server) as url:
        open_database(Path(), url).dispose()
        yield url


@pytest.fixture
def workspace(tmp_path: Path, database_url: str) -> Iterator[Workspace]:
    """A new home with the default settings, on each kind of database."""
    with open_workspace(Environment(tmp_path / "home", database_url, Settings())) as opened:
        yield opened


@pytest.fixture
def sqlite_workspace(tmp_path: Path) -> Iterator[Workspace]:
    """A new home, for tests to which the kind of database makes no difference."""
    with open_workspace(Environment(migrated_home(tmp_path / "home"), None, Settings())) as opened:
        yield opened


@pytest.fixture
def fairplay(tmp_path: Path) -> Command:
    """The real command, run in ``tmp_path`` with a new home."""
    return Command.in_folder(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def usual_hasher() -> Iterator[PasswordHasher]:
    """Make passwords cheap to hash in this process, and give the hasher that Fairplay uses.

    A hash states its own cost, so a real server checks these passwords cheaply too.
    """
    usual = users._HASHER
    with patch.object(users, "_HASHER", PasswordHasher.from_parameters(CHEAPEST)):
        yield usual


def pytest_configure() -> None:
    # A shell's background job ignores Ctrl-C, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The command does the same, because the search for cycles takes much time and finds few.
    gc.set_threshold(50_000)


def pytest_collection_finish() -> None:
    """Looking for cycles among all that the tests have loaded is slow, and finds none."""
    gc.freeze()
