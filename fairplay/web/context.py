"""What a route may ask for by annotation. Each is async, which spares it a thread."""

from datetime import UTC, datetime
from typing import Annotated, TypeAlias

from fastapi import Depends, Request

from fairplay.store.workspace import Workspace


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


async def _now() -> datetime:
    return datetime.now(UTC)


TheWorkspace: TypeAlias = Annotated[Workspace, Depends(_workspace)]
Now: TypeAlias = Annotated[datetime, Depends(_now)]
