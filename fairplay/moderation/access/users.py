"""This module manages the users who may sign in to the console, and their passwords."""

import hmac
import secrets
import threading
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, Engine, delete, insert, select, update

from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import Actor, Permission, Role
from fairplay.moderation.access.staff import staff_name
from fairplay.moderation.access.tokens import revoke_in_transaction
from fairplay.moderation.refusals import ConflictError, InvalidError, NotFoundError
from fairplay.store import journal
from fairplay.store.case_schema import sign_in_attempts, sign_ins, users
from fairplay.store.database import reading, writing
from fairplay.store.schema import site

SHORTEST_PASSWORD = 12  # Passwords are measured in characters.
LONGEST_PASSWORD = 1000

_HASHER = PasswordHasher()
_HASHING = threading.Semaphore(2)  # Each hash takes 64 MiB.


@dataclass(frozen=True, slots=True)
class User:
    name: str
    role: str
    created_at: datetime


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
        _record_change(tx, "user_added", name, by, now, role=role.value)


def set_password(db: Engine, name: str, password: str, *, by: Actor, now: datetime) -> None:
    """Set a password, sign the user out everywhere, and end any lock-out. Users may set their
    own."""
    name = staff_name(name)
    if by.name != name:
        by.require(Permission.ADMINISTER)
    hashed = _hash(password)
    with writing(db) as tx:
        _require_user(tx, name)
        tx.execute(update(users).where(users.c.name == name).values(password_hash=hashed))
        tx.execute(delete(sign_ins).where(sign_ins.c.name == name))
        failed = sign_in_attempts.c.name_alias == sign_in_alias(tx, name)
        tx.execute(delete(sign_in_attempts).where(failed))
        _record_change(tx, "password_set", name, by, now)


def set_role(db: Engine, name: str, role: Role, *, by: Actor, now: datetime) -> None:
    by.require(Permission.ADMINISTER)
    name = staff_name(name)
    with writing(db) as tx:
        _require_user(tx, name)
        tx.execute(update(users).where(users.c.name == name).values(role=_user_role(role)))
        _record_change(tx, "role_set", name, by, now, role=role.value)


def remove_user(db: Engine, name: str, *, by: Actor, now: datetime) -> int:
    """Remove a user, end the sign-ins and tokens of that name, and count the tokens."""
    by.require(Permission.ADMINISTER)
    name = staff_name(name)
    with writing(db) as tx:
        _require_user(tx, name)
        tx.execute(delete(sign_ins).where(sign_ins.c.name == name))
        tx.execute(delete(users).where(users.c.name == name))
        _record_change(tx, "user_removed", name, by, now)
        return revoke_in_transaction(tx, name, by=by, now=now)


def list_users(db: Engine, *, by: Actor) -> list[User]:
    by.require(Permission.ADMINISTER)
    with reading(db) as tx:
        rows = tx.execute(select(users).order_by(users.c.name))
        return [User(row.name, row.role, row.created_at) for row in rows]


def sign_in_alias(tx: Connection, text: str) -> str:
    """Return a keyed hash of the name or address of a sign-in attempt.

    Neither is stored as it is: an address is personal data, and a name may be a password that was
    typed in the wrong box.
    """
    key = tx.execute(select(site.c.alias_key)).scalar_one()
    return hmac.new(key, f"sign-in {text}".encode(), "sha256").hexdigest()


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


def _record_change(
    tx: Connection, action: str, name: str, by: Actor, now: datetime, **details: Any
) -> None:
    """Write a change to the audit log, and the user's new state to the journal."""
    audit_id = audit.log(tx, action, None, by, now, reason=None, name=name, **details)
    state = select(users.c.role, users.c.password_hash).where(users.c.name == name)
    role, password_hash = tx.execute(state).first() or (None, None)
    journal.record(tx, journal.UserChanged(audit_id, name, role, password_hash))


def _require_user(tx: Connection, name: str) -> None:
    if tx.scalar(select(users.c.name).where(users.c.name == name)) is None:
        raise NotFoundError("no_user", name=name)
