"""This script measures what each route costs on a large site, beside a small one.

    python benchmarks/routes.py SMALL_HOME LARGE_HOME

Both homes must be scanned, and neither is changed. A copy of the large one also gets 5,000 open
cases and labels. One client calls the application in this process, so no request waits for another.
"""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from backlog import Credentials, add_admin, add_backlog, copy_of, every_account
from fastapi.testclient import TestClient
from measure import environment, fairplay
from sqlalchemy import func, select

from fairplay.store.case_schema import cases
from fairplay.store.database import reading
from fairplay.store.schema import origins, seats, tables
from fairplay.store.workspace import Workspace
from fairplay.web.app import create_app

# These have targets, so they are called often enough for a 95th percentile.
SEATING = "/api/v1/address-checks"
CALLS = {
    SEATING: 200,
    "/api/v1/table-reviews/{table}": 40,
    "/api/v1/account-audits/{account}": 20,
    "/console/account?id={account}": 20,
}
OTHER_CALLS = 5
OTHER_ROUTES = (
    "/api/v1/cases?status=open",
    "/api/v1/cases",
    "/api/v1/cases?account={account}",
    "/api/v1/cases/{case}",
    "/api/v1/accounts/{account}",
    "/api/v1/connections/{account}",
    "/api/v1/aliases/{alias}",
    "/api/v1/rating-history/{account}",
    "/api/v1/ratings",
    "/api/v1/ratings?account={account}",
    "/api/v1/tables/{table}",
    "/api/v1/flags?account={account}",
    "/api/v1/flags?kind=same_ip&account={account}",
    "/api/v1/labels",
    "/api/v1/audit?account={account}",
    "/api/v1/actions",
    "/api/v1/week",
    "/api/v1/period-report",
    "/api/v1/metrics",
    "/healthz",
    "/console/",
    "/console/?q={account}",
    "/console/cases/{case}",
    "/console/table?id={table}",
    "/console/leaderboard",
    "/console/labels",
    "/console/leads",
    "/console/same-ip",
    "/console/reports",
    "/console/appeals",
    "/console/scans",
    "/console/audit",
    "/console/quarantine",
)
LOBBY_SEATS = 6
EXPLAINS = 3


class Subjects(NamedTuple):
    """What the requests ask about. The busiest account comes first."""

    accounts: list[str]
    tables: list[str]
    cases: list[int]
    aliases: list[str]

    def fill_in(self, route: str, number: int) -> str:
        account, table, case, alias = (quote(str(each[number % len(each)]), "") for each in self)
        return route.format(account=account, table=table, case=case, alias=alias)


class Timing(NamedTuple):
    """The median CPU time and the 95th percentile of the wall time, in milliseconds."""

    cpu: float
    p95: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("small", type=Path)
    parser.add_argument("large", type=Path)
    homes = parser.parse_args()
    small, large = measure(homes.small, backlog=False), measure(homes.large, backlog=True)
    print(f"{'milliseconds':48}{'small CPU':>10}{'large CPU':>10}{'ratio':>7}{'large p95':>10}")
    for name, (cpu, p95) in large.items():
        base = small[name].cpu
        print(f"{name:48}{base:10.1f}{cpu:10.1f}{cpu / base:7.1f}{p95:10.1f}")


def measure(home: Path, backlog: bool) -> dict[str, Timing]:
    with (
        tempfile.TemporaryDirectory(dir=home.parent) as folder,
        copy_of(home, Path(folder, "home")) as workspace,
    ):
        subjects, found = choose_subjects(workspace), {}
        if backlog:
            add_backlog(workspace, every_account(workspace))
        with client_of(workspace, add_admin(workspace, "benchmark")) as client:
            for route, calls in (CALLS | dict.fromkeys(OTHER_ROUTES, OTHER_CALLS)).items():
                ask(client, subjects, route, 0)  # The first call loads libraries and fills caches.
                found[route] = timing(partial(ask, client, subjects, route), calls)
            run = partial(explain, workspace, subjects)
            found["fairplay explain ACCOUNT"] = timing(run, EXPLAINS)
            found["a void"] = timing(partial(void, client, subjects), OTHER_CALLS)
            found["the first explain after a void"] = timing(run, 1)
    return found


def choose_subjects(workspace: Workspace) -> Subjects:
    """Choose tables with moves at random, and the accounts and addresses at their first seats."""
    with reading(workspace.db) as tx:
        rows = tx.scalars(select(tables.c.id).where(tables.c.batch.is_not(None))).all()
        rows = Random(0).sample(rows, min(len(rows), max(CALLS.values())))
        by_tables = select(seats.c.account).group_by(seats.c.account)
        busiest = by_tables.order_by(func.count().desc(), seats.c.account).limit(1)
        accounts = select(seats.c.account).where(seats.c.table_row.in_(rows), seats.c.seat == 0)
        aliases = select(origins.c.address_alias).where(origins.c.table_row.in_(rows))
        return Subjects(
            [*tx.scalars(busiest), *tx.scalars(accounts)],
            list(tx.scalars(select(tables.c.table_id).where(tables.c.id.in_(rows)))),
            list(tx.scalars(select(cases.c.id).order_by(cases.c.id))),
            list(filter(None, tx.scalars(aliases))) or ["none"],
        )


@contextmanager
def client_of(workspace: Workspace, credentials: Credentials) -> Iterator[TestClient]:
    headers = {"Authorization": f"Bearer {credentials.token}"}
    cookies = {"fairplay": credentials.sign_in}
    options = {"headers": headers, "cookies": cookies, "client": ("127.0.0.1", 1)}
    app = create_app(workspace)
    with TestClient(app, "http://127.0.0.1", follow_redirects=False, **options) as client:
        yield client


def ask(client: TestClient, subjects: Subjects, route: str, number: int) -> None:
    if route == SEATING:
        accounts = Random(number).choices(subjects.accounts, k=LOBBY_SEATS)
        lobby = [{"account": name, "ip": f"192.0.2.{seat}"} for seat, name in enumerate(accounts)]
        client.post(route, json={"seats": lobby}).raise_for_status()
    else:
        client.get(subjects.fill_in(route, number)).raise_for_status()


def void(client: TestClient, subjects: Subjects, number: int) -> None:
    request = {"tables": [subjects.tables[number]], "reason": "It was cancelled."}
    client.post("/api/v1/voids", json=request).raise_for_status()


def explain(workspace: Workspace, subjects: Subjects, number: int) -> None:
    command = fairplay("explain", subjects.accounts[number])
    subprocess.run(command, env=environment(workspace.home), stdout=subprocess.DEVNULL, check=True)


def timing(call: Callable[[int], None], calls: int) -> Timing:
    def cpu_seconds() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    cpu, wall = [], []
    for number in range(calls):
        cpu_before, began = cpu_seconds(), time.perf_counter()
        call(number)
        cpu.append(cpu_seconds() - cpu_before)
        wall.append(time.perf_counter() - began)
    p95 = float(np.percentile(wall, 95))
    return Timing(statistics.median(cpu) * 1000, p95 * 1000)


if __name__ == "__main__":
    main()
