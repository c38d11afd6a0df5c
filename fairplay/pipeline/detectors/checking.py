"""This module checks an analyst's finding and turns it into a flag."""

import math
import operator
from collections.abc import Iterable
from typing import cast

import numpy as np

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import FLAG_KINDS, SOLO_KINDS, FlagKind
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.explain.members import with_undivided_members
from fairplay.detection.flags import Evidence, Flag, FlagSignal
from fairplay.moderation.texts import as_id, as_prose
from fairplay.pipeline.detectors.interface import Citation, Detector, Finding

# If a finding has no evidence of its own, this many of its suspect tables are cited.
_DEFAULT_CITATIONS = 10
# A summary, a label or a note is cut to this many characters, so that a page stays readable.
_MAX_TEXT_LENGTH = 2000


def flag_from_finding(finding: Finding, detector: Detector, site: SiteArrays) -> Flag:
    """Return the finding as a flag, or raise a `ValueError` that says what is wrong with it."""
    if detector.kind not in FLAG_KINDS:
        raise ValueError(f"the detector's kind must be one of {', '.join(FLAG_KINDS)}")
    if not isinstance(finding, Finding):
        raise ValueError(f"the detector must yield a Finding, not {type(finding).__name__}")
    accounts, tables = _ids(finding.accounts, "accounts"), _ids(finding.tables, "tables")
    beneficiary = None if finding.beneficiary is None else as_id(finding.beneficiary)
    cited = list(finding.evidence) or [Citation(table) for table in tables[:_DEFAULT_CITATIONS]]
    if not accounts or (detector.kind in SOLO_KINDS and len(accounts) > 1):
        raise ValueError("a finding needs accounts, and a finding of solo play needs exactly one")
    if unknown := [name for name in accounts if name not in site.player_of]:
        raise ValueError(f"no table of this scan has the account {unknown[0]!r}")
    if beneficiary not in (None, *accounts):
        raise ValueError(f"the beneficiary {beneficiary!r} is not among the accounts")
    players = [site.player_of[name] for name in accounts]
    for table in {*tables, *(as_id(each.table_id) for each in cited)}:
        row = site.row_of.get(table)
        if row is None or not np.isin(players, site.players_at(row)).any():
            raise ValueError(f"none of its accounts sat at a table {table!r} of this scan")
    if not finding.signals or not math.isfinite(finding.score):
        raise ValueError("a finding needs signals, and their weights must be finite")

    leading_role, helping_role, equal_role = FLAG_KINDS[detector.kind].roles
    roles = dict.fromkeys(accounts, equal_role)
    if beneficiary:
        helpers = (name for name in accounts if name != beneficiary)
        roles = {beneficiary: leading_role} | dict.fromkeys(helpers, helping_role)
    name, threshold = as_id(detector.name), getattr(detector, "threshold", None)
    rows = np.array([site.row_of[table] for table in tables], np.intp)
    flag = Flag(
        kind=cast(FlagKind, detector.kind),
        scheme=name,
        roles=roles,
        queued=threshold is not None and bool(finding.score >= threshold),
        moves_checked=any(each.move is not None for each in cited),
        tables=tables,
        summary=_text(finding.summary),
        signals=[FlagSignal(_text(each.label), float(each.weight)) for each in finding.signals],
        evidence=[Evidence(as_id(each.table_id), _move(each), _text(each.note)) for each in cited],
        comparisons=[],
        innocent=[message("innocent.own_detector", name=name, version=str(detector.version))],
        harm=harm_at(site, rows, players),
        members=[],
        links=[],
        detector=name,
    )
    return with_undivided_members(site, flag, None)


def _ids(given: Iterable[str], field: str) -> list[str]:
    ids = [] if isinstance(given, str) else list(given)
    if isinstance(given, str) or not all(isinstance(each, str) for each in ids):
        raise ValueError(f"a finding's {field} must be a list of texts")
    return list(dict.fromkeys(map(as_id, ids)))


def _move(cited: Citation) -> int | None:
    if cited.move is not None and not 0 < operator.index(cited.move) < 2**31:
        raise ValueError("moves are numbered from 1")
    return None if cited.move is None else int(cited.move)


def _text(text: str) -> Message:
    return message("summary.own_words", text=as_prose(str(text)[:_MAX_TEXT_LENGTH]))
