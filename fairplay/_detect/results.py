"""Boosting as far as results can show it: wins that skill does not explain, over accounts that
exist only to lose them. It looks at no moves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln, log_expit

from fairplay._detect.meetings import Meetings
from fairplay._detect.site import Site
from fairplay._detect.spots import Bools, Floats, Ints
from fairplay._detect.strengths import Records, fit_strengths
from fairplay._detect.swaps import log_sum

_GRID = np.linspace(-4, 4, 33)  # Strengths, in the site's standard deviations.
_LOG_NORMAL = -(_GRID**2) / 2 - log_sum(-(_GRID**2) / 2)
_MATCHUP = 0.4  # Logits by which one pair's results honestly stray from their strengths.
_THROWN = np.array([0.98, 0.85])  # How often a feeder loses.
_LOSER = 0.7  # An opponent who lost less often than this is not worth testing.

# A *throwaway* played nearly all of its tables with one account. They are counted by class:
# by how many tables that was, and by whether those were *private*, with no outsider.
_EXCLUSIVE = 0.75
_SIZES = (2, 3, 5, 9)
_PRIVATE_FARMS = 0.85
# A farm's accounts are short-lived or lasting: the chance of each, and of each size in it.
_LASTING = np.log([0.35, 0.65])
_FARM_SIZES = np.log([[0.55, 0.27, 0.12, 0.05, 0.01], [0.04, 0.08, 0.28, 0.33, 0.27]])
_MOST_THROWAWAYS = 40
# A single follower who always loses is far more often a pupil than a farm.
_FARM_COUNTS = np.log(np.append([0.05, 0.7], (3 / np.arange(3, _MOST_THROWAWAYS + 1)) ** 2))
_FARM_COUNTS -= log_sum(_FARM_COUNTS)
# Honest followers come in clusters (a family, a class): the shape of a gamma-distributed rate.
_CLUSTERING = 0.7
# Followers of each size that are assumed beyond those seen: for each player, and in all.
_USUAL_FOLLOWERS, _ASSUMED = 0.01, (0.15, 0.5)
_CROWD = 3
_LOSERS_ALONE = 0.1
_FOR_EACH_HONEST = 3  # Followers expected, for each one beyond the first who holds its own.
_FARM_SHARE = 0.75  # Of the prior; the rest is for feeders who also play others.
_FEWEST_WINS = 8  # Tables. Fewer is one good evening.
_LONG_RUN = 11
_WORTH_NAMING = 3.0
_SURE_ENOUGH = 1.5  # The nats that an opponent must add, to be named: about 3 to 1.


@dataclass(frozen=True, slots=True)
class Feeder:
    player: int
    tables: Ints  # Shared with the beneficiary.
    lost: Ints  # Those at which it placed lower.
    expected: float  # The share of them that it would honestly lose.


@dataclass(frozen=True, slots=True)
class Fed:
    """An account that results suggest is being fed. The two parts are in nats."""

    player: int
    feeders: list[Feeder]
    throwaways: float
    losses: float

    @property
    def score(self) -> float:
        return self.throwaways + self.losses


class Results:
    """The rated tables of one game. ``tested`` is how many accounts could be suspected."""

    def __init__(self, site: Site, tables: Ints) -> None:
        self._site, self._meetings = site, Meetings(site, tables)
        meetings, rank = self._meetings, site.rank
        size = site.size[meetings.table]
        # Beating n - 1 rivals at once is log2(n) coin tosses' worth of luck.
        weight = meetings.open * np.log2(size) / (size - 1)
        self._a_lost = np.sign(rank[meetings.row_a] - rank[meetings.row_b])
        count = len(meetings.a)
        games = np.bincount(meetings.pair, weight, count)
        losses = np.bincount(meetings.pair, weight * (self._a_lost + 1) / 2, count)
        player = np.concatenate([meetings.a, meetings.b])
        order = np.argsort(player, kind="stable")
        self._records = records = Records(
            player[order].astype(np.int64),
            np.concatenate([meetings.b, meetings.a])[order],
            np.tile(np.arange(count), 2)[order],
            np.tile(games, 2).astype(float)[order],
            np.concatenate([losses, games - losses]).astype(float)[order],
        )

        met = meetings.met[records.pair]
        self._throwaway = met >= _EXCLUSIVE * np.bincount(site.player)[records.rival]
        # A follower whose tables have all been ruled on is neither evidence nor a yardstick.
        self._throwaway_rows = np.flatnonzero(self._throwaway & (records.games > 0))
        self._size, self._private = np.digitize(met, _SIZES), self._without_outsiders(order)
        in_farm = np.bincount(records.pair, self._throwaway, count)[records.pair] > 0
        open_play = replace(
            records, games=records.games * ~in_farm, losses=records.losses * ~in_farm
        )
        self._strength, self._spread = fit_strengths(open_play, len(site.accounts))
        self._regular = self._throwaway | meetings.acquainted[records.pair]
        self._open_games = np.bincount(records.player, records.games * ~self._throwaway)
        self._players = len(np.unique(records.player))
        self.tested = len(np.unique(records.player[self._regular]))

    def suspects(self) -> Iterator[Fed]:
        records = self._records
        losers = (
            self._regular & (records.games > 0) & (records.losses <= (1 - _LOSER) * records.games)
        )
        for player in np.unique(records.player[losers]).tolist():
            own = records.of(player)
            rows = np.arange(own.start, own.stop)
            if fed := self._judge(player, rows, rows[losers[rows]]):
                yield fed

    def _without_outsiders(self, order: Ints) -> Bools:
        """For each record: whether at most of its tables the player faced only its throwaways."""
        meetings, site = self._meetings, self._site
        record = np.argsort(order)[np.concatenate([meetings.pair, meetings.pair + len(meetings.a)])]
        seat = np.concatenate([meetings.row_a, meetings.row_b])
        outsiders = np.bincount(seat, ~self._throwaway[record], len(site.player))
        return np.asarray(np.bincount(record, np.where(outsiders[seat], -1, 1), len(order)) > 0)

    def _expected_followers(self, player: int, own: Ints, private: bool) -> Floats:
        """How many throwaways of each size the player would honestly have. ``own`` are its own."""
        records, sizes = self._records, len(_SIZES) + 1
        others = self._throwaway_rows[self._private[self._throwaway_rows] == private]
        others = others[~np.isin(records.rival[others], np.append(records.rival[own], player))]
        # One account's crowd, honest or not, says little about what the others should expect.
        crowd = np.bincount(records.player[others])[records.player[others]]
        weights = np.minimum(_CROWD / crowd, 1) if private else np.ones(len(others))
        loses = records.losses[others] <= (1 - _LOSER) * records.games[others]
        losers, rest = (
            np.bincount(self._size[others], weights * w, sizes) for w in (loses, ~loses)
        )
        # Or farms would hide each other: losers count in full only beside followers who win too.
        seen = rest + np.minimum(losers, _FOR_EACH_HONEST * rest + _LOSERS_ALONE * losers)
        assumed = np.clip(_USUAL_FOLLOWERS * self._players, *_ASSUMED)
        # Half of them find their opponent by chance, and half know someone.
        share = self._open_games[player] / max(self._open_games.sum(), 1)
        by_site = (seen + assumed) * (share + 1 / self._players) / 2

        # Followers who hold their own show that this account simply draws followers.
        own = own[self._private[own] == private]
        honest = max(np.sum(2 * records.losses[own] >= records.games[own]) - 1, 0)
        by_own = _FOR_EACH_HONEST * honest * np.bincount(self._size[own], minlength=sizes)
        return np.asarray(by_site + by_own / max(len(own), 1))

    def _belief(self, rows: Ints) -> Floats:
        """The log-chance of each strength on the grid, from these records of one player."""
        records = self._records
        edge = self._spread * _GRID[:, None] - self._strength[records.rival[rows]]
        losses = records.losses[rows]
        belief = log_expit(edge) @ (records.games[rows] - losses) + log_expit(-edge) @ losses
        return np.asarray(belief + _LOG_NORMAL - log_sum(belief + _LOG_NORMAL))

    def _honest(self, player: int, row: int) -> tuple[Floats, Floats]:
        """For each strength of ``player``: the log-chance of this record, and the chance to win."""
        records = self._records
        theirs = records.of(records.rival[row])
        rival = self._belief(theirs.start + np.flatnonzero(records.rival[theirs] != player))
        # Three points stand in for the normal spread of matchups.
        matchups, chances = _MATCHUP * np.sqrt(3) * np.arange(-1, 2), np.log([1 / 6, 2 / 3, 1 / 6])
        edge = self._spread * (_GRID[:, None] - _GRID)[..., None] + matchups
        prior, losses = rival[:, None] + chances, records.losses[row]
        record = log_expit(edge) * (records.games[row] - losses) + log_expit(-edge) * losses
        return log_sum(record + prior, (1, 2)), np.exp(log_expit(edge) + prior).sum((1, 2))

    def _judge(self, player: int, rows: Ints, losers: Ints) -> Fed | None:
        records = self._records
        elsewhere = self._belief(np.setdiff1d(rows, losers))
        honest, wins = np.array([self._honest(player, row) for row in losers]).swapaxes(0, 1)
        losses = records.losses[losers]
        thrown = np.outer(np.log(_THROWN), records.games[losers] - losses)
        thrown += np.outer(np.log1p(-_THROWN), losses)
        ratios = thrown[..., None] - honest  # By rate of throwing, loser and strength.
        belief = elsewhere + honest.sum(0)
        belief -= log_sum(belief)

        own = rows[self._throwaway[rows] & (records.games[rows] > 0)]
        expected = [self._expected_followers(player, own, p) for p in (False, True)]
        apart = np.array([self._arrived_apart(row) for row in losers])
        regulars = max(int(np.sum(self._regular[rows] & ~self._throwaway[rows])), 1)

        def evidence(ratios: Floats, among: Bools) -> float:
            farmed, open_ = among & self._throwaway[losers], among & ~self._throwaway[losers]
            farms = []
            for private, chance in enumerate((1 - _PRIVATE_FARMS, _PRIVATE_FARMS)):
                alike = farmed & (self._private[losers] == private)
                rarity = (_FARM_SIZES - np.log(expected[private]))[:, self._size[losers[alike]]]
                rarity = np.minimum(rarity, rarity * apart[alike])
                terms = np.moveaxis(ratios[:, alike] + rarity[:, None, :, None], 2, 0)
                farm = _farm(
                    terms, int(np.sum(self._private[own] == private)), expected[private].sum()
                )
                farms.append(farm + _LASTING[:, None, None] + np.log(chance))
            farm = np.logaddexp.reduce(np.concatenate(farms))
            others = _some_feed(np.moveaxis(ratios[:, open_], 1, 0), regulars)
            either = np.logaddexp(np.log(_FARM_SHARE) + farm, np.log1p(-_FARM_SHARE) + others)
            return float(np.logaddexp.reduce(either + belief, axis=None) - np.log(len(_THROWN)))

        everyone = np.ones(len(losers), np.bool_)
        total = evidence(ratios, everyone)
        if total < _WORTH_NAMING:
            return None
        without = [evidence(ratios, np.arange(len(losers)) != i) for i in range(len(losers))]
        named = total - np.array(without) > _SURE_ENOUGH
        total = evidence(ratios, named)  # The score rests on those who are named.
        if total < _WORTH_NAMING:
            return None
        feeders = [
            self._feeder(row, float(chance))
            for row, chance in zip(losers[named], wins[named] @ np.exp(elsewhere), strict=True)
        ]
        if len(np.unique(np.concatenate([feeder.lost for feeder in feeders]))) < _FEWEST_WINS:
            return None
        throwaways = float(np.clip(evidence(np.zeros_like(ratios), named), 0, total))
        return Fed(player, feeders, throwaways, total - throwaways)

    def _arrived_apart(self, row: int) -> float:
        """The share of a follower's rarity that counts. Friends who sit down together are one
        event, until their losing has gone on for long."""
        tables = self._meetings.table[self._meetings.entries(self._records.pair[row])]
        alone = float(np.mean(1 / (self._site.size[tables] - 1)))
        return alone + (1 - alone) * min((len(tables) - 1) / _LONG_RUN, 1)

    def _feeder(self, row: int, expected: float) -> Feeder:
        records = self._records
        entries = self._meetings.entries(records.pair[row])
        tables, rival = self._meetings.table[entries], int(records.rival[row])
        lost = self._a_lost[entries] == (1 if rival < records.player[row] else -1)
        still_open = self._meetings.open[entries]
        return Feeder(rival, tables[still_open], tables[lost & still_open], expected)


def _subsets(ratios: Floats) -> Floats:
    """For k from 1, the log of the summed products of every k ratios (along the first axis)."""
    sums = np.full((min(len(ratios), _MOST_THROWAWAYS) + 1, *ratios.shape[1:]), -np.inf)
    sums[0] = 0
    for ratio in ratios:
        sums[1:] = np.logaddexp(sums[1:], sums[:-1] + ratio)
    return sums[1:]


def _farm(ratios: Floats, throwaways: int, expected: float) -> Floats:
    """Some k of the throwaways are a farm, against all being honest followers."""
    sums = _subsets(ratios)
    k = np.arange(1, len(sums) + 1)
    honest_rest = gammaln(_CLUSTERING + throwaways - k) - gammaln(_CLUSTERING + throwaways)
    prior = (
        _FARM_COUNTS[: len(k)] + gammaln(k + 1) + honest_rest + k * np.log(_CLUSTERING + expected)
    )
    return np.asarray(np.logaddexp.reduce(sums.T + prior, axis=-1, initial=-np.inf).T)


def _some_feed(ratios: Floats, regulars: int) -> Floats:
    """Some k of the regular opponents throw their tables, each k half as likely as the last."""
    sums = _subsets(ratios)
    k = np.arange(1, len(sums) + 1)
    ways = gammaln(regulars + 1) - gammaln(k + 1) - gammaln(regulars - k + 1)
    return np.asarray(
        np.logaddexp.reduce(sums.T - k * np.log(2) - ways, axis=-1, initial=-np.inf).T
    )
