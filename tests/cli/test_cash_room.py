"""The walk of docs/how-to/cash-room.md, with the page's own SQL and commands."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.served import command_in, serving_in_process

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
_SETTINGS = "nightly.enabled = false\nscan.workers = 1"  # Other tests keep the cores busy.
BLOCKS = re.findall(
    r"```(\w+)\n(.*?)```", (ROOT / "docs/how-to/cash-room.md").read_text("utf-8"), re.S
)
SET_UP, DRY_RUN, IMPORT_AND_SCAN, LOOK = (text for kind, text in BLOCKS if kind == "sh")
CLEAN, UNKNOWN_VERB, SCANNED, CASE = (text for kind, text in BLOCKS if kind == "text")


def shell(command, script, status=0):
    """All that the page's commands print, when they are run with this environment's Python."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{command.env['PATH']}"
    run = subprocess.run(
        ["sh", "-ec", f"exec 2>&1\n{script}"],
        cwd=command.folder,
        env=command.env | {"PATH": path},
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    assert run.returncode == status, run.stdout
    return run.stdout


def assert_shows(output, excerpt):
    """The page writes … for a word that varies."""
    for line in excerpt.splitlines():
        assert re.search(re.escape(line).replace("…", r"\S+"), output), output[:3000]


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    command = command_in(tmp_path_factory.mktemp("room"), None, _SETTINGS)
    (command.folder / "examples").symlink_to(ROOT / "examples")
    for kind, text in BLOCKS:
        if kind == "sql":
            (command.folder / text.split()[1]).write_text(text, "utf-8")
    home = shell(command, f'{SET_UP}echo "$FAIRPLAY_HOME"').splitlines()[-1]
    command.env["FAIRPLAY_HOME"] = home
    return command


def test_the_walk_leads_to_a_case_against_cheats(room):
    assert_shows(shell(room, DRY_RUN), CLEAN)
    assert_shows(shell(room, IMPORT_AND_SCAN), SCANNED)
    assert_shows(shell(room, LOOK), CASE)
    suspects = set(LOOK.split()[-2:])
    truth = json.loads((room.folder / "sim/truth.json").read_text("utf-8"))
    guilty = [set(group["accounts"]) for group in truth["cheats"]]
    assert any(suspects <= group for group in guilty)
    with serving_in_process(room) as service:
        cases = [set(case["accounts"]) for case in service.all("/cases")]
    assert any(suspects <= case for case in cases)
    assert any(cases[0] <= group for group in guilty)


def test_the_dry_run_names_a_verb_that_was_not_translated(room):
    moves = (room.folder / "moves.sql").read_text("utf-8").replace("'die'", "a.kind")
    (room.folder / "wrong.sql").write_text(moves, "utf-8")
    assert_shows(shell(room, DRY_RUN.replace("moves.sql", "wrong.sql"), status=3), UNKNOWN_VERB)


def test_the_same_queries_read_the_room_from_postgresql(room, postgres_url):
    with (
        psycopg.connect(postgres_url) as site,
        closing(sqlite3.connect(room.folder / "room.db")) as own,
    ):
        site.execute((room.folder / "room.sql").read_text("utf-8"))
        for table in ("tables", "seats", "hands", "stacks", "actions"):
            with site.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in own.execute(f"SELECT * FROM {table}"):
                    copy.write_row(row)
    assert_shows(shell(room, DRY_RUN.replace("sqlite:///room.db", postgres_url)), CLEAN)
