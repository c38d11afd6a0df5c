"""This module defines two dependencies that a route can ask for: the workspace and the time.

They are async functions, so that FastAPI does not use a thread to call them.
"""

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
