"""A language model with 8-bit products, which is twice as fast on a processor without half precision.

Its values are off by about a tenth of their deviation. That is far less than a head's dropout adds, so it
will do for training chains. The product never uses it.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from ssp_encode._util.cache import digest
from ssp_encode.programs.language_models import LanguageModel

_LARGEST = 127


def _quantised(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Return integers, and for each row the step that turns them back into its values."""
    step = rows.abs().amax(dim=1, keepdim=True).clamp_min(1e-30) / _LARGEST
    return (rows / step).round_().to(torch.int8), step


class _QuantisedLinear(nn.Module):
    """A linear layer with a step for each output's weights, and one for each token's values."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, step = _quantised(layer.weight.detach())
        self._weight = weight.T.contiguous()
        self._step = step[:, 0]
        self._bias = layer.bias.detach()

    def forward(self, values: Tensor) -> Tensor:
        tokens, step = _quantised(values.flatten(end_dim=-2))
        products = torch._int_mm(tokens, self._weight).float().mul_(step)
        return torch.addcmul(self._bias, products, self._step, out=products).view(*values.shape[:-1], -1)


class QuantisedModel(LanguageModel):
    def __init__(self, model: str, layers: list[int], revision: str) -> None:
        super().__init__(model, layers, device="cpu", precision="float32", revision=revision)
        self.origin = replace(self.origin, precision="int8")
        self.conditions = digest(self.conditions, "int8")

    @cached_property
    def _network(self) -> Any:
        network = super()._network
        for name, module in list(network.named_modules()):
            if isinstance(module, nn.Linear):
                network.set_submodule(name, _QuantisedLinear(module))
        return network
