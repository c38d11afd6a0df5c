"""What accounts leave behind besides their play: devices, addresses and hours."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from fairplay.detection import priors
from fairplay.detection.data.site import Pair, SiteArrays
from fairplay.detection.stats.arrays import Bools, Ints


def _distinct(keys: Ints, values: Ints, length: int) -> tuple[Ints, Ints, Ints]:
    """The different (key, value) pairs of which both are known, and how often each occurs."""
    known = (keys >= 0) & (values >= 0)
    both = keys[known].astype(np.int64) * length + values[known]
    pairs, counts = np.unique(both, return_counts=True)
    return pairs // length, pairs % length, counts


class Usage:
    """Who uses each device, or each address, and for what share of their play."""

    def __init__(self, site: SiteArrays, used: Ints) -> None:
        kinds = int(used.max(initial=0)) + 1
        self._player, self._used, counts = _distinct(site.player, used, kinds)
        self._share = counts / np.bincount(self._player, counts)[self._player]
        self._starts = np.searchsorted(self._player, np.arange(len(site.accounts) + 1)).tolist()
        self.users: Ints = np.bincount(self._used, minlength=kinds)
        self.mean_share = np.bincount(self._used, self._share, kinds) / np.maximum(self.users, 1)
        self.public: Bools = np.zeros(kinds, np.bool_)

    def pairs(self) -> set[Pair]:
        telling = ((self.users > 1) & (self.users <= priors.TOO_COMMON) & ~self.public)[self._used]
        groups = defaultdict(list)
        for used, player in np.stack([self._used, self._player], 1)[telling].tolist():
            groups[used].append(player)
        return {pair for users in groups.values() for pair in combinations(users, 2)}

    def common(self, pair: Pair) -> dict[int, float]:
        """What both use, and the smaller of their shares of play on it."""
        one, other = map(self._shares, pair)
        return {used: min(share, other[used]) for used, share in one.items() if used in other}

    def rare_share(self, common: dict[int, float], most_users: int = priors.TOO_COMMON) -> float:
        """The play in common, each part counted by how few others use the same."""
        # Any real use of one private place says more than its share of the play suggests.
        parts = (
            share**0.5 * min(priors.HOME_SIZE / self.users[used], 1) ** 2
            for used, share in common.items()
            if self.users[used] <= most_users and not self.public[used]
        )
        return min(float(sum(parts)), 1)

    def _shares(self, player: int) -> dict[int, float]:
        rows = slice(*self._starts[player : player + 2])
        return dict(zip(self._used[rows].tolist(), self._share[rows].tolist(), strict=True))


def usages(site: SiteArrays) -> tuple[Usage, Usage]:
    """Devices and addresses, with the public addresses and the machines that never leave one."""
    devices, addresses = Usage(site, site.device), Usage(site, site.address)
    device, address, _ = _distinct(site.device, site.address, len(addresses.users))
    machines = np.bincount(address, minlength=len(addresses.users))
    # One person's many accounts have few devices, and hardly play from anywhere else.
    visited = (machines >= priors.PUBLIC) | (addresses.mean_share < priors.AT_HOME)
    addresses.public = (addresses.users >= priors.PUBLIC) & visited
    stays = np.bincount(device)[device] == 1
    devices.public[device[stays & addresses.public[address]]] = True
    return devices, addresses


class Activity:
    """When each player was at a table."""

    def __init__(self, site: SiteArrays) -> None:
        self._site = site
        self._end = site.tables["ended_at"].to_numpy("datetime64[us]")
        self._start = site.tables["started_at"].to_numpy("datetime64[us]")
        self._timed = ~np.isnat(self._start)
        order = site.by_player
        table, again = site.table[order], np.diff(site.player[order]) == 0
        overlaps = again & (self._start[table[1:]] < self._end[table[:-1]])
        self.clashes_matter = overlaps.sum() <= priors.MULTI_TABLING * len(table)

    def compare(self, pair: Pair) -> tuple[Ints, int, int]:
        """The tables shared, the clashes, and the fewer of the two counts of timed tables."""
        one, other = map(self._site.tables_played, pair)
        together, *positions = np.intersect1d(one, other, assume_unique=True, return_indices=True)
        one, other = (np.delete(own, at) for own, at in zip((one, other), positions, strict=True))
        one, other = one[self._timed[one]], other[self._timed[other]]
        begun = np.searchsorted(np.sort(self._start[other]), self._end[one])
        over = np.searchsorted(self._end[other], self._start[one], "right")
        return together, int(np.sum(begun > over)), min(len(one), len(other))
