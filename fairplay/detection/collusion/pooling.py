"""This module turns each player's evidence into the odds that a pair, and an account, cheats.

An account cheats with one partner, or plays one scheme with several: as their giver, as their
taker, or as both. The second case lets the short episodes of a farm, a ring or a chain add up. The
method is belief propagation over the graph of pairs.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fairplay.detection import priors
from fairplay.detection.collusion.side_tests import SCHEMES
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.stats.arrays import Bools, Floats, Ints, distinct, log_sum, ranges

_GIVES = np.array([scheme.gives for scheme in SCHEMES])
_IN_DUELS = np.array([scheme.in_duels for scheme in SCHEMES])
_AT_LARGER_TABLES = np.array([scheme.at_larger_tables for scheme in SCHEMES])
_MUTUAL = np.where(_GIVES, priors.MUTUAL_GIVING, priors.MUTUAL)
_NO_OPPORTUNITY = 1e-6  # This stands for zero, and keeps the logarithm of a prior finite.
# For the roles of giver, taker and both: how much the account's own play counts, and how much its
# partner's.
_ROLES = np.array([[1, 0], [0, 1], [0.5, 0.5]])
# Evidence is capped at this many nats. With larger terms, subtracting one from a sum would lose the
# rest to rounding.
_CERTAIN = 25.0
_AT_ONCE = 8  # `pool` takes this many schemes at a time, which bounds its temporary arrays.
_FEW_SCHEMES = [slice(first, first + _AT_ONCE) for first in range(0, len(SCHEMES), _AT_ONCE)]
_PASSES = 2  # With two passes, evidence reaches the neighbours of a pair's neighbours.
_TINY = 1e-300  # This keeps the logarithm of an impossible case finite.


class SchemePriors(NamedTuple):
    """The prior over schemes: for the site, and for each pair given the tables that it shared."""

    site: Floats
    opportunity: Floats  # By pair and scheme: how far those tables allow the scheme, from 0 to 1.
    pairs: Floats  # The axes are (pair, side, scheme), and each pair's priors add up to 1.

    @classmethod
    def of(cls, meetings: Meetings, pairs: Ints, weights: Floats) -> "SchemePriors":
        """Return the priors of these pairs. ``weights`` are the site's prior over schemes.

        A pair that cheats plays a scheme that its tables allow. If one player gives to the other,
        the giver is more likely the one that plays hardly anyone else.
        """
        met = meetings.met[pairs, None]
        duels = meetings.duels[pairs, None] / met
        shares = duels * _IN_DUELS + (1 - duels) * _AT_LARGER_TABLES
        opportunity = np.clip(shares / priors.ENOUGH_OPPORTUNITY, _NO_OPPORTUNITY, 1)
        by_scheme = opportunity * weights / (opportunity @ weights)[:, None]

        played = meetings.played[np.stack([meetings.a[pairs], meetings.b[pairs]], 1)]
        devotion = np.maximum(priors.DEVOTED * met / played, 1)
        giver = (1 - priors.EITHER_GIVES) * devotion / devotion.sum(1, keepdims=True)
        by_side = np.where(_GIVES, giver[..., None] + priors.EITHER_GIVES / 2, 0.5)
        return cls(weights, opportunity, by_side * by_scheme[:, None])


def with_partner(evidence: Floats, weights: Floats) -> Floats:
    """Return the log Bayes factor that one player uses a scheme, with or without the other.

    The axes are (pair, player of the pair, scheme).
    """
    other = evidence[:, ::-1]
    anything = log_sum(other + np.log(weights), 2)[..., None]
    same = priors.SAME_SCHEME
    along = np.logaddexp(other + np.log(same), anything + np.log(1 - same))
    return np.asarray(evidence + np.logaddexp(np.log(1 - _MUTUAL), np.log(_MUTUAL) + along))


def fresh_shares(meetings: Meetings, pairs: Ints, shows: Bools) -> Floats:
    """Return the share of each player's evidence from other pairs that does not repeat a table.

    ``shows`` says whether a player's moves in a pair give any evidence. It and the result have the
    axes (pair, player of the pair). The share is the number of distinct tables in the player's
    other pairs with evidence, divided by the number of times that those pairs count a table. It is
    1 for tables of two, and 0 in a family that always sits together.
    """
    players, met = np.stack([meetings.a[pairs], meetings.b[pairs]], 1), meetings.met[pairs, None]
    seats = [
        rows[ranges(meetings.starts[showing], meetings.starts[showing + 1])]
        for rows, showing in zip(
            (meetings.row_a, meetings.row_b), map(pairs.compress, shows.T), strict=True
        )
    ]
    counted, once = (
        np.bincount(meetings.site.player[each], minlength=len(meetings.played))[players]
        - met * shows
        for each in (np.concatenate(seats), distinct(np.concatenate(seats)))
    )
    return np.where(counted > 0, once / np.maximum(counted, 1), 1)


class Pooled(NamedTuple):
    priors: Floats  # Odds with the axes (pair, side, scheme), given all other pairs.
    accounts: Floats  # By player: the log-odds that it cheats.


def pool(
    players: Ints,
    evidence: Floats,
    odds: Floats,
    schemes: SchemePriors,
    circles: Floats,
    fresh: Floats | float = 1.0,
) -> Pooled:
    """Return each pair's prior odds given all other pairs, and each account's odds of cheating.

    ``players`` has the axes (pair, side), and ``evidence`` is from `with_partner`. ``odds`` are
    each pair's odds before any move is seen. ``circles`` has, for each player, the Bayes factor of
    its play with all its regular rivals at once, or 0. ``fresh`` is from `fresh_shares`.
    """
    accounts = np.full(len(circles), np.log(_TINY))
    seen, players = np.unique(players, return_inverse=True)
    count, circles, ends_at = len(seen), circles[seen], np.arange(players.size)
    owner = csr_array((np.ones(players.size), (players.ravel(), ends_at)), (count, players.size))

    def by_player(values: Floats) -> Floats:
        """Sum values that have the axes (pair, side, ...) for each player."""
        sums = owner @ values.reshape(players.size, math.prod(values.shape[2:]))
        return np.asarray(sums).reshape(count, *values.shape[2:])

    factors = np.exp(np.minimum(evidence, _CERTAIN))
    ends = np.repeat(odds[:, None], 2, 1)
    # An account is expected to have few partners, unless many of its rivals look like partners.
    # Otherwise each member of a large farm would be less suspect than one of a small farm.
    overall = np.einsum("psk,psk->p", factors, schemes.pairs)[:, None].repeat(2, 1)
    looks_like_partner = 1 - priors.PARTNER_LIKE / np.maximum(overall, priors.PARTNER_LIKE)
    partners = priors.USUAL_PARTNERS + by_player(looks_like_partner)[players] - looks_like_partner
    share = np.minimum(priors.PARTNER_CHANCE, partners * ends / by_player(ends)[players])
    opportunity, prior = schemes.opportunity[:, None], schemes.site / len(_ROLES)
    fresh = np.broadcast_to(fresh, players.shape)
    # These are the belief-propagation messages from each account to the pair. Their axes are (pair,
    # account, side, scheme). The passes below only scale them.
    messages, several = np.zeros((len(players), 2, *factors.shape[1:])), np.zeros(count)
    # This is the Bayes factor that the account has several partners, from its other pairs.
    without_pair = np.zeros(players.shape)
    # The evidence from all regular rivals together may come from one pair, so each pair's own Bayes
    # factor is divided out.
    rest_of_circle = (circles[players] / np.maximum(factors.max(2), 1))[..., None]
    # One role and a few schemes are taken at a time, or these would be a site's largest arrays.
    for (own, partners_play), some in product(_ROLES, _FEW_SCHEMES):
        terms = own * factors[..., some] + partners_play * factors[:, ::-1, some] - 1
        terms *= share[..., None] * opportunity[..., some]
        totals = by_player(np.log1p(terms, out=terms))
        others_terms = totals[players] - terms
        if own:
            # Rivals at the same tables are judged by the same moves, which must count only once.
            np.minimum(others_terms, others_terms * fresh[..., None], out=others_terms)
            # Each pair's own term plus the discounted rest is an estimate of the total. The least
            # is kept.
            discounted = fresh < 1
            np.minimum.at(totals, players[discounted], others_terms[discounted] + terms[discounted])
        several += np.exp(np.minimum(totals, 2 * _CERTAIN)) @ prior[some]
        besides = np.exp(np.minimum(others_terms, 2 * _CERTAIN, out=others_terms), out=others_terms)
        if not partners_play:
            besides += rest_of_circle
        without_pair += besides @ prior[some]
        besides *= prior[some] * opportunity[..., some]
        for account in range(2):
            messages[:, account, account, some] += own * besides[:, account]
            messages[:, account, 1 - account, some] += partners_play * besides[:, account]
    message_chance, message_evidence = (
        messages.sum((2, 3)),
        np.einsum("pesk,psk->pe", messages, factors),
    )
    del factors

    alone_evidence, scale = odds[:, None] * overall[:, :1], np.zeros(players.shape)
    one_partner = alone_evidence.repeat(2, 1)
    for _ in range(_PASSES):
        likeliest = np.zeros(count)
        np.maximum.at(likeliest, players, np.minimum(ends + (scale * message_chance)[:, ::-1], 1))
        hub = priors.SEVERAL_PARTNERS * likeliest
        others = np.maximum(by_player(one_partner)[players] - one_partner, 0)
        scale = hub[players] / (1 + others + hub[players] * without_pair) * share / (1 - share)
        one_partner = alone_evidence + (scale * message_evidence)[:, ::-1]
    cheats = by_player(one_partner) + hub * (several + circles / len(_ROLES))
    accounts[seen] = np.log(cheats + _TINY)
    pooled = np.einsum("pe,pesk->psk", scale, messages)
    del messages
    pooled += ends[..., None] * schemes.pairs
    return Pooled(pooled, accounts)
