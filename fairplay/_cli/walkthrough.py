"""One table told move by move, for a person."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

import seotda
from fairplay._cli.output import Format, Row, counted, print_rows, say
from fairplay._records.checking import Replayed
from fairplay._records.play import RuledPlay
from fairplay._records.record import Seat, TableRecord

_MOVE_COLUMNS = ("move", "player", "action", "cards", "hand", "wins", "pot", "chips")
_LEGEND = (
    "Cards are a month and G (bright), Y (animal) or T (ribbon). 'wins' is the player's chance",
    "at a showdown as it acts, given every card dealt so far. 'pot' and 'chips' follow the move.",
)


def print_walkthrough(result: Replayed) -> None:
    """Print the table; if it is invalid, up to the move at fault and then the reason."""
    record, outcome, error = result
    if record:
        rated = "rated" if record.rated else "unrated"
        ended = record.ended_at.replace(tzinfo=None).isoformat(" ", "seconds")
        say(f"Table {record.table_id}: {record.game}, {rated}, ended {ended} UTC")
        if record.play is None:
            say("Results only: the record has no moves.")
        elif isinstance(record.play, RuledPlay) and len(record.seats) <= seotda.MAX_SEATS:
            _print_rounds(record, record.play, error.move if error else None)
    say()
    if error:
        named = f" {error.table_id}" if error.table_id and not record else ""
        say(f"Invalid record{named}: {error}")
    elif record:
        _print_places(record.seats, outcome and list(outcome.chips))


def _print_rounds(record: TableRecord, play: RuledPlay, bad_move: int | None) -> None:
    rules = play.rules
    say(f"{counted(rules.chips, 'chip')} each, ante {rules.ante}, {counted(rules.rounds, 'round')}")
    for line in _LEGEND:
        say(line)
    table = seotda.Table(len(record.seats), rules)
    players = [_player(seat) for seat in record.seats]
    for events in play.rounds:
        if table.phase != "between":
            return
        table.start_round()
        say()
        say(f"Round {table.round}: {players[table.lead]} leads, and the antes make {table.pot}")
        legal = events if bad_move is None else events[: bad_move - table.move - 1]
        if legal:
            print_rows(_moves(table, legal, players), _MOVE_COLUMNS, Format.TABLE)
        if table.phase not in ("between", "over"):
            return
        for number, award in enumerate(table.awards):
            pot = "a side pot" if number else "the main pot" if table.awards[1:] else "the pot"
            say(f"{players[award.winner]} takes {pot} of {award.chips}.")
        say("Chips: " + ", ".join(f"{p} {n}" for p, n in zip(players, table.chips, strict=True)))


def _moves(table: seotda.Table, events: list[str], players: list[str]) -> Iterator[Row]:
    for text in events:
        event, phase = seotda.parse_event(text), table.phase
        seat, pot, paid = event.seat, table.pot, table.paid[event.seat]
        chips, chance = table.chips[seat], _chance(table, seat) if phase == "bet" else None
        table.apply(text)
        # The table itself may have paid out the pot already, so count from the payment.
        spent = table.paid[seat] - paid
        cards = event.cards if phase == "rematch" else table.cards(seat)
        yield {
            "move": table.move,
            "player": players[seat],
            "action": _action(event, phase, spent) + (", all in" if spent == chips > 0 else ""),
            "cards": seotda.format_cards(cards),
            "hand": _hand(cards),
            "wins": None if chance is None else _percent(chance).rjust(4),
            "pot": pot + spent,
            "chips": chips - spent,
        }


def _chance(table: seotda.Table, seat: int) -> Fraction:
    rivals = tuple(table.cards(other) for other in table.live if other != seat)
    out = (other for other in range(table.seats) if other not in table.live)
    return _win_chance(table.cards(seat), rivals, sum(map(table.cards, out), ()))


_win_chance = lru_cache(maxsize=64)(seotda.win_chance)  # A seat often acts twice on one street.


def _percent(chance: Fraction) -> str:
    """Only what is certain is shown as 0% or 100%."""
    return f"{min(max(round(chance * 100), chance > 0), 100 - (chance < 1)):d}%"


def _action(event: seotda.Event, phase: str, spent: int) -> str:
    cards = seotda.format_cards(event.cards)
    return {
        "deal": {"deal": "is dealt", "third": f"gets {cards}"}.get(phase, "is dealt a rematch"),
        "show": f"shows {cards}",
        "check": "checks",
        "call": f"calls {spent}" if spent else "calls",
        "raise": f"raises to {event.amount}",
        "die": "dies",
        "quit": "quits",
    }[event.verb]


def _hand(cards: tuple[seotda.Card, ...]) -> str:
    hand = seotda.hand_of(cards)
    return " + ".join((f"{hand.name} ({hand.korean})", *hand.specials))


def _player(seat: Seat) -> str:
    return f"{seat.account} ({seat.name})" if seat.name else seat.account


def _print_places(seats: tuple[Seat, ...], chips: list[int | None] | None) -> None:
    rows = [
        {"place": seat.rank, "seat": at, "player": _player(seat), "chips": chips and chips[at]}
        for at, seat in sorted(enumerate(seats), key=lambda pair: pair[1].rank or 0)
    ]
    print_rows(rows, ("place", "seat", "player", *(["chips"] if chips else [])), Format.TABLE)
