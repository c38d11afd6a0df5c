"""This module works out what making or reversing a decision does to ratings and to the feed."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from fairplay.core.messages.catalog import message
from fairplay.core.policy import ACTIONS, REMOVALS
from fairplay.moderation.cases.decided import Decision, settle_flags, standing_decisions
from fairplay.moderation.decisions import feed
from fairplay.moderation.decisions.adjustments import (
    adjustments_of,
    next_decision_time,
    read_lines,
    write_lines,
)
from fairplay.moderation.decisions.feed import PlannedAction, plan_action
from fairplay.moderation.decisions.rating_lines import (
    annulling_lines,
    overlapping_annulments,
    players_moved,
    players_named,
    reversing_lines,
    withdrawing_lines,
)
from fairplay.moderation.decisions.refunds import refund_actions
from fairplay.moderation.decisions.rerating import RatingChange, Rerater, rating_rows
from fairplay.moderation.seating import games_of
from fairplay.rating.elo import Adjustments, DatedLine, Ratings
from fairplay.store.prepared import digest_of
from fairplay.store.scans import replace_ratings

AccountStatus = Literal["active", "suspended", "removed"]


class AccountStanding(NamedTuple):
    status: AccountStatus
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Effects:
    """Everything that a decision or a reversal changes. `apply_effects` stores it."""

    changes: list[RatingChange]
    actions: list[PlannedAction]
    lines: list[DatedLine]
    scan: int  # The id of the published scan, or 0.
    ratings: Ratings | None  # The new ratings for that scan to show, or None if they stay.

    def digest(self, *more: object) -> str:
        """Return a digest of the actions and of ``more``. Amounts are rounded as in a preview."""

        def rounded(details: Mapping[str, object]) -> list[object]:
            return [f"{each:.1f}" if type(each) is float else each for each in details.values()]

        actions = [(each.type, each.account, rounded(each.details)) for each in self.actions]
        return digest_of(json.dumps([actions, *more], default=str))


def standing_of(account: str, standing: Iterable[Decision], now: datetime) -> AccountStanding:
    """Return whether the standing decisions leave an account active, suspended or removed."""
    own = [decision for decision in standing if decision.punishes(account)]
    if any(each.sanctions[account] in REMOVALS for each in own):
        return AccountStanding("removed")
    ends = (each.terms.until for each in own if ACTIONS[each.sanctions[account]].suspends)
    until = max(filter(None, ends), default=now)
    return AccountStanding("suspended", until) if until > now else AccountStanding("active")


def effects_of_making(tx: Connection, rerater: Rerater, decision: Decision) -> Effects:
    """Return the effects of a new decision."""
    terms, inputs = decision.terms, rerater.scan_inputs(tx)
    others, written = standing_decisions(tx), read_lines(tx)
    standing, before = [*others, decision], adjustments_of(others, written)
    lines, changes = list[DatedLine](), list[RatingChange]()
    tables = _tables_to_rate(decision, others)
    if tables or terms.primary:
        rate = rerater.rater(tx, tables)
        at = rate.today(decision.at)
        lines += withdrawing_lines(rate, decision, standing, written, at)
        lines += annulling_lines(rate, decision, standing, [*written, *lines], at)
        players = players_moved(rate, decision, None, lines) | players_named(rate, lines)
        changes = rate.changes(before, adjustments_of(standing, [*written, *lines]), players)

    def sanction(type: str, account: str, **details: object) -> PlannedAction:
        offence = [message(f"offence.{kind}") for kind in terms.offences[account]]
        said = message(f"action.{type}_for", offence=offence, **details)
        return PlannedAction(type, account, said, details)

    until = {"until": _iso(terms.until)} if terms.until else {}
    primary = terms.primary
    actions = [
        sanction(action, account, **until)
        for account, action in terms.sanctions.items()
        if account != primary
    ]
    if primary:
        # A table that ended while the decision was made has already moved the reset rating.
        after_reset = {each.game: each.after for each in changes if each.account == primary}
        for game in games_of(tx, primary):
            rating = after_reset.get(game, terms.lower.get(game, float(inputs.rating.start)))
            actions.append(sanction("set_rating", primary, game=game, rating=rating))
    wording = "annulled" if terms.annulled else "repayment_withdrawn"
    actions += _rating_actions((each for each in changes if each.account != primary), wording)
    actions += refund_actions(terms.refund)
    ratings = _new_ratings(tx, rerater, before, adjustments_of(standing, [*written, *lines]))
    return Effects(changes, actions, lines, inputs.scan, ratings)


def ratings_below_start(
    tx: Connection, rerater: Rerater, decision: Decision, primary: str
) -> dict[str, float]:
    """Return, by game, the ratings of the account ``primary`` that a reset would raise.

    The ratings exclude the repayments that this decision takes back. Otherwise the account would
    keep those repayments.
    """
    others, written = standing_decisions(tx), read_lines(tx)
    rate = rerater.rater(tx, _tables_to_rate(decision, others), [primary])
    without_reset = replace(decision, terms=replace(decision.terms, sanctions={primary: "warn"}))
    standing, at = [*others, without_reset], rate.today(decision.at)
    withdrawn = withdrawing_lines(rate, without_reset, standing, written, at)
    rating = rate(adjustments_of(others, [*written, *withdrawn])).rating
    start = rerater.scan_inputs(tx).rating.start
    players = (player for player in rate.ledger.players_of(primary) if rating[player] < start)
    return {rate.ledger.games[player]: float(rating[player]) for player in players}


def effects_of_reversing(
    tx: Connection, rerater: Rerater, decision: Decision, alone: str | None, now: datetime
) -> Effects:
    """Return the effects of reversing a decision.

    If ``alone`` names an account, the decision is reversed only for that account. If it is None,
    the decision is reversed for everyone.
    """
    terms, accounts = decision.terms, None if alone is None else [alone]
    held, written = standing_decisions(tx), read_lines(tx)
    standing, before = (
        [each for each in held if each.id != decision.id],
        adjustments_of(held, written),
    )
    if alone is not None:
        standing.insert(held.index(decision), replace(decision, lifted=[*decision.lifted, alone]))
    lines, changes = list[DatedLine](), list[RatingChange]()
    tables = _tables_to_rate(decision, held)
    if tables or terms.primary:
        moved = {line.account for line in written if line.decision_id == decision.id}
        rate = rerater.rater(tx, tables, moved.union(terms.sanctions))
        at = rate.today(next_decision_time(before, now))
        lines = reversing_lines(rate, decision, accounts, standing, written, at)
        players = players_moved(rate, decision, accounts, written) | players_named(rate, lines)
        changes = rate.changes(before, adjustments_of(standing, [*written, *lines]), players)
        changes = [each for each in changes if each.after != each.before]
    lifted = {name: action for name, action in decision.sanctions.items() if alone in (None, name)}
    actions = [*_restorations(lifted, standing, now), *_rating_actions(changes, "reversed")]
    ratings = _new_ratings(tx, rerater, before, adjustments_of(standing, [*written, *lines]))
    return Effects(changes, actions, lines, rerater.scan_inputs(tx).scan, ratings)


def apply_effects(tx: Connection, case_id: int, effects: Effects, now: datetime) -> None:
    """Store the effects. The caller must have stored the decision or the reversal first."""
    write_lines(tx, effects.lines)
    if effects.ratings:
        replace_ratings(tx, effects.scan, rating_rows(effects.ratings))
    settle_flags(tx)
    feed.send(tx, case_id, effects.actions, now)


def _tables_to_rate(decision: Decision, standing: Sequence[Decision]) -> list[str]:
    """Return the tables of this decision's annulment, and of the annulments that it affects."""
    involved = [decision, *overlapping_annulments(decision, standing)]
    return [table for each in involved for table in each.terms.annulled]


def _new_ratings(
    tx: Connection, rerater: Rerater, before: Adjustments, after: Adjustments
) -> Ratings | None:
    """Return the ratings for the published scan to show, or None if nothing needs to change."""
    return rerater.rater(tx)(after) if before != after and rerater.scan_inputs(tx).scan else None


def _restorations(
    lifted: Mapping[str, str], standing: list[Decision], now: datetime
) -> Iterator[PlannedAction]:
    """Yield the actions that lift these sanctions, except what another decision still imposes."""
    for account, action in lifted.items():
        remaining = standing_of(account, standing, now)
        if (undoing := ACTIONS[action].undone_by) and undoing != "restore":
            yield plan_action(undoing, account)
        elif undoing and remaining.status != "removed":
            yield plan_action(undoing, account)
            if remaining.until:
                until = _iso(remaining.until)
                yield plan_action("suspend", account, "still_suspended", until=until)


def _iso(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")


def _rating_actions(changes: Iterable[RatingChange], wording: str) -> list[PlannedAction]:
    return [
        feed.plan_adjustment(each.account, wording, each.game, each.delta)
        for each in changes
        if each.after != each.before
    ]
