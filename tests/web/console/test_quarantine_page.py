import pytest
from playwright.sync_api import expect

from fairplay.moderation.access.roles import Role
from fairplay.pipeline.scan.stages import carry_out_scan
from fairplay.records.summary import Cause, Imported
from fairplay.store.quarantine import QuarantineFilter, read_quarantine
from fairplay.store.scan_lock import scan_lock
from fairplay.store.scans import start_scan
from fairplay.web.console.links import url
from tests.causes import UPSET, logged_round, logged_table, now
from tests.support import import_records, played_table
from tests.web.console.harness import HOSTILE, PASSWORD, in_process


def seven_seats(table_id):
    return played_table(table_id, "abcdefg")


def test_an_admin_discards_a_record_and_then_the_cause_as_it_was_shown(console, browser):
    def left():
        return [
            each.table_id for each in read_quarantine(console.workspace.db, QuarantineFilter(cause))
        ]

    cause = "seat_count"
    import_records(console.workspace, map(seven_seats, ("s1", "s2", "s3")))
    with browser.new_context(base_url=console.origin) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto("/console/quarantine")
        page.get_by_label("Name").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="More seats than the rule book's six").click()
        expect(page.locator(".banner.warn")).to_contain_text("3 of these look like other house")
        record = page.get_by_role("listitem").filter(has_text="s2")
        record.get_by_text("Discard…").click()
        record.get_by_role("button", name="Discard 1 for good").click()
        page.wait_for_url("**/quarantine?done=discarded")
        assert left() == ["s1", "s3"]

        import_records(console.workspace, [seven_seats("unseen")])
        group = page.get_by_role("listitem").filter(has_text="More seats than")
        group.get_by_text("Discard…").click()
        with page.expect_navigation():
            group.get_by_role("button", name="Discard 2 for good").click()
        assert left() == ["unseen"]
        page.goto("/console/audit?actor=admin")
        expect(page.get_by_role("listitem").first).to_contain_text("Discarded from quarantine")


def test_a_form_that_chooses_nothing_discards_nothing_and_only_an_admin_has_one(console, moderator):
    with console.visitor("admin") as admin:
        assert admin.submit("/quarantine/discards", through=10**9, cause="").status_code == 422
        assert "Discard…" in admin.get("/quarantine").text
    assert "Discard…" not in moderator.get("/quarantine").text


@pytest.fixture
def client(sqlite_workspace):
    """A moderator of an empty site, for the tests that scan."""
    with in_process(sqlite_workspace, "mina", Role.MODERATOR) as client:
        yield client


def test_discrepancies_and_a_nights_warnings_are_shown_in_both_languages(sqlite_workspace, client):
    workspace = sqlite_workspace
    import_records(workspace, [logged_table("upset", UPSET)])
    warning = Cause("ignored_rule", 1200, HOSTILE, 3, HOSTILE, None, HOSTILE)
    with scan_lock(workspace.db):
        night = Imported(1, 0, 0, [], warnings=[warning], released=4)
        carry_out_scan(workspace, start_scan(workspace.db, now()), import_first=lambda: night)
    scans = client.get(url("/scans")).text
    assert all(text in scans for text in ("Warnings: 1,200", "now stored: 4.", "&lt;script&gt;"))
    assert "<script>alert" not in scans
    for language, words in ("en", "4+9 against ali: paid the ali"), ("ko", "4+9 대 알리"):
        for path in "/scans", "/quarantine":
            assert words in client.get(url(path), params={"lang": language}).text


def test_a_scan_says_how_many_rounds_it_could_not_judge(sqlite_workspace, client):
    workspace = sqlite_workspace
    hidden = logged_round("0 deal ? ?", "1 deal ? ?", "0 die")
    unknown = [logged_table(f"hidden{number}", *[hidden] * 10) for number in range(100)]
    import_records(workspace, [*unknown, played_table()])
    with scan_lock(workspace.db):
        carry_out_scan(workspace, start_scan(workspace.db, now()))
    assert "another variant: 1,000 of 1,001." in client.get(url("/scans")).text
