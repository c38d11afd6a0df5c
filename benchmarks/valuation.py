"""This script measures the valuation of actions: its speed, its sampling error and its places.

Run it as ``python benchmarks/valuation.py [PRESET]``. It uses about 400 simulated tables.
"""

import sys
from dataclasses import replace
from time import process_time

import msgspec
import numpy as np
from scipy.stats import rankdata

import seotda
from fairplay.records.play import LoggedPlay, RuledPlay
from fairplay.replay.calling import fit_call_model
from fairplay.replay.readings import read_play
from fairplay.replay.situations import Situations
from fairplay.replay.standings import Standings
from fairplay.replay.valuation import (
    EVERY_SEAT,
    PRECISE_SCENARIOS,
    chosen_payments,
    standard_payments,
    value_actions,
)
from fairplay.simulator.plan import PRESETS
from fairplay.simulator.world import World

TABLES = 1600  # About a quarter of them have four seats.
SEATS = 4  # Only tables of this size are used, so that their rows have one width.
PRECISE_DECISIONS = 300  # The sampling error is measured on this many decisions.


def simulate(preset):
    """Return the decisions, the standings, and the place in which each actor really finished."""
    plan = replace(PRESETS[preset], **PRESETS[preset].sizes_for(TABLES) | {"cheats": 0})
    parts = []
    for record in msgspec.to_builtins(list(World(plan).records())):
        if len(record["seats"]) != SEATS:
            continue
        if "rules" in record:
            play = RuledPlay(seotda.Rules(**record["rules"]), record["rounds"])
        else:
            play = LoggedPlay([seotda.LoggedRound(**each) for each in record["rounds"]])
        situations, standings = read_play(play, SEATS)
        places = rankdata([seat["rank"] for seat in record["seats"]])
        parts.append((situations, standings, places[situations.seat]))
    situations, standings, places = zip(*parts, strict=True)
    return Situations.joined(situations), Standings.joined(standings), np.concatenate(places)


def main(preset="town-club"):
    situations, standings, places = simulate(preset)
    calls, payments = fit_call_model(situations), standard_payments(situations)
    known = 1 << situations.seat | 1 << situations.rivals.argmax(1)
    value_actions(situations, payments, known, calls)  # The first call builds the lookup tables.
    print(f"{len(situations)} decisions at tables of {SEATS}, five actions each")
    for what, given in (("chips", None), ("chips and places", standings)):
        start = process_time()
        value_actions(situations, payments, known, calls, standings=given)
        print(f"{what}: {(process_time() - start) / len(situations) * 1e6:.0f} us a decision")

    rows = np.linspace(0, len(situations) - 1, PRECISE_DECISIONS).astype(int)
    some = situations.take(rows), payments[rows], known[rows], calls
    start = process_time()
    precise = value_actions(*some, PRECISE_SCENARIOS).chips
    print(f"precise: {(process_time() - start) / len(rows) * 1e3:.0f} ms a decision")
    truth = value_actions(*some, 5 * PRECISE_SCENARIOS).chips
    pots = (some[0].pot + some[0].owed)[:, None]
    for name, chips in (("bulk", value_actions(*some).chips), ("precise", precise)):
        error = (chips - truth)[np.arange(len(rows)), :, some[0].seat] / pots
        print(f"{name} error in pots, by action: {np.sqrt((error**2).mean(0)).round(3)}")

    made = chosen_payments(situations)[:, None]
    values = value_actions(situations, made, EVERY_SEAT, calls, standings=standings)
    own = np.arange(len(situations)), 0, situations.seat
    error = np.sqrt(((values.places[own] - places) ** 2).mean())
    print(f"error of the expected place: {error:.2f}, against {places.std():.2f} for a guess")
    fifth = np.minimum(values.first[own] * 5, 4).astype(int)
    said, won = (np.bincount(fifth, each) for each in (values.first[own], places == 1))
    print(f"chance of first place: said {(said / np.bincount(fifth)).round(2)}")
    print(f"                   happened {(won / np.bincount(fifth)).round(2)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
