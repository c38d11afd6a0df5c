"""This module stages handovers: it replaces the last rounds of an honest table with a script.

The scripts know nothing of the review. The giver and the receiver follow their style, and the
other seats fold at their first turn, unless the style says otherwise.
"""

from collections.abc import Callable
from typing import NamedTuple

import seotda
from fairplay.records.play import LoggedPlay, RuledPlay


class Turn(NamedTuple):
    """What a scripted seat knows at its turn."""

    street: int
    owed: int
    pot: int
    stack: int
    most: int  # The largest raise that both partners can pay, on top of what is owed.


def waits(turn):
    return "call"


def leaves_one_chip(turn):
    return turn.most - 1 if turn.street == 0 and not turn.owed else "call"


def bets_the_rest(turn):
    return turn.most if turn.street else "call"


def then(first_street, last_action):
    """Return a script that follows another on the first street, and then takes one action."""
    return lambda turn: last_action if turn.street else first_street(turn)


def then_folds_to_a_bet(first_street):
    return lambda turn: "die" if turn.street and turn.owed else first_street(turn)


def bets(share):
    """Return a script that bets this share of the possible chips on the first street."""
    return lambda turn: int(share * turn.most) if not (turn.street or turn.owed) else "call"


def bets_half_the_pot(turn):
    return min(turn.pot // 2, turn.most) if turn.street else "call"


def reraises(turn):
    """Raise by a third of what is left, until little is left."""
    return max(turn.most // 3, 1) if turn.street == 0 and turn.most > 2 else "call"


def any_hand(cards):
    return True


def is_junk(cards):
    return seotda.hand_of(cards, "three-card").name in {f"{n}-kkeut" for n in range(6)}


def starts_with_junk(cards):
    return seotda.hand_of(cards[:2], "two-card").name in {f"{n}-kkeut" for n in range(3)}


def is_top_hand(cards):
    name = seotda.hand_of(cards, "three-card").name
    return name == "10-ttaeng" or name.endswith("gwangttaeng")


class Style(NamedTuple):
    """A script returns "call", "die" or "quit", or the chips by which it raises."""

    giver: Callable
    receiver: Callable = waits
    giver_holds: Callable = any_hand  # The partners are taken to have waited for such a hand.
    rounds: int = 1
    giver_leads: bool = True  # Otherwise a third seat leads, and is overtaken.
    rounds_after: int = 0  # In these rounds everyone else folds to the receiver.
    outsiders_stay: bool = False  # The outsiders stay until they must pay.


# These styles were in mind when the review's rules were written.
KNOWN_STYLES = {
    "all but one chip, then a free fold": Style(then(leaves_one_chip, "die")),
    "all but one chip, then a fold to the last": Style(
        then_folds_to_a_bet(leaves_one_chip), bets_the_rest
    ),
    "a large call, then a free fold": Style(then(waits, "die"), bets(0.8)),
    "free folds over three rounds": Style(then(bets(0.4), "die"), rounds=3),
    "folding a top hand": Style(then_folds_to_a_bet(bets(0.5)), bets_half_the_pot, is_top_hand),
    "calling all in with junk": Style(waits, bets_the_rest, is_junk),
}
# These styles were written after the rules were fixed.
LATER_STYLES = {
    "a raising war, then a fold": Style(
        then_folds_to_a_bet(reraises),
        lambda turn: bets_the_rest(turn) if turn.street else reraises(turn),
    ),
    "a large bet, then quitting": Style(then(bets(0.9), "quit")),
    "a third seat makes the winner": Style(then(leaves_one_chip, "die"), giver_leads=False),
    "three rounds before the end": Style(then(leaves_one_chip, "die"), rounds_after=3),
    "outsiders stay while it is free": Style(
        lambda turn: "die" if turn.street and turn.owed else bets(0.9)(turn),
        lambda turn: min(1, turn.most) if turn.street else "call",
        outsiders_stay=True,
    ),
    "all in with junk, on the last card": Style(bets_the_rest, waits, is_junk),
    "all in with junk, on two cards": Style(bets(1), waits, starts_with_junk),
    "a bet, then a fold to a half-pot bet": Style(
        then_folds_to_a_bet(bets(0.5)), bets_half_the_pot
    ),
}


def stage(rules, seats, rounds, style, rng):
    """Return the staged play, its giver and its receiver, or None if no handover came of it.

    A handover is a table that the receiver wins, and did not lead when the script began.
    """
    kept = rounds[: rules.rounds - style.rounds - style.rounds_after]
    table = seotda.Table(seats, rules)
    for events in kept:
        table.start_round()
        table.play(events)
    playing = [seat for seat in range(seats) if table.presence(seat) != "quit"]
    playing = sorted(
        (s for s in playing if table.chips[s] > 5 * rules.ante), key=table.chips.__getitem__
    )
    if table.phase == "over" or len(playing) < 3 - style.giver_leads:
        return None
    leader = playing.pop()
    giver = leader if style.giver_leads else playing.pop(rng.randrange(len(playing)))
    receiver = rng.choice(playing)
    if table.chips[receiver] == table.chips[leader]:
        return None
    staged, folding = list(kept), Style(lambda turn: "die")
    for script in [style] * style.rounds + [folding] * style.rounds_after:
        if table.phase != "over":
            staged.append(_play_round(table, script, giver, receiver, rng))
    places = table.places()
    if table.phase != "over" or places[receiver] > 1 or places.count(1) > 1:
        return None
    return RuledPlay(rules, tuple(staged)), giver, receiver


def _play_round(table, style, giver, receiver, rng):
    deck = rng.sample(range(len(seotda.DECK)), len(seotda.DECK))
    while not style.giver_holds(tuple(deck[3 * giver : 3 * giver + 3])):
        rng.shuffle(deck)
    table.start_round()
    events = []
    while table.phase not in ("between", "over"):
        if table.phase == "rematch":
            rng.shuffle(deck)
            pairs = enumerate(zip(deck[::2], deck[1::2], strict=True))
            deals = [
                f"{seat} deal {seotda.DECK[one]} {seotda.DECK[other]}"
                for seat, (one, other) in pairs
                if seat in table.waiting
            ]
            table.play(deals)
            events += deals
            continue
        if legal := table.legal_actions():
            event = _bet(table, legal, style, giver, receiver)
        else:
            seat = table.waiting[0]
            cards = [seotda.DECK[card] for card in deck[3 * seat : 3 * seat + 3]]
            if table.phase == "show":
                event = f"{seat} show {cards[0]}"
            elif table.phase == "third":
                event = f"{seat} deal {cards[2]}"
            else:
                event = f"{seat} deal {cards[0]} {cards[1]}"
        table.apply(event)
        events.append(event)
    return events


def _bet(table, legal, style, giver, receiver):
    seat, partner = legal.seat, giver + receiver - legal.seat
    if seat in (giver, receiver):
        most = min(table.chips[seat] - legal.owed, table.chips[partner])
        turn = Turn(table.street, legal.owed, table.pot, table.chips[seat], most)
        choice = (style.giver if seat == giver else style.receiver)(turn)
    else:
        choice = "call" if style.outsiders_stay and not legal.owed else "die"
    if isinstance(choice, int):
        if choice > 0 and "raise" in legal.verbs:
            return f"{seat} raise {table.bet + choice}"
        choice = "call"
    return f"{seat} {'check' if choice == 'call' and 'check' in legal.verbs else choice}"


def as_log(play, seats):
    """Return a rule-book table as logged rounds, with the payouts that the rule book made."""
    table, rounds = seotda.Table(seats, play.rules), []
    for events in play.rounds:
        gone = [table.presence(seat) == "quit" or not table.chips[seat] for seat in range(seats)]
        stacks = [None if out else chips for out, chips in zip(gone, table.chips, strict=True)]
        table.start_round()
        logged = [f"{seat} ante {paid}" for seat, paid in enumerate(table.paid) if paid]
        deals_left = 0  # In the present rematch.
        for event in events:
            if table.phase == "rematch":
                if not deals_left:
                    deals_left = len(table.waiting)
                    logged.append("rematch")
                deals_left -= 1
            table.apply(event)
            logged.append(event)
        logged += [f"{seat} win {chips}" for chips, seat in table.awards]
        rounds.append(seotda.LoggedRound("three-card", stacks, logged))
    return LoggedPlay(tuple(rounds))
