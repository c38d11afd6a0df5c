"""How flags of each kind become cases, with flags made to order."""

import pytest
from sqlalchemy import event

from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import mark_different_people
from fairplay.moderation.cases.labelling import add_label
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import reverse_decision
from fairplay.moderation.views.findings import list_flags
from fairplay.store.scans import RatingRow
from tests.made_flags import AS_ADMIN, flag, publish, queue
from tests.support import import_records, results_table


@pytest.fixture
def site(workspace):
    import_records(workspace, [results_table("t1", "abcd")])
    return workspace


def test_the_queue_goes_by_score_then_harm_then_the_beneficiarys_rating(site):
    flags = flag("ab"), flag("cd"), flag("ef", harm=5.0), flag("gh", score=21.0)
    publish(site, *flags, ratings=[RatingRow("go", "a", 1600, 9), RatingRow("go", "c", 1700, 9)])
    assert [case.beneficiary for case in queue(site)] == list("geca")


def test_a_longer_queue_takes_no_more_queries_and_each_case_has_only_its_own_marks(site):
    queries = []

    def listed(*pairs):
        publish(site, *map(flag, pairs))
        queries.clear()
        return queue(site), len(queries)

    event.listen(site.db, "before_cursor_execute", lambda *given: queries.append(given))
    label = add_label(site, "watched", ["a"], "why", **AS_ADMIN)
    mark_different_people(site, ["b", "c", "d"], "cousins", **AS_ADMIN)
    (_, for_one), (cases, for_three) = listed("ab"), listed("ab", "cd", "ef")
    assert for_three == for_one
    marks = [(case.labels, case.different_people) for case in cases]
    assert marks == [([label], []), ([], [("c", "d")]), ([], [])]


def test_flags_about_the_same_people_share_a_case(site):
    publish(site, flag("ab"), flag("cd", "boosting"), flag("bc", "multi_account"), flag("xy"))
    assert [(case.accounts, case.kinds) for case in queue(site)] == [
        (list("abcd"), ["boosting", "kingmaking", "multi_account"]),
        (list("xy"), ["kingmaking"]),
    ]


def test_flags_that_share_only_an_open_case_stay_in_it_and_join_cases(site):
    publish(site, flag("ab"), flag("bc"), flag("xy"))
    first, _ = sorted(case.id for case in queue(site))
    publish(site, flag("ad", score=22.0), flag("pq", score=21.0), flag("cx"))
    assert [(case.id == first, case.accounts) for case in queue(site)] == [
        (True, list("adcx")),
        (False, list("pq")),
    ]


def test_a_lead_becomes_a_case_only_when_it_is_reported(site):
    publish(site, flag("ab", score=4.0, queued=False))
    assert file_report(site, "z", ["a", "c"], "boosting", **AS_ADMIN).status == "noted"
    assert queue(site) == []
    report = file_report(site, "z", ["a", "b"], "boosting", **AS_ADMIN)
    for score, queued in (5.0, False), (30.0, True):
        publish(site, flag("ab", score=score, queued=queued))
        assert [(case.id, case.score) for case in queue(site)] == [(report.case_id, score)]
    publish(site)
    assert [case.score for case in queue(site)] == [30.0]


def test_a_decided_link_stays_shut_as_its_accounts_play_on_but_not_when_another_joins(site):
    publish(site, flag("ab", "multi_account"))
    decide_case(site, queue(site)[0].id, DecisionRequest("dismiss", "unsure"), **AS_ADMIN)
    publish(site, flag("ab", "multi_account", tables=["t2"]))
    assert queue(site) == []
    publish(site, flag("abc", "multi_account", tables=["t2"]))
    assert [case.accounts for case in queue(site)] == [list("abc")]


def test_flags_follow_the_verdicts_made_since_the_scan(site):
    def shown():
        return [each.kind for each in list_flags(site, by=OPERATOR).items]

    publish(site, flag("ab"), flag("ab", "multi_account"))
    [case] = queue(site)
    decide_case(site, case.id, DecisionRequest("warn", "both"), **AS_ADMIN)
    assert shown() == []
    reverse_decision(site, case.id, "a mistake", **AS_ADMIN)
    assert shown() == ["kingmaking", "multi_account"]
    mark_different_people(site, ["b", "a"], "sisters", **AS_ADMIN)
    assert shown() == ["kingmaking"]
