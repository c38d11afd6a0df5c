"""A decision as a moderator gives it, checked against its case and filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection

from fairplay.core.policy import ACTIONS, DecisionAction
from fairplay.moderation.cases.decided import Terms
from fairplay.moderation.cases.evidence import CaseEvidence
from fairplay.moderation.cases.queue import Case
from fairplay.moderation.cases.versions import covered_tables
from fairplay.moderation.refusals import InvalidError
from fairplay.moderation.seating import require_tables
from fairplay.moderation.texts import as_id, as_ids


@dataclass(frozen=True, slots=True)
class DecisionRequest:
    """None means the default: all the case's ``accounts``, and all its suspect ``tables``.

    ``version`` is the case's, and ``digest`` the preview's, as the moderator saw them.
    """

    action: DecisionAction
    reason: str | None = None  # A preview needs none.
    accounts: Sequence[str] | None = None
    primary: str | None = None
    secondaries: Sequence[str] | None = None
    until: datetime | None = None
    annul: bool = False
    tables: Sequence[str] | None = None
    version: int | None = None
    digest: str | None = None
    repay: Sequence[str] | None = None  # Unsanctioned suspects to repay as victims.


def terms_of(
    tx: Connection, case: Case, evidence: CaseEvidence, request: DecisionRequest, now: datetime
) -> Terms:
    """Raises `InvalidError`."""
    _check_fields(request, now)
    sanctions = _sanctions(request, case.accounts)
    annulled = []
    if request.annul:
        annulled = evidence.suspect_tables if request.tables is None else as_ids(request.tables)
        if not annulled:
            raise InvalidError("nothing_to_annul")
        if request.tables is not None:
            require_tables(tx, annulled, case.accounts)
    repaid = as_ids(request.repay or ())
    if strangers := sorted(set(repaid).difference(case.accounts)):
        raise InvalidError("not_in_case", accounts=strangers)
    if sanctioned := [account for account in repaid if account in sanctions]:
        raise InvalidError("repay_sanctioned", accounts=sanctioned)
    unpaid = [name for name in case.accounts if name not in sanctions and name not in repaid]
    return Terms(
        action=request.action,
        suspects=case.accounts,
        kinds=case.kinds,
        sanctions=sanctions,
        until=request.until and request.until.astimezone(UTC),
        annulled=annulled,
        covered=sorted(covered_tables(tx, case.id, evidence).union(annulled)),
        offence_tables=sorted({*evidence.suspect_tables, *annulled}) if sanctions else [],
        unpaid=unpaid if sanctions else [],
        lower={},
        version=case.version,
    )


def _check_fields(request: DecisionRequest, now: datetime) -> None:
    """A field that would have no effect is more likely a slip than a wish."""
    action, rules = request.action, ACTIONS[request.action]
    misplaced = {
        "until": request.until and not rules.ends,
        "primary": request.primary and not rules.resets,
        "secondaries": request.secondaries and not rules.resets,
        "annul": request.annul and not rules.sanctions,
    }
    if field := next((name for name, wrong in misplaced.items() if wrong), None):
        raise InvalidError("misplaced", field=field, action=action)
    if request.tables and not request.annul:
        raise InvalidError("tables_without_annul")
    if request.repay and not request.annul:
        raise InvalidError("repay_without_annul")
    if rules.ends and (request.until is None or request.until <= now):
        raise InvalidError("until")


def _sanctions(request: DecisionRequest, suspects: list[str]) -> dict[str, DecisionAction]:
    named = suspects if request.accounts is None else as_ids(request.accounts)
    sanctions: dict[str, DecisionAction] = {}
    if ACTIONS[request.action].resets:
        primary, secondaries = as_id(request.primary or ""), as_ids(request.secondaries or ())
        if not primary or primary in secondaries:
            raise InvalidError("primary")
        sanctions = {primary: request.action}
        sanctions.update(dict.fromkeys(secondaries, "remove"))
    elif ACTIONS[request.action].sanctions:
        if not named:
            raise InvalidError("no_accounts")
        sanctions = dict.fromkeys(named, request.action)
    if strangers := sorted({*named, *sanctions}.difference(suspects)):
        raise InvalidError("not_in_case", accounts=strangers)
    return sanctions
