"""Annulments and reversals, beside a game server that knows only the action feed."""

import random
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest
from pytest import approx

from fairplay.core.settings import changed_settings
from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.decided import standing_decisions
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.deciding import decide_case, preview_decision
from fairplay.moderation.decisions.feed import list_actions
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import Review, reverse_decision, review_decision
from fairplay.moderation.pages import PageRequest
from fairplay.moderation.refusals import ConflictError, InvalidError
from fairplay.moderation.views.accounts import current_ratings, read_rating_history
from fairplay.moderation.views.findings import list_ratings
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.database import reading
from tests.support import NOW, import_records, minute, results_table

NAMES = [f"p{number}" for number in range(14)]
JUDGE = Actor("judge", Role.ADMIN)


def elo(records):
    """The default Elo, written out afresh."""
    ratings, played = dict.fromkeys(NAMES, 1500.0), dict.fromkeys(NAMES, 0)
    for record in records:
        names, before = [seat["account"] for seat in record["seats"]], dict(ratings)
        for place, name in enumerate(names):
            k = 60 if played[name] < 10 else 40 if played[name] < 20 else 20
            for other_place, other in enumerate(names):
                expected = 1 / (1 + 10 ** ((before[other] - before[name]) / 400))
                if other != name:
                    weight = len(names) / 2 / (len(names) - 1)
                    ratings[name] += k * weight * ((place < other_place) - expected)
            played[name] += 1
    return ratings


class Site:
    def __init__(self, workspace, seed):
        self.workspace, self.dice = workspace, random.Random(seed)
        self.clock = (NOW + timedelta(hours=hour) for hour in count())
        self.records, self.read = [], 0
        self.play(120, minute)

    def play(self, tables, time):
        for number in range(len(self.records), len(self.records) + tables):
            seated = self.dice.sample(NAMES, self.dice.randint(2, 4))
            self.records.append(results_table(f"t{number}", seated, ended_at=time(number)))
        import_records(self.workspace, self.records)
        run_scan(self.workspace)
        self.live = self.ratings()

    def play_on(self, tables):
        self.play(tables, lambda number: next(self.clock).isoformat())

    def acting(self, by=OPERATOR):
        return {"by": by, "now": next(self.clock)}

    def ratings(self):
        folded = current_ratings(self.workspace, by=OPERATOR)
        return dict(zip(folded.ledger.accounts, folded.rating.tolist(), strict=True))

    def tables_of(self, *accounts):
        seated = {r["table_id"]: {seat["account"] for seat in r["seats"]} for r in self.records}
        return [table for table, names in seated.items() if names.intersection(accounts)]

    def without(self, tables):
        return elo(record for record in self.records if record["table_id"] not in tables)

    def decide(self, accounts, tables, action="warn", sanctioned=None, annul=True, **terms):
        opening = {"tables": tables, "always_join": True}
        case = open_case_by_hand(self.workspace, accounts, "why", **opening, **self.acting())
        annul = annul and bool(tables)
        asked = DecisionRequest(
            action,
            "why",
            sanctioned or accounts,
            annul=annul,
            tables=tables if annul else None,
            **terms,
        )
        shown = preview_decision(self.workspace, case, asked, **self.acting())
        before = self.ratings()
        decide_case(self.workspace, case, asked, **self.acting())
        assert self.ratings() == before | {c.account: c.after for c in shown.changes}
        return case

    def standing(self):
        with reading(self.workspace.db) as tx:
            return standing_decisions(tx)

    def follow_feed(self):
        for action in list_actions(
            self.workspace, PageRequest(10_000, self.read), by=OPERATOR
        ).items:
            self.read = action.id
            if action.type == "set_rating":
                self.live[action.account] = action.details["rating"]
            elif action.type == "adjust_rating":
                self.live[action.account] += action.details["delta"]
        assert self.live == approx(self.ratings())
        shown = list_ratings(self.workspace, by=OPERATOR).items
        assert [row.rating for row in shown] == approx([self.live[row.account] for row in shown])

    def do_anything(self):
        dice, standing = self.dice, self.standing()
        if standing and dice.random() < 0.4:
            decision = dice.choice(standing)
            if dice.random() < 0.5:
                return reverse_decision(
                    self.workspace, decision.case_id, "why", **self.acting(JUDGE)
                )
            who = dice.choice([*decision.sanctions])
            appeal = file_appeal(self.workspace, who, decision.case_id, "no", **self.acting())
            review = Review(appeal_id=appeal.id, scope="appellant", reason="why")
            return review_decision(self.workspace, review, **self.acting(JUDGE))
        accounts = dice.sample(NAMES[:6], 2)
        tables = dice.sample(self.tables_of(*accounts), dice.choice([0, 10, 25]))
        if dice.random() < 0.3:
            reset = {"primary": accounts[0], "secondaries": accounts[1:]}
            return self.decide(accounts, tables, "reset", **reset)
        sanctioned = accounts[: dice.choice([1, 2])]
        return self.decide(accounts, tables, sanctioned=sanctioned, annul=dice.random() < 0.8)


@pytest.fixture
def site(sqlite_workspace):
    return Site(sqlite_workspace, 1)


def test_outsiders_get_what_they_would_have_more_and_nobody_else_moves(site):
    before, tables = site.ratings(), site.tables_of("p0")[:6]
    assert before == approx(site.without([]))
    would_have = site.without(tables)
    seated = {name for name in NAMES if set(site.tables_of(name)) & set(tables)}
    case = site.decide(["p0"], tables)
    expected = before | {name: max(before[name], would_have[name]) for name in seated}
    assert site.ratings() == approx(expected | {"p0": min(before["p0"], would_have["p0"])})
    repaid = [name for name in seated - {"p0"} if would_have[name] > before[name]]
    assert 0 < len(repaid) < len(seated) - 1 < len(NAMES) - 1
    line = read_rating_history(site.workspace, repaid[0], by=OPERATOR)[-1]
    assert (line.kind, line.case_id, line.ended_at > NOW) == ("annulment", case, True)


def test_tables_that_are_annulled_again_are_not_paid_for_again(site):
    before, tables = site.ratings(), site.tables_of("p0")
    site.decide(["p0"], tables[:10])
    once = site.ratings()
    site.decide(["p0"], tables[:10])
    assert site.ratings() == once
    site.decide(["p0"], tables)
    would_have = site.without(tables)
    for name in NAMES[1:]:
        assert site.ratings()[name] == approx(max(once[name], would_have[name], before[name]))


def test_a_reversal_after_more_play_is_exact_and_costs_no_bystander(site):
    before = site.ratings()
    best = max(NAMES, key=before.get)
    case = site.decide([best], site.tables_of(best)[:4], "reset", primary=best)
    moved = {name for name, rating in site.ratings().items() if rating != before[name]}
    site.follow_feed()
    site.play_on(60)
    played_on, never_decided = site.ratings(), site.without([])
    reverse_decision(site.workspace, case, "why", **site.acting())
    repaid = {name for name in NAMES if never_decided[name] > played_on[name] + 0.05}
    assert repaid - moved
    assert site.ratings() == approx(played_on | {n: never_decided[n] for n in moved | repaid})
    site.follow_feed()


def test_a_table_that_is_imported_late_passes_a_reset_that_was_reversed(site):
    case = site.decide(["p0"], [], "reset", primary="p0")
    reverse_decision(site.workspace, case, "why", **site.acting())
    site.play(20, minute)
    assert site.ratings() == approx(site.without([]))


def test_reversing_a_reset_does_not_give_back_what_a_later_case_annulled(site):
    best = max(NAMES, key=site.ratings().get)
    tables = [r["table_id"] for r in site.records if r["seats"][0]["account"] == best]
    reset = site.decide([best], [], "reset", primary=best)
    site.decide([best], tables)
    reverse_decision(site.workspace, reset, "why", **site.acting())
    assert site.ratings()[best] == approx(site.without(tables)[best])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_site_keeps_in_step_and_no_bystander_loses_in_any_sequence(workspace, seed):
    site = Site(workspace, seed + 10 * (workspace.db.dialect.name == "sqlite"))
    originals = site.ratings()
    for _ in range(25):
        with suppress(ConflictError):
            site.do_anything()
        site.follow_feed()
        sanctioned = {name for decision in site.standing() for name in decision.sanctions}
        assert [n for n in set(NAMES) - sanctioned if site.live[n] < originals[n] - 1e-6] == []
    assert site.live != approx(originals)
    for decision in site.dice.sample(site.standing(), len(site.standing())):
        reverse_decision(site.workspace, decision.case_id, "why", **site.acting(JUDGE))
    site.follow_feed()
    assert site.live == approx(originals)


@pytest.mark.slow
def test_the_site_keeps_in_step_while_people_play_on(site):
    for _ in range(5):
        for _ in range(4):
            site.do_anything()
            site.follow_feed()
        site.play_on(10)


def test_nor_does_reversing_two_resets_on_either_side_of_it(site):
    best = max(NAMES, key=site.ratings().get)
    tables = [r["table_id"] for r in site.records if r["seats"][0]["account"] == best]
    first = site.decide([best], [], "reset", primary=best)
    site.decide([best], tables)
    second = site.decide([best], [], "reset", primary=best)
    reverse_decision(site.workspace, first, "why", **site.acting())
    reverse_decision(site.workspace, second, "why", **site.acting())
    assert site.ratings()[best] == approx(site.without(tables)[best])


@pytest.fixture
def thrown(site):
    """Six new tables, which p1 and a true victim, p2, lose to p0."""
    for number in range(6):
        record = results_table(f"thrown{number}", ["p0", "p2", "p1"], ended_at=minute(500 + number))
        site.records.append(record)
    site.play(0, minute)
    return [record["table_id"] for record in site.records[-6:]]


@pytest.mark.parametrize("annul", [False, True])
@pytest.mark.parametrize("undo", ["reversal", "appeal"])
def test_a_sanction_takes_back_a_repayment_until_it_is_undone(site, thrown, annul, undo):
    before = site.ratings()
    site.decide(["p0"], thrown)
    repaid = site.ratings()
    assert repaid["p1"] > before["p1"] + 50
    case = site.decide(["p1", "p9"], thrown, annul=annul)
    assert site.ratings() == approx(repaid | {"p1": before["p1"]})
    site.follow_feed()
    if undo == "reversal":
        reverse_decision(site.workspace, case, "why", **site.acting(JUDGE))
    else:
        appeal = file_appeal(site.workspace, "p1", case, "no", **site.acting())
        review = Review(appeal_id=appeal.id, scope="appellant", reason="why")
        review_decision(site.workspace, review, **site.acting(JUDGE))
    assert site.ratings() == approx(repaid)
    site.follow_feed()


def test_only_the_repayment_for_the_tables_of_the_offence_is_taken_back(site, thrown):
    site.decide(["p0"], thrown[:2])
    site.decide(["p0"], thrown)
    site.decide(["p1"], thrown[:4], annul=False)
    assert site.ratings()["p1"] == approx(site.without(thrown[4:])["p1"])
    site.decide(["p0"], thrown)  # Annulling the tables again does not repay them again.
    assert site.ratings()["p1"] == approx(site.without(thrown[4:])["p1"])
    site.follow_feed()


def test_a_repayment_that_was_taken_back_is_not_taken_again_by_a_reversal(site, thrown):
    before = site.ratings()
    annulment = site.decide(["p0"], thrown)
    site.decide(["p1"], thrown, annul=False)
    reverse_decision(site.workspace, annulment, "why", **site.acting(JUDGE))
    assert site.ratings() == approx(before)


def test_a_repayment_is_taken_back_at_what_it_is_worth_after_more_play(site, thrown):
    site.decide(["p0"], thrown)
    site.follow_feed()
    site.play_on(40)
    repaid = site.ratings()["p1"]
    case = site.decide(["p1"], thrown, annul=False)
    assert repaid > site.ratings()["p1"] == approx(site.without([])["p1"])
    reverse_decision(site.workspace, case, "why", **site.acting(JUDGE))
    assert site.ratings()["p1"] == approx(repaid, abs=3)
    site.follow_feed()


def test_an_account_that_was_sanctioned_first_is_repaid_only_if_that_is_reversed(site, thrown):
    before = site.ratings()
    case = site.decide(["p1"], thrown, annul=False)
    site.decide(["p0"], thrown)
    assert site.ratings()["p1"] == before["p1"]
    reverse_decision(site.workspace, case, "why", **site.acting(JUDGE))
    assert site.ratings()["p1"] == approx(site.without(thrown)["p1"])


def test_a_reset_that_may_not_raise_a_rating_does_not_keep_the_repayment(site, thrown):
    settings = changed_settings(site.workspace.settings, {"moderation.reset_never_raises": True})
    site.workspace, before = replace(site.workspace, settings=settings), site.ratings()["p1"]
    site.decide(["p0"], thrown)
    site.decide(["p1"], thrown, "reset", primary="p1")
    assert site.ratings()["p1"] == approx(before)
    assert before < 1500


def test_a_suspect_that_is_left_unsanctioned_is_repaid_only_on_request(site, thrown):
    before = site.ratings()
    site.decide(["p0", "p1"], thrown, sanctioned=["p0"])
    site.decide(["p0"], thrown)
    assert site.ratings()["p1"] == before["p1"]
    site.decide(["p0", "p1"], thrown, sanctioned=["p0"], repay=["p1"])
    assert site.ratings()["p1"] == approx(site.without(thrown)["p1"])
    site.follow_feed()


@pytest.mark.parametrize(
    ("terms", "code"),
    [
        ({"repay": ["p0"]}, "repay_sanctioned"),
        ({"repay": ["p2"]}, "not_in_case"),
        ({"repay": ["p1"], "annul": False}, "repay_without_annul"),
    ],
)
def test_only_an_unsanctioned_suspect_of_an_annulment_can_be_repaid(site, thrown, terms, code):
    with pytest.raises(InvalidError) as refused:
        site.decide(["p0", "p1"], thrown, sanctioned=["p0"], **terms)
    assert refused.value.name == code
