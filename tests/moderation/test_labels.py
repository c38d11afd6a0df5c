"""The labels `trusted` and `house` act at once, and so does lifting them."""

from dataclasses import replace
from datetime import timedelta

import pytest

from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.labelling import add_label, lift_label
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.views.case_files import read_case
from fairplay.moderation.views.findings import list_flags
from fairplay.store.scans import latest_scan
from tests.made_flags import AS_ADMIN, flag, publish, queue, sandbagging
from tests.served import THROWN
from tests.support import NOW, import_records, played_table, results_table


def site_in(workspace):
    records = [results_table("t1", "abcdxy"), results_table("t2", "xy")]
    import_records(workspace, [*records, played_table("thrown", "ba", rounds=[THROWN])])
    return workspace


@pytest.fixture
def site(sqlite_workspace):
    return site_in(sqlite_workspace)


def flagged(site, **options):
    return ["".join(each.accounts) for each in list_flags(site, by=OPERATOR, **options).items]


def unsupported(site):
    return {"".join(case.accounts): case.unsupported for case in queue(site)}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "accounts"), [("trusted", "ab"), ("house", "a")])
def test_a_label_takes_a_flag_off_the_queue_until_it_is_lifted(workspace, name, accounts):
    site = site_in(workspace)
    publish(site, flag("ab", score=30.0), flag("cd"))
    before, (case, other) = list_flags(site, by=OPERATOR).items, queue(site)
    label = add_label(site, name, list(accounts), "known", **AS_ADMIN)
    assert (flagged(site), flagged(site, leads=True)) == (["cd"], ["cd", "ab"])
    assert flagged(site, leads=True, account="b") == ["ab"]
    assert list(unsupported(site).items()) == [("cd", False), ("ab", True)]
    file = read_case(site, case.id, **AS_ADMIN)
    assert name in file.flags[0].in_words()["innocent"][-1]
    assert (file.case.version > case.version, queue(site)[0]) == (True, other)

    lift_label(site, label.id, "a mistake", **AS_ADMIN)
    assert list_flags(site, by=OPERATOR).items == before
    assert [(each.id, each.unsupported) for each in queue(site)] == [
        (case.id, False),
        (other.id, False),
    ]
    assert latest_scan(site.db).status == "done"


def test_lifting_the_last_label_opens_the_case_that_a_scan_held_back(site):
    labels = [add_label(site, "trusted", list(each), "known", **AS_ADMIN) for each in ("ab", "abc")]
    publish(site, flag("ab"), flag("ac", score=2.0, queued=False))
    lift_label(site, labels[1].id, "a mistake", **AS_ADMIN)
    assert queue(site) == []
    lift_label(site, labels[0].id, "a mistake", **AS_ADMIN)
    assert (unsupported(site), flagged(site)) == ({"ab": False}, ["ab"])


def test_lifting_house_asks_for_a_scan_if_the_last_one_skipped_those_losses(site):
    label = add_label(site, "house", ["a"], "a bot", by=OPERATOR, now=NOW - timedelta(hours=1))
    publish(site)
    lift_label(site, label.id, "a person", **AS_ADMIN)
    assert latest_scan(site.db).status == "queued"


def test_house_excuses_only_losses_to_the_house(site):
    def mutual(accounts):
        return replace(flag(accounts), roles=dict.fromkeys(accounts, "partner"))

    kept = flag("ba"), mutual("acd"), sandbagging("y", tables=["t1", "t2"])
    linked = replace(flag("ax", "multi_account"), roles={"a": "primary", "x": "secondary"})
    publish(site, *kept, linked, mutual("ay"), sandbagging("x", tables=["t1"]))
    add_label(site, "house", ["a"], "a bot", **AS_ADMIN)
    assert flagged(site) == ["ba", "acd", "y", "ax"]
    assert unsupported(site)["x"]


def test_house_takes_the_support_from_reported_moves_and_leads(site):
    publish(site, flag("cd", score=3.0, queued=False), flag("cy", score=3.0, queued=False))
    file_report(site, "z", ["b"], "boosting", "thrown", 7, **AS_ADMIN)
    file_report(site, "z", ["c", "d"], "boosting", **AS_ADMIN)
    label = add_label(site, "house", ["a", "c"], "bots", **AS_ADMIN)
    assert unsupported(site) == {"ab": True, "cd": True}
    assert file_report(site, "z", ["c", "y"], "boosting", **AS_ADMIN).status == "noted"
    lift_label(site, label.id, "people", **AS_ADMIN)
    assert unsupported(site) == {"ab": False, "cd": False}


def test_a_label_leaves_decided_and_unrelated_cases_alone(site):
    publish(site, flag("ab"), flag("xy", score=3.0, queued=False))
    decide_case(site, queue(site)[0].id, DecisionRequest("dismiss", "fine"), **AS_ADMIN)
    open_case_by_hand(site, ["x", "y"], "a hunch", **AS_ADMIN)
    before = queue(site)
    lift_label(site, add_label(site, "trusted", ["a", "b"], "why", **AS_ADMIN).id, "no", **AS_ADMIN)
    assert (queue(site), flagged(site)) == (before, [])
