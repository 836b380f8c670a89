"""A language model's linear layers and attention on a processor, in each precision."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ssp_encode.compute.devices import has_bfloat16

Linear: TypeAlias = Callable[[Tensor], Tensor]
# From one chain's queries, keys and values, (tokens, 3, heads, width), to (tokens, heads, width).
Attention: TypeAlias = Callable[[Tensor], Tensor]

# Without VNNI, a processor adds each pair of products in 16 bits, which 2 × 255 × 63 cannot overflow.
# See "Nuances of int8 Computations" in oneDNN's manual. All processors get the same weights.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT = 255
_SMALLEST_SCALE = 1e-30
_ROW_MULTIPLE = 16  # oneDNN compiles code for each new shape, so rows are padded to keep the shapes few
_SCORES_AT_ONCE = 1 << 19  # of attention; so many stay in the processor's cache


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
        self._scales = _largest_magnitudes(weights).clamp_min_(_SMALLEST_SCALE) / _LARGEST_WEIGHT
        rounded = (weights / self._scales[:, None]).round_()
        self._packed = torch.ops.onednn.qlinear_prepack(_converted(rounded, np.int8, len(rounded)), None)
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
            self._bias += self._until_centred @ self._origin
            self._until_centred = None
        rows -= self._origin
        largest = _largest_magnitudes(rows) if self._is_signed else rows.amax(dim=1)
        steps = largest.clamp_min_(_SMALLEST_SCALE)[:, None] / (_LARGEST_INPUT - self._zero)
        rows.mul_(steps.reciprocal()).add_(self._zero + 0.5)
        integers = _converted(rows, np.uint8, _padded_count(len(rows)))
        products = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, 0, self._packed, self._scales, self._no_zero_points, self._less_zero,
            1.0, 0, torch.float32, "none", [], "",
        )[: len(rows)]  # fmt: skip
        # An input that is NaN has made its row's step NaN, and so reaches the outputs.
        return torch.addcmul(self._bias, products, steps, out=products)


def _largest_magnitudes(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(dim=1), rows.amin(dim=1).neg_())


def _padded_count(rows: int) -> int:
    return _ROW_MULTIPLE * math.ceil(rows / _ROW_MULTIPLE)


def _converted(values: Tensor, dtype: type[np.integer], rows: int) -> Tensor:
    """Return so many rows, of which the first hold the values. NumPy converts five times as fast as torch."""
    integers = np.empty((rows, values.shape[1]), dtype)
    with np.errstate(invalid="ignore"):
        integers[: len(values)] = values.numpy()
    return torch.from_numpy(integers)


def attention(precision: str) -> Attention:
    """Beside int8's own rounding, that of bfloat16 is small. It pays where the processor has that type."""
    return _attention_in_bfloat16 if precision == "int8" and has_bfloat16() else _plain_attention


def _plain_attention(chain: Tensor) -> Tensor:
    queries, keys, values = chain.permute(1, 2, 0, 3).contiguous()[:, None]
    return functional.scaled_dot_product_attention(queries, keys, values)[0].transpose(0, 1)


def _attention_in_bfloat16(chain: Tensor) -> Tensor:
    """Make one pass over the scores, where a softmax makes four.

    With centred keys, each query's scores have a mean of zero, so their powers cannot all vanish. They
    overflow above a score of 88, and ESM-2's stay near 30. A column of ones beside the values sums them.
    The padding has no ones, and so counts for nothing.
    """
    tokens, _, heads, width = chain.shape
    padded = _padded_count(tokens)
    queries, keys = torch.zeros(2, heads, padded, width, dtype=torch.bfloat16)
    values = torch.zeros(heads, padded, width + 1, dtype=torch.bfloat16)
    queries[:, :tokens] = (chain[:, 0] * (math.log2(math.e) / math.sqrt(width))).transpose(0, 1)
    keys[:, :tokens] = (chain[:, 1] - chain[:, 1].mean(dim=0)).transpose(0, 1)
    values[:, :tokens, :width] = chain[:, 2].transpose(0, 1)
    values[:, :tokens, width] = 1

    sums = torch.empty_like(values)
    step = max(_SCORES_AT_ONCE // padded**2, 1)
    for first in range(0, heads, step):
        some = slice(first, first + step)
        torch.bmm(torch.bmm(queries[some], keys[some].mT).exp2_(), values[some], out=sums[some])
    sums = sums[:, :tokens].float()
    if not math.isfinite(sums.sum()):
        return _plain_attention(chain)
    return (sums[..., :width] / sums[..., width:]).transpose(0, 1)
