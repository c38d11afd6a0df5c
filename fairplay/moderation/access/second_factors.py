"""This module manages the second factor of local users: one-time codes and recovery codes.

A user can set up a second factor only with an enrolment code from the operator. Otherwise a thief
who knows an admin's password could add a second factor of their own, and read raw addresses.
"""

import hmac
import re
import secrets
import unicodedata
from datetime import datetime, timedelta

import pyotp
from sqlalchemy import Connection, Engine

from fairplay.moderation.access import audit
from fairplay.moderation.access.attempts import count_attempt, end_lock_out, note_success
from fairplay.moderation.access.roles import Actor, Permission, Role
from fairplay.moderation.access.sign_ins import Proof, begin_sign_in, end_sign_in, read_sign_in
from fairplay.moderation.access.staff import staff_name
from fairplay.moderation.access.tokens import secret_digest
from fairplay.moderation.access.users import (
    NO_SECOND_FACTOR,
    UserRow,
    end_sign_ins,
    read_local_user,
    record_change,
    update_user,
)
from fairplay.moderation.refusals import (
    ConflictError,
    ForbiddenError,
    InvalidError,
    RefusalError,
    UnknownActorError,
)
from fairplay.store.database import reading, writing

ENROLMENT_HOURS = 24  # An enrolment code can be used for this long.
TOTP_SECRET_PATTERN = "^[A-Z2-7]{32}$"  # A secret is 160 bits in base 32.

_STEP_SECONDS = 30  # An authenticator app shows a new code this often.
_DRIFT_STEPS = 1  # A phone's clock may be this many steps ahead or behind.
# After this many wrong codes in a row, the app's codes are refused. A thief who knows the password
# then has had about 3 chances in 100,000, however patient the guessing was.
_MOST_WRONG_CODES = 10
_RECOVERY_CODES = 10  # A user gets this many recovery codes at a time.
# Enrolment and recovery codes have 24 of these 32 characters. With 120 random bits they need no
# salt or slow hash. The alphabet has no i, l, o or u, which are easily misread.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_GROUPS = 6
_GROUP_LENGTH = 4


def new_totp_secret() -> str:
    return pyotp.random_base32()


def provisioning_uri(totp_secret: str, name: str) -> str:
    """Return the text of the QR code that an authenticator app scans."""
    return pyotp.TOTP(totp_secret).provisioning_uri(name, issuer_name="Fairplay")


def allow_enrolment(db: Engine, name: str, *, reset: bool = False, by: Actor, now: datetime) -> str:
    """Return a new enrolment code for a user, which replaces any earlier one.

    With ``reset``, the user's present second factor is removed, and every sign-in ends.
    """
    by.require(Permission.ADMINISTER)
    name, code = staff_name(name), _new_code()
    until = now + timedelta(hours=ENROLMENT_HOURS)
    with writing(db) as tx:
        if read_local_user(tx, name).totp_secret and not reset:
            raise ConflictError("has_second_factor", name=name)
        if reset:
            update_user(tx, name, **NO_SECOND_FACTOR)
            end_sign_ins(tx, name)
            end_lock_out(tx, name)
        update_user(tx, name, enrolment_digest=_digest(code), enrolment_expires_at=until)
        record_change(tx, "second_factor_reset" if reset else "enrolment_allowed", name, by, now)
    return code


def enrol(
    db: Engine, enrolment_code: str, totp_secret: str, code: str, *, by: Actor, now: datetime
) -> tuple[str, list[str]]:
    """Give the actor a second factor. ``code`` shows that the app has the secret.

    Every sign-in of the user ends. The result is a new sign-in's secret, and the recovery codes.
    """
    with writing(db) as tx:
        user = read_local_user(tx, by.name)
        if user.totp_secret:
            raise ConflictError("has_second_factor", name=by.name)
        is_issued = hmac.compare_digest(user.enrolment_digest or "", _digest(enrolment_code))
        if not is_issued or user.enrolment_expires_at <= now:
            raise ForbiddenError("enrolment_code")
        if (step := _step_of(code, totp_secret, now)) is None:
            raise InvalidError("code")
        factor = NO_SECOND_FACTOR | {"totp_secret": totp_secret, "last_totp_step": step}
        update_user(tx, by.name, **factor)
        recovery_codes = _replace_recovery_codes(tx, by.name)
        record_change(tx, "second_factor_added", by.name, by, now)
        end_sign_ins(tx, by.name)
        return begin_sign_in(tx, by.name, Proof.SECOND_FACTOR, now), recovery_codes


def finish_sign_in(db: Engine, secret: str, code: str, client: str, now: datetime) -> str:
    """Check the code of a sign-in that awaits one, and return the secret of a full sign-in."""
    with reading(db) as tx:
        name = _name_awaiting_code(tx, secret, now)
    attempt = count_attempt(db, "code", name, client, now)
    with writing(db) as tx:
        _name_awaiting_code(tx, secret, now)  # A new password may have ended the sign-in meanwhile.
        if (refusal := _spend_code(tx, read_local_user(tx, name), code, now)) is None:
            note_success(tx, attempt)
            end_sign_in(tx, secret)
            return begin_sign_in(tx, name, Proof.SECOND_FACTOR, now)
    raise refusal


def renew_recovery_codes(
    db: Engine, code: str, client: str, *, by: Actor, now: datetime
) -> tuple[str, list[str]]:
    """Check a code, and replace the actor's recovery codes. The result is as for `enrol`.

    The other sign-ins end, because one of them may have been made with a stolen recovery code.
    """
    attempt = count_attempt(db, "code", by.name, client, now)
    with writing(db) as tx:
        if (refusal := _spend_code(tx, read_local_user(tx, by.name), code, now)) is None:
            note_success(tx, attempt)
            recovery_codes = _replace_recovery_codes(tx, by.name)
            record_change(tx, "recovery_codes_renewed", by.name, by, now)
            end_sign_ins(tx, by.name)
            return begin_sign_in(tx, by.name, Proof.SECOND_FACTOR, now), recovery_codes
    raise refusal


def _name_awaiting_code(tx: Connection, secret: str, now: datetime) -> str:
    found = read_sign_in(tx, secret, now)
    if found is None or found.proof != Proof.AWAITING_CODE:
        raise UnknownActorError("sign_in_expired")
    return str(found.name)


def _spend_code(tx: Connection, user: UserRow, code: str, now: datetime) -> RefusalError | None:
    """Use up a one-time code or a recovery code, or return the reason for refusing it.

    The refusal is returned and not raised, so that the count of wrong codes is committed.
    """
    if not user.totp_secret:
        return UnknownActorError("code")
    actor = Actor(user.name, Role(user.role))
    if (digest := _digest(code)) in user.recovery_digests:
        left = [each for each in user.recovery_digests if each != digest]
        update_user(tx, user.name, recovery_digests=left, wrong_codes=0)
        record_change(tx, "recovery_code_used", user.name, actor, now)
        return None
    if user.wrong_codes >= _MOST_WRONG_CODES:
        return ForbiddenError("codes_locked")
    step = _step_of(code, user.totp_secret, now)
    last_step = user.last_totp_step or 0  # A restore may have left the step unknown.
    # The last code that was used is refused, and so are the older ones that may still be valid.
    # Steps long before it are not, so that a clock that was once fast does not lock the user out.
    if step is not None and not 0 <= last_step - step <= 2 * _DRIFT_STEPS:
        update_user(tx, user.name, last_totp_step=step, wrong_codes=0)
        return None
    update_user(tx, user.name, wrong_codes=user.wrong_codes + 1)
    if user.wrong_codes + 1 < _MOST_WRONG_CODES:
        return UnknownActorError("code")
    audit.log(tx, "codes_locked", None, actor, now, name=user.name)
    return ForbiddenError("codes_locked")


def _step_of(code: str, totp_secret: str, now: datetime) -> int | None:
    """Return the time step near ``now`` whose one-time code this is, or None."""
    totp, present = pyotp.TOTP(totp_secret), int(now.timestamp()) // _STEP_SECONDS
    steps = range(present + _DRIFT_STEPS, present - _DRIFT_STEPS - 1, -1)
    typed = _normalised(code)
    return next((s for s in steps if hmac.compare_digest(totp.generate_otp(s), typed)), None)


def _replace_recovery_codes(tx: Connection, name: str) -> list[str]:
    codes = [_new_code() for _ in range(_RECOVERY_CODES)]
    update_user(tx, name, recovery_digests=[_digest(code) for code in codes])
    return codes


def _new_code() -> str:
    return "-".join(
        "".join(secrets.choice(_ALPHABET) for _ in range(_GROUP_LENGTH)) for _ in range(_GROUPS)
    )


def _digest(code: str) -> str:
    return secret_digest(_normalised(code))


def _normalised(code: str) -> str:
    """Return a typed code without its spaces, hyphens, capitals and full-width forms."""
    return re.sub("[^0-9a-z]", "", unicodedata.normalize("NFKC", code).lower())
