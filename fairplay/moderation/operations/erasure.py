"""This module erases addresses and devices, on request or when they reach their age limit."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Engine, select

from fairplay.core.api_fields import StaffMessage
from fairplay.core.messages.catalog import message
from fairplay.core.settings import PrivacySettings
from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import hidden_cases, require_uninvolved
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.texts import as_id
from fairplay.store import erasure
from fairplay.store.case_schema import case_accounts, cases
from fairplay.store.database import is_sqlite, reading, writing
from fairplay.store.schema import SAME_SEAT, origins, seats
from fairplay.store.scrubbing import UnfinishedErasureError, scrub
from fairplay.store.workspace import Workspace

_log = logging.getLogger("fairplay.scan")


@dataclass(frozen=True, slots=True)
class ErasureResult:
    """This reports an erasure. An open case or a recent sanction keeps the account's aliases.

    `message` says why the aliases were kept, if they were.
    """

    seats: int
    quarantined: int
    aliases_kept: bool
    open_cases: list[int]
    message: StaffMessage | None


def erase_origins(workspace: Workspace, account: str, *, by: Actor, now: datetime) -> ErasureResult:
    """Erase an account's addresses and devices on request."""
    by.require(Permission.ADMINISTER)
    account = as_id(account)
    with reading(workspace.db) as tx:
        require_uninvolved(tx, by, [account])  # The result would show whether it has an open case.
    erased = erasure.erase_account(
        workspace.db, account, now, aliases_since(workspace.settings.privacy, now)
    )
    with writing(workspace.db) as tx:
        audit.log(tx, "erasure", None, by, now, account=account, seats=erased.seats)
        its_seats = select(seats.c.seat).join(origins, SAME_SEAT).where(seats.c.account == account)
        kept = tx.scalar(its_seats.where(erasure.HAS_ALIAS).limit(1)) is not None
        named = select(cases.c.id).join(case_accounts).where(case_accounts.c.account == account)
        in_cases = sorted(
            tx.scalars(
                named.where(cases.c.status == "open", cases.c.id.not_in(hidden_cases(tx, by)))
            )
        )
    scrub(workspace.db)  # Scrubbing may fail, so the audit log is written first.
    days = workspace.settings.privacy.keep_sanctioned_aliases_days
    why = (
        message("erasure.open_case", cases=in_cases)
        if in_cases
        else message("erasure.sanctioned", days=days)
    )
    return ErasureResult(*erased, kept, in_cases, why if kept else None)


def erase_expired(db: Engine, privacy: PrivacySettings, now: datetime) -> erasure.Erased:
    """Erase what has reached its age limit. This is safe to call after a scan that failed."""
    days = privacy.keep_addresses_days
    cutoff = now - timedelta(days) if days else None
    erased = erasure.expire(db, cutoff, now, aliases_since(privacy, now))
    # SQLite overwrites deleted values by itself. Rewriting its whole file after every scan
    # would keep the game server waiting.
    if any(erased) and not is_sqlite(db):
        try:
            scrub(db)
        except UnfinishedErasureError:
            _log.warning("the bytes of expired addresses stay on disk until a later expiry")
    return erased


def aliases_since(privacy: PrivacySettings, now: datetime) -> datetime:
    """Return the time after which a sanction stops an account's aliases from being erased.

    Aliases are keyed hashes of addresses and devices. They are kept to detect the account's return.
    """
    return now - timedelta(privacy.keep_sanctioned_aliases_days)
