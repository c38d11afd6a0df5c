"""The service, in a process of its own or in the test's, and small casts of players for it."""

import json
import logging
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
from fastapi.testclient import TestClient

from fairplay.core.logs import JsonLines
from fairplay.core.settings import Environment
from fairplay.core.settings_loading import load_settings
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.tokens import create_token
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.workspace import Workspace, open_workspace
from fairplay.web.app import create_app
from tests.migrated import migrated_home
from tests.support import NOW, Command, json_lines, results_table, wait_until

STAFF = {role.value: role for role in Role} | {"second": Role.MODERATOR}

# Seat 0 holds the best hand there is. Move 7 dies with it, or calls as anyone would.
_OPENING = ("0 deal 3G 8G", "1 deal 2Y 6T", "0 show 3G", "1 show 2Y", "0 check", "1 raise 9")
THROWN = [*_OPENING, "0 die"]
CALLED = [*_OPENING, "0 call", "0 deal 5Y", "1 deal 9Y", "0 check", "1 call"]


def soon(minutes: int) -> str:
    return (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()


class Cast:
    """Names that no other test uses, so that all can share a server. ``cast.ann`` is one."""

    def __init__(self) -> None:
        self._mark, self._count = secrets.token_hex(3), 0

    def __getattr__(self, name: str) -> str:
        return f"{name}-{self._mark}"

    def table(self, *seats, **fields):
        """A results-only table in this cast's own game, the winner first, later than the last."""
        self._count += 1
        ended_at = (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=self._count)).isoformat()
        own = {"game": self.game, "ended_at": ended_at}
        return results_table(f"{self.t}-{self._count}", seats, **own | fields)

    def played(self, events, *accounts):
        seats = [{"account": account, "rank": None} for account in accounts]
        rules = {"chips": 50, "ante": 1, "rounds": 1}
        return self.table(*seats, game="seotda", rules=rules, rounds=[events])

    @property
    def feeders(self) -> list[str]:
        return [self.alt1, self.alt2, self.alt3]

    def farm(self, feeders=None, **fields):
        """Throwaway accounts that only ever lose to ``boss``."""
        feeders = feeders or self.feeders
        return [self.table(self.boss, each, **fields) for each in feeders for _ in range(10)]


@dataclass
class Service:
    command: Command
    workspace: Workspace
    client: httpx.Client
    tokens: dict[str, str]
    log: Path

    def request(self, who, method, path, **options) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.tokens[who]}"} if who else {}
        return self.client.request(method, f"/api/v1{path}", headers=headers, **options)

    def get(self, path, who="admin", expect=200, **params):
        return _checked(self.request(who, "GET", path, params=params), expect)

    def post(self, path, who="moderator", expect=200, **body):
        return _checked(self.request(who, "POST", path, json=body), expect)

    def all(self, path, limit=1000, **params):
        page = self.get(path, limit=limit, **params)
        items = page["items"]
        while page["next"] is not None:
            page = self.get(path, limit=limit, **params | {"after": page["next"]})
            items += page["items"]
        return items

    def send(self, records):
        return _checked(self.request("server", "POST", "/tables", content=json_lines(records)), 200)

    def scan(self, records=(), **options):
        """Scan from the test's own process, which spares starting one."""
        self.send(records)
        return run_scan(self.workspace, **options)

    def ask_for_scan(self):
        scan = self.post("/scans", "admin", 202)
        assert scan["status"] == "running"
        wait_until(lambda: self.get(f"/scans/{scan['id']}")["status"] != "running")
        return self.get(f"/scans/{scan['id']}")

    def report(self, reporter, accounts, reason, expect=200, **more):
        body = {"reporter": reporter, "accounts": accounts, "reason": reason, **more}
        return self.post("/reports", "server", expect, **body)

    def open_case(self, *accounts, **more) -> int:
        return self.post("/cases", accounts=accounts, reason="a hunch", **more)["id"]

    def decide(self, case, action, who="moderator", expect=200, **terms):
        body = {"action": action, "reason": "plain to see", **terms}
        return self.post(f"/cases/{case}/decision", who, expect, **body)

    def reverse(self, case, who="admin", expect=200):
        return self.post(f"/cases/{case}/reversal", who, expect, reason="a mistake")

    def cases(self, account, **params) -> list[int]:
        return [case["id"] for case in self.all("/cases", account=account, **params)]

    def ratings(self, game) -> dict[str, float]:
        return {row["account"]: row["rating"] for row in self.all("/ratings", game=game)}

    def actions(self, case):
        return [action for action in self.all("/actions") if action["case_id"] == case]

    def logged(self):
        whole_lines = self.log.read_text().rpartition("\n")[0]
        return [json.loads(line) for line in whole_lines.splitlines()]


def _checked(response, expect):
    assert response.status_code == expect, response.text
    if expect >= 400:
        assert response.headers["content-type"] == "application/problem+json"
        assert response.json()["status"] == expect
    return response.json() if response.content else None


def command_in(folder: Path, url: str | None, toml: str = "") -> Command:
    folder.mkdir(exist_ok=True)
    command = Command.in_folder(folder, FAIRPLAY_DATABASE_URL=url or "")
    command.configure(toml)
    return command


@contextmanager
def serving(command: Command) -> Iterator[Service]:
    """Run a real ``fairplay serve``, with its schedule and its whole log."""
    with (
        _staffed(command) as (workspace, tokens, log),
        log.open("w") as sink,
        command.start("serve", "--port", 0, stdout=sink, stderr=sink) as process,
        httpx.Client(timeout=120, trust_env=False) as client,
    ):
        try:
            wait_until(lambda: "listening" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            service = Service(command, workspace, client, tokens, log)
            port = next(line["port"] for line in service.logged() if "port" in line)
            client.base_url = f"http://127.0.0.1:{port}"
            client.get("/healthz")
            yield service
        finally:
            process.terminate()
    assert process.returncode == 0, log.read_text()


@contextmanager
def serving_in_process(command: Command) -> Iterator[Service]:
    """Run the web application in this process, which saves the three seconds of starting one.

    No schedule runs, no port is open, and the log holds only warnings and errors.
    """
    with (
        _staffed(command) as (workspace, tokens, log),
        closing(logging.FileHandler(log)) as handler,
        TestClient(create_app(workspace), "http://localhost", follow_redirects=False) as client,
    ):
        handler.setFormatter(JsonLines())
        logging.root.addHandler(handler)
        try:
            yield Service(command, workspace, client, tokens, log)
        finally:
            logging.root.removeHandler(handler)


@contextmanager
def _staffed(command: Command) -> Iterator[tuple[Workspace, dict[str, str], Path]]:
    """Open the command's home, and give it with a token for each of the staff and a log's path."""
    settings = load_settings(Path(command.env["FAIRPLAY_CONFIG"]))
    url = command.env["FAIRPLAY_DATABASE_URL"] or None
    home = command.home if url else migrated_home(command.home)
    with open_workspace(Environment(home, url, settings)) as workspace:
        tokens = {
            name: create_token(workspace.db, name, role, by=OPERATOR, now=NOW)
            for name, role in STAFF.items()
        }
        yield workspace, tokens, command.folder / f"{secrets.token_hex(3)}.log"
