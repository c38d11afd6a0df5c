"""A sandbagger's case is about one account, whoever else sat there."""

import pytest

from fairplay._moderation.access import OPERATOR
from fairplay._moderation.casework import open_case_by_hand
from fairplay._moderation.decisions import decide_case, preview_decision
from fairplay._moderation.findings import list_flags
from fairplay._moderation.refusals import ConflictError, InvalidError
from fairplay._moderation.reports import file_report
from fairplay._moderation.reversals import reverse_decision
from fairplay._moderation.rulings import Ruling
from fairplay._scan.desks import desk_of
from fairplay._scan.pipeline import run_scan
from tests.made_flags import AS_ADMIN, flag, publish, queue, sandbagging
from tests.service.harness import THROWN
from tests.support import import_records, played_table, results_table


@pytest.fixture
def desk(sqlite_workspace):
    tables = [results_table("t1", "abst"), results_table("t2", "bs"), results_table("t3", "ab")]
    import_records(sqlite_workspace, [*tables, played_table("thrown", "sa", rounds=[THROWN])])
    run_scan(sqlite_workspace)
    return desk_of(sqlite_workspace)


def cases(desk):
    return [("".join(case.accounts), *case.kinds) for case in queue(desk)]


def test_it_joins_no_other_case_through_a_table_or_an_account(desk):
    for _ in range(2):
        publish(
            desk, sandbagging("s", 90), sandbagging("t"), flag("ab"), flag("bs", "multi_account")
        )
        assert cases(desk) == [
            ("s", "sandbagging"),
            ("t", "sandbagging"),
            ("abs", "kingmaking", "multi_account"),
        ]
    assert [(case.beneficiary, case.harm) for case in queue(desk)][:2] == [(None, 90), (None, 30)]


def test_a_report_of_its_thrown_move_accuses_nobody_whom_that_paid(desk):
    publish(desk, sandbagging("s"))
    [case] = queue(desk)
    for reporter in "za":
        report = file_report(desk, reporter, ["s"], "kingmaking", "thrown", 7, **AS_ADMIN)
        assert (report.case_id, cases(desk)) == (case.id, [("s", "sandbagging")])
    assert file_report(desk, "z", ["s", "b"], "boosting", **AS_ADMIN).case_id == case.id

    decide_case(desk, case.id, Ruling("warn", "throws to all"), **AS_ADMIN)
    assert file_report(desk, "y", ["s"], "boosting", "thrown", 7, **AS_ADMIN).status == "noted"


def test_its_lead_becomes_a_case_only_when_it_is_reported_alone(desk):
    publish(desk, sandbagging("s", queued=False))
    assert file_report(desk, "z", ["s", "a"], "boosting", **AS_ADMIN).status == "noted"
    assert file_report(desk, "z", ["s"], "other", **AS_ADMIN).status == "open"
    assert cases(desk) == [("s", "sandbagging")]


def test_by_hand_it_takes_one_account_even_one_in_another_case(desk):
    publish(desk, flag("as"))
    by_hand = {"reason": "throws to all", "kind": "sandbagging"} | AS_ADMIN
    with pytest.raises(InvalidError, match="one account"):
        open_case_by_hand(desk, ["s", "t"], **by_hand)
    opened = open_case_by_hand(desk, ["s"], **by_hand)
    with pytest.raises(ConflictError):
        open_case_by_hand(desk, ["s"], **by_hand)
    publish(desk, sandbagging("s", score=40.0), flag("as"))
    assert [(case.id == opened, case.score) for case in queue(desk)] == [(True, 40), (False, 20)]


def test_a_decision_touches_one_account_and_settles_only_its_sandbagging(desk):
    def shown():
        return [each.kind for each in list_flags(desk, by=OPERATOR).items]

    publish(desk, sandbagging("s"))
    [case] = queue(desk)
    with pytest.raises(InvalidError):
        preview_decision(desk, case.id, Ruling("warn", accounts=["s", "a"]), **AS_ADMIN)
    preview = preview_decision(desk, case.id, Ruling("remove"), **AS_ADMIN)
    assert preview.terms.sanctions == {"s": "remove"}
    assert preview.terms.covered == ["t1", "t2", "thrown"]
    assert [said["key"] for said in preview.warnings] == ["preview.self_play_only"]

    decide_case(desk, case.id, Ruling("warn", "throws to all"), **AS_ADMIN)
    publish(desk, sandbagging("s", tables=["t1", "t2"]), flag("as"))
    assert (shown(), cases(desk)) == (["kingmaking"], [("as", "kingmaking")])
    reverse_decision(desk, case.id, "a mistake", **AS_ADMIN)
    assert shown() == ["sandbagging", "kingmaking"]
