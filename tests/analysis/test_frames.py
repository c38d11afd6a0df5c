"""A site small enough to work out by hand, on each kind of database."""

from datetime import UTC, date, datetime

import pandas as pd
import pytest
from sqlalchemy import delete
from sqlalchemy.exc import DBAPIError

import fairplay
import seotda
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.labelling import add_label
from fairplay.moderation.cases.reports import file_report
from fairplay.moderation.decisions.appeals import file_appeal
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import reverse_decision
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.database import writing
from fairplay.store.schema import seats
from tests.support import import_records, minute, played_table, results_table

FRAMES = ("tables", "seats", "decisions", "pairs", "ratings", "history", "flags", "verdicts")
HOUSE = {"ip": "192.0.2.7", "device": "phone-1"}
RECORDS = [
    played_table("t1", [{"account": "ann"} | HOUSE, {"account": "민준"} | HOUSE]),
    results_table("t2", ["ann", "민준", "007"], ended_at=minute(60)),
    results_table("t3", ["7", "ann"], ended_at=minute(24 * 60), game="baduk", rated=False),
]


@pytest.fixture
def site(workspace, database_url):
    import_records(workspace, RECORDS)
    run_scan(workspace)
    with fairplay.open(workspace.home, database_url=database_url) as opened:
        yield opened


def rows(frame, *columns):
    return frame[list(columns)].to_numpy().tolist()


@pytest.mark.slow
def test_tables_and_seats_are_the_records_with_aliases_for_origins(site):
    assert rows(site.tables(), "table_id", "game", "rated", "seats", "has_moves") == [
        ["t1", "seotda", True, 2, True],
        ["t2", "seotda", True, 3, False],
        ["t3", "baduk", False, 2, False],
    ]
    first = site.seats(table_id="t1")
    assert rows(first, "seat", "account", "rank") == [[0, "ann", 2], [1, "민준", 1]]
    assert first[["address", "device"]].nunique().tolist() == [1, 1]
    everything = "".join(getattr(site, name)().to_csv() for name in FRAMES)
    assert not any(origin in everything for origin in HOUSE.values())


@pytest.mark.slow
def test_filters_choose_tables_and_accounts(site):
    for filters, chosen in [
        ({"game": "baduk"}, ["t3"]),
        ({"account": "007"}, ["t2"]),
        ({"account": "\u1106\u1175\u11ab\u110c\u116e\u11ab"}, ["t1", "t2"]),  # 민준, decomposed.
        ({"account": pd.Series(["7", "007"]), "game": "seotda"}, ["t2"]),
        ({"table_id": ["t2", *map(str, range(70_000))]}, ["t2"]),
        ({"since": "2026-03-01 01:00"}, ["t2", "t3"]),
        ({"until": pd.Timestamp("2026-03-01 10:00+09:00")}, ["t1"]),
        ({"since": date(2026, 3, 2)}, ["t3"]),
    ]:
        assert site.tables(**filters)["table_id"].tolist() == chosen
        assert site.seats(**filters)["table_id"].unique().tolist() == chosen
        rated = [table for table in chosen if table != "t3"]
        assert site.history(**filters)["table_id"].unique().tolist() == rated
    for name in ("seats", "decisions", "pairs", "ratings", "history"):
        assert set(getattr(site, name)(account="ann")["account"]) == {"ann"}


def test_decisions_are_in_words_with_exact_odds(site):
    moves = site.decisions(odds=True)
    assert rows(moves, "move", "street", "account", "action", "spent", "owed", "cards", "hand") == [
        [5, 1, "ann", "check", 0, 0, "2Y 6T", "8-kkeut"],
        [6, 1, "민준", "raise", 3, 0, "9Y 9T", "9-ttaeng"],
        [7, 1, "ann", "call", 3, 3, "2Y 6T", "8-kkeut"],
        [10, 2, "ann", "raise", 2, 0, "2Y 5Y 6T", "8-kkeut"],
        [11, 2, "민준", "call", 2, 2, "8Y 9Y 9T", "9-ttaeng"],
    ]
    assert moves["bettor"].fillna("").tolist() == ["", "", "민준", "", "ann"]
    ann, rival, shown = map(seotda.parse_cards, ("2Y 6T", "9Y 9T", "9T"))
    assert moves["win_chance"][0] == pytest.approx(seotda.win_chance(ann, [rival]))
    assert moves["strength"][0] == pytest.approx(seotda.win_chance(ann, [shown]), abs=1e-5)
    assert rows(moves[3:4], "win_chance", "cost") == [[0, pytest.approx(2, abs=0.2)]]


def test_pairs_count_results_from_each_side(site):
    columns = "account", "opponent", "tables", "ahead", "behind", "same_address", "same_device"
    assert rows(site.pairs(min_tables=2), *columns) == [
        ["ann", "민준", 2, 1, 1, 1, 1],
        ["민준", "ann", 2, 1, 1, 1, 1],
    ]
    assert rows(site.pairs(account="007"), "opponent", "behind") == [["ann", 1], ["민준", 1]]


def test_history_under_another_k_leaves_the_ratings_as_they_are(site):
    assert site.history(k=[[0, 10]], table_id="t1")["change"].tolist() == [-5, 5]
    assert site.history(table_id="t1")["change"].tolist() == [-30, 30]
    with pytest.raises(fairplay.FairplayError, match=r"rating\.k.*must start at 0"):
        site.history(k=[[5, 10]])


@pytest.mark.slow
def test_history_adds_up_to_the_ratings_through_a_reset_and_its_reversal(site, workspace):
    original = site.ratings()
    who = {"by": OPERATOR, "now": datetime(2026, 3, 1, 0, 30, tzinfo=UTC)}
    case = open_case_by_hand(workspace, ["ann", "민준"], "a tip", **who)
    reset = DecisionRequest(
        "reset", "both at 192.0.2.7", primary="민준", annul=True, tables=["t1"], repay=["ann"]
    )
    decide_case(workspace, case, reset, **who)

    own = site.history(account="민준")
    assert own["kind"].tolist() == ["table", "reset", "table"]
    assert site.history(account="ann")["kind"].tolist() == ["table", "table", "annulment"]
    gained = site.history().groupby("account")["change"].sum()
    ratings = site.ratings().set_index("account")["rating"]
    assert (1500 + gained).to_dict() == pytest.approx(ratings.to_dict())
    assert rows(site.verdicts(account="ann"), "action", "sanctioned", "reversed", "reason") == [
        ["reset", ["민준"], False, "both at [address]"]
    ]
    assert site.verdicts(account="007").empty
    assert site.backtest().agreement.loc["sanctioned"].tolist() == [1, 0, 0]

    reverse_decision(workspace, case, "a mistake", **who)
    assert site.verdicts()["reversed"].tolist() == [True]
    assert site.backtest().verdicts.empty
    # The third account met them after the decision, and keeps what that brought it.
    moved = ["ann", "민준"]
    pd.testing.assert_frame_equal(
        site.ratings(account=moved),
        original[original["account"].isin(moved)].reset_index(drop=True),
    )


def test_an_empty_site_gives_the_columns_and_types_of_a_full_one(workspace, database_url, demo):
    with fairplay.open(workspace.home, database_url=database_url) as empty:
        assert empty.scanned_at is None
        for name in FRAMES:
            full = getattr(demo, name)()
            assert not full.empty
            for none in (getattr(empty, name)(), getattr(demo, name)(account=[])):
                pd.testing.assert_frame_equal(none, full[:0])
        assert empty.backtest().flags.empty


def test_reading_goes_on_beside_a_writer_and_cannot_write(site, workspace):
    with writing(workspace.db) as tx:
        tx.execute(delete(seats).where(seats.c.account == "7"))
        assert len(site.seats()) == 7
    assert len(site.seats()) == 6
    with pytest.raises(DBAPIError, match=r"read-?only"), writing(site._workspace.db) as tx:
        tx.execute(delete(seats))


def test_times_are_given_and_returned_in_the_sites_zone(sqlite_workspace, tmp_path):
    import_records(sqlite_workspace, RECORDS)
    (tmp_path / "seoul.toml").write_text('site.time_zone = "Asia/Seoul"')
    with fairplay.open(config=tmp_path / "seoul.toml") as site:
        found = site.tables(since="2026-03-01 10:00", until=date(2026, 3, 2))
    assert [str(time) for time in found["ended_at"]] == ["2026-03-01 10:00:00+09:00"]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda site: site.seats(account=7), "account must be text"),
        (lambda site: site.tables(since="last week"), "since must be a time"),
        (lambda site: site.tables(until=2026), "until must be a time"),
        (lambda site: site.flags(kind="boost"), "'boost' is not one of boosting"),
        (lambda site: site.backtest({"detect.false_share": 1}), "mean detect.false_flag_share"),
        (lambda site: site.backtest({"detect.false_flag_share": 2}), "less than or equal"),
        (lambda site: site.backtest({"scan.workers": 2}), "settings of detect and rating"),
    ],
)
def test_a_wrong_argument_is_named(sqlite_workspace, call, complaint):
    with fairplay.open() as site, pytest.raises(fairplay.FairplayError, match=complaint):
        call(site)


def test_a_misspelt_filter_is_not_ignored(sqlite_workspace):
    with fairplay.open() as site, pytest.raises(TypeError, match="'acount' is not a filter"):
        site.tables(acount="ann")


def test_chips_and_flows_under_the_rule_book(site):
    assert rows(site.chips(), "table_id", "account", "net") == [
        ["t1", "ann", -6],
        ["t1", "민준", 6],
    ]
    assert site.flows(account="민준").to_numpy().tolist() == [["ann", "민준", 6, 6, 1]]
    assert site.flows(since="2026-03-02").empty


def test_the_rake_goes_to_nobody_and_losers_pay_in_proportion(site, workspace):
    events = [f"{seat} ante 10" for seat in range(3)]
    events += ["0 deal 3G 8G", "1 deal 2Y 6T", "2 deal 4Y 7T", "0 raise 20", "1 call", "2 die"]
    events += ["rake 6", "0 win 64", "2 pay 0 5"]
    logged = {"variant": "two-card", "stacks": [100] * 3, "events": events}
    seated = [{"account": name} for name in "abc"]
    table = {"table_id": "c", "ended_at": minute(9), "cash": True, "seats": seated}
    assert import_records(workspace, [table | {"rounds": [logged]}]).stored == 1
    assert site.chips(table_id="c")["net"].tolist() == [39, -30, -15]
    assert rows(site.flows(table_id="c"), "giver", "taker", "chips") == [
        ["b", "a", 34 * 30 / 40],
        ["c", "a", 34 * 10 / 40 + 5],
    ]


@pytest.mark.slow
def test_a_moderators_day_as_frames(site, workspace):
    def on(day):
        return {"by": OPERATOR, "now": datetime(2026, 4, day, tzinfo=UTC)}

    file_report(workspace, "007", ["ann", "민준"], "same_ip", None, None, "at 192.0.2.7", **on(1))
    case = open_case_by_hand(workspace, ["ann", "민준"], "why", **on(2))
    decide_case(workspace, case, DecisionRequest("warn", "why"), **on(5))
    file_appeal(workspace, "ann", case, "not me", **on(6))
    add_label(workspace, "watched", ["7"], "why", **on(7))

    cases = site.cases(account="ann")
    assert (cases["decided_at"] - cases["opened_at"]).dt.days.tolist() == [3]
    assert rows(cases, "case_id", "action") == [[case, "warn"]]
    assert site.cases(account="7").empty
    assert site.cases(since="2026-04-03").empty
    assert rows(site.reports(account="민준"), "reporter", "status") == [["007", "closed"]]
    assert rows(site.appeals(), "account", "case_id", "text") == [["ann", case, "not me"]]
    assert rows(site.labels(until="2026-04-08"), "label", "accounts") == [["watched", ["7"]]]
    assert rows(site.scans(), "status", "tables", "flags") == [["done", 3, 0]]
    assert "warn" in site.audit(since="2026-04-05", until="2026-04-06")["action"].tolist()
    assert HOUSE["ip"] not in site.reports().to_csv() + site.audit().to_csv()
