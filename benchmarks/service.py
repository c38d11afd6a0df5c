"""How fast the service answers 20 readers: idle, and while a scan runs and tables arrive.

    python benchmarks/service.py TABLES.jsonl.gz

It starts a server of its own on loopback, in a temporary home, and ends with status 1 if a request
failed or an acknowledged table was lost.
"""

import argparse
import gzip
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
from pathlib import Path

import httpx

CLIENTS = 20
PAUSE_SECONDS = 0.25  # On average, between one client's requests.
IDLE_SECONDS = 15
LONGEST_SCAN_SECONDS = 600
LATE_SHARE = 0.1  # Of the tables, kept back to arrive during the scan.
TABLES_IN_A_POST = 5

Connect = Callable[[], httpx.Client]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", type=Path, help="JSON Lines, plain or gzip")
    raw = parser.parse_args().tables.read_bytes()
    lines = (gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw).splitlines(keepends=True)
    early = int(len(lines) * (1 - LATE_SHARE))
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), lines[:early]) as connect:
        with reading(connect) as idle:
            time.sleep(IDLE_SECONDS)
        shutil.rmtree(Path(folder, "home", "cache"))  # So that the scan has all its work to do.
        with reading(connect) as busy, connect() as client:
            acknowledged, scan = send_during_scan(client, lines[early:])
            load = os.getloadavg()[0]
        with connect() as client:
            resent = (client.post("/tables", content=body).json() for body in acknowledged)
            lost = sum(receipt["stored"] for receipt in resent)
    errors = [*idle, *busy].count(None) + (scan["status"] != "done")
    for name, times in ("idle", idle), ("during the scan", busy):
        print(f"{name}: {len(times):,} requests, 95th percentile {p95(times) * 1000:.1f} ms")
    print(f"ratio {p95(busy) / p95(idle):.2f}; load average {load:.1f} on {os.cpu_count()} cores")
    sent = sum(body.count(b"\n") for body in acknowledged)
    print(f"scan {scan['status']}; {sent:,} tables acknowledged, {lost} lost; {errors} errors")
    sys.exit(bool(errors or lost))


@contextmanager
def serving(folder: Path, lines: list[bytes]) -> Iterator[Connect]:
    settings, log = folder / "settings.toml", folder / "log"
    settings.write_text("nightly.enabled = false")
    env = {name: value for name, value in os.environ.items() if not name.startswith("FAIRPLAY_")}
    env |= {"FAIRPLAY_HOME": str(folder / "home"), "FAIRPLAY_CONFIG": str(settings)}
    command = [sys.executable, "-m", "fairplay"]
    subprocess.run(
        [*command, "scan", "-"], input=b"".join(lines), env=env, stdout=subprocess.DEVNULL
    ).check_returncode()
    create = [*command, "token", "create", "benchmark", "--role", "admin"]
    token = subprocess.check_output(create, env=env, text=True).strip()
    with (
        log.open("w") as sink,
        subprocess.Popen([*command, "serve", "--port", "0"], env=env, stderr=sink) as server,
    ):
        try:
            while '"port"' not in log.read_text():
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            port = json.loads(log.read_text().splitlines()[-1])["port"]
            url, headers = f"http://127.0.0.1:{port}/api/v1", {"Authorization": f"Bearer {token}"}
            yield lambda: httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)
        finally:
            server.terminate()


@contextmanager
def reading(connect: Connect) -> Iterator[list[float | None]]:
    """Read the queue and its cases until the block ends. Gives each time, or None for an error."""
    times: list[float | None] = []
    done = threading.Event()
    with connect() as client:
        queue = client.get("/cases").raise_for_status().json()["items"]

    def read(seed: int) -> None:
        choose = random.Random(seed)
        with connect() as client:
            while not done.wait(choose.uniform(0, 2 * PAUSE_SECONDS)):
                path = "/cases?status=open"
                if queue and choose.random() < 0.5:
                    path = f"/cases/{choose.choice(queue)['id']}"
                began = time.perf_counter()
                try:
                    client.get(path).raise_for_status()
                    times.append(time.perf_counter() - began)
                except httpx.HTTPError:
                    times.append(None)

    with ThreadPoolExecutor(CLIENTS) as threads:
        readers = threads.map(read, range(CLIENTS))
        try:
            yield times
        finally:
            done.set()
        list(readers)


def send_during_scan(client: httpx.Client, lines: list[bytes]) -> tuple[list[bytes], dict]:
    """Start a scan and send tables until it ends. Gives the acknowledged bodies, and the scan."""
    scan, acknowledged = client.post("/scans").raise_for_status().json(), []
    deadline = time.monotonic() + LONGEST_SCAN_SECONDS
    while scan["status"] == "running" and time.monotonic() < deadline:
        start = len(acknowledged) * TABLES_IN_A_POST
        if body := b"".join(lines[start : start + TABLES_IN_A_POST]):
            client.post("/tables", content=body).raise_for_status()
            acknowledged.append(body)
        time.sleep(PAUSE_SECONDS)
        scan = client.get(f"/scans/{scan['id']}").raise_for_status().json()
    return acknowledged, scan


def p95(times: list[float | None]) -> float:
    return statistics.quantiles(filter(None, times), n=20)[-1]


if __name__ == "__main__":
    main()
