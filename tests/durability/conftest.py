import gzip
import json
from collections.abc import Iterator
from dataclasses import replace

import pytest

from fairplay.pipeline.importing.importer import import_files
from fairplay.simulator.site import SitePlan, write_site
from seotda import Rules
from tests.durability.trials import ONE_PROCESS, Site, opened, scanned
from tests.postgres import find_binaries, throwaway_server
from tests.support import Command, broken_table, missing, write_records

# Just enough tables, in just enough files, for both a scan and an import to start workers.
_PLAN = SitePlan(tables=1100, accounts=80, cheats=5, stakes=(Rules(40, 1, 4),))
_TABLES_IN_A_FILE = 150


@pytest.fixture(scope="session")
def site(tmp_path_factory: pytest.TempPathFactory) -> Site:
    folder = tmp_path_factory.mktemp("site")
    with gzip.open(write_site(_PLAN, folder).tables_path) as lines:
        records = list(map(json.loads, lines))
    conflict = records[0] | {"ended_at": records[1]["ended_at"]}
    given = [*records[:200], broken_table("broken"), "{", *records[200:], conflict]
    files = [
        write_records(folder / f"{start}.jsonl", given[start : start + _TABLES_IN_A_FILE])
        for start in range(0, len(given), _TABLES_IN_A_FILE)
    ]
    with opened(folder / "home") as workspace:
        import_files(workspace, files)
        results = scanned(workspace)
    assert all(results)
    assert any(flag.body["moves_checked"] for flag in results.flags)
    return Site(records, files, folder / "home", results)


@pytest.fixture
def fairplay(fairplay: Command) -> Command:
    fairplay.configure("[scan]\nworkers = 2")  # However many cores there are.
    return fairplay


@pytest.fixture
def workspace(workspace, fairplay, database_url):
    """The home and the database of the command, on each kind of database."""
    fairplay.env["FAIRPLAY_DATABASE_URL"] = database_url
    return replace(workspace, settings=ONE_PROCESS)


@pytest.fixture
def sqlite_workspace(sqlite_workspace):
    return replace(sqlite_workspace, settings=ONE_PROCESS)


@pytest.fixture(scope="session")
def own_server() -> Iterator[str]:
    """A PostgreSQL server that may be mistreated, which FAIRPLAY_TEST_POSTGRES may not."""
    if not (binaries := find_binaries()):
        missing("PostgreSQL is not installed")
    with throwaway_server(binaries) as url:
        yield url
