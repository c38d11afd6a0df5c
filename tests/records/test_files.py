"""Files as people save them."""

import gzip
import io
import json
import tracemalloc
import unicodedata
from contextlib import suppress
from itertools import chain, count, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairplay.records.files import read_entries, read_parts
from fairplay.records.limits import MAX_RECORD_BYTES
from fairplay.records.options import DateOrder
from fairplay.records.record import SourceError
from tests.records.reading import replay_bytes, replay_one, results_of
from tests.support import json_lines, played_table, results_table

RECORDS = [results_table("t1", ["치", "007"]), results_table("t2", ["서연", "NA"])]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
HEADER = "table_id,ended_at,account,rank\n"
ROWS = "t1,2026-03-01,치,1\nt2,2026-03-01,서연,1\nt1,2026-03-01,007,2\nt2,2026-03-01,NA,2\n"
CSV = HEADER + ROWS


def lines_of(data: bytes) -> list[int]:
    return [entry.line for entry in read_entries(io.BytesIO(data).read)]


@pytest.mark.parametrize("text", [LINES, CSV], ids=["json", "csv"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp949"]
)
def test_encodings_line_ends_and_gzip_make_no_difference(text, ending, encoding):
    data = text.replace("\n", ending).encode(encoding)
    assert replay_bytes(data) == replay_bytes(gzip.compress(data)) == list(map(replay_one, RECORDS))


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(RECORDS, ensure_ascii=False).encode("cp949"),
        *(("가을 대회 결과표\n" + CSV).encode(order) for order in ("utf-16-le", "utf-16-be")),
        ("테이블 ID,종료 시각,계정,순위\n" + ROWS).encode("cp949"),
        unicodedata.normalize("NFD", "경기번호,날짜,이름,등수\n" + ROWS),
        "Match ID,Date (UTC),Player,Place\n" + ROWS,
        HEADER.replace("\n", ",game_type,player,score,time\n")
        + ROWS.replace("\n", ",x,x,x,9:00\n"),
        CSV.replace("2026-03-01", "46082"),
        CSV.replace("\nt2", "\n---,---,---,---\nt2"),
        unicodedata.normalize("NFD", CSV),
        *(CSV.replace(",", delimiter) for delimiter in (";", "\t", "|", " , ")),
        "Table ID,endedAt, ACCOUNT ,Rank\n" + ROWS,
        "Spring league,,,\nby rank\n\n" + CSV.replace("\nt2", "\n,,,\n\nt2"),
        "sep=;\n" + CSV.replace(",", ";"),
        CSV.replace("\n", ',"a note, on\ntwo lines"\n'),
        CSV.replace("\n", ",,\n"),
        '"' + CSV.strip().replace(",", '","').replace("\n", '"\n"') + '"',
        CSV.replace(",1\n", ",1.0\n").replace(",2\n", ",2위\n"),
        CSV.replace("\nt1,2026-03-01,007", "\n\ufeff" + HEADER + "t1,2026/3/1,007"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        LINES.replace(", ", ",\n  "),
        LINES.strip(),
    ],
    ids=count(),
)
def test_other_layouts_read_like_the_clean_file(data):
    assert replay_bytes(data) == replay_bytes(LINES)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("table_id,ended_at,who\nt1,2026-03-01,ann\n", "no column account, rank.*--column"),
        ("table_id,ended_at,name,rank\n", "no column account"),
        ("ended_at,account,rank\n", "no column table_id.*--column number=ended_at"),
        ("table_id,ended_at,account,rank,Rank\n", "rank appears twice"),
        ("date,player1,player2\n", "no column score1"),
        ("date,player1,score1,rival,score2\n", "--column player2=TITLE"),
        (b"PK\x03\x04\x14\x00", "workbook is damaged"),
        (b"\xd0\xcf\x11\xe0\xa1", "save it as .xlsx"),
        (b"SQLite format 3\x00", "--sql"),
        ("Dear Sir,\nhello\n", "no known format"),
        (bytes(range(256)), "no known format"),
        (b"\x1f\x8b" + bytes(30), "gzip data is damaged"),
        (LINES.encode("utf-16")[:-1], "UTF-16"),
        (json.dumps(RECORDS)[:-1], "array breaks off"),
        (json.dumps(RECORDS, indent=1)[:-20], "starts on line 16"),
    ],
    ids=count(),
)
def test_a_file_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(SourceError, match=cause):
        replay_bytes(data)


@pytest.mark.parametrize(
    "data", [b"", b"\n \n", gzip.compress(b"", mtime=0), b"[]", HEADER], ids=repr
)
def test_an_empty_file_has_no_records(data):
    assert replay_bytes(data) == []


@pytest.mark.parametrize(
    "first", [b"junk", b"[1, 2]", b"[]", b'[{"a": 1}]', b"{", b'{"seats": [', b'{"a": "\xff"}']
)
def test_a_bad_first_line_costs_only_itself(first):
    bad, *good = replay_bytes(first + b"\n" + LINES.encode())
    assert bad.error
    assert good == replay_bytes(LINES)


def test_blank_lines_count_and_only_line_ends_end_a_line():
    assert lines_of('\n{"name": "a\u2028b\x0c"}\r\n \n\n{}'.encode()) == [2, 5]


@pytest.mark.parametrize(("excess", "valid"), [(0, True), (1, False)])
def test_the_limit_is_one_mebibyte_of_bytes(excess, valid):
    text = json.dumps(results_table(pad="가" * 1000), ensure_ascii=False)
    text = text[:-1] + " " * (MAX_RECORD_BYTES - len(text.encode()) + excess) + "}\r\n"
    assert [result.error is None for result in replay_bytes(text + LINES)] == [valid, True, True]


def test_a_huge_line_is_passed_over_in_bounded_memory():
    blocks = chain([b'{"a": "', b"x" * 9], repeat(b"x" * 8192, 12_000), [b"\n", LINES.encode()])
    tracemalloc.start()
    entries = list(read_entries(lambda size: next(blocks, b"")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(entry.line, entry.fault and entry.fault.reason) for entry in entries] == [
        (1, "the record is over 1 MiB"),
        (2, None),
        (3, None),
    ]
    assert peak < 40 * MAX_RECORD_BYTES


def test_an_array_far_larger_than_a_record_is_read_whole():
    records = [results_table(number, pad="x" * 100_000) for number in range(120)]
    ids = [result.record.table_id for result in replay_bytes(json.dumps(records))]
    assert ids == [str(number) for number in range(120)]


def test_a_cut_gzip_gives_its_whole_lines_and_then_fails():
    data = gzip.compress(json_lines(map(played_table, range(900))).encode())
    seen = []
    with pytest.raises(SourceError, match="breaks off"):
        seen.extend(read_entries(io.BytesIO(data[: len(data) // 2]).read))
    assert seen
    assert [json.loads(entry.text) for entry in seen] == list(map(played_table, range(len(seen))))


def test_a_cut_csv_gives_nothing_since_any_table_may_lack_a_row():
    with pytest.raises(SourceError, match="breaks off"):
        next(read_entries(io.BytesIO(gzip.compress(CSV.encode())[:-8]).read))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("t1,2026-03-01,cy,x", "rank must be"),
        ("t1,2026-03-01,cy,1.000", "rank must be"),
        ("t1,2026-03-01,cy,", "rank is missing"),
        ("t1,2026-03-01", "account is missing"),
        ("t1,2026-03-01,007,3", "two seats"),
        ("t1,2026-03-02,cy,3", "ended_at is '2026-03-02' here, but '2026-03-01'"),
        ("t1,01/03/2026,cy,3", "never guessed"),
        ("t1,2026-03-01,Kim, J,3", "more cells than the header"),
        ('t1,2026-03-01,"cy,3', "never closed"),
        ("t1,2026-03-01,Cura\udce7ao,3", "unknown encoding"),
        ("t1,2026-03-01," + "c" * MAX_RECORD_BYTES + ",3", "longer than 512"),
    ],
    ids=count(),
)
def test_one_bad_row_spoils_its_own_table_at_its_own_line(row, reason):
    text = CSV.replace("007,2\n", f"007,2\n{row}\nt1,2026-03-01,dee,also bad\n")
    bad, good = replay_bytes(text.encode(errors="surrogateescape"))
    assert (bad.error.table_id, bad.error.line) == ("t1", 5)
    assert reason in bad.error.reason
    assert good == replay_one(RECORDS[1])


def test_rows_without_an_id_are_refused_one_by_one():
    results = replay_bytes(CSV + ",2026-03-01,cy,1\n,2026-03-01,dee,2\n")
    assert [result.error and result.error.line for result in results] == [None, None, 6, 7]


def test_cp949_is_told_however_late_it_shows():
    # The first name's bytes are valid UTF-8 as well.
    plain = json_lines(map(results_table, range(300)))
    first, second = LINES.splitlines(keepends=True)
    text = plain + first + plain + second
    assert replay_bytes(text.encode("cp949")) == replay_bytes(text)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Müller,Curaçao", "cp1252"),
        ("李娜,王伟\n2026-03-02,王伟,张敏", "gb18030"),
        ("민준,서연", "cp949"),
        ("张敏,Zoë", "utf-8"),
    ],
)
def test_the_encoding_is_found_and_reported(tmp_path, names, encoding):
    text = f"date,winner,loser\n2026-03-01,{names}\n"
    (path := tmp_path / "club.csv").write_bytes(text.encode(encoding))
    assert replay_bytes(path.read_bytes()) == replay_bytes(text)
    assert next(read_parts(path)).columns.endswith(f"encoding {encoding.upper()}")


def test_chinese_that_passes_for_korean_is_refused_until_it_is_named():
    text = "date,winner,loser\n2026-03-01,高峰,周杰\n2026-03-01,何平,陈静\n"
    with pytest.raises(SourceError, match="--encoding gb18030"):
        replay_bytes(text.encode("gbk"))
    assert replay_bytes(text.encode("gbk"), encoding="gb18030") == replay_bytes(text)


@pytest.mark.parametrize(
    "name",
    [
        "José",
        "Faë Môlî-Guçlésô",
        "çëîöÉôüñüüü" * 3,
        "★타짜★",
        "똠방ㅋㅋㅋ",
        "😀",
        "coding: cp949 é",
    ],
)
def test_an_odd_name_is_never_misread(name):
    text = HEADER + f"t1,2026-03-01,{name},1\nt1,2026-03-01,bo,2\n"
    for encoding in "utf-8", "utf-16", "cp949":
        with suppress(UnicodeEncodeError):
            assert results_of(text.encode(encoding))[0][1] == {name: 1, "bo": 2}


@pytest.mark.parametrize("padding", [b"", b" "])
def test_a_stray_byte_among_accents_costs_one_table(padding):
    data = "date,winner,loser\n2026-03-01,Éric,Conceição\n2026-03-01,Søren,".encode()
    good, bad = results_of(data + b"b\xe7\n" + padding)
    assert (good[1], "--encoding" in bad) == ({"Éric": 1, "Conceição": 2}, True)


def test_damaged_cp949_asks_for_its_encoding():
    data = "날짜,승자,패자\n2026-03-01,민준,서연\n2026-03-01,민준,".encode("cp949") + b"\xff"
    with pytest.raises(SourceError, match="--encoding"):
        results_of(data)
    good, bad = results_of(data, encoding="cp949")
    assert (good[1], "unknown encoding" in bad) == ({"민준": 1, "서연": 2}, True)


def test_a_byte_order_mark_outranks_the_named_encoding():
    for encoding in "utf-8-sig", "utf-16":
        assert replay_bytes(CSV.encode(encoding), encoding="cp1252") == replay_bytes(CSV)


@pytest.mark.parametrize("encoding", ["utf-8", "cp949", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_the_sample_may_end_within_a_character(monkeypatch, encoding, shift):
    monkeypatch.setattr("fairplay.records.text._SAMPLE_BYTES", 1)
    record = results_table(accounts=["민준", "서연"], note="가을 대회 " + "가나다라마바사" * 900)
    text = " " * shift + (json.dumps(record, ensure_ascii=False) + "\n") * 9
    assert replay_bytes(text.encode(encoding)) == [replay_one(record)] * 9


def test_any_number_of_blank_lines_is_counted():
    assert lines_of(b"{}\n" + b" \r\n\n" * 1_000_000 + b"{}") == [1, 2_000_002]


def test_a_quoted_cell_keeps_its_empty_lines():
    text = 'date,winner,loser\n2026-03-01,"a\n\n\nb",c\n'
    assert results_of(text)[0][1] == {"a\n\n\nb": 1, "c": 2}


def test_options_reach_json_records():
    records = [results_table(ended_at="1/3/2026"), results_table(game="go"), played_table()]
    results = replay_bytes(json_lines(records), game="chess", date_order=DateOrder.DMY)
    assert [result.record.game for result in results] == ["chess", "go", "seotda"]
    assert results[0].record.ended_at == results[1].record.ended_at


def test_optional_columns():
    [result] = replay_bytes(
        "table_id,game,started_at,ended_at,rated,account,name,rank,ip,device\n"
        "t1,go,2026-02-28,2026-03-01,FALSE,ann,Ann,1,198.51.100.7,d1\n"
        "t1,go,2026-02-28,2026-03-01T09:00+09:00,0,bo,,2,,\n"
    )
    ann = {"account": "ann", "name": "Ann", "ip": "198.51.100.7", "device": "d1"}
    same = results_table("t1", [ann, "bo"], game="go", rated=False, started_at="2026-02-28")
    assert result == replay_one(same)


_CLUB = "날짜;선수1;점수1;선수2;점수2\n13.3.2026;치;1.250,5;bo;-3\n1.3.2026 9:05 pm;치;2;bo;2\n"
_SAMPLES = [LINES, CSV, _CLUB, json.dumps(RECORDS, indent=1), json_lines([played_table()])]
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.sampled_from(_SAMPLES),
    st.sampled_from(["utf-8", "utf-16", "cp949"]),
    st.booleans(),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 3), st.binary(max_size=3)), max_size=4),
)
def test_damaged_bytes_give_records_or_reasons(text, encoding, zipped, edits):
    data = bytearray(
        gzip.compress(text.encode(encoding), mtime=0) if zipped else text.encode(encoding)
    )
    for at, length, new in edits:
        data[at : at + length] = new
    with suppress(SourceError):
        for result in replay_bytes(bytes(data)):
            assert result.error or all(seat.rank for seat in result.record.seats)


@pytest.mark.slow
@settings(max_examples=300)
@given(st.data(), _JSON)
def test_any_value_in_any_field_gives_a_record_or_a_reason(data, value):
    seat = dict.fromkeys(["rank", "name", "ip", "device"]) | {"account": "ann"}
    record = played_table(accounts=[seat, "bo"], game=None, rated=None, started_at=None)
    holder = data.draw(st.sampled_from([record, seat, record["rules"], record["rounds"][0]]))
    keys = list(holder) if isinstance(holder, dict) else range(len(holder))
    holder[data.draw(st.sampled_from(keys))] = value
    result = replay_one(record)
    assert result.error or sum(result.outcome.chips) == 2 * result.record.play.rules.chips
