"""Small simulated sites, on which one odd account or pair has much of the play."""

import json

import pytest

from fairplay.simulator.plan import small_site
from fairplay.simulator.scoring import judge
from fairplay.simulator.site import write_site
from tests.detection.sites import flags_of, read_records, trial

EVERY_FAMILY = (
    "value_transfer",
    "throwing",
    "dumping",
    "handover",
    "soft_play",
    "card_sharing",
    "squeezing",
)
EVERY_FAMILY += ("hidden_cards", "signalling", "quitting")


def scanned(folder, **plan):
    site = write_site(small_site(**plan), folder)
    truth = json.loads(site.truth_path.read_bytes())
    return flags_of(folder, read_records(site.tables_path)), truth


@pytest.mark.slow
@pytest.mark.parametrize(
    "plan",
    [
        {"boosters": [(20, 0.9), (200, 1.0), (800, 0.9)]},
        {"boosters": [(40, 0.95)], "couple": 2500, "makeovers": 3},
    ],
)
def test_every_booster_is_queued_and_no_honest_account(tmp_path, plan):
    marks = judge(*scanned(tmp_path, **plan))
    assert (marks.share("recall"), marks.share("beneficiary"), marks.innocent) == (1, 1, 0)


@pytest.mark.slow
def test_a_sandbagger_gets_a_flag_of_its_own_and_hides_no_booster(tmp_path):
    flags, truth = scanned(tmp_path, sandbaggers=[60, 200], boosters=[(40, 0.95)])
    marks = judge(flags, truth)
    assert (marks.share("recall"), marks.share("sandbag_recall"), marks.innocent) == (1, 1, 0)
    for loner in truth["loners"]:
        (flag,) = (flag for flag in flags if loner["accounts"][0] in flag["accounts"])
        assert (flag["kind"], flag["beneficiary"]) == ("sandbagging", None)
        assert len({*flag["tables"]} & {*loner["tables"]}) > 0.8 * len(flag["tables"])
        assert flag["evidence"][0]["table_id"] in loner["tables"]


@pytest.mark.slow
def test_results_are_a_backstop_where_the_moves_show_nothing(tmp_path):
    _, truth = scanned(tmp_path, boosters=[(200, 1.0)])
    (flag,) = (flag for flag in trial(tmp_path, without=EVERY_FAMILY) if flag["kind"] == "boosting")
    assert (flag["scheme"], flag["beneficiary"]) == ("results", truth["cheats"][0]["beneficiary"])
    assert flag["moves_checked"] and "results alone" in flag["summary"]
