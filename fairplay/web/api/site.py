"""This module defines the API's routes for a game server."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from fairplay.moderation.access.roles import Permission
from fairplay.moderation.cases import reports
from fairplay.moderation.decisions import appeals, feed
from fairplay.moderation.operations import voiding
from fairplay.moderation.pages import Page
from fairplay.moderation.views import findings, lobbies, tables
from fairplay.pipeline.importing.deliveries import Receipt, deliver_tables
from fairplay.store.voids import Void
from fairplay.web.api import inputs, outputs
from fairplay.web.api.guard import Caller, guarded_router, needs
from fairplay.web.api.inputs import Paging, QueryText
from fairplay.web.api.record_schema import RECORDS_BODY
from fairplay.web.api.table_output import TableOut
from fairplay.web.context import Now, TheWorkspace

router = guarded_router("game server")

_SEND, _READ = needs(Permission.SEND), needs(Permission.READ_PLAY)


async def _body(request: Request) -> bytes:
    return await request.body()


@router.post("/tables", openapi_extra=_SEND | {"requestBody": RECORDS_BODY})
def send_tables(
    body: Annotated[bytes, Depends(_body)],
    workspace: TheWorkspace,
    by: Caller,
    now: Now,
    results_fallback: bool = False,
) -> Receipt:
    """Store finished tables. A bad record is quarantined; sending one again changes nothing."""
    return deliver_tables(workspace, body, results_fallback=results_fallback, by=by, now=now)


@router.post("/voids", openapi_extra=_SEND)
def void_tables(
    request: inputs.VoidRequest, workspace: TheWorkspace, by: Caller, now: Now
) -> voiding.VoidReceipt:
    """Take cancelled tables out of ratings and evidence. A void may arrive before its table."""
    return voiding.void_tables(workspace, request.tables, request.reason, by=by, now=now)


@router.post("/reinstatements", openapi_extra=_SEND)
def reinstate_tables(
    request: inputs.VoidRequest, workspace: TheWorkspace, by: Caller, now: Now
) -> voiding.VoidReceipt:
    """Let void tables count again. If an id was never voided, the answer is 404."""
    return voiding.reinstate_tables(workspace, request.tables, request.reason, by=by, now=now)


@router.get("/voids", openapi_extra=_READ)
def list_voids(window: Paging, workspace: TheWorkspace, by: Caller) -> Page[Void]:
    """List the tables that are void, in the order in which they were voided."""
    return voiding.list_voids(workspace, window, by=by)


@router.post("/address-checks", openapi_extra=_SEND)
async def check_addresses(
    lobby: inputs.Lobby, workspace: TheWorkspace, by: Caller, now: Now
) -> lobbies.AddressCheck:
    """Find the seats that are barred, must stay apart, or share an address. Nothing is stored."""
    seats = [(seat.account, seat.ip) for seat in lobby.seats]
    # The route is a coroutine so that `Writers` does not make this POST wait behind the writers.
    return await run_in_threadpool(lobbies.check_lobby, workspace, seats, by=by, now=now)


@router.post("/reports", openapi_extra=_SEND, response_model=outputs.ReportReceipt)
def send_report(report: inputs.NewReport, workspace: TheWorkspace, by: Caller, now: Now) -> object:
    """Pass on a player's report. The same report sent twice counts once."""
    return reports.file_report(workspace, **report.model_dump(), by=by, now=now)


@router.post("/appeals", openapi_extra=_SEND, response_model=outputs.AppealReceipt)
def send_appeal(appeal: inputs.NewAppeal, workspace: TheWorkspace, by: Caller, now: Now) -> object:
    """Pass on a sanctioned player's appeal. Its outcome enters the action feed."""
    return appeals.file_appeal(workspace, **appeal.model_dump(), by=by, now=now)


@router.get(
    "/actions",
    openapi_extra=needs(Permission.READ_FEED),
    response_model=Page[outputs.ActionOut],
    response_model_exclude_unset=True,
)
def list_actions(window: Paging, workspace: TheWorkspace, by: Caller) -> object:
    """List what the site must carry out, oldest first. `after` takes the id of any action."""
    return feed.list_actions(workspace, window, by=by)


@router.get("/ratings", openapi_extra=_READ, response_model=Page[outputs.RatingOut])
def list_ratings(
    window: Paging,
    workspace: TheWorkspace,
    by: Caller,
    game: QueryText = None,
    account: QueryText = None,
) -> object:
    """List ratings as of the last scan and the decisions and voids since, best first in each
    game."""
    return findings.list_ratings(workspace, window, by=by, game=game, account=account)


@router.get(
    "/tables/{table_id:id}",
    openapi_extra=_READ,
    response_model=TableOut,
    response_model_exclude_unset=True,
)
def read_table(table_id: str, workspace: TheWorkspace, by: Caller, now: Now) -> object:
    """Read a stored table, with its state after each move."""
    return tables.view_table(workspace, table_id, by=by, now=now)
