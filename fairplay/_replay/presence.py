"""Who is in a round at each move, and why the others are not."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import seotda
from fairplay._replay.positions import Presence

_IN_THE_HAND = ("deal", "check", "call", "bet", "put", "raise", "die", "timeout")


def presence_under_rules(table: seotda.Table) -> list[Presence]:
    def is_left_out(seat: int) -> bool:
        is_in = table.holding(seat) or seat in table.waiting
        return table.rematches > 0 and seat in table.live and not is_in

    return [
        "not_in_rematch" if is_left_out(seat) else table.presence(seat)
        for seat in range(table.seats)
    ]


class LoggedPresence:
    """The engine learns who is in only as cards are dealt. This has read the round to its end."""

    def __init__(self, logged: seotda.LoggedRound) -> None:
        self._stacks = logged.stacks
        self._players = _players_by_deck(logged.events)

    def after(
        self, table: seotda.LoggedTable, was: Sequence[Presence], leaver: int | None = None
    ) -> list[Presence]:
        """``leaver`` is the seat that has just died, timed out or quit."""
        players = self._players[table.rematches]
        presence: list[Presence] = []
        for seat, stack in enumerate(self._stacks):
            now: Presence = table.presence(seat)
            before = was[seat] if was else now
            if now == "quit" or stack is None:
                pass
            elif players and seat not in players:
                if not table.rematches:
                    now = "sits_out" if stack else "out_of_chips"
                else:
                    now = "not_in_rematch" if before == "live" else before
            elif seat == leaver:
                now = "died" if before == "live" else before
            elif now != "live" and not table.holding(seat):
                now = before  # Its cards are still to come.
            presence.append(now)
        return presence


def _players_by_deck(events: Iterable[str]) -> list[set[int | None]]:
    """The seats that play each deck of the round. Empty for one whose deal was not logged."""
    decks: list[list[tuple[int | None, str]]] = [[]]
    with suppress(seotda.NotationError):  # The replay stops there too.
        for text in events:
            seat, verb, *_ = seotda.parse_logged_event(text, any_cards=True)
            if verb == "rematch":
                decks.append([])
            elif verb in _IN_THE_HAND:
                decks[-1].append((seat, verb))
    return [
        {seat for seat, _ in deck} if any(verb == "deal" for _, verb in deck) else set()
        for deck in decks
    ]
