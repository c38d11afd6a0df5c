"""This module says whether the accounts of a case about play were found to be one person."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, select

from fairplay.moderation.access.conflicts import plays
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.views.connections import TraceKind
from fairplay.store.database import in_groups, reading
from fairplay.store.schema import SAME_SEAT, flag_accounts, flags, origins, seats, site, tables
from fairplay.store.voids import NOT_VOID
from fairplay.store.workspace import Workspace

LinkOutcome = Literal["flag", "lead", "nothing", "no_traces", "no_scan", "withheld"]

_KINDS: tuple[TraceKind, ...] = "identity", "device", "address"


@dataclass(frozen=True, slots=True)
class OnePersonCheck:
    """What the latest scan found about some accounts being one person, and what they share."""

    outcome: LinkOutcome
    sharing: dict[
        TraceKind, list[str]
    ]  # The accounts that share such a trace with another of them.
    untraced: list[str]  # The accounts of which no address, device or identity is stored.


def read_one_person_check(
    workspace: Workspace, accounts: Sequence[str], *, by: Actor
) -> OnePersonCheck:
    """Staff who play are never told that nothing was found, since a finding may be hidden."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        is_player = plays(tx, by)
        users = _users_by_trace(tx, accounts, with_erased=not is_player)
        outcome = "withheld" if is_player else _outcome(tx, accounts)
    traced = set[str]().union(*users.values())
    sharing = defaultdict[TraceKind, set[str]](set)
    for (kind, _), names in users.items():
        if len(names) > 1:
            sharing[kind] |= names
    return OnePersonCheck(
        "no_traces" if outcome == "nothing" and len(traced) < 2 else outcome,
        {kind: sorted(sharing[kind], key=accounts.index) for kind in _KINDS if kind in sharing},
        [name for name in accounts if name not in traced],
    )


def _outcome(tx: Connection, accounts: Collection[str]) -> LinkOutcome:
    """Return the strongest finding of the latest scan that links two of the accounts."""
    if (scan := tx.scalar(select(site.c.published_scan))) is None:
        return "no_scan"
    query = select(flags.c.position, flags.c.queued).join(
        flag_accounts,
        (flag_accounts.c.scan == flags.c.scan) & (flag_accounts.c.position == flags.c.position),
    )
    query = query.where(flags.c.scan == scan, flags.c.kind == "multi_account")
    named = Counter(
        row
        for group in in_groups(accounts)
        for row in tx.execute(query.where(flag_accounts.c.account.in_(group)))
    )
    queued = [row.queued for row, count in named.items() if count > 1]
    return "flag" if any(queued) else "lead" if queued else "nothing"


def _users_by_trace(
    tx: Connection, accounts: Collection[str], *, with_erased: bool
) -> dict[tuple[TraceKind, str], set[str]]:
    """Return which of the accounts used each trace, by the trace's kind and alias."""
    aliases = (origins.c[f"{kind}_alias"] for kind in _KINDS)
    query = select(seats.c.account, *aliases).where(NOT_VOID).distinct()
    query = query.select_from(tables.join(seats).join(origins, SAME_SEAT))
    if not with_erased:
        query = query.where(origins.c.erased_at.is_(None))
    users = defaultdict(set)
    for group in in_groups(accounts):
        for account, *used in tx.execute(query.where(seats.c.account.in_(group))):
            for kind, alias in zip(_KINDS, used, strict=True):
                if alias is not None:
                    users[kind, alias].add(account)
    return users
