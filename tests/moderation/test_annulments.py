"""Annulments and reversals, beside a game server that knows only the action feed."""

from contextlib import suppress
from dataclasses import replace

import pytest
from pytest import approx

from fairplay.core.settings_loading import changed_settings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.reversals import Review, reverse_decision, review_decision
from fairplay.moderation.refusals import ConflictError, InvalidError
from fairplay.moderation.views.accounts import read_rating_history
from tests.moderation.stand_in import JUDGE, NAMES, Site
from tests.support import NOW, minute, results_table


@pytest.fixture
def site(sqlite_workspace):
    return Site(sqlite_workspace, 1)


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_table_that_is_imported_late_passes_a_reset_that_was_reversed(site):
    case = site.decide(["p0"], [], "reset", primary="p0")
    reverse_decision(site.workspace, case, "why", **site.acting())
    site.play(20, minute)
    assert site.ratings() == approx(site.without([]))


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_only_the_repayment_for_the_tables_of_the_offence_is_taken_back(site, thrown):
    site.decide(["p0"], thrown[:2])
    site.decide(["p0"], thrown)
    site.decide(["p1"], thrown[:4], annul=False)
    assert site.ratings()["p1"] == approx(site.without(thrown[4:])["p1"])
    site.decide(["p0"], thrown)  # Annulling the tables again does not repay them again.
    assert site.ratings()["p1"] == approx(site.without(thrown[4:])["p1"])
    site.follow_feed()


@pytest.mark.slow
def test_a_repayment_that_was_taken_back_is_not_taken_again_by_a_reversal(site, thrown):
    before = site.ratings()
    annulment = site.decide(["p0"], thrown)
    site.decide(["p1"], thrown, annul=False)
    reverse_decision(site.workspace, annulment, "why", **site.acting(JUDGE))
    assert site.ratings() == approx(before)


@pytest.mark.slow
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


@pytest.mark.slow
def test_an_account_that_was_sanctioned_first_is_repaid_only_if_that_is_reversed(site, thrown):
    before = site.ratings()
    case = site.decide(["p1"], thrown, annul=False)
    site.decide(["p0"], thrown)
    assert site.ratings()["p1"] == before["p1"]
    reverse_decision(site.workspace, case, "why", **site.acting(JUDGE))
    assert site.ratings()["p1"] == approx(site.without(thrown)["p1"])


@pytest.mark.slow
def test_a_reset_that_may_not_raise_a_rating_does_not_keep_the_repayment(site, thrown):
    settings = changed_settings(site.workspace.settings, {"moderation.reset_never_raises": True})
    site.workspace, before = replace(site.workspace, settings=settings), site.ratings()["p1"]
    site.decide(["p0"], thrown)
    site.decide(["p1"], thrown, "reset", primary="p1")
    assert site.ratings()["p1"] == approx(before)
    assert before < 1500


@pytest.mark.slow
def test_a_suspect_that_is_left_unsanctioned_is_repaid_only_on_request(site, thrown):
    before = site.ratings()
    site.decide(["p0", "p1"], thrown, sanctioned=["p0"])
    site.decide(["p0"], thrown)
    assert site.ratings()["p1"] == before["p1"]
    site.decide(["p0", "p1"], thrown, sanctioned=["p0"], repay=["p1"])
    assert site.ratings()["p1"] == approx(site.without(thrown)["p1"])
    site.follow_feed()


@pytest.mark.slow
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
