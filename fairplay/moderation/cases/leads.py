"""This module finds the leads of the published scan that are about a case's accounts.

A *lead* is a flag that is not in the queue. It is shown beside an open case, but it is not part of
the case's evidence. It becomes evidence when a moderator opens a case from it, or annuls its
tables.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

import msgspec
from sqlalchemy import Connection, bindparam, select

from fairplay.core.policy import IDENTITY_KINDS, SOLO_KINDS
from fairplay.detection.flags import Flag
from fairplay.moderation.access.conflicts import read_own_accounts
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.cases.current_evidence import without_tables
from fairplay.moderation.cases.evidence import CaseEvidence, is_solo, read_evidence, update_case
from fairplay.store.schema import flag_accounts, flags, site
from fairplay.store.voids import void_among

# This statement is built once, because every reading of a case runs it.
_PUBLISHED = select(site.c.published_scan).scalar_subquery()
_NAMING = select(flag_accounts.c.position).where(
    flag_accounts.c.account.in_(bindparam("accounts", expanding=True)),
    # Adding 0 stops SQLite from going through all the scan's flags.
    flag_accounts.c.scan + 0 == _PUBLISHED,
)
_LEADS = (
    select(flags.c.body)
    .where(flags.c.scan == _PUBLISHED, flags.c.position.in_(_NAMING))
    .where(~flags.c.queued, ~flags.c.settled)
    .order_by(flags.c.position)
)


def read_leads(tx: Connection, accounts: Collection[str], by: Actor) -> list[Flag]:
    """Return the unsettled leads that name any of these accounts, strongest first.

    Their void tables are left out, and so are the leads that name one of the reader's own accounts.
    """
    bodies = tx.scalars(_LEADS, {"accounts": list(accounts)}).all()
    own = read_own_accounts(tx, by) if bodies else set()
    leads = [lead for lead in msgspec.convert(bodies, list[Flag]) if own.isdisjoint(lead.accounts)]
    void = void_among(tx, {table for lead in leads for table in lead.tables})
    return [without_tables(lead, void) for lead in leads]


def leads_beside(tx: Connection, evidence: CaseEvidence, by: Actor) -> list[Flag]:
    """Return the leads on a case's accounts that the case does not hold already."""
    return _not_held(read_leads(tx, evidence.accounts, by), evidence)


def annullable_leads(leads: Sequence[Flag], evidence: CaseEvidence) -> list[Flag]:
    """Return the leads whose tables can be annulled with a case.

    Such a lead is about play, and names only the case's accounts. If it named another account, the
    annulment would repay that suspect as a victim. Solo play and partner play are never mixed.
    """
    solo = is_solo(evidence.kinds, evidence.accounts)
    return [
        lead
        for lead in leads
        if lead.kind not in IDENTITY_KINDS
        and (lead.kind in SOLO_KINDS) == solo
        and set(lead.accounts) <= set(evidence.accounts)
    ]


def tables_of_leads(leads: Sequence[Flag], besides: Collection[str] = ()) -> list[str]:
    """Return the tables of these leads, without repeats and without the tables in ``besides``."""
    excluded = set(besides)
    return list(dict.fromkeys(t for lead in leads for t in lead.tables if t not in excluded))


def with_leads(tx: Connection, evidence: CaseEvidence, leads: Sequence[Flag]) -> CaseEvidence:
    """Return the evidence with these leads of the published scan among its flags."""
    if not (new := _not_held(leads, evidence)):
        return evidence
    joined = sorted([*evidence.flags, *new], key=lambda flag: (not flag.queued, -flag.score))
    scan = evidence.scan if evidence.flags else tx.scalar(select(site.c.published_scan))
    return replace(evidence, flags=joined, scan=scan)


def take_in_leads(tx: Connection, case_id: int, leads: Sequence[Flag], now: datetime) -> None:
    """Make these leads part of a case's stored evidence. The caller must call `note_version`."""
    if leads:
        update_case(tx, case_id, with_leads(tx, read_evidence(tx, case_id), leads), now)


def _not_held(leads: Sequence[Flag], evidence: CaseEvidence) -> list[Flag]:
    def identity(flag: Flag) -> tuple[object, ...]:
        return flag.kind, flag.scheme, flag.detector, frozenset(flag.accounts)

    held = set(map(identity, evidence.flags))
    return [lead for lead in leads if identity(lead) not in held]
