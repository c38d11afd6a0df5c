"""Sheets that could be read in two ways: rightly, or refused with the option that settles it."""

import re
import shlex
from datetime import date

import pytest

from fairplay.pipeline.importing.importer import import_files
from fairplay.records.files import read_parts
from fairplay.records.options import ReadOptions
from fairplay.records.record import SourceError
from fairplay.records.sheets.titles import read_mapping
from fairplay.store.frames import read_site
from tests.records.reading import replay_bytes, results_of
from tests.support import json_lines, results_table

ANN, BO, DRAW = {"ann": 1, "bo": 2}, {"ann": 2, "bo": 1}, {"ann": 1, "bo": 1}


def sheet(titles: str, *rows: str) -> str:
    return f"date,{titles}\n" + "".join(f"2026-03-01,{row}\n" for row in rows)


def ranks_of(text, **options):
    return [each if isinstance(each, str) else each[1] for each in results_of(text, **options)]


def advised(text):
    """The options of each way out that the refusal names."""
    with pytest.raises(SourceError, match=r"^line \d+: the column") as refusal:
        replay_bytes(text)
    ways = re.split(" or (?:with )?", str(refusal.value).partition(", with ")[2])
    return [tuple(map(read_mapping, shlex.split(way)[1::2])) for way in ways]


@pytest.fixture
def imported(workspace, tmp_path):
    def run(text, **options):
        (path := tmp_path / "club.csv").write_text(text, encoding="utf-8")
        return import_files(workspace, [path], **options)

    return run


def warnings_of(report) -> str:
    return "\n".join(each.reason for each in report.summary.warnings)


@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        (sheet("Player_1,Player_2,Winner,Rank_1,Rank_2", "ann,bo,bo,4,17"), ANN, BO),
        (sheet("p1,p2,winner,rank1,rank2", "ann,bo,bo,1,2"), ANN, BO),
        (sheet("home,away,Home Rank,Away Rank,home_score,away_score", "ann,bo,4,17,0,1"), ANN, BO),
        (sheet("p1,p2,score1,score2,winner", "ann,bo,1,1,bo"), DRAW, BO),
        (sheet("p1,p2,score1,score2,result", "ann,bo,2,1,0-1"), ANN, BO),
        (sheet("match,player,score,winner", "m,ann,12,true", "m,bo,55,false"), BO, ANN),
        (sheet("match,player,rank,place", "m,ann,4,2", "m,bo,17,1"), ANN, BO),
        (sheet("match,player,score,points", "m,ann,4,2", "m,bo,17,1"), BO, ANN),
        (sheet("match,player,user,rank", "m,ann,x,1", "m,bo,y,2"), ANN, {"x": 1, "y": 2}),
        (sheet("winner,winner_player,loser", "x,ann,bo"), ANN, {"x": 1, "bo": 2}),
    ],
)
def test_columns_that_disagree_are_refused_and_each_advice_is_final(text, one, other):
    assert [ranks_of(text, columns=way) for way in advised(text)] == [[one], [other]]


def test_a_conflict_in_the_last_row_stores_nothing(imported):
    rows = [f"{n},ann,bo,2,1,{'ann' if n < 1100 else 'bo'}" for n in range(1101)]
    report = imported(sheet("table_id,p1,p2,score1,score2,winner", *rows))
    assert (report.stored, report.exit_status) == (0, 1)
    assert "line 1102: the columns 'score1'/'score2' and 'winner'" in report.failures[0]


@pytest.mark.parametrize(
    ("text", "ranks"),
    [
        (sheet("p1,p2,score1,score2,winner", "ann,bo,2,1,ann", "ann,bo,1,1,"), [ANN, DRAW]),
        (sheet("p1,p2,score1,score2,result", "ann,bo,2,1,Completed"), [ANN]),
        (sheet("winner,loser,winner_rank,loser_rank", "ann,bo,17,4"), [ANN]),
        (
            sheet("White,Black,Result", "ann,bo,0-1", "ann,bo,1/2-1/2", "ann,bo,1-0"),
            [BO, DRAW, ANN],
        ),
        (sheet("Black,White,Result", "bo,ann,1-0"), [ANN]),
        (sheet("p1,p2,result", "ann,bo,*"), ["the winner '*' did not play"]),
        (sheet("p1,p2,winner", "ann,bo,1"), ["the winner '1' did not play"]),
        (sheet("match,player,승패", "m,ann,패", "m,bo,승"), [BO]),
        (sheet("match,player,team,rank", "m,ann,red,1", "m,bo,blue,2"), [ANN]),
        (sheet("winner_id,winner_name,loser_id,loser_name", "ann,Kim,bo,Kim"), [ANN]),
        (sheet("white,white_id,black,black_id,winner", "Kim,ann,Lee,bo,Lee"), [BO]),
        (sheet("winner,loser", "a\xa0b\u200b,c"), [{"a b": 1, "c": 2}]),
        (sheet("match,account,rank", "m,bye,1", "m,bo,2"), [{"bye": 1, "bo": 2}]),
    ],
)
def test_what_leaves_no_doubt_is_read(text, ranks):
    assert ranks_of(text) == ranks


def test_named_players_leave_no_seat_to_other_titles():
    text = sheet("E,S,Rk-E,Rk-S,Pts-E,Pts-S", "ann,bo,2,1,9,1")
    columns = ("player1", "E"), ("player2", "S"), ("rank1", "Rk-E"), ("rank2", "Rk-S")
    assert ranks_of(text, columns=columns) == [BO]


@pytest.mark.parametrize("games", [["1830", "1846", "18West"], ["301", "501"], ["1", "2", "go"]])
def test_numbers_that_do_not_count_up_may_name_games(games):
    text = sheet("game,winner,loser", *(f"{game},ann,bo" for game in games))
    found = [[r.record.game for r in replay_bytes(text, columns=way)] for way in advised(text)]
    assert found == [games, ["seotda"] * len(games)]


def test_an_id_that_a_spreadsheet_rounded_is_refused():
    assert "rounded it to 7.65612E+16" in ranks_of(sheet("winner,loser", "7.65612E+16,bo"))[0]


def test_byes_and_letter_case_are_told(imported):
    report = imported(sheet("winner,loser", "Ann,BYE", "Ann,bo", "ann,bo"))
    assert (report.stored, report.quarantined) == (2, 0)
    assert "line 2: byes are not rated" in warnings_of(report)
    assert "line 4: 'Ann' and 'ann' differ only in case" in warnings_of(report)


@pytest.mark.parametrize("title", ["note", "table_id"])
def test_a_sheet_without_dates_is_rated_in_row_order(imported, workspace, title):
    text = f"{title},winner,loser\n" + "".join(f"{n},w{n},bo\n" for n in range(12))
    assert "--date 2026-03-01" in imported(text).failures[0]
    imported(text, reading=ReadOptions(day=date(2026, 3, 1)))
    assert read_site(workspace.db)[1]["account"].tolist()[::2] == [f"w{n}" for n in range(12)]


@pytest.mark.parametrize("replace", [False, True])
def test_a_corrected_row_warns_that_the_old_one_stays(imported, replace):
    imported(sheet("winner,loser", "ann,bo", "cy,bo"))
    assert not warnings_of(
        imported(sheet("winner,loser", "ann,bo", "cy,bo", "di,bo"), replace=replace)
    )
    report = imported(sheet("winner,loser", "bo,ann", "cy,bo", "di,bo"), replace=replace)
    assert "old row stays. Stored, but not in this sheet: 1," in warnings_of(report)


@pytest.mark.parametrize("text", ['{"plays": [{"id": 1}]}', '[\n {\n  "id": 1}]', '{"a": 1}\n' * 2])
def test_other_json_is_no_file_of_records(imported, text):
    report = imported(text)
    assert (report.exit_status, report.quarantined) == (1, 0)
    assert "no file of records" in report.failures[0]


def test_one_foreign_line_costs_only_itself(imported):
    report = imported(json_lines([{"a": 1}, results_table()]))
    assert (report.stored, report.quarantined) == (1, 1)


@pytest.mark.slow
def test_an_import_says_how_it_read_each_column(fairplay, tmp_path):
    (path := tmp_path / "club.csv").write_text("Who,Rival,Result,Venue\nann,bo,1-0,hall\n")
    options = "--date", "2026-03-01", "--column", "player1=Who", "--column", "player2=Rival"
    told = (
        "club.csv: read 'Who' as player1, 'Rival' as player2, 'Result' as result; ignored 'Venue'"
    )
    assert told in fairplay("import", path, *options).stderr


def test_a_column_that_is_overruled_is_said_to_be_ignored(tmp_path):
    (path := tmp_path / "club.csv").write_text(sheet("p1,p2,rank1,rank2,Won by"))
    [part] = read_parts(path, ReadOptions(columns=(("winner", "Won by"),)))
    assert part.columns.endswith("'Won by' as winner; ignored 'rank1', 'rank2'; encoding UTF-8")
