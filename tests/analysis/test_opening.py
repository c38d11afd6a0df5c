import subprocess
import sys

import pytest
from sqlalchemy import text

import fairplay
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.database import reading, writing


def test_importing_the_package_loads_no_heavy_library():
    code = "import fairplay.cli.app, sys; print({'pandas', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_every_public_name_is_there_and_documented():
    assert all(getattr(fairplay, name).__doc__ for name in fairplay.__all__)


def test_a_missing_database_is_not_created(tmp_path, database_url):
    for url in (None, database_url, database_url):
        with pytest.raises(fairplay.FairplayError, match="holds no Fairplay database"):
            fairplay.open(database_url=url)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("schema", "advice"), [("0001", "fairplay scan"), ("9000", "Upgrade")])
def test_another_schema_is_refused_and_left_alone(sqlite_workspace, schema, advice):
    with writing(sqlite_workspace.db) as tx:
        tx.execute(text("UPDATE fairplay_version SET version_num = :to"), {"to": schema})
    with pytest.raises(fairplay.FairplayError, match=advice):
        fairplay.open(or_demo=True)
    with reading(sqlite_workspace.db) as tx:
        assert tx.scalar(text("SELECT version_num FROM fairplay_version")) == schema


def test_a_named_home_ignores_the_environment(sqlite_workspace, monkeypatch):
    monkeypatch.setenv("FAIRPLAY_DATABASE_URL", "not a URL")
    with fairplay.open(sqlite_workspace.home) as site:
        assert site.tables().empty


@pytest.mark.slow
def test_the_demo_stands_in_only_until_the_first_scan(sqlite_workspace, tmp_path):
    for home in (tmp_path / "nowhere", sqlite_workspace.home):
        with fairplay.open(home, or_demo=True) as site:
            assert site.simulated
    run_scan(sqlite_workspace)
    with fairplay.open(or_demo=True) as site:
        assert (site.home, site.simulated) == (sqlite_workspace.home, False)
