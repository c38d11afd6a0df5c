"""This module finds boosting as far as results can show it.

It looks for wins that skill does not explain, and for accounts that exist only to lose. A
*follower* is an account that played at least three quarters of its tables with one other account.
It is *private* if most of those tables had no outsider. A *farm* is a set of followers that exist
only to lose, and its members are *throwaways*.

The numbers were tuned on simulated sites and on three real result histories.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairplay.detection.data.meetings import Meetings
from fairplay.detection.results import farms
from fairplay.detection.stats.arrays import Bools, Floats, Ints, distinct, log_sum
from fairplay.detection.stats.bradley_terry import Records, Skill, fit_strengths

# A feeder loses one of these shares of its tables. A careful one wins now and then. Without the
# first share, a long run of nothing but losses would look more like a weak player than a feeder.
_FEEDER_LOSES = np.array([1 - 1e-9, 0.98, 0.85])
# These are the probabilities of those shares.
_FEEDER_CHANCES = np.array([0.1, 0.4, 0.5])
# An opponent who lost less than this share of the tables is not worth testing.
_LEAST_SHARE_LOST = 0.7
# An account is a follower if at least this share of its tables were with one other account.
_FOLLOWER_SHARE = 0.75
# This share of the prior is for farms. The rest is for feeders who also play other people.
_FARM_CHANCE = 0.75
# This is the probability that the tables of a farm have no outsider.
_PRIVATE_FARM_CHANCE = 0.85

# Besides the followers that a site has, this many of each class are assumed for each player.
_ASSUMED_PER_PLAYER = 0.01
# The assumed followers of a class stay within this range, so that the site's own count decides.
_ASSUMED_RANGE = (0.15, 0.5)
# One account's followers count as at most this many, since they say little about other accounts.
_MOST_FROM_ONE_ACCOUNT = 3
# A follower that loses adds only this much to the honest rate, or farms would hide each other.
_LOSER_WEIGHT = 0.1
# Each follower that does not mostly lose shows that about this many honest followers are to be
# expected.
_EXPECTED_PER_HONEST = 3

# Fewer lost tables than this are one good evening, and are not even a lead.
_FEWEST_LOST_TABLES = 8
# Any newcomer can lose this many tables and leave, so that alone does not make it a throwaway.
_BRIEF_VISIT = 2
# Friends who sit down together count as one arrival, until they have played this many tables.
_LONG_RUN = 11
# A finding needs this many nats to be reported at all.
_LEAST_EVIDENCE = 3.0


@dataclass(frozen=True, slots=True)
class Feeder:
    """An opponent that seems to lose to the beneficiary on purpose."""

    player: int
    tables: Ints  # The tables that it shared with the beneficiary.
    lost: Ints  # Those of them at which it placed lower.
    expected: float  # The share of the tables that it would lose if it were honest.
    log_odds: float  # The log-odds that it is a feeder, given that the other feeders are.


@dataclass(frozen=True, slots=True)
class BoostedAccount:
    """An account that results suggest is being fed."""

    player: int
    feeders: list[Feeder]
    # The evidence, in nats, from the feeders playing mostly with this one account.
    throwaways: float
    losses: float  # The evidence, in nats, from how often the feeders lose.
    log_odds: float = 0.0  # The log-odds that it is fed. `find_boosted` sets them.

    @property
    def score(self) -> float:
        return self.throwaways + self.losses

    @property
    def players(self) -> list[int]:
        return [self.player, *(feeder.player for feeder in self.feeders)]


def _mostly_wins(records: Records) -> Bools:
    """Tell for each row whether the rival lost often enough to be a feeder."""
    return (records.games > 0) & (records.losses <= (1 - _LEAST_SHARE_LOST) * records.games)


def _without(found: BoostedAccount, passers_by: Collection[int]) -> BoostedAccount:
    """Return the finding without the names of these feeders, unless they are most of its feeders.

    Where most throwaways give themselves away by something else, such as a device or their moves,
    an account that does not is too likely to be an honest newcomer.
    """
    others = [feeder for feeder in found.feeders if feeder.player not in passers_by]
    return replace(found, feeders=others) if 2 * len(others) >= len(found.feeders) else found


class GameResults:
    """The rated tables of one game. ``tested`` is how many accounts could be suspected.

    A *row* is a position in the `Records`: one player's results against one rival.
    """

    def __init__(self, meetings: Meetings) -> None:
        self._meetings = meetings
        self._site = site = meetings.site
        # For each meeting this is 1 if the pair's first player placed lower, and -1 if higher.
        rank = site.rank
        self._first_lost = np.sign(rank[meetings.row_a] - rank[meetings.row_b]).astype(np.int8)
        records, order = self._records_from_both_sides(meetings.open)
        self._records = records
        # The site's strengths and its rate of followers come from every table, decided or not.
        # Otherwise, clearing one honest family would make the next one look rarer.
        undecided = records
        if not meetings.open.all():
            records, _ = self._records_from_both_sides(np.ones_like(meetings.open))

        self._met = met = meetings.met[records.pair]
        self._is_follower = met >= _FOLLOWER_SHARE * site.played[records.rival]
        self._follower_rows = np.flatnonzero(self._is_follower)
        self._class = np.digitize(met, farms.CLASS_STARTS).astype(np.int8)
        self._is_private = self._without_outsiders(order)
        del order  # On a large site, a scan needs most memory in this method.
        self._is_regular = self._is_follower | meetings.acquainted[records.pair]
        self._rival_loses, self._rival_has_lost = map(_mostly_wins, (undecided, records))

        # Games between a follower and the account that it follows are left out when strengths are
        # fitted. Otherwise, wins against a farm would make its owner look strong.
        is_open = ~np.isin(records.pair, records.pair[self._follower_rows], kind="table")
        self._skill = Skill(undecided, *fit_strengths(records, len(site.accounts), is_open))
        self._open_games = np.bincount(records.player, records.games * ~self._is_follower)
        self._players = self._count_players()
        self.tested = len(np.unique(records.player[self._is_regular]))

    def tested_seats(self) -> Ints:
        """Return the two seats of each undecided meeting of regular opponents, as two rows."""
        meetings = self._meetings
        is_tested = np.isin(meetings.pair, self._records.pair[self._is_regular]) & meetings.open
        return np.stack([meetings.row_a[is_tested], meetings.row_b[is_tested]])

    def suspects(
        self,
        not_feeders: Collection[int],
        not_fed: Collection[int],
        superusers: Collection[int] = (),
        suspect_on_moves: Collection[int] = (),
    ) -> Iterator[BoostedAccount]:
        """Yield each account with any evidence, leaving these players out of those two roles.

        Only its followers can be the feeders of one of the ``superusers``. ``suspect_on_moves``
        are the players in any flag or lead on partner play.
        """
        records = self._records
        is_loser = self._is_regular & self._rival_loses & ~np.isin(records.rival, [*not_feeders])
        is_loser &= self._is_follower | ~np.isin(records.player, [*superusers])
        for player in np.setdiff1d(records.player[is_loser], [*not_fed]).tolist():
            own = records.of(player)
            rows = np.arange(own.start, own.stop)
            if self._met[rows[is_loser[rows]]].sum() < _FEWEST_LOST_TABLES:
                continue
            passing = self._passers_by(player, rows[is_loser[rows]])
            tables = {t for row in passing for t in self._meetings.tables_of(records.pair[row])}
            # Passers-by count neither for nor against the player, unless they lost enough to be a
            # farm by themselves.
            if len(tables) < _FEWEST_LOST_TABLES:
                rows = np.setdiff1d(rows, passing)
            if is_loser[rows].any() and (found := self._judge(player, rows, rows[is_loser[rows]])):
                yield _without(found, {*records.rival[passing].tolist()} - {*suspect_on_moves})

    def _passers_by(self, player: int, losers: Ints) -> Ints:
        """Return the followers who lost a table or two, and whom nothing else ties to a farm.

        Any of them may be an honest newcomer. A tie is a device or an address in common with the
        player or another of its followers.
        """
        site, followers = self._site, losers[self._is_follower[losers]]
        brief = followers[self._met[followers] <= _BRIEF_VISIT]
        if not len(brief):
            return brief
        accounts = [player, *self._records.rival[followers]]
        seats = np.concatenate([site.seats_of(account) for account in accounts])
        for used in site.device, site.address:
            known = seats[used[seats] >= 0]
            source, user = np.unique(np.stack([used[known], site.player[known]]), axis=1)
            _, position, users = np.unique(source, return_inverse=True, return_counts=True)
            brief = brief[~np.isin(self._records.rival[brief], user[users[position] > 1])]
        return brief

    def _records_from_both_sides(self, counted: Bools) -> tuple[Records, Ints]:
        """Return the records of the ``counted`` entries, and the order that sorted them."""
        meetings, pairs = self._meetings, len(self._meetings.a)
        player = np.concatenate([meetings.a, meetings.b])
        order = np.argsort(player, kind="stable").astype(np.int32)
        player, rival = player[order], np.concatenate([meetings.b, meetings.a])[order]
        pair = order % np.int32(max(pairs, 1))
        games, losses = self._games_and_losses(counted)
        losses = losses[pair]
        games = games[pair]
        np.subtract(games, losses, out=losses, where=order >= pairs)  # These are second players.
        return Records(player, rival, pair, games, losses), order

    def _games_and_losses(self, counted: Bools) -> tuple[Floats, Floats]:
        """Return each pair's games at the ``counted`` entries, and its first player's losses."""
        meetings = self._meetings
        size, pairs = self._site.size[meetings.table], len(meetings.a)
        # Beating n - 1 rivals at once takes as much luck as winning log2(n) coin tosses.
        weight = counted * np.log2(size) / (size - 1)
        games = np.bincount(meetings.pair, weight, pairs)
        losses = np.bincount(meetings.pair, weight * (self._first_lost + 1) / 2, pairs)
        return np.asarray(games, float), np.asarray(losses, float)

    def _without_outsiders(self, order: Ints) -> Bools:
        """Tell for each row whether the player faced only its followers at most of those tables."""
        meetings, is_follower = self._meetings, np.empty_like(self._is_follower)
        is_follower[order] = self._is_follower
        sides = [*zip((meetings.row_a, meetings.row_b), np.split(is_follower, 2), strict=True)]
        faced_outsider = np.zeros(len(self._site.player), np.bool_)
        for seats, has_follower in sides:
            faced_outsider[seats[~has_follower[meetings.pair]]] = True
        is_private = [
            2 * np.bincount(meetings.pair[~faced_outsider[seats]], minlength=len(meetings.a))
            > meetings.met
            for seats, _ in sides
        ]
        return np.asarray(np.concatenate(is_private)[order])

    def _count_players(self) -> float:
        """Count the players, but not all of a large farm, which would make the site look larger."""
        records = self._records
        rows = np.flatnonzero(self._is_follower & self._is_private)
        counts = np.ones(len(self._site.accounts))
        np.minimum.at(counts, records.rival[rows], self._crowd_weights(rows))
        return float(counts[distinct(records.player)].sum())

    def _crowd_weights(self, rows: Ints) -> Floats:
        """Weigh these followers so that no account has more than `_MOST_FROM_ONE_ACCOUNT`."""
        followed = self._records.player[rows]
        return np.asarray(np.minimum(_MOST_FROM_ONE_ACCOUNT / np.bincount(followed)[followed], 1))

    def _expected_followers(self, player: int, own: Ints, private: bool) -> Floats:
        """Return how many followers of each class the player would have, if honest and no host.

        ``own`` are the rows of all the followers that it does have.
        """
        records = self._records
        others = self._follower_rows[self._is_private[self._follower_rows] == private]
        others = others[~np.isin(records.rival[others], np.append(records.rival[own], player))]
        weights = self._crowd_weights(others) if private else np.ones(len(others))
        loses, classes = self._rival_has_lost[others], self._class[others]
        losers = np.bincount(classes, weights * loses, farms.CLASSES)
        rest = np.bincount(classes, weights * ~loses, farms.CLASSES)
        # Followers that mostly lose count in full only as far as the site also has followers that
        # do not.
        seen = rest + np.minimum(losers, _EXPECTED_PER_HONEST * rest + _LOSER_WEIGHT * losers)
        assumed = np.clip(_ASSUMED_PER_PLAYER * self._players, *_ASSUMED_RANGE)
        # Half of the honest followers find their opponent by chance, and half know someone.
        share_of_play = self._open_games[player] / max(self._open_games.sum(), 1)
        return np.asarray((seen + assumed) * (share_of_play + 1 / self._players) / 2)

    def _judge(self, player: int, rows: Ints, losers: Ints) -> BoostedAccount | None:
        """Find the likeliest group of feeders among the ``losers``, which are some of ``rows``."""
        records = self._records
        strength_elsewhere = self._skill.belief(player, without=losers)
        if_honest, win_chances = self._skill.against(losers)
        losses = records.losses[losers]
        if_thrown = np.outer(records.games[losers] - losses, np.log(_FEEDER_LOSES))
        if_thrown += np.outer(losses, np.log1p(-_FEEDER_LOSES))
        # The axes are the loser, its rate of throwing, and the player's strength.
        ratios = if_thrown[:, :, None] - if_honest[:, None, :]
        strength = strength_elsewhere + if_honest.sum(0)
        priors = np.add.outer(np.log(_FEEDER_CHANCES), strength - log_sum(strength)).ravel()
        ratios = ratios.reshape(len(losers), -1)

        is_follower, options = self._is_follower[losers], []
        for private in (False, True):
            if len(among := np.flatnonzero(is_follower & (self._is_private[losers] == private))):
                farm, rarity = self._farm(player, rows, losers[among], ratios[among], priors)
                options.append((farm.evidence, rarity, among[farm.members], farm.log_odds))
        if len(among := np.flatnonzero(~is_follower)):
            regulars = int(np.sum(self._is_regular[rows] & ~self._is_follower[rows]))
            set_priors = farms.feeder_priors(len(among), regulars) + np.log1p(-_FARM_CHANCE)
            group = farms.likeliest_group(ratios[among], priors, set_priors)
            options.append((group.evidence, 0.0, among[group.members], group.log_odds))

        evidence, rarity, named, log_odds = max(options, key=lambda option: option[0])
        if evidence < _LEAST_EVIDENCE:
            return None
        named, log_odds = np.sort(named), log_odds[np.argsort(named)]
        expected = win_chances[named] @ np.exp(strength_elsewhere)
        feeders = [*map(self._feeder, losers[named], expected.tolist(), log_odds.tolist())]
        lost = np.unique(np.concatenate([feeder.lost for feeder in feeders]))
        if len(lost) < _FEWEST_LOST_TABLES:
            return None
        throwaways = float(np.clip(rarity, 0, evidence))
        return BoostedAccount(player, feeders, throwaways, evidence - throwaways)

    def _farm(
        self, player: int, rows: Ints, candidates: Ints, ratios: Floats, priors: Floats
    ) -> tuple[farms.Group, float]:
        """Return the likeliest farm, and the nats that it would have without its results.

        The ``candidates`` are followers that lose. Either all of them are private, or none is. An
        honest player has its followers by chance or as a host, and the farm must beat both.
        """
        private = bool(self._is_private[candidates[0]])
        own = rows[self._is_follower[rows] & (self._records.games[rows] > 0)]
        expected = self._expected_followers(player, own, private)
        own = own[self._is_private[own] == private]
        rarity = farms.class_rarity(expected)[:, self._class[own]].T
        counted = np.array([self._share_of_arrival(row) for row in own])
        rarity = np.minimum(rarity, rarity * counted[:, None])

        chance = _FARM_CHANCE * (_PRIVATE_FARM_CHANCE if private else 1 - _PRIVATE_FARM_CHANCE)
        set_priors = farms.farm_priors(len(own), len(own), expected.sum()) + np.log(chance)
        crowd = self._crowd(player, own, rarity.sum(0) + set_priors[-1])
        rarity, set_priors = rarity[own.searchsorted(candidates)], set_priors[: len(candidates)]
        both = (rarity[:, :, None] + ratios[:, None, :]).reshape(len(candidates), -1)
        farm = farms.likeliest_group(
            both, np.add.outer(farms.sort_priors(), priors).ravel(), set_priors
        )
        without_results = float(log_sum(rarity[farm.members].sum(0) + farms.sort_priors()))
        without_results += set_priors[len(farm.members) - 1] - np.logaddexp(0, crowd.by_skill)
        # It is as likely that every follower is a throwaway as that only some of the losers are.
        farm = farm._replace(evidence=np.logaddexp(farm.evidence, crowd.as_farm) - np.log(2))

        # A host may have a farm too, which then stands out from its guests only by its results.
        set_priors = farms.feeder_priors(len(candidates), len(own)) + np.log(chance)
        among_guests = farms.likeliest_group(ratios, priors, set_priors + crowd.by_skill)
        if among_guests.evidence > farm.evidence:
            farm, without_results = among_guests, 0.0
        evidence = float(farm.evidence - np.logaddexp(0, crowd.as_host))
        return farm._replace(evidence=evidence), without_results

    def _crowd(self, player: int, followers: Ints, arrival: Floats) -> farms.Crowd:
        """Weigh these rows of the player's followers as a whole. See `farms.Crowd.of`."""
        games, won = self._records.games[followers].sum(), self._records.losses[followers].sum()
        if_honest, _ = self._skill.against(followers)
        by_strength = log_sum(self._skill.belief(player, without=followers) + if_honest.sum(0))
        return farms.Crowd.of(arrival, games - won, won, float(by_strength), self.tested)

    def _share_of_arrival(self, row: int) -> float:
        """Return the weight, up to 1, of the evidence that comes from this follower's existence.

        Friends who sit down together count as one event. Each gets its full weight only after it
        has played many tables with the account.
        """
        tables = self._meetings.tables_of(self._records.pair[row])
        at_first = float(np.mean(1 / (self._site.size[tables] - 1)))
        return at_first + (1 - at_first) * min((len(tables) - 1) / _LONG_RUN, 1)

    def _feeder(self, row: int, expected: float, log_odds: float) -> Feeder:
        records = self._records
        entries = self._meetings.entries(records.pair[row])
        tables, rival = self._meetings.table[entries], int(records.rival[row])
        lost = self._first_lost[entries] == (1 if rival < records.player[row] else -1)
        undecided = self._meetings.open[entries]
        return Feeder(rival, tables[undecided], tables[lost & undecided], expected, log_odds)
