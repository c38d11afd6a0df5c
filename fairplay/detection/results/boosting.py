"""Boosting as far as results can show it: wins that skill does not explain, over accounts that
exist only to lose them. It looks at no moves.

A *throwaway* played nearly all of its tables with one account. They are counted by class: by how
many tables that was, and by whether those were *private*, with no outsider.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy.special import gammaln

from fairplay.detection import priors
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.stats.arrays import Bools, Floats, Ints, log_sum
from fairplay.detection.stats.bradley_terry import Records, Skill, fit_strengths

_FARM_COUNTS = np.log(priors.FARM_WEIGHTS / priors.FARM_WEIGHTS.sum())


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

    @property
    def players(self) -> list[int]:
        return [self.player, *(feeder.player for feeder in self.feeders)]


class GameResults:
    """The rated tables of one game. ``tested`` is how many accounts could be suspected."""

    def __init__(self, site: SiteArrays, tables: Ints) -> None:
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
        self._throwaway = met >= priors.EXCLUSIVE * site.played[records.rival]
        # A follower whose tables have all been ruled on is neither evidence nor a yardstick.
        self._throwaway_rows = np.flatnonzero(self._throwaway & (records.games > 0))
        self._size = np.digitize(met, priors.THROWAWAY_SIZES)
        self._private = self._without_outsiders(order)
        no_farm = np.bincount(records.pair, self._throwaway, count)[records.pair] == 0
        open_play = replace(records, games=records.games * no_farm, losses=records.losses * no_farm)
        self._skill = Skill(records, *fit_strengths(open_play, len(site.accounts)))
        self._loses = (records.games > 0) & (records.losses <= (1 - priors.LOSER) * records.games)
        self._regular = self._throwaway | meetings.acquainted[records.pair]
        self._open_games = np.bincount(records.player, records.games * ~self._throwaway)
        self._players = len(np.unique(records.player))
        self.tested = len(np.unique(records.player[self._regular]))

    def suspects(self, sandbaggers: Collection[int]) -> Iterator[Fed]:
        records = self._records
        losers = self._regular & self._loses & ~np.isin(records.rival, [*sandbaggers])
        for player in np.setdiff1d(records.player[losers], self._site.house).tolist():
            own = records.of(player)
            rows = np.arange(own.start, own.stop)
            if fed := self._judge(player, rows, rows[losers[rows]]):
                yield fed

    def _without_outsiders(self, order: Ints) -> Bools:
        """For each record: whether at most of its tables the player faced only its throwaways."""
        meetings, throwaway = self._meetings, np.empty_like(self._throwaway)
        throwaway[order] = self._throwaway
        record = np.concatenate([meetings.pair, meetings.pair + len(meetings.a)])
        seat = np.concatenate([meetings.row_a, meetings.row_b])
        faced = np.isin(seat, seat[~throwaway[record]])
        return np.asarray(np.bincount(record, np.where(faced, -1, 1), len(order))[order] > 0)

    def _expected_followers(self, player: int, own: Ints, private: bool) -> Floats:
        """How many throwaways of each size the player would honestly have. ``own`` are its own."""
        records, sizes = self._records, len(priors.THROWAWAY_SIZES) + 1
        others = self._throwaway_rows[self._private[self._throwaway_rows] == private]
        others = others[~np.isin(records.rival[others], np.append(records.rival[own], player))]
        # One account's crowd, honest or not, says little about what the others should expect.
        crowd = np.bincount(records.player[others])[records.player[others]]
        weights = np.minimum(priors.MOST_FOLLOWERS / crowd, 1) if private else np.ones(len(others))
        loses, size = self._loses[others], self._size[others]
        losers, rest = (np.bincount(size, weights * each, sizes) for each in (loses, ~loses))
        # Or farms would hide each other: losers count in full only beside followers who win too.
        counted = priors.FOR_EACH_HONEST * rest + priors.LOSERS_ALONE * losers
        seen = rest + np.minimum(losers, counted)
        assumed = np.clip(priors.USUAL_FOLLOWERS * self._players, *priors.ASSUMED_FOLLOWERS)
        # Half of them find their opponent by chance, and half know someone.
        share = self._open_games[player] / max(self._open_games.sum(), 1)
        by_site = (seen + assumed) * (share + 1 / self._players) / 2

        # Followers who hold their own show that this account simply draws followers.
        own = own[self._private[own] == private]
        honest = max(np.sum(2 * records.losses[own] >= records.games[own]) - 1, 0)
        by_own = priors.FOR_EACH_HONEST * honest * np.bincount(self._size[own], minlength=sizes)
        return np.asarray(by_site + by_own / max(len(own), 1))

    def _judge(self, player: int, rows: Ints, losers: Ints) -> Fed | None:
        records = self._records
        elsewhere = self._skill.belief(player, without=losers)
        honest, wins = self._skill.against(losers)
        losses = records.losses[losers]
        thrown = np.outer(np.log(priors.FEEDER_LOSES), records.games[losers] - losses)
        thrown += np.outer(np.log1p(-priors.FEEDER_LOSES), losses)
        ratios = thrown[..., None] - honest  # By rate of throwing, loser and strength.
        belief = elsewhere + honest.sum(0)
        belief -= log_sum(belief)

        own = rows[self._throwaway[rows] & (records.games[rows] > 0)]
        expected = cache(partial(self._expected_followers, player, own))
        apart = np.array([self._arrived_apart(row) for row in losers])
        regulars = max(int(np.sum(self._regular[rows] & ~self._throwaway[rows])), 1)

        def evidence(ratios: Floats, among: Bools) -> float:
            farmed, open_ = among & self._throwaway[losers], among & ~self._throwaway[losers]
            farms = [np.full((1, len(ratios), len(belief)), -np.inf)]
            for private, chance in enumerate((1 - priors.PRIVATE_FARMS, priors.PRIVATE_FARMS)):
                alike = farmed & (self._private[losers] == private)
                if not alike.any():
                    continue
                rarity = priors.FARM_SIZES - np.log(expected(private))
                rarity = rarity[:, self._size[losers[alike]]]
                rarity = np.minimum(rarity, rarity * apart[alike])
                terms = np.moveaxis(ratios[:, alike] + rarity[:, None, :, None], 2, 0)
                followers = int(np.sum(self._private[own] == private))
                farm = _some_of(terms, partial(_farm, followers, expected(private).sum()))
                farms.append(farm + priors.LASTING[:, None, None] + np.log(chance))
            farm = np.logaddexp.reduce(np.concatenate(farms)) + np.log(priors.FARM_SHARE)
            others = _some_of(np.moveaxis(ratios[:, open_], 1, 0), partial(_feeding, regulars))
            either = np.logaddexp(farm, np.log1p(-priors.FARM_SHARE) + others) + belief
            return float(np.logaddexp.reduce(either, axis=None) - np.log(len(priors.FEEDER_LOSES)))

        everyone = np.ones(len(losers), np.bool_)
        total = evidence(ratios, everyone)
        if total < priors.WORTH_NAMING:
            return None
        named = ~everyone
        for i in np.argsort(-ratios.max(0) @ np.exp(belief), kind="stable")[: priors.MOST_NAMED]:
            named[i] = total - evidence(ratios, np.arange(len(losers)) != i) > priors.ADDS_ENOUGH
        total = evidence(ratios, named)  # The score rests on those who are named.
        if total < priors.WORTH_NAMING:
            return None
        feeders = [*map(self._feeder, losers[named], (wins[named] @ np.exp(elsewhere)).tolist())]
        if len(np.unique(np.concatenate([feeder.lost for feeder in feeders]))) < priors.FEWEST_WINS:
            return None
        throwaways = float(np.clip(evidence(np.zeros_like(ratios), named), 0, total))
        return Fed(player, feeders, throwaways, total - throwaways)

    def _arrived_apart(self, row: int) -> float:
        """The share of a follower's rarity that counts. Friends who sit down together are one
        event, until their losing has gone on for long."""
        tables = self._meetings.table[self._meetings.entries(self._records.pair[row])]
        alone = float(np.mean(1 / (self._site.size[tables] - 1)))
        return alone + (1 - alone) * min((len(tables) - 1) / priors.LONG_RUN, 1)

    def _feeder(self, row: int, expected: float) -> Feeder:
        records = self._records
        entries = self._meetings.entries(records.pair[row])
        tables, rival = self._meetings.table[entries], int(records.rival[row])
        lost = self._a_lost[entries] == (1 if rival < records.player[row] else -1)
        still_open = self._meetings.open[entries]
        return Feeder(rival, tables[still_open], tables[lost & still_open], expected)


def _some_of(ratios: Floats, prior: Callable[[Ints], Floats]) -> Floats:
    """The log Bayes factor that some k of the hypotheses on the first axis hold. ``prior`` gives
    the log-weight of each set of k."""
    sums = np.full((min(len(ratios), len(_FARM_COUNTS)) + 1, *ratios.shape[1:]), -np.inf)
    sums[0] = 0
    for ratio in ratios:
        sums[1:] = np.logaddexp(sums[1:], sums[:-1] + ratio)
    weighed = sums[1:].T + prior(np.arange(1, len(sums)))
    return np.asarray(np.logaddexp.reduce(weighed, axis=-1, initial=-np.inf).T)


def _farm(throwaways: int, expected: float, k: Ints) -> Floats:
    """Some k of the throwaways are a farm, against all being honest followers."""
    shape = priors.CLUSTERING + throwaways
    honest_rest = gammaln(shape - k) - gammaln(shape) + k * np.log(priors.CLUSTERING + expected)
    return np.asarray(_FARM_COUNTS[k - 1] + gammaln(k + 1) + honest_rest)


def _feeding(regulars: int, k: Ints) -> Floats:
    """Some k of the regular opponents throw their tables, each k half as likely as the last."""
    ways = gammaln(regulars + 1) - gammaln(k + 1) - gammaln(regulars - k + 1)
    return np.asarray(-k * np.log(2) - ways)
