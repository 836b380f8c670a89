"""Running ESM-2 protein language models, through transformers."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ssp_encode._util.cache import digest, file_stamps
from ssp_encode._util.types import Array, PathLike
from ssp_encode.compute.devices import choose_device
from ssp_encode.dataset.checks import check_track_name
from ssp_encode.dataset.origin import LANGUAGE_MODEL, Origin
from ssp_encode.errors import ProgramError, UsageError, require_extra

_LONGEST = 1022  # residues that ESM-2 was trained on
_BATCH_TOKENS = {"cpu": 2048}  # larger batches fall out of a processor's cache
_DEVICE_BATCH_TOKENS = 16384


def pieces(length: int, longest: int) -> list[tuple[slice, slice]]:
    """Cover a chain with pieces that overlap by at least half; give each the residues nearest its middle.

    >>> [("abcdefghij"[seen], "abcdefghij"[kept]) for seen, kept in pieces(10, 6)]
    [('abcdef', 'abcd'), ('cdefgh', 'ef'), ('efghij', 'ghij')]
    """
    excess = max(length - longest, 0)
    count = 1 + math.ceil(2 * excess / longest)
    starts = np.linspace(0, excess, count).round().astype(int).tolist()
    cuts = [0, *((left + right + longest) // 2 for left, right in pairwise(starts)), length]
    return [
        (slice(start, min(start + longest, length)), slice(*kept))
        for start, kept in zip(starts, pairwise(cuts), strict=True)
    ]


class _Piece(NamedTuple):
    """The residues of a sequence that the model sees at once, and those among them whose values are kept."""

    sequence: str
    seen: slice
    kept: slice


class LanguageModel:
    """An ESM-2 model and the layers wanted of it. The weights are read when they are first needed."""

    def __init__(self, model: PathLike, layers: str | Sequence[int], name: str | None, device: str) -> None:
        require_extra("embed", "torch", "transformers")
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._source = str(model)
        self._device = choose_device(device)
        config = self._load(transformers.AutoConfig)
        if config.model_type != "esm":
            raise UsageError(
                f"{model} is a {config.model_type} model, not ESM; give other models' output with --track"
            )
        self.layers = _layer_numbers(layers, config.num_hidden_layers)
        self.width: int = config.hidden_size
        self._longest = min(_LONGEST, config.max_position_embeddings - 4)
        is_local = Path(model).is_dir()
        model_name = Path(model).resolve().name if is_local else self._source
        prefix = name or _track_prefix(self._source, model_name)
        self.tracks = [check_track_name(f"{prefix}.{layer}") for layer in self.layers]
        self.origin = Origin(LANGUAGE_MODEL, transformers.__version__, model=model_name)
        revision = file_stamps(Path(model).iterdir()) if is_local else getattr(config, "_commit_hash", None)
        self.conditions = digest(model_name, revision, self.layers)

    def run(self, sequences: Sequence[str]) -> Iterator[tuple[str, Array]]:
        """Yield each sequence with its (layers, residues, width) values, longest first."""
        import torch
        import transformers

        tokenizer = self._load(transformers.AutoTokenizer)
        network = self._load(transformers.AutoModel, add_pooling_layer=False, dtype=torch.float32)
        network.to(self._device).eval()
        parts = []
        for batch in self._batches(sequences):
            values = self._layer_values(network, _tokens(batch, tokenizer), tokenizer.pad_token_id)
            for piece, layers in zip(batch, values, strict=True):
                shift = 1 - piece.seen.start  # the first token is no residue
                parts.append(layers[:, piece.kept.start + shift : piece.kept.stop + shift])
                if piece.kept.stop == len(piece.sequence):
                    yield piece.sequence, np.concatenate(parts, axis=1)
                    parts = []

    def _load(self, kind: Any, **options: Any) -> Any:
        try:
            return kind.from_pretrained(self._source, trust_remote_code=False, **options)
        except Exception as error:  # the hub's client, the JSON parser and safetensors each have their own
            raise ProgramError(
                f"the model {self._source} cannot be loaded: {str(error).strip().splitlines()[0]}"
            ) from None

    def _batches(self, sequences: Sequence[str]) -> Iterator[list[_Piece]]:
        """Group pieces of like length, the longest first, within the device's budget of tokens."""
        todo = [
            _Piece(sequence, seen, kept)
            for sequence in sorted(sequences, key=len, reverse=True)
            for seen, kept in pieces(len(sequence), self._longest)
        ]
        budget = _BATCH_TOKENS.get(self._device, _DEVICE_BATCH_TOKENS)
        start = 0
        while start < len(todo):
            tokens = min(len(todo[start].sequence), self._longest) + 2
            stop = start + max(budget // tokens, 1)
            yield todo[start:stop]
            start = stop

    def _layer_values(self, network: Any, tokens: Array, padding: int) -> Array:
        """Return (pieces, layers, tokens, width) values in half precision."""
        import torch

        with torch.inference_mode():
            inputs = torch.from_numpy(tokens).to(self._device)
            try:
                states = network(inputs, (inputs != padding).long(), output_hidden_states=True).hidden_states
            except torch.OutOfMemoryError:
                raise ProgramError(
                    f"{self._device} ran out of memory; use --device cpu or a smaller model"
                ) from None
            return torch.stack([states[layer].half() for layer in self.layers], dim=1).cpu().numpy()


def _tokens(batch: Sequence[_Piece], tokenizer: Any) -> Array:
    """Give each residue one token, where the tokenizer would make one of a whole run of unknown letters."""
    vocabulary = tokenizer.get_vocab()
    texts = [piece.sequence[piece.seen] for piece in batch]
    tokens = np.full((len(batch), max(map(len, texts)) + 2), tokenizer.pad_token_id)
    for row, text in zip(tokens, texts, strict=True):
        letters = [vocabulary.get(letter, vocabulary["X"]) for letter in text]
        row[: len(letters) + 2] = [tokenizer.cls_token_id, *letters, tokenizer.eos_token_id]
    return tokens


def _track_prefix(source: str, model_name: str) -> str:
    """Shorten a name such as facebook/esm2_t6_8M_UR50D to esm2_t6."""
    if usual := re.search(r"esm\w+?_t\d+", source.lower()):
        return usual[0]
    return re.sub(r"[^a-z0-9_]+", "_", model_name.rpartition("/")[2].lower())


def _layer_numbers(layers: str | Sequence[int], last: int) -> list[int]:
    if isinstance(layers, str):
        named = {"all": list(range(last + 1)), "last": [last]}
        if layers.lower() not in named and not re.fullmatch(r"\d+(, *\d+)*", layers):
            raise UsageError(f"the layers are all, last, or numbers such as 0,3,6; not {layers!r}")
        layers = named.get(layers.lower()) or [int(number) for number in layers.split(",")]
    if not layers or not all(0 <= layer <= last for layer in layers):
        raise UsageError(f"this model has the layers 0 to {last}, and {list(layers)} were asked for")
    return sorted(set(layers))
