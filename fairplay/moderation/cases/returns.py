"""This module opens `returned` cases, for people who play on after a removal or a suspension.

A person returns on the removed account itself, or on a new account that shows a *trace* of the old
one: its private device, or its verified identity. An address is never such a trace.

The queries read every stored table, whatever `detect.window_days` says. So a return is seen however
long ago the old account played, until the keyed hashes (aliases) of its devices and identity are
erased.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Column, Connection, func, select

from fairplay.core.messages.catalog import message
from fairplay.core.policy import BANS, REMOVALS
from fairplay.detection.linkage.identities import MOST_ACCOUNTS_OF_A_PERSON
from fairplay.detection.linkage.traces import HOME_SIZE
from fairplay.moderation.cases.decided import Decision, is_judged, read_different_people
from fairplay.moderation.cases.evidence import (
    CaseEvidence,
    CaseReason,
    add_reason,
    open_case,
    open_case_about,
    read_reasons,
)
from fairplay.moderation.cases.public_places import is_public_machine
from fairplay.store.case_schema import SANCTION_STANDS, case_accounts, cases, decisions, sanctions
from fairplay.store.labels import labelled
from fairplay.store.schema import SAME_SEAT, origins, seats, tables
from fairplay.store.voids import NOT_VOID

_BEGAN = func.coalesce(tables.c.started_at, tables.c.ended_at)
_SEATED = tables.join(seats).join(origins, SAME_SEAT)
_BANNED = (
    select(sanctions.c.account).join(decisions).where(SANCTION_STANDS, sanctions.c.kind.in_(BANS))
)


class _Trace(NamedTuple):
    """Something that a seat leaves behind, and that can tie a new account to a banned one."""

    name: str
    alias: Column[str]
    # If more unsanctioned accounts than this share a value, it does not identify one person.
    most_accounts: int


_IDENTITY = _Trace("identity", origins.c.identity_alias, MOST_ACCOUNTS_OF_A_PERSON)
_DEVICE = _Trace("device", origins.c.device_alias, HOME_SIZE)


class _Ban(NamedTuple):
    """A removal or a suspension that stands."""

    account: str
    at: datetime
    until: datetime | None  # None for a removal.
    sanctioned: frozenset[str]  # All the accounts that the same decision sanctioned.


class _Use(NamedTuple):
    """When one account first and last sat down with one device or identity."""

    first: datetime
    last: datetime


def note_returns(tx: Connection, standing: Sequence[Decision], now: datetime) -> int:
    """Open or extend a case for each return, and return how many cases are new."""
    new = 0
    for reason in chain(_old_accounts(tx, standing), _new_accounts(tx, standing, now)):
        if case_id := open_case_about(tx, reason.accounts):
            add_reason(tx, case_id, reason, now)
        else:
            open_case(tx, CaseEvidence(reasons=[reason]), now)
            new += 1
    return new


def _old_accounts(tx: Connection, standing: Sequence[Decision]) -> Iterator[CaseReason]:
    """Yield a reason for each removed account with later tables that no case has yet."""
    since_removal = (
        select(seats.c.account, tables.c.table_id)
        .select_from(sanctions.join(decisions))
        .join(seats, seats.c.account == sanctions.c.account)
        .join(tables, tables.c.id == seats.c.table_row)
        .where(SANCTION_STANDS, sanctions.c.kind.in_(REMOVALS))
        .where(decisions.c.at < _BEGAN, tables.c.imported_at > decisions.c.at, NOT_VOID)
    )
    played: dict[str, set[str]] = defaultdict(set)
    for account, table_id in tx.execute(since_removal):
        played[account].add(table_id)
    for account, table_ids in sorted(played.items()):
        case_id = open_case_about(tx, [account])
        held = read_reasons(tx, case_id) if case_id else []
        table_ids.difference_update(*(each.tables for each in held if each.accounts == [account]))
        own = [each for each in standing if account in each.terms.suspects]
        if fresh := sorted(t for t in table_ids if not is_judged("returned", [account], [t], own)):
            note = message("ground.returned", account=account, tables=len(fresh))
            yield CaseReason("returned", [account], fresh, note)


def _new_accounts(
    tx: Connection, standing: Sequence[Decision], now: datetime
) -> Iterator[CaseReason]:
    """Yield one reason for each new account that shows a trace of a banned account.

    An account gets such a case only once, so a dismissal holds however long it plays on.
    """
    bans = defaultdict(list)
    for decision in standing:
        for account, action in decision.sanctions.items():
            if action in BANS:
                sanctioned = frozenset(decision.sanctions)
                bans[account].append(_Ban(account, decision.at, decision.terms.until, sanctioned))
    if not bans:
        return
    in_returns = (
        select(case_accounts.c.account).join(cases).where(cases.c.kinds.contains("returned"))
    )
    passed_over = {*tx.scalars(in_returns), *tx.scalars(labelled("house", now))}
    search = _Search(tx, set(bans), read_different_people(tx), passed_over)
    for trace in _IDENTITY, _DEVICE:
        for alias, users in _read_users(tx, trace).items():
            # Keep one ban for each decision, because a decision may have removed very many
            # accounts.
            ban_at: dict[datetime, _Ban] = {}
            for account, use in users.items():
                for ban in bans.get(account, ()):
                    if use.first <= ban.at:
                        ban_at.setdefault(ban.at, ban)
            for at in sorted(ban_at, reverse=True):  # The latest ban is the one to cite.
                yield from search.returns_from(ban_at[at], trace, alias, users)


def _read_users(tx: Connection, trace: _Trace) -> dict[str, dict[str, _Use]]:
    """Return all the users of each device or identity that a banned account has used."""
    of_banned = select(trace.alias).join(seats, SAME_SEAT).where(seats.c.account.in_(_BANNED))
    query = (
        select(trace.alias, seats.c.account, func.min(_BEGAN), func.max(_BEGAN))
        .select_from(_SEATED)
        .where(trace.alias.in_(of_banned.correlate(None)))
        .group_by(trace.alias, seats.c.account)
    )
    users: dict[str, dict[str, _Use]] = defaultdict(dict)
    for alias, account, first, last in sorted(tx.execute(query), key=lambda row: (row[2], row[1])):
        users[alias][account] = _Use(first, last)
    return users


@dataclass(frozen=True, slots=True)
class _Search:
    """One scan's search for new accounts. It adds those that it finds to ``passed_over``."""

    tx: Connection
    banned: set[str]
    different_people: set[tuple[str, str]]
    passed_over: set[str]

    def returns_from(
        self, ban: _Ban, trace: _Trace, alias: str, users: dict[str, _Use]
    ) -> Iterator[CaseReason]:
        """Yield a reason for each new account among the ``users`` of one device or identity."""
        others = [name for name in users if name not in self.banned and name not in ban.sanctioned]
        if len(others) > trace.most_accounts:
            return
        suspects = [n for n in others if n not in self.passed_over and users[n].last > ban.at]
        if not suspects:
            return
        owners = users.keys() - set(others)
        newcomers = {
            name
            for name in others
            if self._is_new(name, ban, users[ban.account]) and not self._differs(name, owners)
        }
        is_private = newcomers == set(others)
        if trace is _DEVICE and (not is_private or is_public_machine(self.tx, alias)):
            return
        for name in filter(newcomers.__contains__, suspects):
            if table_ids := self._tables_during(ban, name, trace, alias):
                self.passed_over.add(name)
                old = message(
                    "ground.suspended" if ban.until else "ground.removed", old=ban.account
                )
                note = message(f"ground.returned_{trace.name}", new=name, old=old)
                yield CaseReason("returned", [name, ban.account], table_ids, note)

    def _is_new(self, account: str, ban: _Ban, old: _Use) -> bool:
        """Tell whether an account was unknown when the ban was decided.

        Its first table must have been imported after the ban. That table may seem a little older
        than the ban, as when records give only dates. But if it began before both the ban and the
        old account's last table, it is history that was imported late, and the account is not new.
        """
        first = select(func.min(tables.c.imported_at), func.min(_BEGAN)).join_from(tables, seats)
        imported, began = self.tx.execute(first.where(seats.c.account == account)).one()
        return bool(imported > ban.at and began >= min(old.last, ban.at))

    def _differs(self, account: str, owners: set[str]) -> bool:
        """Tell whether a moderator has found the account to be another person than an owner."""
        return any(
            (min(account, each), max(account, each)) in self.different_people for each in owners
        )

    def _tables_during(self, ban: _Ban, account: str, trace: _Trace, alias: str) -> list[str]:
        """Return the tables that the account began with this trace while the ban was in force."""
        query = select(tables.c.table_id).select_from(_SEATED).where(NOT_VOID, ban.at < _BEGAN)
        query = query.where(seats.c.account == account, trace.alias == alias)
        return sorted(self.tx.scalars(query.where(ban.until > _BEGAN) if ban.until else query))
