import pandas as pd
import pytest

from fairplay.store import frames
from fairplay.store.database import reading
from fairplay.store.frames import read_frames, read_site
from fairplay.store.tables import read_table
from tests.support import import_records, minute, played_table, results_table, store_long_ago


def test_tables_are_in_order_of_time_and_then_of_code_point(workspace):
    ids = ["B", "a", "t10", "t9", "é", "\uff5e", "😀"]
    began = pd.Timestamp.now("UTC")
    first = results_table("first", ended_at="0001-01-01")
    last = results_table("!", ended_at="9999-12-31T23:59:59.999999Z")
    import_records(workspace, [*(results_table(i, [i, "bo"]) for i in ids[::-1]), first])
    store_long_ago(workspace, [last])
    tables, seats = read_site(workspace.db)
    assert tables["table_id"].tolist() == ["first", *ids, "!"]
    assert tables["ended_at"].dt.year.tolist()[:-1] == [1, *[2026] * 7]
    assert began <= tables["ended_at"].iloc[-1] <= pd.Timestamp.now("UTC")
    assert seats["table"].tolist() == sorted([*range(9)] * 2)
    assert seats["account"].tolist()[::2] == ["ann", *ids, "ann"]


def test_the_columns_of_a_played_and_a_results_only_table(workspace):
    named = [{"account": "ann", "name": "민준"}, "bo"]
    unrated = results_table("t2", game="go", rated=False)
    import_records(workspace, [played_table("t1", named, started_at=minute(-3)), unrated])
    tables, seats = read_site(workspace.db)
    assert tables[["game", "rated", "ante", "rounds"]].to_numpy().tolist() == [
        ["seotda", True, 1, 1],
        ["go", False, 0, 0],
    ]
    assert tables["batch"].isna().tolist() == tables["started_at"].isna().tolist() == [False, True]
    assert tables["started_at"][0] == pd.Timestamp(minute(-3))
    assert seats["rank"].tolist() == [2, 1, 1, 2]
    assert [seat.name for seat in read_table(workspace.db, "t1").seats] == ["민준", None]


def test_aliases_are_equal_where_addresses_and_devices_are_shared(workspace):
    ips = ["2001:db8::1", "2001:db8::2", "::ffff:198.51.100.7", "198.51.100.7", None]
    devices = ["d1", "d2", "d1", None, "d2"]
    seats = [{"account": n, "ip": ips[n], "device": devices[n]} for n in range(5)]
    import_records(workspace, [results_table("t1", seats)])
    _, seats = read_site(workspace.db)
    assert pd.factorize(seats["address"])[0].tolist() == [0, 0, 1, 1, -1]
    assert pd.factorize(seats["device"])[0].tolist() == [0, 1, 0, -1, 1]
    assert not seats.isin([*filter(None, ips + devices)]).any(axis=None)


def test_text_that_json_escapes_comes_back_as_it_was(workspace):
    accounts = ['a"b', "a\\b", "\\u0041", "a\x01b", "a\u2028b", "[1]", "null", "007", "😀"]
    import_records(workspace, [results_table('{"t": 1}', accounts)])
    tables, seats = read_site(workspace.db)
    assert tables["table_id"].tolist() == ['{"t": 1}']
    assert seats["account"].tolist() == accounts


@pytest.mark.parametrize("rows_at_once", [1, 4, 100])
def test_seats_keep_their_origins_however_the_reading_is_cut(workspace, monkeypatch, rows_at_once):
    def table(name, ended, devices):
        seats = [{"account": f"{name}{n}", "device": device} for n, device in enumerate(devices)]
        return results_table(name, seats, ended_at=minute(ended))

    def read(last_row):
        with reading(workspace.db) as tx:
            _, seats = read_frames(tx, last_row)
        return " ".join(seats["account"]), pd.factorize(seats["device"])[0].tolist()

    monkeypatch.setattr(frames, "_ROWS_AT_ONCE", rows_at_once)
    first = table("a", 3, [None, "x", "y"]), table("b", 2, "xx"), table("c", 1, [None, None])
    import_records(workspace, first)
    import_records(workspace, [table("b", 2, ["y", None])], replace=True)  # It leaves a gap.
    assert read(None) == ("c0 c1 b0 b1 a0 a1 a2", [-1, -1, 0, -1, -1, 1, 0])
    assert read(3) == ("c0 c1 a0 a1 a2", [-1, -1, -1, 0, 1])
    assert read(0) == ("", [])


def test_an_empty_site_has_the_same_types(workspace):
    empty = read_site(workspace.db)
    import_records(workspace, [played_table()])
    for before, after in zip(empty, read_site(workspace.db), strict=True):
        assert before.empty
        assert before.dtypes.equals(after.dtypes)
    assert empty[0]["ended_at"].dtype == "datetime64[us, UTC]"
