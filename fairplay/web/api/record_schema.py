"""This module describes the body of `POST /tables` for the OpenAPI document."""

from typing import Any

from fairplay.records.schema import RECORD_FORMS
from fairplay.web.schemas import reference_to

_EXAMPLE = {
    "table_id": "c1",
    "ended_at": "2026-03-01T21:05:00+09:00",
    "cash": True,
    "seats": [{"account": "mina"}, {"account": "joon"}],
    "rounds": [
        {
            "variant": "two-card",
            "stacks": [9000, 4000],
            "events": [
                *("0 ante 100", "1 ante 100", "0 deal 2Y 6T", "1 deal 4Y 4T"),
                *("0 bet 300", "1 call 300", "rake 40", "1 win 760"),
            ],
        }
    ],
}
_RECORDS = {"type": "array", "items": {"anyOf": list(map(reference_to, RECORD_FORMS))}}
# Only one media type is listed. The generator openapi-python-client warns about JSON Lines, and
# with any second type beside an array it writes a client that raises TypeError.
RECORDS_BODY: dict[str, Any] = {
    "required": True,
    "description": "An array of records, or JSON Lines with a record on each line. Either may be"
    " packed with gzip. The format is told from the content, whatever its `Content-Type`.",
    "content": {"application/json": {"schema": _RECORDS, "example": [_EXAMPLE]}},
}
