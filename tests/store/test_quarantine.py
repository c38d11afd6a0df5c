import json

import pytest
from sqlalchemy import insert, select

from fairplay.moderation.access.audit import list_audit
from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.operations.quarantine_review import discard, list_quarantine, read_overview
from fairplay.moderation.operations.scans import list_scans
from fairplay.moderation.pages import PageRequest
from fairplay.moderation.refusals import ForbiddenError
from fairplay.pipeline.importing import importer
from fairplay.pipeline.importing.deliveries import deliver_tables
from fairplay.pipeline.scan.report import report_of
from fairplay.pipeline.scan.stages import run_scan
from fairplay.records.times import EPOCH
from fairplay.store import schema
from fairplay.store.database import reading, writing
from fairplay.store.erasure import erase_account
from fairplay.store.quarantine import QuarantineFilter, read_quarantine
from tests.causes import UNPAID, UPSET, logged_table, now
from tests.support import broken_table, import_records, json_lines, played_table, results_table


def left(workspace):
    return [(record.table_id, record.cause) for record in read_quarantine(workspace.db)]


def drop(workspace, **chosen):
    return discard(workspace.db, QuarantineFilter(**chosen), by=OPERATOR, now=now())


def everything_in_quarantine(workspace):
    with reading(workspace.db) as tx:
        return repr(tx.execute(select(schema.quarantine)).all())


def test_a_mended_record_leaves_and_the_rest_stay(workspace):
    import_records(workspace, [broken_table("t1"), results_table("t1", ["a"]), broken_table("t2")])
    assert import_records(workspace, [played_table("t1")]).released == 2
    assert left(workspace) == [("t2", "out_of_turn")]


def test_a_later_broken_copy_stays_until_its_table_is_replaced_and_a_conflict_even_then(workspace):
    import_records(workspace, [played_table()])
    import_records(workspace, [broken_table(), played_table(rated=False)])
    assert import_records(workspace, [played_table()]).released == 0
    assert left(workspace) == [("t1", "out_of_turn"), ("t1", "conflict")]
    assert import_records(workspace, [played_table(game="g")], replace=True).released == 1
    assert left(workspace) == [("t1", "conflict")]
    assert import_records(workspace, [played_table(rated=False)], replace=True).released == 1


@pytest.mark.parametrize("chunk", [1, 1000])
@pytest.mark.parametrize("earlier", [[], [broken_table()]])
def test_a_record_that_the_same_import_refuses_stays(workspace, monkeypatch, chunk, earlier):
    monkeypatch.setattr(importer, "CHUNK_RECORDS", chunk)
    import_records(workspace, earlier)
    for records in [broken_table(), played_table()], [played_table()], []:
        assert import_records(workspace, records).released == 0
        assert left(workspace) == [("t1", "out_of_turn")]


@pytest.mark.parametrize("sweep", [run_scan, lambda workspace: import_records(workspace, [])])
def test_what_an_earlier_release_left_behind_goes_with_any_import_or_scan(workspace, sweep):
    import_records(workspace, [played_table("t1")])
    old = {"file": "old", "line": 1, "quarantined_at": EPOCH, "reason": "ended_at is missing"}
    old["cause"] = "missing_field"
    with writing(workspace.db) as tx:
        tx.execute(insert(schema.quarantine), [old | {"table_id": id} for id in ("t1", "t2")])
    assert sweep(workspace).released == 1
    assert left(workspace) == [("t2", "missing_field")]


def test_a_delivery_releases_warns_and_tells_discrepancies(workspace):
    def send(*records):
        return deliver_tables(workspace, json_lines(records).encode(), by=OPERATOR, now=now())

    send(broken_table("t0"), broken_table("t1"))
    raked = [played_table(f"t{n}", rules=played_table()["rules"] | {"rake": 1}) for n in range(3)]
    receipt = send(*raked, broken_table("t0"), logged_table("u", UPSET))
    assert (receipt.stored, receipt.released, left(workspace)) == (4, 1, [("t0", "out_of_turn")])
    assert [(w.cause, w.count, w.line) for w in receipt.warnings] == [("ignored_rule", 3, 1)]
    assert [(d.favoured, d.paid, d.table_id) for d in receipt.discrepancies] == [
        ("4+9", "ali", "u")
    ]
    assert send(*raked, logged_table("u", UPSET)).discrepancies == receipt.discrepancies


def test_causes_have_their_oldest_example_and_pages_keep_to_a_cause(workspace):
    import_records(workspace, ["{", *(broken_table(f"t{n}") for n in range(5)), "{,"])
    first, second = read_overview(workspace.db, by=OPERATOR).causes
    assert (first.cause, first.count, first.line, first.table_id) == ("out_of_turn", 5, 2, "t0")
    assert (second.cause, second.count, second.line, second.move) == ("not_json", 2, 1, None)
    pages, after = [], None
    for _ in range(3):
        page = list_quarantine(
            workspace.db, PageRequest(2, after), QuarantineFilter("out_of_turn"), by=OPERATOR
        )
        pages.append([record.table_id for record in page.items])
        after = page.next
    assert (pages, after) == ([["t4", "t3"], ["t2", "t1"], ["t0"]], None)


def test_discarding_takes_just_the_chosen_and_is_audited(workspace):
    records = [broken_table("é"), broken_table("t2"), results_table("t2", ["a"]), "{"]
    import_records(workspace, records)
    with pytest.raises(ForbiddenError):
        discard(workspace.db, QuarantineFilter(), by=Actor("yuna", Role.MODERATOR), now=now())
    assert drop(workspace, file="another") == drop(workspace, cause="") == 0
    assert drop(workspace, cause="out_of_turn", table_id="t2") == 1
    assert drop(workspace, table_id="e\u0301") == drop(workspace, cause="not_json") == 1
    assert left(workspace) == [("t2", "too_few_seats")]
    assert run_scan(workspace).quarantined == 1
    first, *others = list_audit(workspace, by=OPERATOR).items
    assert (first.actor, first.action, len(others)) == ("command line", "quarantine_discarded", 2)
    assert first.details == {"records": 1, "cause": "out_of_turn", "table_id": "t2"}
    import_records(workspace, records)
    assert len(left(workspace)) == 4


def test_a_discard_sent_again_spares_records_that_nobody_has_seen(workspace):
    import_records(workspace, [broken_table("seen-1"), broken_table("seen-2")])
    through = read_overview(workspace.db, by=OPERATOR).through
    assert drop(workspace, through=through) == 2
    assert "seen" not in everything_in_quarantine(workspace)
    import_records(workspace, [broken_table("new")])
    assert drop(workspace, through=through) == 0
    assert left(workspace) == [("new", "out_of_turn")]


@pytest.mark.parametrize("way", ["discarded", "mended"])
def test_an_erased_text_stays_out_after_its_record_has_left(workspace, way):
    bad = played_table("t1", [{"account": "민준", "ip": "198.51.100.7"}, "bo"], ended_at="soon")
    import_records(workspace, [bad, "{"])
    erase_account(workspace.db, "민준", now())
    if way == "discarded":
        assert drop(workspace, table_id="t1") == 1
    else:
        assert import_records(workspace, [played_table("t1")]).released == 1
    assert import_records(workspace, [json.dumps(bad)]).quarantined == 1
    assert left(workspace) == [(None, "not_json")]
    assert "198.51.100.7" not in everything_in_quarantine(workspace)


def test_stored_discrepancies_are_those_that_the_import_told(workspace):
    records = [logged_table("a", UNPAID), logged_table("b", UNPAID, UPSET, UPSET, UPSET)]
    told = import_records(workspace, [*records, logged_table("a", UPSET)]).summary.discrepancies
    assert [(d.kind, d.count, d.chips, d.table_id, d.round, d.move) for d in told] == [
        ("showdown", 3, 30, "b", 2, 10),
        ("unpaid", 2, 6, "a", 1, 5),
    ]
    assert run_scan(workspace).discrepancies == told
    import_records(workspace, [played_table("b")], replace=True)
    [only] = read_overview(workspace.db, by=OPERATOR).discrepancies
    assert (only.kind, only.count, only.chips) == ("unpaid", 1, 3)


@pytest.mark.slow
def test_more_unpaid_chips_than_a_database_can_add_up_stop_no_scan(workspace):
    most = 10**15
    round = {"variant": "other", "stacks": [most] * 2, "events": [f"0 ante {most}"]}
    import_records(workspace, [logged_table(f"t{n}", *[round] * 1000) for n in range(20)])
    run_scan(workspace)
    [scan] = list_scans(workspace, by=OPERATOR).items
    assert [each.chips for each in report_of(scan).discrepancies] == [20_000 * most]
