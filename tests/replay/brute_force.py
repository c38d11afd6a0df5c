"""A slow valuation that shares no array code with the real one, for tests to compare with.

It plays every deal and every set of answers to the end with the engine's own showdown and pots.
"""

import math
from functools import cache
from itertools import combinations, product

import numpy as np

import seotda
from fairplay.replay.positions import Position


def fillings(hands, sizes, deck):
    """Yield every way to fill the hands to their sizes from the deck."""
    if not hands:
        yield []
        return
    for drawn in combinations(deck, sizes[0] - len(hands[0])):
        rest = [card for card in deck if card not in drawn]
        for others in fillings(hands[1:], sizes[1:], rest):
            yield [(*hands[0], *drawn), *others]


@cache
def strength_of(cards, variant):
    return float(seotda.win_chance(cards, [()], (), variant))


def chance_of_calling(calls, strength, to_call, pot, stack, rivals, is_opening_bet):
    log_odds = (
        calls.intercept
        + calls.strength * strength
        + calls.strong_hand * strength**8
        + calls.price * to_call / (pot + to_call)
        + calls.stack_share * to_call / stack
        + calls.log_rivals * math.log(max(rivals, 1))
        + calls.opening_bet * is_opening_bet
    )
    return 1 / (1 + math.exp(-log_odds))


def endings(at: Position, actor, payment, known, *, street_bets, bet, raised, ante, calls):
    """Yield the probability and the net results of every ending. A payment of None is a fold."""
    seats, size = range(len(at.places)), 2 if at.variant == "two-card" else 3
    paid, stacks = [place.paid for place in at.places], [place.chips for place in at.places]
    sunk = [min(ante, chips) for chips in paid]
    rivals = sorted(set(at.live) - {actor}, key=lambda seat: (seat - actor) % len(seats))
    most = max(street_bets[seat] + stacks[seat] for seat in rivals)
    pays = min(payment or 0, max(most, bet) - street_bets[actor])
    paid[actor] += pays
    stacks[actor] -= pays
    is_opening_bet = not raised and street_bets[actor] + pays <= bet
    bet = max(bet, street_bets[actor] + pays)
    to_call = {seat: min(bet - street_bets[seat], stacks[seat]) for seat in rivals}

    seen = [place.known if seat in known else place.face_up for seat, place in enumerate(at.places)]
    deck = [card for card in range(20) if not any(card in cards for cards in seen)]
    held = [len(at.places[seat].cards) for seat in at.live]
    deals = [
        (dict(zip(at.live, now, strict=True)), dict(zip(at.live, final, strict=True)))
        for now in fillings([seen[seat] for seat in at.live], held, deck)
        for final in fillings(now, [size] * len(now), [c for c in deck if c not in sum(now, ())])
    ]
    for (now, final), answers in product(deals, product((True, False), repeat=len(rivals))):
        chance, total = 1 / len(deals), list(paid)
        stay = [] if payment is None else [actor]
        for seat, stays in zip(rivals, answers, strict=True):
            faced = to_call[seat], sum(paid), stacks[seat], len(rivals) - (payment is None)
            calling = 1
            if to_call[seat]:
                strength = strength_of(tuple(sorted(now[seat])), at.variant)
                calling = chance_of_calling(calls, strength, *faced, is_opening_bet)
            chance *= calling if stays else 1 - calling
            if stays or (not stay and seat == rivals[-1]):
                stay.append(seat)
                total[seat] += to_call[seat]
        if not chance:
            continue
        solvent = sum(1 << seat for seat in stay if stacks[seat] > to_call.get(seat, 0))
        pots = seotda.cut_pots(total, sunk, stay, solvent)
        left = [
            [ins[at_] for at_ in seotda.showdown([final[seat] for seat in ins], at.variant)]
            for _, ins in pots
        ]
        for winners in product(*left):
            net = -np.array(total, float)
            for (chips, _), winner in zip(pots, winners, strict=True):
                net[winner] += chips
            yield chance / math.prod(map(len, left)), net
