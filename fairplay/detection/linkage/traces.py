"""This module works out which devices and addresses each account uses, and when it plays.

Its numbers are judgements about people, which no data here can check.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np

from fairplay.detection.data.site import Pair, SiteArrays
from fairplay.detection.stats.arrays import Bools, Floats, Ints

# A household has up to this many accounts. A device or address with more says less about a pair.
HOME_SIZE = 4
# A device or address with more accounts than this singles out no pair.
TOO_COMMON = 20
# An address with at least this many accounts may be a public place, such as a PC bang (internet
# café). It surely is one if it also has this many devices.
PUBLIC_SIZE = 8
# An address is a home if its accounts do this share of their play there, on average.
_SHARE_AT_HOME = 0.8
# If more than this share of seats overlap the same account's next table, the site allows playing
# several tables at once. Then two accounts at different tables at once may be one person.
_MULTI_TABLING = 0.01


def _distinct(keys: Ints, values: Ints, length: int) -> tuple[Ints, Ints, Ints]:
    """Return the distinct (key, value) pairs of which both are known, and how often each occurs.

    ``length`` must be greater than every value.
    """
    known = (keys >= 0) & (values >= 0)
    both = keys[known].astype(np.int64) * length + values[known]
    pairs, counts = np.unique(both, return_counts=True)
    return pairs // length, pairs % length, counts


class Usage:
    """Which players use each source, and for what share of their play.

    A *source* is one device, address or identity. ``used`` gives each seat's source, or -1.
    """

    def __init__(self, site: SiteArrays, used: Ints) -> None:
        sources = int(used.max(initial=0)) + 1
        self._player, self._source, counts = _distinct(site.player, used, sources)
        self._share = counts / np.bincount(self._player, counts)[self._player]
        self._starts = np.searchsorted(self._player, np.arange(len(site.accounts) + 1)).tolist()
        self.users: Ints = np.bincount(self._source, minlength=sources)
        shares = np.bincount(self._source, self._share, sources)
        self.mean_share = shares / np.maximum(self.users, 1)
        self.public: Bools = np.zeros(sources, np.bool_)

    def groups(self, chosen: Bools) -> list[list[int]]:
        """Return the users of each of the chosen sources, in order of first appearance."""
        users = defaultdict(list)
        rows = np.stack([self._source, self._player], 1)[chosen[self._source]]
        for source, player in rows.tolist():
            users[source].append(player)
        return list(users.values())

    def pairs(self) -> set[Pair]:
        """Return the pairs that share a source which is neither public nor common."""
        is_rare = (self.users > 1) & (self.users <= TOO_COMMON) & ~self.public
        return {pair for users in self.groups(is_rare) for pair in combinations(users, 2)}

    def common(self, pair: Pair) -> dict[int, float]:
        """Return each source that both use, with the smaller of their shares of play on it."""
        one, other = map(self._shares, pair)
        return {
            source: min(share, other[source]) for source, share in one.items() if source in other
        }

    def rare_share(self, common: dict[int, float], most_users: int = TOO_COMMON) -> float:
        """Return a score from 0 to 1 for how much play two accounts have on the same rare sources.

        A source counts for less the more accounts use it. It does not count at all if it is public
        or has more than ``most_users``.
        """
        # The square root is there because any real use of one private source says much.
        parts = (
            share**0.5 * min(HOME_SIZE / self.users[source], 1) ** 2
            for source, share in common.items()
            if self.users[source] <= most_users and not self.public[source]
        )
        return min(float(sum(parts)), 1)

    def _shares(self, player: int) -> dict[int, float]:
        rows = slice(*self._starts[player : player + 2])
        return dict(zip(self._source[rows].tolist(), self._share[rows].tolist(), strict=True))


def is_public_place(users: Ints | int, machines: Ints | int, mean_share: Floats | float) -> Bools:
    """Tell whether an address is public. ``mean_share`` is its users' mean share of play there."""
    # One person's many accounts have few devices, and hardly play from anywhere else.
    is_visited = (machines >= PUBLIC_SIZE) | (mean_share < _SHARE_AT_HOME)
    return np.asarray((users >= PUBLIC_SIZE) & is_visited)


def usages(site: SiteArrays) -> tuple[Usage, Usage]:
    """Return the usage of devices and of addresses, with the public ones marked.

    A device is public if it is only ever seen at one public address.
    """
    devices, addresses = Usage(site, site.device), Usage(site, site.address)
    device, address, _ = _distinct(site.device, site.address, len(addresses.users))
    machines = np.bincount(address, minlength=len(addresses.users))
    addresses.public = is_public_place(addresses.users, machines, addresses.mean_share)
    never_moves = np.bincount(device)[device] == 1
    devices.public[device[never_moves & addresses.public[address]]] = True
    return devices, addresses


class Activity:
    """When each player was at a table. A *clash* is two accounts at different tables at once."""

    def __init__(self, site: SiteArrays) -> None:
        self._site = site
        self._end = site.tables["ended_at"].to_numpy("datetime64[us]")
        self._start = site.tables["started_at"].to_numpy("datetime64[us]")
        self._has_start = ~np.isnat(self._start)
        table, same_player = site.table[site.by_player], np.diff(site.player[site.by_player]) == 0
        overlaps = same_player & (self._start[table[1:]] < self._end[table[:-1]])
        self.clashes_matter = overlaps.sum() <= _MULTI_TABLING * len(table)

    def compare(self, pair: Pair) -> tuple[Ints, int, int]:
        """Return the pair's shared tables, its clashes, and its number of chances to clash.

        The last is the less active account's number of other tables with a known start.
        """
        one, other = map(self._site.tables_played, pair)
        together, *positions = np.intersect1d(one, other, assume_unique=True, return_indices=True)
        one, other = (np.delete(own, at) for own, at in zip((one, other), positions, strict=True))
        one, other = one[self._has_start[one]], other[self._has_start[other]]
        begun = np.searchsorted(np.sort(self._start[other]), self._end[one])
        finished = np.searchsorted(self._end[other], self._start[one], "right")
        return together, int(np.sum(begun > finished)), min(len(one), len(other))
