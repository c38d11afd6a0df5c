"""Measure how much of a first scan a Dask cluster takes off the scanning machine.

    python benchmarks/cluster.py TABLES.jsonl.gz

The cluster runs on this machine, so wall time would only count its cores. The benchmark therefore
gives CPU time: that of the scanning process, which no cluster can shorten, and that of each worker.
"""

import argparse
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client, LocalCluster
from measure import environment, fairplay, listing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    site = parser.parse_args().site
    with TemporaryDirectory(prefix="fairplay-benchmark-") as scratch:
        alone = Path(scratch, "alone")
        baseline = _scanning_seconds(site, alone)
        print(f"no cluster, in one process: {baseline:.1f} CPU s", flush=True)
        for workers in (1, 2, 4):
            home = Path(scratch, f"workers-{workers}")
            with _local_cluster(workers) as cluster, Client(cluster) as client:
                before = client.run(_own_seconds)
                seconds = _scanning_seconds(site, home, "--cluster", cluster.scheduler_address)
                used = [after - before[name] for name, after in client.run(_own_seconds).items()]
            same = all(listing(home, *each) == listing(alone, *each) for each in _RESULTS)
            print(
                f"{workers} workers: {seconds:.1f} CPU s on the scanning machine"
                f" ({seconds / baseline:.0%}), {max(used):.1f} on the busiest worker and"
                f" {sum(used):.1f} on all; the results are {'the same' if same else 'DIFFERENT'}",
                flush=True,
            )


_RESULTS = ("ratings",), ("flags", "--all")


def _local_cluster(workers: int) -> LocalCluster:
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )


def _scanning_seconds(site: Path, home: Path, *options: str) -> float:
    """Import and scan a site without local workers, and return the CPU time of that process."""
    env = environment(home) | {"FAIRPLAY_SCAN_WORKERS": "1"}
    before = os.times()
    subprocess.run(fairplay("scan", site, *options), env=env, check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # These are the user and system time of children.


def _own_seconds() -> float:
    return sum(os.times()[:2])


if __name__ == "__main__":
    main()
