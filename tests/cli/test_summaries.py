import contextlib
import json
import os
import pty
import tracemalloc

import pytest

from fairplay.cli import causes
from fairplay.cli.commands.replay import _Check, _print_summary_first
from fairplay.records.files import read_parts
from tests.causes import UNPAID, UPSET, logged_table
from tests.support import broken_table, played_table, results_table, write_records

RAKED = played_table()["rules"] | {"rake": 1}
RECORDS = [
    results_table("lone\x1b[2J", ["ann"]),
    *(broken_table(f"b{n}") for n in range(30)),
    *(played_table(f"r{n}", rules=RAKED) for n in range(20)),
    logged_table("u", UPSET, UPSET, UNPAID),
]


def summary(refused):
    return f"""\
31 {refused} records, by cause:
  30  A seat acts out of turn [out_of_turn]
        first {refused}: in, line 2, table b0, move 5: seat 1 may not check now; expected seat 0 \
to die, check, raise 1 to 49 or quit
   1  A table has fewer than two seats [too_few_seats]
        first {refused}: in, line 1, table lone\\x1b[2J: a table needs two or more seats, not 1
30 of these look like other house rules."""


DISCREPANCIES = """\
3 discrepancies, by cause:
  2  4+9 against ali: paid the ali
       first at table u, round 1, move 5
  1  Chips were left in the pot: 3 in all
       first at table u, round 3, move 15
"""


def test_replay_leads_with_causes_and_keeps_them_out_of_json(fairplay, tmp_path):
    write_records(tmp_path / "in", RECORDS)
    told = fairplay("replay", "in", status=3).stdout
    assert told.startswith(f"Checked 52 records: 21 valid, 31 invalid.\n\n{summary('invalid')}")
    assert "20 warnings, by cause:" in told
    assert told.count("rules has 'rake'") == 1
    assert len(told.partition(DISCREPANCIES)[2].splitlines()) == 2 + 2 + 52
    assert told.startswith(fairplay("replay", "in", "--summary", status=3).stdout + "table_id")
    listed = fairplay("replay", "in", "--format", "json", status=3)
    assert len(json.loads(listed.stdout)) == 52
    assert listed.stderr.startswith(summary("invalid"))
    assert "rules has 'rake'" in fairplay("replay", "in", "--table", "r7").stderr
    rows = fairplay.json("replay", "in", "--summary", status=3)
    assert [(row["kind"], row["cause"], row["count"]) for row in rows] == [
        *(("refusal", "out_of_turn", 30), ("refusal", "too_few_seats", 1)),
        ("warning", "ignored_rule", 20),
        *(("discrepancy", "showdown", 2), ("discrepancy", "unpaid", 1)),
    ]


@pytest.mark.slow
def test_a_terminal_keeps_the_summary_on_its_screen(fairplay, tmp_path):
    write_records(tmp_path / "in", [results_table(n) for n in range(40)])
    screen, end = pty.openpty()
    with fairplay.start("replay", "in", stdout=end) as process:
        assert "And 25 more" in process.communicate()[1]
    shown = os.read(screen, 1 << 16).decode().splitlines()
    os.close(screen), os.close(end)
    assert (shown[0], len(shown)) == ("Checked 40 records: 40 valid, 0 invalid.", 2 + 2 + 15)


@pytest.mark.slow
def test_a_listing_holds_only_a_block_of_rows_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(causes, "_ROWS_PER_BLOCK", 100)
    monkeypatch.delenv("FAIRPLAY_CONFIG", raising=False)

    def peak(count):
        path = write_records(tmp_path / "in", (results_table(f"{n:0500}") for n in range(count)))
        check = _Check()
        with (tmp_path / "out").open("w") as out, contextlib.redirect_stdout(out):
            tracemalloc.start()
            _print_summary_first(check, check.parts(read_parts(path), None), listed=True)
            most = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert (tmp_path / "out").read_text().count("yes") == count
        return most

    peak(1)  # Modules are loaded on first use.
    assert peak(12_000) - peak(4000) < 8000 * 100


@pytest.mark.slow
def test_import_quarantine_and_scan_tell_the_same_causes(fairplay, tmp_path, database_url):
    fairplay.env["FAIRPLAY_DATABASE_URL"] = database_url
    write_records(tmp_path / "in", RECORDS)
    imported = fairplay("import", "in", status=3).stderr
    listed = fairplay("quarantine").stdout
    for told in imported, listed:
        assert told.startswith(summary("quarantined"))
        assert DISCREPANCIES in told
    assert len(listed.partition(DISCREPANCIES)[2].splitlines()) == 2 + 2 + 31

    write_records(tmp_path / "mended", [played_table("b0"), played_table("b1"), RECORDS[-1]])
    scanned = fairplay("scan", "mended").stderr
    assert "Left quarantine, since their tables are now stored: 2 records." in scanned
    assert scanned.count(DISCREPANCIES) == 1

    assert [row["line"] for row in fairplay.json("quarantine", "--cause", "too_few_seats")] == [1]
    assert fairplay.json("quarantine", "--discard", "--table", "b2") == [{"discarded": 1}]
    assert fairplay.json("quarantine", "--discard", "--file", "mended") == [{"discarded": 0}]
    assert (
        "Discarded 27 records" in fairplay("quarantine", "--discard", "--cause=out_of_turn").stdout
    )
    assert fairplay.json("quarantine", "--discard", "--all") == [{"discarded": 1}]
    assert fairplay.json("quarantine") == []


def test_discarding_needs_a_clear_choice(fairplay):
    for wrong in ["--discard"], ["--all"], ["--discard", "--all", "--table=t1"]:
        fairplay("quarantine", *wrong, status=2)
