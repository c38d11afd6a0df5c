"""This module parses the events of a log, such as ``"0 ante 500"``, ``"2 하프 1500 @3.2"`` and
``"rake 100"``.
"""

import re
import unicodedata
from contextlib import suppress
from functools import partial
from typing import Final, NamedTuple, TypeAlias

from seotda._cards import DECK, Card, mask_of, parse_cards
from seotda._errors import NotationError
from seotda._notation import VERBS, EventCodes, distinct_mask

# A verb's code is its index in these two lists together. The verbs without a seat come last.
LOGGED_VERBS: Final = (*VERBS, "ante", "bet", "put", "pick", "win", "rejoin", "pay")
LOGGED_VERBS_OF_NO_SEAT: Final = ("rake", "rematch")
ANTE, BET, PUT, PICK, WIN, REJOIN, PAY, RAKE, REMATCH = range(len(VERBS), len(LOGGED_VERBS) + 2)
WHAT_IS_OWED: Final = -1  # This stands for the amount of a call that gives no amount.

_KOREAN_VERBS = {"체크": "check", "콜": "call", "다이": "die"}
_KOREAN_VERBS |= dict.fromkeys(("삥", "따당", "쿼터", "하프", "풀", "올인"), "put")

_NUMBER, _CARD = "0|[1-9][0-9]{0,17}", r"[^\s@\ud800-\udfff]{1,20}"
_AMOUNT = f" (?P<amount>{_NUMBER})", "a whole number of chips"
_FORMS = {
    **dict.fromkeys(("check", "die", "timeout", "quit", "rematch"), ("", "nothing more")),
    **dict.fromkeys(("ante", "bet", "put", "raise", "win", "rejoin", "rake"), _AMOUNT),
    "call": (f"(?:{_AMOUNT[0]})?", "a whole number of chips, or nothing"),
    "pay": (f" (?P<to>{_NUMBER}){_AMOUNT[0]}", "a seat and a whole number of chips"),
    "deal": (f" (?P<cards>{_CARD}(?: {_CARD}){{0,47}})", "one card or more"),
    "show": (f" (?P<cards>{_CARD})", "one card"),
    "pick": (f" (?P<cards>{_CARD} {_CARD})", "two cards"),
}
_ARGUMENTS = {verb: re.compile(pattern) for verb, (pattern, _) in _FORMS.items()}
_SECONDS = r"[0-9]{1,9}(?:\.[0-9]{1,20})?"
_MOST_CHARACTERS = 2000  # No event is longer than this.
_TIMED_EVENT = re.compile(rf"([^@]+) @{_SECONDS}")
_EVENT = re.compile(
    rf"(?:(?P<seat>{_NUMBER}) )?(?P<verb>[^\s@]+)(?P<rest>.*?)"
    rf"(?: @(?P<seconds>{_SECONDS}))?"
)


class LoggedEvent(NamedTuple):
    """One event of a log. None stands for a value that the event does not give, and for an unknown
    card.

    The verb ``put`` stands for a site's own word for an amount, such as 하프. It is a raise if it
    exceeds the current bet, and a call otherwise. ``to`` is the seat that receives a ``pay``.
    """

    seat: int | None
    verb: str
    amount: int | None = None
    cards: tuple[Card | None, ...] = ()
    to: int | None = None
    seconds: float | None = None


def parse_logged_event(text: str, *, any_cards: bool = False) -> LoggedEvent:
    """Parse an event strictly. With ``any_cards``, a card from another deck counts as unknown.

    >>> parse_logged_event("1 콜 500 @14.8")
    LoggedEvent(seat=1, verb='call', amount=500, cards=(), to=None, seconds=14.8)
    """
    is_short_text = isinstance(text, str) and len(text) <= _MOST_CHARACTERS
    match = _EVENT.fullmatch(unicodedata.normalize("NFC", text)) if is_short_text else None
    if match is None:
        raise NotationError(
            f"{text!r:.60} is not an event, such as '0 bet 500'", code="logged_event"
        )
    word, seat, seconds = match["verb"], match["seat"], match["seconds"]
    verb = _KOREAN_VERBS.get(word, word)
    if verb not in _FORMS or word == "put":
        known = ", ".join(name for name in _FORMS if name != "put")
        raise NotationError(
            f"{text!r:.60} has the unknown verb {word!r:.20}; the verbs: {known}",
            code="logged_verb",
        )
    if (seat is None) != (verb in LOGGED_VERBS_OF_NO_SEAT):
        before = "no seat" if seat else "a seat's number"
        raise _malformed(text, f"{word} takes {before} before it")
    arguments = _ARGUMENTS[verb].fullmatch(match["rest"])
    if arguments is None:
        if "@" in match["rest"]:
            raise _malformed(text, "a time comes last, as in ' @14.8'")
        raise _malformed(text, f"{word} takes {_FORMS[verb][1]}")
    given = arguments.groupdict()
    cards = tuple(
        None if card == "?" or (any_cards and card not in DECK) else parse_cards(card)[0]
        for card in given.get("cards", "").split()
    )
    amount, to = (int(given[name]) if given.get(name) else None for name in ("amount", "to"))
    return LoggedEvent(
        int(seat) if seat else None, verb, amount, cards, to, float(seconds) if seconds else None
    )


def _malformed(text: str, why: str) -> NotationError:
    return NotationError(f"{text!r:.60} is malformed: {why}", code="logged_event")


# A coded event is the seat, the verb, and two arguments. For an event with cards, the arguments are
# the cards' bit mask and the number of unknown cards. For any other event, they are the amount and
# the seat that is paid.
Coded: TypeAlias = tuple[int, int, int, int]
_CODE_OF = {verb: code for code, verb in enumerate(LOGGED_VERBS + LOGGED_VERBS_OF_NO_SEAT)}


def _encode(any_cards: bool, text: str) -> Coded:
    # Think times make nearly every event's text new, so an event is looked up without its time.
    is_short_text = isinstance(text, str) and len(text) <= _MOST_CHARACTERS
    if is_short_text and (timed := _TIMED_EVENT.fullmatch(text)):
        with suppress(NotationError):  # The error below quotes the whole event.
            return (UNCHECKED_CODES if any_cards else LOGGED_CODES)[timed[1]]
    seat, verb, amount, cards, to, _ = parse_logged_event(text, any_cards=any_cards)
    if not cards:
        return seat or 0, _CODE_OF[verb], WHAT_IS_OWED if amount is None else amount, to or 0
    known = [card for card in cards if card is not None]
    mask = mask_of(known) if any_cards else distinct_mask(text, known)
    return seat or 0, _CODE_OF[verb], mask, len(cards) - mask.bit_count()


LOGGED_CODES: EventCodes[Coded] = EventCodes(partial(_encode, False))
UNCHECKED_CODES: EventCodes[Coded] = EventCodes(partial(_encode, True))
