"""Erasing where an account played from: on request, or when its time is up."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Engine, select

from fairplay.core.messages.catalog import Message, message
from fairplay.core.settings import PrivacySettings
from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import own_cases
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.texts import as_id
from fairplay.store import erasure
from fairplay.store.case_schema import case_accounts, cases
from fairplay.store.database import writing
from fairplay.store.schema import SAME_SEAT, origins, seats
from fairplay.store.workspace import Workspace


@dataclass(frozen=True, slots=True)
class ErasureResult:
    """Aliases are kept while the account is in an open case, and for a time after a sanction."""

    seats: int
    quarantined: int
    aliases_kept: bool
    open_cases: list[int]
    message: Message | None


def erase_origins(workspace: Workspace, account: str, *, by: Actor, now: datetime) -> ErasureResult:
    """Erase an account's addresses and devices on request."""
    by.require(Permission.ADMINISTER)
    account = as_id(account)
    erased = erasure.erase_account(
        workspace.db, account, now, aliases_since(workspace.settings.privacy, now)
    )
    with writing(workspace.db) as tx:
        audit.log(tx, "erasure", None, by, now, account=account, seats=erased.seats)
        has_alias = origins.c.address_alias.is_not(None) | origins.c.device_alias.is_not(None)
        left = select(seats.c.seat).join(origins, SAME_SEAT).where(seats.c.account == account)
        kept = tx.scalar(left.where(has_alias).limit(1)) is not None
        named = select(cases.c.id).join(case_accounts).where(case_accounts.c.account == account)
        in_cases = sorted(
            tx.scalars(named.where(cases.c.status == "open", cases.c.id.not_in(own_cases(by))))
        )
    erasure.scrub(workspace.db)  # It may fail, so the audit log comes first.
    days = workspace.settings.privacy.keep_sanctioned_aliases_days
    why = (
        message("erasure.open_case", cases=in_cases)
        if in_cases
        else message("erasure.sanctioned", days=days)
    )
    return ErasureResult(*erased, kept, in_cases, why if kept else None)


def erase_expired(db: Engine, privacy: PrivacySettings, now: datetime) -> erasure.Erased:
    """Erase whatever has been kept for its time."""
    days = privacy.keep_addresses_days
    cutoff = now - timedelta(days) if days else None
    return erasure.expire(db, cutoff, now, aliases_since(privacy, now))


def aliases_since(privacy: PrivacySettings, now: datetime) -> datetime:
    """An account sanctioned after this keeps its aliases, so that its return is seen."""
    return now - timedelta(privacy.keep_sanctioned_aliases_days)
