"""An open case says when the latest scan no longer supports it."""

import pytest

from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.queue import CaseFilter, list_cases
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.pages import PageRequest
from fairplay.moderation.views.case_files import read_case
from tests.made_flags import AS_ADMIN, flag, publish, queue, sandbagging
from tests.served import THROWN
from tests.support import import_records, played_table, results_table


def site_in(workspace):
    records = results_table("t1", "abcdxy"), played_table("thrown", "ba", rounds=[THROWN])
    import_records(workspace, records)
    return workspace


@pytest.fixture
def site(sqlite_workspace):
    return site_in(sqlite_workspace)


def marks(site):
    return [("".join(case.accounts), case.unsupported) for case in queue(site)]


@pytest.mark.slow
def test_it_stays_open_at_the_end_of_the_queue_until_a_scan_queues_it_again(workspace):
    site = site_in(workspace)
    strong = flag("ab", score=600.0)
    publish(site, strong, flag("cd", score=90.0), sandbagging("x", score=50.0), flag("yz"))
    for _ in range(2):
        publish(site, flag("yz"), flag("cd", score=3.0, queued=False))
        assert marks(site) == [("yz", False), ("ab", True), ("x", True), ("cd", True)]
    ids = [case.id for case in queue(site)]
    for at, after in enumerate(ids, 1):
        rest = list_cases(site, CaseFilter("open"), PageRequest(after=after), **AS_ADMIN)
        assert [case.id for case in rest.items] == ids[at:]

    publish(site, strong)
    assert marks(site)[0] == ("ab", False)
    history = read_case(site, ids[1], **AS_ADMIN).history
    assert [entry.action for entry in history] == ["opened", "unsupported", "supported"]


def test_a_case_that_a_person_or_a_thrown_move_opened_needs_no_scan(site):
    publish(site, flag("ab"), flag("cd", score=3.0, queued=False))
    file_report(site, "z", ["c", "d"], "boosting", **AS_ADMIN)
    open_case_by_hand(site, ["x", "y"], "a hunch", **AS_ADMIN)
    publish(site)
    assert marks(site) == [("cd", False), ("xy", False), ("ab", True)]
    file_report(site, "z", ["b"], "boosting", "thrown", 7, **AS_ADMIN)
    assert marks(site)[0] == ("ab", False)
    publish(site)
    assert marks(site)[0] == ("ab", False)


@pytest.mark.slow
def test_a_decided_case_is_not_marked(site):
    publish(site, flag("ab"))
    publish(site)
    [case] = queue(site)
    decide_case(site, case.id, DecisionRequest("dismiss", "nothing is left of it"), **AS_ADMIN)
    assert case.unsupported and not read_case(site, case.id, **AS_ADMIN).case.unsupported


def test_a_flag_that_waits_because_of_a_decision_during_the_scan_still_supports_a_case(site):
    publish(site, flag("ab", score=30.0), flag("cd"))
    decide_case(site, queue(site)[0].id, DecisionRequest("warn", "both"), **AS_ADMIN)
    publish(site, flag("abcd"), known=[])
    assert marks(site) == [("cd", False)]
