"""The probe's network and its training, in NumPy and in float32. `probe_plain.py` is the twin.

It follows the ``mlp``, with fewer units and passes; docs/methods.md says why.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.encoders.windows import overlapping_rows
from ssp_encode.metrics.moments import outward

HIDDEN_UNITS = 48
BATCH_SIZE = 512
PASSES = 2
PEAK_RATE = 1e-2
WARM_UP = 0.2  # the share of the steps in which the rate rises
DECAY = 0.1
MOMENTUM = 0.9
SQUARES_MOMENTUM = 0.99
EPSILON = 1e-8

# On a small set the mlp overfits, and the probe must see each residue as often to do the same.
_FEWEST_EXAMPLES = 150_000
_MOST_PASSES = 6
_FEWEST_STEPS = 100

_TRIAL_BATCH_SIZE = 256

# On a sample, this times the features per training residue is added to the decay.
_SAMPLE_DECAY = 200
_MOST_DECAY = 30

_ROWS_AT_ONCE = 512  # so many windows stay in the processor's cache


def training_batches(residues: int, seed: int) -> Array:
    """Say which of the training residues each step sees, as (steps, batch)."""
    size = min(BATCH_SIZE, residues)
    examples = min(max(PASSES * residues, _FEWEST_EXAMPLES), _MOST_PASSES * residues)
    steps = max(int(examples // size), _FEWEST_STEPS)
    random = np.random.default_rng(seed)
    passes = [random.permutation(residues) for _ in range(math.ceil(steps * size / residues))]
    return np.concatenate(passes)[: steps * size].reshape(steps, size)


def trial_batches(residues: int, seed: int) -> Array:
    """As `training_batches`, for a trial: one pass, in smaller batches."""
    size = min(_TRIAL_BATCH_SIZE, residues)
    return np.random.default_rng(seed).permutation(residues)[: residues - residues % size].reshape(-1, size)


def weight_decay(features: int, residues: int, share: float) -> float:
    """Return one input's decay on so many training residues, which are this share of all the data's.

    A sample lets a wide input overfit more than all the data would, and the added decay takes that back.

    >>> weight_decay(480, 14_400, share=1), round(weight_decay(480, 14_400, share=0.1), 1)
    (0.1, 6.1)
    """
    return min(DECAY + _SAMPLE_DECAY * features / residues * (1 - share), _MOST_DECAY)


def learning_rates(steps: int) -> list[float]:
    """Return each step's learning rate, which rises and falls once, in straight lines."""
    shares_done = (np.arange(steps) + 0.5) / steps
    return list(np.interp(shares_done, [0, WARM_UP, 1], [0, PEAK_RATE, 0]).tolist())


def probe_methods() -> str:
    """Describe the probe for a methods paragraph."""
    return (
        f"The probe had one hidden layer of {HIDDEN_UNITS} ReLU units on standardised inputs, and was "
        f"trained with AdamW (Loshchilov and Hutter 2019; weight decay {DECAY}, peak rate {PEAK_RATE}) "
        f"in batches of {BATCH_SIZE} for {PASSES} epochs (up to {_MOST_PASSES} on small sets)."
    )


class Input(NamedTuple):
    """One part's standardised values, with empty rows between the segments, and its window."""

    values: Array
    window: int

    @property
    def features(self) -> int:
        return int(self.window * self.values.shape[1])


class Weights:
    """A network's weights, or their gradients, as views of one vector. The biases come last."""

    def __init__(self, features: Sequence[int], classes: int) -> None:
        sizes = [*(count * HIDDEN_UNITS for count in [*features, classes]), HIDDEN_UNITS, classes]
        self.vector = np.zeros(sum(sizes), np.float32)
        *matrices, self.hidden_bias, self.output_bias = np.split(self.vector, np.cumsum(sizes)[:-1])
        *self.hidden, self.output = (matrix.reshape(-1, HIDDEN_UNITS) for matrix in matrices)


class ProbeNetwork:
    """One hidden layer of ReLU units over the windows of some inputs, and a softmax or one real output."""

    def __init__(self, inputs: Sequence[Input], classes: int, seed: int) -> None:
        self._windows = [overlapping_rows(*one) for one in inputs]
        self._halves = [one.window // 2 for one in inputs]
        features = [one.features for one in inputs]
        self.weights = Weights(features, classes)
        self.gradients = Weights(features, classes)
        _draw_weights(self.weights, inputs, seed)

    def gather(self, rows: Array) -> list[Array]:
        """Return each input's windows around these rows."""
        return [windows[rows - half] for windows, half in zip(self._windows, self._halves, strict=True)]

    def own_windows(self, gathered: Sequence[Array]) -> list[Array]:
        """View the middle of windows that were gathered for the same inputs, and may be wider."""
        own = []
        for block, matrix in zip(gathered, self.weights.hidden, strict=True):
            first = (block.shape[1] - len(matrix)) // 2
            own.append(block[:, first : first + len(matrix)])
        return own

    def differentiate(self, windows: Sequence[Array], labels: Array) -> None:
        """Put the gradients of the mean cross-entropy, or of half the mean squared error, in `gradients`."""
        hidden, errors = self.forward(windows)
        if labels.dtype.kind == "f":
            errors -= labels
        else:
            errors -= errors.max(axis=0)
            np.exp(errors, out=errors)
            errors /= errors.sum(axis=0)
            errors[labels, np.arange(len(labels))] -= 1
        errors /= len(labels)

        hidden_errors = errors.T @ self.weights.output
        hidden_errors *= hidden > 0
        gradients = self.gradients
        ones = np.ones(len(labels), np.float32)  # a product with ones is the quickest sum
        np.dot(errors, ones, out=gradients.output_bias)
        np.dot(errors, hidden, out=gradients.output)
        np.dot(ones, hidden_errors, out=gradients.hidden_bias)
        for block, gradient in zip(windows, gradients.hidden, strict=True):
            np.matmul(block.T, hidden_errors, out=gradient)

    def forward(self, windows: Sequence[Array]) -> tuple[Array, Array]:
        """Return the hidden layer, (batch, units), and the logits, (classes, batch)."""
        weights = self.weights
        hidden = windows[0] @ weights.hidden[0]
        for block, matrix in zip(windows[1:], weights.hidden[1:], strict=True):
            hidden += block @ matrix
        hidden += weights.hidden_bias
        np.maximum(hidden, 0, out=hidden)
        logits = weights.output @ hidden.T
        logits += weights.output_bias[:, None]
        return hidden, logits


def train_together(
    networks: Sequence[ProbeNetwork], rows: Array, labels: Array, decays: Sequence[Sequence[float]]
) -> None:
    """Take a step for each batch. ``rows`` and ``labels`` are (steps, batch).

    The networks differ only in their windows, and the first has the widest. So a batch is gathered once, and
    the others read its middle. Each has a decay for each input, and its output layer takes the least of them.
    """
    optimisers = [
        _AdamW(network.weights, network.gradients, [*own, min(own)])
        for network, own in zip(networks, decays, strict=True)
    ]
    for batch_rows, batch_labels, rate in zip(rows, labels, learning_rates(len(rows)), strict=True):
        gathered = networks[0].gather(batch_rows)
        for network, optimiser in zip(networks, optimisers, strict=True):
            network.differentiate(network.own_windows(gathered), batch_labels)
            optimiser.step(rate)


def predict_together(networks: Sequence[ProbeNetwork], rows: Array) -> list[Array]:
    """Return the outputs of such networks for the residues in these rows, each (classes, rows)."""
    by_batch = []
    for batch in np.array_split(rows, math.ceil(len(rows) / _ROWS_AT_ONCE)):
        gathered = networks[0].gather(batch)
        by_batch.append([network.forward(network.own_windows(gathered))[1] for network in networks])
    return [np.hstack(outputs) for outputs in zip(*by_batch, strict=True)]


def _draw_weights(weights: Weights, inputs: Sequence[Input], seed: int) -> None:
    """Draw each input's weights from the centre outward, so that similar settings start alike."""
    bound = 1 / math.sqrt(sum(one.features for one in inputs))
    for number, (matrix, one) in enumerate(zip(weights.hidden, inputs, strict=True), 1):
        by_position = matrix.reshape(one.window, -1)
        drawn = np.random.default_rng([seed, number]).uniform(-bound, bound, by_position.shape)
        by_position[one.window // 2 + outward(one.window)] = drawn
    random = np.random.default_rng([seed, 0])
    weights.output[:] = random.uniform(-1, 1, weights.output.shape) / math.sqrt(HIDDEN_UNITS)
    weights.hidden_bias[:] = random.uniform(-bound, bound, HIDDEN_UNITS)


class _AdamW:
    """Keeps decaying sums in place of AdamW's running means, which saves two passes over the weights."""

    def __init__(self, weights: Weights, gradients: Weights, decays: Sequence[float]) -> None:
        self._weights = weights
        self._decays = decays
        self._gradient = gradients.vector
        self._sums, self._squares = np.zeros((2, len(self._gradient)), np.float32)
        self._steps = 0

    def step(self, rate: float) -> None:
        """Move the weights. The gradients are used up."""
        self._steps += 1
        to_mean = (1 - MOMENTUM) / (1 - MOMENTUM**self._steps)
        to_root_mean = math.sqrt((1 - SQUARES_MOMENTUM) / (1 - SQUARES_MOMENTUM**self._steps))
        scratch = self._gradient
        self._sums *= MOMENTUM
        self._sums += scratch
        scratch *= scratch
        self._squares *= SQUARES_MOMENTUM
        self._squares += scratch

        np.sqrt(self._squares, out=scratch)
        scratch += EPSILON / to_root_mean
        np.divide(self._sums, scratch, out=scratch)
        scratch *= rate * to_mean / to_root_mean
        for matrix, decay in zip([*self._weights.hidden, self._weights.output], self._decays, strict=True):
            matrix *= 1 - rate * decay
        self._weights.vector -= scratch
