"""The network's training, against scikit-learn's implementation of the same method."""

import numpy as np
import pytest

from fairplay.detection.null_model.training import Classifier


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_training_gives_the_weights_that_scikit_learn_gives():
    networks = pytest.importorskip("sklearn.neural_network")
    random, batch = np.random.default_rng(0), 32
    inputs = random.normal(size=(20 * batch, 7)).astype(np.float32)
    classes = (inputs[:, :3] + random.normal(size=(len(inputs), 3))).argmax(1)
    one_pass = {"max_iter": 1, "shuffle": False, "warm_start": True, "random_state": 0}
    theirs = networks.MLPClassifier((6, 4), alpha=0.5, batch_size=batch, **one_pass)
    ours = Classifier((7, 6, 4, 3), penalty=0.5)
    for rate in (0.02, 0.005):
        theirs.set_params(learning_rate_init=rate).fit(inputs, classes)
        ours.train(zip(np.split(inputs, 20), np.split(classes, 20), strict=True), rate)
    expected = theirs.coefs_ + theirs.intercepts_
    for found, wanted in zip(ours.weights + ours.biases, expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)
