"""What many reasons have in common: the cause of a refusal or of a warning.

A cause is read from the reason's text, so rows that any release quarantined have one.
"""

import re
from functools import lru_cache

CONFLICT = "conflict"  # Also how such a reason starts.
FUTURE = "ended_at is more than a day in the future; check the date, and the site's clock"

# Refusals that the rule book would also give a faithful log of another house's game.
HOUSE_RULES = frozenset((
    *("out_of_turn", "card_count", "showing", "out_of_place", "passing", "raise_size"),
    *("unknown_verb", "seat_count", "round_count", "cut_short", "rank", "final_chips", "rules"),
    "game",
))  # fmt: skip

# A reason may quote anything. These leave no room for a quotation to pass for our own words.
# A long one is cut short, at 50 or 60 characters.
_QUOTE = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|['"].{46}\.{3}|['"].{59}|[^\s'"]+)"""
_CARDS, _TIME = r"\d+[GYT](?: \d+[GYT])*", "(?:started|ended)_at"
_BET = r"seat \d+ may not (?:die|check|call|raise|quit)"
_FIELD = r"(?:a |rules\.)?\w+"

# The first that matches the start of a reason names its cause.
_REFUSALS = (
    (CONFLICT, f"{CONFLICT}: "),
    # The rule book.
    ("card_twice", f"{_CARDS} is dealt a second time|{_QUOTE} deals one card twice"),
    ("card_not_held", rf"seat \d+ (?:shows|picks) {_CARDS} but does not hold it"),
    ("unknown_card", f"{_QUOTE} is not one of the 20 cards"),
    ("unknown_verb", f"{_QUOTE} is not a seat number followed by"),
    ("round_count", r"round \d+ starts;|the record ends too soon"),
    ("out_of_turn", rf"{_BET} now; expected seat \d+ to (?:die|check|call)"),
    ("showing", rf"(?:{_BET} now|seat \d+ is dealt {_CARDS}); expected seat [\d or]+ to show"),
    ("showing", rf"seat \d+ shows {_CARDS};"),
    ("card_count", rf"seat \d+ is dealt {_CARDS}; expected a (?:rematch )?deal"),
    ("card_count", rf"(?:{_BET} now|round \d+ ends too soon); expected a deal"),
    ("out_of_place", rf"{_BET} now;|seat \d+ is dealt {_CARDS};"),
    ("passing", f"{_BET} (?:as|after) a street's first action"),
    ("raise_size", rf"{_BET} to \d+;"),
    ("cut_short", r"round \d+ ends too soon"),
    ("seat_count", r"Seotda has \d+ to \d+ seats"),
    ("rank", rf"seat \d+ has rank {_QUOTE}, but"),
    ("final_chips", rf"seat \d+ has final_chips {_QUOTE}, but"),
    ("rules", r"rules\.\w+ must be|rules and rounds come together, but rules is missing"),
    ("game", "only 'seotda' has rules and rounds"),
    # Logged rounds.
    ("logged_verb", f"{_QUOTE} has the unknown verb"),
    ("logged_event", f"{_QUOTE} is (?:not an event|malformed: )|.{{1,60}} is not text$"),
    ("too_many_cards", r"seat \d+ is dealt \d+ cards, but"),
    ("no_stack", r"seat \d+ has no stack"),
    ("not_in_round", r"seat \d+ bets, but is not in the round"),
    ("overspent", r"seat \d+ pays \d+, but has only"),
    ("low_raise", r"seat \d+ raises to \d+, which does not top"),
    ("overdrawn", r"(?:seat \d+|the rake) takes \d+ from a pot"),
    ("stacks", r"(?:round \d+ has )?\d+ stacks for|(?:a stack|stacks) (?:must be|is missing)"),
    ("variant", "variant (?:must be|is missing)"),
    ("mixed_forms", r"logged rounds take no rules|round \d+ must be an object"),
    # A log in a site's database.
    ("stacks", r"stack is \d+ here, but|stack_after needs"),
    ("step_twice", "the step is given twice"),
    ("logged_event", f"{_QUOTE} (?:takes no amount|has no seat|has cards), "),
    ("seat_numbers", "seats must be numbered|the seats query gives|(?:to_)?seat must be a seat"),
    ("too_large", "the moves query gives over"),
    # Any record.
    ("too_large", "the record is over|a table may have at most|the JSON (?:is nested|holds a num)"),
    ("too_large", r"logged rounds have \d+ to \d+ seats|more than 10\^18|\w+ is longer than"),
    ("encoding", r"(?:the line|\w+) is in an unknown encoding|\w+ holds a NUL"),
    ("not_json", "not valid JSON|a record must be a JSON object"),
    ("bad_row", "the row has more cells|a quote in the row"),
    ("rows_disagree", r"\w+ is .* here, but .* in (?:the table's first|an earlier) row"),
    ("seated_twice", "account .* has two seats at the table"),
    ("too_few_seats", "a table needs two or more seats"),
    ("future", FUTURE),
    ("time", f"{_TIME} (?!is missing$)"),
    ("no_result", "rank is missing|a score must be|the score of |the winner .* did not play"),
    ("missing_field", f"{_FIELD} is missing|rules and rounds come together"),
    ("wrong_value", f"{_FIELD} must be"),
)
_WARNINGS = (
    ("unread_ip", "the ip of "),
    ("late_start", "started_at is later than ended_at"),
    ("ignored_rule", "rules has "),
    ("ignored_chips", "chips on a seat is ignored"),
    ("ignored_cash", "cash is ignored"),
    ("ignored_key", "a round has "),
)
# Where the fault is, ahead of what it is: a seat, a round, or a row of a site's database.
_SQL_ROW = f"the moves query(?:, (?:round|step) {_QUOTE}){{0,2}}"
_PLACE = re.compile(rf"^(?:(?:(?:seat|round) \d+|{_SQL_ROW}): )+")
_PARTICULARS = re.compile(r"""(?<!\w)(['"])(?:\\.|(?!\1).)*\1?|\d+[GYT]?""", re.DOTALL)


def refusal_cause(reason: str) -> str:
    """A name, or else the reason without its particulars.

    >>> refusal_cause("seat 1 may not check now; expected seat 0 to die, call or quit")
    'out_of_turn'
    >>> refusal_cause("seat 3 juggles 'knives'")
    'seat … juggles …'
    """
    return _named(reason, refused=True)


def warning_cause(warning: str) -> str:
    return _named(warning, refused=False)


@lru_cache(maxsize=4096)
def _named(text: str, *, refused: bool) -> str:
    text = _PLACE.sub("", text)
    for cause, pattern in _REFUSALS if refused else _WARNINGS:
        if re.match(pattern, text, re.DOTALL):
            return cause
    return _PARTICULARS.sub("…", text)[:200]
