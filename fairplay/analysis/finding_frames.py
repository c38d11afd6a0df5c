"""This module reads the published flags and the moderators' decisions as DataFrames."""

from collections.abc import Iterable
from typing import Any, get_args

import msgspec
import pandas as pd
from sqlalchemy import Connection, select

from fairplay.core.errors import FairplayError
from fairplay.core.policy import FlagKind
from fairplay.detection.flags import Flag
from fairplay.moderation.cases.decided import Decision, read_decisions
from fairplay.pipeline.frames.columns import NESTED, NUMBER, TEXT, TIME, WHOLE, YES_NO, frame_of
from fairplay.pipeline.frames.filters import one_of
from fairplay.store.case_schema import case_accounts, decisions
from fairplay.store.schema import flag_accounts, flags, site

FLAGS = {
    "kind": TEXT,
    "scheme": TEXT,
    "accounts": NESTED,
    "beneficiary": TEXT,
    "score": NUMBER,
    "queued": YES_NO,
    "moves_checked": YES_NO,
    "summary": TEXT,
    "detector": TEXT,
    "tables": NESTED,
    "evidence": NESTED,
    "signals": NESTED,
    "comparisons": NESTED,
    "innocent": NESTED,
    "harm": NESTED,
    "members": NESTED,
    "links": NESTED,
}
_CASE_DECISIONS = {
    "case_id": WHOLE,
    "decided_at": TIME,
    "moderator": TEXT,
    "action": TEXT,
    "kinds": NESTED,
    "accounts": NESTED,
    "sanctioned": NESTED,
    "reversed": YES_NO,
    "reason": TEXT,
}


def read_flags(
    tx: Connection, kinds: list[str] | None, accounts: list[str] | None, *, leads: bool
) -> pd.DataFrame:
    if unknown := sorted(set(kinds or ()).difference(get_args(FlagKind))):
        raise FairplayError(f"{unknown[0]!r} is not one of {', '.join(get_args(FlagKind))}")
    scan = select(site.c.published_scan).scalar_subquery()
    chosen = [flags.c.scan == scan, ~flags.c.settled, *one_of(tx, flags.c.kind, kinds)]
    if not leads:
        chosen.append(flags.c.queued)
    if accounts is not None:
        named = select(flag_accounts.c.position).where(
            flag_accounts.c.scan == scan, *one_of(tx, flag_accounts.c.account, accounts)
        )
        chosen.append(flags.c.position.in_(named))
    bodies = tx.scalars(select(flags.c.body).where(*chosen).order_by(flags.c.position))
    return frame_of((msgspec.convert(body, Flag).in_words() for body in bodies), FLAGS)


def read_case_decisions(tx: Connection, accounts: list[str] | None) -> pd.DataFrame:
    named = select(case_accounts.c.case_id).where(*one_of(tx, case_accounts.c.account, accounts))
    return case_decisions_frame(read_decisions(tx, decisions.c.case_id.in_(named)))


def case_decisions_frame(made: Iterable[Decision]) -> pd.DataFrame:
    return frame_of(map(_decision_row, made), _CASE_DECISIONS)


def _decision_row(decision: Decision) -> dict[str, Any]:
    return {
        "case_id": decision.case_id,
        "decided_at": decision.at,
        "moderator": decision.actor,
        "action": decision.terms.action,
        "kinds": decision.terms.kinds,
        "accounts": decision.terms.suspects,
        "sanctioned": list(decision.sanctions),
        "reversed": decision.reversed,
        "reason": decision.reason,
    }
