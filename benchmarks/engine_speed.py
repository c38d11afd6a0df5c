"""Betting decisions replayed each second: Seotda here, and hold'em in PokerKit.

The engine is timed as an import runs it, which is compiled if the install had a C compiler.
"""

import gzip
import json
import random
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pokerkit

import seotda
from seotda import compiled

_TABLES, _HOLDEM_HANDS = 8000, 400
_CARDS = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]
# PokerKit at its quickest: it is told the cards and the bets, and does the rest by itself.
_TOLD = (pokerkit.Automation.HOLE_DEALING, pokerkit.Automation.BOARD_DEALING)
_AUTOMATIC = tuple(
    step for step in pokerkit.Automation if step not in _TOLD and "BURN" not in step.name
)

_Step = tuple[str, tuple[object, ...]]


def measure(site: Path) -> tuple[float, float]:
    """The rates of a site in either form, and of hold'em with as many seats as its tables."""
    with gzip.open(site) as file:
        records = [json.loads(line) for line in islice(file, _TABLES)]
    tables = [_replayer(record) for record in records if record.get("rounds")]
    trace = seotda.Trace()
    for _, replay in tables:
        replay(trace)
    decisions = len(trace.decisions) // len(trace.DECISION_COLUMNS)
    ours = decisions / _best(lambda: [replay(None) for _, replay in tables])

    chance = random.Random(0)
    hands = [(seats, _play_holdem(seats, chance)) for seats, *_ in tables[:_HOLDEM_HANDS]]
    bets = sum(not name.endswith(("_hole", "_board", "_card")) for _, h in hands for name, _ in h)
    return ours, bets / _best(lambda: [_replay_holdem(*hand) for hand in hands])


def _replayer(record: dict[str, Any]) -> tuple[int, Callable[[seotda.Trace | None], object]]:
    seats, rounds = len(record["seats"]), record["rounds"]
    if record.get("rules"):
        return seats, partial(compiled.replay, seats, seotda.Rules(**record["rules"]), rounds)
    return seats, partial(compiled.replay_logged, seats, [seotda.LoggedRound(**r) for r in rounds])


def _best(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(once() for _ in range(3))


def _new_hand(seats: int) -> pokerkit.State:
    return pokerkit.NoLimitTexasHoldem.create_state(_AUTOMATIC, True, 0, (1, 2), 2, 200, seats)


def _play_holdem(seats: int, chance: random.Random) -> list[_Step]:
    """A hand with about the share of folds, calls and raises that Seotda tables have."""
    state, deck, steps = _new_hand(seats), chance.sample(_CARDS, len(_CARDS)), []
    while state.status:
        step: _Step
        if state.can_burn_card("??"):
            step = "burn_card", ("??",)
        elif state.can_deal_hole():
            step = "deal_hole", (deck.pop() + deck.pop(),)
        elif state.can_deal_board():
            step = "deal_board", ("".join(deck.pop() for _ in range(state.board_dealing_count)),)
        elif (luck := chance.random()) < 0.18 and state.can_complete_bet_or_raise_to():
            step = "complete_bet_or_raise_to", (state.min_completion_betting_or_raising_to_amount,)
        else:
            step = ("fold" if luck > 0.55 and state.can_fold() else "check_or_call"), ()
        getattr(state, step[0])(*step[1])
        steps.append(step)
    return steps


def _replay_holdem(seats: int, steps: list[_Step]) -> None:
    state = _new_hand(seats)
    for name, arguments in steps:
        getattr(state, name)(*arguments)
