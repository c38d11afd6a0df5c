"""This module finds the accounts that are likelier to be one person than two who share a home.

Its numbers are judgements about people, which no data here can check. Only the likeness of two
styles is learned from the site.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy  # It loads a subpackage on first use, which the workers are spared.

from fairplay.detection.data.site import Pair, SiteArrays
from fairplay.detection.flags import Flag
from fairplay.detection.linkage.identities import same_identity
from fairplay.detection.linkage.likeness import MOST_LIKENESS, likenesses
from fairplay.detection.linkage.traces import HOME_SIZE, Activity, Usage, usages
from fairplay.detection.runner import Runner
from fairplay.detection.stats.arrays import Ints
from fairplay.detection.stats.groups import members_by_player, rings_of
from fairplay.detection.stats.selection import base_rate, threshold

# The first is for a common model of phone at one private address, which may be one phone or two.
_SAME_MODEL_AT_HOME = 0.6
# A rare device with no address in common may be just a rare model of phone.
_DEVICE_AWAY_FROM_HOME = 0.3
# Families and flatmates share an address, so that alone says little.
_ADDRESS_ALONE = 0.02
# A pair counts fully as sharing a home once the `Usage.rare_share` score of its addresses reaches
# this value, and in proportion below it. That score uses square roots, so a ninth of each account's
# play at one household's address is enough.
_SHARE_FOR_A_HOME = 1 / 3

# This share of the people who live together never play at the same time.
_NEVER_AT_ONCE = 0.35
# The other people who live together are seen playing at the same time within about this many
# tables.
_TABLES_TO_CLASH = 5.0
# The evidence, in nats, from sitting at one table. One person seldom sits down with two accounts
# and plays both of them honestly.
_SAT_TOGETHER = -5.0
# The evidence, in nats, from each *clash*, which is a time when the two accounts were at different
# tables at once. One person seldom does that.
_EACH_CLASH = -2.5
# Further clashes add nothing, since someone who does it this often has the habit.
_MOST_CLASHES = 4
# A boosting flag counts for at most this many nats, because friends also lose to each other on
# purpose.
_MOST_FOR_SELF_PLAY = 5.0
# If no device is shared, the play must give this many nats. An address alone is not even a lead.
_PLAY_BEYOND_ADDRESS = 3.0

# The evidence, in nats, from a shared identity. The site has verified that the two accounts are one
# person, so this outweighs all the rest.
_SAME_IDENTITY = 20.0

# Styles are compared only if identical styles would lift the pair above this many nats.
_WORTH_COMPARING = 4.0
# Any site is expected to have this many people with two accounts.
_FEWEST_LINKS = 1.0
# No link is queued at worse odds than these, however many sure ones there are.
_WORST_ODDS = 6.0
# A link is a lead if it is within this many nats of being queued.
_LEAD_MARGIN = 3.0


@dataclass(frozen=True, slots=True)
class Link:
    """The evidence that two accounts are one person."""

    players: Pair
    signals: dict[str, float]  # In nats. The first names the shared device, address or identity.
    together: Ints  # The tables at which both sat.
    device_users: int = 0  # The accounts on the rarest device that both use.
    clashes: int = 0  # How often they were at different tables at once.
    moves_checked: bool = False
    log_odds: float | None = None  # The odds of being one person. None for a verified identity.

    @property
    def score(self) -> float:
        return sum(self.signals.values())


def find_people(
    site: SiteArrays, runner: Runner | None, earlier: Sequence[Flag], false_share: float
) -> tuple[list[list[Link]], list[list[Link]]]:
    """Return the links of each person to queue, and those of each lead.

    ``earlier`` are the flags from the tests on moves and on results.
    """
    sure, weak = _weigh_links(site, runner, _self_play(site, earlier), false_share)
    verified, too_common = same_identity(site)
    people = _join(site, [*(_identity_link(site, pair) for pair in verified), *sure])
    person_of = members_by_player(people, lambda link: link.players)
    leads = [[link] for link in weak if link.players[1] not in person_of.get(link.players[0], ())]
    return people, leads + [[_identity_link(site, pair) for pair in each] for each in too_common]


def _identity_link(site: SiteArrays, pair: Pair) -> Link:
    one, other = map(site.tables_played, pair)
    together = np.intersect1d(one, other, assume_unique=True)
    return Link(pair, {"identity": _SAME_IDENTITY}, together)


def _self_play(site: SiteArrays, flags: Iterable[Flag]) -> dict[Pair, Flag]:
    """Return the strongest queued boosting flag of each feeder and its beneficiary."""
    pairs: dict[Pair, Flag] = {}
    for flag in sorted(flags, key=lambda flag: flag.score):
        if flag.queued and flag.kind == "boosting" and flag.beneficiary:
            main = site.player_of[flag.beneficiary]
            # In results, a partner is another account that the same feeders lose to.
            tied = ("feeder", "partner") if flag.scheme == "results" else ("feeder",)
            feeders = (site.player_of[name] for name, role in flag.roles.items() if role in tied)
            pairs |= {(min(main, feeder), max(main, feeder)): flag for feeder in feeders}
    return pairs


def _join(site: SiteArrays, links: Iterable[Link]) -> list[list[Link]]:
    """Join links into people, strongest first, but never across two known different people."""
    differs_from = defaultdict(list)
    for one, other in site.different_people:
        differs_from[one].append(other)
        differs_from[other].append(one)
    people, kept = scipy.cluster.hierarchy.DisjointSet(differs_from), []
    for link in sorted(links, key=lambda link: -link.score):
        for player in link.players:
            people.add(player)
        smaller, larger = sorted(link.players, key=people.subset_size)
        others = (other for player in people.subset(smaller) for other in differs_from[player])
        if not any(people.connected(larger, other) for other in others):
            kept.append(link)
            people.merge(smaller, larger)
    return rings_of(kept, lambda link: link.players)


def _weigh_links(
    site: SiteArrays, runner: Runner | None, self_play: Mapping[Pair, Flag], false_share: float
) -> tuple[list[Link], list[Link]]:
    """Return the links that devices, addresses and play make sure, and those that are leads.

    A boosting flag disappears once its case is decided. So all that it tells other pairs is that
    the site has one more person with two accounts, and the decision goes on telling them that.
    """
    devices, addresses = usages(site)
    # Pairs of different people are weighed too, so that recording one changes no other score.
    ordinary = _prior_weights(devices, addresses, devices.pairs() | addresses.pairs(), False)
    # A score is relative to the site's other pairs. An account counts as at most one pair in that
    # mean, so that a group of feeders does not lower its own score by growing.
    pairs_of = Counter(player for pair in ordinary for player in pair)
    counts = [1 / max(pairs_of[player] for player in pair) for pair in ordinary]
    totals = [*map(sum, ordinary.values())]
    mean_weight = float(np.average(totals, weights=counts)) if ordinary else 1.0
    weigh = partial(_links_of, runner, devices, Activity(site), mean_weight)
    by_flag = defaultdict(list)
    for pair, flag in self_play.items():
        by_flag[id(flag)].append(pair)

    on_one_device = [pair for pair, (by_device, _) in ordinary.items() if by_device]
    cheating = {*self_play, *_decided_together(site, on_one_device)}
    known = len(rings_of([pair for pair in on_one_device if pair in cheating], tuple))

    def select(links: list[Link], others: list[Link], weight: float, fewest: float) -> None:
        """Add the ``links`` to the sure ones or the leads, at a threshold that all of them set."""
        scores = np.array([link.score for link in links + others])
        tested = round(weight / mean_weight)  # In pairs of the mean weight.
        least = threshold(scores, tested, false_share, fewest, _WORST_ODDS)
        prior = base_rate(scores, tested, fewest)
        for link in links:
            if link.players not in site.different_people:
                if link.score >= least:
                    sure.append(replace(link, log_odds=link.score + prior))
                elif link.score >= max(least - _LEAD_MARGIN, 0):
                    leads.append(replace(link, log_odds=link.score + prior))

    sure, leads, plain = list[Link](), list[Link](), weigh(ordinary, {})
    select(
        [link for link in plain if link.players not in self_play],
        [link for link in plain if link.players in self_play],
        sum(totals),
        _FEWEST_LINKS + known,
    )
    for pairs in by_flag.values():
        own = _prior_weights(devices, addresses, pairs, True)
        added = sum(sum(both) - sum(ordinary.get(pair, ())) for pair, both in own.items())
        others = [link for link in plain if link.players not in own]
        # One person is taken off, so that this flag does not raise its own prior.
        fewest = _FEWEST_LINKS + max(known - 1, 0)
        select(weigh(own, self_play), others, sum(totals) + added, fewest)
    return sure, leads


def _decided_together(site: SiteArrays, pairs: Sequence[Pair]) -> list[Pair]:
    """Return those of the pairs that sat at a table which one decision covers for both."""
    covered = defaultdict(set)
    for decision, seats in enumerate(site.settled_seats):
        for seat in seats[np.isin(site.player[seats], pairs)]:
            covered[int(site.player[seat])].add((decision, int(site.table[seat])))
    return [(one, other) for one, other in pairs if covered[one] & covered[other]]


def _links_of(
    runner: Runner | None,
    devices: Usage,
    activity: Activity,
    mean_weight: float,
    weights: Mapping[Pair, tuple[float, float]],
    self_play: Mapping[Pair, Flag],
) -> list[Link]:
    """Return a link for each pair that could matter. ``weights`` come from `_prior_weights`."""
    candidates = {}
    for pair, (by_device, by_address) in weights.items():
        together, clashes, chances = activity.compare(pair)
        prior = float(np.log((by_device + by_address) / mean_weight))
        signals = {"device" if by_device else "address": prior}
        if pair in self_play:
            signals["self_play"] = min(self_play[pair].score, _MOST_FOR_SELF_PLAY)
        elif len(together):
            signals["together"] = _SAT_TOGETHER
        if clashes and activity.clashes_matter:
            signals["clashes"] = _EACH_CLASH * min(clashes, _MOST_CLASHES)
        elif chances and not clashes and not len(together):
            two_would_clash = (1 - _NEVER_AT_ONCE) * -np.expm1(-chances / _TABLES_TO_CLASH)
            signals["apart"] = float(-np.log1p(-two_would_clash))
        if sum(signals.values()) + MOST_LIKENESS > _WORTH_COMPARING:
            candidates[pair] = signals, together, clashes

    # An account that only throws tables shows nothing of its owner's style.
    alike = likenesses(runner, [p for p in candidates if p not in self_play]) if runner else {}
    links = []
    for pair, (signals, together, clashes) in candidates.items():
        if pair in alike:
            signals["likeness"] = alike[pair]
        by_play = signals.get("likeness", 0) + signals.get("self_play", 0)
        if "device" in signals or by_play >= _PLAY_BEYOND_ADDRESS:
            on_device = devices.common(pair)
            link = Link(
                pair,
                signals,
                together,
                device_users=int(min(devices.users[[*on_device]], default=0)),
                clashes=clashes,
                moves_checked=self_play[pair].moves_checked if pair in self_play else pair in alike,
            )
            links.append(link)
    return links


def _prior_weights(
    devices: Usage, addresses: Usage, pairs: Iterable[Pair], self_play: bool
) -> dict[Pair, tuple[float, float]]:
    """Return `_prior_weight` for those of the pairs that have any."""
    weights = {pair: _prior_weight(devices, addresses, pair, self_play) for pair in sorted(pairs)}
    return {pair: both for pair, both in weights.items() if any(both)}


def _prior_weight(
    devices: Usage, addresses: Usage, pair: Pair, self_play: bool
) -> tuple[float, float]:
    """Return the pair's prior weight by its devices, and by its addresses."""
    on_device, at_address = devices.common(pair), addresses.common(pair)
    at_home, on_same_model = addresses.rare_share(at_address), min(sum(on_device.values()), 1)
    has_home = min(at_home / _SHARE_FOR_A_HOME, 1)
    is_one_device = _DEVICE_AWAY_FROM_HOME + (1 - _DEVICE_AWAY_FROM_HOME) * has_home
    by_device = max(
        devices.rare_share(on_device, HOME_SIZE) * is_one_device,
        _SAME_MODEL_AT_HOME * on_same_model * at_home,
    )
    if self_play and at_address:
        # Many feeders of one owner make that owner's device and address look common.
        by_device = max(by_device, on_same_model)
    return by_device, _ADDRESS_ALONE * at_home
