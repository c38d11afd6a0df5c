"""Every sentence of a flag is true of the accounts that it names, and as sure as it says."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest

import seotda
from fairplay.core.messages.catalog import catalog, render
from fairplay.detection.data.decisions import FOLD
from fairplay.detection.explain.citations import Claim, is_convincing
from fairplay.detection.explain.move_notes import Replies, Sight, move_note
from fairplay.detection.explain.questions import Answer
from fairplay.detection.explain.sandbagging_flags import _thrown_turns
from fairplay.replay.chances import Chance
from fairplay.replay.readings import MoveReading
from tests.detection.audit import ESTIMATES, Scan, audit, stored_flags
from tests.detection.calibration import overstated_bands
from tests.detection.raw_site import RawSite, heads_up
from tests.detection.sites import farm, flags_of


@pytest.fixture(scope="module")
def scan(club):
    return Scan(stored_flags(club.folder), RawSite(club.records))


@pytest.mark.slow
def test_every_claim_on_the_club_is_true_of_the_records(scan):
    checked = scan.audit(scan.flags)
    for key in "summary.moves", "summary.gain", "note.open_cards_cost", "act.raise", "contrast":
        assert checked[key], key


def numbers_in(part, path=()):
    """Yield each number of a stored flag that a page shows: its kind, its holder and its place."""
    if not isinstance(part, dict | list):
        return
    if "key" in part and isinstance(part, dict):
        template, values = catalog("en")[part["key"]], part["values"]
        for name, value in values.items():
            if isinstance(value, int | float) and f"{{{name}:" in template:
                yield (part["key"], name), values, name
    elif path[-1:] in [("together",), ("elsewhere",), ("typical",), ("counts",)]:
        yield from (((*path, at), part, at) for at in (0, 1) if isinstance(part[at], int))
    for name, inner in part.items() if isinstance(part, dict) else enumerate(part):
        yield from numbers_in(inner, (*path, name) if isinstance(name, str) else path)


@pytest.mark.slow
def test_the_audit_fails_if_any_kind_of_number_is_wrong(scan):
    tried = set(ESTIMATES)
    for flag in sorted(copy.deepcopy(scan.flags), key=lambda flag: len(flag["tables"])):
        for kind, holder, at in numbers_in(flag):
            if kind not in tried:
                tried.add(kind)
                right = holder[at]
                holder[at] += 1 if isinstance(right, int) else 0.05
                with pytest.raises(AssertionError):
                    Scan(scan.flags, scan.site).audit([flag])
                    pytest.fail(f"the audit passed a wrong {kind}")
                holder[at] = right
    assert len(tried) > 35


@pytest.mark.slow
def test_the_audit_fails_if_the_models_rates_are_far_from_the_raw_ones(scan):
    flags = copy.deepcopy(scan.flags)
    for comparison in (each for flag in flags for each in flag["comparisons"]):
        if comparison["behaviour"]["key"] in ("act.die", "act.raise", "act.no_raise", "act.stay"):
            comparison["typical"] += 0.2
    with pytest.raises(AssertionError, match="typical rates"):
        Scan(flags, scan.site).audit(flags)


@pytest.mark.parametrize(("own", "rival"), [("4Y 9Y", "5T"), ("3G 7Y 1T", "6Y 6T 2T")])
def test_the_audits_odds_are_the_engines(own, rival):
    own, rival = (tuple(seotda.parse_cards(cards)) for cards in (own, rival))
    assert heads_up(own, rival) == pytest.approx(float(seotda.win_chance(own, [rival])))


@pytest.mark.slow
def test_the_stated_probabilities_hold_on_the_club(club):
    assert overstated_bands(club.flags, club.truth) == {}


@pytest.fixture(scope="module")
def two_devices(tmp_path_factory):
    """A farm at one address. Its main account uses both devices, and each throwaway uses one."""
    folder, records = tmp_path_factory.mktemp("farm"), farm(throwaways=4)
    for record in records:
        device = "laptop" if record["seats"][1]["account"] in ("alt0", "alt1") else "tablet"
        for seat in record["seats"]:
            seat |= {"ip": "203.0.113.1", "device": device}
    flags = flags_of(folder, records)
    return SimpleNamespace(records=records, flags=flags, stored=stored_flags(folder))


@pytest.mark.slow
def test_accounts_on_two_devices_are_not_said_to_share_one(two_devices):
    [flag] = [flag for flag in two_devices.flags if flag["kind"] == "multi_account"]
    assert "one device is used by boss, alt0 and alt1; another device" in flag["summary"]
    assert "another device is used by boss, alt2 and alt3." in flag["summary"]
    assert "never" not in flag["summary"]
    counts = {(*x["accounts"],): (x["shared_devices"], x["tables_together"]) for x in flag["links"]}
    assert counts["boss", "alt3"] == (1, 8)
    checked = audit(two_devices.stored, two_devices.records)
    assert checked["reason.group_device"] == checked["reason.another_device"] == 1


@pytest.mark.parametrize(
    ("seat", "change"), [(1, {"device": "phone"}), (1, {"account": "alt9"}), (0, {"rank": 3})]
)
def test_the_audit_notices_when_one_seat_differs(two_devices, seat, change):
    records = copy.deepcopy(two_devices.records)
    records[0]["seats"][seat] |= change
    with pytest.raises(AssertionError):
        audit(two_devices.stored, records)


def test_the_audit_fails_on_a_sentence_that_it_does_not_know(two_devices):
    flags = copy.deepcopy(two_devices.stored)
    flags[0]["innocent"].append({"key": "innocent.alibi", "values": {}})
    with pytest.raises(AssertionError, match=r"nothing checks innocent\.alibi"):
        audit(flags, two_devices.records)


def reading(*hands, verb="die", chance=0.9, gains=(0, 0)):
    """Return a move of ann (seat 0), beside her partner bo (1) and the outsider cy (2)."""
    cards = [tuple(seotda.parse_cards(hand)) for hand in hands]
    state = {
        "spent": 9 * (verb == "raise"),
        "risked": 0,
        "owed": 0,
        "pot": 20,
        "stack": 50,
        "bettor": -1,
    }
    valued = {"cost": sum(gains), "gains": dict(enumerate(gains, 1)), "exact": True}
    known = {"chance": Chance(chance, True), "_cards": cards, "_variant": "three-card"}
    return MoveReading(seat=0, verb=verb, live=(0, 1, 2), **state, **valued, **known)


@pytest.mark.parametrize(
    ("claim", "move", "is_cited"),
    [
        (Claim.GIFT, {"gains": (9, 1)}, True),
        (Claim.GIFT, {"gains": (1, 9)}, False),
        (Claim.GIFT, {"gains": (0.1, 0)}, False),
        (Claim.TEAMWORK, {"gains": (1, 9)}, False),
        (Claim.TEAMWORK, {"gains": (-1, -9), "verb": "raise"}, True),
        (Claim.RESTRAINT, {"verb": "check"}, True),
        (Claim.RESTRAINT, {"verb": "check", "chance": 0.1}, False),
        (Claim.WASTE, {"gains": (1, 9)}, True),
        (Claim.FORESIGHT, {"gains": (1, 9)}, False),
    ],
)
def test_a_move_is_cited_only_if_it_shows_what_is_claimed(claim, move, is_cited):
    assert is_convincing(reading(**move), 1, claim) == is_cited


@pytest.mark.parametrize(
    ("partner", "outsider", "ending"),
    [
        ("2Y 5T 6T", "1T 8Y 5Y", "showdowns."),
        (
            "2Y 5T 6T",
            "10Y 10T 1T",
            "cy was in the round too, and its 10-ttaeng was the best hand or tied for it.",
        ),
        ("3G 7Y 5T", "1T 8Y 5Y", "the ttaengjabi of bo would win a showdown."),
        ("2Y 5T 6T", "4Y 9Y 8Y", "the meongteongguri-gusa of cy would force a rematch."),
    ],
)
def test_a_note_names_what_decides_the_showdown(partner, outsider, ending):
    own = {"2Y 5T 6T": "3G 3T 7T", "3G 7Y 5T": "6Y 6T 2T"}[partner]
    note = move_note(reading(own, partner, outsider), ["ann", "bo", "cy"], 1, 0.06)
    assert render(note).endswith(ending)
    assert "about 6% of players do" in render(note)
    assert render(note, "ko") != render(note)


@pytest.mark.parametrize(("verb", "has_cost"), [("die", True), ("quit", False)])
def test_the_cost_of_one_round_is_not_given_as_the_cost_of_a_quit(verb, has_cost):
    move = reading("6Y 6T 2T", "2Y 5T 7T", "1G 8Y 5Y", verb=verb, gains=(3, 0))
    assert ("cost about 3" in render(move_note(move, ["ann", "bo", "cy"], 1, 0.06))) == has_cost


@pytest.mark.parametrize(
    ("verb", "sight", "said"),
    [
        ("die", (0.9, 0.0), "beating bo was 90%. But bo secretly held 10-ttaeng"),
        ("raise", (0.9, 0.0), "The raise built a pot for bo. It pushed out cy."),
        ("die", (0.1, 0.0), "bo held 10-ttaeng; with every card known"),
    ],
)
def test_a_note_speaks_of_hidden_cards_only_where_they_explain_the_move(verb, sight, said):
    move = reading("6Y 6T 2T", "10Y 10T 1T", "1G 8Y 5Y", verb=verb)
    replies = Replies(died=[2], paid=[]) if verb == "raise" else None
    note = move_note(move, ["ann", "bo", "cy"], 1, 0.06, Sight(*sight), replies)
    assert said in render(note) != render(note, "ko")


@pytest.mark.parametrize(("folds", "is_said"), [(2, False), (3, True)])
def test_a_sandbaggers_free_folds_are_mentioned_only_if_they_matter(folds, is_said):
    choices = np.where(np.arange(100) < folds, FOLD, FOLD + 1)
    turns = SimpleNamespace(price=np.zeros(100), choice=choices)
    said = _thrown_turns(turns, {"good": Answer(28, 35, None), "poor": Answer(50, 61, None)})
    assert "28 of 35 good hands and stayed in with 50 of 61" in render(said)
    assert ("With nothing to pay" in render(said)) == is_said
    assert ("낼 칩이 없을 때" in render(said, "ko")) == is_said
