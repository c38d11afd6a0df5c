"""Detection from end to end."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fairplay._detect.bench import Bench
from fairplay._detect.flags import Bar, Flag
from fairplay._detect.link_flags import link_flag
from fairplay._detect.links import Link, find_links
from fairplay._detect.meetings import Meetings
from fairplay._detect.pair_files import PairFiles
from fairplay._detect.partner_flags import partner_flags
from fairplay._detect.partners import find_partners
from fairplay._detect.result_flags import result_flags
from fairplay._detect.rings import members_by_player, rings_of
from fairplay._detect.site import MovesLoader, Pair, Site


@dataclass(frozen=True, slots=True)
class Detection:
    flags: list[Flag]  # The queued ones first, and then the strongest first.
    bar: Bar | None  # None where no moves were checked.


def detect(site: Site, bench: Bench | None, load: MovesLoader, false_share: float) -> Detection:
    """Find every kind of flag. With no ``bench``, all tables are judged by their results."""
    flags, bar = _on_moves(bench, load, false_share) if bench else ([], None)
    unchecked = np.delete(np.arange(len(site.tables)), site.with_moves if bench else [])
    flags += result_flags(site, unchecked, false_share)

    links, weak_links = find_links(site, bench, _self_play(site, flags), false_share)
    people = _people(site, links)
    flags += [link_flag(site, person, True) for person in people]
    linked = members_by_player(people, lambda link: link.players)
    flags += [
        link_flag(site, [link], False)
        for link in weak_links
        if not linked.get(link.players[0], set()).issuperset(link.players)
    ]
    flags.sort(key=lambda flag: (not flag.queued, -flag.score))
    return Detection(flags, bar)


def _on_moves(bench: Bench, load: MovesLoader, false_share: float) -> tuple[list[Flag], Bar]:
    files = PairFiles(bench, Meetings(bench.site, bench.site.with_moves))
    queued, leads, bar = find_partners(files, false_share)
    bench.progress("writing up the findings", None)
    rings = rings_of(queued, lambda finding: finding.players)
    ring_of = members_by_player(rings, lambda finding: finding.players)
    alone = [
        [lead] for lead in leads if not ring_of.get(lead.players[0], set()).issuperset(lead.players)
    ]
    return partner_flags(
        bench, load, rings + alone, [True] * len(rings) + [False] * len(alone)
    ), bar


def _people(site: Site, links: list[Link]) -> list[list[Link]]:
    """Join links, strongest first, but never across two who are known to be different people."""
    kept: list[Link] = []
    person: dict[int, frozenset[int]] = {}
    for link in sorted(links, key=lambda link: -link.score):
        joined = frozenset(link.players).union(*(person.get(p, ()) for p in link.players))
        if site.different_people.isdisjoint(combinations(sorted(joined), 2)):
            kept.append(link)
            person |= dict.fromkeys(joined, joined)
    return rings_of(kept, lambda link: link.players)


def _self_play(site: Site, flags: list[Flag]) -> dict[Pair, Flag]:
    """The boosting flag of each feeder and its beneficiary."""
    pairs: dict[Pair, Flag] = {}
    for flag in flags:
        if flag.queued and flag.kind == "boosting" and flag.beneficiary:
            gainer, *feeders = map(site.player_of.__getitem__, flag.accounts)
            pairs |= {(min(gainer, feeder), max(gainer, feeder)): flag for feeder in feeders}
    return pairs
