import csv
import io
import json

import pytest

from fairplay.cli.output import Format, print_rows

COLUMNS = ("account", "rating", "note")


def test_a_table_aligns_hangul_and_numbers_and_cuts_nothing(capsys):
    rows = [
        {"account": "민준", "rating": 1500.04, "note": ["a", "b"]},
        {"account": "[b]x[/b]", "rating": 98.0, "note": "\x1b[2J\u202e"},
        {"account": "x" * 200, "rating": None, "note": True},
    ]
    print_rows(rows, COLUMNS, Format.TABLE)
    assert capsys.readouterr().out.splitlines() == [
        "account   rating  note",
        "--------  ------  -------------",
        "민준      1500.0  a, b",
        "[b]x[/b]    98.0  \\x1b[2J\\u202e",
        "x" * 200 + "          yes",
    ]


def test_json_holds_every_field_unrounded_and_no_raw_control(capsys):
    rows = [{"account": "민준\x9b\x1b\ud800", "rating": 1500.04, "extra": {"deep": [None]}}] * 2
    print_rows(iter(rows), COLUMNS, Format.JSON)
    out = capsys.readouterr().out
    assert json.loads(out) == rows
    assert out.replace("\n", "").isprintable()


def test_csv_opens_in_excel_with_hangul_and_without_formulas(capsysbinary):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", ["=A1", "b"]]
    rows = [{"account": "민,준", "rating": -1.25, "note": text} for text in texts]
    print_rows(rows, COLUMNS, Format.CSV)
    out = capsysbinary.readouterr().out.decode()
    assert out.startswith("\ufeffaccount,rating,note\r\n")
    defused = ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", "'=A1, b"]
    assert list(csv.reader(io.StringIO(out)))[1:] == [["민,준", "-1.25", text] for text in defused]


@pytest.mark.parametrize(
    ("format", "out", "err"),
    [
        (Format.TABLE, "", "None yet.\n"),
        (Format.JSON, "[]\n", ""),
        (Format.CSV, "\ufeffaccount,rating,note\r\n", ""),
    ],
)
def test_no_rows(capsys, format, out, err):
    print_rows([], COLUMNS, format, empty="None yet.")
    assert capsys.readouterr() == (out, err)
