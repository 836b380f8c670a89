"""The plain twin of `probe_network.py`: the textbook's formulas, in float64, on windows that are written out.

The weights are a mapping with the keys ``hidden``, ``hidden_bias``, ``output`` and ``output_bias``.
"""

from collections.abc import Mapping

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.ranking.probe_network import DECAY, EPSILON, MOMENTUM, SQUARES_MOMENTUM, learning_rates


def hidden_layer(weights: Mapping[str, Array], windows: Array) -> Array:
    return np.asarray(np.maximum(windows @ weights["hidden"] + weights["hidden_bias"], 0))


def probabilities(weights: Mapping[str, Array], windows: Array) -> Array:
    odds = np.exp(hidden_layer(weights, windows) @ weights["output"].T + weights["output_bias"])
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def gradients(weights: Mapping[str, Array], windows: Array, labels: Array) -> dict[str, Array]:
    """Differentiate the mean cross-entropy, or for real labels half the mean squared error."""
    hidden = hidden_layer(weights, windows)
    if labels.dtype.kind == "f":
        errors = (hidden @ weights["output"].T + weights["output_bias"] - labels[:, None]) / len(labels)
    else:
        errors = (probabilities(weights, windows) - np.eye(len(weights["output"]))[labels]) / len(labels)
    hidden_errors = (errors @ weights["output"]) * (hidden > 0)
    return {
        "hidden": windows.T @ hidden_errors,
        "hidden_bias": hidden_errors.sum(axis=0),
        "output": errors.T @ hidden,
        "output_bias": errors.sum(axis=0),
    }


def train(
    start: Mapping[str, Array], windows: Array, labels: Array, batches: Array, decay: float = DECAY
) -> dict[str, Array]:
    """Run Loshchilov and Hutter's AdamW over these batches of rows."""
    weights = dict(start)
    means = {name: np.zeros_like(values) for name, values in weights.items()}
    squares = dict(means)
    for step, (batch, rate) in enumerate(zip(batches, learning_rates(len(batches)), strict=True), 1):
        for name, gradient in gradients(weights, windows[batch], labels[batch]).items():
            means[name] = MOMENTUM * means[name] + (1 - MOMENTUM) * gradient
            squares[name] = SQUARES_MOMENTUM * squares[name] + (1 - SQUARES_MOMENTUM) * gradient**2
            mean = means[name] / (1 - MOMENTUM**step)
            square = squares[name] / (1 - SQUARES_MOMENTUM**step)
            own_decay = 0 if name.endswith("bias") else decay
            weights[name] = weights[name] - rate * (
                mean / (np.sqrt(square) + EPSILON) + own_decay * weights[name]
            )
    return weights
