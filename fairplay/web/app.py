"""This module assembles the web application from the API's routers and the console."""

from importlib.metadata import version

from fastapi import FastAPI

from fairplay.moderation.access.token_uses import TokenUses
from fairplay.records.schema import RECORD_FORMS
from fairplay.store.database import is_sqlite
from fairplay.store.workspace import Workspace
from fairplay.web import public
from fairplay.web.admission import ReadersInTurn, Writers
from fairplay.web.api import accounts, cases, labels, metrics, periods, quarantine, records, site
from fairplay.web.console.app import create_console
from fairplay.web.console.links import CONSOLE, redirect_to, url
from fairplay.web.problems import PROBLEM_RESPONSES, ProblemDocument, answer_with_problems
from fairplay.web.request_log import RequestLog
from fairplay.web.schemas import add_schemas

API = "/api/v1"
API_ROUTERS = (
    site.router,
    cases.router,
    labels.router,
    accounts.router,
    records.router,
    periods.router,
    quarantine.router,
    metrics.router,
)


def create_app(workspace: Workspace) -> FastAPI:
    """Build the application. It starts no scans: `server.run_service` runs the schedule."""
    app = FastAPI(
        title="Fairplay",
        summary="Tables and reports in; cases for moderators; sanctions out.",
        version=version("fairplay"),
        docs_url=None,  # FastAPI's own documentation pages load scripts from another site.
        redoc_url=None,
    )
    app.state.workspace = workspace
    app.state.writers = Writers(workspace.settings.service.lock_timeout_seconds)
    app.state.token_uses = TokenUses(workspace.db)
    answer_with_problems(app)
    if is_sqlite(workspace.db):
        app.add_middleware(ReadersInTurn)
    app.add_middleware(RequestLog)
    app.include_router(public.router)
    for router in API_ROUTERS:
        app.include_router(router, prefix=API, responses=PROBLEM_RESPONSES)
    add_schemas(app, (ProblemDocument, *RECORD_FORMS))
    app.mount(CONSOLE, create_console(workspace))
    app.add_route("/", lambda request: redirect_to(url("/")), include_in_schema=False)
    return app
