"""This module reads moderators' decisions, and hides the flags that those decisions settle."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import combinations
from typing import Any

import msgspec
from pydantic import with_config
from sqlalchemy import ColumnElement, Connection, Select, Text, bindparam, or_, select, update

from fairplay.core.api_fields import ALWAYS_PRESENT
from fairplay.core.policy import ACTIONS, IDENTITY_KINDS, DecisionAction
from fairplay.store.case_schema import (
    STANDING,
    case_accounts,
    decisions,
    different_people,
    lifted_sanctions,
    reversals,
)
from fairplay.store.database import in_groups
from fairplay.store.json_arrays import has_any
from fairplay.store.schema import flag_accounts, flags, site

# These are the lists of tables in the stored terms, for `decisions_listing`.
ANNULLED = decisions.c.terms["annulled"]
OFFENCE_TABLES = decisions.c.terms["offence_tables"]
REFUNDED = decisions.c.terms[("refund", "counted")]

# These statements are built once, because building one takes longer than running it.
_ACCOUNTS = bindparam("accounts", expanding=True, type_=Text)
CASES_NAMING = select(case_accounts.c.case_id).where(case_accounts.c.account.in_(_ACCOUNTS))
_DECISIONS = (
    select(*(c for c in decisions.c if c.name != "flags"), reversals.c.at.label("reversed_at"))
    .outerjoin(reversals)
    .order_by(decisions.c.id)
)
_LIFTED = (
    select(lifted_sanctions)
    .where(lifted_sanctions.c.decision_id.in_(bindparam("decisions", expanding=True)))
    .order_by(lifted_sanctions.c.at)
)
_PAIRS = select(
    different_people.c.one, different_people.c.other, different_people.c.different
).order_by(different_people.c.id)
_PAIRS_FROM = _PAIRS.where(different_people.c.one.in_(_ACCOUNTS))


@dataclass(frozen=True, slots=True)
class Refund:
    """The chips that a decision gives back to the victims of cash games."""

    tables: list[str]  # The decision's tables.
    counted: list[str]  # The tables that this refund pays for. No later refund counts them.
    chips: dict[str, int]  # The chips of each victim.


@dataclass(frozen=True, slots=True)
class Terms:
    """What a decision says, with every default filled in."""

    # Terms are stored as JSON, so a new field needs a migration that fills it in.
    action: DecisionAction
    suspects: list[str]  # All the accounts of the case.
    kinds: list[str]
    sanctions: dict[str, DecisionAction]  # The sanction of each sanctioned account.
    until: datetime | None
    annulled: list[str]  # The ids of the annulled tables.
    covered: list[str]  # The tables that will never again be evidence against the suspects.
    offence_tables: list[str]  # The tables for which the sanctions were imposed.
    unpaid: list[str]  # The suspects that are neither sanctioned nor repaid as victims.
    # If the settings forbid a reset to raise a rating, these are the ratings that the reset account
    # keeps, by game.
    lower: dict[str, float]
    version: int | None  # The version of the case. Decisions made before schema 0005 have none.
    offences: dict[str, list[str]]  # The offences that each sanctioned account is told of.
    player_message: str  # The moderator's words to the sanctioned players. It may be empty.
    refund: Refund | None  # This is None unless a refund of chips was asked for.

    @property
    def primary(self) -> str | None:
        """The account that the decision resets, if it is a reset."""
        return next((name for name, verb in self.sanctions.items() if ACTIONS[verb].resets), None)


@with_config(ALWAYS_PRESENT)
@dataclass(frozen=True, slots=True)
class Decision:
    """A stored decision. ``lifted`` are the accounts that won an appeal for themselves alone."""

    id: int
    case_id: int
    at: datetime
    actor: str
    reason: str
    terms: Terms
    reversed: bool = False
    lifted: list[str] = field(default_factory=list)

    @property
    def sanctions(self) -> dict[str, DecisionAction]:
        """The sanctions that have not been lifted, by account."""
        return {name: v for name, v in self.terms.sanctions.items() if name not in self.lifted}

    def punishes(self, account: str) -> bool:
        """Return whether the account is among the `sanctions`, without listing them all."""
        return account in self.terms.sanctions and account not in self.lifted


def read_decisions(tx: Connection, *chosen: ColumnElement[bool]) -> list[Decision]:
    """Return the decisions that meet the conditions, oldest first."""
    rows = tx.execute(_DECISIONS.where(*chosen)).all()
    lifted: dict[int, list[str]] = {}
    for group in in_groups(row.id for row in rows):
        for row in tx.execute(_LIFTED, {"decisions": group}):
            lifted.setdefault(row.decision_id, []).append(row.account)
    return [_decision(row, lifted.get(row.id, [])) for row in rows]


def decision_of(tx: Connection, case_id: int) -> Decision | None:
    """Return the decision that stands on a case, if there is one."""
    return next(iter(read_decisions(tx, STANDING, decisions.c.case_id == case_id)), None)


def standing_decisions(tx: Connection, about: Collection[str] | None = None) -> list[Decision]:
    """Return the decisions that were not reversed.

    If ``about`` is given, return only those whose case names one of these accounts.
    """
    return read_decisions(tx, STANDING, *([] if about is None else [concerning(about)]))


def decisions_listing(
    tx: Connection, table_ids: Collection[str], *lists: ColumnElement[Any]
) -> list[Decision]:
    """Return the decisions, reversed or not, that have one of these tables in one of ``lists``.

    Each of the ``lists`` is a part of the stored terms, such as ``decisions.c.terms["annulled"]``.
    """
    found = {
        decision.id: decision
        for group in in_groups(table_ids)
        for decision in read_decisions(tx, or_(*(has_any(each, group) for each in lists)))
    }
    return [found[each] for each in sorted(found)]


def concerning(accounts: Collection[str] | Select[str]) -> ColumnElement[bool]:
    """Return the condition that a decision's case names one of these accounts."""
    named = select(case_accounts.c.case_id).where(case_accounts.c.account.in_(accounts))
    return decisions.c.case_id.in_(named)


def read_different_people(
    tx: Connection, among: Collection[str] | None = None
) -> set[tuple[str, str]]:
    """Return the pairs of accounts that are recorded as different people. Each pair is sorted."""
    if among is None:
        rows = tx.execute(_PAIRS).all()
    else:
        # With both accounts in the query, the database would look up every possible pair.
        others = set(among)
        found = (tx.execute(_PAIRS_FROM, {"accounts": group}) for group in in_groups(others))
        rows = [row for part in found for row in part.all() if row.other in others]
    latest = {(row.one, row.other): row.different for row in rows}
    return {pair for pair, different in latest.items() if different}


def are_different(accounts: Collection[str], different: Collection[tuple[str, str]]) -> bool:
    """Return whether every pair of these accounts is recorded as different people."""
    return len(accounts) > 1 and all(p in different for p in combinations(sorted(accounts), 2))


def is_judged(
    kind: str, accounts: Collection[str], tables: Collection[str], standing: Iterable[Decision]
) -> bool:
    """Return whether decisions on all of these accounts already cover this evidence."""
    on_all = [each.terms for each in standing if set(accounts) <= set(each.terms.suspects)]
    # More tables add nothing new to a decided claim that accounts are one person.
    if kind in IDENTITY_KINDS and any(kind in terms.kinds for terms in on_all):
        return True
    return bool(on_all) and not set(tables).difference(*(terms.covered for terms in on_all))


def settle_flags(tx: Connection) -> None:
    """Hide the published flags that decisions cover, and show all the other flags."""
    shown = flags.c.scan == select(site.c.published_scan).scalar_subquery()
    columns = flags.c.position, flags.c.kind, flags.c.accounts, flags.c.settled
    listed = tx.execute(select(*columns).where(shown)).all()
    different = read_different_people(tx, {name for row in listed for name in row.accounts})
    flagged = select(flag_accounts.c.account).join(
        site, site.c.published_scan == flag_accounts.c.scan
    )
    by_suspect: dict[str, list[Decision]] = {}
    for decision in read_decisions(tx, STANDING, concerning(flagged)):
        for account in decision.terms.suspects:
            by_suspect.setdefault(account, []).append(decision)
    for position, kind, accounts, was_settled in listed:
        this = shown & (flags.c.position == position)
        settled = kind in IDENTITY_KINDS and are_different(accounts, different)
        if not settled and all(account in by_suspect for account in accounts):
            tables: Sequence[str] = tx.execute(select(flags.c.body).where(this)).one()[0]["tables"]
            settled = is_judged(kind, accounts, tables, by_suspect[accounts[0]])
        if settled != was_settled:
            tx.execute(update(flags).where(this).values(settled=settled))


def _decision(row: Any, lifted: list[str]) -> Decision:
    terms = msgspec.convert(row.terms, Terms)
    undone = row.reversed_at is not None
    return Decision(row.id, row.case_id, row.at, row.actor, row.reason, terms, undone, lifted)
