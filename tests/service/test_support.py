"""An open case says when the latest scan no longer supports it."""

import pytest

from fairplay._moderation.case_files import read_case
from fairplay._moderation.cases import CaseFilter, list_cases
from fairplay._moderation.casework import open_case_by_hand
from fairplay._moderation.decisions import decide_case
from fairplay._moderation.pages import Window
from fairplay._moderation.reports import file_report
from fairplay._moderation.rulings import Ruling
from fairplay._scan.desks import desk_of
from tests.made_flags import AS_ADMIN, flag, publish, queue, sandbagging
from tests.service.harness import THROWN
from tests.support import import_records, played_table, results_table


def desk_in(workspace):
    records = results_table("t1", "abcdxy"), played_table("thrown", "ba", rounds=[THROWN])
    import_records(workspace, records)
    return desk_of(workspace)


@pytest.fixture
def desk(sqlite_workspace):
    return desk_in(sqlite_workspace)


def marks(desk):
    return [("".join(case.accounts), case.unsupported) for case in queue(desk)]


def test_it_stays_open_at_the_end_of_the_queue_until_a_scan_queues_it_again(workspace):
    desk = desk_in(workspace)
    strong = flag("ab", score=600.0)
    publish(desk, strong, flag("cd", score=90.0), sandbagging("x", score=50.0), flag("yz"))
    for _ in range(2):
        publish(desk, flag("yz"), flag("cd", score=3.0, queued=False))
        assert marks(desk) == [("yz", False), ("ab", True), ("x", True), ("cd", True)]
    ids = [case.id for case in queue(desk)]
    for at, after in enumerate(ids, 1):
        rest = list_cases(desk, CaseFilter("open"), Window(after=after), **AS_ADMIN)
        assert [case.id for case in rest.items] == ids[at:]

    publish(desk, strong)
    assert marks(desk)[0] == ("ab", False)
    history = read_case(desk, ids[1], **AS_ADMIN).history
    assert [entry.action for entry in history] == ["opened", "unsupported", "supported"]


def test_a_case_that_a_person_or_a_thrown_move_opened_needs_no_scan(desk):
    publish(desk, flag("ab"), flag("cd", score=3.0, queued=False))
    file_report(desk, "z", ["c", "d"], "boosting", **AS_ADMIN)
    open_case_by_hand(desk, ["x", "y"], "a hunch", **AS_ADMIN)
    publish(desk)
    assert marks(desk) == [("cd", False), ("xy", False), ("ab", True)]
    file_report(desk, "z", ["b"], "boosting", "thrown", 7, **AS_ADMIN)
    assert marks(desk)[0] == ("ab", False)
    publish(desk)
    assert marks(desk)[0] == ("ab", False)


def test_a_decided_case_is_not_marked(desk):
    publish(desk, flag("ab"))
    publish(desk)
    [case] = queue(desk)
    decide_case(desk, case.id, Ruling("dismiss", "nothing is left of it"), **AS_ADMIN)
    assert case.unsupported and not read_case(desk, case.id, **AS_ADMIN).case.unsupported


def test_a_flag_that_waits_because_of_a_decision_during_the_scan_still_supports_a_case(desk):
    publish(desk, flag("ab", score=30.0), flag("cd"))
    decide_case(desk, queue(desk)[0].id, Ruling("warn", "both"), **AS_ADMIN)
    publish(desk, flag("abcd"), known=[])
    assert marks(desk) == [("cd", False)]
