import io
import json
import os
import pty
import stat
from contextlib import chdir, redirect_stdout

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairplay import FairplayError, Site
from fairplay import open as open_site
from fairplay.analysis import warehouse
from fairplay.analysis.parquet_columns import listed_column
from fairplay.analysis.warehouse import FRAMES, write_frames
from fairplay.cli.app import run_command
from tests.support import minute, played_table, write_records

ADDRESS = "198.51.100.7"


@pytest.fixture
def small(fairplay):
    seats = {"account": "ann", "ip": ADDRESS, "name": f"at {ADDRESS}"}, {"account": "=bo"}
    records = [played_table(f"t{n}", seats, ended_at=minute(n // 2)) for n in range(7)]
    fairplay("scan", write_records(fairplay.folder / "t.jsonl", records))
    return fairplay


def listing(fairplay, *args):
    stdout = io.TextIOWrapper(io.BytesIO())
    with chdir(fairplay.folder), redirect_stdout(stdout):
        assert run_command([*args, "--format", "parquet"]) == 0
    return pq.read_table(pa.BufferReader(stdout.buffer.getvalue()))


def test_each_file_holds_its_frame_and_has_the_types_of_an_empty_site(demo, small, tmp_path):
    until = demo.tables()["ended_at"].iloc[200]
    rows = write_frames(demo, tmp_path / "demo", until=until)
    small("frames", "empty", "--until", "2001-01-01")
    public = {name for name in dir(Site) if not name.startswith("_")}
    others = {"backtest", "close", "home", "scanned_at", "selfcheck", "simulated"}
    others |= {"review", "account_audit", "connections"}
    assert set(FRAMES) == public - others
    for name in FRAMES:
        table = pq.read_table(tmp_path / "demo" / f"{name}.parquet")
        assert table.schema == pq.read_schema(tmp_path / "empty" / f"{name}.parquet"), name
        assert len(table) == rows[name]
    decisions = pd.read_parquet(tmp_path / "demo" / "decisions.parquet")
    pd.testing.assert_frame_equal(decisions, demo.decisions(until=until), check_dtype=False)
    flags = pq.read_table(tmp_path / "demo" / "flags.parquet").to_pydict()
    expected = demo.flags(leads=True)
    assert flags["accounts"] == [list(each) for each in expected["accounts"]]
    probabilities = [json.loads(each)[0]["probability"] for each in flags["members"]]
    assert probabilities == [each[0]["probability"] for each in expected["members"]]


def test_the_files_are_private_whole_and_without_addresses(small, monkeypatch):
    monkeypatch.setattr(warehouse, "_TABLES_IN_A_PART", 3)  # A cut falls between equal times.
    small("label", "add", "watched", "ann", "--reason", f"seen at {ADDRESS}")
    rows = {row["frame"]: row["rows"] for row in small.json("frames", "out")}
    assert (rows["tables"], rows["seats"], rows["chips"], rows["labels"]) == (7, 14, 14, 1)
    files = sorted((small.folder / "out").iterdir())
    assert [file.stem for file in files] == sorted(FRAMES)
    for file in files:
        table = pq.read_table(file)
        assert "address" not in table.column_names
        assert ADDRESS not in str(table.to_pydict())
        assert stat.S_IMODE(file.stat().st_mode) == 0o600

    [row] = small.json("frames", "out", "--only", "seats", "--since", minute(3))
    assert row["rows"] == 2
    assert "there is no frame 'seat'" in small("frames", "out", "--only", "seat", status=1).stderr


def test_a_scan_meanwhile_leaves_the_earlier_files(small):
    small("frames", "out", "--only", "tables", "--until", minute(1))
    with open_site(small.home) as site, pytest.raises(FairplayError, match="a scan finished"):
        write_frames(site, small.folder / "out", ["tables"], progress=lambda *_: small("scan"))
    [file] = (small.folder / "out").iterdir()
    assert len(pq.read_table(file)) == 2


def test_listings_as_parquet_hold_what_their_json_holds(small):
    assert listing(small, "ratings").to_pylist() == small.json("ratings")
    assert "=bo" in listing(small, "ratings")["account"].to_pylist()
    history = listing(small, "history", "ann")
    assert history["ended_at"][-1].as_py().isoformat() == minute(3)
    flags = listing(small, "flags")
    assert (len(flags), flags.column_names[:2]) == (0, ["kind", "score"])
    others = "cases", "voids", "quarantine", "label list", "user list", "token list", "report"
    others += "review t1", "replay t.jsonl", "explain ann", "connections ann", "scan"
    for command in others:
        assert listing(small, *command.split()).column_names, command


def test_parquet_is_not_printed_on_a_terminal(fairplay):
    ours, terminal = pty.openpty()
    with fairplay.start("ratings", "--format", "parquet", stdout=terminal) as process:
        assert "send it to a file" in process.stderr.read()
    assert process.returncode == 2
    os.close(ours)
    os.close(terminal)


@pytest.mark.parametrize(
    ("values", "kind", "stored"),
    [
        ([1, None, 2.5], pa.float64(), [1.0, None, 2.5]),
        ([2**70, 1], pa.string(), [str(2**70), "1"]),
        (["a\udcff", ""], pa.string(), ["a\\udcff", ""]),
        ([{"민": [1]}, None], pa.string(), ['{"민": [1]}', None]),
    ],
)
def test_a_listed_value_that_parquet_cannot_hold_becomes_text(values, kind, stored):
    column = listed_column("x", values)
    assert (column.type, column.to_pylist()) == (kind, stored)
