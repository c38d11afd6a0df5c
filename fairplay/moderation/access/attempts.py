"""This module limits how often a password or a code can be guessed."""

import hmac
from datetime import datetime, timedelta
from typing import Literal, TypeAlias, get_args

from sqlalchemy import Connection, Engine, delete, func, insert, select

from fairplay.moderation.refusals import TooManyError
from fairplay.store.case_schema import sign_in_attempts as attempts
from fairplay.store.database import writing
from fairplay.store.schema import site

# Passwords and codes are counted apart, so that a right password does not forgive wrong codes.
Guess: TypeAlias = Literal["password", "code"]
# An attempt is known by the keyed hashes of its name and of its client's address.
Attempt: TypeAlias = dict[str, str]

_MEMORY_MINUTES = 15  # A failed attempt counts for this long.
# These are the failed attempts allowed. The first limit is the lowest, so that one client is
# blocked before it can lock a user out everywhere.
_MOST_FAILURES_FOR_NAME_AND_CLIENT = 5
_MOST_FAILURES_FOR_NAME = 30
_MOST_FAILURES_FOR_CLIENT = 30


def count_attempt(db: Engine, guess: Guess, name: str, client: str, now: datetime) -> Attempt:
    """Record an attempt, or raise `TooManyError` after too many failures.

    An attempt counts as failed until it succeeds, so that simultaneous guesses are all counted.
    """
    forgotten = now - timedelta(minutes=_MEMORY_MINUTES)
    with writing(db) as tx:
        attempt = {"name_alias": _alias(tx, f"{guess} {name}"), "client_alias": _alias(tx, client)}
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


def note_success(tx: Connection, attempt: Attempt) -> None:
    """Forget an attempt that succeeded, and the same client's earlier failures at the same name."""
    tx.execute(delete(attempts).filter_by(**attempt))


def end_lock_out(tx: Connection, name: str) -> None:
    """Forget every failed attempt at a name."""
    aliases = [_alias(tx, f"{guess} {name}") for guess in get_args(Guess)]
    tx.execute(delete(attempts).where(attempts.c.name_alias.in_(aliases)))


def _alias(tx: Connection, text: str) -> str:
    """Return a keyed hash of the name or address of an attempt.

    Neither is stored as it is: an address is personal data, and a name may be a password that was
    typed in the wrong box.
    """
    key = tx.execute(select(site.c.alias_key)).scalar_one()
    return hmac.new(key, f"sign-in {text}".encode(), "sha256").hexdigest()
