"""This module has the types and parsers of the console's form fields and query parameters."""

from datetime import date, datetime, time, tzinfo
from typing import Annotated, TypeAlias

from fastapi import Depends, Form, Query

from fairplay.moderation.pages import PageRequest
from fairplay.moderation.refusals import InvalidError
from fairplay.records.limits import MAX_ID_LENGTH
from fairplay.web.api.inputs import QueryNumber

_PAGE_SIZE = 50
# Dates outside this range overflow when they are converted to another time zone.
_FIRST_DAY, _LAST_DAY = date(2, 1, 1), date(9000, 1, 1)


async def _page_request(after: QueryNumber = None) -> PageRequest:
    return PageRequest(_PAGE_SIZE, after)


Paging: TypeAlias = Annotated[PageRequest, Depends(_page_request)]
QueryId: TypeAlias = Annotated[str, Query(alias="id", max_length=MAX_ID_LENGTH)]
FormText: TypeAlias = Annotated[str, Form(max_length=10_000)]
FormIds: TypeAlias = Annotated[list[str], Form(default_factory=list, max_length=50)]


def lines_of(text: str) -> list[str]:
    """Split text into ids, one on each line. An id may itself contain spaces and commas."""
    return [line.strip() for line in text.splitlines() if line.strip()]


def start_of(day: str, zone: tzinfo, refusal: str) -> datetime:
    """Return the start of a date field's day, or raise the refusal that ``refusal`` names."""
    try:
        given = date.fromisoformat(day)
    except ValueError:
        raise InvalidError(refusal) from None
    return datetime.combine(max(min(given, _LAST_DAY), _FIRST_DAY), time(), zone)
