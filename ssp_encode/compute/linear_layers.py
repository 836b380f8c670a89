"""A language model's linear layers on a processor, in floating point or in 8-bit integers."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

Linear: TypeAlias = Callable[[Tensor], Tensor]

# Without VNNI, a processor adds each pair of products in 16 bits, which 2 × 255 × 63 cannot overflow.
# See "Nuances of int8 Computations" in oneDNN's manual. All processors get the same weights.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT = 255
_SMALLEST_SCALE = 1e-30


def linear_layer(weights: Tensor, bias: Tensor, precision: str, lowest_input: float | None = None) -> Linear:
    """Take over (outputs, inputs) weights. The layer may overwrite the float32 rows that it is given."""
    if precision == "int8":
        return _IntegerLayer(weights, bias, lowest_input)
    return _FloatLayer(weights, bias, getattr(torch, precision))


class _FloatLayer:
    """Its weights are in the order in which a processor reads them fastest."""

    def __init__(self, weights: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        self._weights = weights.to(dtype).T.contiguous()
        self._bias = bias.to(dtype)

    def __call__(self, rows: Tensor) -> Tensor:
        return torch.addmm(self._bias, rows.to(self._weights.dtype), self._weights)


class _IntegerLayer:
    """Rounds each row of inputs, and each output's weights, on a scale of its own. oneDNN multiplies them.

    A few inputs lie far from zero for every residue, and would use up the 8 bits. So the layer subtracts the
    mean of the first rows that it ever sees, and its bias makes up for that. Inputs with a lower bound are
    counted from there instead.
    """

    def __init__(self, weights: Tensor, bias: Tensor, lowest_input: float | None) -> None:
        self._scales = weights.abs().amax(dim=1).clamp_min(_SMALLEST_SCALE) / _LARGEST_WEIGHT
        rounded = (weights / self._scales[:, None]).round_()
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._no_zero_points = torch.zeros(len(weights), dtype=torch.int64)
        self._is_signed = lowest_input is None
        self._zero = _LARGEST_INPUT // 2 + 1 if self._is_signed else 0  # the integer that stands for zero
        sums = rounded.sum(dim=1) * self._scales
        self._less_zero = -self._zero * sums
        self._origin = torch.tensor(lowest_input or 0.0)
        self._bias = bias + self._origin * sums
        self._until_centred = weights if self._is_signed else None

    def __call__(self, rows: Tensor) -> Tensor:
        if self._until_centred is not None:
            self._origin = rows.mean(dim=0)
            self._bias += (self._until_centred * self._origin).sum(dim=1)
            self._until_centred = None
        rows -= self._origin
        largest = rows.amax(dim=1, keepdim=True)
        if self._is_signed:
            largest = torch.maximum(largest, rows.amin(dim=1, keepdim=True).neg_())
        steps = largest.clamp_min_(_SMALLEST_SCALE) / (_LARGEST_INPUT - self._zero)
        rows.mul_(steps.reciprocal()).add_(self._zero + 0.5)
        # NumPy converts five times as fast as torch. NaN stays in the steps, and so reaches the outputs.
        with np.errstate(invalid="ignore"):
            integers = torch.from_numpy(rows.numpy().astype(np.uint8))
        products = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, 0, self._packed, self._scales, self._no_zero_points, self._less_zero,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return torch.addcmul(self._bias, products, steps, out=products)
