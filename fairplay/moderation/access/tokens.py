"""This module creates, revokes and checks the API's bearer tokens."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, Engine, bindparam, insert, select, update

from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import Actor, Permission, Role
from fairplay.moderation.access.staff import staff_name
from fairplay.moderation.access.token_uses import TokenUses
from fairplay.moderation.refusals import InvalidError, NotFoundError, UnknownActorError
from fairplay.moderation.texts import as_id
from fairplay.store import journal
from fairplay.store.case_schema import tokens
from fairplay.store.database import reading, writing

_LIVE = tokens.c.revoked_at.is_(None)
# Every request runs this query, so it is built once.
_LIVE_TOKEN = select(tokens.c.id, tokens.c.name, tokens.c.role, tokens.c.expires_at).where(
    _LIVE, tokens.c.digest == bindparam("digest")
)


@dataclass(frozen=True, slots=True)
class Token:
    id: int
    name: str
    role: str
    created_at: datetime
    revoked: bool
    expires_at: datetime | None
    last_used_at: datetime | None


def create_token(
    db: Engine, name: str, role: Role, until: datetime | None = None, *, by: Actor, now: datetime
) -> str:
    """Create a token and return its secret. It works until the time ``until``, or for ever.

    A name may have several tokens, so that one can be replaced without an outage.
    """
    by.require(Permission.ADMINISTER)
    if until is not None and until <= now:
        raise InvalidError("token_until")
    name, secret = staff_name(name), f"fp_{secrets.token_urlsafe(32)}"
    row = {"name": name, "role": role.value, "created_at": now, "expires_at": until}
    end = {"until": until} if until else {}
    with writing(db) as tx:
        tx.execute(insert(tokens).values(**row, digest=secret_digest(secret)))
        audit.log(tx, "token_created", None, by, now, None, name=name, role=role.value, **end)
    return secret


def revoke_tokens(
    db: Engine, name: str, token_id: int | None = None, *, by: Actor, now: datetime
) -> int:
    """Revoke all of a name's tokens, or just one, and return their number."""
    by.require(Permission.ADMINISTER)
    name = as_id(name)
    with writing(db) as tx:
        count = revoke_in_transaction(tx, name, token_id, by=by, now=now)
    if not count:
        raise NotFoundError("no_token", name=name)
    return count


def revoke_in_transaction(
    tx: Connection, name: str, token_id: int | None = None, *, by: Actor, now: datetime
) -> int:
    """Do the work of `revoke_tokens` for a caller that has checked the permission."""
    revoke = update(tokens).where(_LIVE, tokens.c.name == name)
    if token_id is not None:
        revoke = revoke.where(tokens.c.id == token_id)
    ids = list(tx.scalars(revoke.values(revoked_at=now).returning(tokens.c.id)))
    if ids:
        audit.log(tx, "token_revoked", None, by, now, name=name, tokens=len(ids))
        journal.record(tx, journal.TokensRevoked(ids))
    return len(ids)


def list_tokens(db: Engine, *, by: Actor) -> list[Token]:
    by.require(Permission.ADMINISTER)
    with reading(db) as tx:
        return [
            Token(
                t.id, t.name, t.role, t.created_at, bool(t.revoked_at), t.expires_at, t.last_used_at
            )
            for t in tx.execute(select(tokens).order_by(tokens.c.id))
        ]


def holder_of(db: Engine, secret: str, uses: TokenUses | None = None) -> Actor:
    """Return the actor whose token this is, and note the use. Raises `UnknownActorError`."""
    with reading(db) as tx:
        found = tx.execute(_LIVE_TOKEN, {"digest": secret_digest(secret)}).first()
    if found is None:
        raise UnknownActorError("token")
    now = datetime.now(UTC)
    if found.expires_at is not None and found.expires_at <= now:
        raise UnknownActorError("token_expired")
    if uses is not None:
        uses.note(found.id, now)
    return Actor(found.name, Role(found.role))


def secret_digest(secret: str) -> str:
    """Return the digest that is stored for a secret. 256 random bits need no salt or slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
