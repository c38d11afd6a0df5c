"""How often players did things, counted from `RawSite` by the definitions in the manual.

Nothing here imports `fairplay`.
"""

import struct
from collections import Counter, defaultdict
from statistics import fmean

from tests.detection.raw_site import heads_up

ACTIONS = {"die": {"die"}, "stay": {"pass", "raise"}, "raise": {"raise"}, "no_raise": {"pass"}}
# For each tally: the actions that count under each set of conditions, and whether the mover must
# have been able to raise.
TALLIES = {
    "give_away": [({"die"}, ["ahead"], False), ({"raise"}, ["behind"], True)],
    "play_into": [
        ({"die"}, ["ahead", "bet_any"], False),
        ({"die", "pass"}, ["ahead", "bet_none"], True),
        ({"pass", "raise"}, ["behind", "bet_any"], False),
        ({"raise"}, ["behind", "bet_none"], True),
    ],
}
# The sizes of a raise, as shares of the pot, that a signal may turn on.
THIRD, HALF, NEAR_POT = (0.23 * (1.4 / 0.23) ** (step / 11) for step in (2, 5, 8))
SIGNS = {
    "raise_odd": lambda turn: turn.last_digit % 2 == 1,
    "raise_round": lambda turn: turn.last_digit in (0, 5),
    "raise_high_digit": lambda turn: turn.last_digit >= 5,
    "raise_over_third": lambda turn: turn.size >= THIRD,
    "raise_over_half": lambda turn: turn.size >= HALF,
    "raise_near_pot": lambda turn: turn.size >= NEAR_POT,
    "show_low": lambda turn: turn.shown[turn.who] == turn.cards[turn.who][:1],
}


def strength(turn):
    """Return the strength of the mover's hand, in the half precision that detection stores."""
    return struct.unpack("e", struct.pack("e", turn.strength))[0]


def chance(own, rival=()):
    """Return the chance against one rival, in the 127ths that detection stores."""
    return round(127 * heads_up(own, rival)) / 127


def applies(condition, turn, partner):
    """Without a ``partner``, the rival is the bettor or else the first one in the round."""
    rival = partner or turn.bettor or turn.rivals[0]
    own, is_in = turn.cards[turn.who], rival in turn.rivals

    def worst():
        return min(chance(own, turn.cards[name]) for name in turn.rivals)

    return {
        "duel": lambda: turn.seated == 2,
        "alone": lambda: turn.seated > 2 and turn.rivals == [rival],
        "crowd": lambda: is_in and len(turn.rivals) > 1,
        "bet_none": lambda: turn.bettor is None,
        "bet_any": lambda: turn.bettor is not None,
        "bet_partner": lambda: turn.bettor == rival,
        "bet_outsider": lambda: turn.bettor not in (None, partner),
        "late": lambda: turn.is_late,
        "early": lambda: not turn.is_last_street,
        "poor": lambda: strength(turn) < 0.45,
        "playable": lambda: strength(turn) >= 0.45,
        "strong": lambda: strength(turn) >= 0.65,
        "not_strong": lambda: strength(turn) < 0.65,
        "good": lambda: strength(turn) > 0.6,
        "bad": lambda: strength(turn) < 0.35,
        "bottom_third": lambda: chance(own) < 0.42,
        "top_third": lambda: chance(own) >= 0.56,
        "behind": lambda: is_in and chance(own, turn.cards[rival]) < 1 / 3,
        "ahead": lambda: is_in and chance(own, turn.cards[rival]) > 2 / 3,
        "partner_poor": lambda: is_in and chance(turn.cards[rival]) < 0.42,
        "partner_strong": lambda: is_in and chance(turn.cards[rival]) >= 0.62,
        "beaten": lambda: worst() < 1 / 3,
        "best": lambda: worst() > 2 / 3,
    }[condition]()


def chances_of(act, conditions, turns, partner=None):
    """Return the turns that meet the conditions, and at which the act was possible."""
    if act == "show_low":
        first = {(t.table_id, t.round, t.who): t for t in reversed(turns)}.values()
        turns = [t for t in first if (len(t.cards[t.who]), len(t.shown[t.who])) == (2, 1)]
    elif act in SIGNS:
        turns = [t for t in turns if t.verb == "raise" and t.spent < t.stack]
    else:
        turns = [t for t in turns if t.verb != "quit" and (t.can_raise or act in ("die", "stay"))]
    turns = [turn for turn in turns if turn.seated > 2 or act not in SIGNS]
    return [turn for turn in turns if all(applies(each, turn, partner) for each in conditions)]


def tallied(act, turns, partner):
    """Return each turn that a tally counts, after the actions that count for it there."""
    return [
        (actions, turn)
        for actions, conditions, needs_raise in TALLIES[act]
        for turn in chances_of("raise" if needs_raise else "die", conditions, turns, partner)
    ]


def count_acts(act, conditions, turns, partner=None):
    """Count how often the turns had the act, and how often they could have."""
    if act == "quit":
        sittings = [(turn.table_id, turn.who, turn.verb) for turn in turns]
        quits = sum(verb == "quit" for *_, verb in sittings)
        timeouts = {each for each in sittings if each[-1] == "timeout"}
        return [quits + len(timeouts), len({each[:2] for each in sittings})]
    if act in TALLIES:
        done = [turn.action in actions for actions, turn in tallied(act, turns, partner)]
        return [sum(done), len(done)]
    did = SIGNS.get(act) or (lambda turn: turn.action in ACTIONS[act])
    could = chances_of(act, conditions, turns, partner)
    return [sum(map(did, could)), len(could)]


def count_habit(name, turns):
    turns = [turn for turn in turns if turn.verb != "quit"]
    faced = [turn.action for turn in turns if turn.bettor]
    sizes = [turn.size for turn in turns if turn.verb == "raise"]
    did = {
        "folds_to_raise": [action == "die" for action in faced],
        "raises_again": [action == "raise" for action in faced],
        "raises_first": [turn.verb == "raise" for turn in turns if not turn.bettor],
        "raises_small": [size < 0.4 for size in sizes],
        "raises_big": [size > 1.25 for size in sizes],
    }[name]
    return [sum(did), len(did)]


class Frequencies:
    """How often the site's players take each action in spots that look roughly alike.

    A model's chance cannot be recomputed from records. This is the raw figure to hold it against.
    """

    def __init__(self, turns):
        self._seen = defaultdict(Counter)
        for turn in turns:
            for spot in self._spots(turn):
                self._seen[spot][turn.action] += 1

    @staticmethod
    def _spots(turn):
        """Return descriptions of the spot, from the finest to the coarsest."""
        coarse = turn.owed > 0, turn.can_raise
        fair = *coarse, int(5 * heads_up(turn.cards[turn.who], ()))
        price = int(8 * turn.owed / (turn.pot + turn.owed))
        return (*fair, price, len(turn.rivals) > 1, turn.is_last_street), fair, coarse

    def of(self, actions, turns):
        """Return the mean share of players who take one of the actions at spots like these."""
        return fmean(self._share(actions, turn) for turn in turns)

    def _share(self, actions, turn):
        *finer, coarsest = (self._seen[spot] for spot in self._spots(turn))
        seen = next((each for each in finer if each.total() >= 10), coarsest)
        return sum(seen[action] for action in actions) / max(seen.total(), 1)
