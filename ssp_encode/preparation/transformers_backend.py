"""Any family of language models, on any device, through transformers and in padded batches."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ssp_encode.errors import ProgramError
from ssp_encode.preparation.checkpoints import Checkpoint
from ssp_encode.preparation.model_families import PROST_T5, PROT_T5, Family

_BATCH_TOKENS = {"cpu": 2048}  # larger batches fall out of a processor's cache
_DEVICE_BATCH_TOKENS = 16384
_FULLEST = 0.95  # of a batch's longest chain; on a processor, more padding costs more than a batch gains
_UNUSED_WEIGHTS = ("contact_head.", "pooler.")


class TransformersBackend:
    """Has transformers read the model's files."""

    version: str | None = transformers.__version__
    takes_int8 = False
    is_thread_safe = False

    def __init__(self, checkpoint: Checkpoint, family: Family, device: str) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if not hasattr(transformers, family.network):
            raise ProgramError(f"{family.name} needs a newer transformers than {transformers.__version__}")
        self._checkpoint = checkpoint
        self._device = device
        self._tokenizer = checkpoint.load(getattr(transformers, family.tokenizer), **family.tokenizer_options)
        is_prost = family is PROT_T5 and PROST_T5.prefix in self._tokenizer.get_vocab()
        self.family = PROST_T5 if is_prost else family
        config = checkpoint.load(getattr(transformers, family.network).config_class)
        self.depth: int = config.num_hidden_layers
        self.width: int = config.hidden_size
        self.inner_width: int = getattr(config, "d_ff", None) or config.intermediate_size
        self.positions: float = getattr(config, "max_position_embeddings", math.inf)

    def tokens(self, residues: str) -> list[int] | None:
        text = self.family.text(residues)
        tokens: list[int] = self._tokenizer(text, is_split_into_words=isinstance(text, list))["input_ids"]
        return None if self._tokenizer.unk_token_id in tokens else tokens

    def read(self, last_layer: int, precision: str) -> "_Padded":
        network, report = self._checkpoint.load(
            getattr(transformers, self.family.network),
            dtype=torch.float32,
            output_loading_info=True,
            **self.family.network_options,
        )
        # transformers would fill these with random numbers.
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(_UNUSED_WEIGHTS)):
            raise self._checkpoint.incomplete(missing)
        self._stop_after(network, last_layer)
        return _Padded(network.eval(), self._device, getattr(torch, precision), self._tokenizer.pad_token_id)

    def _stop_after(self, network: Any, layer: int) -> None:
        """Drop the later layers. The final norm goes too, or it would change the last one that is left."""
        blocks = network.get_submodule(self.family.blocks)
        del blocks[max(layer, 1) :]  # without any layer, the network reports no states
        if len(blocks) < self.depth and self.family.final_norm:
            network.set_submodule(self.family.final_norm, torch.nn.Identity())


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
    """Only the products are in ``dtype``. The sums between the layers would lose more than they gain."""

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
