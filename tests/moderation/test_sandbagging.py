"""A sandbagger's case is about one account, whoever else sat there."""

import pytest

from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.deciding import decide_case, preview_decision
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import reverse_decision
from fairplay.moderation.refusals import ConflictError, InvalidError
from fairplay.moderation.views.findings import list_flags
from fairplay.pipeline.scan.stages import run_scan
from tests.made_flags import AS_ADMIN, flag, publish, queue, sandbagging
from tests.served import THROWN
from tests.support import import_records, played_table, results_table


@pytest.fixture
def site(sqlite_workspace):
    tables = [results_table("t1", "abst"), results_table("t2", "bs"), results_table("t3", "ab")]
    import_records(sqlite_workspace, [*tables, played_table("thrown", "sa", rounds=[THROWN])])
    run_scan(sqlite_workspace)
    return sqlite_workspace


def cases(site):
    return [("".join(case.accounts), *case.kinds) for case in queue(site)]


def test_it_joins_no_other_case_through_a_table_or_an_account(site):
    for _ in range(2):
        publish(
            site, sandbagging("s", 90), sandbagging("t"), flag("ab"), flag("bs", "multi_account")
        )
        assert cases(site) == [
            ("s", "sandbagging"),
            ("t", "sandbagging"),
            ("abs", "kingmaking", "multi_account"),
        ]
    assert [(case.beneficiary, case.harm) for case in queue(site)][:2] == [(None, 90), (None, 30)]


@pytest.mark.slow
def test_a_report_of_its_thrown_move_accuses_nobody_whom_that_paid(site):
    publish(site, sandbagging("s"))
    [case] = queue(site)
    for reporter in "za":
        report = file_report(site, reporter, ["s"], "kingmaking", "thrown", 7, **AS_ADMIN)
        assert (report.case_id, cases(site)) == (case.id, [("s", "sandbagging")])
    assert file_report(site, "z", ["s", "b"], "boosting", **AS_ADMIN).case_id == case.id

    decide_case(site, case.id, DecisionRequest("warn", "throws to all"), **AS_ADMIN)
    assert file_report(site, "y", ["s"], "boosting", "thrown", 7, **AS_ADMIN).status == "noted"


@pytest.mark.slow
def test_its_lead_becomes_a_case_only_when_it_is_reported_alone(site):
    publish(site, sandbagging("s", queued=False))
    assert file_report(site, "z", ["s", "a"], "boosting", **AS_ADMIN).status == "noted"
    assert file_report(site, "z", ["s"], "other", **AS_ADMIN).status == "open"
    assert cases(site) == [("s", "sandbagging")]


def test_by_hand_it_takes_one_account_even_one_in_another_case(site):
    publish(site, flag("as"))
    by_hand = {"reason": "throws to all", "kind": "sandbagging"} | AS_ADMIN
    with pytest.raises(InvalidError, match="one account"):
        open_case_by_hand(site, ["s", "t"], **by_hand)
    opened = open_case_by_hand(site, ["s"], **by_hand)
    with pytest.raises(ConflictError):
        open_case_by_hand(site, ["s"], **by_hand)
    publish(site, sandbagging("s", score=40.0), flag("as"))
    assert [(case.id == opened, case.score) for case in queue(site)] == [(True, 40), (False, 20)]


@pytest.mark.slow
def test_a_decision_touches_one_account_and_settles_only_its_sandbagging(site):
    def shown():
        return [each.kind for each in list_flags(site, by=OPERATOR).items]

    publish(site, sandbagging("s"))
    [case] = queue(site)
    with pytest.raises(InvalidError):
        preview_decision(site, case.id, DecisionRequest("warn", accounts=["s", "a"]), **AS_ADMIN)
    preview = preview_decision(site, case.id, DecisionRequest("remove"), **AS_ADMIN)
    assert preview.terms.sanctions == {"s": "remove"}
    assert preview.terms.covered == ["t1", "t2", "thrown"]
    assert [said["key"] for said in preview.warnings] == ["preview.self_play_only"]

    decide_case(site, case.id, DecisionRequest("warn", "throws to all"), **AS_ADMIN)
    publish(site, sandbagging("s", tables=["t1", "t2"]), flag("as"))
    assert (shown(), cases(site)) == (["kingmaking"], [("as", "kingmaking")])
    reverse_decision(site, case.id, "a mistake", **AS_ADMIN)
    assert shown() == ["sandbagging", "kingmaking"]
