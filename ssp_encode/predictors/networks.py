"""The networks, and how each is fed. Every random draw comes from a generator of the network's own."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ssp_encode._util.segments import spaced
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder

# Saved models rely on these sizes: a change needs a new version of the model file.
HIDDEN_UNITS = 75
MEMBERS = 4
CHANNELS = 64
KERNEL = 5
DILATIONS = (1, 2, 4, 8, 1)
GAP = max(DILATIONS) * (KERNEL // 2)  # empty rows that keep one layer from reaching across two segments
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Inputs:
    """Encoded chains end to end, with empty rows between segments. Windows are views of it."""

    values: Tensor  # (rows, width)
    rows: Tensor  # (residues,): each residue's row

    @classmethod
    def of(cls, data: Dataset, encoder: Encoder, gap: int, device: str) -> "Inputs":
        width = encoder.width(data)
        rows, length = spaced(np.concatenate([batch.segments() for batch in data.batches()]), gap)
        values, at = np.zeros((length, width), np.float32), 0
        for batch in data.batches(width):
            with np.errstate(over="ignore"):  # training and prediction refuse what is not finite
                values[rows[at : at + batch.residues]] = encoder(batch)
            at += batch.residues
        return cls(torch.from_numpy(values).to(device), torch.from_numpy(rows).to(device))


class Network(nn.Module):
    """Standardises inputs by the training residues' mean and deviation, then gives logits."""

    mean: Tensor
    scale: Tensor
    gap: int

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def initialise(self, inputs: Inputs, generator: torch.Generator) -> None:
        """Draw the weights as torch does by default, and learn the scaling."""
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Conv1d):
                bound = 1 / math.sqrt(layer.weight[0].numel())
                for values in layer.parameters():
                    values.data.copy_(torch.empty(values.shape).uniform_(-bound, bound, generator=generator))
        deviation, mean = torch.std_mean(
            inputs.values[inputs.rows[:: len(inputs.rows) // 50_000 + 1]], dim=0, correction=0
        )
        self.mean.copy_(mean)
        self.scale.copy_(torch.where(deviation > 1e-6 * mean.abs(), deviation, 1))

    def standardise(self, inputs: Inputs) -> None:
        """Scale the inputs in place, padding included."""
        inputs.values.sub_(self.mean).div_(self.scale)

    def logits(self, inputs: Inputs) -> Tensor:
        """Return (residues, classes) for standardised inputs."""
        raise NotImplementedError


class Perceptron(Network):
    """One hidden layer over a window."""

    def __init__(self, width: int, window: int, classes: int, *, logistic: bool) -> None:
        super().__init__(width)
        self.gap, self._activation = window // 2, torch.sigmoid if logistic else torch.relu
        self.hidden, self.output = nn.Linear(width * window, HIDDEN_UNITS), nn.Linear(HIDDEN_UNITS, classes)

    def forward(self, values: Tensor, rows: Tensor) -> Tensor:
        """Gather the windows around these rows, and give their logits."""
        windows = values.view(-1).unfold(0, self.hidden.in_features, values.shape[1])
        logits: Tensor = self.output(self._activation(self.hidden(windows.index_select(0, rows - self.gap))))
        return logits

    def logits(self, inputs: Inputs) -> Tensor:
        return torch.cat([self(inputs.values, rows) for rows in inputs.rows.split(_ROWS_AT_ONCE)])


class Convolutions(nn.Module):
    """Residual dilated convolutions over whole chains."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.stem, self.output = nn.Linear(width, CHANNELS), nn.Linear(CHANNELS, classes)
        self.norms = nn.ModuleList(nn.LayerNorm(CHANNELS) for _ in range(len(DILATIONS) + 1))
        self.convolutions = nn.ModuleList(
            nn.Conv1d(CHANNELS, CHANNELS, KERNEL, dilation=step) for step in DILATIONS
        )
        self.mixers = nn.ModuleList(nn.Linear(CHANNELS, CHANNELS) for _ in DILATIONS)

    def forward(self, values: Tensor, present: Tensor, noise: Tensor | None = None) -> Tensor:
        """Give logits for rows of which ``present`` marks the residues. ``noise`` holds dropout's factors."""
        state = self.stem(values)
        for at, step in enumerate(DILATIONS):
            # Channels stay last, where processors convolve fastest; as an image, the rows need no copy.
            image = (self.norms[at](state) * present).T[None, :, None]
            kernel, bias = (self.convolutions.get_parameter(f"{at}.{name}") for name in ("weight", "bias"))
            spread = functional.conv2d(
                image, kernel[:, :, None], bias, 1, (0, step * (KERNEL // 2)), (1, step)
            )
            hidden = functional.gelu(spread[0, :, 0].T)
            state = state + self.mixers[at](hidden if noise is None else hidden * noise[at])
        logits: Tensor = self.output(self.norms[-1](state))
        return logits


class Committee(Network):
    """Several `Convolutions`, trained apart, whose logits are averaged."""

    gap = GAP

    def __init__(self, width: int, classes: int) -> None:
        super().__init__(width)
        self.members = nn.ModuleList(Convolutions(width, classes) for _ in range(MEMBERS))

    def forward(self, values: Tensor, present: Tensor) -> Tensor:
        return torch.stack([member(values, present) for member in self.members]).mean(dim=0)

    def logits(self, inputs: Inputs) -> Tensor:
        present = torch.zeros_like(inputs.values[:, :1]).index_fill_(0, inputs.rows, 1)
        reach, parts = sum(DILATIONS) * (KERNEL // 2), []
        for start in range(0, len(present), _ROWS_AT_ONCE):
            seen = slice(max(start - reach, 0), start + _ROWS_AT_ONCE + reach)
            parts.append(self(inputs.values[seen], present[seen])[start - seen.start :][:_ROWS_AT_ONCE])
        return torch.cat(parts)[inputs.rows]


def make_network(kind: str, width: int, window: int | None, classes: int) -> Network:
    if kind == "cnn":
        return Committee(width, classes)
    return Perceptron(width, window or 1, classes, logistic=kind == "paper-mlp")
