"""This module defines the API's routes that start from one account, address or device."""

from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, Field

from fairplay.moderation.access.roles import Permission
from fairplay.moderation.views import audits, connections
from fairplay.records.limits import MAX_ID_LENGTH, MAX_LABEL_CHARACTERS
from fairplay.web.api.guard import Caller, guarded_router, needs
from fairplay.web.context import Now, TheWorkspace

router = guarded_router("accounts")

_READ, _ADMIN = needs(Permission.READ_CASES), needs(Permission.ADMINISTER)


class OriginSearch(BaseModel):
    """A raw address, device or identity, as the game server sends it."""

    kind: connections.TraceKind
    value: Annotated[str, Field(min_length=1, max_length=MAX_LABEL_CHARACTERS)]


@router.get("/account-audits/{account:id}", openapi_extra=_READ)
def read_account_audit(account: str, workspace: TheWorkspace, by: Caller) -> audits.AccountAudit:
    """Get what the last scan tested and found on an account, and its luck, sources and hours."""
    return audits.read_account_audit(workspace, account, by=by)


@router.get("/connections/{account:id}", openapi_extra=_READ)
def read_connections(account: str, workspace: TheWorkspace, by: Caller) -> connections.Connections:
    """List the accounts that share a device, an identity or a private address with this one."""
    return connections.read_connections(workspace, account, by=by)


@router.get("/aliases/{alias}", openapi_extra=_READ)
def search_alias(
    alias: Annotated[str, Path(max_length=MAX_ID_LENGTH)], workspace: TheWorkspace, by: Caller
) -> connections.TraceUsers:
    """List the accounts that have used the address, device or identity with this alias."""
    return connections.search_alias(workspace, alias, by=by)


@router.post("/origin-searches", openapi_extra=_ADMIN)
def search_origin(
    search: OriginSearch, workspace: TheWorkspace, by: Caller, now: Now
) -> connections.TraceUsers:
    """List the accounts that have used a raw value. The search is audited without the value."""
    return connections.search_raw_value(workspace, search.kind, search.value, by=by, now=now)
