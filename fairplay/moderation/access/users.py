"""This module manages the users who may sign in to the console, and their passwords."""

import secrets
import threading
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, TypeAlias

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, Engine, Row, delete, insert, select, update

from fairplay.moderation.access import audit
from fairplay.moderation.access.attempts import end_lock_out
from fairplay.moderation.access.roles import Actor, Permission, Role
from fairplay.moderation.access.staff import staff_name
from fairplay.moderation.access.tokens import revoke_in_transaction
from fairplay.moderation.refusals import ConflictError, InvalidError, NotFoundError
from fairplay.store import journal
from fairplay.store.case_schema import sign_ins, users
from fairplay.store.database import reading, writing

SHORTEST_PASSWORD = 12  # Passwords are measured in characters.
LONGEST_PASSWORD = 1000

UserRow: TypeAlias = Row[*tuple[Any, ...]]
# These are the values in `users` of someone who has no second factor, and may not set one up.
NO_SECOND_FACTOR: dict[str, Any] = {
    "totp_secret": None,
    "last_totp_step": None,
    "wrong_codes": 0,
    "recovery_digests": [],
    "enrolment_digest": None,
    "enrolment_expires_at": None,
}

_HASHER = PasswordHasher()
_HASHING = threading.Semaphore(2)  # Each hash takes 64 MiB.


@dataclass(frozen=True, slots=True)
class User:
    name: str
    role: str
    created_at: datetime
    disabled: bool
    subject: str | None  # Only a user of single sign-on has a subject.
    second_factor: bool
    recovery_codes: int  # This many are unused.


def new_password() -> str:
    return secrets.token_urlsafe(15)


def add_user(db: Engine, name: str, role: Role, password: str, *, by: Actor, now: datetime) -> None:
    by.require(Permission.ADMINISTER)
    name = staff_name(name)
    row = {"name": name, "role": _user_role(role), "password_hash": _hash(password)}
    with writing(db) as tx:
        if tx.scalar(select(users.c.name).where(users.c.name == name)):
            raise ConflictError("user_exists", name=name)
        tx.execute(insert(users).values(**row, created_at=now))
        record_change(tx, "user_added", name, by, now, role=role.value)


def set_password(db: Engine, name: str, password: str, *, by: Actor, now: datetime) -> None:
    """Set a password, sign the user out everywhere, and end any lock-out. Users may set their
    own."""
    name = staff_name(name)
    if by.name != name:
        by.require(Permission.ADMINISTER)
    hashed = _hash(password)
    with writing(db) as tx:
        read_local_user(tx, name)
        update_user(tx, name, password_hash=hashed)
        end_sign_ins(tx, name)
        end_lock_out(tx, name)
        record_change(tx, "password_set", name, by, now)


def set_role(db: Engine, name: str, role: Role, *, by: Actor, now: datetime) -> None:
    by.require(Permission.ADMINISTER)
    name = staff_name(name)
    with writing(db) as tx:
        read_local_user(tx, name)
        update_user(tx, name, role=_user_role(role))
        record_change(tx, "role_set", name, by, now, role=role.value)


def disable_user(db: Engine, name: str, *, by: Actor, now: datetime) -> int:
    """Keep a user out, end the sign-ins and tokens of that name, and count the tokens."""
    by.require(Permission.ADMINISTER)
    name = staff_name(name)
    with writing(db) as tx:
        _read_user(tx, name)
        return _disable(tx, name, by, now)


def enable_user(db: Engine, name: str, *, by: Actor, now: datetime) -> None:
    """Let a disabled user sign in again. The revoked tokens stay revoked."""
    by.require(Permission.ADMINISTER)
    name = staff_name(name)
    with writing(db) as tx:
        _read_user(tx, name)
        update_user(tx, name, disabled=False)
        record_change(tx, "user_enabled", name, by, now)


def remove_user(db: Engine, name: str, *, by: Actor, now: datetime) -> int:
    """Remove a user, end the sign-ins and tokens of that name, and count the tokens.

    A user of single sign-on is disabled instead, or the next sign-in would add the person again.
    """
    by.require(Permission.ADMINISTER)
    name = staff_name(name)
    with writing(db) as tx:
        if _read_user(tx, name).subject:
            return _disable(tx, name, by, now)
        end_sign_ins(tx, name)
        tx.execute(delete(users).where(users.c.name == name))
        record_change(tx, "user_removed", name, by, now)
        return revoke_in_transaction(tx, name, by=by, now=now)


def list_users(db: Engine, *, by: Actor) -> list[User]:
    by.require(Permission.ADMINISTER)
    with reading(db) as tx:
        return [_described(row) for row in tx.execute(select(users).order_by(users.c.name))]


def describe_self(db: Engine, *, by: Actor) -> User:
    with reading(db) as tx:
        return _described(_read_user(tx, by.name))


def read_local_user(tx: Connection, name: str) -> UserRow:
    """Return the row of a user who signs in with a password, and refuse any other name."""
    user = _read_user(tx, name)
    if user.subject:
        raise ConflictError("sso_user", name=name)
    return user


def update_user(tx: Connection, name: str, /, **values: object) -> None:
    tx.execute(update(users).where(users.c.name == name).values(values))


def end_sign_ins(tx: Connection, name: str) -> None:
    tx.execute(delete(sign_ins).where(sign_ins.c.name == name))


def is_password(password: str, hashed: str | None) -> bool:
    """Tell whether a password matches the hash.

    If ``hashed`` is None, the check takes just as long, so that timing does not reveal who is a
    user.
    """
    with _HASHING:
        try:
            return _HASHER.verify(hashed or _decoy_hash(), _normalised(password))
        except VerificationError:
            return False


@cache
def _decoy_hash() -> str:
    return _HASHER.hash(new_password())


def _hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InvalidError("password_length", least=SHORTEST_PASSWORD, most=LONGEST_PASSWORD)
    with _HASHING:
        return _HASHER.hash(_normalised(password))


def _normalised(password: str) -> bytes:
    # A terminal and a browser may compose Hangul differently.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _user_role(role: Role) -> str:
    """Return the role's stored value. The server's role is only for tokens, and is refused."""
    if role is Role.SERVER:
        raise InvalidError("server_user")
    return role.value


def record_change(
    tx: Connection, action: str, name: str, by: Actor, now: datetime, **details: Any
) -> None:
    """Write a change to the audit log, and the user's new state to the journal."""
    audit_id = audit.log(tx, action, None, by, now, reason=None, name=name, **details)
    state = tx.execute(select(*users.c[journal.USER_COLUMNS]).where(users.c.name == name)).first()
    journal.record(tx, journal.UserChanged(audit_id, name, *(state or (None, None))))


def _disable(tx: Connection, name: str, by: Actor, now: datetime) -> int:
    update_user(tx, name, disabled=True, enrolment_digest=None)
    end_sign_ins(tx, name)
    record_change(tx, "user_disabled", name, by, now)
    return revoke_in_transaction(tx, name, by=by, now=now)


def _read_user(tx: Connection, name: str) -> UserRow:
    user = tx.execute(select(users).where(users.c.name == name)).first()
    if user is None:
        raise NotFoundError("no_user", name=name)
    return user


def _described(row: UserRow) -> User:
    return User(
        name=row.name,
        role=row.role,
        created_at=row.created_at,
        disabled=row.disabled,
        subject=row.subject,
        second_factor=row.totp_secret is not None,
        recovery_codes=len(row.recovery_digests or ()),
    )
