"""This benchmark runs detection on real people's betting: the 10,000 Pluribus hands of hold'em.

    python benchmarks/real_betting.py pluribus.tsv.gz

Nobody there is known to have cheated, so the check fails if a pair or an account is queued. Trials
then plant cheats, to show that the silence is not mere blindness. Some trials plant ten folds of
the better hand to one rival, and the others make one player a superuser.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from holdem import STACK, Hand, live_chances, read_hands, read_site, tables_of, turns
from threadpoolctl import threadpool_limits

from fairplay.detection.collusion.findings import weigh_alone
from fairplay.detection.collusion.partners import find_partners
from fairplay.detection.collusion.queueing import rings_to_queue
from fairplay.detection.collusion.sandbagging import find_sandbaggers
from fairplay.detection.collusion.sides import Sides
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.fitting import fit_in_memory
from fairplay.detection.solo.superusers import Superuser, find_superusers

FALSE_SHARE = 0.02  # The default of `false_flag_share`.
TRIALS = 10  # This many pairs are planted, one at a time.
FOLDS = 10  # Each of them bends this many hands.
TO_CATCH = 7  # The aim is to queue this many of the pairs.
CLEARLY_BETTER = 0.75  # A hand is clearly better with this chance against the rival's hole cards.
SUPERUSER_HANDS = 2000  # Each player with this many hands is made a superuser in one trial.

Tables = Sequence[Sequence[Hand]]
Names = tuple[str, ...]  # The names of a pair, in alphabetical order.
Spots = dict[int, list[tuple[int, int]]]  # For each table, pairs of a round and a turn in it.


class Outcome(NamedTuple):
    """What one run of detection found."""

    scores: dict[Names, float]
    threshold: float
    queued: set[Names]
    sandbaggers: list[str]
    superusers: dict[str, Superuser]  # Both those that are queued and the leads.
    factors: list[float]  # One for each pair by itself. Valid Bayes factors average at most 1.


def judge(tables: Tables, only: Names | None = None) -> Outcome:
    """Learn from these tables and judge them, with every pair that met counted as acquainted.

    All pairs are tested together. Each is also weighed by itself, unless ``only`` names one pair.
    """
    site, decisions, inputs = read_site(tables)
    runner = fit_in_memory(site, decisions, inputs)
    superusers, seeing = find_superusers(runner, FALSE_SHARE)
    meetings = Meetings(site, site.with_moves, superusers=seeing)
    # Play among acquaintances is never sandbagging, so this test gets them all as strangers.
    strangers = Meetings(site, site.with_moves)
    strangers.regular[:] = strangers.devoted[:] = False
    sandbaggers = {it.player: it.spell for it in find_sandbaggers(runner, strangers, FALSE_SHARE)}
    meetings.acquainted[:] = True
    sides = Sides(runner, meetings)
    findings = find_partners(sides, sandbaggers, FALSE_SHARE)

    def names(players: Sequence[int]) -> Names:
        return tuple(sorted(site.accounts[player] for player in players))

    pairs = [i for i in range(len(meetings.met)) if only in (None, names(meetings.players(i)))]
    alone = weigh_alone(sides, pairs, findings.threshold.mean_weight)
    return Outcome(
        # A pair that shows nothing is not among the findings, and keeps its score from `alone`.
        scores={names(each.players): each.score for each in alone + findings.pairs},
        threshold=findings.threshold.score,
        queued={names(f.players) for ring in rings_to_queue(findings, FALSE_SHARE) for f in ring},
        sandbaggers=list(names(list(sandbaggers))),
        superusers={site.accounts[each.player]: each for each in superusers},
        factors=[np.exp(each.evidence) for each in alone],
    )


def spots_to_fold(tables: Tables) -> dict[tuple[str, str], Spots]:
    """Return, for each giver and taker, where the giver met its bet with clearly the better hand.

    Only the two are left in the hand, so that a fold ends it and nobody's play need be invented.
    """
    spots: dict[tuple[str, str], Spots] = defaultdict(lambda: defaultdict(list))
    for table, hands in enumerate(tables):
        for round_, hand in enumerate(hands):
            for i, turn in enumerate(turns(hand)):
                stayed = turn.bettor >= 0 and len(turn.live) == 2 and turn.action != "f"
                if stayed and live_chances(hand, turn)[1][turn.bettor] >= CLEARLY_BETTER:
                    pair = hand.players[turn.actor], hand.players[turn.bettor]
                    spots[pair][table].append((round_, i))
    return {pair: own for pair, own in sorted(spots.items()) if len(own) >= FOLDS}


def folded(hand: Hand, at: int) -> Hand:
    """Return the hand as it would be had it ended with a fold to the bettor at that turn."""
    turn = list(turns(hand))[at]
    won = [sum(turn.paid) * (each == turn.bettor) - paid for each, paid in enumerate(turn.paid)]
    actions = (*hand.actions[:at], (turn.street, "f"))
    return hand._replace(board=turn.board, actions=actions, won=tuple(won))


def plant(tables: Tables, spots: Spots, random: np.random.Generator) -> Tables:
    """Plant one fold in each of `FOLDS` equal stretches of the tables that offer one."""
    planted = [list(hands) for hands in tables]
    for stretch in np.array_split(sorted(spots), FOLDS):
        table = random.choice(stretch)
        round_, at = random.choice(spots[table])
        planted[table][round_] = folded(tables[table][round_], at)
    return planted


def seen_through(hand: Hand, superuser: str) -> Hand:
    """Return the hand up to the first turn at which seeing every card changes a player's choice.

    After the flop, the player folds or checks when it is clearly beaten. When it is clearly ahead,
    it bets half the pot rather than check, and calls rather than fold. The rest of the hand is
    dropped, so that nobody's answer need be invented.
    """
    for at, turn in enumerate(turns(hand)):
        if hand.players[turn.actor] != superuser or not turn.street:
            continue
        chance = live_chances(hand, turn)[1][[*turn.live - {turn.actor}]].min()
        action = turn.action
        if chance <= 1 - CLEARLY_BETTER:
            action = "f" if turn.owed else "c"
        elif chance >= CLEARLY_BETTER and action == "f":
            action = "c"
        elif chance >= CLEARLY_BETTER and action == "c" and not turn.owed:
            action = f"r{min(sum(turn.paid) // 2, STACK - turn.paid[turn.actor])}"
        if action != turn.action:
            return hand._replace(actions=(*hand.actions[:at], (turn.street, action)))
    return hand


def plant_superuser(tables: Tables, superuser: str) -> Tables:
    return [[seen_through(hand, superuser) for hand in hands] for hands in tables]


def superuser_trials(tables: Tables) -> set[Names]:
    """Print each trial, and return the pairs and other accounts that were queued in any."""
    hands = Counter(name for table in tables for hand in table for name in hand.players)
    wrongly: set[Names] = set()
    for name in sorted(name for name, count in hands.items() if count >= SUPERUSER_HANDS):
        planted = plant_superuser(tables, name)
        bent = sum(a != b for a, b in zip(chain(*tables), chain(*planted), strict=True))
        trial = judge(planted, only=())
        found = trial.superusers.pop(name, None)
        wrongly |= trial.queued | {(other,) for other, it in trial.superusers.items() if it.queued}
        result = "is missed"
        if found:
            result = f"scores {found.evidence:.1f}, {'queued' if found.queued else 'a lead'}"
        print(f"superuser {name} bends {bent} of {hands[name]:,} hands, and {result}", flush=True)
    return wrongly


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("hands", type=Path, help="the path of pluribus.tsv.gz")
    tables = tables_of(read_hands(parser.parse_args().hands))
    threadpool_limits(1)  # A scan does this too. The number of threads changes the trained network.

    real = judge(tables)
    print(f"{sum(map(len, tables)):,} hands at {len(tables):,} tables")
    print(f"pairs tested: {len(real.scores)}")
    print(f"pairs queued: {sorted(real.queued) or 'none'} (target: none)")
    print(f"sandbaggers, queued or leads: {real.sandbaggers or 'none'}")
    print(f"superusers, queued or leads: {sorted(real.superusers) or 'none'}")
    print(f"mean Bayes factor: {np.mean(real.factors):.3g}")
    print(f"top scores, against a threshold of {real.threshold:.1f}:")
    for pair in sorted(real.scores, key=real.scores.__getitem__, reverse=True)[:5]:
        print(f"  {real.scores[pair]:5.1f}  {' and '.join(pair)}", flush=True)

    spots, caught, wrongly = spots_to_fold(tables), 0, set(real.queued)
    wrongly |= {(name,) for name, found in real.superusers.items() if found.queued}
    for seed in range(TRIALS):
        random = np.random.default_rng(seed)
        giver, taker = list(spots)[random.integers(len(spots))]
        own, pair = spots[giver, taker], tuple(sorted((giver, taker)))
        trial = judge(plant(tables, own, random), pair)
        caught += pair in trial.queued
        wrongly |= trial.queued - {pair}
        print(
            f"trial {seed}: {giver} folds to {taker} at {FOLDS} of {sum(map(len, own.values()))}"
            f" chances, scores {trial.scores[pair]:.1f} against {trial.threshold:.1f},"
            f" {'queued' if pair in trial.queued else 'missed'}",
            flush=True,
        )
    print(f"planted pairs queued: {caught} of {TRIALS} (target: {TO_CATCH})")
    wrongly |= superuser_trials(tables)
    print(f"unplanted pairs and accounts queued in any run: {sorted(wrongly) or 'none'}")
    return 1 if wrongly else 0


if __name__ == "__main__":
    sys.exit(main())
