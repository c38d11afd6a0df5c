"""Sheets as clubs keep them."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairplay.records.options import DateOrder, DecimalMark
from fairplay.records.record import SourceError
from tests.records.reading import replay_bytes, results_of

CLUB = "date,player1,score1,player2,score2\n"
ANN_WINS = [("2026-03-01 00:00", {"ann": 1, "bo": 2})]


def club(*dates: str) -> str:
    return CLUB + "".join(f"{date},ann,2,bo,1\n" for date in dates)


def ids_of(text: str) -> list[str]:
    return [result.record.table_id for result in replay_bytes(text)]


@pytest.mark.parametrize(
    ("titles", "cells"),
    [
        ("player1,score1,player2,score2", "ann,10,bo,9"),
        ("Player 1,Player 2,Player 1 Score,player2_score", "ann,bo,10,9"),
        ("선수1,점수1,선수2,점수2", "bo,9점,ann,10점"),
        ("1번 참가자,1번 점수,2번 참가자,2번 점수", "ann,+5,bo,-5"),
        ("이름1,순위1,이름2,순위2", "bo,2등,ann,1위"),
        ("Player A,Score A,Player B,Score B", "ann,0,bo,(3)"),
        ("player,score,player,score", "bo,9,ann,10"),
        ("player1,score,player2,score", "bo,9,ann,10"),
        ("home_team,away_team,home_score,away_score", "bo,ann,0,1"),
        ("p1,p2,p3,p4,score1,score2,score3,score4", "ann,,bo,-,10,,9,-"),
        ("p1,score1,p2,score2,p3,score3", "ann,2,-,0,bo,1"),
        ("loser,winner", "bo,ann"),
        ("승자,패자", "ann,bo"),
        ("1위,2위,3위", "ann,bo,"),
        ("white,black,winner", "bo,ann,ann"),
        ("player1,score1,rank1,player2,score2,rank2", "ann,1,1,bo,9,2"),
    ],
)
def test_a_row_for_each_game(titles, cells):
    assert results_of(f"Spring league\n\n날짜,{titles}\n2026-03-01,{cells}\n") == ANN_WINS


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("ann,2,bo,", "the score of 'bo' is missing"),
        ("ann,2,bo,NaN", "a score must be a number, not 'NaN'"),
        ("ann,2,,1", "account is missing"),
        ("ann,2,,", "two or more seats"),
        ("ann,2,ann,1", "two seats"),
    ],
)
def test_a_bad_game_costs_only_itself(row, reason):
    bad, *good = results_of(f"{CLUB}2026-03-01,{row}\n2026-03-01,ann,2,bo,1\n2026-03-02,,,,\n")
    assert reason in bad
    assert good == ANN_WINS


def test_a_winner_column_may_name_a_draw_but_no_outsider():
    draw, odd = results_of("date,p1,p2,winner\n2026-03-01,a,b,무승부\n2026-03-01,a,b,c\n")
    assert (draw[1], odd) == ({"a": 1, "b": 1}, "the winner 'c' did not play")


@pytest.mark.parametrize(("lowest_wins", "ranks"), [(False, [1, 1, 3, 4]), (True, [3, 3, 2, 1])])
def test_scores_become_ranks(lowest_wins, ranks):
    scores = {"007": '"1,200"', "7": "1200.0", "NA": "950", "null": "\u22121"}
    rows = [f"t1,2026-03-01,{account},{score}" for account, score in scores.items()]
    text = "\n".join(["table_id,date,player,score", *rows])
    assert results_of(text, lowest_wins=lowest_wins)[0][1] == dict(zip(scores, ranks, strict=True))


def test_a_decimal_mark_comes_from_the_file_or_the_option():
    text = CLUB.replace(",", ";") + "2026-03-01;ann;1.250;bo;900\n"
    with pytest.raises(SourceError, match=r"line 2: the score '1.250' may be 1.25 or 1250.*--dec"):
        results_of(text)
    assert results_of(text, decimal=DecimalMark.COMMA) == ANN_WINS
    assert results_of(text + "2026-03-01;ann;2,5;bo;2\n") == ANN_WINS * 2


@pytest.mark.parametrize(
    ("other", "day"), [("13/3/2026", "2026-03-01"), ("3/13/2026", "2026-01-03")]
)
def test_one_clear_date_settles_the_order_of_all(other, day):
    assert results_of(club("1/3/2026", other))[0][0][:10] == day


@pytest.mark.parametrize("others", [("2/3/2026",), ("13/3/2026", "3/13/2026")])
def test_an_unsettled_order_names_the_line_the_value_and_the_option(others):
    with pytest.raises(SourceError, match=r"line 3: the date '1/3/2026' .*--date-order dmy"):
        results_of(club("3/3/2026", "1/3/2026", *others))


def test_the_option_settles_the_order():
    assert results_of(club("26.03.01"), date_order=DateOrder.YMD) == ANN_WINS


@pytest.mark.parametrize(
    ("cells", "time"),
    [("2026. 3. 1.,오후 9:05", "21:05"), ("46082.878472,", "21:05"), ("46082,45분", "00:00")],
)
def test_a_time_beside_the_date_is_part_of_it(cells, time):
    [(ended, _)] = results_of(f"날짜,시간,승자,패자\n{cells},ann,bo\n")
    assert ended == f"2026-03-01 {time}"


@pytest.mark.parametrize("title", ["game", "회차"])
def test_a_games_number_gathers_its_rows_within_a_day(title):
    rows = [f"2026-03-0{day},{n},{seat}" for seat in ("a,1", "b,2") for day in "12" for n in "12"]
    results = replay_bytes("\n".join([f"date,{title},player,rank", *rows]))
    assert [(len(r.record.seats), r.record.game) for r in results] == [(2, "seotda")] * 4


def test_a_round_may_hold_several_games_so_it_gathers_no_rows():
    with pytest.raises(SourceError, match="no column table_id"):
        results_of("date,round,player,rank\n2026-03-01,1,ann,1\n")


@pytest.mark.parametrize("row", ["합계,,2,,1", ",Total,2,,1", "---,---,---,---,---", "```"])
def test_totals_and_rulings_are_no_games(row):
    assert results_of(club("2026-03-01") + row) == ANN_WINS


def test_columns_can_be_named_and_left_out():
    text = "At,name,account,Finish,game\n2026-03-01,ann,x,1,a\n2026-03-01,bo,x,2,b\n"
    columns = ("ended_at", "at"), ("number", "At"), ("account", "name"), ("rank", "finish")
    assert results_of(text, columns=(*columns, ("game", ""))) == ANN_WINS


def test_the_game_option_fills_only_what_is_empty():
    text = "date,종목,winner,loser\n2026-03-01,go,a,b\n2026-03-01,,a,b\n"
    assert [result.record.game for result in replay_bytes(text, game="chess")] == ["go", "chess"]


def test_derived_ids_follow_the_sheet_even_with_the_newest_on_top():
    rows = [f"2026-03-0{1 + n // 12},ann,{n * 7 % 5},bo,1\n" for n in range(14)]
    ids = ids_of(CLUB + "".join(rows))
    assert ids == sorted(set(ids)) == ids_of(CLUB + "".join(rows[::-1]))[::-1]


def test_a_number_column_orders_a_days_games():
    second, first = ids_of("no,date,winner,loser\n10,2026-03-01,a,b\n9,2026-03-01,b,a\n")
    assert first < second


def test_a_derived_id_is_the_same_in_every_release():
    assert ids_of(club("2026-03-01")) == ["sheet-20260301-00001-8e56ac06a2ad"]


_TITLES = "date time table_id no game player rank score p1 p2 score1 score2 1위 2위 winner loser"
_CELLS = st.sampled_from(["", "-", "1", "1,250", "9e99", "46082", "1/3/26", "9:05", "2026-03-01"])


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.permutations(_TITLES.split()),
    st.integers(6, 16),
    st.lists(st.lists(_CELLS | st.text(max_size=4), min_size=6, max_size=16), max_size=3),
)
def test_any_cells_under_any_titles_give_records_or_reasons(titles, width, rows):
    text = "\n".join(";".join(row[:width]) for row in [titles, *rows])
    with suppress(SourceError):
        for result in replay_bytes(text):
            assert result.error or min(seat.rank for seat in result.record.seats) == 1
