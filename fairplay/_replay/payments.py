"""Who paid whom at a table."""

from collections.abc import Iterator

import seotda
from fairplay._records.play import Play


def payments(play: Play, round_nets: list[list[int]]) -> Iterator[tuple[int, int, float]]:
    """The giver's seat, the taker's, and chips. ``round_nets`` are from `net_by_round`.

    Each round's losers pay what its winners won, in proportion to what each lost. So the rake, and
    chips left in the pot, go to nobody. A direct payment goes to its payee.
    """
    for given, events in zip(round_nets, play.events, strict=True):
        net = list(given)
        # Elsewhere in an event, "pay" can be a card of another deck.
        direct = (text for text in events if " pay " in text and text.split(" ", 2)[1] == "pay")
        for pay in map(seotda.parse_logged_event, direct):
            assert pay.seat is not None and pay.to is not None and pay.amount is not None
            yield pay.seat, pay.to, pay.amount
            net[pay.seat] += pay.amount
            net[pay.to] -= pay.amount
        lost = {seat: -chips for seat, chips in enumerate(net) if chips < 0}
        for winner, won in enumerate(net):
            for loser, chips in lost.items() if won > 0 else ():
                yield loser, winner, won * chips / sum(lost.values())
