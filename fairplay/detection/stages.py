"""This module holds the stages of detection. Each stage receives the flags of the earlier stages.

The runner comes from `fitting`. A site with too few moves has none, and is judged by its results.
"""

from collections.abc import Collection

from fairplay.detection.collusion.partners import select_partners
from fairplay.detection.collusion.sandbagging import find_sandbaggers
from fairplay.detection.collusion.sides import Sides, worth_testing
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


def on_hidden_cards(
    runner: Runner, load: MovesLoader, false_share: float
) -> tuple[list[Flag], set[int]]:
    """Return the flags on superusers, and the players who seem to see hidden cards.

    A superuser's choices follow each rival's cards and each rival loses to it, so later stages
    must allow for it, or they would accuse its victims.
    """
    found, superusers = find_superusers(runner, false_share)
    return [superuser_flag(runner, load, each) for each in found], superusers


def on_moves(
    runner: Runner, load: MovesLoader, false_share: float, superusers: Collection[int] = ()
) -> tuple[list[Flag], Threshold, set[int]]:
    """Return the flags on moves, the threshold for a sure pair, and the players who sandbag.

    The players include those whose cases are decided, because they still explain why their rivals
    won.
    """
    meetings = Meetings(runner.site, runner.site.with_moves, superusers=superusers)
    sides, found = Sides(runner, meetings), find_sandbaggers(runner, meetings, false_share)
    spells = {each.player: each.spell for each in found}
    play = select_partners(sides, spells, false_share)
    if settled := runner.site.settled_seats:
        found = find_sandbaggers(runner, meetings, false_share, settled)
    tested = worth_testing(meetings)[meetings.pair] & meetings.open & sides.examined
    runner.site.coverage.note_pairs("pairs", meetings.row_a[tested], meetings.row_b[tested])
    flags = partner_flags(sides, load, play.rings, play.leads)
    return flags + sandbagging_flags(runner, load, found), play.threshold, {*spells}


def on_results(
    site: SiteArrays,
    flags: list[Flag],
    with_moves: bool,
    false_share: float,
    superusers: Collection[int] = (),
    sandbaggers: Collection[int] = (),
) -> list[Flag]:
    """Return the flags that rest on results alone.

    Results are judged at every table, so that cheating which fools the tests on moves is still
    seen.
    """
    checked = site.with_moves if with_moves else site.with_moves[:0]
    rings, leads = find_boosted(site, flags, false_share, superusers, sandbaggers)
    return result_flags(site, rings, leads, checked)


def on_links(
    site: SiteArrays, runner: Runner | None, flags: list[Flag], false_share: float
) -> list[Flag]:
    """Return the flags on accounts that seem to be one person."""
    has_origin = (site.address >= 0) | (site.device >= 0) | (site.identity >= 0)
    site.coverage.note("links", has_origin.nonzero()[0])
    return link_flags(site, runner, *find_people(site, runner, flags, false_share))


def on_automation(site: SiteArrays, runner: Runner | None, load: MovesLoader) -> list[Flag]:
    """Return the leads on play that no person could keep up."""
    return automation_leads(site, find_marathons(site), find_constant_paces(site, runner, load))
