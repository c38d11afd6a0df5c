"""Deciding a case. The decision, the ratings, the actions and the audit entry commit together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
from sqlalchemy import Connection, insert, select, update

from fairplay._messages.catalog import Message, message
from fairplay._moderation import audit
from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.cases import Case, find_case, require_open, workable_case
from fairplay._moderation.desk import Desk
from fairplay._moderation.effects import Effects, apply_effects, effects_of_making
from fairplay._moderation.feed import Order
from fairplay._moderation.refolding import RatingChange, Refolder, commit_verdict
from fairplay._moderation.rulings import Ruling, terms_of
from fairplay._moderation.texts import as_reason
from fairplay._moderation.verdicts import Decision, Terms, adjustments_of, standing_decisions
from fairplay._records.times import to_microseconds
from fairplay._store.case_schema import cases, decisions, sanctions
from fairplay._store.database import reading


@dataclass(frozen=True, slots=True)
class Preview:
    terms: Terms
    changes: list[RatingChange]
    actions: list[Order]
    warnings: list[Message]


def preview_decision(
    desk: Desk, case_id: int, ruling: Ruling, *, by: Actor, now: datetime
) -> Preview:
    """What `decide_case` would do now. Nothing is written, and no claim is needed."""
    by.require(Permission.MODERATE)
    with reading(desk.db) as tx:
        case = find_case(tx, case_id, now)
        require_open(case)
        decision, effects = _plan(tx, desk, Refolder(desk), case, ruling, by, now)
    terms = decision.terms
    warnings = [
        message("preview.raises", account=c.account, game=c.game, before=c.before, after=c.after)
        for c in effects.changes
        if c.account == terms.primary and c.after > c.before
    ]
    warnings += [
        message("preview.stays", account=terms.primary, game=game, rating=rating)
        for game, rating in terms.lower.items()
    ]
    if case.solo:
        warnings += _sandbagging_warnings(terms, effects.changes)
    return Preview(terms, effects.changes, effects.orders, warnings)


def decide_case(desk: Desk, case_id: int, ruling: Ruling, *, by: Actor, now: datetime) -> None:
    by.require(Permission.MODERATE)
    ruling = replace(ruling, reason=as_reason(ruling.reason))

    def plan(tx: Connection, refolder: Refolder) -> tuple[Decision, Effects]:
        case = workable_case(tx, desk, case_id, by, now)
        return _plan(tx, desk, refolder, case, ruling, by, now)

    def carry_out(tx: Connection, planned: tuple[Decision, Effects]) -> None:
        decision, effects = planned
        _record(tx, decision, by)
        apply_effects(tx, case_id, effects, now)

    commit_verdict(desk, plan, carry_out)


def _sandbagging_warnings(terms: Terms, changes: list[RatingChange]) -> Iterator[Message]:
    if terms.action in ("reset", "remove"):
        yield message("preview.self_play_only")
    # Rivals keep their wins, but each later table is rated afresh.
    if lower := {c.account for c in changes if c.after < c.before}.difference(terms.suspects):
        yield message("preview.rivals_lower", count=len(lower))


def _plan(
    tx: Connection,
    desk: Desk,
    refolder: Refolder,
    case: Case,
    ruling: Ruling,
    by: Actor,
    now: datetime,
) -> tuple[Decision, Effects]:
    basis, others = refolder.basis(tx), standing_decisions(tx)
    terms = terms_of(tx, case, ruling, basis.last_row, now)
    if terms.primary and desk.settings.moderation.reset_never_raises:
        stored = refolder.is_behind(tx, [], terms.primary)
        held = refolder.ratings(tx, adjustments_of(others), stored=stored)
        own = {held.ledger.games[p]: held.rating[p] for p in held.ledger.players_of(terms.primary)}
        terms = replace(
            terms, lower={g: float(r) for g, r in own.items() if r < basis.rating.start}
        )
    decision = Decision(0, case.id, now, by.name, ruling.reason, terms)
    return decision, effects_of_making(tx, refolder, decision, others)


def _record(tx: Connection, decision: Decision, by: Actor) -> None:
    terms, this = decision.terms, cases.c.id == decision.case_id
    new = insert(decisions).values(
        case_id=decision.case_id,
        at=to_microseconds(decision.at),
        actor=decision.actor,
        reason=decision.reason,
        terms=msgspec.to_builtins(terms),
        flags=select(cases.c.flags).where(this).scalar_subquery(),
    )
    made = tx.execute(new.returning(decisions.c.id)).scalar_one()
    until = terms.until and to_microseconds(terms.until)
    for account, verb in terms.sanctions.items():
        row = {"decision_id": made, "account": account, "kind": verb, "until": until}
        tx.execute(insert(sanctions).values(row))
    tx.execute(update(cases).where(this).values(status="decided", claimed_by=None))
    details = {"sanctions": terms.sanctions, "until": terms.until, "annulled": len(terms.annulled)}
    audit.log(tx, terms.action, decision.case_id, by, decision.at, decision.reason, **details)
