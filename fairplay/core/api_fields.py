"""This module has the annotations that say how a dataclass appears in the HTTP API.

The API's routes return the dataclasses of the lower layers. Every field of such a class is
therefore public, unless it is annotated with `HIDDEN`.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Annotated, TypeAlias

from pydantic import ConfigDict, Field, GetPydanticSchema
from pydantic_core import core_schema

from fairplay.core.messages.catalog import Message, render
from fairplay.core.settings import SiteSettings

# The API sets this variable to the site's settings while it answers a request.
SITE: ContextVar[SiteSettings] = ContextVar("site")

# A field with this annotation appears neither in a response nor in the OpenAPI document.
HIDDEN = Field(exclude=True)
# With this configuration, OpenAPI also lists the fields that have a default as always present.
ALWAYS_PRESENT = ConfigDict(json_schema_serialization_defaults_required=True)


def _in_english(said: Message) -> str:
    return render(said, zone=SITE.get().zone)


def _in_site_language(said: Message) -> str:
    site = SITE.get()
    return render(said, site.language, site.zone)


def _rendered_by(renderer: Callable[[Message], str]) -> GetPydanticSchema:
    as_text = core_schema.plain_serializer_function_ser_schema(
        renderer, return_schema=core_schema.str_schema()
    )
    return GetPydanticSchema(lambda _type, _handler: core_schema.any_schema(serialization=as_text))


# The API gives a message for staff in English, and a message for players in the site's language.
StaffMessage: TypeAlias = Annotated[Message, _rendered_by(_in_english)]
PlayerMessage: TypeAlias = Annotated[Message, _rendered_by(_in_site_language)]
