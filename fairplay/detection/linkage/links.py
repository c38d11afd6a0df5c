"""One person, one account: which accounts are likelier one person than two who share a home."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairplay.detection import priors
from fairplay.detection.data.site import Pair, SiteArrays
from fairplay.detection.flags import Flag
from fairplay.detection.linkage.likeness import likenesses
from fairplay.detection.linkage.traces import Activity, Usage, usages
from fairplay.detection.runner import Runner
from fairplay.detection.stats.arrays import Ints
from fairplay.detection.stats.selection import threshold


@dataclass(frozen=True, slots=True)
class Link:
    """``signals`` are in nats. The shares are of the play that the two have in common."""

    players: Pair
    signals: dict[str, float]
    device_share: float
    device_users: int
    address_share: float
    together: Ints  # Tables.
    clashes: int  # Times that they were at different tables at once.
    moves_checked: bool

    @property
    def score(self) -> float:
        return sum(self.signals.values())


def find_links(
    site: SiteArrays, runner: Runner | None, self_play: Mapping[Pair, Flag], false_share: float
) -> tuple[list[Link], list[Link]]:
    """The links to queue, and the leads. ``self_play`` has each boosting pair's flag."""
    devices, addresses = usages(site)
    activity = Activity(site)
    pairs = sorted((devices.pairs() | addresses.pairs() | {*self_play}) - site.different_people)
    weights = {pair: _weights(devices, addresses, pair, pair in self_play) for pair in pairs}
    weights = {pair: both for pair, both in weights.items() if any(both)}
    mean_weight = np.mean([sum(both) for both in weights.values()] or [1])

    hopeful = {}
    for pair, (device, address) in weights.items():
        together, clashes, timed = activity.compare(pair)
        shared_use = "device" if device else "address"
        signals = {shared_use: float(np.log((device + address) / mean_weight))}
        if pair in self_play:
            signals["self_play"] = min(self_play[pair].score, priors.MOST_FOR_SELF_PLAY)
        elif len(together):
            signals["together"] = priors.SAT_TOGETHER
        if clashes and activity.clashes_matter:
            signals["clashes"] = priors.EACH_CLASH * min(clashes, priors.MOST_CLASHES)
        elif timed and not clashes and not len(together):
            met = (1 - priors.NEVER_AT_ONCE) * -np.expm1(-timed / priors.TABLES_TO_MEET)
            signals["apart"] = float(-np.log1p(-met))
        if sum(signals.values()) + priors.MOST_LIKENESS > priors.WORTH_COMPARING:
            hopeful[pair] = signals, together, clashes

    # An account that only throws tables shows nothing of its owner's style.
    alike = likenesses(runner, [p for p in hopeful if p not in self_play]) if runner else {}
    links = []
    for pair, (signals, together, clashes) in hopeful.items():
        if pair in alike:
            signals["likeness"] = alike[pair]
        play = signals.get("likeness", 0) + signals.get("self_play", 0)
        # An address alone is never a case, nor even a lead.
        if "device" in signals or play >= priors.BEYOND_ADDRESS:
            shared = devices.common(pair)
            device_share, users = sum(shared.values()), min(devices.users[[*shared]], default=0)
            checked = self_play[pair].moves_checked if pair in self_play else pair in alike
            use = device_share, int(users), sum(addresses.common(pair).values())
            links.append(Link(pair, signals, *use, together, clashes, checked))

    scores, tested = np.array([link.score for link in links]), len(weights)
    least = threshold(scores, tested, false_share, priors.FEWEST_LINKS, priors.WORST_LINK_ODDS)
    leads = [x for x in links if max(least - priors.LINK_LEAD_MARGIN, 0) <= x.score < least]
    return [link for link in links if link.score >= least], leads


def _weights(devices: Usage, addresses: Usage, pair: Pair, self_play: bool) -> tuple[float, float]:
    """The pair's prior weight by its devices, and by its addresses."""
    on_device, at_address = devices.common(pair), addresses.common(pair)
    home, model = addresses.rare_share(at_address), min(sum(on_device.values()), 1)
    # With no home in common, a rare device may be just a rare model of phone.
    one_home = priors.DEVICE_AWAY_FROM_HOME + (1 - priors.DEVICE_AWAY_FROM_HOME) * min(3 * home, 1)
    device = max(
        devices.rare_share(on_device, priors.HOME_SIZE) * one_home,
        priors.SAME_MODEL_AT_HOME * model * home,
    )
    if self_play and at_address:
        device = max(device, model)  # A farm makes its own device and address look common.
    return device, priors.ADDRESS_ALONE * home
