"""Excel workbooks."""

import io
import zipfile
from contextlib import suppress
from datetime import date, datetime, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from fairplay.records.record import SourceError
from tests.records.reading import replay_bytes, results_of, saved, workbook_of

TITLES = ["날짜", "선수1", "점수1", "선수2", "점수2"]
GAME = [date(2026, 3, 1), "민준", 1.25, "서연", 900]
PLAIN = saved(workbook_of(March=[TITLES, GAME]))
SHEET = "xl/worksheets/sheet1.xml"


def edited(name, edit) -> bytes:
    """The plain workbook with one of its parts changed."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(PLAIN)) as old, zipfile.ZipFile(file, "w", 8) as new:
        for part in old.namelist():
            new.writestr(part, edit(old.read(part)) if part == name else old.read(part))
    return file.getvalue()


def test_a_workbook_reads_like_its_csv():
    assert replay_bytes(PLAIN) == replay_bytes(",".join(TITLES) + "\n2026-03-01,민준,1.25,서연,900")


@pytest.mark.parametrize("from_1904", [False, True])
def test_cells_are_read_as_excel_shows_them(from_1904):
    ended = datetime.fromisoformat("2026-03-01 21:04:59.998")
    seats = [7.0, 7, "NA", 12345678901]
    rows = [[1042.0, ended, account, rank, True] for rank, account in enumerate(seats, 1)]
    workbook = workbook_of(Seats=[["table_id", "ended_at", "account", "rank", "rated"], *rows])
    workbook["Seats"]["C3"].number_format = "000"
    if from_1904:
        workbook.epoch = CALENDAR_MAC_1904
    ranks = {"7": 1, "007": 2, "NA": 3, "12345678901": 4}
    assert results_of(saved(workbook)) == [("2026-03-01 21:05", ranks)]
    assert replay_bytes(saved(workbook))[0].record.table_id == "1042"


def test_a_serial_date_follows_the_workbooks_epoch():
    workbook = workbook_of(March=[TITLES, [46082 - 1462, *GAME[1:]]])
    workbook.epoch = CALENDAR_MAC_1904
    assert results_of(saved(workbook)) == results_of(PLAIN)


@pytest.mark.parametrize(
    ("ours", "theirs", "winner"),
    [("", "<v>900</v>", None), ("<v/>", "<v>9</v>", None), ("<v>0</v>", "<v>0</v>", None),
     ("<v>0</v>", "<v>900</v>", "서연"), ("<v>901</v>", "<v>900</v>", "민준")],
)  # fmt: skip
def test_a_formula_counts_only_by_a_saved_value(ours, theirs, winner):
    def with_formulas(xml):
        xml = xml.replace(b"<v>900</v>", f"<f>B9</f>{theirs}".encode())
        return xml.replace(b"<v>1.25</v>", f"<f>A9</f>{ours}".encode())

    [result] = results_of(edited(SHEET, with_formulas))
    assert result[1][winner] == 1 if winner else "formula with no saved value" in result


def test_an_unsaved_formula_spoils_only_a_row_that_needs_it():
    third = [*GAME, "=A9", "=B9"]
    rows = [[*TITLES, "선수3", "점수3", "비고"], third, [*GAME, None, None, "=1+1"]]
    bad, good = replay_bytes(saved(workbook_of(March=rows)))
    assert (bad.error.line, good.error) == (2, None)


def test_merged_titles_and_dates():
    evening = [[date(2026, 3, 1), time(21, 5), "a", "b"], [None, time(22), "b", "a"]]
    rows = [["봄 대회"], [], ["날짜", "시간", "승자", "패자"], *evening, [None, None, "a", "b"]]
    workbook = workbook_of(March=rows)
    workbook["March"].merge_cells("A1:D2")
    workbook["March"].merge_cells("A4:A5")
    assert results_of(saved(workbook)) == [
        ("2026-03-01 21:05", {"a": 1, "b": 2}),
        ("2026-03-01 22:00", {"b": 1, "a": 2}),
        "ended_at is missing",
    ]


def test_every_visible_sheet_of_results_is_read():
    april = [TITLES, ["2026. 4. 1.", "민준", 2, "#REF!", 1]]
    workbook = workbook_of(
        Standings=[["이름", "점수"]], March=[TITLES, GAME], April=april, Old=april
    )
    workbook["Old"].sheet_state = "hidden"
    assert results_of(saved(workbook)) == [
        *results_of(PLAIN),
        "account must be a value, not the spreadsheet error #REF!",
    ]


def test_a_workbook_without_results_names_the_likeliest_sheet():
    with pytest.raises(SourceError, match="sheet 'March': no column ended_at"):
        results_of(saved(workbook_of(Notes=[["hello"]], March=[TITLES[1:]])))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'ref="A1:E2"', b'ref="A1:A1"'),
        (b'ref="A1:E2"', b'ref="A1:XFD1048576"'),
        (b"</sheetData>", b'</sheetData><mergeCells><mergeCell ref="G1:XFD1048576"/></mergeCells>'),
    ],
)
def test_the_size_that_a_sheet_claims_does_not_matter(old, new):
    data = edited(SHEET, lambda xml: old in xml and xml.replace(old, new))
    assert replay_bytes(data) == replay_bytes(PLAIN)


@pytest.mark.parametrize(
    "edit",
    [
        lambda xml: xml + b" " * (20 << 20),
        lambda xml: xml.replace(b"</row>", b"<c/>" * 900_000 + b"</row>", 1),
        lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml,
    ],
    ids=["padding", "one endless row", "entities"],
)
def test_a_zip_bomb_is_refused(edit):
    with pytest.raises(SourceError, match="zip bomb"):
        replay_bytes(edited(SHEET, edit))


def test_another_zip_is_not_taken_for_a_workbook():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("results.csv", "")
    with pytest.raises(SourceError, match="unpack it"):
        replay_bytes(file.getvalue())


@pytest.mark.slow
@settings(max_examples=120)
@given(
    st.sampled_from([None, SHEET, SHEET, "xl/workbook.xml", "xl/styles.xml"]),
    st.floats(0, 1),
    st.sampled_from([b"", b"9", b"99999", b"-", b"<", b'"', b"\xff"]),
)
def test_a_damaged_workbook_gives_records_or_reasons(part, where, new):
    def damage(data):
        at = int(where * len(data))
        return data[:at] + new + data[at + 1 :]

    with suppress(SourceError):
        for result in replay_bytes(edited(part, damage) if part else damage(PLAIN)):
            assert result.error or len(result.record.seats) == 2
