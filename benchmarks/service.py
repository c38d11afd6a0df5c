"""This script measures how fast the service answers 20 readers: idle, and while a scan runs.

    python benchmarks/service.py HOME TABLES.jsonl.gz

HOME is a scanned home, which is not changed. The script serves a copy of it on loopback, first as
it is, and then with 5,000 more open cases and labels. It then starts a scan, and sends the TABLES
under new ids while that runs. It ends with status 1 if a request failed or a table was lost.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil
import sites
from backlog import Credentials, add_admin, add_backlog, copy_of, every_account
from measure import environment, fairplay

CLIENTS = 20
PAUSE_SECONDS = 0.25  # On average, between one client's requests.
TURN_SECONDS = 5  # During the scan, the readers of the API and of the console take turns.
TABLES_IN_A_POST = 5
# The API's clients read the list and its cases equally often. The console's read the queue page.
READERS = ("API", "console")

Connect = Callable[[], httpx.Client]
Times = list[float | None]  # None is a request that failed.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("home", type=Path)
    parser.add_argument("tables", type=Path, help="JSON Lines under gzip")
    parser.add_argument("--idle-seconds", type=float, default=10, help="for each of four rows")
    parser.add_argument("--scan-seconds", type=float, default=180, help="then the scan is stopped")
    options, errors = parser.parse_args(), 0
    with (
        tempfile.TemporaryDirectory(dir=options.home.parent) as folder,
        copy_of(options.home, Path(folder, "home")) as workspace,
        serving(workspace.home, add_admin(workspace, "benchmark")) as (connect, server),
    ):
        for backlog in False, True:
            if backlog:
                add_backlog(workspace, every_account(workspace))
            for readers in READERS:
                before = sum(server.cpu_times()[:2])
                with reading(connect, readers) as times:
                    time.sleep(options.idle_seconds)
                cpu = (sum(server.cpu_times()[:2]) - before) / len(times)
                title = f"{readers}, idle{', with the backlog' * backlog}"
                print(f"{title}: {summary(times)}; {cpu * 1000:.1f} ms of CPU each", flush=True)
                errors += times.count(None)
        shutil.rmtree(workspace.home / "cache")  # The scan then has all its work to do.
        errors += measure_scan(connect, bodies_of(options.tables), options.scan_seconds)
    print(f"{errors} errors; load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    sys.exit(bool(errors))


@contextmanager
def serving(home: Path, credentials: Credentials) -> Iterator[tuple[Connect, psutil.Process]]:
    (home / "settings.toml").write_text("nightly.enabled = false")
    log, command = home / "log", fairplay("serve", "--port", 0)
    options = {
        "headers": {"Authorization": f"Bearer {credentials.token}"},
        "cookies": {"fairplay": credentials.sign_in},
        "timeout": 60,
        "trust_env": False,
        "verify": httpx.create_ssl_context(),  # Each client would otherwise load the certificates.
    }
    with (
        log.open("w") as sink,
        subprocess.Popen(command, env=environment(home), stderr=sink) as server,
    ):
        try:
            while not (ready := [x for x in log.read_text().split("\n")[:-1] if '"port"' in x]):
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            url = f"http://127.0.0.1:{json.loads(ready[0])['port']}"
            yield (lambda: httpx.Client(base_url=url, **options)), psutil.Process(server.pid)
        finally:
            server.terminate()


@contextmanager
def reading(connect: Connect, readers: str) -> Iterator[Times]:
    """Let the clients read until the block ends, and give the time of each request."""
    times: Times = []
    done, paths = threading.Event(), ["/console/"]
    with connect() as client:
        if readers == "API":
            queue = client.get("/api/v1/cases").raise_for_status().json()["items"]
            paths = [f"/api/v1/cases/{case['id']}" for case in queue]
            paths += ["/api/v1/cases?status=open"] * max(len(paths), 1)
        client.get(paths[0]).raise_for_status()  # The first request compiles its template.

    def read(seed: int) -> None:
        choose = random.Random(seed)
        with connect() as client:
            while not done.wait(choose.uniform(0, 2 * PAUSE_SECONDS)):
                began = time.perf_counter()
                try:
                    client.get(choose.choice(paths)).raise_for_status()
                    times.append(time.perf_counter() - began)
                except httpx.HTTPError:
                    times.append(None)

    with ThreadPoolExecutor(CLIENTS) as threads:
        clients = threads.map(read, range(CLIENTS))
        try:
            yield times
        finally:
            done.set()
        list(clients)


def bodies_of(tables: Path) -> Iterator[str]:
    """Yield request bodies of a few tables each, under ids that the home does not have."""
    lines = (json.dumps(x | {"table_id": f"late-{x['table_id']}"}) for x in sites.read(tables))
    while body := "\n".join(islice(lines, TABLES_IN_A_POST)):
        yield body


def measure_scan(connect: Connect, bodies: Iterator[str], seconds: float) -> int:
    """Read and send tables while a scan runs. Return the number of errors and lost tables."""
    times: dict[str, Times] = {readers: [] for readers in READERS}
    posts, deadline, turns = [], time.monotonic() + seconds, cycle(READERS)
    with connect() as client:
        scan = client.post("/api/v1/scans").raise_for_status().json()
        while scan["status"] == "running" and time.monotonic() < deadline:
            with reading(connect, readers := next(turns)) as turn:
                turn_ends = time.monotonic() + TURN_SECONDS
                while scan["status"] == "running" and time.monotonic() < turn_ends:
                    if body := next(bodies, None):
                        posts.append(client.post("/api/v1/tables", content=body))
                    time.sleep(PAUSE_SECONDS)
                    scan = client.get(f"/api/v1/scans/{scan['id']}").raise_for_status().json()
            times[readers] += turn
        acknowledged = [post.request.content for post in posts if post.is_success]
        resent = (client.post("/api/v1/tables", content=body).json() for body in acknowledged)
        lost = sum(receipt["stored"] for receipt in resent)
    for readers, each in times.items():
        print(f"{readers}, during the scan, with the backlog: {summary(each)}")
    sent = sum(body.count(b"\n") + 1 for body in acknowledged)
    print(f"the scan is {scan['status']}; {sent:,} tables acknowledged, {lost} lost")
    refused, slowest = len(posts) - len(acknowledged), max(post.elapsed for post in posts)
    print(f"{refused} posts of tables refused; the slowest took {slowest.total_seconds():.1f} s")
    return (
        lost
        + refused
        + (scan["status"] == "failed")
        + sum(each.count(None) for each in times.values())
    )


def summary(times: Times) -> str:
    if len(answered := list(filter(None, times))) < 2:
        return "too few requests"
    p95 = statistics.quantiles(answered, n=20)[-1]
    return f"{len(times):,} requests, 95th percentile {p95 * 1000:.0f} ms"


if __name__ == "__main__":
    main()
