"""What making or reversing a decision does: to the ratings, and for the site to carry out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from fairplay._moderation import feed
from fairplay._moderation.feed import Order, order
from fairplay._moderation.refolding import RatingChange, Refolder, changes_under, rating_rows
from fairplay._moderation.seating import games_of
from fairplay._moderation.verdicts import Decision, Terms, adjustments_of, settle_flags
from fairplay._rating.elo import Adjustments, Ratings
from fairplay._store.scans import replace_ratings


class Standing(NamedTuple):
    status: Literal["active", "suspended", "removed"]
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Effects:
    changes: list[RatingChange]
    orders: list[Order]
    scan: int
    ratings: Ratings | None  # For that scan to show, if they differ.


def standing_of(account: str, standing: Iterable[Decision], now: datetime) -> Standing:
    own = [decision.terms for decision in standing if account in decision.terms.sanctions]
    if any(terms.sanctions[account] == "remove" for terms in own):
        return Standing("removed")
    until = max((terms.until for terms in own if terms.until), default=now)
    return Standing("suspended", until) if until > now else Standing("active")


def effects_of_making(
    tx: Connection, refolder: Refolder, decision: Decision, others: list[Decision]
) -> Effects:
    terms, basis = decision.terms, refolder.basis(tx)
    before, after = adjustments_of(others), adjustments_of([*others, decision])
    changes = _changes(tx, refolder, terms, before, after, None)
    orders = [
        _suspension(account, terms.until) if terms.until else order(verb, account)
        for account, verb in terms.sanctions.items()
        if verb != "reset"
    ]
    if primary := terms.primary:
        for game in games_of(tx, primary):
            # A table dated after the decision has already moved the rating on from the start.
            folded = (c.after for c in changes if (c.game, c.account) == (game, primary))
            rating = next(folded, terms.lower.get(game, float(basis.rating.start)))
            orders.append(order("set_rating", primary, game=game, rating=rating))
    orders += _adjustments((c for c in changes if c.account != primary), "annulled")
    return Effects(changes, orders, basis.scan, _shown(tx, refolder, before, after))


def effects_of_reversing(
    tx: Connection, refolder: Refolder, decision: Decision, others: list[Decision], now: datetime
) -> Effects:
    terms = decision.terms
    before, after = adjustments_of([*others, decision]), adjustments_of(others)
    changes = _changes(tx, refolder, terms, before, after, terms.primary)
    orders = [*_restorations(terms, others, now), *_adjustments(changes, "reversed")]
    return Effects(changes, orders, refolder.basis(tx).scan, _shown(tx, refolder, before, after))


def apply_effects(tx: Connection, case_id: int, effects: Effects, now: datetime) -> None:
    """The verdict itself must be written first."""
    if effects.ratings:
        replace_ratings(tx, effects.scan, rating_rows(effects.ratings))
    settle_flags(tx)
    feed.send(tx, case_id, effects.orders, now)


def _changes(
    tx: Connection,
    refolder: Refolder,
    terms: Terms,
    before: Adjustments,
    after: Adjustments,
    restored: str | None,
) -> list[RatingChange]:
    if not terms.annulled and not terms.primary:
        return []
    # The site's own ratings include tables that no scan has seen, so its deltas must too.
    stored = refolder.is_behind(tx, terms.annulled, restored)
    folds = (refolder.ratings(tx, adjustments, stored=stored) for adjustments in (before, after))
    return changes_under(terms, *folds)


def _shown(
    tx: Connection, refolder: Refolder, before: Adjustments, after: Adjustments
) -> Ratings | None:
    return refolder.ratings(tx, after) if before != after and refolder.basis(tx).scan else None


def _restorations(terms: Terms, others: list[Decision], now: datetime) -> Iterator[Order]:
    """Lift each sanction, but not what another decision still imposes."""
    for account, verb in terms.sanctions.items():
        left = standing_of(account, others, now)
        if verb == "warn":
            yield order("withdraw_warning", account)
        elif verb != "reset" and left.status != "removed":
            yield order("restore", account)
            if left.until:
                yield _suspension(account, left.until)


def _suspension(account: str, until: datetime) -> Order:
    return order("suspend", account, until=until.isoformat().replace("+00:00", "Z"))


def _adjustments(changes: Iterable[RatingChange], wording: str) -> list[Order]:
    return [
        order("adjust_rating", c.account, wording, game=c.game, delta=c.after - c.before)
        for c in changes
        if c.after != c.before
    ]
