"""This module parses the rule book's events, such as ``"0 deal 3G 7Y"`` and ``"1 raise 4"``."""

import re
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple, TypeVar

from seotda._cards import Card, mask_of, parse_cards
from seotda._errors import NotationError

# The betting actions come first: these numbers are also the `action` of a decision row.
VERBS: Final = ("die", "check", "call", "raise", "quit", "timeout", "deal", "show")
DIE, CHECK, CALL, RAISE, QUIT, TIMEOUT, DEAL, SHOW = range(len(VERBS))

_EVENT = re.compile(
    r"(?P<seat>0|[1-9][0-9]{0,17}) (?:(?P<bare>die|check|call|quit)"
    r"|raise (?P<amount>0|[1-9][0-9]{0,17})|deal (?P<dealt>\w+(?: \w+)?)|show (?P<shown>\w+))",
    re.ASCII,
)
_FORMS = "'deal CARD [CARD]', 'show CARD', 'check', 'call', 'raise N', 'die' or 'quit'"


class Event(NamedTuple):
    """One event. ``amount`` belongs to a raise, and ``cards`` to a deal or a show."""

    seat: int
    verb: str
    amount: int = 0
    cards: tuple[Card, ...] = ()


def parse_event(text: str) -> Event:
    """Read an event strictly: exact case, single spaces, plain ASCII numbers.

    >>> parse_event("1 raise 4")
    Event(seat=1, verb='raise', amount=4, cards=())
    """
    match = _EVENT.fullmatch(text) if isinstance(text, str) else None
    if match is None:
        raise NotationError(
            f"{text!r:.60} is not a seat number followed by {_FORMS}", code="unknown_verb"
        )
    seat = int(match["seat"])
    if match["bare"]:
        return Event(seat, match["bare"])
    if match["amount"]:
        return Event(seat, "raise", int(match["amount"]))
    verb = "deal" if match["dealt"] else "show"
    return Event(seat, verb, cards=parse_cards(match["dealt"] or match["shown"]))


_Coded = TypeVar("_Coded")
_CACHE_SIZE = 50_000  # This holds every deal and show, and the amounts that a site repeats.


class EventCodes(dict[str, _Coded]):
    """This cache maps the text of events to small integers. The same few thousand texts recur, so
    each is parsed once.
    """

    def __init__(self, encode: Callable[[str], _Coded]) -> None:
        self._encode = encode

    def __missing__(self, text: str) -> _Coded:
        coded = self._encode(text)
        if len(self) >= _CACHE_SIZE:
            self.clear()
        self[text] = coded
        return coded


def distinct_mask(text: str, cards: Sequence[Card]) -> int:
    """Return the bit mask of an event's cards, or raise `NotationError` if a card is repeated."""
    if len(set(cards)) < len(cards):
        raise NotationError(f"{text!r} deals one card twice", code="card_twice")
    return mask_of(cards)


def _encode(text: str) -> tuple[int, int, int]:
    """Return an event's seat, its verb, and its amount or the bit mask of its cards."""
    seat, verb, amount, cards = parse_event(text)
    return seat, VERBS.index(verb), amount or distinct_mask(text, cards)


EVENT_CODES = EventCodes(_encode)
