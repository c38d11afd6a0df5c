"""Links between accounts become `multi_account` flags, one for each person."""

from collections.abc import Sequence

import numpy as np

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import Role
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.flags import Evidence, Flag, FlagSignal, Harm
from fairplay.detection.linkage.links import Link

_TABLES_EACH = 2


def link_flag(site: SiteArrays, links: Sequence[Link], queued: bool) -> Flag:
    """The score is that of the best link: more accounts do not make each link surer."""
    links = sorted(links, key=lambda link: -link.score)
    best = links[0]
    # The primary is the account that has played most; on a tie, the older.
    players = sorted({p for link in links for p in link.players})
    players.sort(key=lambda player: -len(site.tables_played(player)))
    names = [site.accounts[player] for player in players]
    roles: dict[str, Role] = {name: "secondary" if i else "primary" for i, name in enumerate(names)}
    signals = [FlagSignal(_label(best, key, nats), nats) for key, nats in best.signals.items()]
    reasons = [s.label for i, s in enumerate(signals) if s.weight > 0 or i == 0]

    evidence: dict[str, Evidence] = {}
    for each in (each for link in links for each in _shared_use(site, link)):
        evidence.setdefault(each.table_id, each)
    together = [site.table_ids[t] for t in np.unique(np.concatenate([x.together for x in links]))]
    moves_checked = any(link.moves_checked for link in links)
    innocent = ["innocent.household"] + ([] if moves_checked else ["innocent.no_moves"])
    return Flag(
        kind="multi_account",
        scheme="one_person",
        roles=roles,
        queued=queued,
        moves_checked=moves_checked,
        tables=list(dict.fromkeys([*together, *evidence])),
        summary=message("summary.one_person", accounts=names, reasons=reasons),
        signals=signals,
        evidence=list(evidence.values()),
        comparisons=[],
        innocent=[message(key) for key in innocent],
        harm=Harm(),
    )


def _label(link: Link, key: str, nats: float) -> Message:
    values: dict[str, dict[str, float]] = {
        "device": {"share": link.device_share, "users": link.device_users},
        "address": {"share": link.address_share},
        "together": {"tables": len(link.together)},
        "clashes": {"clashes": link.clashes},
    }
    name = "unlikeness" if key == "likeness" and nats < 0 else key
    return message(f"signal.{name}", **values.get(key, {}))


def _shared_use(site: SiteArrays, link: Link) -> list[Evidence]:
    """Each account's latest tables on what they share. The alias itself is not written down."""
    column = "device" if "device" in link.signals else "address"
    used = site.device if column == "device" else site.address
    seats = [site.seats_of(player) for player in link.players]
    names = [site.accounts[player] for player in link.players]
    evidence = []
    for side in (0, 1):
        own, other = seats[side], seats[1 - side]
        tables = site.table[own[np.isin(used[own], used[other]) & (used[own] >= 0)]]
        note = message(f"note.used_{column}", who=names[side], other=names[1 - side])
        evidence += [Evidence(site.table_ids[t], None, note) for t in tables[-_TABLES_EACH:]]
    return evidence
