"""This module adds to the OpenAPI document the schemas that FastAPI cannot find by itself."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

_TEMPLATE = "#/components/schemas/{model}"


def reference_to(model: type[BaseModel]) -> dict[str, str]:
    """Return a JSON reference to a model. The model must also be passed to `add_schemas`."""
    return {"$ref": _TEMPLATE.format(model=model.__name__)}


def add_schemas(app: FastAPI, models: Sequence[type[BaseModel]]) -> None:
    describe = app.openapi

    def with_schemas() -> dict[str, Any]:
        document = describe()
        _, found = models_json_schema([(m, "validation") for m in models], ref_template=_TEMPLATE)
        document["components"]["schemas"] |= found["$defs"]
        return document

    app.openapi = with_schemas  # type: ignore[method-assign]
