"""Detection from end to end."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fairplay._detect.examiner import Examiner, Norms
from fairplay._detect.flags import Bar, Flag
from fairplay._detect.learning import learn_norms
from fairplay._detect.likeness import Likeness
from fairplay._detect.link_flags import link_flag
from fairplay._detect.links import Link, find_links
from fairplay._detect.model import OrdinaryPlay
from fairplay._detect.partner_flags import partner_flags
from fairplay._detect.partners import Finding, Tracker, find_partners
from fairplay._detect.play import Play
from fairplay._detect.result_flags import result_flags
from fairplay._detect.rings import rings_of
from fairplay._detect.site import Meetings, MovesLoader, Pair, Site


@dataclass(frozen=True, slots=True)
class Detection:
    """``flags`` are queued ones first, then strongest first. The rest is None without a model."""

    flags: list[Flag]
    norms: Norms | None
    bar: Bar | None


def detect(
    site: Site,
    load: MovesLoader,
    model: OrdinaryPlay | None,
    false_share: float,
    *,
    track: Tracker = iter,
    without: Collection[str] = (),
) -> Detection:
    """Find every kind of flag. With no ``model``, all tables are judged by their results."""
    flags: list[Flag] = []
    norms = bar = likeness = None
    unchecked = np.arange(len(site.tables))
    if model is not None:
        unchecked = np.setdiff1d(unchecked, site.with_moves)
        meetings = Meetings(site, site.with_moves)
        play = Play(site, model, load(site.tables.iloc[site.with_moves]))
        norms = learn_norms(site, meetings, play)
        examiner = Examiner(site, meetings, play, norms, without)
        queued, leads, bar = find_partners(examiner, false_share, track)
        rings = rings_of(queued, _players)
        in_ring = [{player for finding in ring for player in _players(finding)} for ring in rings]
        leads = [lead for lead in leads if not any(r.issuperset(_players(lead)) for r in in_ring)]
        is_queued = [True] * len(rings) + [False] * len(leads)
        flags += partner_flags(examiner, load, [*rings, *([lead] for lead in leads)], is_queued)
        likeness = Likeness(examiner)
    flags += result_flags(site, unchecked, false_share)

    links, weak_links = find_links(site, likeness, _self_play(site, flags), false_share)
    people = _people(site, links)
    flags += [link_flag(site, person, True) for person in people]
    linked = [{player for link in person for player in link.players} for person in people]
    flags += [
        link_flag(site, [link], False)
        for link in weak_links
        if not any(person.issuperset(link.players) for person in linked)
    ]
    flags.sort(key=lambda flag: (not flag.queued, -flag.score))
    return Detection(flags, norms, bar)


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


def _players(finding: Finding) -> Pair:
    return finding.examination.players


def _self_play(site: Site, flags: list[Flag]) -> dict[Pair, Flag]:
    """The boosting flag of each feeder and its beneficiary."""
    pairs: dict[Pair, Flag] = {}
    for flag in flags:
        if flag.queued and flag.kind == "boosting" and flag.beneficiary:
            gainer, *feeders = map(site.player_of.__getitem__, flag.accounts)
            pairs |= {(min(gainer, feeder), max(gainer, feeder)): flag for feeder in feeders}
    return pairs
