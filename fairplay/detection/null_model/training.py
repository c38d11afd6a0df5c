"""This module trains a small classifier: ReLU layers and a softmax, by Adam (Kingma and Ba, 2015).

scikit-learn's `MLPClassifier` gives the same weights, and a test compares the two. It is not used
because loading and running it added about two seconds to every scan that fits a model, during which
the workers had nothing to do.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from fairplay.detection.stats.arrays import Floats, Ints

# The next three are the values that Adam's authors recommend.
_MEAN_DECAY = 0.9  # The share of the running mean of the gradient that is kept at each step.
_SQUARE_DECAY = 0.999  # The same, for the running mean of its square.
_LEAST_SCALE = 1e-8  # This keeps a step finite where the gradient has always been zero.


class Classifier:
    """A network in training. ``sizes`` has the number of units of each layer, inputs first.

    ``penalty`` times half the sum of the squared weights is added to the loss of each batch.
    """

    def __init__(self, sizes: Sequence[int], penalty: float) -> None:
        self._penalty, shapes = penalty, list(pairwise(sizes))
        # All parameters are views of one array, so that Adam updates them in a few operations.
        count = sum((inputs + 1) * outputs for inputs, outputs in shapes)
        self._parameters, self._gradient = np.zeros((2, count), np.float32)
        self.weights, self.biases = _layers_in(self._parameters, shapes)
        self._weight_slopes, self._bias_slopes = _layers_in(self._gradient, shapes)
        random = np.random.RandomState(0)  # This generator's stream is the same in every release.
        for weights, biases in zip(self.weights, self.biases, strict=True):
            bound = np.sqrt(6 / sum(weights.shape))  # The rule of Glorot and Bengio (2010).
            weights[:] = random.uniform(-bound, bound, weights.shape)
            biases[:] = random.uniform(-bound, bound, biases.shape)

    def train(self, batches: Iterable[tuple[Floats, Ints]], rate: float) -> None:
        """Take one step for each batch of inputs and classes. Adam starts afresh at each call."""
        mean, square = np.zeros((2, len(self._gradient)), np.float32)
        for step, (inputs, classes) in enumerate(batches, 1):
            self._find_gradient(inputs, classes)
            mean = _MEAN_DECAY * mean + (1 - _MEAN_DECAY) * self._gradient
            square = _SQUARE_DECAY * square + (1 - _SQUARE_DECAY) * self._gradient**2
            unbiased_rate = rate * np.sqrt(1 - _SQUARE_DECAY**step) / (1 - _MEAN_DECAY**step)
            self._parameters -= unbiased_rate * mean / (np.sqrt(square) + _LEAST_SCALE)

    def _find_gradient(self, inputs: Floats, classes: Ints) -> None:
        """Set the gradient of the batch's mean loss, by backpropagation."""
        layers = [inputs]
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            layer = layers[-1] @ weights
            layer += biases
            layers.append(np.maximum(layer, np.zeros_like(layer), out=layer))
        # The classes are put in rows, because NumPy is slow to reduce a short last axis.
        scores = (layers[-1] @ self.weights[-1]).T.copy() + self.biases[-1][:, None]
        odds = np.exp(scores - scores.max(0))
        errors = (odds / odds.sum(0)).T.copy()
        errors[np.arange(len(classes)), classes] -= 1
        for at in reversed(range(len(layers))):
            self._weight_slopes[at][:] = layers[at].T @ errors + self._penalty * self.weights[at]
            self._bias_slopes[at][:] = errors.sum(0)
            if at:
                errors = errors @ self.weights[at].T
                errors *= layers[at] > 0
        self._gradient /= len(classes)


def _layers_in(
    values: Floats, shapes: Sequence[tuple[int, int]]
) -> tuple[list[Floats], list[Floats]]:
    """Return views of the values as each layer's weights, and as its biases."""
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in shapes])
    parts = zip(np.split(values, ends[:-1]), shapes, strict=True)
    layers = [part.reshape(inputs + 1, outputs) for part, (inputs, outputs) in parts]
    return [layer[:-1] for layer in layers], [layer[-1] for layer in layers]
