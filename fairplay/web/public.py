"""This module serves the routes that need no token: the health check and the API's
documentation."""

from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.openapi.docs import get_swagger_ui_html

from fairplay.moderation.operations.health import ProblemKind, ToldProblem, read_health
from fairplay.web.context import Now, TheWorkspace

router = APIRouter()

_MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "png": "image/png"}


@dataclass(frozen=True, slots=True)
class Health:
    """`problems` is empty when all is well. `stale` is also true before the first good scan."""

    last_good_scan_at: datetime | None
    last_good_scan_age_seconds: float | None
    last_scan_failed: bool
    stale: bool
    problems: list[ToldProblem]


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", tags=["health"])
def health(workspace: TheWorkspace, now: Now) -> Health:
    """Answers 200 whenever the database answers. Monitor `problems` as well as the status."""
    found = read_health(workspace, now)
    at = found.last_good_scan_at
    return Health(
        at,
        max((now - at).total_seconds(), 0) if at else None,
        found.has(ProblemKind.SCAN_FAILED),
        found.has(ProblemKind.SCAN_STALE, ProblemKind.NEVER_SCANNED),
        [problem.told() for problem in found.problems],
    )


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
