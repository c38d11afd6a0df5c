"""This module gathers a scan's flags into cases.

It runs in the transaction that publishes a scan, and again when a label changes the flags.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import TypeAlias

import msgspec
from sqlalchemy import Connection, Text, cast, select

from fairplay.core.policy import SOLO_KINDS
from fairplay.detection.flags import Flag
from fairplay.detection.stats.groups import rings_of
from fairplay.moderation.cases.decided import Decision, settle_flags, standing_decisions
from fairplay.moderation.cases.evidence import (
    CaseEvidence,
    is_solo,
    open_case,
    read_reasons,
    update_case,
)
from fairplay.moderation.cases.excluding_labels import apply_labels_to_scan
from fairplay.moderation.cases.merging import merge_cases
from fairplay.moderation.cases.returns import note_returns
from fairplay.moderation.cases.support import note_support
from fairplay.moderation.cases.versions import note_open_versions, note_version
from fairplay.store.case_schema import cases
from fairplay.store.scans import flag_filters
from fairplay.store.schema import flags, scans, site

_AccountsByCase: TypeAlias = dict[int, set[str]]

_OPEN_CASES = select(cases.c.id, cases.c.accounts, cases.c.kinds).where(cases.c.status == "open")


def update_cases(tx: Connection, scan: int, known: Collection[int], now: datetime) -> int:
    """Open and update cases for a new scan, and return how many cases are new.

    ``known`` are the ids of the decisions that stood when the scan began.
    """
    apply_labels_to_scan(tx, scan, now)  # A label may have changed while the scan ran.
    settle_flags(tx)
    standing = standing_decisions(tx)
    new = _gather_flags(tx, scan, [each for each in standing if each.id not in known], now)
    new += note_returns(tx, standing, now)
    note_open_versions(tx, now)
    return new


def update_cases_for_label(tx: Connection, accounts: Collection[str], now: datetime) -> None:
    """Apply an added or lifted label on these accounts to the published flags and their cases."""
    scan, began = tx.execute(select(scans.c.id, scans.c.started_at).join(site)).first() or (
        None,
        None,
    )
    affected = set(accounts)
    if scan is not None:
        affected |= apply_labels_to_scan(tx, scan, now)
        settle_flags(tx)
    later = [each for each in standing_decisions(tx) if began is None or each.at >= began]
    affected = _connected_accounts(tx, scan, affected)
    _gather_flags(tx, scan, later, now, affected)
    for case_id, held, _ in tx.execute(_OPEN_CASES).all():
        if not affected.isdisjoint(held):
            note_version(tx, case_id, now)


def _gather_flags(
    tx: Connection,
    scan: int | None,
    later_decisions: Iterable[Decision],
    now: datetime,
    among: set[str] | None = None,
) -> int:
    """Give each queued flag a case, and return the number of new cases.

    An open case that is left without a queued flag may be marked as unsupported.

    ``later_decisions`` were made after the scan began. A flag on their suspects still counts the
    tables that they settled, so it waits for the next scan. If ``among`` is given, only the flags
    and cases of those accounts are touched.
    """

    def is_wanted(accounts: Iterable[str]) -> bool:
        return among is None or not among.isdisjoint(accounts)

    just_decided = [set(each.terms.suspects) for each in later_decisions]
    found, waiting_accounts = [], set[str]()
    for flag in _unsettled_flags(tx, scan):
        if not is_wanted(flag.accounts):
            continue
        if not any(_shares_settled_tables(flag, suspects) for suspects in just_decided):
            found.append(flag)
        elif flag.queued:
            waiting_accounts.update(flag.accounts)

    # Solo play implicates nobody else, so its flags and cases never mix with the others.
    solo_suspects = {f.accounts[0] for f in found if f.kind in SOLO_KINDS and f.queued}
    solo_cases: _AccountsByCase = {}
    group_cases: _AccountsByCase = {}
    for case_id, held, kinds in tx.execute(_OPEN_CASES):
        if is_wanted(held):
            solo = is_solo(kinds.split(), held) or (len(held) == 1 and held[0] in solo_suspects)
            (solo_cases if solo else group_cases)[case_id] = set(held)
    examined = [*solo_cases, *group_cases]

    new, leads_by_case = 0, {}
    for solo, open_cases in (False, group_cases), (True, solo_cases):
        own = [flag for flag in found if (flag.kind in SOLO_KINDS) == solo]
        new += _assign_cases(tx, [flag for flag in own if flag.queued], open_cases, scan, now)
        leads = [(set(flag.accounts), flag) for flag in own if not flag.queued]
        for case_id, held in open_cases.items():
            # If a flag is waiting, only the next scan can tell whether the case is supported.
            if held.isdisjoint(waiting_accounts):
                leads_by_case[case_id] = [flag for accounts, flag in leads if accounts <= held]
    note_support(tx, examined, leads_by_case, scan, now)
    # A case without a queued flag takes its leads as evidence. If it has no lead either, it keeps
    # its last evidence and waits for a moderator.
    for case_id, its_leads in leads_by_case.items():
        if its_leads:
            _replace_flags_of(tx, [case_id], its_leads, scan, now)
    return new


def _unsettled_flags(tx: Connection, scan: int | None, *, leads: bool = True) -> list[Flag]:
    chosen = flag_filters(scan or 0, kind=None, account=None, leads=leads)
    bodies = select(cast(flags.c.body, Text)).where(*chosen).order_by(flags.c.position)
    return list(map(msgspec.json.Decoder(Flag).decode, tx.scalars(bodies)))


def _connected_accounts(tx: Connection, scan: int | None, accounts: set[str]) -> set[str]:
    """Return these accounts, and all that a chain of queued flags and open cases links to them."""
    groups = [list(accounts), *(flag.accounts for flag in _unsettled_flags(tx, scan, leads=False))]
    groups += [held for _, held, _ in tx.execute(_OPEN_CASES)]
    rings = (set().union(*ring) for ring in rings_of(groups, lambda group: group))
    return next(ring for ring in rings if ring >= accounts)


def _shares_settled_tables(flag: Flag, suspects: set[str]) -> bool:
    """Return whether a decision on these suspects settles some of the flag's tables."""
    return len(suspects.intersection(flag.accounts)) > 1 or suspects == set(flag.accounts)


def _assign_cases(
    tx: Connection, queued: list[Flag], open_cases: _AccountsByCase, scan: int | None, now: datetime
) -> int:
    """Put each flag into a case, and return how many cases are new.

    The cases that receive a flag are deleted from ``open_cases``.
    """
    cases_of: dict[str, list[int]] = defaultdict(list)
    for case_id, held in open_cases.items():
        for account in held:
            cases_of[account].append(case_id)

    def cases_about(flag: Flag) -> list[int]:
        return [case_id for account in flag.accounts for case_id in cases_of[account]]

    new = 0
    # A ring is a group of flags that share an account or an open case, with the strongest first.
    for ring in rings_of(queued, lambda flag: [*flag.accounts, *cases_about(flag)]):
        case_ids = sorted({case_id for flag in ring for case_id in cases_about(flag)})
        if case_ids:
            _replace_flags_of(tx, case_ids, ring, scan, now)
        else:
            open_case(tx, CaseEvidence(ring, [], scan), now)
            new += 1
        for case_id in case_ids:
            del open_cases[case_id]
    return new


def _replace_flags_of(
    tx: Connection, case_ids: list[int], ring: list[Flag], scan: int | None, now: datetime
) -> None:
    """Merge these cases into the first one, and replace its flags by those of the ring."""
    kept, *others = case_ids
    reasons = [reason for case_id in case_ids for reason in read_reasons(tx, case_id)]
    merge_cases(tx, kept, others, now)
    update_case(tx, kept, CaseEvidence(ring, reasons, scan), now)
