import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from fairplay.core.settings import Environment, ScanSettings, Settings
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.users import add_user
from fairplay.store.workspace import open_workspace
from tests.support import Command, missing
from tests.web.console.harness import PASSWORD, Console, now, plant_hostile_text


@pytest.fixture(scope="session")
def console(tmp_path_factory):
    """One demo for all. Besides its own user it has one named for each role."""
    folder = tmp_path_factory.mktemp("console")
    command = Command.in_folder(folder, TMPDIR=str(folder))
    with (folder / "log").open("w") as log:
        demo = command.start("demo", "--serve", stdin=subprocess.DEVNULL, stderr=log)
    with demo:
        try:
            printed = ""
            while "Password" not in printed:
                printed += (line := demo.stdout.readline())
                assert line, (folder / "log").read_text()
            assert "provable groups caught, and 0 innocent accounts" in printed
            assert not command.home.exists()  # The demo has a home of its own.
            (home,) = folder.glob("fairplay-demo-*")
            settings = Settings(scan=ScanSettings(workers=1))
            with open_workspace(Environment(home, None, settings)) as workspace:
                for role in (Role.ANALYST, Role.MODERATOR, Role.ADMIN):
                    add_user(workspace.db, role.value, role, PASSWORD, by=OPERATOR, now=now())
                yield Console(
                    re.search(r"http://127\.0\.0\.1:\d+", printed)[0],
                    re.search(r"Password: (\S+)", printed)[1],
                    workspace,
                    plant_hostile_text(workspace),
                )
        finally:
            demo.terminate()


@pytest.fixture
def moderator(console):
    with console.visitor("moderator") as visitor:
        yield visitor


# Playwright holds the thread's event loop while it runs, so it must not outlast its module.
@pytest.fixture(scope="module")
def browser():
    # The headless shell is Chromium without its window, and opens a page several times faster.
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None:
        missing("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def signed_in(browser, console):
    """The cookies of a browser that has signed in as the demo says to."""
    with watched_page(browser, console) as page:
        page.get_by_label("Name").fill("demo")
        page.get_by_label("Password").fill(console.password)
        page.keyboard.press("Enter")
        page.wait_for_url("**/console/")
        return page.context.storage_state()


@pytest.fixture
def page(browser, console, signed_in):
    """A new browser window that is signed in and shows the queue."""
    with watched_page(browser, console, storage_state=signed_in) as page:
        yield page


@contextmanager
def watched_page(browser, console, **options):
    """Open the console. Any script error, dialog or blocked resource fails the test."""
    with browser.new_context(base_url=console.origin, **options) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("request", lambda r: r.url.startswith(console.origin) or faults.append(r.url))
        page.goto("/")
        yield page
        assert [fault for fault in faults if "status of 404" not in str(fault)] == []
