"""This module notices jumps of the system clock, and repairs what a wrong clock left behind."""

import logging
import time
from dataclasses import asdict
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, update

from fairplay.core.settings import Settings
from fairplay.moderation.access.sign_ins import SIGN_IN_LASTS
from fairplay.pipeline.alerts.delivery import LONGEST_WAIT
from fairplay.pipeline.schedule.nights import forget_future_nights
from fairplay.store.case_schema import cases, sign_in_attempts, sign_ins
from fairplay.store.clock import TOLERANCE, move_back_future_times, note_clock_jump
from fairplay.store.database import writing
from fairplay.store.outbox import end_waits_after
from fairplay.store.workspace import Workspace

# Another machine with a wrong clock may write to the same database, so the check is repeated even
# if this machine's clock has not jumped. It reads every stored time, and so is not made often.
_CHECK_EVERY_SECONDS = 600

_log = logging.getLogger("fairplay.clock")


class ClockWatch:
    """Compares the system clock with the monotonic clock, which never jumps."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._origin: float | None = None  # The system time at which the monotonic clock read 0.
        self._next_check = 0.0  # This is a time on the monotonic clock.

    def look(self, now: datetime) -> None:
        """Run `recover_from_wrong_clock` on the first call, after a jump, and at intervals."""
        elapsed = time.monotonic()
        origin = now.timestamp() - elapsed
        jump = 0 if self._origin is None else origin - self._origin
        has_jumped = abs(jump) > TOLERANCE.total_seconds()
        if has_jumped or elapsed >= self._next_check:
            recover_from_wrong_clock(self._workspace, now)
            self._next_check = elapsed + _CHECK_EVERY_SECONDS
        if has_jumped:
            _log.warning("clock jumped", extra={"fields": {"seconds": round(jump)}})
            with writing(self._workspace.db) as tx:
                note_clock_jump(tx, now)
        self._origin = origin


def recover_from_wrong_clock(workspace: Workspace, now: datetime) -> None:
    """Repair whatever lies further in the future than a correct clock could have put it."""
    if correction := move_back_future_times(workspace.db, now):
        _log.warning("future times moved back", extra={"fields": asdict(correction)})
    with writing(workspace.db) as tx:
        _end_impossible_deadlines(tx, workspace.settings, now)
        if count := forget_future_nights(tx, workspace.settings, now):
            _log.warning("future nights forgotten", extra={"fields": {"count": count}})
            note_clock_jump(tx, now)


def _end_impossible_deadlines(tx: Connection, settings: Settings, now: datetime) -> None:
    """End the claims, sign-ins, lockouts and retry waits that would last longer than they may.

    Unlike moving times, this does no lasting harm if the clock turns out to be slow now.
    """
    future = now + TOLERANCE
    claim_lasts = timedelta(minutes=settings.moderation.claim_minutes)
    too_long = cases.c.claimed_until > future + claim_lasts
    tx.execute(update(cases).where(too_long).values(claimed_by=None, claimed_until=None))
    last_expiry = future + SIGN_IN_LASTS
    tx.execute(delete(sign_ins).where(sign_ins.c.expires_at > last_expiry))
    tx.execute(delete(sign_in_attempts).where(sign_in_attempts.c.at > future))
    end_waits_after(tx, future + LONGEST_WAIT, now)
