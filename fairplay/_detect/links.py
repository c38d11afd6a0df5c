"""One person, one account: which accounts are likelier one person than two who share a home."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairplay._detect.bench import Bench
from fairplay._detect.flags import Flag
from fairplay._detect.likeness import MOST_LIKENESS, likenesses
from fairplay._detect.site import Pair, Site
from fairplay._detect.spots import Ints
from fairplay._detect.threshold import threshold
from fairplay._detect.traces import HOME_SIZE, Activity, Usage, usages

# Prior weights, against 1 for doing all of one's play on the same rare device.
_SAME_MODEL_AT_HOME, _DEVICE_AWAY_FROM_HOME, _ADDRESS_ALONE = 0.6, 0.3, 0.02

# Of people who share a home, the share never seen at once, however long one watches.
_NEVER_AT_ONCE = 0.35
_TABLES_TO_MEET = 5.0
_SAT_TOGETHER, _EACH_CLASH = -5.0, -2.5
_MOST_FOR_SELF_PLAY = 5.0
_BEYOND_ADDRESS = 3.0  # The nats that play must show when no device is shared.
_LEAD_MARGIN = 3.0
_MOST_CLASHES = 4
_FEWEST, _WORST_ODDS = (
    1.0,
    6.0,
)  # Stricter than for moves: these weights are judgement, not a model.
_WORTH_COMPARING = 4.0  # The score that a perfect likeness would give.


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
    site: Site, bench: Bench | None, self_play: Mapping[Pair, Flag], false_share: float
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
        signals = {
            "device" if device else "address": float(np.log((device + address) / mean_weight))
        }
        if pair in self_play:
            signals["self_play"] = min(self_play[pair].score, _MOST_FOR_SELF_PLAY)
        elif len(together):
            signals["together"] = _SAT_TOGETHER
        if clashes and activity.clashes_matter:
            signals["clashes"] = _EACH_CLASH * min(clashes, _MOST_CLASHES)
        elif timed and not clashes and not len(together):
            unseen = _NEVER_AT_ONCE + (1 - _NEVER_AT_ONCE) * np.exp(-timed / _TABLES_TO_MEET)
            signals["apart"] = float(-np.log(unseen))
        if sum(signals.values()) + MOST_LIKENESS > _WORTH_COMPARING:
            hopeful[pair] = signals, together, clashes

    # An account that only throws tables shows nothing of its owner's style.
    alike = likenesses(bench, [pair for pair in hopeful if pair not in self_play]) if bench else {}
    links = []
    for pair, (signals, together, clashes) in hopeful.items():
        if pair in alike:
            signals["likeness"] = alike[pair]
        play = signals.get("likeness", 0) + signals.get("self_play", 0)
        # An address alone is never a case, nor even a lead.
        if "device" in signals or play >= _BEYOND_ADDRESS:
            shared = devices.common(pair)
            link = Link(
                players=pair,
                signals=signals,
                device_share=sum(shared.values()),
                device_users=int(min(devices.users[list(shared)], default=0)),
                address_share=sum(addresses.common(pair).values()),
                together=together,
                clashes=clashes,
                moves_checked=self_play[pair].moves_checked if pair in self_play else pair in alike,
            )
            links.append(link)

    bar = threshold(
        np.array([link.score for link in links]), len(weights), false_share, _FEWEST, _WORST_ODDS
    )
    queued = [link for link in links if link.score >= bar]
    return queued, [link for link in links if max(bar - _LEAD_MARGIN, 0) <= link.score < bar]


def _weights(devices: Usage, addresses: Usage, pair: Pair, self_play: bool) -> tuple[float, float]:
    """The pair's prior weight by its devices, and by its addresses."""
    on_device, at_address = devices.common(pair), addresses.common(pair)
    home, model = addresses.rare_share(at_address), min(sum(on_device.values()), 1)
    # With no home in common, a rare device may be just a rare model of phone.
    one_home = _DEVICE_AWAY_FROM_HOME + (1 - _DEVICE_AWAY_FROM_HOME) * min(3 * home, 1)
    device = max(
        devices.rare_share(on_device, HOME_SIZE) * one_home, _SAME_MODEL_AT_HOME * model * home
    )
    if self_play and at_address:
        device = max(device, model)  # A farm makes its own device and address look common.
    return device, _ADDRESS_ALONE * home
