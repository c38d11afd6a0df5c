"""What moderators made of the flags that they were given."""

from typing import Any

import msgspec
import pandas as pd
from sqlalchemy import Connection, select

from fairplay._detect.flags import Flag
from fairplay._moderation.cases.decided import read_decisions
from fairplay._store.case_schema import decisions

_COLUMNS: dict[str, Any] = {"kind": "str", "score": float, "upheld": bool}


def judged_flags(tx: Connection) -> pd.DataFrame:
    """Each queued flag of each case's latest decision. It is upheld while a sanction stands on one
    of its accounts."""
    rows = []
    for decision in {each.case_id: each for each in read_decisions(tx)}.values():
        stored = tx.scalar(select(decisions.c.flags).where(decisions.c.id == decision.id))
        sanctioned = set() if decision.reversed else set(decision.sanctions)
        rows += [
            (flag.kind, flag.score, not sanctioned.isdisjoint(flag.accounts))
            for flag in msgspec.convert(stored, list[Flag])
            if flag.queued
        ]
    return pd.DataFrame(rows, columns=[*_COLUMNS]).astype(_COLUMNS)
