"""This script measures the review of a table: staged handovers found, and honest tables accused.

``python benchmarks/table_review.py staged`` stages 100 handovers in each style.
``python benchmarks/table_review.py honest SITE...`` reviews sites without cheats. A site is a
preset of the simulator, of which about 2,000 tables are played, or a file of JSON lines under gzip.
"""

import gzip
import json
import sys
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from random import Random

import msgspec
from handovers import KNOWN_STYLES, LATER_STYLES, as_log, stage

import seotda
from fairplay.records.moves import MovesRecorder
from fairplay.records.play import LoggedPlay, RuledPlay
from fairplay.replay.gifts import find_gifts
from fairplay.replay.played_hands import TableTerms
from fairplay.replay.readings import planned_rounds
from fairplay.simulator.plan import PRESETS
from fairplay.simulator.world import World

HONEST_TABLES = 2000
BASE_TABLES = 400  # The handovers are staged on this many honest tables.
HANDOVERS = 100  # For each style. Every second one is reviewed as logged rounds.
TABLES_AT_ONCE = 1000


def read_site(site, tables):
    """Yield the play, the number of seats and `cash` for each table that has moves."""
    if site in PRESETS:
        plan = replace(PRESETS[site], **PRESETS[site].sizes_for(tables) | {"cheats": 0})
        records = map(msgspec.to_builtins, World(plan).records())
    else:
        with gzip.open(site) as file:
            records = map(json.loads, file.readlines())
    for record in records:
        if record.get("rules"):
            play = RuledPlay(seotda.Rules(**record["rules"]), record["rounds"])
        else:
            play = LoggedPlay([seotda.LoggedRound(**each) for each in record.get("rounds") or ()])
        if play.rounds:
            yield play, len(record["seats"]), bool(record.get("cash"))


def review(tables):
    """Yield the gifts of each table."""
    tables = iter(tables)
    while batch := list(islice(tables, TABLES_AT_ONCE)):
        recorder, terms = MovesRecorder(), []
        for play, seats, cash in batch:
            places = recorder.replay(play, seats).places
            recorder.keep("")
            terms.append(TableTerms(places, planned_rounds(play), type(play) is RuledPlay, cash))
        yield from find_gifts(recorder.moves(), terms)


def honest(*sites):
    for site in sites:
        found = list(review(read_site(site, HONEST_TABLES)))
        accused = sum(map(bool, found))
        decisive = sum(any(gift.changed_winner for gift in gifts) for gifts in found)
        kinds = Counter(kind for gifts in found for gift in gifts for kind in gift.kinds)
        print(f"{site}: findings at {accused} of {len(found)} tables ({accused / len(found):.2%}),")
        print(f"  {decisive} with a changed winner; {dict(kinds)}", flush=True)


def staged():
    base = list(read_site("town-clean", BASE_TABLES))
    for title, styles in ("known styles", KNOWN_STYLES), ("later styles", LATER_STYLES):
        print(f"{title}: found, and found with a changed winner, of {HANDOVERS}")
        for name, style in styles.items():
            rng = Random(name)
            tries = (
                (n, stage(play.rules, n, play.rounds, style, rng)) for play, n, _ in cycle(base)
            )
            made = list(islice(((seats, *each) for seats, each in tries if each), HANDOVERS))
            tables = [
                (as_log(play, seats) if number % 2 else play, seats, False)
                for number, (seats, play, _, _) in enumerate(made)
            ]
            found = [
                gift
                for (_, _, *pair), gifts in zip(made, review(tables), strict=True)
                for gift in gifts
                if [gift.giver, gift.receiver] == pair
            ]
            print(
                f"  {name}: {len(found)}, {sum(gift.changed_winner for gift in found)}", flush=True
            )


if __name__ == "__main__":
    {"staged": staged, "honest": honest}[sys.argv[1]](*sys.argv[2:])
