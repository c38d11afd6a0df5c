"""The report on a period."""

import csv
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from fairplay.core.settings_loading import changed_settings
from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.feed import list_actions
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import Review, reverse_decision, review_decision
from fairplay.moderation.views.periods import AppealFigures, FlagFigures, read_period_report
from fairplay.pipeline.scan.stages import run_scan
from tests.made_flags import AS_ADMIN, flag, publish
from tests.support import NOW, import_records, results_table
from tests.web.console.harness import in_process

NAMES = ["ann_1", "bo_2", "cy_3", "di_4", "victim_5"]
JUDGE = Actor("judge_6", Role.ADMIN)


def on_day(number, by=OPERATOR):
    return {"by": by, "now": NOW + timedelta(days=number)}


def report(workspace, first, last):
    days = (NOW.date() + timedelta(days=number) for number in (first, last))
    return read_period_report(workspace, *days, **AS_ADMIN)


def fill(site):
    """Decide two cases on day 1. One sanction is lifted on day 2, and the other on day 3."""
    import_records(site, [results_table("t1", NAMES)])
    run_scan(site)
    publish(site, flag(NAMES[:2], score=30), flag(NAMES[2:4]))
    file_report(site, "victim_5", ["ann_1"], "other", text="secret_7", **on_day(0))
    decide_case(site, 1, DecisionRequest("remove", "secret_7", annul=True), **on_day(1))
    decide_case(site, 2, DecisionRequest("dismiss", "secret_7"), **on_day(1))
    appeal = file_appeal(site, "bo_2", 1, "secret_7", **on_day(2))
    review = Review(appeal_id=appeal.id, scope="appellant", reason="secret_7")
    review_decision(site, review, **on_day(2, JUDGE))
    reverse_decision(site, 1, "secret_7", **on_day(3, JUDGE))


@pytest.mark.slow
def test_each_event_counts_in_its_own_period(workspace):
    fill(workspace)
    early, late, whole = report(workspace, 0, 2), report(workspace, 3, 9), report(workspace, 0, 9)
    assert (early.cases.opened, early.cases.decided, early.cases.dismissed) == (2, 2, 1)
    assert (early.cases.open_at_end, late.cases.open_at_end) == (0, 1)
    assert (early.reports, late.reports) == ({"other": 1}, {})
    assert early.sanctions == {"warn": 0, "suspend": 0, "remove": 2, "reset": 0}
    assert [each.sanctions_lifted for each in (early, late, whole)] == [1, 1, 2]
    assert (early.appeals, late.appeals) == (AppealFigures(1, 1, 0), AppealFigures(0, 0, 0))
    assert (early.flags, late.flags) == ([FlagFigures("kingmaking", 2, 1, 0.5)], [])
    assert whole.flags == [FlagFigures("kingmaking", 2, 0, 0.0)]
    feed = list_actions(workspace, by=OPERATOR).items
    deltas = [action.details["delta"] for action in feed if action.account in NAMES[2:]]
    assert early.repaid.rating == pytest.approx(sum(delta for delta in deltas if delta > 0))
    assert early.repaid.rating > 0 == late.repaid.rating
    taken_back = -sum(delta for delta in deltas if delta < 0)
    assert whole.repaid.rating_taken_back == pytest.approx(taken_back)


def test_midnight_in_the_site_s_zone_belongs_to_one_day(sqlite_workspace):
    settings = changed_settings(sqlite_workspace.settings, {"site.time_zone": "Asia/Seoul"})
    site = replace(sqlite_workspace, settings=settings)
    import_records(site, [results_table("t1", NAMES)])
    midnight = datetime(2026, 6, 30, 15, tzinfo=UTC)
    for name, at in zip(NAMES, (midnight - timedelta(microseconds=1), midnight), strict=False):
        open_case_by_hand(site, [name], "why", by=OPERATOR, now=at)
    june = read_period_report(site, None, date(2026, 6, 30), **AS_ADMIN)
    july = read_period_report(site, None, None, by=OPERATOR, now=midnight)
    assert (june.first_day, june.cases.opened) == (date(2026, 6, 1), 1)
    assert (july.first_day, july.cases.opened) == (date(2026, 7, 1), 1)


@pytest.mark.slow
def test_every_form_of_the_report_agrees_and_names_nobody(sqlite_workspace, fairplay):
    fill(sqlite_workspace)
    query = "period-report?first_day=2026-01-01&last_day=2026-12-31"
    with in_process(sqlite_workspace, "mina", Role.ANALYST) as client:
        answers = [
            client.get(f"{root}/{query}{form}").raise_for_status()
            for root in ("/api/v1", "/console")
            for form in ("", "&format=csv")
        ]
        for root in "/api/v1", "/console":
            for wrong in "first_day=2026-02-01&last_day=2026-01-31", "last_day=9999-12-31":
                assert client.get(f"{root}/period-report?{wrong}").status_code == 422
    days = "--first-day", "2026-01-01", "--last-day", "2026-12-31"
    printed = fairplay("report", *days, "--format", "csv").stdout.removeprefix("\ufeff")
    rows = list(csv.reader(answers[1].text.splitlines()))
    assert rows == list(csv.reader(printed.splitlines()))
    assert answers[1].text == answers[3].text
    assert ["sanctions", "remove", "2"] in rows
    assert answers[0].json()["sanctions"]["remove"] == 2
    for answer in answers:
        assert [name for name in (*NAMES, JUDGE.name, "secret_7") if name in answer.text] == []
