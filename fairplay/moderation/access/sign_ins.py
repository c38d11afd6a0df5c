"""Signing in and out. As with tokens, only a digest of each secret is stored."""

import hashlib
import secrets
from datetime import datetime, timedelta

from sqlalchemy import Engine, delete, insert, select, update

from fairplay.moderation.access.roles import Actor, Role
from fairplay.moderation.access.users import is_password, sign_in_alias
from fairplay.moderation.refusals import TooManyError, UnknownActorError
from fairplay.moderation.texts import as_id
from fairplay.records.times import to_microseconds
from fairplay.store.case_schema import sign_in_attempts as attempts
from fairplay.store.case_schema import sign_ins, users
from fairplay.store.database import reading, writing

SIGN_IN_LASTS = timedelta(hours=12)
_MEMORY_MINUTES = 15
# Failures allowed in that time. One client reaches its limit before it can lock a user out.
_FOR_NAME_AND_CLIENT, _FOR_NAME, _FOR_CLIENT = 5, 30, 30


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def sign_in(db: Engine, name: str, password: str, client: str, now: datetime) -> str:
    """Give the secret of a new sign-in. ``client`` is the address that the attempt came from."""
    name, secret = as_id(name).strip(), new_secret()
    attempt, stored = _count_attempt(db, name, client, now), select(users.c.password_hash)
    with reading(db) as tx:
        hashed = tx.scalar(stored.where(users.c.name == name))
    if not is_password(password, hashed):
        raise UnknownActorError("password")
    with writing(db) as tx:
        if tx.scalar(stored.where(users.c.name == name)) != hashed:  # Changed while we hashed.
            raise UnknownActorError("password")
        tx.execute(delete(attempts).filter_by(**attempt))
        tx.execute(delete(sign_ins).where(sign_ins.c.expires_at <= to_microseconds(now)))
        tx.execute(update(users).where(users.c.name == name).values(new_since=users.c.seen_at))
        until = to_microseconds(now + SIGN_IN_LASTS)
        tx.execute(insert(sign_ins).values(digest=_digest(secret), name=name, expires_at=until))
    return secret


def sign_out(db: Engine, secret: str) -> None:
    with writing(db) as tx:
        tx.execute(delete(sign_ins).where(sign_ins.c.digest == _digest(secret)))


def signed_in_as(db: Engine, secret: str, now: datetime) -> Actor | None:
    live = sign_ins.c.digest == _digest(secret), sign_ins.c.expires_at > to_microseconds(now)
    query = select(users.c.name, users.c.role).join(sign_ins, sign_ins.c.name == users.c.name)
    with reading(db) as tx:
        found = tx.execute(query.where(*live)).first()
    return Actor(found.name, Role(found.role)) if found else None


def _count_attempt(db: Engine, name: str, client: str, now: datetime) -> dict[str, str]:
    """It counts as failed until it succeeds, so that guesses sent at once are all counted."""
    forgotten = to_microseconds(now - timedelta(minutes=_MEMORY_MINUTES))
    with writing(db) as tx:
        who, where = sign_in_alias(tx, name), sign_in_alias(tx, client)
        tx.execute(delete(attempts).where(attempts.c.at <= forgotten))
        same = attempts.c.name_alias == who, attempts.c.client_alias == where
        failed = tx.execute(select(*same).where(same[0] | same[1])).all()
        if (
            sum(map(all, failed)) >= _FOR_NAME_AND_CLIENT
            or sum(row[0] for row in failed) >= _FOR_NAME
            or sum(row[1] for row in failed) >= _FOR_CLIENT
        ):
            raise TooManyError("attempts", minutes=_MEMORY_MINUTES)
        attempt = {"name_alias": who, "client_alias": where}
        tx.execute(insert(attempts).values(**attempt, at=to_microseconds(now)))
    return attempt


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
