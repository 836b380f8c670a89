"""ESM-2 on a processor. It gives transformers' values, and saves the seconds that importing it takes.

The chains of a batch lie end to end, so nothing is spent on padding, and the many small passes over memory
between the matrix products are merged.
"""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ssp_encode._util.threads import thread_map
from ssp_encode.compute.devices import torch_threads
from ssp_encode.compute.model_layers import Linear, attention, linear_layer
from ssp_encode.preparation.checkpoints import Checkpoint, ModelConfig
from ssp_encode.preparation.model_families import ESM

_BATCH_TOKENS = 512  # larger batches fall out of a processor's cache
_LOWEST_GELU = -0.17
_UNMASKED_SHARE = 1 - 0.15 * 0.8  # of the tokens in ESM's training; its embeddings are scaled by that
_UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


def is_esm2(config: ModelConfig) -> bool:
    """ESM-1b and ESM-1v have the same classes, with learned positions and a norm before the first layer."""
    is_rotary = config.get("position_embedding_type") == "rotary"
    return config.get("model_type") == "esm" and is_rotary and not config.get("emb_layer_norm_before")


class Esm2Backend:
    """Reads the model's files itself."""

    family = ESM
    version: str | None = None
    takes_int8 = True
    is_thread_safe = True

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        with checkpoint.loading():
            self.depth = checkpoint.config["num_hidden_layers"]
            self.width = checkpoint.config["hidden_size"]
            self.inner_width = checkpoint.config["intermediate_size"]
            words = (checkpoint.folder / "vocab.txt").read_text("utf-8").splitlines()
        self.positions = float(checkpoint.config.get("max_position_embeddings", 1026))
        self._numbers = {word.strip(): number for number, word in enumerate(words)}

    def tokens(self, residues: str) -> list[int] | None:
        words = ["<cls>", *self.family.text(residues), "<eos>"]
        return [self._numbers[word] for word in words] if self._numbers.keys() >= set(words) else None

    def read(self, last_layer: int, precision: str) -> "Esm2":
        with self._checkpoint.loading(), torch.inference_mode():
            weights = _Weights(self._checkpoint)
            first_chain = torch.tensor(self.tokens(_UBIQUITIN) or [0])
            return Esm2(weights, self._checkpoint.config, last_layer, precision, first_chain)


class _Weights:
    """A checkpoint's tensors, by their names in an EsmModel. Each is read when it is asked for."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._readers = {
            name.removeprefix("esm.").replace(".gamma", ".weight").replace(".beta", ".bias"): read
            for name, read in checkpoint.tensors().items()
        }

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._readers:
            raise self._checkpoint.incomplete([name])
        tensor = self._readers[name]()
        # Vectors are kept as they are, and would keep the whole file mapped.
        return tensor.to(torch.float32, copy=tensor.ndim == 1)

    def norm(self, name: str) -> Callable[[Tensor], Tensor]:
        weight, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        epsilon = self._checkpoint.config.get("layer_norm_eps", 1e-12)
        return lambda rows: functional.layer_norm(rows, weight.shape, weight, bias, epsilon)

    def frequencies(self) -> Tensor:
        """The published models were trained with rounded frequencies, which their files hold."""
        return self[next((name for name in self._readers if name.endswith(".inv_freq")), "inv_freq")]


class Esm2:
    """The network up to one layer. Only the matrix products are in the given precision."""

    def __init__(
        self, weights: _Weights, config: ModelConfig, last_layer: int, precision: str, first_chain: Tensor
    ) -> None:
        scale = _UNMASKED_SHARE if config.get("token_dropout") else 1
        self._embeddings = weights["embeddings.word_embeddings.weight"] * scale
        self._frequencies = weights.frequencies()
        is_whole = last_layer == config["num_hidden_layers"]
        self._final_norm = weights.norm("encoder.emb_layer_norm_after") if is_whole else None

        def read_block(layer: int) -> _Block:
            with torch.inference_mode(), torch_threads(1):
                return _Block(weights, f"encoder.layer.{layer}", config["num_attention_heads"], precision)

        self._blocks = []
        state, turns = self._embeddings[first_chain], self._turns([len(first_chain)])
        for block in thread_map(read_block, range(last_layer), None):
            if precision == "int8":  # its layers take their centres from the first chain that they see
                with torch_threads(1):
                    block.update(state, turns, [len(first_chain)])
            self._blocks.append(block)

    def takes(self, lengths: Sequence[int]) -> bool:
        return sum(lengths) <= _BATCH_TOKENS

    def values(self, chains: Sequence[Tensor], layers: Sequence[int]) -> Sequence[Tensor]:
        states = enumerate(self._states(chains))
        wanted = torch.stack([state.half() for layer, state in states if layer in layers])
        return torch.split(wanted, [len(tokens) for tokens in chains], dim=1)

    def _states(self, chains: Sequence[Tensor]) -> Iterator[Tensor]:
        """Yield the (tokens, width) values of layer 0, 1 and so on. Each overwrites the one before it."""
        lengths = [len(tokens) for tokens in chains]
        turns = self._turns(lengths)
        state = self._embeddings[torch.cat(list(chains))]
        for block in self._blocks:
            yield state
            block.update(state, turns, lengths)
        yield self._final_norm(state) if self._final_norm else state

    def _turns(self, lengths: Sequence[int]) -> Tensor:
        """Return each token's rotations, as complex numbers."""
        turns = []
        for length in lengths:
            angles = torch.outer(torch.arange(length).float(), self._frequencies)
            turns.append(torch.polar(torch.ones_like(angles), angles))
        return torch.cat(turns)


class _Block:
    """One layer of the transformer: attention, and then a perceptron."""

    def __init__(self, weights: _Weights, name: str, heads: int, precision: str) -> None:
        def dense(part: str, lowest_input: float | None = None) -> Linear:
            matrix, bias = (weights[f"{name}.{part}.dense.{kind}"] for kind in ("weight", "bias"))
            return linear_layer(matrix, bias, precision, lowest_input)

        def stacked(kind: str) -> Tensor:
            query, key, value = (
                weights[f"{name}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")
            )
            return torch.cat([self._paired(query), self._paired(key), value])

        self._heads = heads
        self._attention_norm = weights.norm(f"{name}.attention.LayerNorm")
        self._query_key_value = linear_layer(stacked("weight"), stacked("bias"), precision)
        self._attention = attention(precision)
        self._mixing = dense("attention.output")
        self._perceptron_norm = weights.norm(f"{name}.LayerNorm")
        self._widening = dense("intermediate")
        self._narrowing = dense("output", _LOWEST_GELU)

    def update(self, state: Tensor, turns: Tensor, lengths: list[int]) -> None:
        """Add this layer's share to the float32 state."""
        state += self._mixing(self._attended(self._attention_norm(state), turns, lengths))
        widened = self._widening(self._perceptron_norm(state))
        state += self._narrowing(torch.ops.aten.gelu_(widened))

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
        return torch.cat([self._attention(chain) for chain in torch.split(projected, lengths)]).flatten(1)
