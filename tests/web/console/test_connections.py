"""Who shares a device, an identity or an address, as each kind of user is shown it."""

import logging
from datetime import timedelta

import pytest
from sqlalchemy import event, select

from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.operations.erasure import erase_origins
from fairplay.moderation.operations.voiding import void_tables
from fairplay.moderation.views.connections import read_connections, search_raw_value
from fairplay.store.case_schema import audit
from fairplay.store.database import reading
from tests.made_flags import AS_ADMIN
from tests.support import NOW, import_records, minute, results_table
from tests.web.console.harness import in_process, submit

HOME, CAFE = "198.51.100.7", "203.0.113.9"
DAY = 24 * 60  # Minutes.


def sit(workspace, *seats):
    """Store a table for each seat, a day apart, against an opponent with no address."""
    records = [
        results_table(f"t{n}", [seat, "rival"], ended_at=minute(n * DAY))
        for n, seat in enumerate(seats)
    ]
    import_records(workspace, records)


def seat(account, ip=None, device=None, identity=None):
    return {"account": account, "ip": ip, "device": device, "identity": identity}


def family(workspace):
    sit(
        workspace,
        *[seat("ann", HOME, "laptop-1", "person-1")] * 2,
        seat("bo", HOME, "phone-2"),
        seat("cy", "192.0.2.1", "laptop-1"),
        seat("di", identity="person-1"),
    )


def shared(workspace, account, by=OPERATOR):
    items = read_connections(workspace, account, by=by).items
    return {item.account: [trace.kind for trace in item.shared] for item in items}


def warn(workspace, *accounts):
    case = open_case_by_hand(workspace, accounts, "A hunch.", **AS_ADMIN)
    decide_case(workspace, case, DecisionRequest("warn", "It was so."), **AS_ADMIN)


@pytest.mark.slow
def test_connections_have_counts_dates_and_sanctions(workspace):
    family(workspace)
    warn(workspace, "cy")
    with in_process(workspace, "mina", Role.ANALYST) as client:
        di, cy, bo = client.get("/api/v1/connections/ann").json()["items"]
        assert [each["account"] for each in (di, cy, bo)] == ["di", "cy", "bo"]
        assert [each["action"] for each in cy["sanctions"]] == ["warn"] and not bo["sanctions"]
        [trace] = bo["shared"]
        assert (trace["kind"], trace["accounts"], trace["other"]["tables"]) == ("address", 2, 1)
        own = {"tables": 2, "first_at": "2026-03-01T00:00:00Z", "last_at": "2026-03-02T00:00:00Z"}
        assert trace["own"] == own
        users = client.get(f"/api/v1/aliases/{trace['alias']}").json()["items"]
        assert [each["account"] for each in users] == ["ann", "bo"]
        assert client.get("/api/v1/connections/nobody").status_code == 404
        page = client.get("/console/account?id=ann").text
        assert trace["alias"] in page and HOME not in page and "laptop-1" not in page
        assert "nothing could be compared" in client.get("/console/account?id=rival").text
        assert "?id=bo" in client.get(f"/console/connections?alias={trace['alias']}").text


def test_public_places_and_models_of_phone_connect_nobody(workspace):
    sit(
        workspace,
        *(seat(f"guest{n}", CAFE, f"pc{n % 8}") for n in range(9)),
        *(seat(f"owner{n}", f"192.0.2.{n}", "iPhone") for n in range(5)),
        *(seat(f"farm{n}", HOME, "rig") for n in range(9)),
        *(seat(f"student{n}", ip) for n in range(8) for ip in ("10.0.0.1", f"10.1.0.{n}")),
        *(seat(f"unverified{n}", identity="none") for n in range(21)),
    )
    for account, ignored in {
        "guest0": [("device", 2, "public"), ("address", 9, "public")],
        "owner0": [("device", 5, "common")],
        "student0": [("address", 8, "public")],
        "unverified0": [("identity", 21, "common")],
    }.items():
        found = read_connections(workspace, account, by=OPERATOR)
        assert found.items == []
        assert [(each.kind, each.accounts, each.reason) for each in found.ignored] == ignored
    assert shared(workspace, "farm0") == {f"farm{n}": ["device", "address"] for n in range(1, 9)}


@pytest.mark.slow
def test_erased_and_void_seats_give_nothing(workspace):
    family(workspace)
    warn(workspace, "cy")
    void_tables(workspace, ["t4"], "Cancelled.", **AS_ADMIN)
    for account in "bo", "cy":
        erase_origins(workspace, account, by=OPERATOR, now=NOW + timedelta(days=1))
    assert shared(workspace, "bo") == {}
    assert shared(workspace, "ann") == {"cy": ["device"]}  # A sanction keeps the aliases.
    for kind, value in ("address", HOME), ("device", "laptop-1"), ("identity", "person-1"):
        found = search_raw_value(workspace, kind, value, **AS_ADMIN)
        assert [each.account for each in found.items] == ["ann"]


@pytest.mark.slow
def test_staff_who_play_learn_nothing_of_their_cases(sqlite_workspace):
    workspace, mina = sqlite_workspace, Actor("mina", Role.MODERATOR)
    family(workspace)
    link_account(workspace.db, "mina", "cy", **AS_ADMIN)
    before = read_connections(workspace, "ann", by=mina)
    warn(workspace, "cy", "bo")
    assert read_connections(workspace, "ann", by=mina) == before
    erase_origins(workspace, "cy", by=OPERATOR, now=NOW + timedelta(days=1))
    assert "cy" in shared(workspace, "ann") and "cy" not in shared(workspace, "ann", mina)


@pytest.mark.slow
def test_a_raw_search_is_audited_without_its_value(workspace, caplog):
    family(workspace)
    caplog.set_level(logging.DEBUG, "fairplay")
    with in_process(workspace, "root", Role.ADMIN) as client:
        search = {"kind": "address", "value": f"::ffff:{HOME}"}
        found = client.post("/api/v1/origin-searches", json=search).json()
        assert [each["account"] for each in found["items"]] == ["ann", "bo"]
        page = submit(client, "/connections", kind="device", value="laptop-1")
        assert "?id=cy" in page.text and "laptop-1" not in page.text + str(page.url)
        refused = submit(client, "/connections", kind="address", value=f"{HOME}.1")
        assert refused.status_code == 422 and HOME not in refused.text
        assert "Searched by raw value" in client.get("/console/audit").text
    with reading(workspace.db) as tx:
        entries = tx.execute(select(audit).where(audit.c.action == "origin_searched")).all()
    assert [(each.actor, each.reason, each.details) for each in entries] == [
        ("root", None, {"trace": kind, "found": 2}) for kind in ("address", "device")
    ]
    logged = str([vars(record) for record in caplog.records])
    assert "origin-searches" in logged and HOME not in logged and "laptop-1" not in logged


def test_no_query_reads_every_seat(sqlite_workspace):
    sit(
        sqlite_workspace,
        *(seat(f"farm{n}", HOME, "rig", "person-1") for n in range(9)),
    )
    plans = []

    @event.listens_for(sqlite_workspace.db, "before_cursor_execute")
    def explain(connection, cursor, statement, parameters, context, many):
        if statement.startswith("SELECT"):
            plans.extend(
                row[3] for row in cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
            )

    read_connections(sqlite_workspace, "farm0", by=OPERATOR)
    assert any("ix_origins_device_alias" in step for step in plans)
    assert [s for s in plans if s.startswith(("SCAN origins", "SCAN seats", "SCAN tables"))] == []


@pytest.mark.slow
def test_the_command(sqlite_workspace, fairplay):
    family(sqlite_workspace)
    di, cy, bo = fairplay.json("connections", "ann")
    assert (di["account"], cy["account"], bo["shared"][0]["accounts"]) == ("di", "cy", 2)
    alias = bo["shared"][0]["alias"]
    assert f"bo       address   {alias}" in fairplay("connections", "ann").stdout
    by_alias = fairplay("connections", "--alias", alias).stdout
    assert "ann" in by_alias
    assert fairplay("connections", "--raw", "address", stdin=f"{HOME}\n").stdout == by_alias
    assert "exactly one" in fairplay("connections", status=2).stderr
