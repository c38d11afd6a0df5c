"""A decision as a moderator gives it, checked against its case and filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection

from fairplay._moderation.cases import Case
from fairplay._moderation.dossiers import Dossier
from fairplay._moderation.refusals import InvalidError
from fairplay._moderation.seating import require_tables
from fairplay._moderation.texts import as_id, as_ids
from fairplay._moderation.verdicts import Terms, Verb
from fairplay._moderation.versions import covered_tables


@dataclass(frozen=True, slots=True)
class Ruling:
    """None means the default: all the case's ``accounts``, and all its suspect ``tables``.

    ``version`` is the case's, and ``digest`` the preview's, as the moderator saw them.
    """

    action: Verb
    reason: str | None = None  # A preview needs none.
    accounts: Sequence[str] | None = None
    primary: str | None = None
    secondaries: Sequence[str] | None = None
    until: datetime | None = None
    annul: bool = False
    tables: Sequence[str] | None = None
    version: int | None = None
    digest: str | None = None


def terms_of(tx: Connection, case: Case, dossier: Dossier, ruling: Ruling, now: datetime) -> Terms:
    """Raises `InvalidError`."""
    _check_fields(ruling, now)
    sanctions = _sanctions(ruling, case.accounts)
    annulled = []
    if ruling.annul:
        annulled = dossier.suspect_tables if ruling.tables is None else as_ids(ruling.tables)
        if not annulled:
            raise InvalidError("nothing_to_annul")
        if ruling.tables is not None:
            require_tables(tx, annulled, case.accounts)
    covered = sorted(covered_tables(tx, case.id, dossier).union(annulled))
    until = ruling.until and ruling.until.astimezone(UTC)
    return Terms(
        ruling.action,
        case.accounts,
        case.kinds,
        sanctions,
        until,
        annulled,
        covered,
        dated_lines=True,
        version=case.version,
    )


def _check_fields(ruling: Ruling, now: datetime) -> None:
    """A field that would have no effect is more likely a slip than a wish."""
    action = ruling.action
    misplaced = {
        "until": ruling.until and action != "suspend",
        "primary": ruling.primary and action != "reset",
        "secondaries": ruling.secondaries and action != "reset",
        "annul": ruling.annul and action == "dismiss",
    }
    if field := next((name for name, wrong in misplaced.items() if wrong), None):
        raise InvalidError("misplaced", field=field, action=action)
    if ruling.tables and not ruling.annul:
        raise InvalidError("tables_without_annul")
    if action == "suspend" and (ruling.until is None or ruling.until <= now):
        raise InvalidError("until")


def _sanctions(ruling: Ruling, suspects: list[str]) -> dict[str, Verb]:
    named = suspects if ruling.accounts is None else as_ids(ruling.accounts)
    sanctions: dict[str, Verb] = {}
    if ruling.action == "reset":
        primary, secondaries = as_id(ruling.primary or ""), as_ids(ruling.secondaries or ())
        if not primary or primary in secondaries:
            raise InvalidError("primary")
        sanctions = {primary: "reset"}
        sanctions.update(dict.fromkeys(secondaries, "remove"))
    elif ruling.action != "dismiss":
        if not named:
            raise InvalidError("no_accounts")
        sanctions = dict.fromkeys(named, ruling.action)
    if strangers := sorted({*named, *sanctions}.difference(suspects)):
        raise InvalidError("not_in_case", accounts=strangers)
    return sanctions
