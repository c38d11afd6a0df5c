"""A moderator's day in Chromium: on PostgreSQL, and behind a proxy with TLS."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from fairplay.moderation.access.roles import Actor, Role
from fairplay.moderation.access.sign_ins import sign_out
from fairplay.moderation.access.users import add_user
from fairplay.moderation.views.activity import mark_news_seen
from fairplay.web.console.links import url
from tests.made_flags import AS_ADMIN
from tests.postgres import empty_database
from tests.served import Cast, command_in, serving
from tests.web.console.harness import PASSWORD, now
from tests.web.console.proxy import behind_tls
from tests.web.console.test_browser import serious_findings


@pytest.fixture(scope="module")
def service(postgres_server, postgres_template, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("day"), "nightly.enabled = false"
    with (
        empty_database(postgres_server, postgres_template) as db,
        serving(command_in(folder, db, settings)) as running,
    ):
        for name, role in ("mina", Role.MODERATOR), ("root", Role.ADMIN):
            add_user(running.workspace.db, name, role, PASSWORD, **AS_ADMIN)
        with behind_tls(str(running.client.base_url).rstrip("/"), folder) as running.origin:
            yield running
        assert [line for line in running.logged() if line["level"] == "error"] == []


def sign_in(page, name, lands=""):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/console/{lands}")


@contextmanager
def visit(browser, service, name):
    with browser.new_context(base_url=service.origin, ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto("/")
        sign_in(page, name)
        yield page


@pytest.fixture
def page(browser, service):
    with visit(browser, service, "mina") as page:
        yield page


@pytest.fixture
def cast():
    return Cast()


@pytest.fixture
def case(service, cast):
    service.scan(cast.farm())
    return service.cases(cast.boss)[0]


def preview(page, case, action):
    page.goto(url(f"/cases/{case}"))
    page.get_by_role("radio", name=action).check()
    page.locator("#draft").get_by_label("Reason").fill("My own words.")
    press(page, "Preview")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize("change", ["merge", "account", "tables"])
def test_what_a_scan_brings_after_the_preview_is_not_decided_unseen(service, cast, page, change):
    others = [cast.table(cast.chief, n) for n in (cast.x1, cast.x2, cast.x3) for _ in range(10)]
    service.scan([*others, *cast.farm()])
    if change == "merge":
        service.open_case(cast.boss, cast.chief)
    case = max(service.cases(cast.boss)) if change == "merge" else service.cases(cast.boss)[0]
    preview(page, case, "Dismiss")
    service.scan({"merge": [], "account": cast.farm([cast.alt4]), "tables": cast.farm()}[change])
    press(page, "Confirm the decision")
    said = {"merge": "was merged", "account": f"{cast.alt4} joined", "tables": "30 then, 60 now"}
    expect(page.get_by_role("alert")).to_contain_text(said[change])
    expect(page.get_by_label("Reason")).to_have_value("My own words.")
    assert service.cases(cast.boss, status="decided") == []

    press(page, "Preview")
    [file] = service.all("/cases", account=cast.boss)
    for account in file["accounts"]:
        expect(page.get_by_role("link", name=account)).to_be_visible()
    press(page, "Confirm the decision")
    assert service.cases(cast.boss, status="decided") == [file["id"]]


def test_an_edit_beside_the_preview_is_previewed_and_survives_a_language(service, cast, page, case):
    preview(page, case, "Warn")
    page.get_by_role("checkbox", name=cast.alt1).uncheck()
    press(page, "Confirm the decision")
    expect(page.get_by_role("alert")).to_contain_text("no longer what was previewed")
    expect(page.get_by_text(f"No sanction: {cast.alt1}")).to_be_visible()
    page.get_by_role("link", name="한국어").click()
    expect(page.locator("#draft").get_by_label("사유")).to_have_value("My own words.")
    press(page, "미리 보기")
    page.get_by_label("사유").fill("Second thoughts.")
    press(page, "결정 확정")
    decision = service.get(f"/cases/{case}")["decision"]
    assert (decision["reason"], len(decision["terms"]["sanctions"])) == ("Second thoughts.", 3)


def test_typed_text_stays_until_it_is_accepted_and_only_for_its_user(service, cast, page, case):
    reason, comment = page.locator("#draft").get_by_label("Reason"), page.get_by_label("Comment")

    def send_after_the_sign_in_ended(button, then_as):
        [cookie] = page.context.cookies()
        sign_out(service.workspace.db, cookie["value"].rpartition(".")[2])
        press(page, button)
        expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
        sign_in(page, then_as, f"cases/{case}")

    preview(page, case, "Warn")
    page.get_by_role("checkbox", name=cast.alt1).uncheck()
    page.get_by_role("link", name="Back to the case").click()
    expect(reason).to_have_value("My own words.")
    comment.fill("A remark.")
    send_after_the_sign_in_ended("Add comment", "mina")
    expect(comment).to_have_value("A remark.")
    press(page, "Add comment")
    expect(page.locator("#history blockquote")).to_have_text(["A remark."])
    expect(comment).to_have_value("")
    expect(reason).to_have_value("My own words.")
    expect(page.locator("#draft").get_by_role("checkbox", name=cast.alt1)).not_to_be_checked()
    send_after_the_sign_in_ended("Preview", "root")
    expect(reason).to_have_value("")


def test_an_appeal_is_counted_and_judged_with_its_decision_in_view(service, cast, page, case):
    service.decide(case, "remove")
    service.post("/appeals", "server", account=cast.alt1, case_id=case, text="I am a cousin.")
    page.reload()
    expect(page.locator(".news")).to_contain_text("New appeals: 1")
    page.get_by_role("link", name="Appeals 1").click()
    expect(page.get_by_text("plain to see")).to_be_visible()
    page.get_by_label("Reason").fill("So she is.")
    press(page, "Reverse for the appellant alone")
    expect(page.get_by_text(f"Sanction lifted: {cast.alt1}")).to_be_visible()
    assert serious_findings(page) == []
    press(page, "Confirm")
    expect(page.get_by_role("status")).to_contain_text("stands for the others")
    statuses = [service.get(f"/accounts/{name}")["status"] for name in cast.feeders]
    assert statuses == ["active", "removed", "removed"]


def test_a_stale_form_does_not_reverse_another_decision(browser, service, case):
    service.decide(case, "warn")
    with visit(browser, service, "root") as page:
        page.goto(url(f"/cases/{case}"))
        service.reverse(case)
        service.decide(case, "remove", "second")
        page.get_by_label("Reason for reversing it").fill("Too harsh.")
        press(page, "Preview the reversal")
        expect(page.get_by_role("alert")).to_contain_text("second decided it")
        expect(page.get_by_label("Reason for reversing it")).to_have_value("Too harsh.")
    assert service.get(f"/cases/{case}")["status"] == "decided"


def test_the_queue_says_what_is_new_until_it_is_marked_as_seen(browser, service, cast, page):
    mark_news_seen(service.workspace, now(), by=Actor("mina", Role.MODERATOR))
    service.scan(cast.farm())
    with visit(browser, service, "mina") as later:
        expect(later.locator(".news")).to_contain_text("New cases: 1")
        later.get_by_role("link", name="New cases").click()
        expect(later.locator(".queue li")).to_have_text([re.compile(f"New.*{cast.boss}", re.S)])
        press(later, "Mark as seen")
        expect(later.locator(".news")).to_contain_text("Nothing is new")


def test_from_the_leaderboard_to_tables_a_label_and_the_evidence_file(service, cast, page, case):
    service.scan([cast.table(cast.vic, cast.boss)])
    service.decide(case, "warn")
    page.goto(url("/leaderboard", game=cast.game))
    page.get_by_role("row").filter(has_text=f"{cast.boss} Warned").first.get_by_role(
        "link", name=cast.boss
    ).first.click()
    page.get_by_role("link", name="Losses first").click()
    first = page.get_by_role("group", name="Where the rating came from").locator("tbody tr").first
    expect(first).to_contain_text(cast.vic)
    first.get_by_role("link", name="1", exact=True).click()
    expect(page.locator("#tables tbody tr")).to_have_count(1)

    page.get_by_role("link", name="Add a label").click()
    page.get_by_role("radio", name="Watched").check()
    page.get_by_label("Reason").fill("Keep an eye on it.")
    press(page, "Add a label")
    page.goto(url(f"/cases/{case}"))
    expect(page.get_by_text("Keep an eye on it.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Player's copy").click()
    page.set_content(download.value.path().read_text("utf-8"))
    expect(page.get_by_text(f"{cast.boss}: Warning")).to_be_visible()


def test_an_older_tab_can_still_sign_in_and_the_cookie_is_secure(browser, service):
    with browser.new_context(base_url=service.origin, ignore_https_errors=True) as context:
        older, newer = context.new_page(), context.new_page()
        for tab in older, newer:
            tab.goto("/")
        sign_in(newer, "mina")
        sign_in(older, "mina")
        assert [(c["name"], c["secure"]) for c in context.cookies()] == [("__Host-fairplay", True)]
