"""The console's forms, news, search and filters, each on a tiny site."""

from collections import Counter
from datetime import timedelta

import pytest

from fairplay.core.messages.catalog import render
from fairplay.moderation.access.audit import list_audit
from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.sign_ins import sign_in
from fairplay.moderation.cases.casework import (
    comment_on_case,
    mark_different_people,
    open_case_by_hand,
)
from fairplay.moderation.cases.labelling import add_label
from fairplay.moderation.cases.queue import CaseFilter, list_cases
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.feed import plan_adjustment
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import Review, review_decision
from fairplay.moderation.views.activity import mark_news_seen, read_news
from fairplay.moderation.views.case_files import read_case
from fairplay.moderation.views.findings import list_flags
from fairplay.moderation.views.lookups import search_site
from fairplay.pipeline.scan.stages import run_scan
from tests.made_flags import AS_ADMIN, flag, publish, sandbagging
from tests.support import NOW, import_records, minute, played_table, results_table
from tests.web.console.harness import PASSWORD, in_process, now, submit

MINA = Actor("mina", Role.ADMIN)


@pytest.fixture
def site(sqlite_workspace):
    """Case 1 is about ann, bo and cy, and case 2 is about di and ed."""
    import_records(sqlite_workspace, [results_table("t1", ["ann", "bo", "cy", "di", "ed"])])
    publish(sqlite_workspace, flag(["ann", "bo", "cy"]), flag(["di", "ed"]))
    return sqlite_workspace


@pytest.fixture
def client(site):
    with in_process(site, MINA.name, MINA.role) as made:
        yield made


@pytest.mark.slow
def test_a_form_sent_after_the_sign_in_ended_is_shown_and_not_carried_out(site, client):
    submit(client, "/sign-out")
    answer = submit(client, "/cases/1/comments", text="<b>My words")
    assert (answer.status_code, "&lt;b&gt;My words" in answer.text) == (401, True)
    assert 'name="then" value="/console/cases/1"' in answer.text
    assert "planted" not in submit(client, "/cases/1/comments", text="planted", csrf="x").text
    assert [entry.action for entry in read_case(site, 1, **AS_ADMIN).history] == ["opened"]


@pytest.mark.slow
def test_a_reset_does_not_sanction_a_main_account_that_was_left_out(site, client):
    reset = {"action": "reset", "reason": "Why.", "primary": "ann", "accounts": ["bo", "cy"]}
    by_form = submit(client, "/cases/1/decision", **reset)
    by_api = client.post("/api/v1/cases/1/decision", json=reset | {"secondaries": ["bo"]})
    for answer in by_form, by_api:
        assert (answer.status_code, "would sanction ann" in answer.text) == (422, True)
    submit(client, "/cases/1/decision", **reset | {"accounts": ["ann", "bo"]})
    assert read_case(site, 1, **AS_ADMIN).decision.sanctions == {"ann": "reset", "bo": "remove"}


@pytest.mark.slow
def test_a_reversal_is_previewed_first(site, client):
    decide_case(site, 1, DecisionRequest("warn", "Why."), **AS_ADMIN)
    assert "Nothing has happened yet" in submit(client, "/cases/1/reversal", reason="Oops.").text
    assert read_case(site, 1, **AS_ADMIN).case.status == "decided"


@pytest.mark.slow
def test_a_trusted_label_is_shown_as_working_only_where_it_names_everyone(site, client):
    for accounts, works in (["di"], False), (["di", "ed"], True):
        add_label(site, "trusted", accounts, "Known.", **AS_ADMIN)
        for path in "/", "/cases/2":
            assert ("mark-trusted" in client.get(f"/console{path}").text) == works
        assert client.get("/api/v1/cases/2").json()["trusted"] == works
    assert "because it leaves out ed" in client.get("/console/cases/2").text


@pytest.mark.slow
def test_each_appeal_shows_its_own_judge_and_the_decider_gets_no_buttons(site, client):
    decide_case(site, 1, DecisionRequest("warn", "Why."), by=MINA, now=NOW)
    for account in "ann", "bo", "cy":
        file_appeal(site, account, 1, "Not so.", **AS_ADMIN)
    for path in "/appeals", "/cases/1":
        page = client.get(f"/console{path}").text
        assert ('name="outcome"' in page, "someone else must judge" in page) == (False, True)
    for judge, review in {
        "one": Review(appeal_id=1, outcome="upheld", reason="It stands."),
        "two": Review(appeal_id=2, scope="appellant", reason="Not bo."),
        "three": Review(1, reason="Nobody."),
    }.items():
        review_decision(site, review, by=Actor(judge, Role.MODERATOR), now=NOW)
    judged = [each["judgement"] for each in client.get("/api/v1/appeals").json()["items"]]
    expected = [("one", "It stands."), ("two", "Not bo."), ("three", "Nobody.")]
    assert [(each["actor"], each["reason"]) for each in judged] == expected
    page = client.get("/console/appeals?status=upheld").text
    assert all(text in page for text in ('upheld">Appeal refused', "Judged by one", "It stands."))


@pytest.mark.slow
def test_a_case_is_changed_by_a_charge_or_a_report_and_not_by_an_ordinary_table(
    site, client, monkeypatch
):
    later = NOW + timedelta(hours=1)
    mark_news_seen(site, later, by=MINA)
    monkeypatch.setattr("tests.made_flags.NOW", later)
    import_records(site, [results_table("t2", ["ann", "bo", "di", "ed"])])
    publish(site, flag(["ann", "bo", "cy"]), flag(["di", "ed"]))
    assert read_case(site, 1, **AS_ADMIN).case.version == 2
    assert read_news(site, by=MINA).changed == set()
    file_report(site, "cy", ["di", "ed"], "other", by=OPERATOR, now=later)
    assert read_news(site, by=MINA).changed == {2}
    publish(site, flag(["ann", "bo", "cy"], "boosting"), flag(["di", "ed"]))
    assert read_news(site, by=MINA).changed == {1, 2}


@pytest.mark.slow
def test_news_stays_until_it_is_marked_and_later_news_outlives_the_mark(site, client):
    assert "New cases: 2" in client.get("/console/").text
    sign_in(site.db, MINA.name, PASSWORD, "", now())
    assert "New cases: 2" in client.get("/console/").text
    open_case_by_hand(site, ["ann", "ed"], "Later.", by=OPERATOR, now=NOW + timedelta(hours=2))
    page = submit(client, "/seen", until=(NOW + timedelta(hours=1)).isoformat()).text
    assert "New cases: 1" in page


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("delta", [0.049, -0.001])
def test_no_player_is_told_of_a_change_of_zero(language, delta):
    action = plan_adjustment("ann", "annulled", "seotda", delta)
    assert ("0.0" in render(action.message, language), action.details["delta"]) == (False, delta)


@pytest.mark.slow
def test_a_report_of_solo_play_opens_only_the_case_of_that_account(site, client):
    publish(site, flag(["di", "ed"]), sandbagging("di", queued=False))

    def report(reason):
        sent = {"reporter": "ann", "accounts": ["di"], "reason": reason}
        return client.post("/api/v1/reports", json=sent).raise_for_status().json()["case_id"]

    assert [report(reason) for reason in ("automation", "sandbagging", "superuser")] == [None, 3, 3]
    assert read_case(site, 3, **AS_ADMIN).case.accounts == ["di"]


def test_search_ignores_case_and_accents_and_audit_filters_by_account(workspace):
    seats = [{"account": "Émile", "name": "JOSÉ Søren"}, {"account": "한별"}, {"account": "b_"}]
    import_records(workspace, [results_table("Final-1", seats)])
    publish(workspace, flag(["Émile", "한별"], tables=["Final-1"]))

    def found(text):
        return [c.id for c in list_cases(workspace, CaseFilter(search=text), **AS_ADMIN).items]

    for text in "emile", "ÉMI", "jose soren", "한", "Case 1", "case #1", "사건 1", "1", "FINAL-1":
        assert found(text) == [1], text
    assert found("하") == found("%") == found("Case 2") == found("9" * 18) == []
    assert search_site(workspace, "josé", 5, by=OPERATOR).accounts == ["Émile"]
    assert search_site(workspace, "Case 1", 5, by=OPERATOR).case_id == 1
    assert search_site(workspace, "9" * 18, 5, by=OPERATOR).case_id is None

    comment_on_case(workspace, 1, "Hm.", **AS_ADMIN)
    add_label(workspace, "watched", ["한별", "b_"], "Hm.", **AS_ADMIN)
    about = {"한별": ["comment", "label"], "Émile": ["comment"], "b_": ["label"], "b": []}
    for account, actions in about.items():
        entries = list_audit(workspace, by=OPERATOR, account=account).items
        assert [entry.action for entry in entries] == actions


@pytest.mark.slow
def test_the_audit_page_filters_by_case(site, client):
    for case, text in (1, "The first."), (2, "The second."):
        comment_on_case(site, case, text, **AS_ADMIN)
    page = client.get("/console/audit?case=Case+2").text
    assert ("The first." in page, "The second." in page) == (False, True)


@pytest.mark.slow
def test_the_leaderboard_and_the_notices_after_a_scan(sqlite_workspace):
    site, home = sqlite_workspace, [{"account": name, "ip": "192.0.2.1"} for name in ("a", "b")]
    with in_process(site, MINA.name, MINA.role) as client:
        assert "no rated table" not in client.get("/console/leaderboard").text
        import_records(site, [played_table("t1", home, rated=False, ended_at="2026-03-04T05:06Z")])
        run_scan(site)
        assert "no rated table" in client.get("/console/leaderboard").text
        assert "2026-03-04 05:06" in client.get("/console/same-ip?account=a").text
        import_records(site, [results_table("t2", "ab")])
        run_scan(site)
        open_case_by_hand(site, ["a"], "A hunch.", **AS_ADMIN)
        assert "In open case 1" in client.get("/console/leaderboard").text
        decide_case(site, 1, DecisionRequest("dismiss", "Why."), **AS_ADMIN)
        assert "In open case" not in client.get("/console/leaderboard").text


@pytest.mark.slow
def test_a_scan_counts_only_the_flags_that_are_listed(sqlite_workspace):
    site = sqlite_workspace
    boss, *others = ({"account": name, "device": "pc", "ip": "192.0.2.1"} for name in "abcde")
    records = [
        results_table(
            f"t{i}", [boss, other], started_at=minute(10 * i), ended_at=minute(10 * i + 5)
        )
        for i, other in enumerate(others * 4)
    ]
    import_records(site, records)
    assert "multi_account" in run_scan(site).queued
    mark_different_people(site, list("abcde"), "A family.", **AS_ADMIN)
    report, listed = run_scan(site), list_flags(site, by=OPERATOR).items
    assert report.queued == Counter(each.kind for each in listed)
    assert "multi_account" not in report.queued
