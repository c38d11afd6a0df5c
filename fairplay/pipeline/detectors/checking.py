"""An analyst's finding, checked and made a flag. A ValueError says what is wrong with it."""

import math
import operator
from collections.abc import Iterable
from typing import cast

import numpy as np

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import FLAG_KINDS, SOLO_KINDS, FlagKind
from fairplay.detection import flags
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.flags import Evidence, Flag
from fairplay.moderation.texts import as_id, as_prose
from fairplay.pipeline.detectors.interface import Citation, Detector, Finding

_CITED, _LONGEST_TEXT = 10, 2000


def flag_of(finding: Finding, detector: Detector, site: SiteArrays) -> Flag:
    if detector.kind not in FLAG_KINDS:
        raise ValueError(f"its kind must be one of {', '.join(FLAG_KINDS)}")
    if not isinstance(finding, Finding):
        raise ValueError(f"it must yield a Finding, not {type(finding).__name__}")
    accounts, tables = _ids(finding.accounts, "accounts"), _ids(finding.tables, "tables")
    gainer = None if finding.beneficiary is None else as_id(finding.beneficiary)
    cited = list(finding.evidence) or [Citation(table) for table in tables[:_CITED]]
    if not accounts or (detector.kind in SOLO_KINDS and len(accounts) > 1):
        raise ValueError("a finding needs accounts, and one of solo play just one")
    if unknown := [name for name in accounts if name not in site.player_of]:
        raise ValueError(f"no table of this scan has the account {unknown[0]!r}")
    if gainer not in (None, *accounts):
        raise ValueError(f"the beneficiary {gainer!r} is not among the accounts")
    players = [site.player_of[name] for name in accounts]
    for table in {*tables, *(as_id(each.table_id) for each in cited)}:
        if (
            table not in site.row_of
            or not np.isin(players, site.players_at(site.row_of[table])).any()
        ):
            raise ValueError(f"none of its accounts sat at a table {table!r} of this scan")
    if not finding.signals or not math.isfinite(finding.score):
        raise ValueError("a finding needs signals, and their weights must be finite")

    first, beside, alike = FLAG_KINDS[detector.kind].roles
    roles = {gainer: first} if gainer else {}
    roles |= {name: beside if gainer else alike for name in accounts if name != gainer}
    rows, threshold = [site.row_of[table] for table in tables], getattr(detector, "threshold", None)
    with_house = gainer is not None and site.player_of[gainer] in site.house
    return Flag(
        kind=cast(FlagKind, detector.kind),
        scheme=as_id(detector.name),
        roles=roles,
        queued=threshold is not None and bool(finding.score >= threshold) and not with_house,
        moves_checked=any(each.move is not None for each in cited),
        tables=tables,
        summary=_text(finding.summary),
        signals=[
            flags.FlagSignal(_text(each.label), float(each.weight)) for each in finding.signals
        ],
        evidence=[Evidence(as_id(each.table_id), _move(each), _text(each.note)) for each in cited],
        comparisons=[],
        innocent=[
            message(
                "innocent.own_detector", name=as_id(detector.name), version=str(detector.version)
            )
        ],
        harm=harm_at(site, np.array(rows, np.intp), players),
        detector=as_id(detector.name),
    )


def _ids(given: Iterable[str], field: str) -> list[str]:
    ids = [] if isinstance(given, str) else list(given)
    if isinstance(given, str) or not all(isinstance(each, str) for each in ids):
        raise ValueError(f"its {field} must be a list of texts")
    return list(dict.fromkeys(map(as_id, ids)))


def _move(cited: Citation) -> int | None:
    if cited.move is not None and not 0 < operator.index(cited.move) < 2**31:
        raise ValueError("moves are numbered from 1")
    return None if cited.move is None else int(cited.move)


def _text(text: str) -> Message:
    return message("summary.own_words", text=as_prose(str(text)[:_LONGEST_TEXT]))
