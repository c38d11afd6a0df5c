"""Inputs that once went wrong in silence. Those about detection are with the detector's tests."""

import pytest

from fairplay.pipeline.importing.importer import import_files
from fairplay.records.options import ReadOptions
from fairplay.store.frames import read_site

WINDS = " ".join(f"player{n}={wind} rank{n}=Rk-{wind}" for n, wind in enumerate("ESWN", 1))

# Files, --column options, exit status, what must be said, and each table's accounts by rank.
FAULTS = [
    ("standings.csv", "", 1, "'Rank_1'/'Rank_2' and 'Winner'", ""),
    ("standings.csv", "winner=Winner", 0, "ignored 'Rank_1'", "Bo>Ann Cy>Ann Bo>Cy"),
    ("winner-and-scores.csv", "", 1, "'score' and 'winner'", ""),
    ("winner-and-scores.csv", "winner=winner", 0, "ignored 'score'", "Ann>Bo Ann>Bo"),
    ("ids-and-names.csv", "", 0, "", "11>12 13>12"),
    ("numbered-games.csv", "", 1, "--column game=game", ""),
    ("numbered-games.csv", "game=game", 0, "'game' as game", "Ann>Bo Bo>Ann Bo>Ann"),
    ("rounded-ids.csv", "", 3, "a spreadsheet or a floating-point type rounded it", ""),
    ("letter-case.csv", "", 0, "differ only in case", "Ann-Park>Bo-Lee ann-park>bo-lee"),
    ("no-break-space.csv", "", 0, "", "Bo Kim>Cara Diaz>Ann Lee Dan Roe>Bo Kim>Ann Lee"
     " Cara Diaz>Ann Lee>Dan Roe Bo Kim>Dan Roe>Ann Lee Ann Lee>Bo Kim>Dan Roe"
     " Ann Lee>Dan Roe>Bo Kim"),
    ("bye.csv", "", 0, "byes are not rated", "Bo>Cy"),
    ("result-column.csv", "", 0, "", "Bo>Ann Bo=Cy Cy>Ann"),
    ("four-winds.csv", WINDS, 0, "", "Bo>Ann>Cy>Di"),
    ("no-dates.csv", "", 1, "--date", ""),
    ("foreign.json", "", 1, "no file of records", ""),
    ("corrected-1.csv corrected-2.csv", "", 0, "the old row stays", "Bo>Ann Ann>Bo Cy>Bo"),
    ("whole-floats.jsonl", "", 0, "", "Bo Kim>Ann Lee>Dan Roe"),
    ("future.jsonl", "", 3, "more than a day in the future", "ann>bo"),
]  # fmt: skip


@pytest.mark.parametrize(("files", "columns", "status", "said", "tables"), FAULTS)
def test_each_is_read_rightly_or_refused(
    sqlite_workspace, shared, files, columns, status, said, tables
):
    reading = ReadOptions(tuple(tuple(each.split("=")) for each in columns.split()))
    for again, name in enumerate(files.split()):
        path = shared / "data" / "faults" / name
        report = import_files(sqlite_workspace, [path], reading=reading, replace=bool(again))
    reasons = [each.reason for each in report.summary.refusals + report.summary.warnings]
    assert report.exit_status == status
    assert said in "\n".join(report.failures + report.columns + reasons)
    seats = read_site(sqlite_workspace.db)[1].sort_values("rank", kind="stable")
    found = [
        ">".join("=".join(tied["account"]) for _, tied in table.groupby("rank"))
        for _, table in seats.groupby("table")
    ]
    assert " ".join(found) == tables
