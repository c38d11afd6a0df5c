"""This module answers the seating check, which a game server makes before it starts a table.

The answer rests only on the lobby's addresses and on what moderators have decided. It never shows
an open case, a flag or the reason for a label. Each query starts from an index on the account, so
the check takes no longer on a site with a long history.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations

from sqlalchemy import Connection, select

from fairplay.core.addresses import normal_address, shared_part
from fairplay.core.api_fields import PlayerMessage
from fairplay.core.messages.catalog import message
from fairplay.core.policy import BANS, REMOVALS
from fairplay.moderation.access.conflicts import own_accounts
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.texts import as_id
from fairplay.records.fields import storable
from fairplay.store.case_schema import (
    label_accounts,
    labels,
    lifted_sanctions,
    reversals,
    sanctions,
)
from fairplay.store.database import reading
from fairplay.store.labels import in_force
from fairplay.store.workspace import Workspace

_LONGEST_ADDRESS = 100  # An IPv6 address with a zone and a port has fewer characters.


@dataclass(frozen=True, slots=True)
class UnreadableAddress:
    """A seat whose `ip` is not one address. A long value is cut to 100 characters."""

    account: str
    ip: str


@dataclass(frozen=True, slots=True)
class Restrictions:
    """The accounts that may not play, and the pairs that may not share a table, in seat order."""

    barred: list[str]
    keep_apart: list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class AddressCheck(Restrictions):
    """The answer to a seating check.

    `barred` are the accounts that are removed or suspended, and `keep_apart` are the pairs under
    one `separated` label. `groups` share an address. `unreadable` lists the seats whose `ip` is not
    one address. They match no other seat.
    """

    groups: list[list[str]]
    notice: PlayerMessage | None
    unreadable: list[UnreadableAddress]


def check_lobby(
    workspace: Workspace, seats: Sequence[tuple[str, str | None]], *, by: Actor, now: datetime
) -> AddressCheck:
    """Check a lobby for a game server. Each seat is an account and its address, if known."""
    by.require(Permission.SEND)
    found = _restrictions(workspace, (account for account, _ in seats), by, now)
    groups, unreadable = _group_by_address(seats)
    sharing = [message("lobby.group", accounts=group) for group in groups]
    notice = message("lobby.notice", groups=sharing) if groups else None
    return AddressCheck(found.barred, found.keep_apart, groups, notice, unreadable)


def read_restrictions(
    workspace: Workspace, accounts: Iterable[str], *, by: Actor, now: datetime
) -> Restrictions:
    """Show staff what a game server would be told about seating these accounts together."""
    by.require(Permission.READ_CASES)
    return _restrictions(workspace, accounts, by, now)


def _restrictions(
    workspace: Workspace, accounts: Iterable[str], by: Actor, now: datetime
) -> Restrictions:
    seated = list(dict.fromkeys(map(as_id, accounts)))
    with reading(workspace.db) as tx:
        barred, groups = _barred(tx, seated, now), _separated_groups(tx, seated, by, now)
    seat_of = {account: seat for seat, account in enumerate(seated)}
    seat_groups = (sorted(seat_of[account] for account in group) for group in groups)
    pairs = {pair for seats in seat_groups for pair in combinations(seats, 2)}
    return Restrictions(
        [account for account in seated if account in barred],
        [(seated[one], seated[other]) for one, other in sorted(pairs)],
    )


def _barred(tx: Connection, accounts: Collection[str], now: datetime) -> set[str]:
    """Return those of the accounts that a standing sanction removes, or suspends at this time."""
    # `SANCTION_STANDS` is not used here, because PostgreSQL reads every reversal to evaluate it.
    reversal = select(reversals).where(reversals.c.decision_id == sanctions.c.decision_id)
    lifting = select(lifted_sanctions).where(
        lifted_sanctions.c.decision_id == sanctions.c.decision_id,
        lifted_sanctions.c.account == sanctions.c.account,
    )
    query = select(sanctions.c.account).where(
        sanctions.c.account.in_(accounts),
        sanctions.c.kind.in_(BANS),
        sanctions.c.kind.in_(REMOVALS) | (sanctions.c.until > now),
        ~reversal.exists(),
        ~lifting.exists(),
    )
    return set(tx.scalars(query))


def _separated_groups(
    tx: Connection, accounts: Collection[str], by: Actor, now: datetime
) -> set[frozenset[str]]:
    """Return, for each `separated` label in force, which of the accounts it names.

    As everywhere, staff who also play are not shown a label that names one of their own accounts.
    """
    named = label_accounts.alias()
    names_reader = select(named).where(
        named.c.label_id == labels.c.id, named.c.account.in_(own_accounts(by))
    )
    query = select(labels.c.id, label_accounts.c.account).join_from(label_accounts, labels)
    query = query.where(label_accounts.c.account.in_(accounts), labels.c.label == "separated")
    members: dict[int, set[str]] = defaultdict(set)
    for label_id, account in tx.execute(query.where(in_force(now), ~names_reader.exists())):
        members[label_id].add(account)
    return set(map(frozenset, members.values()))


def _group_by_address(
    seats: Iterable[tuple[str, str | None]],
) -> tuple[list[list[str]], list[UnreadableAddress]]:
    """Return the groups of accounts that share an address, and the unreadable addresses."""
    at: dict[str, dict[str, None]] = {}
    unreadable = []
    for account, ip in seats:
        if not ip:
            continue
        if len(ip) < _LONGEST_ADDRESS and (address := normal_address(ip)):
            at.setdefault(shared_part(address), {})[as_id(account)] = None
        else:
            unreadable.append(UnreadableAddress(as_id(account), storable(ip[:_LONGEST_ADDRESS])))
    return [list(accounts) for accounts in at.values() if len(accounts) > 1], unreadable
