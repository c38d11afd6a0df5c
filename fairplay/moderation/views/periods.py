"""This module builds the report of moderation for any period of whole days.

The report holds only counts and sums, and no text that a user wrote, so a site can publish it. Each
figure is as it stood at the end of the period. A later reversal belongs to a later report.
"""

import csv
import io
import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from fairplay.core.policy import ACTIONS
from fairplay.moderation.access.conflicts import hidden_cases, plays
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.reports import readable_reports
from fairplay.moderation.refusals import InvalidError
from fairplay.moderation.views.activity import read_week
from fairplay.store.case_schema import (
    actions,
    decisions,
    lifted_sanctions,
    rating_lines,
    reports,
    reversals,
    sanctions,
)
from fairplay.store.database import reading
from fairplay.store.workspace import Workspace

# Days outside this range overflow when they are converted to another time zone.
_EARLIEST_DAY, _LATEST_DAY = date(2, 1, 1), date(9998, 12, 31)
_TICK = timedelta(microseconds=1)  # Stored times have this resolution.


@dataclass(frozen=True, slots=True)
class CaseFigures:
    """The cases of a period. A case that was reopened and decided again has two decisions."""

    opened: int
    decided: int
    dismissed: int
    open_at_end: int
    decision_median_hours: float | None


@dataclass(frozen=True, slots=True)
class AppealFigures:
    filed: int
    granted: int
    refused: int


@dataclass(frozen=True, slots=True)
class RepaidFigures:
    """What victims received. Reversals, voids and later sanctions can take rating back."""

    rating: float
    rating_taken_back: float
    chips: int


@dataclass(frozen=True, slots=True)
class FlagFigures:
    """The flags of one kind in decided cases. A flag is upheld if it led to a lasting sanction."""

    kind: str
    decided: int
    upheld: int
    share_upheld: float


@dataclass(frozen=True, slots=True)
class PeriodReport:
    """The figures from the start of `first_day` to the end of `last_day`, in `time_zone`.

    `reports` are counted by their reason. `sanctions` are counted by kind, one for each account.
    `reader_plays` is true for staff who also play. Their report leaves out whatever concerns their
    own accounts, so it is not the one to publish.
    """

    first_day: date
    last_day: date
    time_zone: str
    cases: CaseFigures
    reports: dict[str, int]
    sanctions: dict[str, int]
    sanctions_lifted: int
    appeals: AppealFigures
    repaid: RepaidFigures
    flags: list[FlagFigures]
    reader_plays: bool


class Figure(NamedTuple):
    """One row of the report as a table."""

    section: str
    figure: str
    value: str | int | float | None


class _Period(NamedTuple):
    """The first and the last instant of a period, and the cases that the reader may not see."""

    first: datetime
    last: datetime
    hidden: Collection[int]

    def holds(self, at: ColumnElement[datetime], case: ColumnElement[int]) -> ColumnElement[bool]:
        """Return the condition that an event is in the period, and in a case that is not hidden."""
        return at.between(self.first, self.last) & case.not_in(self.hidden)


def read_period_report(
    workspace: Workspace, first_day: date | None, last_day: date | None, *, by: Actor, now: datetime
) -> PeriodReport:
    """Return the report for these days of the site's time zone, both included.

    By default the period ends today, and begins on the first day of the month in which it ends.
    """
    by.require(Permission.READ_CASES)
    zone = workspace.settings.site.zone
    last_day = last_day or now.astimezone(zone).date()
    first_day = first_day or last_day.replace(day=1)
    if not _EARLIEST_DAY <= first_day <= last_day <= _LATEST_DAY:
        raise InvalidError("period")
    first = datetime.combine(first_day, time(), zone).astimezone(UTC)
    last = datetime.combine(last_day + timedelta(days=1), time(), zone).astimezone(UTC) - _TICK
    work = read_week(workspace, last, by=by, length=last - first)
    dismissed = sum(n for action, n in work.by_action.items() if not ACTIONS[action].sanctions)
    with reading(workspace.db) as tx:
        period = _Period(first, last, hidden_cases(tx, by))
        return PeriodReport(
            first_day=first_day,
            last_day=last_day,
            time_zone=zone.key,
            cases=CaseFigures(
                work.opened, work.decided, dismissed, work.backlog, work.decision_median_hours
            ),
            reports=_count_reports(tx, period, by),
            sanctions=_count_sanctions(tx, period),
            sanctions_lifted=_count_lifted(tx, period),
            appeals=AppealFigures(work.appeals_filed, work.appeals_reversed, work.appeals_upheld),
            repaid=_sum_repaid(tx, period),
            flags=_count_flags(tx, period),
            reader_plays=plays(tx, by),
        )


def figures_of(report: PeriodReport) -> Iterator[Figure]:
    """Yield the report as rows. Their names are those of the report's fields."""
    days = {"first_day": str(report.first_day), "last_day": str(report.last_day)}
    caveat = {"reader_plays": "true"} if report.reader_plays else {}
    sanction_totals = {"total": sum(report.sanctions.values()), "lifted": report.sanctions_lifted}
    sections = {
        "period": days | {"time_zone": report.time_zone} | caveat,
        "cases": asdict(report.cases),
        "reports": report.reports | {"total": sum(report.reports.values())},
        "sanctions": report.sanctions | sanction_totals,
        "appeals": asdict(report.appeals),
        "repaid": asdict(report.repaid),
        "flags_decided": {each.kind: each.decided for each in report.flags},
        "flags_upheld": {each.kind: each.upheld for each in report.flags},
        "flags_share_upheld": {each.kind: each.share_upheld for each in report.flags},
    }
    for section, figures in sections.items():
        yield from (Figure(section, name, value) for name, value in figures.items())


def as_csv(report: PeriodReport) -> str:
    """Return the report as CSV. No cell needs a guard against formulas, as users wrote none."""
    text = io.StringIO()
    csv.writer(text).writerows([Figure._fields, *figures_of(report)])
    return text.getvalue()


def _count_reports(tx: Connection, period: _Period, by: Actor) -> dict[str, int]:
    query = select(reports.c.reason, func.count()).group_by(reports.c.reason)
    query = query.where(reports.c.at.between(period.first, period.last), readable_reports(tx, by))
    return dict(sorted((reason, count) for reason, count in tx.execute(query)))


def _count_sanctions(tx: Connection, period: _Period) -> dict[str, int]:
    query = select(sanctions.c.kind).join(decisions)
    imposed = Counter(tx.scalars(query.where(period.holds(decisions.c.at, decisions.c.case_id))))
    return {kind: imposed[kind] for kind, rules in ACTIONS.items() if rules.sanctions}


_IS_LIFTING_OF_SANCTION = (lifted_sanctions.c.decision_id == sanctions.c.decision_id) & (
    lifted_sanctions.c.account == sanctions.c.account
)
_SANCTIONS_WITH_ENDS = (
    sanctions.join(decisions)
    .outerjoin(reversals, reversals.c.decision_id == decisions.c.id)
    .outerjoin(lifted_sanctions, _IS_LIFTING_OF_SANCTION)
)
# An account's own appeal can only succeed before the whole decision is reversed.
_LIFTED_AT = func.coalesce(lifted_sanctions.c.at, reversals.c.at)


def _count_lifted(tx: Connection, period: _Period) -> int:
    """Count the sanctions that were lifted in the period, whenever they were imposed."""
    query = select(func.count()).select_from(_SANCTIONS_WITH_ENDS)
    return tx.execute(query.where(period.holds(_LIFTED_AT, decisions.c.case_id))).scalar_one()


def _sum_repaid(tx: Connection, period: _Period) -> RepaidFigures:
    """Sum what decisions gave to the accounts that they did not sanction."""
    line = rating_lines.c
    sanction = select(sanctions).where(
        sanctions.c.decision_id == line.decision_id, sanctions.c.account == line.account
    )
    to_victims = select(line.delta).where(period.holds(line.at, line.case_id), ~sanction.exists())
    deltas = tx.scalars(to_victims).all()
    refunds = select(actions.c.details).where(
        actions.c.type == "refund_chips", period.holds(actions.c.at, actions.c.case_id)
    )
    return RepaidFigures(
        rating=math.fsum(delta for delta in deltas if delta > 0),
        rating_taken_back=math.fsum(-delta for delta in deltas if delta < 0),
        chips=sum(details["chips"] for details in tx.scalars(refunds)),
    )


def _count_flags(tx: Connection, period: _Period) -> list[FlagFigures]:
    """Count the flags of the cases decided in the period, by each case's last decision in it.

    A flag is upheld if one of its accounts got a sanction that was not lifted by the period's end.
    """
    latest = select(func.max(decisions.c.id)).group_by(decisions.c.case_id).correlate(None)
    is_latest = decisions.c.id.in_(latest.where(period.holds(decisions.c.at, decisions.c.case_id)))
    lasting = select(decisions.c.id, sanctions.c.account).select_from(_SANCTIONS_WITH_ENDS)
    lasting = lasting.where(is_latest, _LIFTED_AT.is_(None) | (period.last < _LIFTED_AT))
    sanctioned = {(decision, account) for decision, account in tx.execute(lasting)}
    decided, upheld = Counter[str](), Counter[str]()
    for decision, flags in tx.execute(select(decisions.c.id, decisions.c.flags).where(is_latest)):
        for flag in flags:
            decided[flag["kind"]] += 1
            upheld[flag["kind"]] += any((decision, name) in sanctioned for name in flag["roles"])
    return [
        FlagFigures(kind, count, upheld[kind], upheld[kind] / count)
        for kind, count in sorted(decided.items())
    ]
