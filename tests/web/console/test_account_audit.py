"""An account's audit never calls the account ordinary on a matter that was not tested."""

from dataclasses import replace

import pytest
from markupsafe import escape
from sqlalchemy import func, select

from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.views.audits import read_account_audit
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.database import reading
from fairplay.store.schema import coverage
from tests.made_flags import AS_ADMIN, flag, publish, sandbagging, with_signals
from tests.support import import_records, minute, played_table, results_table
from tests.web.console.harness import in_process


def audited(workspace, account, by=OPERATOR):
    return {test.name: test for test in read_account_audit(workspace, account, by=by).tests}


def outcomes(workspace, account, by=OPERATOR, *, besides="not_run"):
    tests = audited(workspace, account, by)
    return {name: test.outcome for name, test in tests.items() if test.outcome != besides}


def regulars(workspace):
    """bo wins three tables from ann with the better cards. cy and di play once, on a bare date."""
    seats = {"account": "ann", "device": "d1"}, "bo"
    records = [played_table(f"t{n}", seats, ended_at=minute(601 + 20 * n)) for n in (1, 2, 3)]
    import_records(workspace, [*records, results_table("t4", ("cy", "di"), rated=False)])


@pytest.mark.slow
def test_each_test_says_how_much_it_examined_or_why_it_did_not_run(workspace):
    regulars(workspace)
    assert {t.summary["key"] for t in audited(workspace, "ann").values()} == {"audit.no_scan"}
    run_scan(workspace)
    import_records(workspace, [results_table("t5", ("cy", "ed"))])
    assert {t.summary["key"] for t in audited(workspace, "ed").values()} == {"audit.outside_scan"}
    assert outcomes(workspace, "cy") == {}
    assert audited(workspace, "cy")["pairs"].summary["key"] == "audit.no_moves"

    ran = dict.fromkeys(("automation_hours", "results"), "nothing")
    assert outcomes(workspace, "bo") == ran
    assert outcomes(workspace, "ann") == ran | {"links": "nothing"}
    tests = audited(workspace, "ann")
    assert (tests["results"].tables, tests["results"].opponents) == (3, 1)
    assert tests["superuser"].summary["key"] == "audit.no_model"
    assert tests["automation_pace"].summary["key"] == "audit.needs_automation_pace"

    run_scan(workspace)
    with reading(workspace.db) as tx:
        assert tx.scalar(select(func.count()).select_from(coverage)) == 5


def test_a_handover_that_the_test_of_pairs_found_is_listed_under_that_test(sqlite_workspace):
    regulars(sqlite_workspace)
    publish(sqlite_workspace, replace(flag(["bo", "ann"]), scheme="handover"))
    assert outcomes(sqlite_workspace, "ann") == {"pairs": "flag"}


@pytest.mark.slow
def test_a_finding_is_listed_under_its_test_and_a_decision_is_not_called_nothing(sqlite_workspace):
    workspace = sqlite_workspace
    regulars(workspace)
    pair = with_signals(flag(["bo", "ann"]), behaviour=9.0, cards=14.0)
    by_results = replace(flag(["cy", "di"], "boosting", queued=False), scheme="results")
    publish(workspace, pair, by_results, replace(sandbagging("cy", queued=False), detector="mine"))
    assert outcomes(workspace, "ann") == {"pairs": "flag", "hidden_cards": "flag"}
    assert outcomes(workspace, "cy") == {"results": "lead", "detector": "lead"}
    assert audited(workspace, "ann")["links"].summary["key"] == "audit.no_record"

    decide_case(workspace, 1, DecisionRequest("warn", "It was so."), **AS_ADMIN)
    assert outcomes(workspace, "ann") == dict.fromkeys(
        ("pairs", "hidden_cards", "handovers"), "decided"
    )
    run_scan(workspace)
    assert outcomes(workspace, "ann")["pairs"] == "decided"


@pytest.mark.slow
def test_staff_who_play_get_the_same_audit_with_a_case_about_them(sqlite_workspace):
    workspace, mina = sqlite_workspace, Actor("mina", Role.MODERATOR)
    regulars(workspace)
    run_scan(workspace)
    link_account(workspace.db, "mina", "ann", **AS_ADMIN)
    before = [read_account_audit(workspace, name, by=mina) for name in ("ann", "bo")]
    publish(workspace, flag(["ann", "bo"]), sandbagging("cy"))
    assert [read_account_audit(workspace, name, by=mina) for name in ("ann", "bo")] == before
    assert outcomes(workspace, "bo", mina, besides="withheld") == {}
    assert outcomes(workspace, "cy", mina, besides="withheld") == {"sandbagging": "flag"}


def test_handovers_count_only_the_tables_whose_winner_shared_an_address(sqlite_workspace):
    seats = [{"account": name, "ip": "198.51.100.7"} for name in ("ann", "bo")]
    import_records(sqlite_workspace, [played_table("t1", seats), played_table("t2")])
    run_scan(sqlite_workspace)
    test = audited(sqlite_workspace, "ann")["handovers"]
    assert (test.outcome, test.tables) == ("nothing", 1)


def test_luck_sources_and_hours(workspace):
    regulars(workspace)
    run_scan(workspace)
    audit = read_account_audit(workspace, "bo", by=OPERATOR)
    [luck], [source] = audit.luck, audit.sources
    assert (luck.tables, luck.rounds, luck.net, luck.swing) == (3, 3, 18, None)
    assert 0 < luck.luck < luck.net
    assert (source.opponent, source.placed_below.times, source.placed_below.chances) == (
        "ann",
        3,
        3,
    )
    assert (source.folded.times, source.folded.chances) == (0, 3)
    assert (audit.hours.by_hour[10:12], audit.hours.longest_run_hours) == ([2, 1], 40 / 60)
    bare = read_account_audit(workspace, "cy", by=OPERATOR)
    assert (bare.luck, bare.sources, bare.hours.by_hour) == ([], [], None)


@pytest.mark.slow
def test_the_api_the_page_and_the_command_give_one_audit(sqlite_workspace, fairplay):
    regulars(sqlite_workspace)
    run_scan(sqlite_workspace)
    with in_process(sqlite_workspace, "mina", Role.ANALYST) as client:
        audit = client.get("/api/v1/account-audits/bo").json()
        page = client.get("/console/account?id=bo").text
        assert client.get("/api/v1/account-audits/nobody").status_code == 404
    assert fairplay.json("explain", "bo", "--audit") == [audit]
    printed = fairplay("explain", "bo").stdout
    parts = [*audit["tests"], *audit["luck"], audit["sources"][0]["folded"], audit["hours"]]
    for sentence in audit["scope"], *(part["summary"] for part in parts):
        assert sentence in printed and escape(sentence) in page
    assert "Not flagged" not in printed
