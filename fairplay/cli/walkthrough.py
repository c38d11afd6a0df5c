"""This module prints one table move by move, for a person to read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import seotda
from fairplay.cli.output import Format, Row, counted, print_rows, say
from fairplay.core.messages.catalog import render
from fairplay.records.checking import Replayed
from fairplay.records.play import Play, ReplayResult, RuledPlay
from fairplay.records.record import Seat, TableRecord
from fairplay.records.summary import title_of_discrepancy
from fairplay.replay.calling import DEFAULT_CALL_MODEL, CallModel
from fairplay.replay.chances import Chance, chance_of
from fairplay.replay.positions import SeatState, faces_of
from fairplay.replay.readings import read_play, read_transfers
from fairplay.replay.steps import BETTING, Round, Step, step_through

_MOVE_COLUMNS = ("move", "player", "action", "cards", "hand", "wins", "cost", "pot", "chips")
_LEGEND = (
    "Cards are a month and G (bright), Y (animal) or T (ribbon). 'wins' is the player's chance",
    "at a showdown as it acts, given every card dealt so far. 'cost' is the expected chips that",
    "the move gave away, given the same cards. 'pot' and 'chips' are as they stand after the move.",
)
_ABSENCES = {"quit": "has quit", "sits_out": "sits out", "out_of_chips": "is out of chips"}


def print_walkthrough(result: Replayed, calls: CallModel | None = None) -> None:
    """Print the table. An invalid table is printed up to the faulty move, followed by the reason.

    ``calls`` is the site's own call model, if it is known.
    """
    record, outcome, error = result
    if record:
        kind = ("rated" if record.rated else "unrated") + (", cash" if record.cash else "")
        ended = record.ended_at.replace(tzinfo=None).isoformat(" ", "seconds")
        say(f"Table {record.table_id}: {record.game}, {kind}, ended {ended} UTC")
        if record.play is None:
            say("Results only: the record has no moves.")
        else:
            _print_rounds(record, record.play, calls or DEFAULT_CALL_MODEL)
    say()
    if error:
        named = f" {error.table_id}" if error.table_id and not record else ""
        say(f"Invalid record{named}: {error}")
    elif record:
        _print_places(record.seats, outcome)


def _print_rounds(record: TableRecord, play: Play, calls: CallModel) -> None:
    if isinstance(play, RuledPlay):
        rules, rounds = play.rules, counted(play.rules.rounds, "round")
        say(f"{counted(rules.chips, 'chip')} each, ante {rules.ante}, {rounds}")
    else:
        say(f"{counted(len(play.rounds), 'round')}, as the site logged them")
    for line in _LEGEND:
        say(line)
    players = [_player(seat) for seat in record.seats]
    costs = _costs_by_move(play, len(players), calls)
    with suppress(seotda.SeotdaError):  # The caller prints the record's error.
        for played in step_through(play, len(players)):
            say()
            for line in _opening(played, players):
                say(line)
            if played.steps:
                rows = (_row(played, step, players, costs.get(step.move)) for step in played.steps)
                print_rows(rows, _MOVE_COLUMNS, Format.TABLE, decimals=1)
            for line in _closing(played, players):
                say(line)


def _costs_by_move(play: Play, seats: int, calls: CallModel) -> dict[int, float]:
    """Return the cost of each move that gave chips away. An invalid table has no costs."""
    try:
        situations, _ = read_play(play, seats)
    except seotda.SeotdaError:
        return {}
    costs = read_transfers(situations, calls).cost.round(1).tolist()
    by_move = zip(situations.move.tolist(), costs, strict=True)
    return {move: cost for move, cost in by_move if cost > 0}


def _opening(played: Round, players: Sequence[str]) -> Iterator[str]:
    """Yield the lines that introduce a round."""
    logged, start = played.logged, played.start
    if logged:
        opening_bet = f", opening bet {logged.opening_bet}" if logged.opening_bet else ""
        yield f"Round {played.number}: {logged.variant}{opening_bet}"
        yield f"Stacks: {_chips(players, logged.stacks)}"
    else:
        lead = players[played.lead or 0]
        yield f"Round {played.number}: {lead} leads, and the antes make {start.pot}"
    # Where a log breaks off, a seat may only seem to sit out, so no absence is printed.
    for player, place in zip(players, start.places, strict=True) if played.end else ():
        if place.presence in _ABSENCES:
            yield f"{player} {_ABSENCES[place.presence]}."


def _closing(played: Round, players: Sequence[str]) -> Iterator[str]:
    """Yield the lines that say how a round ended, and who took its pots."""
    if played.end is None:
        return
    for step in played.steps:
        for special in step.specials:
            does = "voids" if special.voids else "wins"
            who = players[special.seat]
            yield f"Move {step.move}: the {special.name} of {who} {does} the showdown."
        for player, was, now in zip(players, step.before.places, step.after.places, strict=True):
            if now.presence == "not_in_rematch" != was.presence:
                yield f"Move {step.move}: {player} is not in the rematch."
    if played.paid_by_us:
        yield "The log names no winner, so the pot is paid by our rules."
    payouts = [payout for step in played.steps for payout in step.payouts]
    has_sides = any(payout.kind == "side_pot" for payout in payouts)
    for payout in payouts:
        who, taken = players[payout.seat], payout.chips
        if payout.kind == "uncalled":
            yield f"{who} gets back {taken} that nobody called."
        elif played.logged:
            yield f"{who} wins {taken}."
        else:
            pot = "the main pot" if has_sides else "the pot"
            yield f"{who} takes {'a side pot' if payout.kind == 'side_pot' else pot} of {taken}."
    for found in played.discrepancies:
        yield f"Discrepancy: {render(title_of_discrepancy(found))}."
    chips = [
        place.chips if played.has_stack(seat) else None
        for seat, place in enumerate(played.end.places)
    ]
    yield f"Chips: {_chips(players, chips)}"


def _chips(players: Sequence[str], chips: Sequence[int | None]) -> str:
    return ", ".join(f"{p} {n}" for p, n in zip(players, chips, strict=True) if n is not None)


def _row(played: Round, step: Step, players: Sequence[str], cost: float | None) -> Row:
    # The row shows the move alone. If the move ends the round, the closing lines pay the pot.
    paid_out = () if step.verb == "win" else step.payouts
    row = {
        "move": step.move,
        "action": _action(step, players),
        "pot": step.after.pot + sum(payout.chips for payout in paid_out),
    }
    if step.seat is None:
        return row
    place = step.after.places[step.seat]
    sight = step.before.all_known(step.seat) if step.verb in BETTING and played.known else None
    chance = sight and chance_of(*sight)
    return row | {
        "player": players[step.seat],
        "cards": " ".join(faces_of(place.cards)),
        "hand": _hand(place, step.after.variant),
        "wins": _percent(chance) if chance else None,
        "cost": cost,
        "chips": place.chips - sum(each.chips for each in paid_out if each.seat == step.seat),
    }


def _percent(chance: Chance) -> str:
    """Format a chance. Only what is certain is shown as 0% or 100%."""
    value = chance.value
    percent = f"{min(max(round(value * 100), value > 0), 100 - (value < 1)):d}%"
    return percent.rjust(4) if chance.exact else f"about {percent}"


def _action(step: Step, players: Sequence[str]) -> str:
    cards, spent, amount = " ".join(faces_of(step.cards)), step.spent, step.amount
    if step.verb == "deal" and step.adds_cards:
        action = f"gets {cards}"
    else:
        action = {
            "ante": f"antes {spent}",
            "deal": "is dealt a rematch" if step.after.rematches else "is dealt",
            "show": f"shows {cards}",
            "pick": f"picks {cards}",
            "check": "checks",
            "call": f"calls {spent}" if spent else "calls",
            "raise": f"raises to {amount}",
            "die": "dies",
            "timeout": "times out",
            "quit": "quits",
            "rematch": "rematch",
            "rejoin": f"rejoins for {spent}",
            "win": f"takes {amount}",
            "rake": f"rake of {amount}",
            "pay": f"pays {players[step.to or 0]} {amount}",
        }[step.verb]
    word, all_in = f" ({step.word})" if step.word else "", ", all in" if step.all_in else ""
    return action + word + all_in + ("" if step.seconds is None else f", after {step.seconds:g} s")


def _hand(place: SeatState, variant: seotda.Variant) -> str | None:
    hand = place.hand(variant)
    return " + ".join((f"{hand.name} ({hand.korean})", *hand.specials)) if hand else None


def _player(seat: Seat) -> str:
    return f"{seat.account} ({seat.name})" if seat.name else seat.account


def _print_places(seats: tuple[Seat, ...], outcome: ReplayResult | None) -> None:
    counts = {"chips": outcome.chips} if outcome else {}
    if outcome and outcome.net:
        counts["net"] = outcome.net
    rows = [
        {"place": seat.rank, "seat": at, "player": _player(seat)}
        | {name: by_seat[at] for name, by_seat in counts.items()}
        for at, seat in sorted(enumerate(seats), key=lambda pair: pair[1].rank or 0)
    ]
    print_rows(rows, ("place", "seat", "player", *counts), Format.TABLE)
    if outcome and outcome.unpaid:
        say(f"Unpaid: {counted(outcome.unpaid, 'chip')} left in the pot.")
    if outcome and outcome.discrepancies:
        rounds = ", ".join(dict.fromkeys(str(found.round) for found in outcome.discrepancies))
        say(f"Rounds with a discrepancy: {rounds}.")
