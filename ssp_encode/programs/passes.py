"""The ways to take a batch of chains through a language model's layers."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ssp_encode.programs.esm2 import Esm2, is_esm2

_BATCH_TOKENS = {"cpu": 2048}  # larger batches fall out of a processor's cache
_DEVICE_BATCH_TOKENS = 16384
_FULLEST = 0.95  # of a batch's longest chain; on a processor, more padding costs more than a batch gains


class Pass(Protocol):
    """Runs a network whose later layers have been dropped."""

    def takes(self, lengths: Sequence[int]) -> bool:
        """Say whether chains with these numbers of tokens, the longest first, make one batch."""

    def values(self, chains: Sequence[Tensor], layers: Sequence[int]) -> Sequence[Tensor]:
        """Return each chain's (layers, tokens, width) values, in float16 and in the processor's memory."""


def fastest_pass(network: Any, device: str, dtype: torch.dtype, padding: int) -> Pass:
    """Only the products are in ``dtype``. The sums between the layers would lose more than they gain."""
    if device == "cpu" and is_esm2(network.config):
        return _EndToEnd(Esm2(network, dtype))
    return _Padded(network, device, dtype, padding)


class _EndToEnd:
    def __init__(self, network: Esm2) -> None:
        self._network = network

    def takes(self, lengths: Sequence[int]) -> bool:
        return sum(lengths) <= _BATCH_TOKENS["cpu"]

    def values(self, chains: Sequence[Tensor], layers: Sequence[int]) -> Sequence[Tensor]:
        states = enumerate(self._network.states(chains))
        wanted = torch.stack([state.half() for layer, state in states if layer in layers])
        return torch.split(wanted, [len(tokens) for tokens in chains], dim=1)


class _Padded:
    def __init__(self, network: Any, device: str, dtype: torch.dtype, padding: int) -> None:
        for module in network.modules():
            if isinstance(module, torch.nn.Linear):
                module.to(dtype)
        self._network = network.to(device)
        self._device = device
        self._dtype = dtype
        self._padding = padding

    def takes(self, lengths: Sequence[int]) -> bool:
        if self._device == "cpu" and lengths[-1] < _FULLEST * lengths[0]:
            return False
        return len(lengths) * lengths[0] <= _BATCH_TOKENS.get(self._device, _DEVICE_BATCH_TOKENS)

    def values(self, chains: Sequence[Tensor], layers: Sequence[int]) -> Sequence[Tensor]:
        tokens = pad_sequence(list(chains), batch_first=True, padding_value=self._padding).to(self._device)
        present = (tokens != self._padding).long()
        with nullcontext() if self._dtype == torch.float32 else torch.autocast(self._device, self._dtype):
            states = self._network(tokens, attention_mask=present, output_hidden_states=True).hidden_states
        wanted = torch.stack([states[layer].half().cpu() for layer in layers], dim=1)
        return [padded[:, : len(chain)] for padded, chain in zip(wanted, chains, strict=True)]
