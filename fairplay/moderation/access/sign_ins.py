"""This module signs users in and out. Only a digest of each sign-in's secret is stored."""

import logging
import secrets
from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import Connection, Engine, Row, bindparam, delete, insert, select

from fairplay.moderation.access.attempts import count_attempt, note_success
from fairplay.moderation.access.roles import Actor, Role
from fairplay.moderation.access.tokens import secret_digest
from fairplay.moderation.access.users import is_password
from fairplay.moderation.refusals import ForbiddenError, UnknownActorError
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import sign_ins, users
from fairplay.store.database import reading, writing

SIGN_IN_LASTS = timedelta(hours=12)
_CODE_WAIT = timedelta(minutes=10)  # After the password, a user has this long to give a code.

# Every request runs this query, so it is built once.
_LIVE_SIGN_IN = (
    select(users.c.name, users.c.role, sign_ins.c.proof)
    .join(sign_ins, sign_ins.c.name == users.c.name)
    .where(sign_ins.c.digest == bindparam("digest"), sign_ins.c.expires_at > bindparam("now"))
    .where(~users.c.disabled)
)

_log = logging.getLogger("fairplay.access")


class Proof(StrEnum):
    """What the holder of a sign-in has shown."""

    AWAITING_CODE = auto()  # The password was right, but the user is not signed in without a code.
    PASSWORD = auto()
    SECOND_FACTOR = auto()
    SINGLE_SIGN_ON = auto()


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def sign_in(db: Engine, name: str, password: str, client: str, now: datetime) -> str:
    """Check the password and return a new sign-in's secret. ``client`` is the caller's address.

    If the user has a second factor, the secret is good only for giving a code.
    """
    name = as_id(name).strip()
    attempt = count_attempt(db, "password", name, client, now)
    with reading(db) as tx:
        hashed = tx.scalar(select(users.c.password_hash).where(users.c.name == name))
    if not is_password(password, hashed):
        raise UnknownActorError("password")
    with writing(db) as tx:
        user = tx.execute(select(users).where(users.c.name == name)).first()
        if user is None or user.password_hash != hashed:  # The password changed during the check.
            raise UnknownActorError("password")
        if user.disabled:
            raise ForbiddenError("user_disabled", name=name)
        note_success(tx, attempt)
        proof = Proof.AWAITING_CODE if user.totp_secret else Proof.PASSWORD
        return begin_sign_in(tx, name, proof, now)


def begin_sign_in(tx: Connection, name: str, proof: Proof, now: datetime) -> str:
    """Store a sign-in whose proof the caller has checked, and return its secret."""
    secret = new_secret()
    until = now + (_CODE_WAIT if proof is Proof.AWAITING_CODE else SIGN_IN_LASTS)
    tx.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
    row = {"digest": secret_digest(secret), "name": name, "expires_at": until}
    tx.execute(insert(sign_ins).values(**row, proof=proof.value))
    _log.info("signed in", extra={"fields": {"name": name, "proof": proof.value}})
    return secret


def sign_out(db: Engine, secret: str) -> None:
    with writing(db) as tx:
        end_sign_in(tx, secret)


def end_sign_in(tx: Connection, secret: str) -> None:
    tx.execute(delete(sign_ins).where(sign_ins.c.digest == secret_digest(secret)))


def signed_in_as(db: Engine, secret: str, now: datetime) -> Actor | None:
    """Return the user of a sign-in, or None if it is unknown, has expired or still needs a code."""
    with reading(db) as tx:
        found = read_sign_in(tx, secret, now)
    if found is None or found.proof == Proof.AWAITING_CODE:
        return None
    return Actor(found.name, Role(found.role), password_only=found.proof == Proof.PASSWORD)


def awaits_code(db: Engine, secret: str, now: datetime) -> bool:
    """Tell whether a sign-in has passed the password and still needs a code."""
    with reading(db) as tx:
        found = read_sign_in(tx, secret, now)
    return found is not None and found.proof == Proof.AWAITING_CODE


def read_sign_in(tx: Connection, secret: str, now: datetime) -> Row[*tuple[Any, ...]] | None:
    """Return the ``name``, ``role`` and ``proof`` of a sign-in that has not ended."""
    return tx.execute(_LIVE_SIGN_IN, {"digest": secret_digest(secret), "now": now}).first()
