"""Dilated convolutions along rows, with the channels last."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def convolved(rows: Tensor, kernel: Tensor, bias: Tensor, dilation: int) -> Tensor:
    """Convolve (rows, channels) with the weights of a ``Conv1d``, as if zeros lay beyond both ends."""
    if rows.is_cpu and not torch.is_autocast_enabled("cpu"):
        result: Tensor = _ByProducts.apply(rows, kernel, bias, dilation)  # type: ignore[no-untyped-call]
        return result
    image = rows.T[None, :, None]  # seen as an image, the rows need no copy
    padding = (0, dilation * (kernel.shape[-1] // 2))
    return functional.conv2d(image, kernel[:, :, None], bias, 1, padding, (1, dilation))[0, :, 0].T


def _overlaps(rows: int, taps: int, dilation: int) -> Iterator[tuple[int, slice, slice]]:
    """Yield each tap of a kernel with the rows that it writes and those that it reads."""
    for tap in range(taps):
        shift = (tap - taps // 2) * dilation
        count = max(rows - abs(shift), 0)
        written = max(-shift, 0)
        read = max(shift, 0)
        yield tap, slice(written, written + count), slice(read, read + count)


class _ByProducts(torch.autograd.Function):
    """One matrix product for each tap. On a processor, its gradients take half the time of torch's own."""

    @staticmethod
    def forward(context: Any, rows: Tensor, kernel: Tensor, bias: Tensor, dilation: int) -> Tensor:
        taps = kernel.permute(2, 1, 0).contiguous()
        context.save_for_backward(rows, taps)
        context.dilation = dilation
        result = bias.repeat(len(rows), 1)
        for tap, written, read in _overlaps(len(rows), len(taps), dilation):
            result[written].addmm_(rows[read], taps[tap])
        return result

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        rows, taps = context.saved_tensors
        of_rows = torch.zeros_like(rows)
        of_taps = torch.empty_like(taps)
        for tap, written, read in _overlaps(len(rows), len(taps), context.dilation):
            of_rows[read].addmm_(slopes[written], taps[tap].T)
            torch.mm(rows[read].T, slopes[written], out=of_taps[tap])
        return of_rows, of_taps.permute(2, 1, 0), slopes.sum(dim=0), None
