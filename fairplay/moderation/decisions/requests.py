"""This module checks a moderator's request against its case, and fills in the defaults."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection

from fairplay.core.policy import ACTIONS, CaseKind, DecisionAction
from fairplay.detection.flags import Flag
from fairplay.moderation.cases.decided import Terms
from fairplay.moderation.cases.evidence import CaseEvidence
from fairplay.moderation.cases.leads import tables_of_leads, with_leads
from fairplay.moderation.cases.queue import Case
from fairplay.moderation.cases.versions import covered_tables
from fairplay.moderation.decisions.refunds import plan_refund
from fairplay.moderation.refusals import InvalidError
from fairplay.moderation.seating import require_tables
from fairplay.moderation.texts import as_id, as_ids, as_prose


@dataclass(frozen=True, slots=True)
class DecisionRequest:
    """A decision as a moderator asks for it.

    By default, ``accounts`` are all the case's accounts, and ``tables`` are all its suspect tables.
    ``version`` and ``digest`` are those of the case and the preview that the moderator saw.
    """

    action: DecisionAction
    reason: str | None = None  # It is only for staff. A preview needs no reason.
    accounts: Sequence[str] | None = None
    primary: str | None = None
    secondaries: Sequence[str] | None = None
    until: datetime | None = None
    annul: bool = False
    tables: Sequence[str] | None = None
    version: int | None = None
    digest: str | None = None
    repay: Sequence[str] | None = None  # Unsanctioned suspects to repay as victims.
    annul_leads: bool = False  # Whether to annul the tables of the case's leads too.
    offence: CaseKind | None = None  # By default, each account is told what its evidence shows.
    player_message: str | None = None
    refund_chips: bool = False


def terms_of(
    tx: Connection,
    case: Case,
    evidence: CaseEvidence,
    leads: Sequence[Flag],
    request: DecisionRequest,
    now: datetime,
) -> Terms:
    """Return the terms that a request asks for, or raise `InvalidError`.

    ``leads`` are the leads that the decision takes into the case, in order to annul their tables.
    """
    _check_fields(request, now)
    sanctions = _sanctions(request, case.accounts)
    tables = []
    if request.annul or request.refund_chips:
        tables = evidence.suspect_tables if request.tables is None else as_ids(request.tables)
        if request.tables is not None:
            require_tables(tx, tables, case.accounts)
        tables += tables_of_leads(leads, besides=tables)
        if not tables:
            raise InvalidError("nothing_to_annul" if request.annul else "nothing_to_refund")
    repaid = as_ids(request.repay or ())
    if strangers := sorted(set(repaid).difference(case.accounts)):
        raise InvalidError("not_in_case", accounts=strangers)
    if sanctioned := [account for account in repaid if account in sanctions]:
        raise InvalidError("repay_sanctioned", accounts=sanctioned)
    unpaid = [name for name in case.accounts if name not in sanctions and name not in repaid]
    judged = with_leads(tx, evidence, leads)
    chosen: list[str] = [request.offence] if request.offence else []
    return Terms(
        action=request.action,
        suspects=case.accounts,
        kinds=judged.kinds,
        sanctions=sanctions,
        until=request.until and request.until.astimezone(UTC),
        annulled=tables if request.annul else [],
        covered=sorted(covered_tables(tx, case.id, judged).union(tables)),
        offence_tables=sorted({*evidence.suspect_tables, *tables}) if sanctions else [],
        unpaid=unpaid if sanctions else [],
        lower={},
        version=case.version,
        offences={account: chosen or judged.offences_of(account) for account in sanctions},
        player_message=as_prose(request.player_message or "").strip(),
        refund=plan_refund(tx, tables, sanctions, case.accounts) if request.refund_chips else None,
    )


def _check_fields(request: DecisionRequest, now: datetime) -> None:
    """Refuse a field that would have no effect, since it is probably a mistake."""
    action, rules = request.action, ACTIONS[request.action]
    misplaced = {
        "until": request.until and not rules.ends,
        "primary": request.primary and not rules.resets,
        "secondaries": request.secondaries and not rules.resets,
        "annul": request.annul and not rules.sanctions,
        "refund_chips": request.refund_chips and not rules.sanctions,
        "offence": request.offence and not rules.sanctions,
        "player_message": request.player_message and not rules.sanctions,
    }
    if field := next((name for name, wrong in misplaced.items() if wrong), None):
        raise InvalidError("misplaced", field=field, action=action)
    if request.tables and not (request.annul or request.refund_chips):
        raise InvalidError("tables_without_annul")
    if request.annul_leads and not request.annul:
        raise InvalidError("leads_without_annul")
    if request.repay and not request.annul:
        raise InvalidError("repay_without_annul")
    if rules.ends and (request.until is None or request.until <= now):
        raise InvalidError("until")


def _sanctions(request: DecisionRequest, suspects: list[str]) -> dict[str, DecisionAction]:
    """Return the sanction of each account that the request names."""
    named = suspects if request.accounts is None else as_ids(request.accounts)
    sanctions: dict[str, DecisionAction] = {}
    if ACTIONS[request.action].resets:
        primary, secondaries = as_id(request.primary or ""), as_ids(request.secondaries or ())
        if not primary or primary in secondaries:
            raise InvalidError("primary")
        left_out = [name for name in (primary, *secondaries) if name not in named]
        if request.accounts is not None and left_out:
            raise InvalidError("reset_left_out", accounts=left_out)
        sanctions = {primary: request.action}
        sanctions.update(dict.fromkeys(secondaries, "remove"))
    elif ACTIONS[request.action].sanctions:
        if not named:
            raise InvalidError("no_accounts")
        sanctions = dict.fromkeys(named, request.action)
    if strangers := sorted({*named, *sanctions}.difference(suspects)):
        raise InvalidError("not_in_case", accounts=strangers)
    return sanctions
