"""The figures that Fairplay is held to, on data that it was not built from."""

import csv
import json
import subprocess
import sys

import pytest

from fairplay import open as open_site
from fairplay.pipeline.importing.importer import import_files
from tests.detection.audit import audit, stored_flags
from tests.detection.calibration import overstated_bands
from tests.detection.sites import farm, opened, read_records
from tests.support import write_records

TARGETS = {"recall": 0.93, "precision": 0.98, "link_recall": 0.85, "link_precision": 0.9}
TARGETS |= dict.fromkeys(("beneficiary", "evidence", "one_case", "ring_named"), 0.95)


@pytest.fixture
def fairplay(fairplay):
    """The other tests keep the cores busy, so workers would only add the cost of starting them."""
    fairplay.configure("scan.workers = 1")
    return fairplay


def marks_on(fairplay, shared, name):
    folder = shared / "data" / name
    flags = fairplay("scan", folder / "tables.jsonl.gz", "--format", "json").stdout
    marking = [sys.executable, shared / "tools" / "score.py", folder / "truth.json"]
    return json.loads(subprocess.check_output(marking, input=flags, text=True))


def test_the_simulated_practice_site_and_a_newcomer_to_it_who_dies_to_everyone(fairplay, shared):
    marks = marks_on(fairplay, shared, "practice")
    assert {name: marks[name] for name, target in TARGETS.items() if marks[name] < target} == {}
    assert marks["families"]["blatant"] == marks["families"]["soft"] == "12/12"

    flags = fairplay.json("scan", shared / "data" / "faults" / "loses-to-all.jsonl.gz")
    found = {(flag["kind"], *flag["accounts"]) for flag in flags}
    assert {each for each in found if "tanker" in each} == {("sandbagging", "tanker")}
    assert ("boosting", "main", "second") in found


@pytest.mark.parametrize("name", ["town/clean", "town/club"])
def test_simulated_people_with_moods_and_memories_are_left_alone(fairplay, shared, name):
    assert marks_on(fairplay, shared, name)["innocent"] == 0


def test_the_simulated_town_with_cheats(fairplay, shared):
    marks = marks_on(fairplay, shared, "town/practice")
    floors = {"recall": 0.78, "precision": 0.97, "beneficiary": 0.9, "evidence": 0.9}
    floors["sandbag_recall"] = 0.5
    assert {name: marks[name] for name, floor in floors.items() if marks[name] < floor} == {}
    assert marks["families"]["quitter"] == marks["families"]["signal"] == "6/6"
    truth = json.loads((shared / "data" / "town" / "practice" / "truth.json").read_bytes())
    assert overstated_bands(fairplay.json("flags", "--all"), truth) == {}
    records = read_records(shared / "data" / "town" / "practice" / "tables.jsonl.gz")
    checked = audit(stored_flags(fairplay.home.parent), records)
    assert checked["note.shown"] and checked["note.backed_off"] and checked["contrast"]


def test_a_sandbagger_hides_no_booster_and_beginners_against_a_bot_are_left_alone(fairplay, shared):
    flags = fairplay.json("scan", shared / "data" / "faults" / "sandbagger.jsonl.gz")
    assert {(flag["kind"], *flag["accounts"]) for flag in flags} == {
        ("boosting", "booster", "feeder"),
        ("multi_account", "booster", "feeder"),
        ("sandbagging", "sandbag"),
    }


@pytest.mark.parametrize(
    ("name", "tables"), [("chess-ladder", 143), ("bga-tokaido", 1931), ("football", 49_520)]
)
def test_a_real_history_imports_whole_and_only_a_booster_planted_in_it_is_flagged(
    fairplay, shared, name, tables
):
    with opened(fairplay.folder) as workspace:
        report = import_files(workspace, [shared / "data" / "real" / f"{name}.csv"])
    assert (report.stored, report.unchanged, report.replaced) == (tables, 0, 0)
    assert (report.quarantined, report.summary.warnings) == (0, [])

    flags = fairplay.json("scan")
    ratings = fairplay.json("ratings")
    assert len({account for flag in flags for account in flag["accounts"]}) <= len(ratings) / 100

    booster = ratings[len(ratings) // 3]
    planted = farm(booster["account"], game=booster["game"])
    flags = fairplay.json("scan", write_records(fairplay.folder / "planted.jsonl", planted))
    assert [(flag["beneficiary"], len(flag["accounts"])) for flag in flags] == [
        (booster["account"], 4)
    ]


def test_a_constant_k_gives_the_chess_ladders_published_ratings(fairplay, shared):
    fairplay.configure("[rating]\nk = [[0, 32]]\n")
    fairplay("scan", shared / "data" / "real" / "chess-ladder.csv")
    with (shared / "data" / "real" / "chess-ladder-published.csv").open() as file:
        published = {row["account"]: float(row["rating"]) for row in csv.DictReader(file)}
    ratings = {row["account"]: row["rating"] for row in fairplay.json("ratings")}
    assert ratings == pytest.approx(published, abs=0.001)


def test_simulated_players_on_another_servers_engine(fairplay, shared):
    marks = marks_on(fairplay, shared, "outside")
    assert marks["recall"] >= 0.9
    assert marks["precision"] >= 0.95


def test_the_short_stack_that_could_win_5_chips(fairplay, shared):
    fairplay("import", shared / "data" / "faults" / "short-stack.jsonl")
    with open_site(fairplay.home) as site:
        assert site.decisions(odds=True).set_index("move").loc[16, "cost"] == 5
