import gzip
import io
import json
import random
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairplay.records.checking import replay_entries
from fairplay.records.files import read_entries, read_parts
from fairplay.records.options import ReadOptions
from fairplay.records.record import SourceError
from tests.support import broken_table, minute, played_table, results_table, write_records

SEOUL = ZoneInfo("Asia/Seoul")
LOGGED = {
    "table_id": "logged",
    "ended_at": minute(9),
    "cash": True,
    "seats": [{"account": "ann"}, {"account": "gone"}, {"account": "bo"}],
    "rounds": [
        {
            "variant": "two-card",
            "stacks": [900, None, 900],
            "events": ["0 ante 5", "2 ante 5", "0 deal 7T 3G", "2 deal 4T 9Y", "0 die", "2 win 10"],
        }
    ],
}


def table_of(records):
    return pa.Table.from_struct_array(pa.array(records))


def written(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, **options)
    return path


def read(path, zone=UTC, **options):
    """Return each record of a file, or the line and the reason of its refusal."""
    entries = (entry for part in read_parts(path, ReadOptions(**options)) for entry in part.entries)
    return [
        (error.cause, error.reason) if error else record
        for record, _, error in replay_entries(entries, zone)
    ]


def as_json(tmp_path, records, zone=UTC):
    return read(write_records(tmp_path / "same.jsonl", records), zone)


@pytest.mark.parametrize("compression", ["none", "snappy", "zstd", "gzip"])
def test_records_and_refusals_are_those_of_json(tmp_path, compression):
    seat = {"account": "민준", "ip": "2001:DB8::1", "device": "d1", "name": 'a "b"\n'}
    records = [
        played_table("a", [seat, "bo"]),
        results_table("b", game="chess", rated=False),
        broken_table("c"),
        results_table("d", ["ann", "ann"]),
        results_table("e", ended_at="yesterday"),
    ]
    found = read(written(tmp_path / "t", table_of(records), compression=compression))
    assert found == as_json(tmp_path, records)
    assert [type(each) is tuple for each in found] == [False, False, True, True, True]


def test_logged_rounds_keep_the_nulls_of_absent_seats(tmp_path):
    [record] = read(written(tmp_path / "t", table_of([LOGGED])))
    assert [record] == as_json(tmp_path, [LOGGED])
    assert list(record.play.rounds[0].stacks) == [900, None, 900]


@pytest.mark.parametrize("kind", [pa.string(), pa.binary()])
def test_nested_fields_may_be_json_text_and_then_mix_the_forms(tmp_path, kind):
    records = [played_table(), LOGGED, results_table("r")]
    table = table_of([{k: r.get(k) for k in ("table_id", "ended_at", "cash")} for r in records])
    for name in ("seats", "rules", "rounds"):
        texts = [json.dumps(record[name]) if name in record else None for record in records]
        table = table.append_column(name, pa.array(texts, kind))
    assert read(written(tmp_path / "t", table)) == as_json(tmp_path, records)


def test_json_text_cannot_add_a_field_to_its_record(tmp_path):
    record = results_table()
    record["seats"] = json.dumps(record["seats"]) + ', "rated": false'
    [(_, reason)] = read(written(tmp_path / "t", table_of([record])))
    assert reason.startswith("seats must be a list")


def test_the_types_of_a_warehouse_are_read_as_their_values(tmp_path):
    seat = pa.struct({"account": pa.binary(), "rank": pa.decimal128(38, 0)})
    record, uuid = played_table(), UUID(int=7)
    table = pa.table(
        {
            "table_id": pa.array([uuid.bytes], pa.uuid()),
            "ended_at": pa.array([datetime(2026, 3, 1, tzinfo=UTC)]),
            "game": pa.array(["seotda"]).dictionary_encode(),
            "seats": pa.array([[("é".encode(), Decimal(2)), (b"bo", Decimal(1))]], pa.list_(seat)),
            "rules": pa.array([list(record["rules"].items())], pa.map_(pa.string(), pa.int16())),
            "rounds": [record["rounds"]],
            "avatar": [b"\xff\xd8"],
        }
    )
    seats = {"account": "é", "rank": 2}, {"account": "bo", "rank": 1}
    assert read(written(tmp_path / "t", table)) == as_json(
        tmp_path, [played_table(str(uuid), seats)]
    )


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize(("zone", "hour"), [(None, 3), ("UTC", 12), ("America/Lima", 12)])
def test_a_time_without_a_zone_is_the_sites_and_any_other_is_an_instant(tmp_path, unit, zone, hour):
    noon = pa.array([datetime(2026, 3, 1, 12, tzinfo=UTC)], pa.timestamp(unit, zone))
    table = table_of([results_table()]).drop_columns("ended_at").append_column("ended_at", noon)
    [record] = read(written(tmp_path / "t", table), SEOUL)
    assert record.ended_at == datetime(2026, 3, 1, hour, tzinfo=UTC)


def test_old_style_times_are_utc_from_spark_and_refused_from_others(tmp_path):
    noon = pa.array([datetime(2026, 3, 1, 12, tzinfo=UTC)], pa.timestamp("us"))
    table = table_of([results_table()]).drop_columns("ended_at").append_column("ended_at", noon)
    path = written(tmp_path / "t", table, use_deprecated_int96_timestamps=True)
    with pytest.raises(SourceError, match="'ended_at' has the old type INT96"):
        read(path, SEOUL)
    table = table.replace_schema_metadata({"org.apache.spark.version": "3.5.1"})
    [record] = read(written(path, table, use_deprecated_int96_timestamps=True), SEOUL)
    assert record.ended_at == datetime(2026, 3, 1, 12, tzinfo=UTC)


def test_folders_of_a_partitioned_data_set_give_their_columns(tmp_path):
    records = [
        results_table("a", game="go 19/19", rated=False, day="2026-03-01"),
        results_table("b", game=None, rated=True, day="2026-03-01"),
    ]
    pq.write_to_dataset(table_of(records), tmp_path / "set", ["day", "game", "rated"])
    (tmp_path / "set" / "_SUCCESS").touch()
    pq.write_metadata(table_of(records).schema, tmp_path / "set" / "_common_metadata")
    found = sorted(read(tmp_path / "set"), key=lambda record: record.table_id)
    assert [(each.game, each.rated) for each in found] == [("go 19/19", False), ("seotda", True)]

    (tmp_path / "set" / "_delta_log").mkdir()
    with pytest.raises(SourceError, match="Delta Lake"):
        read(tmp_path / "set")


def test_an_unknown_column_that_may_exclude_tables_is_asked_about(tmp_path):
    records = [results_table("a", counts=True), results_table("b", counts=False)]
    path = written(tmp_path / "t", table_of(records))
    with pytest.raises(SourceError, match="line 2: the field 'counts' may mark"):
        read(path)
    assert [each.rated for each in read(path, unrated=(("counts", "false"),))] == [True, False]


def test_a_flat_file_is_read_as_the_same_sheet_in_csv(tmp_path):
    frame = pd.DataFrame(
        {
            "table_id": [1, 2, 1, 2],
            "ended_at": pd.to_datetime([minute(0), minute(1)] * 2),
            "account": [7.0, 7.0, 8.0, 9.0],
            "score": [1.25, -3.0, 1000.0, -3.5],
            "rated": [True, False] * 2,
            "device": ["d", None, None, None],
        },
        index=[5, 3, 9, 1],
    )
    frame.to_parquet(tmp_path / "t.parquet")
    frame.astype({"account": int}).to_csv(tmp_path / "t.csv", index=False)
    found = read(tmp_path / "t.parquet")
    assert found == read(tmp_path / "t.csv")
    assert [[(seat.account, seat.rank) for seat in each.seats] for each in found] == [
        [("7", 2), ("8", 1)],
        [("7", 1), ("9", 2)],
    ]

    frame.assign(account=[7.0, 7.0, 8.0, 2.0**60]).to_parquet(tmp_path / "t.parquet")
    assert "1.1529215046068470e+18" in read(tmp_path / "t.parquet")[1][1]
    frame.drop(columns="score").to_parquet(tmp_path / "t.parquet")
    with pytest.raises(SourceError, match="no column rank: the header has 'table_id'"):
        read(tmp_path / "t.parquet")


def test_a_csv_title_that_starts_like_parquet_is_still_csv(tmp_path):
    for title in ("PARENT", "PAR1"):
        text = f"{title},date,winner,loser\nx,2026-03-01,ann,bo\n"
        (tmp_path / "t.csv").write_text(text)
        assert [len(record.seats) for record in read(tmp_path / "t.csv")] == [2]


def test_damage_is_refused_and_never_misread(tmp_path):
    records = [played_table(f"t{number}") for number in range(20)]
    path = written(tmp_path / "t", table_of(records), write_page_checksum=True)
    whole, expected, chance = path.read_bytes(), read(path), random.Random(1)
    path.write_bytes(gzip.compress(whole))
    assert read(path) == expected
    path.write_bytes(whole[:-9])
    with pytest.raises(SourceError, match="cut short"):
        read(path)

    refused, footer_size = 0, int.from_bytes(whole[-8:-4], "little")
    for position in chance.sample(range(16, len(whole) - footer_size - 8), 60):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        try:
            assert read(path) == expected
        except SourceError:
            refused += 1
    assert refused > 10


def test_a_file_that_unpacks_to_far_more_than_records_is_refused(tmp_path):
    many_rows = pa.table({"seats": pa.nulls(5_000_000, pa.string())})
    long_texts = pa.DictionaryArray.from_arrays([0] * 5000, ["x" * 900_000])
    for table in (many_rows, pa.table({"seats": long_texts})):
        path = written(tmp_path / "t", table, compression="zstd", store_schema=False)
        with pytest.raises(SourceError, match="far more than records"):
            read(path)


def test_the_body_of_a_request_cannot_be_parquet(tmp_path):
    body = io.BytesIO(written(tmp_path / "t", table_of([results_table()])).read_bytes())
    with pytest.raises(SourceError, match="only from files"):
        list(read_entries(body.read))


def test_import_names_the_row_and_a_json_copy_changes_nothing(fairplay, tmp_path):
    records = [played_table("a"), broken_table("b"), results_table("c")]
    written(tmp_path / "t.parquet", table_of(records))
    assert "t.parquet, line 2" in fairplay("import", "t.parquet", status=3).stderr
    write_records(tmp_path / "t.jsonl", records[::2])
    assert fairplay.json("import", "t.jsonl")[0]["unchanged"] == 2


def two_games(**columns):
    plain = {"table_id": [1, 1, 2, 2], "account": list("abab"), "rank": [1, 2, 2, 1]}
    return pd.DataFrame(plain | columns)


DAYS = pd.to_datetime(["2026-03-01"] * 2 + ["2026-03-02"] * 2)


@pytest.mark.parametrize("days", [DAYS.to_period("D"), [20513, 20513, 20514, 20514]])
def test_days_since_1970_are_not_read_as_excels_dates(tmp_path, days):
    two_games(ended_at=days).to_parquet(tmp_path / "t.parquet")
    assert [cause for cause, _ in read(tmp_path / "t.parquet")] == ["time", "time"]


def test_an_id_that_a_short_float_has_rounded_is_refused(tmp_path):
    frame = two_games(ended_at=DAYS, account=[7, 2**24 - 1, 7, 2**24 + 1], score=[2**25, 1, 1, 2])
    frame.drop(columns="rank").astype({"account": "float32", "score": "float32"}).to_parquet(
        tmp_path / "t.parquet"
    )
    stored, (_, reason) = read(tmp_path / "t.parquet")
    assert [(seat.account, seat.rank) for seat in stored.seats] == [("7", 1), ("16777215", 2)]
    assert "rounded it to 1.6777216" in reason


CLOCKS = ["21:05", "21:05", "09:30", "09:30"]


@pytest.mark.parametrize("dates", [DAYS, DAYS.tz_localize(SEOUL)])
def test_dates_written_as_timestamps_do_not_hide_a_time_column(fairplay, tmp_path, dates):
    two_games(date=dates, time=CLOCKS).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(SourceError, match=r"line 1: .* 'time' may hold the real .* --ignore time"):
        read(tmp_path / "t.parquet")
    assert fairplay.json("import", "t.parquet", "--ignore", "time")[0]["stored"] == 2


@pytest.mark.parametrize(
    ("dates", "minutes"),
    [(DAYS.date, [5, 30]), (DAYS + pd.to_timedelta([0, 0, 7, 7], "min"), [0, 7])],
)
def test_a_time_column_is_used_unless_the_dates_have_times_of_their_own(tmp_path, dates, minutes):
    two_games(date=dates, time=CLOCKS).to_parquet(tmp_path / "t")
    assert [record.ended_at.minute for record in read(tmp_path / "t")] == minutes


def test_a_feather_file_is_named_in_its_refusal(tmp_path):
    two_games(ended_at=DAYS).to_feather(tmp_path / "t")
    with pytest.raises(SourceError, match="Feather file; write it as Parquet"):
        read(tmp_path / "t")
