"""A removed or suspended person who comes back under a new name."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from fairplay.core.settings import DetectSettings, PrivacySettings
from fairplay.moderation.access.roles import OPERATOR, Actor
from fairplay.moderation.cases.casework import mark_different_people, open_case_by_hand
from fairplay.moderation.cases.decided import standing_decisions
from fairplay.moderation.cases.evidence import read_evidence
from fairplay.moderation.cases.returns import note_returns
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import Review, reverse_decision, review_decision
from fairplay.moderation.operations.erasure import erase_expired
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.database import reading, writing
from tests.made_flags import queue
from tests.support import import_records, played_table, results_table

HOME = {"ip": "198.51.100.7", "device": "laptop"}
_ids = count()


def now():
    return datetime.now(UTC)


class Site:
    def __init__(self, workspace):
        self.workspace = workspace

    def play(self, *seats, hours=-1000.0, make=results_table):
        """Store a table for each seat. ``hours`` count from now."""
        ended_at = (now() + timedelta(hours=hours)).isoformat()
        tables = [make(f"t{next(_ids)}", (seat, "rival"), ended_at=ended_at) for seat in seats]
        assert import_records(self.workspace, tables).stored == len(seats)

    def decide(self, case_id, action, **terms):
        request = DecisionRequest(action, "because", **terms)
        decide_case(self.workspace, case_id, request, by=OPERATOR, now=now())

    def sanction(self, action="remove", accounts=("old",), **terms):
        case = open_case_by_hand(self.workspace, list(accounts), "why", by=OPERATOR, now=now())
        self.decide(case, action, **terms)
        return case

    def returns(self):
        """Look for returns as a scan does, and give the accounts of each open case."""
        with writing(self.workspace.db) as tx:
            note_returns(tx, standing_decisions(tx), now())
        return sorted(case.accounts for case in queue(self.workspace))


def seat(account, **fields):
    return {"account": account} | HOME | fields


@pytest.fixture
def site(sqlite_workspace):
    made = Site(sqlite_workspace)
    made.play(seat("old"))
    return made


@pytest.mark.slow
@pytest.mark.parametrize("make", [results_table, played_table])
def test_one_table_on_the_private_device_opens_one_case_even_outside_the_window(workspace, make):
    settings = workspace.settings.model_copy(update={"detect": DetectSettings(window_days=7)})
    site = Site(workspace := replace(workspace, settings=settings))
    site.play(seat("old"))
    site.sanction()
    site.play(seat("new", ip="203.0.113.9"), hours=1, make=make)
    assert run_scan(workspace).new_cases == 1
    (case,) = queue(workspace)
    assert (case.kinds, case.accounts, case.unsupported) == (["returned"], ["new", "old"], False)
    with reading(workspace.db) as tx:
        assert "laptop" not in repr(read_evidence(tx, case.id))

    site.play(seat("new"), hours=2)
    assert site.returns() == [["new", "old"]]
    site.decide(case.id, "dismiss")
    site.play(seat("new"), hours=3)
    assert site.returns() == []


def test_an_address_alone_is_no_return(site):
    site.sanction()
    site.play(seat("new", device="phone"), seat("newer", device=None), hours=1)
    assert site.returns() == []


@pytest.mark.parametrize("imported_late", [False, True])
def test_a_device_that_another_account_also_used_was_not_private(site, imported_late):
    steps = [lambda: site.play(seat("sibling"), hours=-2000), site.sanction]
    for step in steps[::-1] if imported_late else steps:
        step()
    site.play(seat("new"), seat("sibling"), hours=1)
    assert site.returns() == []


@pytest.mark.parametrize(("newcomers", "cases"), [(4, 4), (5, 0)])
def test_a_device_that_many_accounts_go_on_to_use_is_nobodys(site, newcomers, cases):
    site.sanction()
    site.play(*(seat(f"new{i}") for i in range(newcomers)), hours=1)
    assert len(site.returns()) == cases


def test_a_machine_in_a_pc_bang_is_not_private_though_only_one_account_had_used_it(site):
    site.play(*(seat(f"guest{i}", device=f"pc{i}") for i in range(8)))
    site.sanction()
    site.play(seat("new"), hours=1)
    assert site.returns() == []


def test_a_farms_device_is_private_and_the_main_that_was_reset_may_play_on(site):
    farm = [f"alt{i}" for i in range(8)]
    site.play(*map(seat, farm))
    site.sanction("reset", ["old", *farm], primary="old", secondaries=farm)
    site.play(seat("old"), hours=1)
    assert site.returns() == []
    site.play(seat("new"), hours=1)
    assert site.returns() == [["new", "alt0"]]


def test_someone_who_returns_twice_is_seen_twice(site):
    site.sanction()
    site.play(seat("second"), hours=0)
    site.returns()
    site.decide(queue(site.workspace)[0].id, "remove", accounts=["second"])
    site.play(seat("third"), hours=1)
    assert site.returns() == [["third", "second"]]


@pytest.mark.parametrize(("hours", "cases"), [(-1, 0), (1, 1), (3, 0)])
def test_only_a_table_during_a_suspension_counts(site, hours, cases):
    site.sanction("suspend", until=now() + timedelta(hours=2))
    site.play(seat("new"), hours=hours)
    assert len(site.returns()) == cases


def test_a_warning_or_a_reversed_removal_bans_nobody(site):
    site.sanction("warn")
    reverse_decision(site.workspace, site.sanction(), "a mistake", by=OPERATOR, now=now())
    site.play(seat("new"), hours=1)
    assert site.returns() == [["old"]]  # The reversal has only reopened the first case.


def different(site):
    mark_different_people(site.workspace, ["old", "new"], "sold it", by=OPERATOR, now=now())


def test_different_people_are_no_return(site):
    site.sanction()
    site.play(seat("new"), hours=1)
    different(site)
    assert site.returns() == []


@pytest.mark.slow
@pytest.mark.parametrize("lapse", ["lifted", "different"])
def test_an_open_return_loses_its_support_with_its_reason(site, lapse):
    site.play({"account": "partner"})
    first = site.sanction(accounts=["old", "partner"])
    site.play(seat("new"), hours=1)
    run_scan(site.workspace)
    if lapse == "lifted":
        appeal = file_appeal(site.workspace, "old", first, "not me", by=OPERATOR, now=now())
        review = Review(appeal_id=appeal.id, scope="appellant", reason="a mistake")
        review_decision(site.workspace, review, by=Actor("mo", "moderator"), now=now())
    else:
        different(site)
    run_scan(site.workspace)
    assert [case.unsupported for case in queue(site.workspace) if "new" in case.accounts] == [True]


@pytest.mark.slow
@pytest.mark.parametrize(("days_kept", "cases"), [(730, 1), (0, 0)])
def test_a_return_is_seen_for_as_long_as_the_old_account_keeps_its_aliases(site, days_kept, cases):
    site.sanction()
    run_scan(site.workspace)
    privacy = PrivacySettings(keep_addresses_days=1, keep_sanctioned_aliases_days=days_kept)
    assert erase_expired(site.workspace.db, privacy, now()).seats == 1
    site.play(seat("new"), hours=1)
    assert len(site.returns()) == cases


def test_an_identity_gives_a_return_on_any_device_unless_it_is_a_placeholder(site):
    site.play(seat("old", identity="kim"), seat("other", device="pc", identity="none"))
    site.sanction(accounts=["old", "other"])
    site.play({"account": "new", "identity": "kim"}, hours=1)
    site.play(*({"account": f"p{i}", "identity": "none"} for i in range(21)), hours=1)
    assert site.returns() == [["new", "old"]]
