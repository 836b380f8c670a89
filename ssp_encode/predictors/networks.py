"""The networks, and how each is fed. Every random draw comes from a generator of the network's own."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor, nn
from torch.nn import functional

from ssp_encode._util.arrays import spaced
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import standard_order
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.batches import encoded
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Band, Windows, one_band, widest
from ssp_encode.predictors.outputs import Outputs

# Saved models rely on these sizes: a change needs a new version of the model file.
HIDDEN_UNITS = 75
MEMBERS = 4
CHANNELS = 64
KERNEL = 5
DILATIONS = (1, 2, 4, 8, 1)
HEAD_CHANNELS = 160
_SCALING_RESIDUES = 50_000
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Inputs:
    """Encoded chains end to end, with empty rows between segments. Windows are views of it."""

    values: Tensor  # (rows, width)
    rows: Tensor  # (residues,): each residue's row

    @classmethod
    def of(cls, windows: Windows, device: str) -> "Inputs":
        return cls(torch.from_numpy(windows.padded).to(device), torch.from_numpy(windows.centres).to(device))


@dataclass(frozen=True)
class EncodedData:
    """A whole data set's inputs, and each residue's class number or standardised value."""

    inputs: Inputs
    labels: Tensor  # (residues, targets), with NaN where a residue is context only
    outputs: Outputs

    @classmethod
    def of(
        cls,
        data: Dataset,
        encoder: Encoder,
        bands: Sequence[Band],
        targets: Sequence[Target],
        device: str,
        dtype: DTypeLike = np.float32,
    ) -> "EncodedData":
        """Copy each batch into its place in one array, so that the data is never held twice.

        The chains lie in their standard order, so that the order of the files cannot change a model.
        """
        lengths = data.chains.lengths
        order = standard_order(data)
        first_residues = np.empty(len(data), np.int64)
        first_residues[order] = np.cumsum(lengths[order]) - lengths[order]
        segments = np.concatenate([batch.segments() for batch in data.batches()])
        chain_of_segment = np.searchsorted(np.cumsum(lengths), np.cumsum(segments))
        segments = segments[np.argsort(first_residues[chain_of_segment], kind="stable")]
        rows, length = spaced(segments, widest(bands) // 2)

        values = np.zeros((length, encoder.width(data)), dtype)
        outputs = Outputs(targets)
        labels = np.empty((len(rows), len(targets)), np.float32)
        for batch in encoded(data, encoder, bands):
            residues = first_residues[batch.chain] + batch.position
            values[rows[residues]] = batch.windows.padded[batch.windows.centres]
            labels[residues] = outputs.labels(batch.chains)
        return cls(
            Inputs.of(Windows(values, rows, bands), device), torch.from_numpy(labels).to(device), outputs
        )

    def labelled(self) -> tuple[Tensor, Tensor]:
        """Return the rows of the residues that have a label, and those labels."""
        has_label = ~self.labels.isnan().all(dim=1)
        return self.inputs.rows[has_label], self.labels[has_label]

    def by_row(self) -> Tensor:
        """Return a label for every row of the inputs, with none for those between the segments."""
        labels = self.labels.new_full((len(self.inputs.values), self.labels.shape[1]), math.nan)
        return labels.index_copy_(0, self.inputs.rows, self.labels)


class Network(nn.Module):
    """Standardises inputs by the training residues' mean and deviation, then gives logits."""

    mean: Tensor
    scale: Tensor

    def __init__(self, bands: Sequence[Band]) -> None:
        super().__init__()
        self.bands = bands  # the rows that one layer reads at once, for each column
        width = bands[-1].columns.stop
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def initialise(self, inputs: Inputs, generator: torch.Generator) -> None:
        """Draw the weights as torch does by default, and learn the scaling."""
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Conv1d):
                bound = 1 / math.sqrt(layer.weight[0].numel())
                for values in layer.parameters():
                    values.data.copy_(torch.empty(values.shape).uniform_(-bound, bound, generator=generator))
        sample = inputs.values[inputs.rows[:: len(inputs.rows) // _SCALING_RESIDUES + 1]].float()
        deviation, mean = torch.std_mean(sample, dim=0, correction=0)
        self.mean.copy_(mean)
        self.scale.copy_(torch.where(deviation > 1e-6 * mean.abs(), deviation, 1))

    def standardise(self, inputs: Inputs) -> None:
        """Scale the inputs in place, padding included."""
        for rows in inputs.values.split(_ROWS_AT_ONCE):  # half-precision rows are widened, a few at a time
            rows.copy_((rows - self.mean) / self.scale)

    def logits(self, inputs: Inputs) -> Tensor:
        """Return (residues, classes) for standardised inputs."""
        raise NotImplementedError


class Perceptron(Network):
    """One hidden layer over a window."""

    def __init__(self, bands: Sequence[Band], classes: int, activation: Callable[[Tensor], Tensor]) -> None:
        super().__init__(bands)
        self._activation = activation
        self.hidden = nn.Linear(sum(band.features for band in bands), HIDDEN_UNITS)
        self.output = nn.Linear(HIDDEN_UNITS, classes)

    def forward(self, values: Tensor, rows: Tensor) -> Tensor:
        """Give the logits of the windows around these rows."""
        logits: Tensor = self.output(self._activation(self.hidden(self.windows(values, rows))))
        return logits

    def windows(self, values: Tensor, rows: Tensor) -> Tensor:
        """Gather the windows around these rows."""
        blocks = []
        for band in self.bands:
            every_window = values[:, band.columns].unfold(0, band.window, 1).transpose(1, 2)
            blocks.append(every_window.index_select(0, rows - band.window // 2).flatten(1))
        return blocks[0] if len(blocks) == 1 else torch.hstack(blocks)

    def logits(self, inputs: Inputs) -> Tensor:
        return torch.cat([self(inputs.values, rows) for rows in inputs.rows.split(_ROWS_AT_ONCE)])


class Affine(Network):
    """One layer over a single row, whose weights a ridge regression gives."""

    def __init__(self, bands: Sequence[Band], classes: int) -> None:
        super().__init__(bands)
        self.output = nn.Linear(bands[-1].columns.stop, classes)

    def logits(self, inputs: Inputs) -> Tensor:
        logits: Tensor = self.output(inputs.values[inputs.rows])
        return logits


class Convolutions(nn.Module):
    """Residual dilated convolutions over whole chains."""

    def __init__(self, width: int, classes: int, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.stem = nn.Linear(width, channels)
        self.output = nn.Linear(channels, classes)
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in range(len(DILATIONS) + 1))
        self.convolutions = nn.ModuleList(
            nn.Conv1d(channels, channels, KERNEL, dilation=step) for step in DILATIONS
        )
        self.mixers = nn.ModuleList(nn.Linear(channels, channels) for _ in DILATIONS)

    def forward(self, values: Tensor, present: Tensor, noise: Tensor | None = None) -> Tensor:
        """Give logits for rows of which ``present`` marks the residues. ``noise`` holds dropout's factors."""
        state = self.stem(values).float()
        for layer in range(len(DILATIONS)):
            hidden = functional.gelu(self._convolved(self.norms[layer](state) * present, layer))
            if noise is not None:
                hidden = hidden * noise[layer]
            state = state + self.mixers[layer](hidden)
        logits: Tensor = self.output(self.norms[-1](state))
        return logits

    def _convolved(self, rows: Tensor, layer: int) -> Tensor:
        kernel = self.convolutions.get_parameter(f"{layer}.weight")
        bias = self.convolutions.get_parameter(f"{layer}.bias")
        return convolved(rows, kernel, bias, DILATIONS[layer])


class Ensemble(Network):
    """Several `Convolutions`, trained apart, whose logits are averaged."""

    def __init__(
        self, bands: Sequence[Band], classes: int, members: int = MEMBERS, channels: int = CHANNELS
    ) -> None:
        width = bands[-1].columns.stop
        super().__init__(one_band(width, window=max(DILATIONS) * (KERNEL - 1) + 1))
        self.members = nn.ModuleList(Convolutions(width, classes, channels) for _ in range(members))

    def forward(self, values: Tensor, present: Tensor) -> Tensor:
        return torch.stack([member(values, present) for member in self.members]).mean(dim=0)

    def logits(self, inputs: Inputs) -> Tensor:
        """Go through the rows in stretches, each with the margins that all layers together reach into."""
        present = torch.zeros_like(inputs.values[:, :1]).index_fill_(0, inputs.rows, 1)
        reach = sum(DILATIONS) * (KERNEL // 2)
        stretches = []
        for start in range(0, len(present), _ROWS_AT_ONCE):
            seen = slice(max(start - reach, 0), start + _ROWS_AT_ONCE + reach)
            with_margins = self(inputs.values[seen].float(), present[seen].float())
            stretches.append(with_margins[start - seen.start :][:_ROWS_AT_ONCE])
        return torch.cat(stretches)[inputs.rows]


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
