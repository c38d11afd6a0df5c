"""The database of each earlier schema opens whole, and can still be worked in."""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient
from pytest import approx
from sqlalchemy import MetaData, NullPool, create_engine, func, select

from fairplay.core.messages.catalog import render
from fairplay.core.settings import Environment
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.tokens import create_token
from fairplay.moderation.cases.versions import note_version
from fairplay.moderation.views.accounts import current_ratings
from fairplay.moderation.views.case_files import read_case
from fairplay.pipeline.scan.stages import run_scan
from fairplay.rating.elo import NO_ADJUSTMENTS, rate_ledger
from fairplay.records.urls import read_url
from fairplay.store.backups import restore_backup
from fairplay.store.database import writing
from fairplay.store.workspace import open_workspace
from fairplay.web.app import create_app
from tests.detection.sites import ONE_PROCESS, opened
from tests.made_flags import publish, queue
from tests.releases.freeze import FOLDER, READER, Api, farm, shown
from tests.store.test_upgrade import write_old_database
from tests.support import import_records

SCHEMAS = {"schema-0003": "0003", "schema-0006": "0006", "schema-0003-then-0006": "0006"}
# The changelog lists these fields as removed from the API or renamed.
RETIRED_FIELDS = {"dated_lines", "bar", "failed_detectors"}
REWORDED_IN_0006 = {
    "until 2026-12-08T00:00:00Z": "until 2026-12-08 00:00 (UTC)",
    "plays most of its tables": "plays many of its tables",
}
ACTING = {"by": OPERATOR, "now": datetime.now(UTC)}


def unpack(name, folder, *statements):
    """Put a frozen database into the home in ``folder``, and run SQL on it."""
    path = folder / "home" / "fairplay.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.decompress((FOLDER / f"{name}.db.gz").read_bytes()))
    with closing(sqlite3.connect(path)) as database:
        database.executescript(";".join(statements))
    return path


def copy_rows(source, target):
    """Copy a database into an empty PostgreSQL database of the same schema."""
    schema = MetaData()
    schema.reflect(target)
    with source.connect() as old, target.begin() as new:
        for table in schema.sorted_tables:
            new.execute(table.delete())
            if rows := old.execute(select(table)).mappings().all():
                new.execute(table.insert(), list(map(dict, rows)))
            if (key := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, key.name)
                new.execute(select(func.setval(sequence, func.max(key))))


def shown_then(name):
    text = gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()).decode()
    for old, new in REWORDED_IN_0006.items() if name == "schema-0003" else ():
        text = text.replace(old, new)
    then = json.loads(text)
    for case in then["cases"]:
        if case["kinds"] == ["multi_account"]:  # Since schema 0006, its examples are not suspect.
            case["suspect_tables"] = []
    return then


def api_of(workspace):
    token = create_token(workspace.db, READER, Role.ADMIN, **ACTING)
    return Api(TestClient(create_app(workspace)), token)


def assert_kept(then, now, path="shown"):
    """Assert that every value shown then is shown now. New fields may have been added."""
    if isinstance(then, dict):
        for name in then.keys() - RETIRED_FIELDS:
            assert_kept(then[name], now[name], f"{path}.{name}")
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for at, (old, new) in enumerate(zip(then, now, strict=True)):
            assert_kept(old, new, f"{path}[{at}]")
    else:
        assert now == then, path


def by_account(rows):
    return {row["account"]: row["rating"] for row in rows}


def assert_opens_whole(workspace, name):
    then = shown_then(name)
    api = api_of(workspace)
    assert_kept(then, shown(api))
    # The stored ratings are only a copy. They must also follow from the converted decisions.
    refolded = current_ratings(workspace, by=OPERATOR).final.to_dict("records")
    assert by_account(refolded) == approx(by_account(then["ratings"]), abs=1e-9)
    # The next scan compares each open case with its stored version in this way.
    versions = {case["id"]: case["version"] for case in api.all("/cases", status="open")}
    with writing(workspace.db) as tx:
        for case_id in versions:
            note_version(tx, case_id, ACTING["now"])
    assert {case["id"]: case["version"] for case in api.all("/cases", status="open")} == versions
    assert versions


@pytest.mark.slow
@pytest.mark.parametrize("name", SCHEMAS)
def test_it_opens_in_place_on_sqlite(name, tmp_path):
    unpack(name, tmp_path)
    with opened(tmp_path) as workspace:
        assert_opens_whole(workspace, name)


@pytest.mark.slow
@pytest.mark.parametrize("name", SCHEMAS)
def test_it_opens_in_place_on_postgresql(name, tmp_path, postgres_url):
    frozen = create_engine(f"sqlite:///{unpack(name, tmp_path / 'old')}", poolclass=NullPool)
    write_old_database(postgres_url, SCHEMAS[name], ())
    copy_rows(frozen, create_engine(read_url(postgres_url, "url"), poolclass=NullPool))
    with open_workspace(Environment(tmp_path / "home", postgres_url, ONE_PROCESS)) as workspace:
        assert_opens_whole(workspace, name)


@pytest.mark.slow
def test_an_old_backup_restores_into_either_kind_of_database(workspace, tmp_path):
    name = "schema-0003-then-0006"
    restore_backup(workspace.db, unpack(name, tmp_path / "old"), tmp_path)
    then = shown_then(name)
    del then["audit"]  # A restore adds to the audit log.
    assert_kept(then, shown(api_of(workspace)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["schema-0006", "schema-0003-then-0006"])
def test_the_next_scan_keeps_the_ratings_and_reopens_no_decided_case(name, tmp_path):
    unpack(name, tmp_path)
    then = shown_then(name)
    decided = [case for case in then["cases"] if case["status"] == "decided"]
    with opened(tmp_path) as workspace:
        api = api_of(workspace)
        assert import_records(workspace, farm()).unchanged == len(farm())
        run_scan(workspace)
        assert by_account(api.all("/ratings")) == approx(by_account(then["ratings"]), abs=1e-9)
        known = {case["id"] for case in then["cases"]}
        new = [case for case in api.all("/cases") if case["id"] not in known]
        for old in decided:
            assert_kept(old["decision"], api.get(f"/cases/{old['id']}")["decision"])
            assert not [c for c in new if set(c["accounts"]) <= set(old["accounts"])]


@pytest.mark.slow
@pytest.mark.parametrize("name", SCHEMAS)
def test_reversing_every_decision_undoes_it_and_tells_the_site(name, tmp_path):
    unpack(name, tmp_path)
    with opened(tmp_path) as workspace:
        api, before = api_of(workspace), current_ratings(workspace, by=OPERATOR)
        live = dict(zip(before.ledger.accounts, before.rating, strict=True))
        last_action = api.all("/actions")[-1]["id"]
        decided = api.all("/cases", status="decided")
        for case in decided:
            api.post(f"/cases/{case['id']}/reversal", reason="A mistake.")
        for action in api.all("/actions", after=last_action):
            live[action["account"]] += action.get("delta", 0)
        after = current_ratings(workspace, by=OPERATOR)
    assert live == approx(dict(zip(after.ledger.accounts, after.rating, strict=True)))
    gain = after.rating - rate_ledger(after.ledger, ONE_PROCESS.rating, NO_ADJUSTMENTS).rating
    assert gain.min() >= -0.05  # Bystanders keep what a decision brought them.
    suspects = {account for case in decided for account in case["accounts"]}
    assert gain[after.ledger.accounts.isin(suspects & {"boss", "alt2", "q0", "q2"})] == approx(0)


@pytest.mark.slow
def test_old_evidence_reads_in_korean_and_keeps_outsiders_from_the_player(tmp_path):
    unpack("schema-0006", tmp_path)
    [case] = (each for each in shown_then("schema-0006")["cases"] if "민준" in each["accounts"])
    with opened(tmp_path) as workspace:
        note = read_case(workspace, case["id"], **ACTING).grounds[0].note
        api, path = api_of(workspace), f"/cases/{case['id']}/export"
        staff, player = (
            api.request("GET", path, params={"audience": each}).text for each in ("staff", "player")
        )
    assert "민준 계정이 38광땡 패를 들고 007 계정의" in render(note, "ko")
    assert "007 held" in staff
    assert "You died (folded) with 38" in player and "007" not in player


@pytest.mark.slow
def test_old_decisions_state_the_offences_that_their_evidence_gives(tmp_path):
    unpack("schema-0006", tmp_path)
    with opened(tmp_path) as workspace:
        decided = api_of(workspace).all("/cases", status="decided")
        files = [read_case(workspace, case["id"], **ACTING) for case in decided]
    stated = [(f, name, told) for f in files for name, told in f.decision.terms.offences.items()]
    assert len(stated) == sum(len(file.decision.terms.sanctions) for file in files) > 0
    assert all(told == file.evidence.offences_of(name) for file, name, told in stated)
    assert any(told != ["other"] for *_, told in stated)


def test_addresses_leave_the_rows_of_typed_text(tmp_path):
    typed = "'seen at 198.51.100.77 and 2001:db8::77'"
    columns = {"appeals": "text", "reports": "text"} | dict.fromkeys(
        ("audit", "decisions", "labels", "lifted_sanctions", "reversals"), "reason"
    )
    statements = [f"UPDATE {table} SET {column} = {typed}" for table, column in columns.items()]
    statements += [
        f"UPDATE cases SET {name} = replace({name}, 'A complaint.', {typed})"
        for name in ("summary", "grounds")
    ]
    path = unpack("schema-0006", tmp_path, *statements)
    with opened(tmp_path), closing(sqlite3.connect(path)) as database:
        rows = [row for row in database.iterdump() if "seen at" in row]
    assert len(rows) > len(statements)
    assert all(row.count("seen at") == row.count("at [address] and [address]") for row in rows)


@pytest.mark.slow
def test_a_case_that_a_reported_lead_opened_in_schema_0003_stays_supported(tmp_path):
    as_lead = """UPDATE cases SET flags = replace(flags, '"queued":true', '"queued":false')"""
    unpack("schema-0003", tmp_path, as_lead)
    with opened(tmp_path) as workspace:
        publish(workspace)
        marks = {(case.id, case.unsupported) for case in queue(workspace)}
    assert marks == {(1, False), (2, True)}  # Only the first case has a report.
