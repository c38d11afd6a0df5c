"""Detection's three steps: on moves, on results, and on links. Each heeds the flags before it.

`fitting` gives the runner. Where there is none, tables are judged by their results alone.
"""

from itertools import combinations

from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.collusion.findings import rings_to_queue
from fairplay.detection.collusion.partners import find_partners
from fairplay.detection.collusion.sandbagging import find_sandbaggers
from fairplay.detection.collusion.sides import Sides
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import MovesLoader, Pair, SiteArrays
from fairplay.detection.explain.link_flags import link_flag
from fairplay.detection.explain.partner_flags import partner_flags
from fairplay.detection.explain.result_flags import result_flags
from fairplay.detection.explain.sandbagging_flags import sandbagging_flags
from fairplay.detection.flags import Flag, Threshold
from fairplay.detection.linkage.links import Link, find_links
from fairplay.detection.results.findings import find_fed
from fairplay.detection.runner import Runner
from fairplay.detection.stats.groups import members_by_player, rings_of


def on_moves(runner: Runner, load: MovesLoader, false_share: float) -> tuple[list[Flag], Threshold]:
    meetings = Meetings(runner.site, runner.site.with_moves)
    sides, sandbaggers = Sides(runner, meetings), find_sandbaggers(runner, meetings, false_share)
    findings = find_partners(sides, {each.player for each in sandbaggers}, false_share)
    rings = rings_to_queue(findings, false_share)
    ring_of = members_by_player(rings, lambda finding: finding.players)
    leads = [
        finding
        for finding in findings.pairs
        if finding.evidence >= priors.LEAD_EVIDENCE
        and expit(finding.score + findings.base) >= priors.LEAD_CHANCE
        and not ring_of.get(finding.players[0], set()).issuperset(finding.players)
    ]
    flags = partner_flags(sides, load, rings, leads) + sandbagging_flags(runner, load, sandbaggers)
    return flags, findings.threshold


def on_results(
    site: SiteArrays, flags: list[Flag], with_moves: bool, false_share: float
) -> list[Flag]:
    """Results are judged at every table, so that what fools the tests on moves is still seen."""
    players = [(flag, {site.player_of[account] for account in flag.accounts}) for flag in flags]
    ring_of = {p: ring for flag, ring in players if flag.queued and len(ring) > 1 for p in ring}
    sandbaggers = {p for flag, own in players if flag.kind == "sandbagging" for p in own}
    checked = site.with_moves if with_moves else site.with_moves[:0]
    return result_flags(site, *find_fed(site, ring_of, sandbaggers, false_share), checked)


def on_links(
    site: SiteArrays, runner: Runner | None, flags: list[Flag], false_share: float
) -> list[Flag]:
    links, weak_links = find_links(site, runner, _self_play(site, flags), false_share)
    people = _people(site, links)
    linked = members_by_player(people, lambda link: link.players)
    leads = [x for x in weak_links if x.players[1] not in linked.get(x.players[0], ())]
    flags = [link_flag(site, person, True) for person in people]
    return flags + [link_flag(site, [link], False) for link in leads]


def _people(site: SiteArrays, links: list[Link]) -> list[list[Link]]:
    """Join links, strongest first, but never across two who are known to be different people."""
    kept: list[Link] = []
    person: dict[int, frozenset[int]] = {}
    for link in sorted(links, key=lambda link: -link.score):
        joined = frozenset(link.players).union(*(person.get(p, ()) for p in link.players))
        if site.different_people.isdisjoint(combinations(sorted(joined), 2)):
            kept.append(link)
            person |= dict.fromkeys(joined, joined)
    return rings_of(kept, lambda link: link.players)


def _self_play(site: SiteArrays, flags: list[Flag]) -> dict[Pair, Flag]:
    """The boosting flag of each feeder and its beneficiary."""
    pairs: dict[Pair, Flag] = {}
    for flag in flags:
        if flag.queued and flag.kind == "boosting" and flag.beneficiary:
            gainer, of = site.player_of[flag.beneficiary], site.player_of
            feeders = (of[name] for name, role in flag.roles.items() if role == "feeder")
            pairs |= {(min(gainer, feeder), max(gainer, feeder)): flag for feeder in feeders}
    return pairs
