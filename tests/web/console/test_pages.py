import csv
import io
import re

import pytest
from fastapi.testclient import TestClient
from markupsafe import escape
from sqlalchemy import update

from fairplay.moderation.access import users
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.sign_ins import sign_in
from fairplay.moderation.cases import casework, queue
from fairplay.moderation.decisions import appeals
from fairplay.moderation.views.case_files import read_case
from fairplay.pipeline.scan.stages import run_scan
from fairplay.records.times import EPOCH
from fairplay.store import scans, schema
from fairplay.store.database import writing
from fairplay.web.app import create_app
from tests.support import import_records, played_table
from tests.web.console.harness import (
    FORMULA,
    HOSTILE,
    PASSWORD,
    SCRIPT,
    TEMPLATE,
    cookies_after_second_factor,
    now,
)


def file_of(console, case):
    return read_case(console.workspace, case, by=OPERATOR, now=now())


def cases_on(answer) -> list[int]:
    return [int(number) for number in re.findall(r'href="/console/cases/(\d+)"', answer.text)]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_case_of_the_demo_shows_with_its_first_move_and_account(console, moderator, language):
    moderator.headers["Accept-Language"] = f"fr-FR, {language}-XX;q=0.8"
    for case in cases_on(moderator.get("/")):
        page = moderator.get(f"/cases/{case}").raise_for_status()
        assert f'<html lang="{language}">' in page.text
        links = (re.search(f'"/console(/{to}.*?)"', page.text) for to in ("table", "account"))
        for link in filter(None, links):
            assert moderator.get(link[1].replace("&amp;", "&")).status_code == 200


def test_hostile_text_is_escaped_on_every_page_and_in_the_preview(console, moderator):
    answers = [moderator.get(console.origin + address) for address in console.pages.values()]
    case = console.pages["/cases/{case_id}"].removeprefix("/console")
    draft = {"action": "warn", "reason": HOSTILE, "accounts": [SCRIPT, TEMPLATE], "annul": "true"}
    answers.append(moderator.submit(f"{case}/preview", **draft).raise_for_status())
    for answer in answers:
        assert escape(SCRIPT) in answer.text, answer.url
        assert SCRIPT not in answer.text and "<img src=x" not in answer.text, answer.url
        assert f"{escape(SCRIPT)} 49" not in answer.text, answer.url


def test_a_formula_is_not_live_in_an_export(console, fairplay):
    fairplay.env["FAIRPLAY_HOME"] = str(console.workspace.home)
    exported = fairplay("ratings", "--format", "csv").stdout
    cells = [cell for row in csv.reader(io.StringIO(exported)) for cell in row if FORMULA in cell]
    assert cells and not any(cell.startswith("=") for cell in cells)


def test_one_seats_view_holds_nothing_of_the_hidden_cards(console, moderator):
    import_records(console.workspace, [played_table("seen", ("ann", "bo"))])

    def view(move, **query):
        return moderator.get("/table", params={"id": "seen", "move": move} | query).text

    def faces(text):
        return set(re.findall('data-card="(.+?)"', text))

    assert faces(view(11)) == {"2Y", "6T", "5Y", "9Y", "9T", "8Y"}
    assert "9-ttaeng" in view(11)
    for move in range(1, 12):
        text = view(move, eye="ann")
        assert faces(text) <= {"2Y", "6T", "5Y", "9T"}
        assert "9-ttaeng" not in text and "With every card known" not in text
    assert "What ordinary players do" in view(7, eye="ann")
    assert "What ordinary players do" not in view(6, eye="ann")


def test_only_an_admin_sees_addresses(console, moderator):
    address = console.origin + console.pages["/table"]
    assert "203.0.113.9" not in moderator.get(address).text
    with console.visitor() as admin:
        admin.cookies.update(cookies_after_second_factor(console.workspace, "admin"))
        assert "203.0.113.9" in admin.get(address).text


def test_the_queue_is_searched_and_filtered(console, moderator):
    case = console.new_case("queue-one", "queue-two")
    assert cases_on(moderator.get("/", params={"q": "QUEUE-T"})) == [case]
    assert cases_on(moderator.get("/", params={"q": "queue-t", "kind": "boosting"})) == []
    moderator.submit(f"/cases/{case}/claim")
    assert "moderator has it until" in moderator.get("/?q=queue-t&claim=mine").text
    assert cases_on(moderator.get("/?q=queue-t&claim=nobody")) == []
    moderator.submit(f"/cases/{case}/release")
    assert cases_on(moderator.get("/?q=queue-t&claim=nobody")) == [case]


def test_next_case_passes_over_anothers_claim_and_gives_up_the_last(console, moderator):
    waiting = queue.list_cases(console.workspace, queue.CaseFilter("open"), by=OPERATOR, now=now())
    left, taken, free = (case.id for case in waiting.items[3:6])
    casework.claim_case(console.workspace, taken, by=OPERATOR, now=now())
    moderator.submit(f"/cases/{left}/claim")
    assert moderator.submit("/next", after=left).headers["location"] == f"/console/cases/{free}"
    holders = [file_of(console, case).case.claimed_by for case in (left, taken, free)]
    assert holders == [None, OPERATOR.name, "moderator"]


def test_a_refused_decision_keeps_what_was_typed_and_an_appeal_needs_another(console, moderator):
    case = console.new_case("sus-one", "sus-two")
    draft = {"action": "suspend", "reason": "Typed with care.", "accounts": "sus-one"}
    for until in ("", "2001-01-01"):
        refused = moderator.submit(f"/cases/{case}/decision", **draft, until=until)
        assert refused.status_code == 422 and "Typed with care." in refused.text
    moderator.submit(f"/cases/{case}/decision", **draft, until="9999-12-31", primary="sus-two")
    assert file_of(console, case).decision.terms.sanctions == {"sus-one": "suspend"}

    appeal = appeals.file_appeal(console.workspace, "sus-one", case, "No.", by=OPERATOR, now=now())
    judgement = f"/appeals/{appeal.id}/judgement"
    assert moderator.submit(judgement, outcome="upheld", reason="Yes.").status_code == 403
    with console.visitor("admin") as admin:
        admin.submit(judgement, outcome="reversed", reason="Not shown.")
    assert file_of(console, case).case.status == "open"


def test_a_case_is_opened_commented_on_and_its_people_told_apart(console, moderator):
    import_records(console.workspace, [played_table("kin", ("kin one", "kin, two"))])
    assert moderator.submit("/new-case", accounts="nobody", reason="Odd.").status_code == 422
    opened = moderator.submit("/new-case", accounts="kin one\r\nkin, two\r\n", reason="Odd.")
    case = int(opened.headers["location"].rpartition("/")[2])
    moderator.submit(f"/cases/{case}/comments", text="I rang them.")
    pair = ["kin one", "kin, two"]
    moderator.submit(f"/cases/{case}/different-people", accounts=pair, reason="Sisters.")
    page = moderator.get(f"/cases/{case}").text
    assert "I rang them." in page and "Recorded as different people" in page


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/nowhere", 404),
        ("/cases/one", 422),
        (f"/cases/{10**30}", 422),
        ("/table?id=..&case=999999", 404),
        ("/table?id=t0001&move=99999", 404),
        ("/account?id=%00", 404),
        ("/?status=lost", 422),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_what_to_do(moderator, address, status):
    answer = moderator.get(address)
    assert answer.status_code == status and "Go to the queue" in answer.text


@pytest.mark.slow
def test_a_new_site_has_empty_pages_and_then_banners_for_its_scans(workspace):
    users.add_user(workspace.db, "mina", Role.ADMIN, PASSWORD, by=OPERATOR, now=now())
    cookies = {"fairplay": sign_in(workspace.db, "mina", PASSWORD, "", now())}
    with TestClient(create_app(workspace), "http://localhost/console", cookies=cookies) as client:
        assert "Nothing has been scanned yet" in client.get("/").text
        for path in ("reports", "appeals", "same-ip", "leaderboard", "quarantine", "?q=a"):
            assert "empty" in client.get(f"/{path}").raise_for_status().text
        import_records(workspace, [played_table()])
        assert "no rating yet" in client.get("/account?id=ann").text
        assert "no model of ordinary play" in client.get("/table?id=t1&move=7").text

        run_scan(workspace)
        assert "banner" not in client.get("/").text
        with writing(workspace.db) as tx:
            tx.execute(update(schema.scans).values(finished_at=EPOCH))
        assert "Newer tables have not been checked" in client.get("/").text
        scans.fail_scan(workspace.db, scans.start_scan(workspace.db, now()), "disk full", now())
        assert "The last scan failed" in client.get("/").text
        assert "disk full" in client.get("/scans").text


def test_the_promise_of_a_scan_goes_once_no_scan_is_running(moderator):
    assert "will start shortly" not in moderator.get("/scans", params={"done": "scan"}).text


def test_search_says_when_it_has_stopped(console, moderator):
    console.new_case(*(f"crowd{number:02}" for number in range(13)))
    assert "These are the first 12" in moderator.get("/", params={"q": "crowd"}).text
    assert "These are the first" not in moderator.get("/", params={"q": "crowd", "most": 120}).text
