"""Detection's statistics on real people's betting: the 10,000 Pluribus hands of hold'em.

    python benchmarks/real_betting.py pluribus.tsv.gz

Nobody there is known to have cheated, so the check fails if a pair is queued. Trials then plant
ten folds of the better hand to one rival, to show that silence is not mere blindness.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from holdem import Hand, live_chances, read_hands, read_site, tables_of, turns

from fairplay.detection.collusion.findings import rings_to_queue, weigh_alone
from fairplay.detection.collusion.partners import find_partners
from fairplay.detection.collusion.sandbagging import find_sandbaggers
from fairplay.detection.collusion.sides import Sides
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.fitting import fit_in_memory

FALSE_SHARE = 0.02  # The default of `false_flag_share`.
TRIALS, FOLDS, TO_CATCH = 10, 10, 7
CLEARLY_BETTER = 0.75  # A chance against the rival's hole cards.

Tables = Sequence[Sequence[Hand]]
Names = tuple[str, ...]  # A pair's, in alphabetical order.
Spots = dict[int, list[tuple[int, int]]]  # By table: a round, and a turn in it.


class Outcome(NamedTuple):
    scores: dict[Names, float]
    threshold: float
    queued: set[Names]
    sandbaggers: list[str]
    factors: list[float]  # Of each pair by itself. Valid Bayes factors average at most 1.


def judge(tables: Tables, only: Names | None = None) -> Outcome:
    """Learn from these tables and judge them, with every pair that met counted as acquainted.

    All are tested. Each is also looked at by itself, or ``only`` that one, which is quicker.
    """
    site, decisions, inputs = read_site(tables)
    runner, meetings = fit_in_memory(site, decisions, inputs), Meetings(site, site.with_moves)
    # Play among acquaintances is never sandbagging, so this test gets them all as strangers.
    strangers = Meetings(site, site.with_moves)
    strangers.regular[:] = strangers.devoted[:] = False
    sandbaggers = {each.player for each in find_sandbaggers(runner, strangers, FALSE_SHARE)}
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
        factors=[np.exp(each.evidence) for each in alone],
    )


def spots_to_fold(tables: Tables) -> dict[tuple[str, str], Spots]:
    """By giver and taker: where the giver met the taker's bet with clearly the better hand.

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
    """The hand, had it ended with a fold to the bettor at that turn."""
    turn = list(turns(hand))[at]
    won = [sum(turn.paid) * (each == turn.bettor) - paid for each, paid in enumerate(turn.paid)]
    actions = (*hand.actions[:at], (turn.street, "f"))
    return hand._replace(board=turn.board, actions=actions, won=tuple(won))


def plant(tables: Tables, spots: Spots, random: np.random.Generator) -> Tables:
    """One fold in each of `FOLDS` equal stretches of the tables that offer one."""
    planted = [list(hands) for hands in tables]
    for stretch in np.array_split(sorted(spots), FOLDS):
        table = random.choice(stretch)
        round_, at = random.choice(spots[table])
        planted[table][round_] = folded(tables[table][round_], at)
    return planted


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("hands", type=Path, help="the path of pluribus.tsv.gz")
    tables = tables_of(read_hands(parser.parse_args().hands))

    real = judge(tables)
    print(f"{sum(map(len, tables)):,} hands at {len(tables):,} tables")
    print(f"pairs tested: {len(real.scores)}")
    print(f"pairs queued: {sorted(real.queued) or 'none'} (target: none)")
    print(f"sandbaggers, queued or leads: {real.sandbaggers or 'none'}")
    print(f"mean Bayes factor: {np.mean(real.factors):.3g}")
    print(f"top scores, against a threshold of {real.threshold:.1f}:")
    for pair in sorted(real.scores, key=real.scores.__getitem__, reverse=True)[:5]:
        print(f"  {real.scores[pair]:5.1f}  {' and '.join(pair)}", flush=True)

    spots, caught, wrongly = spots_to_fold(tables), 0, set(real.queued)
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
    print(f"unplanted pairs queued in any run: {sorted(wrongly) or 'none'}")
    return 1 if wrongly else 0


if __name__ == "__main__":
    sys.exit(main())
