"""This migration stores each quarantined record's cause, and the sheet of each derived id.

Earlier schemas stored only the English reason. The patterns below match the reasons that were
written then, and must not follow later changes of wording.
"""

import re

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

# A reason may quote any text, which must not be mistaken for the reason's own words.
# Long quotations were cut at 50 or 60 characters.
_QUOTE = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|['"].{46}\.{3}|['"].{59}|[^\s'"]+)"""
_CARDS, _TIME = r"\d+[GYT](?: \d+[GYT])*", "(?:started|ended)_at"
_BET = r"seat \d+ may not (?:die|check|call|raise|quit)"
_FIELD = r"(?:a |rules\.)?\w+"

# The first pattern that matches the start of a reason gives its cause.
_REFUSALS = (
    ("conflict", "conflict: "),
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
    ("stacks", r"stack is \d+ here, but|stack_after needs"),
    ("step_twice", "the step is given twice"),
    ("logged_event", f"{_QUOTE} (?:takes no amount|has no seat|has cards), "),
    ("seat_numbers", "seats must be numbered|the seats query gives|(?:to_)?seat must be a seat"),
    ("too_large", "the moves query gives over"),
    ("too_large", "the record is over|a table may have at most|the JSON (?:is nested|holds a num)"),
    ("too_large", r"logged rounds have \d+ to \d+ seats|more than 10\^18|\w+ is longer than"),
    ("encoding", r"(?:the line|\w+) is in an unknown encoding|\w+ holds a NUL"),
    ("not_json", "not valid JSON|a record must be a JSON object"),
    ("bad_row", "the row has more cells|a quote in the row"),
    ("rows_disagree", r"\w+ is .* here, but .* in (?:the table's first|an earlier) row"),
    ("seated_twice", "account .* has two seats at the table"),
    ("too_few_seats", "a table needs two or more seats"),
    ("future", "ended_at is more than a day in the future"),
    ("time", f"{_TIME} (?!is missing$)"),
    ("no_result", "rank is missing|a score must be|the score of |the winner .* did not play"),
    ("missing_field", f"{_FIELD} is missing|rules and rounds come together"),
    ("wrong_value", f"{_FIELD} must be"),
)
# A reason may start with the fault's location: a seat, a round, or a row of a site's database.
_SQL_ROW = f"the moves query(?:, (?:round|step) {_QUOTE}){{0,2}}"
_PLACE = re.compile(rf"^(?:(?:(?:seat|round) \d+|{_SQL_ROW}): )+")


def upgrade() -> None:
    op.add_column(
        "quarantine", sa.Column("cause", sa.Text(), nullable=False, server_default="other")
    )
    quarantine = sa.table("quarantine", sa.column("id"), sa.column("reason"), sa.column("cause"))
    connection = op.get_bind()
    rows = connection.execute(sa.select(quarantine.c.id, quarantine.c.reason))
    if causes := [{"row": row, "code": cause_of(reason)} for row, reason in rows]:
        this_row = sa.update(quarantine).where(quarantine.c.id == sa.bindparam("row"))
        connection.execute(this_row.values(cause=sa.bindparam("code")), causes)
    op.create_table(
        "sheet_sources",
        sa.Column("table_id", sa.Text(), primary_key=True),
        sa.Column("source", sa.Text(), nullable=False),
    )


def cause_of(reason: str) -> str:
    """Return the code of a reason that an earlier schema stored."""
    text = _PLACE.sub("", reason)
    matching = (cause for cause, pattern in _REFUSALS if re.match(pattern, text, re.DOTALL))
    return next(matching, "other")
