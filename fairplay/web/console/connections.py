"""This module defines the search for an address or a device, and draws an account's connections."""

from typing import Annotated, NamedTuple

from fastapi import Form, Request, Response

from fairplay.moderation.refusals import InvalidError
from fairplay.moderation.views.connections import (
    ConnectedAccount,
    Connections,
    TraceKind,
    search_alias,
    search_raw_value,
)
from fairplay.records.limits import MAX_LABEL_CHARACTERS
from fairplay.web.api.inputs import QueryText
from fairplay.web.console.guard import ADMIN, READ, User, guarded_router
from fairplay.web.console.links import url
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()

_MOST_DRAWN = 8  # The drawing shows at most this many accounts. The list below it has them all.
_ROW_HEIGHT = 40  # In the drawing's units.


@router.get("/connections", openapi_extra=READ)
def show_search(
    request: Request, workspace: TheWorkspace, by: User, alias: QueryText = None
) -> Response:
    found = search_alias(workspace, alias, by=by) if alias else None
    return page(request, "connections", found=found)


@router.post("/connections", openapi_extra=ADMIN)
def search_origin(
    request: Request,
    kind: Annotated[TraceKind, Form()],
    value: Annotated[str, Form(min_length=1, max_length=MAX_LABEL_CHARACTERS)],
    workspace: TheWorkspace,
    by: User,
    now: Now,
) -> Response:
    """Answer a search by raw value. The value is sent in the form's body, and is not shown."""
    back = url("/connections")
    try:
        found = search_raw_value(workspace, kind, value, by=by, now=now)
    except InvalidError as error:
        return page(request, "connections", error.status, found=None, refusal=error.said, back=back)
    return page(request, "connections", found=found, back=back)


class Fan(NamedTuple):
    """A drawing with one account on the left, and a line to each connected account on the right."""

    height: int
    rows: list[tuple[int, ConnectedAccount, list[TraceKind]]]  # Each has its y coordinate first.


def draw_connections(connections: Connections) -> Fan:
    """Lay out the closest connections, each with what it shares: identity, device or address."""
    rows = [
        (
            _ROW_HEIGHT * row + _ROW_HEIGHT // 2,
            item,
            list(dict.fromkeys(trace.kind for trace in item.shared)),
        )
        for row, item in enumerate(connections.items[:_MOST_DRAWN])
    ]
    return Fan(_ROW_HEIGHT * len(rows), rows)
