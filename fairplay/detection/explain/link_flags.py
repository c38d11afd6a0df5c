"""This module turns the links between accounts into `multi_account` flags, one for each person."""

from collections.abc import Sequence

import numpy as np

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import Role
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.explain.members import with_undivided_members
from fairplay.detection.explain.result_flags import shortened
from fairplay.detection.flags import Evidence, Flag, FlagSignal, Harm
from fairplay.detection.linkage.links import Link

_TABLES_EACH = 2  # This many tables are cited for each account of a link.


def link_flags(
    site: SiteArrays, queued: Sequence[list[Link]], leads: Sequence[list[Link]]
) -> list[Flag]:
    """Return a flag for each person, who is given as a list of links."""
    flags = [_flag(site, links, True) for links in queued]
    return flags + [_flag(site, links, False) for links in leads]


def _flag(site: SiteArrays, links: Sequence[Link], queued: bool) -> Flag:
    """The score is that of the best link, because more accounts do not make each link surer."""
    links = sorted(links, key=lambda link: -link.score)
    best = links[0]
    # The primary is the account that has played most. On a tie it is the older one.
    players = {player for link in links for player in link.players}
    names = [site.accounts[p] for p in sorted(players, key=lambda p: (-site.played[p], p))]
    roles: dict[str, Role] = {name: "secondary" if i else "primary" for i, name in enumerate(names)}
    signals = [FlagSignal(_label(best, key, nats), nats) for key, nats in best.signals.items()]
    reasons = [signals[0].label, *(signal.label for signal in signals[1:] if signal.weight > 0)]

    evidence: dict[str, Evidence] = {}
    for link in links:
        for cited in _shared_use(site, link):
            evidence.setdefault(cited.table_id, cited)
    together = np.unique(np.concatenate([link.together for link in links]))
    moves_checked = any(link.moves_checked for link in links)
    is_verified = "identity" in best.signals
    innocent = [message("innocent.identity" if is_verified else "innocent.household")]
    if not (moves_checked or is_verified):
        innocent.append(message("innocent.no_moves"))
    flag = Flag(
        kind="multi_account",
        scheme="one_person",
        roles=roles,
        queued=queued,
        moves_checked=moves_checked,
        tables=list(dict.fromkeys([*(site.table_ids[table] for table in together), *evidence])),
        summary=message("summary.one_person", accounts=shortened(names), reasons=reasons),
        signals=signals,
        evidence=list(evidence.values()),
        comparisons=[],
        innocent=innocent,
        harm=Harm(),
        members=[],
        links=[],
    )
    return with_undivided_members(site, flag, None)


def _label(link: Link, key: str, nats: float) -> Message:
    """Word one signal of a link."""
    values: dict[str, dict[str, float]] = {
        "device": {"share": link.device_share, "users": link.device_users},
        "address": {"share": link.address_share},
        "together": {"tables": len(link.together)},
        "clashes": {"clashes": link.clashes},
    }
    name = "unlikeness" if key == "likeness" and nats < 0 else key
    return message(f"signal.{name}", **values.get(key, {}))


def _shared_use(site: SiteArrays, link: Link) -> list[Evidence]:
    """Cite each account's latest tables on what the two share, without recording its alias."""
    shared = next(iter(link.signals))
    used = {"device": site.device, "address": site.address, "identity": site.identity}[shared]
    evidence = []
    for player, other in (link.players, link.players[::-1]):
        own, others = site.seats_of(player), site.seats_of(other)
        tables = site.table[own[np.isin(used[own], used[others]) & (used[own] >= 0)]]
        note = message(f"note.used_{shared}", who=site.accounts[player], other=site.accounts[other])
        evidence += [Evidence(site.table_ids[t], None, note) for t in tables[-_TABLES_EACH:]]
    return evidence
