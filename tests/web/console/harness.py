"""A running ``fairplay demo --serve``, with hostile text planted in its data."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import httpx
from fastapi.testclient import TestClient

from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.sign_ins import Proof, begin_sign_in
from fairplay.moderation.access.tokens import create_token
from fairplay.moderation.access.users import add_user
from fairplay.moderation.cases import casework, labelling, reports
from fairplay.moderation.decisions import appeals, deciding
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.database import writing
from fairplay.store.workspace import Workspace
from fairplay.web.app import create_app
from fairplay.web.console.cookies import form_token
from fairplay.web.console.links import url
from tests.support import NOW, broken_table, import_records, played_table, results_table

PASSWORD = "a long enough password"
SCRIPT, TEMPLATE, FORMULA = "<script>alert(1)</script>", "{{7*7}}", "=1+1"
HOSTILE = f"{FORMULA} {SCRIPT} {TEMPLATE} {{who}} \"'><img src=x onerror=alert(1)>"


def now() -> datetime:
    return datetime.now(UTC)


class Visitor(httpx.Client):
    """A browser without scripts. Paths are under the console."""

    def token(self) -> str:
        return re.search('name="csrf" value="(.+?)"', self.get("/sign-in").text)[1]

    def submit(self, path: str, **fields) -> httpx.Response:
        return self.post(path, data={"csrf": self.token()} | fields)


@dataclass
class Console:
    origin: str
    password: str  # Of the user "demo".
    workspace: Workspace
    pages: dict[str, str]  # Every page that shows hostile text, by the route that serves it.

    @contextmanager
    def visitor(self, name: str | None = None, password: str = PASSWORD) -> Iterator[Visitor]:
        with Visitor(base_url=self.origin + url(""), timeout=120) as visitor:
            if name:
                assert visitor.submit("/sign-in", name=name, password=password).status_code == 303
            yield visitor

    def new_case(self, *accounts: str) -> int:
        """A case about new accounts, which no other test touches."""
        import_records(self.workspace, [results_table("+".join(accounts), accounts)])
        return casework.open_case_by_hand(
            self.workspace, accounts, "A hunch.", by=OPERATOR, now=now()
        )


def cookies_after_second_factor(workspace: Workspace, name: str) -> dict[str, str]:
    with writing(workspace.db) as tx:
        return {"fairplay": f"browser.{begin_sign_in(tx, name, Proof.SECOND_FACTOR, now())}"}


@contextmanager
def in_process(workspace: Workspace, name: str, role: Role) -> Iterator[TestClient]:
    """Add a user, and give a client that is signed in as that user, to the API too."""
    acting = {"by": OPERATOR, "now": NOW}
    add_user(workspace.db, name, role, PASSWORD, **acting)
    cookies = cookies_after_second_factor(workspace, name)
    headers = {"Authorization": f"Bearer {create_token(workspace.db, name, role, **acting)}"}
    app = create_app(workspace)
    with TestClient(app, "http://localhost", cookies=cookies, headers=headers) as client:
        yield client


def submit(client: TestClient, path: str, **fields):
    """Send a form of the console from an `in_process` client, and follow a redirect."""
    return client.post(url(path), data={"csrf": form_token("browser")} | fields)


def plant_hostile_text(workspace: Workspace) -> dict[str, str]:
    accounts = [SCRIPT, TEMPLATE, FORMULA]
    seats = [{"account": name, "name": HOSTILE, "ip": "203.0.113.9"} for name in accounts]
    records = [results_table("..", seats, game=HOSTILE), broken_table(f"{HOSTILE}!")]
    import_records(workspace, records)
    run_scan(workspace)
    # A table with moves comes after the scan, which would otherwise fit the demo's model again.
    import_records(workspace, [played_table(HOSTILE, seats[:2])])
    acting = {"by": Actor(SCRIPT, Role.ADMIN), "now": now()}
    reports.file_report(workspace, HOSTILE, accounts, "other", HOSTILE, 7, HOSTILE, **acting)
    decided = casework.open_case_by_hand(workspace, accounts, HOSTILE, tables=[HOSTILE], **acting)
    deciding.decide_case(
        workspace, decided, DecisionRequest("reset", HOSTILE, primary=SCRIPT), **acting
    )
    appeals.file_appeal(workspace, SCRIPT, decided, HOSTILE, **acting)
    case = casework.open_case_by_hand(workspace, accounts, HOSTILE, tables=[HOSTILE], **acting)
    casework.comment_on_case(workspace, case, HOSTILE, **acting)
    labelling.add_label(workspace, "watched", accounts, HOSTILE, **acting)
    return {
        "/": url("/", q=SCRIPT, status="all"),
        "/cases/{case_id}": url(f"/cases/{case}"),
        "a decided case": url(f"/cases/{decided}"),
        "/table": url("/table", id=HOSTILE, move=7, case=decided),
        "a table without moves": url("/table", id=".."),
        "/account": url("/account", id=SCRIPT),
        "/leaderboard": url("/leaderboard", game=HOSTILE),
        "/new-case": url("/new-case", account=accounts, table=HOSTILE),
        "/same-ip": url("/same-ip", account=SCRIPT),
        "/audit": url("/audit", actor=SCRIPT),
        "an error": url("/account", id=f"{HOSTILE}?"),
    } | {path: url(path) for path in ("/reports", "/appeals", "/quarantine", "/labels")}
