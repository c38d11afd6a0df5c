"""This script retakes the pictures of the README and the manual, by following the tutorial.

Run `python docs/pictures.py` with the `dev` extra and Chromium installed. The script fails if the
console no longer has a control that the tutorial names, or if the tutorial's decision does not have
the result that the page promises.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

IMAGES = Path(__file__).with_name("images")
COMMAND = (sys.executable, "-m", "fairplay")
MAIN_ACCOUNT = "p70034"  # The tutorial follows the case against this account.
WINDOW = {"width": 1280, "height": 800}  # In pixels. Text is still readable at a README's width.
PATIENCE = 300_000  # In milliseconds. A busy machine may take long over the first pages.


def fairplay(*arguments):
    return subprocess.check_output([*COMMAND, *arguments], text=True).strip()


@contextmanager
def serving():
    """Run the service on a free port, and yield its address."""
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE) as service:
        try:
            lines = map(json.loads, service.stderr)
            yield f"http://127.0.0.1:{next(line['port'] for line in lines if 'port' in line)}/"
        finally:
            service.terminate()
            service.communicate()


def photograph(page, name, *, in_korean=False):
    page.screenshot(path=IMAGES / f"{name}.png")
    if in_korean:
        page.get_by_role("link", name="한국어").click()
        page.wait_for_load_state()
        page.screenshot(path=IMAGES / f"{name}.ko.png")
        page.get_by_role("link", name="English").click()


def follow_tutorial(page, address, password):
    page.set_default_timeout(PATIENCE)
    page.goto(address)
    page.get_by_label("Name").fill("mina")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    search = page.get_by_label("Search by case number")
    search.wait_for()
    photograph(page, "queue")
    search.fill(MAIN_ACCOUNT)
    with page.expect_navigation():
        search.press("Enter")
    page.locator("main a[href*='/cases/']").first.click()
    page.get_by_text("Also flagged").wait_for()
    photograph(page, "case", in_korean=True)

    heading = page.get_by_role("heading", name="The most telling moves").first
    heading.locator("xpath=following::a").first.click()
    page.get_by_text("What it cost, and who gained").wait_for()
    photograph(page, "viewer", in_korean=True)
    page.locator("main a[href*='/cases/']").first.click()

    page.get_by_role("radio", name="Reset").check()
    expect(page.get_by_label("Main account")).to_have_value(MAIN_ACCOUNT)
    expect(page.locator("#draft [name=accounts]:checked")).to_have_count(4)
    reason = "Three second accounts lost on purpose to the main account."
    page.get_by_label("Reason (only staff see it)").fill(reason)
    page.get_by_role("button", name="Preview").click()
    confirm = page.get_by_role("button", name="Confirm the decision")
    confirm.wait_for()
    photograph(page, "preview")
    confirm.click()
    page.get_by_text("The decision is recorded.").wait_for()


def take_pictures():
    """Take the pictures on the scanned club that FAIRPLAY_HOME holds."""
    password = fairplay("user", "add", "mina", "--role", "moderator", "--generate")
    chromium = shutil.which("chromium") or shutil.which("chromium-headless-shell")
    with serving() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        follow_tutorial(browser.new_page(viewport=WINDOW, locale="en"), address, password)
    (row,) = json.loads(fairplay("ratings", "--account", MAIN_ACCOUNT, "--format", "json"))
    assert row["rating"] == 1500


def main():
    for name in [name for name in os.environ if name.startswith("FAIRPLAY_")]:
        del os.environ[name]  # The script must never reach the site of whoever runs it.
    with TemporaryDirectory() as folder:
        os.environ["FAIRPLAY_HOME"] = f"{folder}/home"
        fairplay("simulate", f"{folder}/club", "--preset", "club")
        fairplay("scan", f"{folder}/club/tables.jsonl.gz")
        take_pictures()


if __name__ == "__main__":
    main()
