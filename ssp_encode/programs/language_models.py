"""Tracks from the layers of ESM-2 protein language models, through transformers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ssp_encode._util.cache import Cache, digest, file_stamps
from ssp_encode._util.messages import inform, progress
from ssp_encode._util.types import Array, PathLike
from ssp_encode._util.wording import counted
from ssp_encode.compute.devices import choose_device
from ssp_encode.dataset.checks import check_track_name
from ssp_encode.dataset.columns import Column, Spool, join
from ssp_encode.dataset.dataset import Dataset, Track
from ssp_encode.errors import DataError, ProgramError, UsageError, require_extra

CACHE_TOPIC = "embeddings"
_LONGEST = 1022  # residues that ESM-2 was trained on
_BATCH_TOKENS = {"cpu": 2048}  # larger batches fall out of a processor's cache
_DEVICE_BATCH_TOKENS = 16384


def pieces(length: int, longest: int) -> list[tuple[slice, slice]]:
    """Cover a chain with pieces that overlap by at least half; give each the residues nearest its middle.

    >>> [("abcdefghij"[seen], "abcdefghij"[kept]) for seen, kept in pieces(10, 6)]
    [('abcdef', 'abcd'), ('cdefgh', 'ef'), ('efghij', 'ghij')]
    """
    count = 1 + max(-(-2 * (length - longest) // longest), 0)
    starts = np.linspace(0, max(length - longest, 0), count).round().astype(int).tolist()
    cuts = [0, *((a + b + longest) // 2 for a, b in pairwise(starts)), length]
    return [
        (slice(start, min(start + longest, length)), slice(cuts[at], cuts[at + 1]))
        for at, start in enumerate(starts)
    ]


class LanguageModel:
    """An ESM-2 model and the layers wanted of it. The weights are read when they are first needed."""

    def __init__(self, model: PathLike, layers: str | Sequence[int], name: str | None, device: str) -> None:
        require_extra("embed", "torch", "transformers")
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._source, self._device = str(model), choose_device(device)
        config = self._load(transformers.AutoConfig)
        if config.model_type != "esm":
            raise UsageError(
                f"{model} is a {config.model_type} model, not ESM; give other models' output with --track"
            )
        self.layers = _layer_numbers(layers, config.num_hidden_layers)
        self.width: int = config.hidden_size
        self._longest = min(_LONGEST, config.max_position_embeddings - 4)
        local = Path(model).is_dir()
        base = Path(model).resolve().name if local else self._source.rpartition("/")[2]
        usual = re.search(r"esm\w+?_t\d+", self._source.lower())
        prefix = name or (usual[0] if usual else re.sub(r"[^a-z0-9_]+", "_", base.lower()))
        self.tracks = [check_track_name(f"{prefix}.{layer}") for layer in self.layers]
        self.origin = {
            "program": "transformers",
            "version": transformers.__version__,
            "model": base if local else self._source,
        }
        revision = file_stamps(Path(model).iterdir()) if local else getattr(config, "_commit_hash", None)
        self.conditions = digest(self.origin["model"], revision, self.layers)

    def _load(self, kind: Any, **options: Any) -> Any:
        try:
            return kind.from_pretrained(self._source, trust_remote_code=False, **options)
        except Exception as error:  # the hub's client, the JSON parser and safetensors each have their own
            raise ProgramError(
                f"the model {self._source} cannot be loaded: {str(error).strip().splitlines()[0]}"
            ) from None

    def run(self, sequences: Sequence[str]) -> Iterator[tuple[str, Array]]:
        """Yield each sequence with its (layers, residues, width) values, longest first."""
        import torch
        import transformers

        tokenizer = self._load(transformers.AutoTokenizer)
        network = (
            self._load(transformers.AutoModel, add_pooling_layer=False, dtype=torch.float32)
            .to(self._device)
            .eval()
        )
        vocabulary = tokenizer.get_vocab()
        todo = [
            (s, *piece)
            for s in sorted(sequences, key=len, reverse=True)
            for piece in pieces(len(s), self._longest)
        ]
        budget, at, parts = _BATCH_TOKENS.get(self._device, _DEVICE_BATCH_TOKENS), 0, []
        while at < len(todo):
            length = min(len(todo[at][0]), self._longest) + 2
            batch = todo[at : at + max(budget // length, 1)]
            at += len(batch)
            tokens = np.full((len(batch), length), tokenizer.pad_token_id)
            for row, (sequence, seen, _) in zip(tokens, batch, strict=True):
                letters = [vocabulary.get(letter, vocabulary["X"]) for letter in sequence[seen]]
                row[: len(letters) + 2] = [tokenizer.cls_token_id, *letters, tokenizer.eos_token_id]
            with torch.inference_mode():
                given = torch.from_numpy(tokens).to(self._device)
                try:
                    states = network(
                        given, (given != tokenizer.pad_token_id).long(), output_hidden_states=True
                    ).hidden_states
                except torch.OutOfMemoryError:
                    raise ProgramError(
                        f"{self._device} ran out of memory; use --device cpu or a smaller model"
                    ) from None
                values = torch.stack([states[layer].half() for layer in self.layers], dim=1).cpu().numpy()
            for own, (sequence, seen, kept) in zip(values, batch, strict=True):
                parts.append(own[:, 1 + kept.start - seen.start : 1 + kept.stop - seen.start])
                if kept.stop == len(sequence):
                    yield sequence, np.concatenate(parts, axis=1)
                    parts = []


def _layer_numbers(layers: str | Sequence[int], last: int) -> list[int]:
    if isinstance(layers, str):
        named = {"all": list(range(last + 1)), "last": [last]}
        if layers.lower() not in named and not re.fullmatch(r"\d+(, *\d+)*", layers):
            raise UsageError(f"the layers are all, last, or numbers such as 0,3,6; not {layers!r}")
        layers = named.get(layers.lower()) or [int(number) for number in layers.split(",")]
    if not layers or not all(0 <= layer <= last for layer in layers):
        raise UsageError(f"this model has the layers 0 to {last}, and {list(layers)} were asked for")
    return sorted(set(layers))


@dataclass(frozen=True, slots=True)
class _CachedLayer:
    """One layer of one chain, left in the cache until it is read."""

    path: Path
    layer: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __getitem__(self, rows: slice) -> Array:
        return np.array(np.load(self.path, mmap_mode="r")[self.layer, rows])


def embed(
    data: Dataset,
    model: PathLike,
    *,
    layers: str | Sequence[int] = "last",
    name: str | None = None,
    device: str = "auto",
    cache: PathLike | None = None,
) -> Dataset:
    """Return the data with a float16 track for each layer of an ESM-2 model, named like ``esm2_t6.5``.

    Parameters
    ----------
    model
        A name on the Hugging Face hub, or a folder.
    layers : "all", "last" or numbers
        Layer 0 is the input embedding.
    name
        What the tracks' names start with; by default it follows the model's.
    cache
        A folder for finished chains, from which an interrupted run resumes. The result reads its tracks
        from there until it is saved.
    """
    return add_layers(data, LanguageModel(model, layers, name, device), cache)


def add_layers(data: Dataset, model: LanguageModel, cache: PathLike | None) -> Dataset:
    """Embed each distinct sequence that the cache lacks."""
    sequences = [chain.sequence for chain in data.each()]
    owners = {sequence: name for sequence, name in zip(sequences, data.ids, strict=True) if sequence}
    if not owners:
        raise DataError("no chain has a sequence to embed")
    finished, spool = Cache(cache, CACHE_TOPIC), Spool()

    def cached(sequence: str) -> list[Column] | None:
        shape, kind = (len(sequence), model.width), np.dtype(np.float16)
        path = finished.array_path(digest(model.conditions, sequence), (len(model.layers), *shape))
        return (
            [_CachedLayer(path, layer, shape, kind) for layer in range(len(model.layers))] if path else None
        )

    columns = {sequence: layers for sequence in owners if (layers := cached(sequence))}
    todo = [sequence for sequence in owners if sequence not in columns]
    inform(f"embedding {counted(len(todo), 'sequence')}; {len(columns):,} were finished before")
    with progress("Embedding residues", sum(map(len, todo))) as advance:
        for sequence, values in model.run(todo) if todo else ():
            if not np.isfinite(values).all():
                raise DataError(
                    f"chain {owners[sequence]}: the model gave NaN, or a value too large for float16"
                )
            finished.put_array(digest(model.conditions, sequence), values)
            columns[sequence] = cached(sequence) or [spool.keep(layer) for layer in values]
            advance(len(sequence))
    status = np.array([sequence is not None for sequence in sequences], np.uint8)
    for at, (track, layer) in enumerate(zip(model.tracks, model.layers, strict=True)):
        joined = join(
            [columns[sequence][at] if sequence else None for sequence in sequences], data.chains.lengths
        )
        data = data.with_track(track, Track(joined, status, {**model.origin, "layer": layer}))
    return data
