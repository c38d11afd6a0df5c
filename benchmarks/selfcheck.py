"""Set the self-check's estimates beside the truth of simulated sites, and time it.

    python benchmarks/selfcheck.py FOLDER...

Each folder has tables.jsonl.gz and truth.json. A true pair's estimate is the share that the
self-check caught of its family, in the band that holds its number of bent decisions.
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measure import listing

LIKE = dict.fromkeys(("blatant", "subtle", "thrown"), "throwing")
LIKE |= {"dump": "dumping", "soft": "soft_play", "sharing": "card_sharing"}


def run(home: str, command: str, *files: Path) -> tuple[pd.DataFrame, float]:
    began, rows = time.perf_counter(), json.loads(listing(Path(home), command, *files))
    return pd.DataFrame(rows), time.perf_counter() - began


def estimate(check: pd.DataFrame, family: str, bent: int) -> float:
    bands = check[(check["by"] == "bent") & (check["family"] == family)]
    least = bands["group"].str.extract(r"(\d+)")[0].astype(int)
    return bands.loc[least[least <= max(bent, 1)].idxmax(), "share"]


def compare(folder: Path) -> None:
    with TemporaryDirectory(prefix="fairplay-benchmark-") as home:
        flags, scanning = run(home, "scan", folder / "tables.jsonl.gz")
        check, checking = run(home, "selfcheck")
    print(f"{folder}: {checking:.0f} s, {checking / scanning:.1f} first scans")
    groups = json.loads((folder / "truth.json").read_bytes())["cheats"]
    queued = flags.query("kind in ['boosting', 'kingmaking']")["accounts"].map(set)
    guilty = {account for group in groups for account in group["accounts"]}
    wrong = sum(not flag <= guilty for flag in queued)
    print(f"flags that name an honest account: {wrong} of {len(queued)}")
    for row in check.query("part == 'false_flags'").itertuples():
        print(f"with {row.group}: {row.count:.0f} of {row.of:.0f}; promised {row.promised:.2f}")
    print("problems:", check.query("part == 'problems'")["group"].tolist())
    pairs = pd.DataFrame(
        {
            "family": LIKE[group["family"]],
            "true": any(len(flag & set(group["accounts"])) > 1 for flag in queued),
            "estimate": estimate(check, LIKE[group["family"]], len(group["moves"])),
        }
        for group in groups
        if group["family"] in LIKE and len(group["accounts"]) == 2
    )
    shares = pd.concat([pairs, pairs.assign(family="all")]).groupby("family")
    print(shares.mean().assign(pairs=shares.size()).round(2), flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or sys.exit(__doc__):
        compare(Path(name))
