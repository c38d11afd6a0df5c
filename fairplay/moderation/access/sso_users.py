"""This module turns a person whom the identity provider vouches for into a user of the console.

A person is identified by issuer and subject alone. The name is chosen once, at the first sign-in,
because the audit log, staff links and the rules that need a second person all go by name.
"""

import unicodedata
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Engine, insert, select, union

from fairplay.core.settings import OidcSettings
from fairplay.moderation.access.roles import OPERATOR, Actor, Permission, Role
from fairplay.moderation.access.sign_ins import Proof, begin_sign_in
from fairplay.moderation.access.staff import staff_name
from fairplay.moderation.access.users import (
    NO_SECOND_FACTOR,
    UserRow,
    end_sign_ins,
    record_change,
    update_user,
)
from fairplay.moderation.refusals import ConflictError, ForbiddenError, InvalidError
from fairplay.store.case_schema import audit, tokens, users
from fairplay.store.database import writing

_LONGEST_SUBJECT = 255  # OpenID Connect allows this many characters.


def read_claim(claims: Mapping[str, Any], name: str) -> object:
    """Return a claim, or None. A name that no claim has as a whole is read as a dotted path.

    >>> read_claim({"realm_access": {"roles": ["staff"]}}, "realm_access.roles")
    ['staff']
    """
    if name in claims:
        return claims[name]
    value: object = claims
    for part in name.split("."):
        value = value.get(part) if isinstance(value, Mapping) else None
    return value


def sign_in_with_claims(
    db: Engine, settings: OidcSettings, claims: Mapping[str, Any], now: datetime
) -> str:
    """Sign in the person whom verified claims describe, and return the sign-in's secret."""
    subject, role = _checked_subject(claims.get("sub")), _role_of(claims, settings)
    with writing(db) as tx:
        user = _user_of(tx, settings.issuer, subject)
        if user and user.disabled:
            raise ForbiddenError("user_disabled", name=user.name)
        if role is not None:
            name = user.name if user else _add_user(tx, settings, subject, claims, role, now)
            if user and user.role != role:
                update_user(tx, name, role=role.value)
                record_change(tx, "sso_role_set", name, Actor(name, role), now, role=role.value)
            return begin_sign_in(tx, name, Proof.SINGLE_SIGN_ON, now)
        if user:
            end_sign_ins(tx, user.name)  # The provider has withdrawn the role that they rest on.
    raise ForbiddenError("sso_no_role", claim=settings.role_claim)


def connect_user(
    db: Engine, settings: OidcSettings, name: str, subject: str, *, by: Actor, now: datetime
) -> None:
    """Give a name to a subject of the provider. A local user loses password and second factor."""
    by.require(Permission.ADMINISTER)
    if not settings.issuer:
        raise InvalidError("sso_off")
    name = staff_name(name)
    identity = {"issuer": settings.issuer, "subject": _checked_subject(subject)}
    with writing(db) as tx:
        if (other := _user_of(tx, **identity)) and other.name != name:
            raise ConflictError("sso_subject_taken", name=other.name)
        if tx.scalar(select(users.c.name).where(users.c.name == name)) is None:
            # The provider's claims replace this role at the first sign-in.
            tx.execute(insert(users).values(name=name, role=Role.ANALYST.value, created_at=now))
        update_user(tx, name, password_hash=None, **identity, **NO_SECOND_FACTOR)
        end_sign_ins(tx, name)
        record_change(tx, "user_connected", name, by, now, subject=subject)


def _role_of(claims: Mapping[str, Any], settings: OidcSettings) -> Role | None:
    """Return the highest role that the claims give, or None."""
    claim = read_claim(claims, settings.role_claim)
    held = claim if isinstance(claim, list) else [claim]
    for role, values in (
        (Role.ADMIN, settings.admins),
        (Role.MODERATOR, settings.moderators),
        (Role.ANALYST, settings.analysts),
    ):
        if any(value and value in held for value in values):
            return role
    return None


def _checked_subject(subject: object) -> str:
    if isinstance(subject, str) and 0 < len(subject) <= _LONGEST_SUBJECT and subject.isprintable():
        return subject
    raise InvalidError("sso_subject", most=_LONGEST_SUBJECT)


def _user_of(tx: Connection, issuer: str, subject: str) -> UserRow | None:
    return tx.execute(select(users).filter_by(issuer=issuer, subject=subject)).first()


def _add_user(
    tx: Connection,
    settings: OidcSettings,
    subject: str,
    claims: Mapping[str, Any],
    role: Role,
    now: datetime,
) -> str:
    """Add a user under the name that the claims give, and return that name."""
    claimed = read_claim(claims, settings.name_claim)
    try:
        name = staff_name(claimed if isinstance(claimed, str) else "")
    except InvalidError:
        raise ForbiddenError("sso_no_name", claim=settings.name_claim, subject=subject) from None
    if _is_taken(tx, name):
        raise ConflictError("sso_name_taken", name=name, subject=subject)
    identity = {"issuer": settings.issuer, "subject": subject}
    tx.execute(insert(users).values(name=name, role=role.value, created_at=now, **identity))
    actor = Actor(name, role)
    record_change(tx, "sso_user_added", name, actor, now, role=role.value, subject=subject)
    return name


def _is_taken(tx: Connection, name: str) -> bool:
    """Tell whether a user, a token or anyone in the audit log has this name, in any letter case."""
    known = tx.scalars(union(select(users.c.name), select(tokens.c.name), select(audit.c.actor)))
    return _folded(name) in {_folded(each) for each in (OPERATOR.name, *known) if each}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
