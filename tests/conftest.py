import gc
import os
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from fairplay.core.settings import Environment, Settings
from fairplay.store.database import open_database
from fairplay.store.workspace import Workspace, open_workspace
from tests import mariadb
from tests.postgres import empty_database, find_binaries, replace_with_copy, throwaway_server
from tests.support import Command, missing

pytest_plugins = ["tests.served_fixtures"]

# The tests of one folder share these costly fixtures.
_SHARED_IN_A_FOLDER = {"club", "console", "demo_cache", "site"}
# A test is slow if it needs a server, a browser, a scanned site or a large data set.
_SLOW_FIXTURES = {"browser", "club", "console", "demo", "service", "shared"}
_SLOW_FIXTURES |= {"postgres_server", "mariadb_server"}
_SLOW_DATABASES = {"postgres", "postgresql", "mariadb"}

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
def database_url(request: pytest.FixtureRequest, tmp_path: Path) -> str:
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'own.db'}"
    return request.getfixturevalue("postgres_url")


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
def sqlite_template(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A database with the current schema. Copying it is quicker than running the migrations."""
    folder = tmp_path_factory.mktemp("template")
    open_database(folder).dispose()
    return folder / "fairplay.db"


@pytest.fixture(scope="session")
def postgres_template(postgres_server: str) -> Iterator[str]:
    """The URL of a PostgreSQL database with the current schema, for copying."""
    with empty_database(postgres_server) as url:
        open_database(Path(), url).dispose()
        yield url


@pytest.fixture
def workspace(
    request: pytest.FixtureRequest, tmp_path: Path, database_url: str
) -> Iterator[Workspace]:
    """A new home with the default settings, on each kind of database."""
    if database_url.startswith("sqlite"):
        template = request.getfixturevalue("sqlite_template")
        shutil.copy(template, database_url.removeprefix("sqlite:///"))
    else:
        server, template = map(request.getfixturevalue, ("postgres_server", "postgres_template"))
        replace_with_copy(server, database_url, template)
    with open_workspace(Environment(tmp_path / "home", database_url, Settings())) as opened:
        yield opened


@pytest.fixture
def sqlite_workspace(tmp_path: Path, sqlite_template: Path) -> Iterator[Workspace]:
    """A new home, for tests to which the kind of database makes no difference."""
    (tmp_path / "home").mkdir(mode=0o700, exist_ok=True)
    shutil.copy(sqlite_template, tmp_path / "home")
    with open_workspace(Environment(tmp_path / "home", None, Settings())) as opened:
        yield opened


@pytest.fixture
def fairplay(tmp_path: Path) -> Command:
    """The real command, run in ``tmp_path`` with a new home."""
    return Command.in_folder(tmp_path)


def pytest_configure() -> None:
    """A shell's background job ignores Ctrl-C, and so would every process that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Mark slow tests, and send the tests that share a file or a costly fixture to one worker."""
    for item in items:
        fixtures = set(getattr(item, "fixturenames", ()))
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        databases = {value for value in parameters if isinstance(value, str)} & _SLOW_DATABASES
        if databases or fixtures & _SLOW_FIXTURES or item.path.parent.name == "durability":
            item.add_marker(pytest.mark.slow)
        if fixtures & _SHARED_IN_A_FOLDER:
            group = item.path.parent.name
        else:
            group = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_collection_finish() -> None:
    """Looking for cycles among all that the tests have loaded is slow, and finds none."""
    gc.freeze()
