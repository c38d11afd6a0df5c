"""Freeze a small database of a release, together with what the release shows of it.

    python tests/releases/freeze.py schema-0012

Run this once for each release that changes the schema, and never change an earlier release's
files. The script uses only the command line and the HTTP API, so it freezes whichever release
`python -m fairplay` starts.

`schema-0003` was frozen by a script of its own release. `schema-0003-then-0006` began as that
database. Release 0003 annulled tables in it three more times, with overlaps and with tables that
ended at the same instant. Release 0006 then upgraded it, reversed one of those annulments, lifted
another for one account, rated more tables, and annulled some of the same tables again.
"""

import gzip
import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

FOLDER = Path(__file__).parent
# The admin whose token reads a database. Its own entry in the audit log is left out.
READER = "reader"

_OPENING = ["0 deal 3G 8G", "1 deal 2Y 6T", "0 show 3G", "1 show 2Y", "0 check", "1 raise 9"]
_DETECTOR = """
from fairplay.detect import Finding, Signal

class Own:
    name, version, kind, threshold = "own", 1, "boosting", 1

    def find(self, site):
        signals, tables = [Signal("It looks odd.", 2.0)], site.shared_tables("ace", "pupil")
        yield Finding(accounts=["ace", "pupil"], summary="Odd.", signals=signals, tables=tables)
"""


class Api:
    """Sends requests to the HTTP API with an admin's token."""

    def __init__(self, client, token):
        self._client, self._headers = client, {"Authorization": f"Bearer {token}"}

    def request(self, method, path, **options):
        response = self._client.request(method, f"/api/v1{path}", headers=self._headers, **options)
        assert response.is_success, response.text
        return response

    def get(self, path, **params):
        return self.request("GET", path, params=params).json()

    def post(self, path, **body):
        response = self.request("POST", path, json=body)
        return response.json() if response.content else None

    def all(self, path, **params):
        page = self.get(path, limit=1000, **params)
        assert page["next"] is None
        return page["items"]


def shown(api: Api, *, without=()) -> dict:
    """Return what the API shows. ``without`` names the lists that an old release lacks."""
    lists = {
        "ratings": {},
        "flags": {"all": True},
        "reports": {},
        "appeals": {},
        "actions": {},
        "audit": {},
        "labels": {"all": True},
        "quarantine": {},
        "scans": {},
    }
    found = {name: api.all(f"/{name}", **lists[name]) for name in lists if name not in without}
    found["audit"] = [entry for entry in found["audit"] if READER not in entry["details"].values()]
    listed = api.all("/cases") + api.all("/cases", status="merged")
    return found | {"cases": [api.get(f"/cases/{case['id']}") for case in listed]}


def run(home: Path, *arguments) -> str:
    """Run a command of the release, and return its output."""
    done = subprocess.run(**_process(home, *arguments), capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr  # Status 3 says that records were quarantined.
    return done.stdout


def _process(home: Path, *arguments) -> dict:
    config = home.parent / "settings.toml"
    if not config.exists():
        config.write_text("nightly.enabled = false\nscan.workers = 1\n")
    variables = {"FAIRPLAY_HOME": str(home), "FAIRPLAY_CONFIG": str(config)}
    command = [sys.executable, "-m", "fairplay", *map(str, arguments)]
    return {"args": command, "cwd": home.parent, "env": os.environ | variables}


@contextmanager
def serving(home: Path, *admins: str):
    """Start the release's service, and yield an `Api` for each of these admins."""
    tokens = [run(home, "token", "create", name, "--role", "admin").strip() for name in admins]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (
        subprocess.Popen(**_process(home, "serve", "--port", port), stderr=subprocess.DEVNULL) as p,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        try:
            while p.poll() is None:
                with suppress(httpx.ConnectError):
                    client.get("/healthz")
                    break
                time.sleep(0.2)
            yield [Api(client, token) for token in tokens]
        finally:
            p.terminate()


def table(table_id, accounts, minute, **fields) -> dict:
    """Return a results-only record, with the winner first."""
    ended_at = (datetime(2026, 3, 1, tzinfo=UTC) + timedelta(minutes=minute)).isoformat()
    seats = [{"account": account, "rank": rank} for rank, account in enumerate(accounts, 1)]
    return {"table_id": table_id, "ended_at": ended_at, "seats": seats} | fields


def farm() -> list[dict]:
    """Return tables that three new accounts lose to one. Every frozen database holds these."""
    return [table(f"farm{i}", ["boss", f"alt{i % 3}"], 5000 + i) for i in range(24)]


def _records() -> list[dict]:
    def played(table_id, seats, events):
        rules = {"chips": 50, "ante": 1, "rounds": 1}
        return table(table_id, [], 0, seats=seats, rules=rules, rounds=[events])

    at_home = [{"account": "민준", "ip": "2001:db8::1"}, {"account": "007", "ip": "2001:db8::2"}]
    erased = [{"account": "gone", "ip": "198.51.100.7", "device": "d1"}, {"account": "007"}]
    return [
        *farm(),
        *(table(f"walk{i}", ["ace", "pupil", "007"], i) for i in range(3)),
        *(table(f"kin{i}", ["elder", f"kid{i % 3}"], 6000 + i) for i in range(24)),
        played("home", at_home, [*_OPENING, "0 die"]),
        played("erased", erased, [*_OPENING, "0 die"]),
        played("bad", at_home, [*_OPENING[:4], "1 check"]),
    ]


def _fill(home: Path) -> None:
    """Use most features of the release once."""
    folder = home.parent
    (folder / "own.py").write_text(_DETECTOR)
    (folder / "settings.toml").write_text(
        f"nightly.enabled = false\nscan.workers = 1\ndetect.detectors = ['{folder}/own.py:Own']\n"
    )
    size = "--tables", 200, "--accounts", 40, "--cheats", 2
    run(home, "simulate", "site", "--preset", "club", *size, "--family", "squeeze")
    (folder / "more.json").write_text(json.dumps(_records()))
    run(home, "import", "site/tables.jsonl.gz", "more.json")
    run(home, "erase", "--account", "gone")
    with serving(home, "admin", "judge") as (api, judge):

        def decide(case, action, **terms):
            api.post(f"/cases/{case}/decision", action=action, reason="Plain to see.", **terms)

        def appeal(case, account, **judgement):
            filed = api.post("/appeals", account=account, case_id=case, text="억울합니다")
            if judgement:
                judge.post(f"/appeals/{filed['id']}/judgement", reason="Read again.", **judgement)

        family = ["elder", "kid0", "kid1", "kid2"]
        api.post("/labels", label="trusted", accounts=family, reason="One family.")
        api.post("/labels", label="watched", accounts=["ace"], reason="A hunch.")
        coach = api.post("/labels", label="house", accounts=["007"], reason="A coach.")
        api.post(f"/labels/{coach['id']}/lift", reason="Left us.")
        run(home, "scan")

        squeezed = api.all("/cases", kind="kingmaking")[0]
        case, suspects = squeezed["id"], squeezed["accounts"]
        api.post(
            "/reports", reporter="민준", accounts=suspects, reason="boosting", text="수상합니다"
        )
        api.post(f"/cases/{case}/comments", text="Look at the last round.")
        decide(case, "warn", annul=True)
        api.post(f"/cases/{case}/reversal", reason="Too hasty.")
        decide(case, "suspend", annul=True, until="2030-01-01T00:00:00Z")
        appeal(case, suspects[0], outcome="reversed", scope="appellant")
        appeal(case, suspects[1], outcome="upheld")

        case = api.all("/cases", account="boss")[0]["id"]
        decide(case, "reset", primary="boss", secondaries=["alt0", "alt1"], annul=True)
        appeal(case, "boss")

        thrown = {"table_id": "home", "move": 7, "reason": "boosting"}
        api.post("/reports", reporter="007", accounts=["민준"], **thrown)
        api.post("/reports", reporter="ace", accounts=["kid0"], reason="same_ip")
        by_hand = api.post("/cases", accounts=["gone", "007"], reason="A complaint.")
        decide(by_hand["id"], "dismiss")
        api.post("/different-people", accounts=["민준", "007"], reason="Siblings.")
        just_now = datetime.now(UTC).isoformat()
        api.request("POST", "/tables", json=[table("back", ["alt0", "ace"], 0, ended_at=just_now)])
        run(home, "scan")


def freeze(home: Path, name: str) -> None:
    """Write the home's database, and what the release shows of it."""
    copy = home.parent / "copy.db"
    with closing(sqlite3.connect(home / "fairplay.db")) as database:
        database.execute("VACUUM INTO ?", (str(copy),))
    with (FOLDER / f"{name}.db.gz").open("xb") as packed:
        packed.write(gzip.compress(copy.read_bytes()))
    with serving(home, READER) as (api,):
        write_shown(name, shown(api))


def write_shown(name: str, found: dict) -> None:
    with (FOLDER / f"{name}.json.gz").open("xb") as packed:
        packed.write(gzip.compress(json.dumps(found, ensure_ascii=False).encode()))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        _fill(Path(scratch, "home"))
        freeze(Path(scratch, "home"), sys.argv[1])
