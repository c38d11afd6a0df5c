import csv
import io
import json
from dataclasses import replace

import pytest

from fairplay.simulator.site import PRESETS, write_site
from tests.causes import UPSET, logged_round, logged_table
from tests.detection.sites import farm
from tests.support import broken_table, minute, played_table, results_table, write_records


@pytest.mark.slow
@pytest.mark.parametrize("command", [["ratings"], ["flags"], ["flags", "--kind", "same_ip"]])
def test_before_the_first_scan_a_listing_is_empty_and_says_why(fairplay, command):
    assert fairplay.json(*command) == []
    assert "fairplay scan" in fairplay(*command).stderr


@pytest.mark.slow
def test_a_scan_says_how_many_rounds_it_could_not_judge(fairplay, tmp_path):
    known = write_records(tmp_path / "known", [played_table(), results_table("t2")])
    assert "No moves were judged" not in fairplay("scan", known).stderr
    hidden = ["0 deal ? ?", "1 deal 5Y 7T", "0 bet 5", "1 die"]
    records = [logged_table("hidden", logged_round(*hidden)), logged_table("upset", UPSET)]
    said = fairplay("scan", write_records(tmp_path / "logged", records)).stderr
    assert "No moves were judged in 1 of 3 rounds" in said


@pytest.mark.slow
def test_a_scan_rates_notices_and_flags(fairplay, tmp_path):
    at_home = [{"account": "민준", "ip": "2001:db8::1"}, {"account": "=1+1", "ip": "2001:db8::2"}]
    records = [*farm(), played_table("home", at_home), broken_table("bad")]
    done = fairplay("scan", write_records(tmp_path / "site.jsonl", records), status=3)
    assert "Scanned 25 tables of 6 accounts; 24 had no moves to check." in done.stderr
    assert "too little data" in done.stderr
    assert "boss beat alt0, alt1 and alt2 at 24 of 24 tables" in done.stdout

    assert [flag["beneficiary"] for flag in fairplay.json("flags", "--all")] == ["boss"]
    assert fairplay.json("flags", "--kind", "kingmaking") == []
    assert fairplay.json("flags", "--kind", "same_ip") == [
        {
            "kind": "same_ip",
            "table_id": "home",
            "accounts": ["민준", "=1+1"],
            "ended_at": records[-2]["ended_at"],
        }
    ]
    assert fairplay.json("ratings", "--account", "민준") == [
        {"game": "seotda", "account": "민준", "rating": 1470, "tables": 1}
    ]
    sheet = fairplay("ratings", "--format", "csv").stdout.removeprefix("\ufeff")
    assert "'=1+1" in [row["account"] for row in csv.DictReader(io.StringIO(sheet))]

    rating = 1500
    for line in fairplay.json("history", "boss"):
        rating += line["change"]
        assert line["rating"] == pytest.approx(rating)
    assert fairplay.json("ratings", "--limit", 1)[0]["rating"] == pytest.approx(rating)


@pytest.mark.slow
def test_listings_keep_to_the_last_scan_and_a_failed_import_scans_nothing(fairplay, tmp_path):
    fairplay("scan", write_records(tmp_path / "one.jsonl", [results_table()]))
    later = write_records(tmp_path / "two.jsonl", [results_table("t2", ended_at=minute(1))])
    assert "missing.csv" in fairplay("scan", later, "missing.csv", status=1).stderr
    assert [row["tables"] for row in fairplay.json("ratings")] == [1, 1]
    fairplay("scan")
    assert [row["tables"] for row in fairplay.json("ratings")] == [2, 2]


@pytest.mark.slow
def test_explain_shows_a_flag_and_clears_an_honest_pair(fairplay, tmp_path):
    site = write_site(
        replace(PRESETS["club"], seed=2, tables=600, families=("squeeze",), cheats=1), tmp_path
    )
    (group,) = json.loads(site.truth_path.read_bytes())["cheats"]
    fairplay("scan", site.tables_path)
    shown = fairplay("explain", *group["accounts"]).stdout
    for part in (
        "Flag: kingmaking",
        "How likely it is",
        "Against other players:",
        "innocent",
        " move ",
    ):
        assert part in shown

    busiest = sorted(fairplay.json("ratings"), key=lambda row: -row["tables"])
    one, other = [row["account"] for row in busiest if row["account"] not in group["accounts"]][:2]
    (answer,) = fairplay.json("explain", one, other)
    assert (answer["status"], answer["queued"], answer["beneficiary"]) == ("clear", False, None)
    assert len(answer["comparisons"]) == 8
    shown = fairplay("explain", one).stdout
    assert "no flag and no lead" in shown and "Not flagged" not in shown
    for account, outcome in (one, "nothing"), (group["accounts"][0], "flag"):
        (audit,) = fairplay.json("explain", account, "--audit")
        tests = {test["name"]: test for test in audit["tests"]}
        assert (tests["pairs"]["outcome"], tests["superuser"]["outcome"]) == (outcome, "nothing")
        # The cheat has too few tables away from its main partners to be tested for sandbagging.
        assert tests["sandbagging"]["outcome"] == ("nothing" if account == one else "not_run")
    assert "has the account nobody" in fairplay("explain", "nobody", status=1).stderr

    rows = fairplay.json("evaluate", tmp_path)
    assert rows[-1] == {
        "measure": "recall",
        "family": "squeeze",
        "right": 1,
        "of": 1,
        "share": 1,
        "blind": 0,  # It needs no hidden card, so the general tests take it for boldness.
    }


@pytest.mark.slow
def test_a_scan_by_command_erases_expired_addresses(fairplay):
    table = results_table("old", ended_at="2001-01-01")
    table["seats"][0]["ip"] = "192.0.2.1"
    write_records(fairplay.folder / "old.jsonl", [table])
    assert "Erased the addresses of 1 seat" in fairplay("scan", "old.jsonl").stderr
    assert "Erased" not in fairplay("scan").stderr
