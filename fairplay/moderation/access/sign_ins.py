"""This module signs users in and out. Only a digest of each sign-in's secret is stored."""

import secrets
from datetime import datetime, timedelta

from sqlalchemy import Engine, delete, func, insert, select

from fairplay.moderation.access.roles import Actor, Role
from fairplay.moderation.access.tokens import secret_digest
from fairplay.moderation.access.users import is_password, sign_in_alias
from fairplay.moderation.refusals import TooManyError, UnknownActorError
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import sign_in_attempts as attempts
from fairplay.store.case_schema import sign_ins, users
from fairplay.store.database import reading, writing

SIGN_IN_LASTS = timedelta(hours=12)
_MEMORY_MINUTES = 15  # A failed attempt counts for this long.
# These are the failed attempts allowed. The first limit is the lowest, so that one client is
# blocked before it can lock a user out everywhere.
_MOST_FAILURES_FOR_NAME_AND_CLIENT = 5
_MOST_FAILURES_FOR_NAME = 30
_MOST_FAILURES_FOR_CLIENT = 30


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def sign_in(db: Engine, name: str, password: str, client: str, now: datetime) -> str:
    """Check the password and return a new sign-in's secret. ``client`` is the caller's address."""
    name, secret = as_id(name).strip(), new_secret()
    attempt = _count_attempt(db, name, client, now)
    stored_hash = select(users.c.password_hash).where(users.c.name == name)
    with reading(db) as tx:
        hashed = tx.scalar(stored_hash)
    if not is_password(password, hashed):
        raise UnknownActorError("password")
    with writing(db) as tx:
        if tx.scalar(stored_hash) != hashed:  # The password changed during the check.
            raise UnknownActorError("password")
        tx.execute(delete(attempts).filter_by(**attempt))
        tx.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
        until = now + SIGN_IN_LASTS
        tx.execute(
            insert(sign_ins).values(digest=secret_digest(secret), name=name, expires_at=until)
        )
    return secret


def sign_out(db: Engine, secret: str) -> None:
    with writing(db) as tx:
        tx.execute(delete(sign_ins).where(sign_ins.c.digest == secret_digest(secret)))


def signed_in_as(db: Engine, secret: str, now: datetime) -> Actor | None:
    """Return the user of a sign-in, or None if the secret is unknown or has expired."""
    live = sign_ins.c.digest == secret_digest(secret), sign_ins.c.expires_at > now
    query = select(users.c.name, users.c.role).join(sign_ins, sign_ins.c.name == users.c.name)
    with reading(db) as tx:
        found = tx.execute(query.where(*live)).first()
    return Actor(found.name, Role(found.role)) if found else None


def _count_attempt(db: Engine, name: str, client: str, now: datetime) -> dict[str, str]:
    """Record an attempt, and return the keyed hashes of its name and its client.

    Raises `TooManyError` after too many failures. An attempt counts as failed until it succeeds, so
    that simultaneous guesses are all counted.
    """
    forgotten = now - timedelta(minutes=_MEMORY_MINUTES)
    with writing(db) as tx:
        attempt = {"name_alias": sign_in_alias(tx, name), "client_alias": sign_in_alias(tx, client)}
        tx.execute(delete(attempts).where(attempts.c.at <= forgotten))
        same_name = attempts.c.name_alias == attempt["name_alias"]
        same_client = attempts.c.client_alias == attempt["client_alias"]
        for failures, most in (
            (same_name & same_client, _MOST_FAILURES_FOR_NAME_AND_CLIENT),
            (same_name, _MOST_FAILURES_FOR_NAME),
            (same_client, _MOST_FAILURES_FOR_CLIENT),
        ):
            if tx.execute(select(func.count()).where(failures)).scalar_one() >= most:
                raise TooManyError("attempts", minutes=_MEMORY_MINUTES)
        tx.execute(insert(attempts).values(**attempt, at=now))
    return attempt
