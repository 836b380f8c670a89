"""Ridge regression whose penalty is chosen by cross-validation. It is the model of a label for each protein.

There are few proteins for their features, so the probe and `train` both use it in place of a network.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.arrays import Array, by_first_appearance

INNER_FOLDS = 5
# Times the number of features, so that the same range suits any width. The values are standardised.
PENALTIES = np.logspace(-4, 4, 33)
_TEMPERATURES = np.logspace(-1, 2, 61)
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Ridge:
    """An affine map from features to real values, or to the logits of classes."""

    mean: Array
    scale: Array
    weights: Array  # (features, outputs), for standardised features
    bias: Array
    penalty: float
    temperature: float  # the least-squares fit times this gives the logits; 1 for real values
    held_out: Array  # each training row's outputs, from the inner fold that did not see it
    inner_weights: Array  # (inner folds, features, outputs)

    def __call__(self, values: Array) -> Array:
        blocks = _standardised(values, self.mean, self.scale)
        return np.concatenate([rows @ self.weights + self.bias for rows in blocks])

    def chance_share(self, values: Array) -> float:
        """Estimate how much of the variance of these rows' outputs comes from the draw of the training rows.

        It is a jackknife over the inner folds.
        """
        blocks = _standardised(values, values.mean(axis=0, dtype=np.float64), self.scale)
        outputs = np.concatenate([rows @ self.inner_weights for rows in blocks], axis=1)
        by_chance = (len(outputs) - 1) * outputs.var(axis=0).sum()
        in_all = np.square(outputs.mean(axis=0)).sum()
        return float(by_chance / in_all) if by_chance < in_all else 1.0


def as_columns(labels: Array, outputs: int) -> Array:
    """Return real values as one column, or class numbers as an indicator for each class."""
    return labels[:, None].astype(np.float64) if labels.dtype.kind == "f" else np.eye(outputs)[labels]


def fit_ridge(values: Array, labels: Array, groups: Array, outputs: int) -> Ridge:
    """Fit (rows, features) to class numbers or real values, with each group within one inner fold.

    Each inner fold takes one eigendecomposition, which serves all penalties. Classes are fitted as
    indicators, and the temperature that makes them probabilities is chosen on the same held-out rows.
    """
    mean = values.mean(axis=0, dtype=np.float64)
    scale = np.sqrt(sum(np.square(rows).sum(axis=0) for rows in _standardised(values, mean, 1)) / len(values))
    scale = np.where(scale > 1e-6 * np.abs(mean), scale, 1)
    penalties = PENALTIES * values.shape[1]
    wanted = as_columns(labels, outputs)
    fold = by_first_appearance(groups) % INNER_FOLDS
    basis = _row_space(values, mean, scale)

    def rows_of(number: int) -> Iterator[Array]:
        for rows in _standardised(values, mean, scale, np.flatnonzero(fold == number)):
            yield rows if basis is None else rows @ basis

    moments = [_Moments.of(rows_of(number), wanted[fold == number]) for number in range(fold.max() + 1)]
    everything = sum(moments[1:], moments[0])
    held_out = np.zeros((len(penalties), *wanted.shape), np.float32)
    inner_weights = np.zeros((len(moments), len(penalties), *everything.with_labels[:-1].shape), np.float32)
    for number, own in enumerate(moments if len(moments) > 1 else ()):
        weights, bias = (everything - own).solved(penalties)
        inner_weights[number] = weights
        held_out[:, fold == number] = (
            np.concatenate([rows @ weights for rows in rows_of(number)], axis=1) + bias[:, None]
        )
    errors = np.array([np.square(predicted - wanted).sum() for predicted in held_out])
    best = len(errors) - 1 - int(errors[::-1].argmin())  # of equals, the strongest penalty
    (weights,), (bias,) = everything.solved(penalties[[best]])
    temperature = 1.0 if labels.dtype.kind == "f" else _best_temperature(held_out[best], labels)
    weights = weights if basis is None else basis @ weights
    return Ridge(
        mean,
        scale,
        temperature * weights,
        temperature * bias,
        float(penalties[best]),
        temperature,
        temperature * held_out[best],
        inner_weights[:, best] if basis is None else basis @ inner_weights[:, best],
    )


def _standardised(
    values: Array, mean: Array, scale: Array | float, rows: Array | None = None
) -> Iterator[Array]:
    """Yield some rows at a time in double precision, so that a large table is never copied."""
    rows = np.arange(len(values)) if rows is None else rows
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        yield (values[rows[start : start + _ROWS_AT_ONCE]] - mean) / scale


def _row_space(values: Array, mean: Array, scale: Array) -> Array | None:
    """With fewer rows than features, the weights lie among the rows, where the same fit costs far less."""
    if len(values) >= values.shape[1]:
        return None
    return np.asarray(np.linalg.qr(((values - mean) / scale).T)[0])


@dataclass(frozen=True)
class _Moments:
    """The products of some rows, with a column of ones after their features."""

    of_features: Array
    with_labels: Array

    @classmethod
    def of(cls, blocks: Iterator[Array], wanted: Array) -> "_Moments":
        total = None
        for start, block in zip(range(0, len(wanted), _ROWS_AT_ONCE), blocks, strict=True):
            rows = np.column_stack([block, np.ones(len(block))])
            own = cls(rows.T @ rows, rows.T @ wanted[start : start + _ROWS_AT_ONCE])
            total = own if total is None else total + own
        assert total is not None
        return total

    def __add__(self, other: "_Moments") -> "_Moments":
        return _Moments(self.of_features + other.of_features, self.with_labels + other.with_labels)

    def __sub__(self, other: "_Moments") -> "_Moments":
        return _Moments(self.of_features - other.of_features, self.with_labels - other.with_labels)

    def solved(self, penalties: Array) -> tuple[Array, Array]:
        """Return (penalties, features, outputs) weights, and the biases, which have no penalty."""
        count = self.of_features[-1, -1]
        centre = self.of_features[-1, :-1] / count
        level = self.with_labels[-1] / count
        eigenvalues, axes = np.linalg.eigh(self.of_features[:-1, :-1] - count * np.outer(centre, centre))
        along_axes = axes.T @ (self.with_labels[:-1] - count * np.outer(centre, level))
        weights = axes @ (along_axes / (eigenvalues.clip(0) + penalties[:, None])[:, :, None])
        return weights, level - centre @ weights


def _best_temperature(fitted: Array, labels: Array) -> float:
    """Return the factor with the least log-loss."""
    margins = fitted - fitted.max(axis=1, keepdims=True)
    of_truth = margins[np.arange(len(labels)), labels]
    losses = [
        (np.log(np.exp(factor * margins).sum(axis=1)) - factor * of_truth).sum() for factor in _TEMPERATURES
    ]
    return float(_TEMPERATURES[np.argmin(losses)])


def ridge_methods(*, has_classes: bool) -> str:
    """Describe the model for a methods paragraph, as what follows "was" or "is"."""
    classes = (
        "; classes were fitted as indicators, and a softmax with a fitted temperature gave probabilities"
    )
    return (
        f"a ridge regression on standardised features, whose penalty was chosen among {len(PENALTIES)} by "
        f"{INNER_FOLDS}-fold cross-validation over the groups of its own training proteins"
        f"{classes if has_classes else ''}"
    )
