"""The compiled replay must give what the plain one gives, and must never be stale."""

import random
import sys
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest

import seotda
from fairplay.simulator.plan import PRESETS
from fairplay.simulator.world import World
from seotda import compiled

ODD_EVENTS = (None, 7, ["0 die"], "", "9 call", "0 raise 999999999999999999", "0 deal 3G 3G")


@pytest.fixture
def forget_the_choice():
    compiled.compiled_engine.cache_clear()
    yield
    compiled.compiled_engine.cache_clear()


@pytest.mark.usefixtures("forget_the_choice")
@pytest.mark.parametrize("is_current", [True, False])
def test_compiled_code_is_used_only_if_it_was_made_from_this_source(monkeypatch, is_current):
    digest = compiled.source_digest() if is_current else "of an earlier source"
    native = SimpleNamespace(SOURCE_DIGEST=digest, replay_logged=lambda *_: "compiled")
    monkeypatch.setitem(sys.modules, "seotda._native", native)
    assert (compiled.replay_logged(2, []) == "compiled") == is_current


def outcome(engine, record):
    seats, rounds, trace = len(record["seats"]), record["rounds"], seotda.Trace()
    try:
        if record.get("rules"):
            table = engine.replay(seats, seotda.Rules(**record["rules"]), rounds, trace)
        else:
            table = engine.replay_logged(seats, [seotda.LoggedRound(**r) for r in rounds], trace)
    except seotda.SeotdaError as error:
        found = type(error), str(error), error.code
    else:
        logged = [getattr(table, name, None) for name in ("net", "unpaid", "discrepancies")]
        found = table.places(), table.chips, logged
    return found, trace.decisions, trace.hands


@pytest.mark.skipif(not compiled.compiled_engine(), reason="run `python hatch_build.py` first")
@pytest.mark.parametrize("preset", ["club", "cash"])
def test_compiled_and_plain_replays_agree_on_valid_and_spoiled_tables(preset):
    chance, refused = random.Random(0), 0
    plan = replace(PRESETS[preset], tables=60, accounts=30, cheats=0)
    for record in map(msgspec.to_builtins, World(plan).records()):
        assert outcome(compiled, record) == outcome(seotda, record)
        rounds = [r["events"] if isinstance(r, dict) else r for r in record["rounds"]]
        events = chance.choice(rounds)
        events[chance.randrange(len(events))] = chance.choice([*ODD_EVENTS, *events[::3]])
        expected = outcome(seotda, record)
        assert outcome(compiled, record) == expected
        refused += not expected[1]
    assert refused > 20
