"""This module says whether each test of the last scan examined an account, and what it found.

It reads the scan's record of what was tested, and never the tables themselves.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import msgspec
from sqlalchemy import Connection, select

from fairplay.core.api_fields import StaffMessage
from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import PARTNER_KINDS, FlagKind
from fairplay.detection.data.coverage import AccountCoverage, Examined
from fairplay.detection.flags import Flag
from fairplay.moderation.access.conflicts import plays
from fairplay.moderation.access.roles import Actor
from fairplay.moderation.cases.decided import Decision, standing_decisions
from fairplay.moderation.pages import EVERYTHING
from fairplay.moderation.views.findings import list_flags
from fairplay.store.database import reading
from fairplay.store.scans import Scan, scan_of
from fairplay.store.schema import coverage, flag_accounts, flags, scans, site
from fairplay.store.workspace import Workspace

BuiltInTest: TypeAlias = Literal[
    "pairs",
    "hidden_cards",
    "handovers",
    "sandbagging",
    "superuser",
    "automation_hours",
    "automation_pace",
    "results",
    "links",
]
TestOutcome: TypeAlias = Literal[
    "flag", "lead", "decided", "covered", "nothing", "not_run", "withheld"
]

# These are the kinds of case that each test can lead to.
_KINDS: dict[BuiltInTest, frozenset[str]] = {
    "pairs": PARTNER_KINDS,
    "hidden_cards": PARTNER_KINDS,
    "handovers": PARTNER_KINDS,
    "sandbagging": frozenset({"sandbagging"}),
    "superuser": frozenset({"superuser"}),
    "automation_hours": frozenset({"automation"}),
    "automation_pace": frozenset({"automation"}),
    "results": frozenset({"boosting"}),
    "links": frozenset({"multi_account"}),
}
_NEED_A_MODEL = ("pairs", "hidden_cards", "sandbagging", "superuser")
_AUTOMATION_SIGNALS: dict[str, BuiltInTest] = {
    "signal.marathon": "automation_hours",
    "signal.pace": "automation_pace",
}


@dataclass(frozen=True, slots=True)
class AuditFinding:
    """A flag or a lead that names the account. `GET /flags` has its evidence."""

    kind: FlagKind
    queued: bool
    score: float
    accounts: list[str]
    summary: StaffMessage


@dataclass(frozen=True, slots=True)
class AuditedTest:
    """One test. `summary` says how much play it examined, or why it did not run.

    `name` is `detector` for one of the site's own detectors. `tables` and `opponents` are null
    where the test did not run, or where the scan does not count them.
    """

    name: BuiltInTest | Literal["detector"]
    title: StaffMessage
    outcome: TestOutcome
    tables: int | None
    opponents: int | None
    summary: StaffMessage
    findings: list[AuditFinding]

    @property
    def outcome_in_words(self) -> Message:
        return message(f"test_outcome.{self.outcome}")


@dataclass(frozen=True, slots=True)
class _ScanRecord:
    """What the published scan, if there is one, holds about one account."""

    scan: Scan | None
    has_coverage: bool  # A scan from before schema 0015 has none for any account.
    coverage: AccountCoverage | None
    settled: list[Flag]  # The flags that a decision has answered since they were found.
    decisions: list[Decision]


def audit_tests(
    workspace: Workspace, account: str, *, by: Actor
) -> tuple[Message, list[AuditedTest]]:
    """Return a sentence on what the last scan read of the account, and the result of each test."""
    found = list_flags(workspace, EVERYTHING, by=by, account=account, leads=True).items
    with reading(workspace.db) as tx:
        # Any finding may be hidden from staff who play, and a count of tested tables would change
        # with it. So they are never told that a test found nothing, or what it examined.
        record = None if plays(tx, by) else _read_record(tx, account)
    tests = [_audit_test(name, found, record) for name in get_args(BuiltInTest)]
    return _scope(record), [*tests, *_own_detectors(found, record)]


def _read_record(tx: Connection, account: str) -> _ScanRecord:
    row = tx.execute(select(scans).join(site)).first()
    scan_id = row.id if row else 0
    of_scan = select(coverage.c.body).where(coverage.c.scan == scan_id)
    # With the scan in the query, SQLite would go through all of that scan's rows.
    own = select(coverage.c.scan, coverage.c.body).where(coverage.c.account == account)
    body = dict(tx.execute(own).all()).get(scan_id)
    named = select(flag_accounts.c.position).where(
        flag_accounts.c.scan == scan_id, flag_accounts.c.account == account
    )
    settled = select(flags.c.body).where(
        flags.c.scan == scan_id, flags.c.settled, flags.c.position.in_(named)
    )
    return _ScanRecord(
        scan=scan_of(row) if row else None,
        has_coverage=tx.scalar(of_scan.limit(1)) is not None,
        coverage=msgspec.convert(body, AccountCoverage | None),
        settled=[msgspec.convert(each, Flag) for each in tx.scalars(settled)],
        decisions=[d for d in standing_decisions(tx, [account]) if account in d.terms.suspects],
    )


def _tests_behind(flag: Flag) -> set[BuiltInTest]:
    """Return the built-in tests whose evidence is in a flag."""
    if flag.detector is not None:
        return set()
    keys = {signal.label["key"] for signal in flag.signals}
    if flag.kind == "automation":
        return {test for key, test in _AUTOMATION_SIGNALS.items() if key in keys}
    if flag.kind not in PARTNER_KINDS:
        return {test for test, kinds in _KINDS.items() if flag.kind in kinds}
    if flag.scheme == "results":
        return {"results"}
    if "gift.signal" in keys:  # The test of pairs also has a scheme that is named "handover".
        return {"handovers"}
    by_cards = any(signal.basis == "cards" for signal in flag.signals)
    return {"pairs", "hidden_cards"} if by_cards else {"pairs"}


def _scope(record: _ScanRecord | None) -> Message:
    """Return a sentence on how much of the account's play the last scan read."""
    if record is None:
        return message("audit.staff_who_play")
    if record.scan is None:
        return message("audit.no_scan")
    if record.coverage is None:
        return message("audit.outside_scan" if record.has_coverage else "audit.no_record")
    tables, with_moves, _ = record.coverage
    at = record.scan.started_at.isoformat()
    return message("audit.scope", at=at, tables=tables, with_moves=with_moves)


def _audit_test(
    name: BuiltInTest, every_flag: list[Flag], record: _ScanRecord | None
) -> AuditedTest:
    found = [flag for flag in every_flag if name in _tests_behind(flag)]
    title, findings = message(f"audit.title_{name}"), list(map(_finding, found))
    if record is None:
        outcome = _strongest(found) or "withheld"
        return AuditedTest(name, title, outcome, None, None, message("audit.withheld"), findings)

    # The test on hidden cards is part of the test on each pair.
    covered = "pairs" if name == "hidden_cards" else name
    examined = record.coverage.tests.get(covered) if record.coverage else None
    if examined:
        summary = _amount(examined)
    else:
        summary = message("audit.uncounted") if found else _why_not_run(name, record)
    cases = [each.case_id for each in record.decisions if _KINDS[name] & {*each.terms.kinds}]
    if not cases and any(name in _tests_behind(flag) for flag in record.settled):
        cases = [each.case_id for each in record.decisions]
    on_moves = any(flag.queued and "pairs" in _tests_behind(flag) for flag in every_flag)
    otherwise: TestOutcome = "nothing" if examined else "not_run"
    if cases:
        otherwise, summary = "decided", message("audit.decided", cases=cases, rest=summary)
    elif name in ("results", "handovers") and examined and on_moves and not found:
        otherwise, summary = "covered", message("audit.covered", rest=summary)
    outcome = _strongest(found) or otherwise
    tables, opponents = examined or (None, None)
    return AuditedTest(name, title, outcome, tables, opponents or None, summary, findings)


def _amount(examined: Examined) -> Message:
    if examined.opponents:
        return message("audit.ran_on_pairs", tables=examined.tables, opponents=examined.opponents)
    return message("audit.ran", tables=examined.tables)


def _why_not_run(name: BuiltInTest, record: _ScanRecord) -> Message:
    if record.scan is None or record.coverage is None:
        return _scope(record)
    if name in (*_NEED_A_MODEL, "handovers", "automation_pace") and not record.coverage.with_moves:
        return message("audit.no_moves")
    if name in _NEED_A_MODEL and not record.scan.report["model"]:
        return message("audit.no_model")
    return message(f"audit.needs_{name}")


def _own_detectors(found: list[Flag], record: _ScanRecord | None) -> Iterator[AuditedTest]:
    """Yield the site's own detectors that named the account, and those that failed.

    A detector does not say whom it examined, so one that found nothing here is not listed.
    """
    failed: dict[str, Any] = record.scan.report["detector_errors"] if record and record.scan else {}
    for name in sorted({*failed, *(flag.detector for flag in found if flag.detector)}):
        own = [flag for flag in found if flag.detector == name]
        title, outcome = message("audit.title_detector", name=name), _strongest(own) or "not_run"
        summary = message("audit.uncounted" if own else "audit.detector_failed")
        yield AuditedTest("detector", title, outcome, None, None, summary, [*map(_finding, own)])


def _strongest(found: list[Flag]) -> TestOutcome | None:
    if not found:
        return None
    return "flag" if any(flag.queued for flag in found) else "lead"


def _finding(flag: Flag) -> AuditFinding:
    return AuditFinding(flag.kind, flag.queued, flag.score, flag.accounts, flag.summary)
