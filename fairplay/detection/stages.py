"""Detection's three steps: on moves, on results, and on links. Each heeds the flags before it.

`fitting` gives the runner. Where there is none, tables are judged by their results alone.
"""

from collections.abc import Collection

from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.collusion.findings import rings_to_queue
from fairplay.detection.collusion.partners import find_partners
from fairplay.detection.collusion.sandbagging import find_sandbaggers
from fairplay.detection.collusion.sides import Sides
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.explain.link_flags import link_flags
from fairplay.detection.explain.partner_flags import partner_flags
from fairplay.detection.explain.result_flags import result_flags
from fairplay.detection.explain.sandbagging_flags import sandbagging_flags
from fairplay.detection.explain.solo_flags import automation_leads, superuser_flag
from fairplay.detection.flags import Flag, Threshold
from fairplay.detection.linkage.links import find_people
from fairplay.detection.results.findings import find_boosted
from fairplay.detection.runner import Runner
from fairplay.detection.solo.automation import find_constant_paces, find_marathons
from fairplay.detection.solo.superusers import find_superusers
from fairplay.detection.stats.groups import members_by_player


def on_hidden_cards(
    runner: Runner, load: MovesLoader, false_share: float
) -> tuple[list[Flag], set[int]]:
    """Return the flags on superusers, and the players that later stages must put in no pair.

    A superuser's choices follow each rival's cards and each rival loses to it, so the tests on
    pairs would accuse its victims.
    """
    found, superusers = find_superusers(runner, false_share)
    return [superuser_flag(runner, load, each) for each in found], superusers


def on_moves(
    runner: Runner, load: MovesLoader, false_share: float, superusers: Collection[int] = ()
) -> tuple[list[Flag], Threshold]:
    meetings = Meetings(runner.site, runner.site.with_moves, without=superusers)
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
    site: SiteArrays,
    flags: list[Flag],
    with_moves: bool,
    false_share: float,
    superusers: Collection[int] = (),
) -> list[Flag]:
    """Results are judged at every table, so that what fools the tests on moves is still seen."""
    checked = site.with_moves if with_moves else site.with_moves[:0]
    return result_flags(site, *find_boosted(site, flags, false_share, superusers), checked)


def on_links(
    site: SiteArrays, runner: Runner | None, flags: list[Flag], false_share: float
) -> list[Flag]:
    return link_flags(site, *find_people(site, runner, flags, false_share))


def on_automation(site: SiteArrays, runner: Runner | None, load: MovesLoader) -> list[Flag]:
    """Return the leads on play that no person could keep up."""
    return automation_leads(site, find_marathons(site), find_constant_paces(site, runner, load))
