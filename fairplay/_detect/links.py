"""One person, one account: which accounts are likelier one person than two who share a home."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from fairplay._detect.flags import Flag
from fairplay._detect.likeness import Likeness
from fairplay._detect.site import Pair, Site
from fairplay._detect.spots import Ints
from fairplay._detect.threshold import threshold

_TOO_COMMON = 20  # Accounts. Past this, a device or an address singles out no pair.
_HOME_SIZE = 4  # Accounts. Past this, each more makes sharing mean less.
_PUBLIC = 8  # An address with this many accounts and devices is a school, a PC bang or a carrier.
# Prior weights, against 1 for doing all of one's play on the same rare device.
_SAME_MODEL_AT_HOME, _ADDRESS_ALONE = 0.6, 0.02

# Of people who share a home, the share never seen at once, however long one watches.
_NEVER_AT_ONCE = 0.35
_TABLES_TO_MEET = 5.0
_SAT_TOGETHER, _EACH_CLASH = -3.0, -2.5
_MULTI_TABLING = 0.01  # Where accounts overlap themselves this often, a clash says nothing.
_MOST_FOR_SELF_PLAY = 5.0
_BEYOND_ADDRESS = 3.0  # The nats that play must show when no device is shared.
_LEAD_MARGIN = 3.0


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


class _Usage:
    """Who uses each device, or each address, and for what share of their play."""

    def __init__(self, seats: pd.DataFrame, column: str) -> None:
        counts = seats.groupby([column, "player"], sort=False).size()
        shares = counts / counts.groupby("player").transform("sum")
        self.users: dict[str, list[int]] = defaultdict(list)
        self._shares: dict[int, dict[str, float]] = defaultdict(dict)
        for (alias, player), share in zip(shares.index.tolist(), shares.tolist(), strict=True):
            self.users[alias].append(player)
            self._shares[player][alias] = share

    def pairs(self, public: set[str]) -> set[Pair]:
        groups = (users for alias, users in self.users.items() if alias not in public)
        return {
            p
            for users in groups
            if len(users) <= _TOO_COMMON
            for p in combinations(sorted(users), 2)
        }

    def common(self, pair: Pair) -> dict[str, float]:
        one, other = (self._shares[player] for player in pair)
        return {alias: min(share, other[alias]) for alias, share in one.items() if alias in other}

    def rare_share(self, pair: Pair, public: set[str]) -> float:
        """The play in common, each part counted by how few others use the same."""
        # Any real use of one private place says more than its share of the play suggests.
        parts = (
            np.sqrt(share) * min(_HOME_SIZE / len(self.users[alias]), 1) ** 2
            for alias, share in self.common(pair).items()
            if alias not in public and len(self.users[alias]) <= _TOO_COMMON
        )
        return min(float(sum(parts)), 1)


def _public(seats: pd.DataFrame) -> tuple[set[str], set[str]]:
    """The public addresses, and the machines that never leave one of them."""
    crowd = seats.groupby("address")[["player", "device"]].nunique().min(axis=1)
    addresses = set(crowd.index[crowd >= _PUBLIC])
    places = seats.groupby("device")["address"].agg(["nunique", "first"])
    return addresses, set(places.index[(places["nunique"] == 1) & places["first"].isin(addresses)])


class _Activity:
    """When each player was at a table."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._end = site.tables["ended_at"].to_numpy("datetime64[us]")
        self._start = site.tables["started_at"].to_numpy("datetime64[us]")
        table = site.seats["table"].to_numpy()[np.argsort(site.player, kind="stable")]
        player = np.sort(site.player)
        overlaps = (self._start[table[1:]] < self._end[table[:-1]]) & (player[1:] == player[:-1])
        self.clashes_matter = overlaps.sum() <= _MULTI_TABLING * len(table)

    def compare(self, pair: Pair) -> tuple[Ints, int, int]:
        """The tables shared, the clashes, and the fewer of the two counts of timed tables."""
        one, other = map(self._site.tables_played, pair)
        together = np.intersect1d(one, other)
        one, other = (np.setdiff1d(t[~np.isnat(self._start[t])], together) for t in (one, other))
        begun = np.searchsorted(np.sort(self._start[other]), self._end[one])
        over = np.searchsorted(self._end[other], self._start[one], "right")
        return together, int(np.sum(begun > over)), min(len(one), len(other))


def find_links(
    site: Site, likeness: Likeness | None, self_play: Mapping[Pair, Flag], false_share: float
) -> tuple[list[Link], list[Link]]:
    """The links to queue, and the leads. ``self_play`` has each boosting pair's flag."""
    devices, addresses = _Usage(site.seats, "device"), _Usage(site.seats, "address")
    public_addresses, public_devices = _public(site.seats)
    activity = _Activity(site)
    weights = {}
    for pair in sorted(
        devices.pairs(public_devices) | addresses.pairs(public_addresses) | {*self_play}
    ):
        home = addresses.rare_share(pair, public_addresses)
        device = devices.rare_share(pair, public_devices)
        model = min(sum(devices.common(pair).values()), 1)
        if pair in self_play and addresses.common(pair):
            device = max(device, model)  # A farm makes its own device and address look common.
        device = max(device, _SAME_MODEL_AT_HOME * model * home)
        if (device or home) and pair not in site.different_people:
            weights[pair] = device, device + _ADDRESS_ALONE * home
    mean_weight = np.mean([weight for _, weight in weights.values()] or [1])

    links = []
    for pair, (device, weight) in weights.items():
        together, clashes, timed = activity.compare(pair)
        signals = {"device" if device else "address": float(np.log(weight / mean_weight))}
        if pair in self_play:
            signals["self_play"] = min(self_play[pair].score, _MOST_FOR_SELF_PLAY)
        elif len(together):
            signals["together"] = _SAT_TOGETHER
        if clashes and activity.clashes_matter:
            signals["clashes"] = _EACH_CLASH * min(clashes, 4)
        elif timed and not clashes and not len(together):
            unseen = _NEVER_AT_ONCE + (1 - _NEVER_AT_ONCE) * np.exp(-timed / _TABLES_TO_MEET)
            signals["apart"] = float(-np.log(unseen))
        if likeness and pair not in self_play and likeness.has_seen(pair):
            signals["likeness"] = likeness.of(*pair)
        # An address alone is never a case, nor even a lead.
        if device or signals.get("likeness", 0) + signals.get("self_play", 0) >= _BEYOND_ADDRESS:
            shared = devices.common(pair)
            users = min((len(devices.users[alias]) for alias in shared), default=0)
            checked = self_play[pair].moves_checked if pair in self_play else "likeness" in signals
            address = sum(addresses.common(pair).values())
            links.append(
                Link(
                    pair, signals, sum(shared.values()), users, address, together, clashes, checked
                )
            )

    bar = threshold(np.array([link.score for link in links]), len(weights), false_share)
    queued = [link for link in links if link.score >= bar]
    return queued, [link for link in links if max(bar - _LEAD_MARGIN, 0) <= link.score < bar]
