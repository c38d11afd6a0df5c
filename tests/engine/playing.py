"""Random play: legal under the rule book, or any event that a log might hold."""

import copy

from hypothesis import strategies as st

from seotda import DECK, Rules


def some_event(table, chance, deck):
    """A legal event, picked with no skill at all."""
    seat = chance.choice(table.waiting)
    if legal := table.legal_actions():
        verb = chance.choices(legal.verbs, [0.1 if v == "quit" else 1 for v in legal.verbs])[0]
        return (
            f"{seat} raise {chance.choice(legal.raise_to)}" if verb == "raise" else f"{seat} {verb}"
        )
    if table.phase == "show":
        return f"{seat} show {DECK[chance.choice(table.cards(seat))]}"
    return f"{seat} deal {' '.join(deck.pop() for _ in range(1 if table.phase == 'third' else 2))}"


def steps(table, chance):
    """Play a whole table, giving each event just before it is applied."""
    while table.phase != "over":
        table.start_round()
        deck, due = chance.sample(DECK, 20), 0
        while table.phase not in ("between", "over"):
            if table.phase == "rematch" and not due:
                deck, due = chance.sample(DECK, 20), len(table.waiting)
            due -= table.phase == "rematch"
            event = some_event(table, chance, deck)
            yield event
            table.apply(event)


def state(table):
    names = [name for kind in type(table).__mro__[:-1] for name in kind.__slots__]
    return copy.deepcopy({name: getattr(table, name, None) for name in names if name != "_codes"})


tables = st.tuples(
    st.integers(2, 6), st.builds(Rules, st.integers(1, 30), st.integers(1, 4), st.integers(1, 6))
)


def any_event(chance, seats):
    seat, chips, cards = chance.randrange(seats), chance.choice([0, 1, 3, 9, 40]), [*DECK, "?"]
    return chance.choice(
        [
            *(f"{seat} {verb} {chips}" for verb in ("ante", "call", "bet", "raise", "하프")),
            *(f"{seat} {verb}" for verb in ("check", "call", "die", "timeout", "quit")),
            *(f"{seat} deal {' '.join(chance.sample(cards, count))}" for count in (1, 1, 2, 2, 2)),
            f"{seat} show {chance.choice(cards)}",
            f"{seat} pick {' '.join(chance.sample(cards, 2))}",
            f"{seat} pay {chance.randrange(seats)} {chips}",
            *(f"{seat} win {chips}", f"{seat} rejoin {chips}", f"rake {chips}", "rematch"),
        ]
    )
