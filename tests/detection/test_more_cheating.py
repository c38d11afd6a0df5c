"""Whole scans of simulated scenes, in which further cheating must not hide what was found."""

import pytest

from fairplay.simulator.play import tactics
from tests.detection.scenes import Scene
from tests.detection.sites import flags_of

pytestmark = pytest.mark.slow


def first_host_only(tactic):
    return lambda turn: tactic(turn) if turn.seat == turn.gainer else None


def queued_on_play(folder, scene):
    return [flag for flag in flags_of(folder, scene.records) if flag["kind"] != "multi_account"]


def test_a_farm_is_queued_on_its_moves_at_any_size(tmp_path):
    """The owner knows its throwaways' cards, so with 270 of them it also looks like a superuser."""
    scene = Scene()
    boss, farm, scores = scene.account("boss"), [], []
    scene.play([boss], 15, outsiders=2)
    for size in 14, 60, 270:
        while len(farm) < size:
            farm.append(f"alt{len(farm)}")
            scene.play([boss, scene.account(farm[-1])], 2, tactics.throw)
        flags = queued_on_play(tmp_path, scene)
        (on_moves,) = (flag for flag in flags if flag["scheme"] == "throwing")
        named = {account for flag in flags for account in flag["accounts"]}
        assert on_moves["beneficiary"] == "boss"
        assert named <= {"boss", *farm} and len(named) > 0.75 * size
        scores.append(on_moves["score"])
    assert scores == sorted(scores)


def test_newcomers_who_play_only_a_superuser_are_not_queued_with_it(tmp_path):
    scene, peek = Scene(), first_host_only(tactics.peek_greedily)
    host = scene.account("host")
    scene.play([host], 60, peek, outsiders=2)
    for i in range(12):
        newcomer = scene.account(f"new{i}", "beginner")
        scene.play([host, newcomer], 3 + i, peek, outsiders=i % 2)
    assert [(f["kind"], *f["accounts"]) for f in queued_on_play(tmp_path, scene)] == [
        ("superuser", "host")
    ]


def test_a_spell_of_sandbagging_hides_no_earlier_partner_and_accuses_no_friend(tmp_path):
    scene = Scene()
    partner, friend, loser = map(scene.account, ("partner", "friend", "loser"))
    for account in partner, friend, loser:
        scene.play([account], 50, outsiders=2)
    scene.play([partner, loser], 60, tactics.share_cards, outsiders=2)
    scene.play([loser], 15, outsiders=2)
    scene.play([loser, friend], 20, first_host_only(tactics.fold_to_everyone))
    scene.play([loser], 30, tactics.fold_to_everyone, outsiders=1)
    assert {(f["scheme"], *sorted(f["accounts"])) for f in queued_on_play(tmp_path, scene)} == {
        ("sandbagging", "loser"),
        ("card_sharing", "loser", "partner"),
    }
