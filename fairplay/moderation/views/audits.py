"""This module assembles the audit of one account, which the API, the console and `explain` show."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairplay.core.api_fields import StaffMessage
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.refusals import NotFoundError
from fairplay.moderation.seating import has_played
from fairplay.moderation.texts import as_id
from fairplay.moderation.views.accounts import Career, read_careers
from fairplay.moderation.views.audit_play import (
    CardLuck,
    PlayHours,
    RatingSource,
    luck_of,
    main_sources,
    read_hours,
    read_recent_play,
)
from fairplay.moderation.views.audit_tests import AuditedTest, audit_tests
from fairplay.store.database import reading
from fairplay.store.workspace import Workspace


@dataclass(frozen=True, slots=True)
class AccountAudit:
    """Every test of the last scan on one account, and a description of the account's play.

    `luck` is empty if the account has no round with known cards.
    """

    account: str
    scope: StaffMessage  # How much of the account's play the last scan read.
    tests: list[AuditedTest]
    luck: list[CardLuck]
    sources: list[RatingSource]
    hours: PlayHours


def read_account_audit(
    workspace: Workspace, account: str, *, by: Actor, careers: Sequence[Career] | None = None
) -> AccountAudit:
    """Audit an account. A caller that has already read its ``careers`` may pass them."""
    from fairplay.moderation.cases.cited_moves import site_call_model  # It is slow to load.

    by.require(Permission.READ_CASES)
    account = as_id(account)
    if careers is None:
        careers = read_careers(workspace, account, by=by)
    with reading(workspace.db) as tx:
        if not has_played(tx, account):
            raise NotFoundError("no_account", account=account)
        recent = read_recent_play(tx, account)
        sources = list(main_sources(tx, account, careers, recent))
        hours = read_hours(tx, account, workspace.settings.site.zone)
    luck = list(luck_of(recent, account, site_call_model(workspace)))
    scope, tests = audit_tests(workspace, account, by=by)
    return AccountAudit(account, scope, tests, luck, sources, hours)
