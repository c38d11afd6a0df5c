"""Voiding and reinstating tables."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest
from pytest import approx

from fairplay.core.messages.catalog import render
from fairplay.core.settings_loading import changed_settings
from fairplay.moderation.access.audit import list_audit
from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.reports import file_report, list_reports
from fairplay.moderation.decisions.deciding import decide_case, preview_decision
from fairplay.moderation.decisions.feed import list_actions
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import reverse_decision
from fairplay.moderation.operations.voiding import list_voids, reinstate_tables, void_tables
from fairplay.moderation.refusals import ConflictError, ForbiddenError, InvalidError, NotFoundError
from fairplay.moderation.views.case_files import read_case
from fairplay.moderation.views.findings import list_notices, list_ratings
from fairplay.moderation.views.lobbies import check_lobby
from fairplay.moderation.views.tables import view_table
from fairplay.pipeline.frames.frames import Frames
from fairplay.pipeline.scan import stages
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.scans import published
from tests.detection.sites import farm, opened
from tests.made_flags import AS_ADMIN, flag, publish, queue
from tests.support import NOW, import_records, minute, played_table, results_table, write_records

DAY = 24 * 60  # Minutes.


def void(workspace, *table_ids):
    return void_tables(workspace, table_ids, "Cancelled.", **AS_ADMIN)


def reinstate(workspace, *table_ids):
    return reinstate_tables(workspace, table_ids, "A mistake.", **AS_ADMIN)


def ratings(workspace):
    return {row.account: row.rating for row in list_ratings(workspace, by=OPERATOR).items}


def scanned(workspace, records):
    assert not import_records(workspace, records).quarantined
    run_scan(workspace)
    return workspace


def results_of(workspace):
    with published(workspace.db) as last:
        counts = [last.scan.report[name] for name in ("tables", "accounts", "older_tables")]
        return list(last.ratings()), list(last.flags(leads=True)), list(last.notices()), counts


def with_window(workspace, days):
    settings = changed_settings(workspace.settings, {"detect.window_days": days})
    return replace(workspace, settings=settings)


def league(count, minutes_apart=1):
    """Return tables of three, with newcomers all along and some shared addresses."""
    dice, records = random.Random(1), []
    for n in range(count):
        names = dice.sample(range(4 + n // 5), 3)
        seats = [{"account": f"p{name}", "ip": f"192.0.2.{name % 5}"} for name in names]
        records.append(results_table(f"t{n}", seats, ended_at=minute(n * minutes_apart)))
    return records


@pytest.mark.slow
@pytest.mark.parametrize("window_days", [0, 6])
def test_a_scan_equals_a_first_scan_of_the_tables_that_are_not_void(
    sqlite_workspace, tmp_path, window_days
):
    records = league(40, DAY // 2) + farm(ended_at=minute(18 * DAY))
    ids, dice, is_void = [record["table_id"] for record in records], random.Random(3), set()
    workspace = scanned(with_window(sqlite_workspace, window_days), records)
    # The first steps move the window's end back, remove a flag, and swap two old tables.
    steps = [["t39", "t38", "t37"], ids[40:], ids[40:], ["t3"], ["t3", "t4"]]
    for number, step in enumerate([*steps, dice.sample(ids, 9)]):
        for table_id in step:
            (reinstate if table_id in is_void else void)(workspace, table_id)
        is_void ^= set(step)
        with opened(tmp_path / str(number)) as fresh:
            counting = [record for record in records if record["table_id"] not in is_void]
            expected = results_of(scanned(with_window(fresh, window_days), counting))
        assert results_of(workspace)[0] == expected[0]
        run_scan(workspace)
        assert results_of(workspace) == expected
        assert bool(expected[1]) == (number != 1)


@pytest.mark.slow
def test_a_void_acts_at_once_is_audited_and_can_be_undone(workspace):
    sharing = [{"account": name, "ip": "192.0.2.1"} for name in ("cy", "bo")]
    scanned(workspace, [results_table("t1"), played_table("t2", sharing, ended_at=minute(1))])
    before = ratings(workspace)
    assert void(workspace, "t2").changed == ["t2"]
    assert void(workspace, "t2").unchanged == ["t2"]
    assert ratings(workspace) == {"ann": 1530, "bo": 1470}
    assert list_notices(workspace, by=OPERATOR).items == results_of(workspace)[2] == []
    frames = Frames(workspace)
    for frame in frames.tables(), frames.seats(), frames.history():
        assert set(frame["table_id"]) == {"t1"}
    assert frames.decisions().empty
    assert view_table(workspace, "t2", **AS_ADMIN).void.reason == "Cancelled."
    with pytest.raises(NotFoundError, match="t1 was never voided"):
        reinstate(workspace, "t2", "t1")
    assert [each.table_id for each in list_voids(workspace, by=OPERATOR).items] == ["t2"]

    run_scan(workspace)
    reinstate(workspace, "t2")
    assert ratings(workspace) == before
    assert list_voids(workspace, by=OPERATOR).items == []
    logged = [e for e in list_audit(workspace, by=OPERATOR).items if "table_ids" in e.details]
    assert [(entry.action, entry.reason, entry.details["table_ids"]) for entry in logged] == [
        ("tables_voided", "Cancelled.", ["t2"]),
        ("tables_reinstated", "A mistake.", ["t2"]),
    ]


@pytest.mark.slow
def test_no_import_brings_a_table_back(sqlite_workspace):
    workspace = sqlite_workspace
    assert void(workspace, "t1").not_stored == ["t1"]
    for record in results_table("t1"), played_table("t1"):
        import_records(workspace, [record], replace=True)
        run_scan(workspace)
        assert ratings(workspace) == {}
    reinstate(workspace, "t1")
    assert ratings(workspace) == {"bo": 1530, "ann": 1470}
    import_records(workspace, [results_table("t1")], replace=True)
    void(workspace, "t1")
    assert ratings(workspace) == {}


def test_a_void_during_a_scan_is_in_its_ratings(sqlite_workspace, monkeypatch):
    def void_meanwhile(site):
        void(sqlite_workspace, "t2")
        return []

    monkeypatch.setattr(stages, "shared_addresses", void_meanwhile)
    scanned(sqlite_workspace, [results_table("t1"), results_table("t2", ("cy", "bo"))])
    assert ratings(sqlite_workspace) == {"ann": 1530, "bo": 1470}


def test_only_servers_and_admins_may_void_and_they_must_give_a_reason(sqlite_workspace):
    with pytest.raises(ForbiddenError):
        void_tables(sqlite_workspace, ["t1"], "x", by=Actor("yuna", Role.MODERATOR), now=NOW)
    with pytest.raises(InvalidError):
        void_tables(sqlite_workspace, ["t1"], " ", **AS_ADMIN)


def test_staff_cannot_void_their_own_tables(sqlite_workspace):
    import_records(sqlite_workspace, [results_table("t1")])
    link_account(sqlite_workspace.db, "yuna", "bo", **AS_ADMIN)
    with pytest.raises(ForbiddenError):
        void_tables(sqlite_workspace, ["t1"], "I lost.", by=Actor("yuna", Role.ADMIN), now=NOW)


def test_a_void_table_leaves_an_open_case(sqlite_workspace):
    workspace = scanned(sqlite_workspace, [results_table("t1"), results_table("t2")])
    publish(workspace, flag(["ann", "bo"], tables=("t1", "t2")))
    [case] = queue(workspace)
    void(workspace, "t2")
    file = read_case(workspace, case.id, **AS_ADMIN)
    assert (file.suspect_tables, file.flags[0].tables) == (["t1"], ["t1"])
    assert (file.voided_tables, file.history[-1].action) == (["t2"], "tables_voided")
    request = DecisionRequest("warn", "Cheating.", annul=True)
    with pytest.raises(ConflictError):
        decide_case(workspace, case.id, replace(request, version=case.version), **AS_ADMIN)
    with pytest.raises(InvalidError):
        decide_case(workspace, case.id, replace(request, tables=["t2"]), **AS_ADMIN)
    preview = preview_decision(workspace, case.id, request, **AS_ADMIN)
    assert preview.terms.annulled == preview.terms.covered == ["t1"]
    assert "voided" in render(preview.warnings[0])
    reinstate(workspace, "t2")
    assert read_case(workspace, case.id, **AS_ADMIN).suspect_tables == ["t1", "t2"]


def test_a_report_on_a_void_table_opens_no_case_until_it_is_reinstated(sqlite_workspace):
    workspace = sqlite_workspace
    thrown = ["0 deal 10Y 10T", "1 deal 4T 7T", "0 show 10T", "1 show 4T"]
    thrown += ["0 check", "1 raise 6", "0 die"]
    import_records(workspace, [played_table(rounds=[thrown])])
    void(workspace, "t1")
    report = file_report(workspace, "cy", ["ann", "bo"], "kingmaking", "t1", 7, **AS_ADMIN)
    assert (report.status, queue(workspace)) == ("closed", [])
    reinstate(workspace, "t1")
    assert [each.status for each in list_reports(workspace, by=OPERATOR).items] == ["open"]


def annul(workspace, table_ids):
    case = open_case_by_hand(workspace, ["cheat"], "Seen.", tables=table_ids, **AS_ADMIN)
    decide_case(workspace, case, DecisionRequest("warn", "Cheating.", annul=True), **AS_ADMIN)
    return case


ROBBERIES = [
    *league(10),
    *(
        results_table(f"r{n}", ("cheat", victim), ended_at=minute(20 + n))
        for n, victim in enumerate(["p1", "p2", "p1", "guest"])
    ),
    results_table("after", ("p1", "p3"), ended_at=minute(30)),
]
ROBBED = ["r0", "r1", "r2", "r3"]


@pytest.mark.slow
@pytest.mark.parametrize("voided", [["r0"], ["r1", "r3"], ROBBED])
def test_an_annulled_table_is_not_repaid_twice(sqlite_workspace, tmp_path, voided):
    workspace = scanned(sqlite_workspace, ROBBERIES)
    case = annul(workspace, ROBBED)
    annulled, sent = ratings(workspace), len(list_actions(workspace, by=OPERATOR).items)
    void(workspace, *voided)
    with opened(tmp_path / "fresh") as fresh:
        scanned(fresh, [record for record in ROBBERIES if record["table_id"] not in voided])
        never_annulled = ratings(fresh)
        if rest := [table_id for table_id in ROBBED if table_id not in voided]:
            annul(fresh, rest)
        assert ratings(workspace) == approx(ratings(fresh))
    # A site that drops the tables itself and follows the feed arrives at the same ratings.
    actions = list_actions(workspace, by=OPERATOR).items
    assert len(actions) > sent
    for account, rating in ratings(workspace).items():
        paid = sum(each.details.get("delta", 0) for each in actions if each.account == account)
        assert never_annulled[account] + paid == approx(rating)
    reinstate(workspace, *voided)
    assert ratings(workspace) == approx(annulled)
    void(workspace, *voided)
    reverse_decision(workspace, case, "Innocent.", **AS_ADMIN)
    assert ratings(workspace) == approx(never_annulled)


@pytest.mark.slow
def test_a_victim_whose_only_table_is_void_starts_afresh(sqlite_workspace):
    workspace = scanned(sqlite_workspace, ROBBERIES)
    annul(workspace, ROBBED)
    void(workspace, "r3")
    later = (NOW + timedelta(days=1)).isoformat()
    scanned(workspace, [results_table("new", ("guest", "newcomer"), ended_at=later)])
    assert ratings(workspace)["guest"] == approx(1530)


@pytest.mark.slow
def test_the_commands_and_a_backup(fairplay, tmp_path):
    fairplay("scan", write_records(tmp_path / "in.jsonl", [played_table(1), results_table(2)]))
    assert "no table '3' is stored" in fairplay("void", 1, 3, "--reason", "Crash\x1b[2J").stderr
    fairplay("backup", "copy.db")
    fairplay.env["FAIRPLAY_HOME"] = str(tmp_path / "restored")
    fairplay("restore", "copy.db")
    assert [(row["table_id"], row["stored"]) for row in fairplay.json("voids")] == [
        ("1", True),
        ("3", False),
    ]
    assert "command line: Crash\\x1b[2J" in fairplay("replay", "--table", 1).stdout
    assert fairplay.json("replay", "--table", 1)[0]["void"] is True
    fairplay("scan", "in.jsonl")
    assert [row["tables"] for row in fairplay.json("ratings")] == [1, 1]
    fairplay("reinstate", 1, "--reason", "Played after all.")
    assert [row["tables"] for row in fairplay.json("ratings")] == [2, 2]


def test_an_address_check_lists_what_it_could_not_read(sqlite_workspace):
    chain = "198.51.100.2, 203.0.113.4"
    seats = [("ann", chain), ("bo", "x" * 500), ("cy", None), ("di", "198.51.100.2")]
    check = check_lobby(sqlite_workspace, seats, by=OPERATOR, now=NOW)
    assert check.groups == []
    assert [(it.account, it.ip) for it in check.unreadable] == [("ann", chain), ("bo", "x" * 100)]
