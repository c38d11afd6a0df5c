"""How flags of each kind become cases, with flags made to order."""

import pytest

from fairplay._moderation.access import OPERATOR
from fairplay._moderation.casework import mark_different_people
from fairplay._moderation.decisions import decide_case
from fairplay._moderation.findings import list_flags
from fairplay._moderation.reports import file_report
from fairplay._moderation.reversals import reverse_decision
from fairplay._moderation.rulings import Ruling
from fairplay._scan.desks import desk_of
from fairplay._store.scans import RatingRow
from tests.made_flags import AS_ADMIN, flag, publish, queue
from tests.support import import_records, results_table


@pytest.fixture
def desk(workspace):
    import_records(workspace, [results_table("t1", "abcd")])
    return desk_of(workspace)


def test_the_queue_goes_by_score_then_harm_then_the_beneficiarys_rating(desk):
    flags = flag("ab"), flag("cd"), flag("ef", harm=5.0), flag("gh", score=21.0)
    publish(desk, *flags, ratings=[RatingRow("go", "a", 1600, 9), RatingRow("go", "c", 1700, 9)])
    assert [case.beneficiary for case in queue(desk)] == list("geca")


def test_flags_about_the_same_people_share_a_case(desk):
    publish(desk, flag("ab"), flag("cd", "boosting"), flag("bc", "multi_account"), flag("xy"))
    assert [(case.accounts, case.kinds) for case in queue(desk)] == [
        (list("abcd"), ["boosting", "kingmaking", "multi_account"]),
        (list("xy"), ["kingmaking"]),
    ]


def test_flags_that_share_only_an_open_case_stay_in_it_and_join_cases(desk):
    publish(desk, flag("ab"), flag("bc"), flag("xy"))
    first, _ = sorted(case.id for case in queue(desk))
    publish(desk, flag("ad", score=22.0), flag("pq", score=21.0), flag("cx"))
    assert [(case.id == first, case.accounts) for case in queue(desk)] == [
        (True, list("adcx")),
        (False, list("pq")),
    ]


def test_a_lead_becomes_a_case_only_when_it_is_reported(desk):
    publish(desk, flag("ab", score=4.0, queued=False))
    assert file_report(desk, "z", ["a", "c"], "boosting", **AS_ADMIN).status == "noted"
    assert queue(desk) == []
    report = file_report(desk, "z", ["a", "b"], "boosting", **AS_ADMIN)
    for score, queued in (5.0, False), (30.0, True):
        publish(desk, flag("ab", score=score, queued=queued))
        assert [(case.id, case.score) for case in queue(desk)] == [(report.case_id, score)]
    publish(desk)
    assert [case.score for case in queue(desk)] == [30.0]


def test_a_decided_link_stays_shut_as_its_accounts_play_on_but_not_when_another_joins(desk):
    publish(desk, flag("ab", "multi_account"))
    decide_case(desk, queue(desk)[0].id, Ruling("dismiss", "unsure"), **AS_ADMIN)
    publish(desk, flag("ab", "multi_account", tables=["t2"]))
    assert queue(desk) == []
    publish(desk, flag("abc", "multi_account", tables=["t2"]))
    assert [case.accounts for case in queue(desk)] == [list("abc")]


def test_flags_follow_the_verdicts_made_since_the_scan(desk):
    def shown():
        return [each.kind for each in list_flags(desk, by=OPERATOR).items]

    publish(desk, flag("ab"), flag("ab", "multi_account"))
    [case] = queue(desk)
    decide_case(desk, case.id, Ruling("warn", "both"), **AS_ADMIN)
    assert shown() == []
    reverse_decision(desk, case.id, "a mistake", **AS_ADMIN)
    assert shown() == ["kingmaking", "multi_account"]
    mark_different_people(desk, ["b", "a"], "sisters", **AS_ADMIN)
    assert shown() == ["kingmaking"]
