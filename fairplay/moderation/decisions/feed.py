"""This module writes and lists the action feed, which tells the game server what to carry out."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, insert, select

from fairplay.core.messages.catalog import Message, message
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page, row_as
from fairplay.store.case_schema import actions
from fairplay.store.database import reading
from fairplay.store.workspace import Workspace


class PlannedAction(NamedTuple):
    """An action that is not in the feed yet. ``message`` is for the account's owner."""

    type: str
    account: str
    message: Message
    details: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Action:
    id: int
    at: datetime
    type: str
    account: str
    case_id: int
    message: Message
    details: dict[str, Any]


def plan_action(
    type: str, account: str, wording: str | None = None, **details: object
) -> PlannedAction:
    """Return an action whose message is ``action.<wording>``, or by default ``action.<type>``."""
    return PlannedAction(type, account, message(f"action.{wording or type}", **details), details)


def plan_adjustment(account: str, wording: str, game: str, delta: float) -> PlannedAction:
    """Return the action that changes a rating. Its message never states a change of 0.0."""
    wording = wording if round(delta, 1) else "slight"
    return plan_action("adjust_rating", account, wording, game=game, delta=delta)


def send(tx: Connection, case_id: int, planned: Iterable[PlannedAction], now: datetime) -> None:
    """Add actions to the feed. Only one writer runs at a time, so ids rise in commit order."""
    rows = [each._asdict() | {"case_id": case_id, "at": now} for each in planned]
    if rows:
        tx.execute(insert(actions), rows)


def list_actions(
    workspace: Workspace, paging: PageRequest = FIRST_PAGE, *, by: Actor
) -> Page[Action]:
    by.require(Permission.READ_FEED)
    with reading(workspace.db) as tx:
        return read_page(tx, select(actions), actions.c.id, paging, row_as(Action))
