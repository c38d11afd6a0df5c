import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support import results_table, write_records


def test_version(fairplay):
    assert fairplay("--version").stdout == f"fairplay {version('fairplay')}\n"


@pytest.mark.parametrize("group", ["", "user", "token", "staff", "label"])
def test_help_cuts_no_summary_short(fairplay, group):
    _, commands = fairplay(*group.split(), "--help").stdout.split("Commands:")
    assert "..." not in commands


def test_linking_a_name_that_nobody_has_earns_a_warning(fairplay):
    fairplay("token", "create", "mina", "--role", "moderator")
    assert fairplay("staff", "link", "mina", "p1").stderr == "Linked mina to the account p1.\n"
    assert "no user or token is named mnia" in fairplay("staff", "link", "mnia", "p1").stderr


def test_a_tokens_end_is_listed_in_the_zone_in_which_it_was_given(fairplay):
    fairplay.configure("[site]\ntime_zone = 'Asia/Seoul'\n")
    fairplay("token", "create", "lobby", "--role", "server", "--until", "2100-01-01")
    assert "2100-01-01T00:00:00+09:00" in fairplay("token", "list").stdout


def test_help_loads_no_heavy_library(fairplay):
    fairplay.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = fairplay("--help")
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "pydantic", "sqlalchemy", "sklearn"}
    assert "quarantine" in result.stdout


@pytest.mark.parametrize(
    "line",
    [
        *("import", "import a --sql sqlite:///a --query q", "import --sql sqlite:///a"),
        *("import a --restart", "replay", "erase", "erase --before 1/2/2026", "frobnicate"),
        *("quarantine --format xml", "import postgresql://u:hunter2@/site"),
    ],
)
def test_wrong_usage_is_status_2(fairplay, line):
    result = fairplay(*line.split(), status=2)
    assert result.stdout == ""
    assert "hunter2" not in result.stderr


def test_a_home_that_cannot_be_made_is_one_line(fairplay):
    fairplay.home.write_text("")
    [line] = fairplay("quarantine", status=1).stderr.splitlines()
    assert "(FAIRPLAY_HOME): it is a file" in line


def test_a_damaged_database_is_one_line(fairplay, sqlite_workspace):
    with closing(sqlite3.connect(fairplay.home / "fairplay.db")) as db:
        db.execute("DROP TABLE quarantine")
    [line] = fairplay("quarantine", status=1).stderr.splitlines()
    assert line.startswith("error: the database failed: no such table")


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(fairplay, tmp_path):
    path = write_records(tmp_path / "in", [results_table()])
    with Path("/dev/full").open("w") as full:
        process = fairplay.start("replay", path, "--format", "json", stdout=full)
    [line] = process.communicate()[1].splitlines()
    assert (process.returncode, "the disk is full" in line) == (1, True)


@pytest.mark.slow
def test_a_reader_that_leaves_early_causes_no_complaint(fairplay, tmp_path, database_url):
    fairplay.env["FAIRPLAY_DATABASE_URL"] = database_url
    path = write_records(tmp_path / "in", (results_table(n, ["ann"]) for n in range(1500)))
    fairplay("import", path, status=3)
    with fairplay.start("quarantine", "--format", "json") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.slow
def test_hangul_survives_a_locale_without_it(fairplay, tmp_path):
    fairplay.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    path = write_records(tmp_path / "판.jsonl", [results_table("판", ["민준"])])
    fairplay("import", path, status=3)
    assert fairplay.json("quarantine")[0]["table_id"] == "판"
    assert ",판," in fairplay("quarantine", "--format", "csv").stdout
    assert "\\ud310" in fairplay("quarantine").stdout
