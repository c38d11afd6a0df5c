"""What needs no token: the health check, and the API's documentation."""

from importlib.resources import files
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.openapi.docs import get_swagger_ui_html

from fairplay._moderation.scans import Health, read_health
from fairplay._web.context import Now, TheDesk

router = APIRouter()

_MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "png": "image/png"}


@router.get("/healthz", tags=["health"])
def health(desk: TheDesk, now: Now) -> Health:
    """200 whenever the database answers. Watch `stale` and `last_scan_failed` as well."""
    return read_health(desk, now)


@router.get("/docs", include_in_schema=False)
async def documentation() -> Response:
    return get_swagger_ui_html(
        title="Fairplay API",
        openapi_url="openapi.json",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="docs/favicon-32x32.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


@router.get("/docs/{name}", include_in_schema=False)
def documentation_asset(
    name: Literal["swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png"],
) -> Response:
    content = files("fastapi_swagger.resources").joinpath(name).read_bytes()
    media_type = _MEDIA_TYPES[name.rpartition(".")[2]]
    return Response(content, headers={"Cache-Control": "max-age=86400"}, media_type=media_type)
