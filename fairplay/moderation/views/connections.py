"""This module finds the accounts that share a device, an identity or a private address.

A *trace* is one address, device or identity. It is known only by its *alias*, which is a keyed
hash. Sharing a trace is a fact and not an accusation. Every query starts from the index on an
account or on an alias.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from sqlalchemy import ColumnElement, Connection, Select, distinct, func, select, true

from fairplay.core.addresses import normal_address, shared_part
from fairplay.core.policy import DecisionAction
from fairplay.detection.linkage.identities import MOST_ACCOUNTS_OF_A_PERSON
from fairplay.detection.linkage.traces import HOME_SIZE, TOO_COMMON
from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import hidden_cases, plays
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.decided import read_different_people, standing_decisions
from fairplay.moderation.cases.public_places import is_public_address, is_public_machine
from fairplay.moderation.refusals import InvalidError, NotFoundError
from fairplay.moderation.seating import has_played
from fairplay.moderation.texts import as_id
from fairplay.store.database import reading, writing
from fairplay.store.intake import read_alias_key
from fairplay.store.prepared import alias_of
from fairplay.store.schema import SAME_SEAT, origins, seats, tables
from fairplay.store.voids import NOT_VOID
from fairplay.store.workspace import Workspace

# The kind that says most about who a person is comes first.
TraceKind: TypeAlias = Literal["identity", "device", "address"]
IgnoredBecause: TypeAlias = Literal["public", "common"]

_ALIASES: dict[TraceKind, ColumnElement[str]] = {
    "identity": origins.c.identity_alias,
    "device": origins.c.device_alias,
    "address": origins.c.address_alias,
}
_SEATED = tables.join(seats).join(origins, SAME_SEAT)
_NOT_ERASED = origins.c.erased_at.is_(None)
# One search lists at most this many accounts. A mobile carrier's address may have thousands.
_MOST_FOUND = 500


@dataclass(frozen=True, slots=True)
class TraceUse:
    """At how many tables one account used a trace, and when the first and the last one ended."""

    tables: int
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True, slots=True)
class SharedTrace:
    """A trace that two accounts have used. `accounts` counts every account that has used it."""

    kind: TraceKind
    alias: str
    accounts: int
    own: TraceUse  # The use by the account that was asked about.
    other: TraceUse


@dataclass(frozen=True, slots=True)
class StandingSanction:
    """A sanction that has been neither reversed nor lifted. A suspension may have ended."""

    action: DecisionAction
    case_id: int
    at: datetime
    until: datetime | None


@dataclass(frozen=True, slots=True)
class ConnectedAccount:
    """Another account, and what it shares with the account that was asked about."""

    account: str
    shared: list[SharedTrace]
    tables_together: int
    sanctions: list[StandingSanction]
    different_people: bool  # A moderator has recorded that the two are different people.


@dataclass(frozen=True, slots=True)
class IgnoredTrace:
    """A trace that connects nobody, because it is a public place or too many accounts use it."""

    kind: TraceKind
    alias: str
    accounts: int
    reason: IgnoredBecause


@dataclass(frozen=True, slots=True)
class Connections:
    """An account's connections. `known` counts its own identities, devices and addresses."""

    account: str
    items: list[ConnectedAccount]
    ignored: list[IgnoredTrace]
    known: dict[TraceKind, int]


@dataclass(frozen=True, slots=True)
class TraceUser:
    """One account that has used the trace that was searched for."""

    account: str
    use: TraceUse
    sanctions: list[StandingSanction]


@dataclass(frozen=True, slots=True)
class TraceUsers:
    """The result of a search. `items` has at most 500 of the `accounts`, the busiest first.

    `kind` and `alias` are null if nothing was found. `ignored` says why the trace connects nobody.
    """

    kind: TraceKind | None
    alias: str | None
    accounts: int
    ignored: IgnoredBecause | None
    items: list[TraceUser]


def read_connections(workspace: Workspace, account: str, *, by: Actor) -> Connections:
    """Return the accounts that share a private trace with this one, the closest first."""
    by.require(Permission.READ_CASES)
    account = as_id(account)
    shared: dict[str, list[SharedTrace]] = defaultdict(list)
    ignored, known = [], {}
    with reading(workspace.db) as tx:
        if not has_played(tx, account):
            raise NotFoundError("no_account", account=account)
        traces = _Traces(tx, _readable_origins(tx, by))
        for kind in _ALIASES:
            counts = traces.count_users(kind, traces.aliases_of(kind, account))
            known[kind] = len(counts)
            for alias, accounts in sorted(counts.items()):
                if accounts == 1:
                    continue
                if reason := traces.why_ignored(kind, alias, accounts):
                    ignored.append(IgnoredTrace(kind, alias, accounts, reason))
                    continue
                uses = traces.uses(kind, alias)
                own = uses.pop(account)
                for other, use in uses.items():
                    shared[other].append(SharedTrace(kind, alias, accounts, own, use))
        sanctions, together = _sanctions(tx, shared, by), _tables_together(tx, account, shared)
        # Such a record may come from a case that is hidden from a reader who plays.
        different = set() if plays(tx, by) else read_different_people(tx, [account, *shared])
    items = [
        ConnectedAccount(
            other,
            in_common,
            together.get(other, 0),
            sanctions[other],
            (min(account, other), max(account, other)) in different,
        )
        for other, in_common in shared.items()
    ]
    return Connections(account, sorted(items, key=_closeness), ignored, known)


def search_alias(workspace: Workspace, alias: str, *, by: Actor) -> TraceUsers:
    """Return the accounts that have used the address, device or identity with this alias."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        traces = _Traces(tx, _readable_origins(tx, by))
        return _search(traces, list(_ALIASES), as_id(alias).strip().lower(), by)


def search_raw_value(
    workspace: Workspace, kind: TraceKind, value: str, *, by: Actor, now: datetime
) -> TraceUsers:
    """Return the accounts that have used a raw address, device or identity, and audit the search.

    The audit log can never be erased, so its entry has neither the value nor its alias. A seat
    whose raw values were erased is never found, even if it keeps its aliases.
    """
    by.require(Permission.READ_ADDRESSES)
    if kind == "address":
        if (address := normal_address(value)) is None:
            raise InvalidError("not_an_address")
        value = shared_part(address)
    alias = alias_of(as_id(value), read_alias_key(workspace.db), kind.encode())
    with reading(workspace.db) as tx:
        found = _search(_Traces(tx, _NOT_ERASED), [kind], alias, by)
    with writing(workspace.db) as tx:
        audit.log(tx, "origin_searched", None, by, now, trace=kind, found=found.accounts)
    return found


def _readable_origins(tx: Connection, by: Actor) -> ColumnElement[bool]:
    """Return the condition that selects the seats whose traces the reader may use.

    An erased seat keeps its aliases while its account is in a case. Staff who play must not learn
    of a case in that way, so they are shown no erased seat.
    """
    return _NOT_ERASED if plays(tx, by) else true()


@dataclass(frozen=True, slots=True)
class _Traces:
    """Reads the traces in the rows of `origins` that match ``counted``. Void tables are skipped."""

    tx: Connection
    counted: ColumnElement[bool]

    def aliases_of(self, kind: TraceKind, account: str) -> Select[str]:
        """Return a query for the aliases of one kind that an account has used."""
        used = select(_ALIASES[kind]).select_from(_SEATED).where(self.counted, NOT_VOID)
        return used.where(seats.c.account == account).correlate(None)

    def count_users(self, kind: TraceKind, aliases: Select[str]) -> dict[str, int]:
        """Return how many accounts have used each of the aliases."""
        alias = _ALIASES[kind]
        query = select(alias, func.count(distinct(seats.c.account))).select_from(_SEATED)
        query = query.where(alias.in_(aliases), self.counted, NOT_VOID).group_by(alias)
        return dict(self.tx.execute(query).all())

    def uses(self, kind: TraceKind, alias: str) -> dict[str, TraceUse]:
        """Return each account's use of one trace."""
        dates = func.min(tables.c.ended_at), func.max(tables.c.ended_at)
        query = select(seats.c.account, func.count(), *dates).select_from(_SEATED)
        query = query.where(_ALIASES[kind] == alias, self.counted, NOT_VOID)
        rows = self.tx.execute(query.group_by(seats.c.account))
        return {account: TraceUse(count, first, last) for account, count, first, last in rows}

    def why_ignored(self, kind: TraceKind, alias: str, accounts: int) -> IgnoredBecause | None:
        """Return why a trace does not link its accounts, or None if it does link them."""
        if kind == "identity":
            return "common" if accounts > MOST_ACCOUNTS_OF_A_PERSON else None
        is_public = is_public_address if kind == "address" else is_public_machine
        if is_public(self.tx, alias, self.counted):
            return "public"
        if accounts > TOO_COMMON:
            return "common"
        # A device with more accounts than a household has is a model of phone, unless one private
        # address has seen all of those accounts on it.
        is_model = kind == "device" and accounts > HOME_SIZE and not self._has_home(alias, accounts)
        return "common" if is_model else None

    def _has_home(self, device: str, accounts: int) -> bool:
        """Tell whether all the accounts of a device have used it at one private address."""
        address = origins.c.address_alias
        query = select(address).select_from(_SEATED).where(self.counted, NOT_VOID)
        query = query.where(origins.c.device_alias == device, address.is_not(None))
        query = query.group_by(address).having(func.count(distinct(seats.c.account)) == accounts)
        homes = self.tx.scalars(query).all()
        users = self.count_users("address", query.correlate(None))
        return any(self.why_ignored("address", home, users[home]) is None for home in homes)


def _search(traces: _Traces, kinds: list[TraceKind], alias: str, by: Actor) -> TraceUsers:
    for kind in kinds:
        if uses := traces.uses(kind, alias):
            busiest = sorted(uses, key=lambda name: (-uses[name].tables, name))[:_MOST_FOUND]
            sanctions = _sanctions(traces.tx, busiest, by)
            items = [TraceUser(name, uses[name], sanctions[name]) for name in busiest]
            ignored = traces.why_ignored(kind, alias, len(uses))
            return TraceUsers(kind, alias, len(uses), ignored, items)
    return TraceUsers(None, None, 0, None, [])


def _sanctions(
    tx: Connection, accounts: Collection[str], by: Actor
) -> defaultdict[str, list[StandingSanction]]:
    """Return the accounts' standing sanctions, except those of cases hidden from the reader."""
    hidden, found = hidden_cases(tx, by), defaultdict(list)
    for decision in standing_decisions(tx, list(accounts)) if accounts else ():
        if decision.case_id not in hidden:
            for account, action in decision.sanctions.items():
                until = decision.terms.until
                found[account].append(
                    StandingSanction(action, decision.case_id, decision.at, until)
                )
    return found


def _tables_together(tx: Connection, account: str, others: Collection[str]) -> dict[str, int]:
    """Return at how many tables the account sat with each of the others."""
    theirs = seats.alias()
    query = (
        select(theirs.c.account, func.count())
        .select_from(tables.join(seats).join(theirs, theirs.c.table_row == seats.c.table_row))
        .where(seats.c.account == account, theirs.c.account.in_(list(others)), NOT_VOID)
    )
    return dict(tx.execute(query.group_by(theirs.c.account)).all())


def _closeness(item: ConnectedAccount) -> tuple[int, int, str]:
    """Return a sort key: the most personal kind of trace first, and then the most used."""
    kind = list(_ALIASES).index(item.shared[0].kind)
    return kind, -sum(min(each.own.tables, each.other.tables) for each in item.shared), item.account
