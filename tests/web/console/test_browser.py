import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from fairplay.web.console.links import url
from tests.web.console.harness import HOSTILE, SCRIPT

expect.set_options(timeout=120_000)


def serious_findings(page) -> list[tuple[str, str]]:
    found = Axe().run(page).response["violations"]
    return [
        (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
    ]


def test_a_moderator_reads_the_top_case_resets_the_booster_and_reverses_it(page):
    page.get_by_role("button", name="Next case").click()
    expect(page.get_by_text("demo has it until")).to_be_visible()
    case, booster = page.url, page.locator("[name=primary]").input_value()
    assert page.locator("svg.ring").is_visible()

    page.get_by_role("link", name=re.compile(r"Table .*, move")).first.click()
    expect(page.get_by_text("Cited move 1 of")).to_be_visible()
    cited, move = page.url, int(re.search(r"move=(\d+)", page.url)[1])
    for heading in ("Chance of winning a showdown", "What ordinary players do", "who gained"):
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    expect(page).to_have_url(re.compile(f"move={move - 3}&"))
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page).to_have_url(cited)
    expect(page.locator(".card.back")).to_have_count(0)
    page.keyboard.press("v")
    expect(page.locator(".seat:not(.mover) .card.back").first).to_be_visible()
    page.keyboard.press("v")
    page.keyboard.press("n")
    expect(page.get_by_text("Cited move 2 of")).to_be_visible()

    account = url("/account", id=booster)
    page.goto(account)
    before = page.locator(".rating").inner_text()
    assert before != "1500"
    page.goto(case)
    page.get_by_role("radio", name="Reset").check()
    page.locator(".decision").get_by_label("Reason").fill("Plain self-play.")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("row", name=booster)).to_contain_text(re.compile(rf"{before}\s*1500"))
    assert serious_findings(page) == []
    page.get_by_role("button", name="Confirm the decision").click()
    expect(page.get_by_role("status")).to_have_text("The decision is recorded.")

    page.goto(account)
    expect(page.locator(".rating")).to_have_text("1500")
    expect(page.locator(".chart .reset-mark")).to_have_count(1)
    page.get_by_role("link", name="Audit log").click()
    expect(page.locator(".entries li").first).to_contain_text(
        re.compile(r"Reset · demo.*Plain self-play", re.S)
    )

    page.goto(case)
    page.get_by_label("Reason for reversing it").fill("They are cousins.")
    page.get_by_role("button", name="Preview the reversal").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("status")).to_contain_text("the case is open again")
    page.goto(account)
    expect(page.locator(".rating")).to_have_text(before)


@pytest.mark.parametrize(("language", "width"), [("en", 1280), ("ko", 360)])
def test_every_page_is_accessible_and_fits_the_screen(page, console, language, width):
    top = page.locator(".queue a").first.get_attribute("href")
    page.goto(top)
    cited = page.locator("a[href*='move=']").first.get_attribute("href")
    others = map(url, ("/", "/scans", "/leaderboard", "/week", "/leads", "/password", "/sign-in"))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(url("/", lang=language))
    for address in (top, cited, *others, *console.pages.values()):
        page.goto(address)
        assert page.locator("html").get_attribute("lang") == language
        assert serious_findings(page) == [], address
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address


def test_hostile_text_is_shown_as_it_was_written(page, console):
    for address in console.pages.values():
        page.goto(address)
        assert SCRIPT in page.locator("main").text_content() + " ".join(
            field.input_value() for field in page.locator("main textarea").all()
        ), address
        assert page.locator("main script, main img").count() == 0, address
    page.goto(console.pages["/table"])
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("move=8"))
    expect(page.locator("h1")).to_have_text(f"Table {HOSTILE}")
