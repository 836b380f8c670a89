"""The ways to take a batch of chains through a language model's layers.

ESM-2 on a processor has a pass of its own, with the values that transformers gives. The chains of a batch lie
end to end, so nothing is spent on padding, and the many small passes over memory between the matrix products
are merged. Other models, and a GPU, gain more from padded batches, and use transformers.
"""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

_BATCH_TOKENS = {"cpu": 2048}  # larger batches fall out of a processor's cache
_DEVICE_BATCH_TOKENS = 16384
_FULLEST = 0.95  # of a batch's longest chain; on a processor, more padding costs more than a batch gains


def is_esm2(config: Any) -> bool:
    """ESM-1b and ESM-1v have the same classes, and learned positions in place of rotary ones."""
    return bool(config.model_type == "esm" and config.position_embedding_type == "rotary")


class Esm2:
    """Takes over the weights of a loaded EsmModel. Only the matrix products are in ``dtype``."""

    def __init__(self, network: Any, dtype: torch.dtype) -> None:
        self._embeddings = network.embeddings
        self._final_norm = network.encoder.emb_layer_norm_after
        self._frequencies = next(
            values for name, values in network.named_buffers() if name.endswith(".inv_freq")
        )
        blocks = network.encoder.layer
        heads = network.config.num_attention_heads
        # Each block is let go as soon as it is converted, so the weights are never held twice.
        self._blocks = [_Block(blocks.pop(0), heads, dtype) for _ in range(len(blocks))]

    def states(self, chains: Sequence[Tensor]) -> Iterator[Tensor]:
        """Yield the (tokens, width) values of layer 0, 1 and so on. Each overwrites the one before it."""
        lengths = [len(tokens) for tokens in chains]
        positions = torch.cat([torch.arange(length) for length in lengths])
        angles = torch.outer(positions.float(), self._frequencies.float())
        turns = torch.polar(torch.ones_like(angles), angles)
        state = torch.cat([self._embeddings(input_ids=tokens[None])[0] for tokens in chains])
        for block in self._blocks:
            yield state
            block.update(state, turns, lengths)
        yield self._final_norm(state)


class _Product:
    """One linear layer, with its weights in the order in which a processor reads them fastest."""

    def __init__(self, weights: Tensor, bias: Tensor, dtype: torch.dtype) -> None:
        self._weights = weights.detach().to(dtype).T.contiguous()
        self._bias = bias.detach().to(dtype)

    def __call__(self, rows: Tensor) -> Tensor:
        return torch.addmm(self._bias, rows.to(self._weights.dtype), self._weights)


class _Block:
    """One layer of the transformer: attention, and then a perceptron."""

    def __init__(self, block: Any, heads: int, dtype: torch.dtype) -> None:
        self._heads = heads
        attention = block.attention.self
        query, key, value = attention.query, attention.key, attention.value
        self._attention_norm = block.attention.LayerNorm
        self._query_key_value = _Product(
            torch.cat([self._paired(query.weight), self._paired(key.weight), value.weight]),
            torch.cat([self._paired(query.bias), self._paired(key.bias), value.bias]),
            dtype,
        )
        self._perceptron_norm = block.LayerNorm
        self._mixing, self._widening, self._narrowing = (
            _Product(part.dense.weight, part.dense.bias, dtype)
            for part in (block.attention.output, block.intermediate, block.output)
        )

    def update(self, state: Tensor, turns: Tensor, lengths: list[int]) -> None:
        """Add this layer's share to the float32 state."""
        state += self._mixing(self._attended(self._attention_norm(state), turns, lengths))
        state += self._narrowing(functional.gelu(self._widening(self._perceptron_norm(state))))

    def _paired(self, rows: Tensor) -> Tensor:
        """A position turns each number in a head's first half with its partner in the second half.

        With the partners side by side they are one complex number, and the turn is one multiplication.
        The products of queries and keys do not depend on the order.
        """
        return torch.unflatten(rows, 0, (self._heads, 2, -1)).transpose(1, 2).flatten(0, 2)

    def _attended(self, rows: Tensor, turns: Tensor, lengths: list[int]) -> Tensor:
        projected = self._query_key_value(rows).unflatten(1, (3, self._heads, -1))
        pairs = torch.view_as_complex(projected[:, :2].float().unflatten(-1, (-1, 2)))
        projected[:, :2] = torch.view_as_real(pairs.mul_(turns[:, None, None])).flatten(-2)
        attended = []
        for chain in projected.split(lengths):
            query, key, value = chain.permute(1, 2, 0, 3).contiguous()[:, None]
            attended.append(functional.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1))
        return torch.cat(attended).flatten(1)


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


class _SinglePrecision(torch.nn.Module):
    """A linear layer that stays in float32 under autocast."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = layer.weight
        self.bias = layer.bias

    def forward(self, rows: Tensor) -> Tensor:
        with torch.autocast(rows.device.type, enabled=False):
            return functional.linear(rows.float(), self.weight, self.bias)


class _Padded:
    def __init__(self, network: Any, device: str, dtype: torch.dtype, padding: int) -> None:
        # transformers lists the layers that overflow in float16, such as T5's `wo`.
        overflowing = (network._keep_in_fp32_modules or ()) if dtype == torch.float16 else ()
        for name, module in list(network.named_modules()):
            if isinstance(module, torch.nn.Linear) and name.rpartition(".")[2] in overflowing:
                network.set_submodule(name, _SinglePrecision(module))
            elif isinstance(module, torch.nn.Linear):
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
