"""This module turns stored decisions into the adjustments that Elo applies to ratings."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import Connection, insert, select

from fairplay.core.policy import ACTIONS, REMOVALS
from fairplay.moderation.cases.decided import Decision, read_decisions
from fairplay.rating.elo import Adjustments, DatedLine, Reset
from fairplay.records.times import from_microseconds, to_microseconds
from fairplay.store.case_schema import STANDING, decisions, rating_lines, sanctions
from fairplay.store.time_type import unconverted


def read_adjustments(tx: Connection) -> Adjustments:
    """Read the rating changes, and the standing decisions that reset or remove an account."""
    kinds = [kind for kind, rules in ACTIONS.items() if rules.resets or kind in REMOVALS]
    moving = select(sanctions.c.decision_id).where(sanctions.c.kind.in_(kinds))
    return adjustments_of(read_decisions(tx, STANDING, decisions.c.id.in_(moving)), read_lines(tx))


def read_lines(tx: Connection) -> list[DatedLine]:
    """Read every dated change of rating. Its time stays in microseconds, as the ledger's do."""
    query = select(*(unconverted(rating_lines.c[name]) for name in DatedLine._fields))
    return list(map(DatedLine._make, tx.execute(query.order_by(rating_lines.c.id))))


def write_lines(tx: Connection, lines: Sequence[DatedLine]) -> None:
    if lines:
        rows = [line._asdict() | {"at": from_microseconds(line.at)} for line in lines]
        tx.execute(insert(rating_lines), rows)


def next_decision_time(adjustments: Adjustments, now: datetime) -> datetime:
    """Return the date for a new decision: now, or else just after the latest adjustment.

    Requests may commit in another order than they began, so ``now`` can be too early.
    """
    dates = [*(each.at for each in adjustments.resets), *(each.at for each in adjustments.lines)]
    return max(now, from_microseconds(max(dates, default=0) + 1))


def adjustments_of(standing: Iterable[Decision], lines: Iterable[DatedLine]) -> Adjustments:
    """Combine the resets and removals of the standing decisions with these rating changes.

    Today's ratings need every stored `DatedLine`, because a reversal adds lines and deletes none.
    """
    resets, removed = set(), set[str]()
    for decision in standing:
        primary = decision.terms.primary
        if primary and decision.punishes(primary):
            resets.add(reset_of(decision, primary))
        removed.update(name for name, action in decision.sanctions.items() if action in REMOVALS)
    return Adjustments(frozenset(resets), frozenset(removed), tuple(lines))


def standing_lines(standing: Iterable[Decision], lines: Iterable[DatedLine]) -> list[DatedLine]:
    """Return the rating changes of the standing annulments, except for successful appellants."""
    lifted = {decision.id: decision.lifted for decision in standing}
    annulling = (line for line in lines if line.kind == "annulment" and line.decision_id in lifted)
    return [line for line in annulling if line.account not in lifted[line.decision_id]]


def reset_of(decision: Decision, primary: str) -> Reset:
    lower = tuple(sorted(decision.terms.lower.items()))
    return Reset(to_microseconds(decision.at), primary, decision.case_id, lower)
