"""What the console's forms and addresses may carry."""

from typing import Annotated, TypeAlias

from fastapi import Depends, Form, Query

from fairplay._moderation.pages import Window
from fairplay._records.fields import MAX_ID_LENGTH
from fairplay._web.api.inputs import QueryNumber

_PAGE_SIZE = 50


async def _window(after: QueryNumber = None) -> Window:
    return Window(_PAGE_SIZE, after)


Paging: TypeAlias = Annotated[Window, Depends(_window)]
QueryId: TypeAlias = Annotated[str, Query(alias="id", max_length=MAX_ID_LENGTH)]
FormText: TypeAlias = Annotated[str, Form(max_length=10_000)]
FormIds: TypeAlias = Annotated[list[str], Form(default_factory=list, max_length=50)]


def lines_of(text: str) -> list[str]:
    """Ids may hold spaces and commas, so a list of them has one on each line."""
    return [line.strip() for line in text.splitlines() if line.strip()]
