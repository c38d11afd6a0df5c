"""Columns and fields that Fairplay does not know are judged by their values."""

import re
import shlex
from dataclasses import asdict
from datetime import UTC, date

import pytest

from fairplay.records.files import read_parts
from fairplay.records.options import parse_options
from fairplay.records.record import SourceError
from tests.records.reading import replay_bytes, saved, warnings_in, workbook_of
from tests.support import json_lines, results_table

# An English title, a Korean one, a meaningless one, and none.
TITLES = ["Extra info", "항목", "zq", ""]


def sheet(titles, *rows):
    return f"date,{titles}\n" + "".join(f"2026-03-01,{row}\n" for row in rows)


def rated(data, **options):
    """Return the rated tables in the order of rating, each written like "ann=bo>cy"."""
    records = [result.record for result in replay_bytes(data, **options)]
    tables = []
    for record in sorted(records, key=lambda record: (record.ended_at, record.table_id)):
        ranks = sorted({seat.rank for seat in record.seats})
        tied = (sorted(s.account for s in record.seats if s.rank == rank) for rank in ranks)
        if record.rated:
            tables.append(">".join(map("=".join, tied)))
    return tables


def advised_options(refusal):
    """Return the options of the two ways that a refusal offers, as a user would type them."""
    ways = [{}, {}]
    for question in str(refusal).split(". Also, "):
        for way, advice in zip(
            ways, question.partition(", with ")[2].split(" or with "), strict=True
        ):
            words = shlex.split(advice)
            for option, value in zip(words[::2], words[1::2], strict=True):
                way.setdefault(option[2:].replace("-", "_"), []).append(value)
    return [parse_options(**way) for way in ways]


def both_readings(text):
    with pytest.raises(SourceError, match=r"^line \d+: the column") as refusal:
        replay_bytes(text)
    return [rated(text, **asdict(options)) for options in advised_options(refusal.value)]


@pytest.mark.parametrize("title", TITLES)
@pytest.mark.parametrize(
    ("titles", "rows", "used", "ignored"),
    [
        ("match,{},player,points", ["1,1,a,3", "1,2,b,7", "1,3,c,9"], ["a>b>c"], ["c>b>a"]),
        ("match,{},player,points", ["1,2위,a,9", "1,1위,b,7"], ["b>a"], ["a>b"]),
        ("match,{},player,points", ["1,패,a,9", "1,승,b,7"], ["b>a"], ["a>b"]),
        ("p1,p2,score1,score2,{}", ["a,b,2,1,a", "a,b,1,1,b"], ["a>b", "b>a"], ["a>b", "a=b"]),
        (
            "table,{},player,score",
            ["1,x1,a,4", "1,x1,b,3", "1,x2,c,1", "1,x2,d,2"],
            ["a>b", "d>c"],
            ["a>b>d>c"],
        ),
        ("winner,{},loser", ["a,b,c", "b,a,c"], ["a=b>c", "a=b>c"], ["a>c", "b>c"]),
        ("winner,loser,{}", ["a,b,mate", "a,c,draw"], ["a>b", "a=c"], ["a>b", "a>c"]),
        ("winner,loser,{}", ["a,b,TRUE", "a,c,FALSE"], ["a>b"], ["a>b", "a>c"]),
        ("winner,loser,{}", ["a,b,예", "a,c,아니오"], ["a>b"], ["a>b", "a>c"]),
        ("winner,loser,{}", ["a,b,", "a,c,✓"], ["a>b"], ["a>b", "a>c"]),
        ("winner,loser,{}", ["a,b,", "a,c,우천 취소"], ["a>b"], ["a>b", "a>c"]),
        ("winner,loser,{}", ["a,b,6-1", "a,c,w/o"], ["a>b"], ["a>b", "a>c"]),
        ("winner,loser,{}", ["a,b,league", "a,c,casual"], ["a>b"], ["a>b", "a>c"]),
        ("winner,loser,{}", ["a,b,finished", "a,c,snow"], ["a>b"], ["a>b", "a>c"]),
    ],
)
def test_a_column_that_could_change_results_is_refused(title, titles, rows, used, ignored):
    assert both_readings(sheet(titles.format(title), *rows)) == [used, ignored]


@pytest.mark.parametrize(
    ("text", "used", "ignored"),
    [
        (sheet("p1,score1,u,p2,score2,v", "a,1,1,b,5,2"), ["a>b"], ["b>a"]),
        (sheet("Winner,Co-winner,Loser", "a,b,c"), ["a=b>c"], ["a>c"]),
        (
            sheet("game no,Room,player,place", "1,x,a,1", "1,x,b,2", "1,y,c,1", "1,y,d,2"),
            ["a>b", "c>d"],
            ["a=c>b=d"],
        ),
        (sheet("winner,loser,status", "a,b,F", "a,c,P"), ["a>b"], ["a>b", "a>c"]),
        (
            sheet("Round,Table,Player,Score", "2,1,a,1", "2,1,b,2", "1,1,c,4", "1,1,d,3"),
            ["c>d", "b>a"],
            ["c>d>b>a"],
        ),
        (sheet("라운드,테이블,승자,패자", "1,1,a,b", "2,1,b,a"), ["a>b", "b>a"], ["a>b", "b>a"]),
        (sheet("Black,White,Black Rank,White Rank,Result", "a,b,12,3,B+R"), ["b>a"], ["a>b"]),
    ],
)
def test_other_doubts_are_settled_by_the_advice(text, used, ignored):
    assert both_readings(text) == [used, ignored]


@pytest.mark.parametrize(
    "ranks", [["12", "3"], ["2", "3"], ["1500", "1620"]], ids=["grades", "no first", "ratings"]
)
def test_a_rank_column_must_hold_places(ranks):
    text = sheet("match,player,순위", f"m,a,{ranks[0]}", f"m,b,{ranks[1]}")
    with pytest.raises(SourceError, match=r"'순위' holds .* not places .* --column rank="):
        replay_bytes(text)
    assert len(rated(text, columns=(("rank", "순위"),))) == 1


def test_places_are_noticed_although_a_player_has_none():
    with pytest.raises(SourceError, match="--column rank=zq"):
        replay_bytes(sheet("match,zq,player,points", "1,1,a,3", "1,2,b,7", "1,DNF,c,9"))


def test_one_odd_rank_among_places_counts_by_its_order():
    text = sheet("p1,p2,rank1,rank2", "a,b,1,2", "a,b,2,1", "a,b,1,99")
    assert rated(text) == ["a>b", "b>a", "a>b"]


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        (sheet("winner,loser,notes", "a,b,rematch of the cancelled game", "b,c,"), ["a>b", "b>c"]),
        (sheet("winner,loser,대회,장소", "a,b,친선,서울", "a,b,리그,부산"), ["a>b", "a>b"]),
        (
            sheet("home,away,home_score,away_score,country", "a,b,0,1,a", "a,b,1,0,c", "c,a,1,0,c"),
            ["b>a", "a>b", "c>a"],
        ),
        (sheet("winner,loser,referee", "a,b,c", "c,b,a"), ["a>b", "c>b"]),
        (sheet("winner,loser,rated,online", "a,b,yes,yes", "a,c,yes,no"), ["a>b", "a>c"]),
        (sheet("match,seat,player,score", "m,1,a,1", "m,2,b,5"), ["b>a"]),
        (sheet("match,zq,player,score", "m,2,a,1", "m,1,b,5"), ["b>a"]),
        (sheet("match,zq,player,score", "m,34,a,1", "m,51,b,5"), ["b>a"]),
        (sheet("match,zq,player,rank", "m,r,a,1", "m,r,b,1", "m,g,c,3", "m,g,d,3"), ["a=b>c=d"]),
        (sheet("match,player,opponent,score", "m,a,b,1", "m,b,a,5"), ["b>a"]),
        (sheet("winner,loser,zq", "1,2,3", "3,2,1"), ["1>2", "3>2"]),
        (sheet("winner,loser,", "a,b,0", "a,c,1"), ["a>b", "a>c"]),
        # Here the titles and the values are both understood, so they are applied.
        (sheet("Winner,Winner 2,Loser,Loser 2", "a,b,c,d"), ["a=b>c=d"]),
        (sheet("승자1,승자2,패자1,패자2", "a,b,c,"), ["a=b>c"]),
        (sheet("p1,partner1,p2,partner2,score1,score2", "a,b,c,d,1,2"), ["c=d>a=b"]),
        (sheet("winner,loser,Is Ranked", "a,b,true", "a,c,false"), ["a>b"]),
        (sheet("승자,패자,결과", "a,b,불계", "a,c,무승부"), ["a>b", "a=c"]),
        (sheet("winner,loser,void", "a,b,0", "a,c,1"), ["a>b"]),
        (sheet("p1,p2,score1,score2,상태", "a,b,2,1,완료", "a,c,0,0,연기"), ["a>b"]),
        (sheet("p1,p2,score1,score2,result", "a,b,2,1,", "a,c,0,0,cancelled"), ["a>b"]),
        (sheet("winner,loser,score", "a,b,6-2", "a,c,W/O", "a,d,3-3 ABD"), ["a>b"]),
        (sheet("흑,백,결과", "a,b,흑 불계승", "a,b,W+2.5"), ["a>b", "b>a"]),
        (sheet("winner,loser", "a,Guest 2", "[deleted],b", "a,미정", "a,b"), ["a>b"]),
        (sheet("p1,p2,p3,score1,score2,score3", "a,b,Guest,1,2,3", "a,b,TBD,2,1,"), ["b>a", "a>b"]),
        (sheet("match,account,rank", "m,guest,1", "m,b,2"), ["guest>b"]),
    ],
)
def test_what_leaves_no_doubt_is_read_without_a_refusal(text, tables):
    assert rated(text) == tables


@pytest.mark.parametrize("prefix", ["", "g-"])
def test_numbered_ids_of_one_day_are_rated_in_numeric_order(prefix):
    rows = [f"{prefix}{n},w{n},z" for n in range(1, 13)]
    text = sheet("match id,winner,loser", *rows)
    assert rated(text) == [f"w{n}>z" for n in range(1, 13)]
    # Neither sorting the sheet nor adding games changes a table, which would be a conflict.
    assert replay_bytes(sheet("match id,winner,loser", *rows[::-1]))[::-1] == replay_bytes(text)
    assert replay_bytes(sheet("match id,winner,loser", *rows[:10])) == replay_bytes(text)[:10]


def test_an_order_column_outranks_the_ids():
    rows = "match id,순서,winner,loser\nk,3,a,z\nm,1,b,z\nx,2,c,z\n"
    assert rated(rows, day=date(2026, 3, 1)) == ["b>z", "c>z", "a>z"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (sheet("time,winner,loser", "23:50,a,b", "00:30,b,a"), "line 3: the order of the rows"),
        (sheet("time,winner,loser", "19:50,a,b", "19:30,b,a"), ""),
        (
            sheet("time,match,winner,loser", "19:22,1,a,b", "19:22,2,a,b"),
            "'1' and '2' have the same",
        ),
        (sheet("match,winner,loser", "1,a,b", "2,a,b"), ""),
        (sheet("game,winner,loser", "Go,a,b", "go,a,b"), "kept as two games"),
        (sheet("game,winner,loser", "Go,a,b", ",a,b"), "line 3: the game is empty"),
        (sheet("winner,loser", "a & b,c", "B/A,c"), "kept as two accounts"),
        (sheet("winner,loser,status", "a,b,postponed"), "'postponed' under 'status' are left out"),
    ],
)
def test_warnings(text, warning):
    assert warning in warnings_in(text) if warning else not warnings_in(text)


def test_a_table_that_nobody_won_says_so():
    [result] = replay_bytes(sheet("match,player,result", "m,a,loss", "m,b,loss"))
    assert result.error.fault == ("no_result", "nobody won")


def test_dates_that_excel_converted_only_in_part_are_refused():
    def club(*dates):
        return saved(workbook_of(S=[["date", "winner", "loser"], *([d, "a", "b"] for d in dates)]))

    with pytest.raises(SourceError, match=r"line 2: .*2026-05-03.*swapped"):
        replay_bytes(club(date(2026, 5, 3), "13/03/2026"))
    assert len(rated(club(date(2026, 3, 5), date(2026, 3, 14), "15/03/2026"))) == 3


def test_an_error_cell_spoils_its_row_unless_the_column_is_optional():
    header = ["date", "p1", "score1", "p2", "score2", "p3", "score3", "game", "name1", "notes"]
    game = ["2026-03-01", "a", 2, "b", 1]
    rows = [
        [*game, "#N/A", "#N/A"],
        [*game, None, None, "#REF!"],
        [*game, *[None] * 3, "#N/A", "#N/A"],
    ]
    results = replay_bytes(saved(workbook_of(S=[header, *rows])))
    assert [result.error and result.error.reason for result in results] == [
        "account must be a value, not the spreadsheet error #N/A",
        "game must be a value, not the spreadsheet error #REF!",
        None,
    ]
    assert "error #N/A" in replay_bytes(sheet("winner,loser", "a,#N/A"))[0].error.reason


@pytest.mark.parametrize(
    "fields", [{"is_rated": False}, {"isRanked": 0}, {"voided": True}, {"status": "cancelled"}]
)
def test_a_json_field_that_is_understood_makes_its_table_unrated(fields):
    [result] = replay_bytes(json_lines([results_table(**fields)]))
    assert not result.record.rated
    assert [warning.cause for warning in result.record.warnings] == ["not_counted"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"zq": True}, {"zq": False}),
        ({}, {"제외": True}),
        ({"zq": "done"}, {"zq": "voided"}),
        ({"status": "finished"}, {"status": "abandoned"}),
    ],
)
def test_any_other_json_marker_is_refused_in_a_file_and_warned_of_in_a_request(
    tmp_path, first, second
):
    text = json_lines([results_table("t1", **first), results_table("t2", **second)])
    (path := tmp_path / "tables.jsonl").write_text(text, encoding="utf-8")
    with pytest.raises(SourceError, match="line 2: the field") as refusal:
        next(next(read_parts(path)).entries)
    readings = [
        [entry.parse(UTC).rated for entry in next(read_parts(path, options)).entries]
        for options in advised_options(refusal.value)
    ]
    assert readings == [[True, False], [True, True]]
    assert re.match("the field .* is ignored", warnings_in(text))


def test_other_json_fields_are_ignored(tmp_path):
    records = [results_table(f"t{n}", level=n, server="eu", mobile=True) for n in range(3)]
    (path := tmp_path / "tables.jsonl").write_text(json_lines(records), encoding="utf-8")
    assert [entry.parse(UTC).rated for entry in next(read_parts(path)).entries] == [True] * 3
