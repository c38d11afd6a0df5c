"""What making or reversing a decision does: to the ratings, and for the site to carry out."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import ACTIONS, REMOVALS
from fairplay.moderation.cases.decided import Decision, settle_flags, standing_decisions
from fairplay.moderation.decisions import feed
from fairplay.moderation.decisions.adjustments import (
    adjustments_of,
    after_all,
    read_lines,
    write_lines,
)
from fairplay.moderation.decisions.feed import PlannedAction, plan_action
from fairplay.moderation.decisions.rating_lines import (
    annulling_lines,
    players_moved,
    reversing_lines,
)
from fairplay.moderation.decisions.refolding import RatingChange, Refolder, rating_rows
from fairplay.moderation.seating import games_of
from fairplay.rating.elo import Adjustments, DatedLine, Ratings
from fairplay.store.prepared import digest_of
from fairplay.store.scans import replace_ratings


class AccountStanding(NamedTuple):
    status: Literal["active", "suspended", "removed"]
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Effects:
    changes: list[RatingChange]
    actions: list[PlannedAction]
    lines: list[DatedLine]
    scan: int
    ratings: Ratings | None  # For that scan to show, if they differ.

    def digest(self, *more: object) -> str:
        """Of all that a preview shows of them, and as finely."""
        told = [
            (o.type, o.account, [f"{v:.1f}" if type(v) is float else v for v in o.details.values()])
            for o in self.actions
        ]
        return digest_of(json.dumps([told, *more], default=str))


def standing_of(account: str, standing: Iterable[Decision], now: datetime) -> AccountStanding:
    own = [decision for decision in standing if account in decision.sanctions]
    if any(each.sanctions[account] in REMOVALS for each in own):
        return AccountStanding("removed")
    ends = (each.terms.until for each in own if ACTIONS[each.sanctions[account]].suspends)
    until = max(filter(None, ends), default=now)
    return AccountStanding("suspended", until) if until > now else AccountStanding("active")


def effects_of_making(
    tx: Connection, refolder: Refolder, decision: Decision, offences: Mapping[str, Sequence[str]]
) -> Effects:
    """``offences`` are the kinds that each sanctioned account is accused of."""
    terms, basis = decision.terms, refolder.basis(tx)
    others, written = standing_decisions(tx), read_lines(tx)
    standing, lines, changes = [*others, decision], [], []
    before = adjustments_of(others, written)
    if terms.annulled or terms.primary:
        rate = refolder.rater(tx, terms.annulled)
        lines = annulling_lines(rate, decision, standing, written, rate.today(decision.at))
        after = adjustments_of(standing, [*written, *lines])
        changes = rate.changes(before, after, players_moved(rate, decision, None, lines))

    def sanction(type: str, account: str, **details: object) -> PlannedAction:
        said = message(f"action.{type}_for", offence=_offence(offences[account]), **details)
        return PlannedAction(type, account, said, details)

    until = {"until": _iso(terms.until)} if terms.until else {}
    actions = [
        sanction(v, name, **until) for name, v in terms.sanctions.items() if name != terms.primary
    ]
    if primary := terms.primary:
        for game in games_of(tx, primary):
            # A table that ended while this was being decided has moved it on from the start.
            folded = (c.after for c in changes if (c.game, c.account) == (game, primary))
            rating = next(folded, terms.lower.get(game, float(basis.rating.start)))
            actions.append(sanction("set_rating", primary, game=game, rating=rating))
    actions += _adjustments((c for c in changes if c.account != primary), "annulled")
    shown = _shown(tx, refolder, before, adjustments_of(standing, [*written, *lines]))
    return Effects(changes, actions, lines, basis.scan, shown)


def effects_of_reversing(
    tx: Connection, refolder: Refolder, decision: Decision, alone: str | None, now: datetime
) -> Effects:
    """For everyone, or for one account ``alone``."""
    terms, accounts = decision.terms, None if alone is None else [alone]
    held, written = standing_decisions(tx), read_lines(tx)
    standing, lines, changes = [each for each in held if each.id != decision.id], [], []
    if alone is not None:
        standing.insert(held.index(decision), replace(decision, lifted=[*decision.lifted, alone]))
    before = adjustments_of(held, written)
    if terms.annulled or terms.primary:
        moved = {line.account for line in written if line.decision_id == decision.id}
        rate = refolder.rater(tx, terms.annulled, moved.union(terms.sanctions))
        at = rate.today(after_all(before, now))
        lines = reversing_lines(rate, decision, accounts, standing, written, at)
        players = players_moved(rate, decision, accounts, written)
        players.update(rate.ledger.numbers([(line.game, line.account) for line in lines]))
        changes = rate.changes(before, adjustments_of(standing, [*written, *lines]), players)
        changes = [each for each in changes if each.after != each.before]
    lifted = {name: verb for name, verb in decision.sanctions.items() if alone in (None, name)}
    actions = [*_restorations(lifted, standing, now), *_adjustments(changes, "reversed")]
    shown = _shown(tx, refolder, before, adjustments_of(standing, [*written, *lines]))
    return Effects(changes, actions, lines, refolder.basis(tx).scan, shown)


def apply_effects(tx: Connection, case_id: int, effects: Effects, now: datetime) -> None:
    """The decision itself must be written first."""
    write_lines(tx, effects.lines)
    if effects.ratings:
        replace_ratings(tx, effects.scan, rating_rows(effects.ratings))
    settle_flags(tx)
    feed.send(tx, case_id, effects.actions, now)


def _offence(kinds: Sequence[str]) -> list[Message]:
    named = [kind for kind in kinds if kind != "other"]
    return [message(f"offence.{kind}") for kind in named or ["other"]]


def _shown(
    tx: Connection, refolder: Refolder, before: Adjustments, after: Adjustments
) -> Ratings | None:
    return refolder.rater(tx)(after) if before != after and refolder.basis(tx).scan else None


def _restorations(
    lifted: Mapping[str, str], standing: list[Decision], now: datetime
) -> Iterator[PlannedAction]:
    """Lift each sanction, but not what another decision still imposes."""
    for account, verb in lifted.items():
        left = standing_of(account, standing, now)
        if (undoing := ACTIONS[verb].undone_by) and undoing != "restore":
            yield plan_action(undoing, account)
        elif undoing and left.status != "removed":
            yield plan_action(undoing, account)
            if left.until:
                yield plan_action("suspend", account, "still_suspended", until=_iso(left.until))


def _iso(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")


def _adjustments(changes: Iterable[RatingChange], wording: str) -> list[PlannedAction]:
    return [
        plan_action("adjust_rating", c.account, wording, game=c.game, delta=c.delta)
        for c in changes
        if c.after != c.before
    ]
