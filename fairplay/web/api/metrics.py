"""This module defines the route that Prometheus scrapes."""

from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import choose_encoder

from fairplay.moderation.access.roles import Permission
from fairplay.moderation.operations import metrics
from fairplay.web.api.guard import Caller, guarded_router, needs
from fairplay.web.context import Now, TheWorkspace

router = guarded_router("health")


@dataclass(frozen=True, slots=True)
class _Collected:
    gauges: list[GaugeMetricFamily]

    def collect(self) -> list[GaugeMetricFamily]:
        return self.gauges


@router.get(
    "/metrics", openapi_extra=needs(Permission.READ_CASES), response_class=PlainTextResponse
)
def read_metrics(request: Request, workspace: TheWorkspace, by: Caller, now: Now) -> Response:
    """Give the gauges of problems, scans, imports and the backlog, in Prometheus's format."""
    encode, media_type = choose_encoder(request.headers.get("accept", ""))
    gauges = _Collected(metrics.read_metrics(workspace, by=by, now=now))
    return Response(encode(gauges), media_type=media_type)
