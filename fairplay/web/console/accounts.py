"""This module serves the account page and the leaderboard."""

from typing import Literal

from fastapi import Request, Response

from fairplay.moderation.cases.queue import CaseFilter, list_cases
from fairplay.moderation.operations.health import read_health
from fairplay.moderation.views.accounts import (
    read_account,
    read_annulled,
    read_careers,
    read_leaderboard,
    read_marks,
    read_names,
    read_open_cases,
)
from fairplay.moderation.views.audits import read_account_audit
from fairplay.moderation.views.connections import read_connections
from fairplay.moderation.views.findings import list_flags
from fairplay.moderation.views.lookups import list_tables_of
from fairplay.web.api.inputs import QueryText
from fairplay.web.console.connections import draw_connections
from fairplay.web.console.drawings import draw_history
from fairplay.web.console.fields import Paging, QueryId
from fairplay.web.console.guard import READ, User, guarded_router
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()

_TABLES_SHOWN = 15


@router.get("/account", openapi_extra=READ)
def show_account(
    request: Request,
    account_id: QueryId,
    paging: Paging,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    sort: Literal["gain", "loss"] = "gain",
    opponent: QueryText = None,
    game: QueryText = None,
) -> Response:
    account = read_account(workspace, account_id, by=by, now=now)
    name = account.account
    careers = read_careers(workspace, name, by=by)
    cases = list_cases(workspace, CaseFilter(account=name), by=by, now=now).items
    flags = list_flags(workspace, by=by, account=name, leads=True).items
    flagged = {name, *(other for flag in flags for other in flag.accounts)}
    lines = (line for career in careers for line in career.lines)
    tables = list_tables_of(
        workspace, name, paging._replace(limit=_TABLES_SHOWN), by=by, opponent=opponent, game=game
    )
    sources = {source.opponent for career in careers for source in career.sources}
    connections = read_connections(workspace, name, by=by)
    return page(
        request,
        "account",
        account=account,
        audit=read_account_audit(workspace, name, by=by, careers=careers),
        careers=[(career, draw_history(career.lines)) for career in careers],
        changes={line.table_id: line.change for line in lines if line.kind == "table"},
        annulled=read_annulled(workspace, [table.table_id for table in tables.items], by=by),
        cases=cases,
        connections=connections,
        fan=draw_connections(connections),
        co_suspects=sorted({other for case in cases for other in case.accounts} - flagged),
        flags=[flag for flag in flags if flag.accounts != [name]],
        own_flags=[flag for flag in flags if flag.accounts == [name]],
        tables=tables,
        sort=sort,
        opponent=opponent,
        marks=read_marks(workspace, flagged | sources, by=by, now=now),
    )


@router.get("/leaderboard", openapi_extra=READ)
def show_leaderboard(
    request: Request, workspace: TheWorkspace, by: User, now: Now, game: QueryText = None
) -> Response:
    board = read_leaderboard(workspace, game, by=by)
    names = read_names(workspace, [leader.account for leader in board.leaders], by=by)
    named = {s.opponent for leader in board.leaders for s in leader.best_sources}
    named.update(leader.account for leader in board.leaders)
    return page(
        request,
        "leaderboard",
        board=board,
        names=names,
        marks=read_marks(workspace, named, by=by, now=now),
        open_cases=read_open_cases(workspace, named, by=by),
        scanned=read_health(workspace, now).last_good_scan_at is not None,
    )
