"""A scan's flags gather in cases. This runs in the transaction that publishes the scan."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec
from sqlalchemy import Connection, select, update

from fairplay._detect.flags import Flag
from fairplay._messages.catalog import message
from fairplay._moderation import audit
from fairplay._moderation.dossiers import (
    Dossier,
    Ground,
    add_ground,
    open_case,
    open_case_about,
    read_dossier,
    update_case,
)
from fairplay._moderation.verdicts import Decision, is_judged, settle_flags, standing_decisions
from fairplay._store.case_schema import STANDING, cases, decisions, reports, sanctions
from fairplay._store.scans import flag_filters
from fairplay._store.schema import flags, seats, tables


def gather_cases(tx: Connection, scan: int, known: Collection[int], now: datetime) -> int:
    """Open and update cases, and say how many are new.

    ``known`` are the ids of the decisions that stood when the scan began.
    """
    settle_flags(tx)
    standing = standing_decisions(tx)
    # Flags on people who were judged while the scan ran still count their settled tables.
    just_judged = [set(each.terms.suspects) for each in standing if each.id not in known]
    chosen = flag_filters(scan, kind=None, account=None, leads=True)
    bodies = tx.scalars(select(flags.c.body).where(*chosen).order_by(flags.c.position)).all()
    found = [
        flag
        for flag in msgspec.convert(bodies, list[Flag])
        if all(len(suspects.intersection(flag.accounts)) < 2 for suspects in just_judged)
    ]
    listed = select(cases.c.id, cases.c.accounts).where(cases.c.status == "open")
    open_cases = {case_id: set(accounts) for case_id, accounts in tx.execute(listed)}

    new = 0
    for ring in _rings([flag for flag in found if flag.queued], open_cases):
        accounts = {account for flag in ring for account in flag.accounts}
        homes = sorted(case_id for case_id, held in open_cases.items() if held & accounts)
        if homes:
            _extend(tx, homes, ring, scan, now)
        else:
            open_case(tx, Dossier(ring, [], scan), now)
            new += 1
        open_cases = {key: held for key, held in open_cases.items() if key not in homes}
    # A case that nothing flags any more keeps its last evidence, and waits for a person.
    leads = [(set(flag.accounts), flag) for flag in found if not flag.queued]
    for case_id, held in open_cases.items():
        if own := [flag for accounts, flag in leads if accounts <= held]:
            _extend(tx, [case_id], own, scan, now)
    return new + _note_returns(tx, standing, now)


def _rings(queued: list[Flag], open_cases: dict[int, set[str]]) -> list[list[Flag]]:
    """Group flags that share an account or an open case. Each group stays strongest first."""
    cases_of: dict[str, list[int]] = defaultdict(list)
    for case_id, accounts in open_cases.items():
        for account in accounts:
            cases_of[account].append(case_id)
    groups: list[tuple[set[str | int], list[int]]] = []
    for at, flag in enumerate(queued):
        keys: set[str | int] = {*flag.accounts, *(c for a in flag.accounts for c in cases_of[a])}
        touched = [group for group in groups if group[0] & keys]
        groups = [group for group in groups if not group[0] & keys]
        members = sorted([at, *(member for _, members in touched for member in members)])
        groups.append((keys.union(*(held for held, _ in touched)), members))
    return [[queued[at] for at in members] for members in sorted(group[1] for group in groups)]


def _extend(tx: Connection, homes: list[int], ring: list[Flag], scan: int, now: datetime) -> None:
    """Put the flags into the oldest of these cases, which takes in the others."""
    kept, *others = homes
    grounds = [ground for case_id in homes for ground in read_dossier(tx, case_id).grounds]
    for other in others:
        tx.execute(update(reports).where(reports.c.case_id == other).values(case_id=kept))
        merged = update(cases).where(cases.c.id == other)
        tx.execute(merged.values(status="merged", merged_into=kept, claimed_by=None))
        for case_id in (other, kept):
            audit.log(tx, "merged", case_id, None, now, merged=other, into=kept)
    update_case(tx, kept, Dossier(ring, grounds, scan), now)


def _note_returns(tx: Connection, standing: Sequence[Decision], now: datetime) -> int:
    """Open a case for each removed account that has played since, and say how many are new."""
    since = (
        select(seats.c.account, tables.c.table_id)
        .select_from(sanctions.join(decisions))
        .join(seats, seats.c.account == sanctions.c.account)
        .join(tables, tables.c.id == seats.c.table_row)
        .where(STANDING, sanctions.c.kind == "remove")
        .where(tables.c.ended_at > decisions.c.at, tables.c.imported_at > decisions.c.at)
    )
    played: dict[str, set[str]] = defaultdict(set)
    for account, table_id in tx.execute(since):
        played[account].add(table_id)
    new = 0
    for account, table_ids in sorted(played.items()):
        case_id = open_case_about(tx, [account])
        held = read_dossier(tx, case_id).grounds if case_id else []
        table_ids.difference_update(*(g.tables for g in held if g.accounts == [account]))
        own = [each for each in standing if account in each.terms.suspects]
        fresh = sorted(t for t in table_ids if not is_judged("returned", [account], [t], own))
        if not fresh:
            continue
        note = message("ground.returned", account=account, tables=len(fresh))
        ground = Ground("returned", [account], fresh, note)
        if case_id:
            add_ground(tx, case_id, ground, now)
        else:
            open_case(tx, Dossier(grounds=[ground]), now)
            new += 1
    return new
