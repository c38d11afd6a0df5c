"""Learning the schemes of this site. Cheats copy each other, so what is too faint to find in one
pair's play is plain in that of several, and can then be looked for in everybody's."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from fairplay._detect.schemes import MOST_LOCAL, LocalScheme, Scheme
from fairplay._detect.search import cost_of, gains_of, improve
from fairplay._detect.situations import Swap
from fairplay._detect.spots import Floats, Ints
from fairplay._detect.suspects import Fit, Suspect, fit_to

_MOST_TRIES = 14
_ROUNDS = 2
_MOST_SWAPS = 6
_MOST_TEACHERS = 10
_LOUDEST = 40.0  # Nats. A blatant pair must not drown the careful ones.
_ENOUGH = 60.0  # Nats. A pair that is explained so well needs no better scheme.
_FITS_WELL = 0.5  # Of the nats that a pair's best explanation so far gives.
_DOUBT = 2.0  # Nats against any pair's playing a given scheme.
_WORTH_TRYING, _WORTH_KEEPING = 10.0, 5.0  # Nats.
_NEGLIGIBLE = 0.02
_SHARED = 0.5  # Of a swap's cost, the share that is paid without its best teacher.


def learn_local_schemes(suspects: Sequence[Suspect]) -> tuple[LocalScheme, ...]:
    """Grow a scheme from each suspect's own in turn, and keep those that explain more."""
    # For each suspect, the nats of its best known scheme, and of what its own search found.
    explained = np.array([fit_to(s, s.listed).nats if s.listed else 0 for s in suspects]).clip(0)
    own = np.array([fit_to(s, s.found).nats if s.found else 0 for s in suspects])
    proven = own - [cost_of(s.found) for s in suspects]
    tried = np.zeros(len(suspects), np.bool_)
    kept: list[tuple[float, LocalScheme]] = []
    for _ in range(_MOST_TRIES):
        promise = np.where(tried | (explained > _ENOUGH), 0, np.maximum(own, explained))
        if promise.max(initial=0) < _WORTH_TRYING:
            break
        seed = int(promise.argmax())
        start = suspects[seed].found if own[seed] > explained[seed] else suspects[seed].listed
        swaps, nats = _grow(start, suspects, np.maximum(explained, proven))
        tried |= nats > np.maximum(explained, own) - _DOUBT
        tried[seed] = True
        if not swaps:
            continue
        plays = nats > _FITS_WELL * np.maximum(explained, proven)
        backing = float(np.maximum(nats - _DOUBT, 0) @ plays) - cost_of(swaps)
        gains = np.maximum(np.minimum(nats, _ENOUGH) - _DOUBT - explained, 0)
        if min(backing, gains.sum()) > _WORTH_KEEPING:
            scheme = Scheme(_family(suspects, nats * plays), tuple(swaps), found=True)
            kept.append((gains.sum(), LocalScheme(scheme, backing)))
            explained = np.maximum(explained, nats)
    kept.sort(key=lambda each: -each[0])
    return tuple(local for _, local in kept[:MOST_LOCAL])


def _family(suspects: Sequence[Suspect], votes: Floats) -> str:
    families = Counter[str]()
    for suspect, weight in zip(suspects, votes.tolist(), strict=True):
        families[suspect.family] += weight
    return families.most_common(1)[0][0]


def _grow(
    swaps: Sequence[Swap], suspects: Sequence[Suspect], explained: Floats
) -> tuple[Sequence[Swap], Floats]:
    """Find who plays the scheme, fit it to them, and again. Also gives its nats for each."""
    for turn in range(_ROUNDS + 1):
        fits = [fit_to(suspect, swaps) for suspect in suspects]
        nats = np.array([fit.nats for fit in fits])
        if turn == _ROUNDS:
            break
        chances = expit(nats - _FITS_WELL * explained - _DOUBT)
        weights = chances * _LOUDEST / np.maximum(nats, _LOUDEST)
        teachers = np.argsort(-chances * np.minimum(nats, _LOUDEST), kind="stable")[:_MOST_TEACHERS]
        lessons = [_lesson(suspects[i], fits[i], weights[i]) for i in teachers.tolist()]
        facts, gains = (np.concatenate(part, axis=-1) for part in zip(*lessons, strict=True))
        better = _shared(improve(swaps, facts, gains, _MOST_SWAPS), lessons)
        if not better or better == list(swaps):
            return better, nats
        swaps = better
    return swaps, nats


def _lesson(suspect: Suspect, fit: Fit, weight: float) -> tuple[Ints, Floats]:
    """The facts and the gains of the decisions at which the scheme was probably in use."""
    weights = (weight * fit.in_use()[suspect.sitting]).astype(np.float32)
    rows = weights > _NEGLIGIBLE
    return suspect.facts[rows], weights[rows] * np.log(1 + fit.rate * (suspect.lifts[:, rows] - 1))


def _shared(swaps: list[Swap], lessons: Sequence[tuple[Ints, Floats]]) -> list[Swap]:
    """Without the swaps that rest on one pair: nobody may be judged by their own quirks."""
    for swap in swaps:
        rest = [other for other in swaps if other != swap]
        gains = [gains_of(swaps, *each).sum() - gains_of(rest, *each).sum() for each in lessons]
        if sum(gains) - max(gains) < _SHARED * (cost_of(swaps) - cost_of(rest)):
            swaps = rest
    return swaps
