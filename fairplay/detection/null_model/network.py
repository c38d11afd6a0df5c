"""This module fits the network that gives the chance of each choice from what the seat can see."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from fairplay.detection import priors
from fairplay.detection.data.decisions import QUIT, Decisions, Inputs
from fairplay.detection.null_model.action_values import ValueModel
from fairplay.detection.null_model.logits import FOLDS, RAISES, conditional_logits
from fairplay.detection.null_model.training import Classifier
from fairplay.detection.stats.arrays import Floats, Ints
from fairplay.replay.calling import DEFAULT_CALL_MODEL, CallModel

# Inputs are clipped at this many standard deviations, because the network is not trusted to
# extrapolate.
_INPUT_LIMIT = 5.0
_ROWS_AT_ONCE = 1000  # A layer for this many rows stays in the processor's cache.
_KNOT_QUANTILES = 0.1, 0.5, 0.9  # These define a low, a middle and a high log-odds.
_KNOT_SAMPLE = 50_000  # This many decisions are enough to find those quantiles.


@dataclass(frozen=True, slots=True)
class ChoiceNetwork:
    """A small neural network, kept as plain arrays so that a stored one holds no code."""

    centre: Floats
    scale: Floats
    weights: list[Floats]
    biases: list[Floats]
    # The knots of the curves of `player_effects`, which are a low, a middle and a high log-odds.
    # The axes are (fold or raise, whether a bet is faced, knot).
    knots: Floats
    # The values of `Inputs.setting` (kinds of play) that had enough training decisions.
    settings: Ints
    calls: CallModel = DEFAULT_CALL_MODEL  # How the site's players answer a bet.
    values: ValueModel | None = None  # None for a game whose actions cannot be valued.

    def logits(self, inputs: Floats) -> Floats:
        """Return the log-odds of each conditional logit, for an average player of the site."""
        parts = np.array_split(inputs, len(inputs) // _ROWS_AT_ONCE + 1)
        # NumPy is slow to reduce a short axis unless its elements are far apart in memory.
        return conditional_logits(np.asfortranarray(np.concatenate([*map(self._scores, parts)])))

    def _scores(self, inputs: Floats) -> Floats:
        # In single precision the last bits would vary with a row's place in its batch.
        layer = ((inputs - self.centre) / self.scale).clip(-_INPUT_LIMIT, _INPUT_LIMIT, dtype=float)
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            layer = layer @ weights
            layer += biases
            np.maximum(layer, np.zeros_like(layer), out=layer)  # A scalar 0 is much slower.
        return np.asarray(layer @ self.weights[-1] + self.biases[-1])


def fit_network(decisions: Decisions, seen: Inputs) -> ChoiceNetwork:
    """Fit the network to unlabelled decisions. The order of the tables makes no difference."""
    # The inputs are a hundred megabytes, so they are picked by row and never copied whole.
    inputs, counts = np.ascontiguousarray(seen.values), decisions.choice != QUIT
    played = np.flatnonzero(counts)[np.argsort(decisions.table[counts], kind="stable")]
    mean = np.einsum("i,ij->j", counts, inputs, dtype=float) / len(played)
    squares = np.einsum("i,ij,ij->j", counts, inputs, inputs, dtype=float) / len(played)
    centre, spread = mean.astype(np.float32), np.sqrt(np.maximum(squares - mean**2, 0))
    varies = spread > 1e-4
    scale = np.where(varies, spread, np.inf).astype(np.float32)

    def batches(rows: Ints) -> Iterator[tuple[Floats, Ints]]:
        columns, choices = np.flatnonzero(varies), decisions.choice[rows]
        choices[:QUIT] = range(QUIT)  # The network sees every choice, even one that nobody makes.
        for start in range(0, len(rows), priors.BATCH):
            batch = slice(start, start + priors.BATCH)
            scaled = inputs.take(rows[batch], 0).take(columns, 1) - centre[columns]
            scaled /= scale[columns]
            yield scaled.clip(-_INPUT_LIMIT, _INPUT_LIMIT, out=scaled), choices[batch]

    sizes = int(varies.sum()), *priors.HIDDEN_LAYERS, QUIT
    network = Classifier(sizes, penalty=priors.WEIGHT_PRECISION * priors.BATCH / len(played))
    order = np.random.default_rng(0).permutation(played)
    for steps, rate in priors.SCHEDULE:
        rows = np.resize(order, steps * priors.BATCH)
        order = np.roll(order, -len(rows))
        network.train(batches(rows), rate)

    first = np.zeros((len(varies), priors.HIDDEN_LAYERS[0]), np.float32)
    first[varies] = network.weights[0]
    known = np.bincount(seen.setting[played])
    settings = np.flatnonzero(known >= priors.DECISIONS_TO_KNOW_A_SETTING)
    layers = [first, *network.weights[1:]], network.biases
    model = ChoiceNetwork(centre, scale, *layers, np.zeros((2, 2, 3), np.float32), settings)
    some = played[:_KNOT_SAMPLE]
    logits, sample = model.logits(inputs[some]), decisions.take(some)
    for logit, faced in product((FOLDS, RAISES), (0, 1)):
        rows = ((sample.bettor >= 0) == faced) & (sample.can_raise | (logit == FOLDS))
        knots = np.quantile(logits[rows, logit] if rows.any() else [0], _KNOT_QUANTILES)
        # Knots stay apart even where the site's logits hardly vary.
        model.knots[logit, faced] = knots + np.array([-0.1, 0, 0.1])
    return model
