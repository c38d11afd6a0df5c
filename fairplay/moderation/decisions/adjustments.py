"""What the decisions, taken together, do to the fold of ratings."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import Connection, insert, select

from fairplay.core.policy import REMOVALS
from fairplay.moderation.cases.decided import Decision, standing_decisions
from fairplay.rating.elo import Adjustments, Annulment, DatedLine, Reset
from fairplay.records.times import from_microseconds, to_microseconds
from fairplay.store.case_schema import rating_lines


def read_adjustments(tx: Connection) -> Adjustments:
    return adjustments_of(standing_decisions(tx), read_lines(tx))


def read_lines(tx: Connection) -> list[DatedLine]:
    query = select(*(rating_lines.c[name] for name in DatedLine._fields))
    return list(map(DatedLine._make, tx.execute(query.order_by(rating_lines.c.id))))


def write_lines(tx: Connection, lines: Sequence[DatedLine]) -> None:
    if lines:
        tx.execute(insert(rating_lines), [line._asdict() for line in lines])


def after_all(adjustments: Adjustments, now: datetime) -> datetime:
    """The date for a new decision. Requests may commit in another order than they began."""
    dates = [*(each.at for each in adjustments.resets), *(each.at for each in adjustments.lines)]
    return max(now, from_microseconds(max(dates, default=0) + 1))


def adjustments_of(standing: Iterable[Decision], lines: Iterable[DatedLine]) -> Adjustments:
    """What has happened to ratings. A reversal adds lines, and takes none away."""
    resets, annulments, removed = set(), set(), set[str]()
    for decision in standing:
        terms = decision.terms
        if terms.primary and terms.primary in decision.sanctions:
            resets.add(reset_of(decision, terms.primary))
        if terms.annulled and not terms.dated_lines:
            annulments.add(Annulment(frozenset(terms.annulled), frozenset(terms.sanctions)))
        removed.update(name for name, verb in decision.sanctions.items() if verb in REMOVALS)
    return Adjustments(frozenset(resets), frozenset(annulments), frozenset(removed), tuple(lines))


def without_reversed(standing: Sequence[Decision], lines: Iterable[DatedLine]) -> Adjustments:
    """What would have happened, had all that was reversed never been decided."""
    annulments = frozenset(
        Annulment(frozenset(d.terms.annulled), frozenset(d.sanctions), frozenset(d.lifted))
        for d in standing
        if d.terms.annulled and not d.terms.dated_lines
    )
    return adjustments_of(standing, standing_lines(standing, lines))._replace(annulments=annulments)


def standing_lines(standing: Iterable[Decision], lines: Iterable[DatedLine]) -> list[DatedLine]:
    lifted = {decision.id: decision.lifted for decision in standing}
    annulling = (line for line in lines if line.kind == "annulment" and line.decision_id in lifted)
    return [line for line in annulling if line.account not in lifted[line.decision_id]]


def reset_of(decision: Decision, primary: str) -> Reset:
    lower = tuple(sorted(decision.terms.lower.items()))
    return Reset(to_microseconds(decision.at), primary, decision.case_id, lower)
