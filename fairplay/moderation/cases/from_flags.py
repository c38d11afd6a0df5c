"""A scan's flags gather in cases. This runs in the transaction that publishes the scan."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TypeAlias

import msgspec
from sqlalchemy import Connection, Text, cast, func, select

from fairplay.core.messages.catalog import message
from fairplay.core.policy import REMOVALS, SOLO_KINDS
from fairplay.detection.flags import Flag
from fairplay.detection.stats.groups import rings_of
from fairplay.moderation.cases.decided import Decision, is_judged, settle_flags, standing_decisions
from fairplay.moderation.cases.evidence import (
    CaseEvidence,
    Ground,
    add_ground,
    is_solo,
    open_case,
    open_case_about,
    read_grounds,
    update_case,
)
from fairplay.moderation.cases.merging import merge_cases
from fairplay.moderation.cases.support import note_support
from fairplay.moderation.cases.versions import note_version
from fairplay.store.case_schema import SANCTION_STANDS, cases, decisions, sanctions
from fairplay.store.scans import flag_filters
from fairplay.store.schema import flags, seats, tables

_Cases: TypeAlias = dict[int, set[str]]  # The accounts of open cases, by id.


def update_cases(tx: Connection, scan: int, known: Collection[int], now: datetime) -> int:
    """Open and update cases, and say how many are new.

    ``known`` are the ids of the decisions that stood when the scan began.
    """
    settle_flags(tx)
    standing = standing_decisions(tx)
    # Flags on people who were judged while the scan ran still count their settled tables.
    just_judged = [set(each.terms.suspects) for each in standing if each.id not in known]
    chosen = flag_filters(scan, kind=None, account=None, leads=True)
    bodies = select(cast(flags.c.body, Text)).where(*chosen).order_by(flags.c.position)
    found, deferred = [], set[str]()
    for flag in map(msgspec.json.Decoder(Flag).decode, tx.scalars(bodies)):
        if not any(_is_on(flag, suspects) for suspects in just_judged):
            found.append(flag)
        elif flag.queued:
            deferred.update(flag.accounts)
    listed = select(cases.c.id, cases.c.accounts, cases.c.kinds).where(cases.c.status == "open")
    sandbaggers = {f.accounts[0] for f in found if f.kind in SOLO_KINDS and f.queued}
    # Sandbagging implicates nobody, so its flags and cases never mix with the others.
    solo: _Cases = {}
    shared: _Cases = {}
    for case_id, held, kinds in tx.execute(listed):
        alone = is_solo(kinds.split(), held) or (len(held) == 1 and held[0] in sandbaggers)
        (solo if alone else shared)[case_id] = set(held)
    new, unflagged = 0, {}
    for alone, open_cases in (False, shared), (True, solo):
        own = [flag for flag in found if (flag.kind in SOLO_KINDS) == alone]
        new += _house(tx, [flag for flag in own if flag.queued], open_cases, scan, now)
        leads = [(set(flag.accounts), flag) for flag in own if not flag.queued]
        for case_id, held in open_cases.items():
            if held.isdisjoint(deferred):  # Or else the next scan tells whether it is supported.
                unflagged[case_id] = [flag for accounts, flag in leads if accounts <= held]
    note_support(tx, unflagged, scan, now)
    # A case without even a lead keeps its last evidence, and waits for a person.
    for case_id, its_leads in unflagged.items():
        if its_leads:
            _extend(tx, [case_id], its_leads, scan, now)
    new += _note_returns(tx, standing, now)
    for case_id in tx.scalars(listed).all():
        note_version(tx, case_id, now)
    return new


def _is_on(flag: Flag, suspects: set[str]) -> bool:
    """Whether a decision on these suspects settles tables of this flag."""
    return len(suspects.intersection(flag.accounts)) > 1 or suspects == set(flag.accounts)


def _house(tx: Connection, queued: list[Flag], open_cases: _Cases, scan: int, now: datetime) -> int:
    """Give each flag a case, and say how many are new. Those used leave ``open_cases``."""
    cases_of: dict[str, list[int]] = defaultdict(list)
    for case_id, held in open_cases.items():
        for account in held:
            cases_of[account].append(case_id)

    def cases_about(flag: Flag) -> list[int]:
        return [case_id for account in flag.accounts for case_id in cases_of[account]]

    new = 0
    # A ring is the flags that share an account or an open case, strongest first.
    for ring in rings_of(queued, lambda flag: [*flag.accounts, *cases_about(flag)]):
        homes = sorted({case_id for flag in ring for case_id in cases_about(flag)})
        if homes:
            _extend(tx, homes, ring, scan, now)
        else:
            open_case(tx, CaseEvidence(ring, [], scan), now)
            new += 1
        for case_id in homes:
            del open_cases[case_id]
    return new


def _extend(tx: Connection, homes: list[int], ring: list[Flag], scan: int, now: datetime) -> None:
    """Put the flags into the oldest of these cases, which takes in the others."""
    kept, *others = homes
    grounds = [ground for case_id in homes for ground in read_grounds(tx, case_id)]
    merge_cases(tx, kept, others, now)
    update_case(tx, kept, CaseEvidence(ring, grounds, scan), now)


def _note_returns(tx: Connection, standing: Sequence[Decision], now: datetime) -> int:
    """Open a case for each removed account that has played since, and say how many are new."""
    began = func.coalesce(tables.c.started_at, tables.c.ended_at)
    since = (
        select(seats.c.account, tables.c.table_id)
        .select_from(sanctions.join(decisions))
        .join(seats, seats.c.account == sanctions.c.account)
        .join(tables, tables.c.id == seats.c.table_row)
        .where(SANCTION_STANDS, sanctions.c.kind.in_(REMOVALS))
        .where(began > decisions.c.at, tables.c.imported_at > decisions.c.at)
    )
    played: dict[str, set[str]] = defaultdict(set)
    for account, table_id in tx.execute(since):
        played[account].add(table_id)
    new = 0
    for account, table_ids in sorted(played.items()):
        case_id = open_case_about(tx, [account])
        held = read_grounds(tx, case_id) if case_id else []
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
            open_case(tx, CaseEvidence(grounds=[ground]), now)
            new += 1
    return new
