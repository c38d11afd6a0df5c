"""This module brings a backup's tokens, users and erasures up to date before it is restored."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter

from sqlalchemy import Connection, Engine, delete, func, insert, select, update

from fairplay.store.case_schema import audit, sign_ins, tokens, users
from fairplay.store.database import in_groups, reading, writing
from fairplay.store.erasure import Erased, apply_erasure, expire
from fairplay.store.journal import (
    USER_COLUMNS,
    AddressesExpired,
    ErasureMade,
    JournalEntry,
    TokensRevoked,
    UserChanged,
)
from fairplay.store.schema import erasures


@dataclass(slots=True)
class Withdrawn:
    """This is what a restore left out of a backup. Tokens and users are (name, role) pairs."""

    tokens: list[tuple[str, str]] = field(default_factory=list)
    users: list[tuple[str, str]] = field(default_factory=list)
    changed_users: list[str] = field(default_factory=list)
    seats: int = 0
    quarantined: int = 0

    def count(self, erased: Erased) -> None:
        self.seats += erased.seats
        self.quarantined += erased.quarantined


def repeat_journal(db: Engine, entries: list[JournalEntry], now: datetime) -> Withdrawn:
    """Repeat the journal's revocations and erasures in a backup, and end every sign-in."""
    withdrawn = Withdrawn()
    revoked = {id for entry in entries if isinstance(entry, TokensRevoked) for id in entry.ids}
    with writing(db) as tx:
        tx.execute(delete(sign_ins))
        withdrawn.tokens = _revoke(tx, revoked, now)
        # An enrolment code in the backup may have been used or replaced since.
        tx.execute(update(users).values(enrolment_digest=None))
        changes = [entry for entry in entries if isinstance(entry, UserChanged)]
        _change_users(tx, changes, withdrawn, now)
    for erasure in _unfinished_erasures(db, entries):
        withdrawn.count(apply_erasure(db, erasure))
    if expiries := [entry for entry in entries if isinstance(entry, AddressesExpired)]:
        last = max(expiries, key=attrgetter("ended_before"))
        withdrawn.count(expire(db, last.ended_before, now, last.sanctioned_since))
    return withdrawn


def withdraw_everything(db: Engine, now: datetime, sanctioned_since: datetime | None) -> Withdrawn:
    """Revoke every token, remove every user, and erase every address and device in a backup."""
    withdrawn = Withdrawn()
    with writing(db) as tx:
        withdrawn.tokens = _revoke(tx, set(tx.scalars(select(tokens.c.id))), now)
        everyone = tx.execute(select(users.c.name, users.c.role))
        withdrawn.users = sorted((name, role) for name, role in everyone)
        tx.execute(delete(users).where(users.c.subject.is_(None)))
        # A user of single sign-on who was deleted would be let in again as a new user.
        tx.execute(update(users).values(disabled=True))
    # No table ends after this cutoff, so even a clock that is behind leaves no address.
    end_of_time = datetime.max.replace(tzinfo=UTC)
    withdrawn.count(apply_erasure(db, ErasureMade(None, end_of_time, now, sanctioned_since)))
    return withdrawn


def _revoke(tx: Connection, ids: set[int], now: datetime) -> list[tuple[str, str]]:
    revoke = update(tokens).where(tokens.c.revoked_at.is_(None))
    revoke = revoke.values(revoked_at=now).returning(tokens.c.name, tokens.c.role)
    return sorted(
        (name, role)
        for group in in_groups(ids)
        for name, role in tx.execute(revoke.where(tokens.c.id.in_(group)))
    )


def _change_users(
    tx: Connection, changes: list[UserChanged], withdrawn: Withdrawn, now: datetime
) -> None:
    """Apply to each user the latest change since the backup, which may be the user's removal.

    A user of single sign-on who was added since the backup is restored as disabled. Otherwise the
    person could sign in as a new user, even after being disabled, and without their staff links.
    """
    last_in_backup = tx.scalar(select(func.max(audit.c.id))) or 0
    in_order = sorted(changes, key=attrgetter("audit_id"))
    latest = {change.name: change for change in in_order if change.audit_id > last_in_backup}
    roles = {row.name: row.role for row in tx.execute(select(users.c.name, users.c.role))}
    # A subject may have moved from one of these users to another, and must stay unique meanwhile.
    tx.execute(update(users).where(users.c.name.in_(latest)).values(subject=None))
    for name, change in sorted(latest.items()):
        values = {column: getattr(change, column) for column in USER_COLUMNS}
        if name in roles and change.role is None:
            tx.execute(delete(users).where(users.c.name == name))
            withdrawn.users.append((name, roles[name]))
        elif name in roles:
            tx.execute(update(users).where(users.c.name == name).values(values))
            withdrawn.changed_users.append(name)
        elif change.role and change.subject:
            added = {"name": name, "created_at": now, "disabled": True}
            tx.execute(insert(users).values(values | added))
            withdrawn.users.append((name, change.role))


def _unfinished_erasures(db: Engine, entries: list[JournalEntry]) -> list[ErasureMade]:
    """Return the journal's erasures, except those that had finished when the backup was made."""
    query = select(*erasures.c[ErasureMade.__struct_fields__]).where(erasures.c.finished)
    with reading(db) as tx:
        finished = {ErasureMade(*row) for row in tx.execute(query)}
    journalled = dict.fromkeys(entry for entry in entries if isinstance(entry, ErasureMade))
    return [erasure for erasure in journalled if erasure not in finished]
