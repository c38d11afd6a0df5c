"""The gate on detection that needs no data set: a whole town from our own simulator."""

import pytest

FLOORS = {"recall": 0.48, "beneficiary": 0.85, "evidence": 0.7, "one_case": 0.9}
FLOORS |= dict.fromkeys(("precision", "flag_precision", "link_precision", "sandbag_recall"), 1)
PLAIN_SCHEMES = "blatant", "farm", "plain", "service"


@pytest.mark.slow
def test_a_simulated_town_keeps_its_honest_people_and_loses_its_plain_cheats(fairplay):
    fairplay.configure("scan.workers = 1")
    rows = fairplay.json("evaluate", "--preset", "town", "--seed", "11", "--no-blind")
    marks = {row["family"] or row["measure"]: row["share"] for row in rows}
    floors = FLOORS | dict.fromkeys(PLAIN_SCHEMES, 1)
    assert {name: marks[name] for name, floor in floors.items() if marks[name] < floor} == {}
