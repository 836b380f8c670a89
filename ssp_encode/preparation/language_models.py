"""Running a protein language model: its chains in pieces and batches, and its layers as tracks."""

import copy
import math
import random
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.cache import digest
from ssp_encode._util.memory import return_freed_memory
from ssp_encode._util.threads import thread_count, thread_map
from ssp_encode._util.types import PathLike, listed
from ssp_encode.choices import NAMED_MODELS, PRECISIONS
from ssp_encode.compute.devices import (
    choose_device,
    fastest_precision,
    has_int8,
    is_out_of_memory,
    refusing_without_memory,
    torch_threads,
)
from ssp_encode.dataset.origin import LANGUAGE_MODEL, Origin
from ssp_encode.dataset.tracks import check_track_name
from ssp_encode.errors import UsageError, check_choice, require_extra
from ssp_encode.preparation.checkpoints import Checkpoint
from ssp_encode.preparation.model_families import Family, family_of

if TYPE_CHECKING:
    from torch import Tensor


_ATTENTION_COST = 2  # of one of its operations, against one in a large matrix product
_BATCHES_AHEAD = 3  # for each thread, so that a long chain holds up no other
_BATCHES_BETWEEN_TRIMS = 8  # memory that is handed back must be faulted in again
_SMALLER_MODEL = "take a smaller model"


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


class Pass(Protocol):
    """Runs a network whose later layers have been dropped."""

    def takes(self, lengths: Sequence[int]) -> bool:
        """Say whether chains with these numbers of tokens, the longest first, make one batch."""

    def values(self, chains: Sequence["Tensor"], layers: Sequence[int]) -> Sequence["Tensor"]:
        """Return each chain's (layers, tokens, width) values, in float16 and in the processor's memory."""


class Backend(Protocol):
    """Reads a model's files."""

    family: Family
    version: str | None  # of transformers, where that runs the model
    depth: int
    width: int
    inner_width: int  # of a layer's perceptron
    positions: float  # the most tokens that it takes
    takes_int8: bool
    is_thread_safe: bool

    def tokens(self, residues: str) -> list[int] | None:
        """Return None if the vocabulary lacks a residue."""

    def read(self, last_layer: int, precision: str) -> Pass:
        """Read the weights up to this layer."""


class _Piece(NamedTuple):
    """The residues of a sequence that the model sees at once, and those among them whose values are kept."""

    sequence: str
    seen: slice
    kept: slice


class LanguageModel:
    """A model and the layers wanted of it. The weights are read when they are first needed."""

    def __init__(
        self,
        model: PathLike,
        layers: str | Sequence[int],
        name: str | None = None,
        device: str = "auto",
        precision: str = "auto",
        revision: str | None = None,
    ) -> None:
        require_extra("embed", "torch", "transformers")
        self.device = choose_device(device)
        check_choice("precision", precision, PRECISIONS)
        if str(model).lower() in NAMED_MODELS and not Path(model).is_dir():
            model = NAMED_MODELS[str(model).lower()].source
        self.checkpoint = checkpoint = Checkpoint.find(model, revision)
        self._backend = _backend_for(checkpoint, self.device)
        self._family = family = self._backend.family
        self.depth = self._backend.depth
        self.width = self._backend.width
        self.precision = self._chosen_precision(precision)
        self._weights_per_layer = 4 * self.width**2 + 2 * self.width * self._backend.inner_width
        self._longest = int(min(family.longest, self._backend.positions - 4))
        self._special_tokens = family.leading_tokens + 1
        self._pass: Pass | None = None
        self._most_tokens = sys.maxsize  # of one pass; it falls when memory runs out
        self.layers = _layer_numbers(layers, self.depth)
        self.is_named = name is not None
        self.prefix = (name or _track_prefix(checkpoint.source, checkpoint.name)).lower()
        check_track_name(f"{self.prefix}.{self.depth}")
        self.origin = Origin(
            LANGUAGE_MODEL,
            self._backend.version,
            model=checkpoint.name,
            revision=checkpoint.revision,
            fingerprint=checkpoint.fingerprint,
            precision=self.precision,
            parameters={"prefix": family.prefix} if family.prefix else None,
        )
        # All that decides the values of a layer.
        self.conditions = digest(
            checkpoint.name, checkpoint.revision, checkpoint.fingerprint, self.precision, family.prefix
        )

    @property
    def name(self) -> str:
        """What the user calls it."""
        names = {model.source: name for name, model in NAMED_MODELS.items()}
        return names.get(self.checkpoint.name, self.checkpoint.source)

    @property
    def tracks(self) -> list[str]:
        return [f"{self.prefix}.{layer}" for layer in self.layers]

    @property
    def bytes_per_residue(self) -> int:
        """The size of its layers in half precision."""
        return 2 * self.width * len(self.layers)

    @property
    def size(self) -> int:
        """The number of weights in all its layers, roughly."""
        return self.depth * self._weights_per_layer

    def at_layers(self, layers: Iterable[int]) -> "LanguageModel":
        """Return the model for other layers. It reads weights of its own, which are freed with it."""
        other = copy.copy(self)
        other.layers = _layer_numbers(list(layers), self.depth)
        other._pass = None
        return other

    def at_all_layers(self) -> "LanguageModel":
        return self.at_layers(range(self.depth + 1))

    def operations(self, lengths: Iterable[int]) -> float:
        """Count, roughly, the arithmetic that takes chains of these lengths up to the last wanted layer."""
        for_each_token = 2 * self._weights_per_layer
        for_each_pair = _ATTENTION_COST * 4 * self.width
        total = 0.0
        for length, count in Counter(lengths).items():
            tokens = min(length, self._longest) + self._special_tokens
            total += (
                count
                * len(pieces(length, self._longest))
                * tokens
                * (for_each_token + tokens * for_each_pair)
            )
        return total * max(self.layers[-1], 1)

    def run(
        self, sequences: Sequence[str], *, with_earlier_layers: bool = False
    ) -> Iterator[tuple[str, Array]]:
        """Yield each sequence with its (layers, residues, width) values."""
        wanted = list(range(self.layers[-1] + 1)) if with_earlier_layers else self.layers
        parts = []
        for number, (batch, values) in enumerate(self._embedded(_mixed(self._batches(sequences)), wanted)):
            if number % _BATCHES_BETWEEN_TRIMS == 0:
                return_freed_memory()
            for piece, layers in zip(batch, values, strict=True):
                shift = self._family.leading_tokens - piece.seen.start
                parts.append(layers[:, piece.kept.start + shift : piece.kept.stop + shift])
                if piece.kept.stop == len(piece.sequence):
                    yield piece.sequence, np.concatenate(parts, axis=1)
                    parts = []

    def load(self) -> Pass:
        """Download the weights and read them, unless that has been done."""
        if self._pass is None:
            self.checkpoint.fetch_weights()
            with (
                refusing_without_memory(self.device, f"loading {self.checkpoint.source}", _SMALLER_MODEL),
                torch_threads(thread_count(None)),
            ):
                self._pass = self._backend.read(self.layers[-1], self.precision)
        return self._pass

    def _chosen_precision(self, precision: str) -> str:
        """Take int8 unasked only for the sizes of ESM-2 whose accuracy in it has been measured."""
        can_take_int8 = self._backend.takes_int8 and has_int8()
        if precision == "int8" and not can_take_int8:
            raise UsageError("int8 is for ESM-2 on an x86 processor with AVX2; leave out --precision")
        if precision != "auto":
            return precision
        is_measured = any(
            (self.depth, self.width) == (one.layers, one.width) for one in NAMED_MODELS.values()
        )
        return fastest_precision(self.device, allows_int8=can_take_int8 and is_measured)

    def _embedded(
        self, batches: Sequence[list[_Piece]], layers: list[int]
    ) -> Iterator[tuple[list[_Piece], list[Array]]]:
        """Give each core a batch of its own where that is possible, so that none waits for another."""
        if not batches:
            return
        self.load()
        threads = thread_count(None)
        at_once = min(threads, len(batches)) if self._backend.is_thread_safe else 1

        def embed(batch: list[_Piece]) -> tuple[list[_Piece], list[Array]]:
            chains = [self._tokens(piece.sequence[piece.seen]) for piece in batch]
            with torch_threads(threads // at_once):
                return batch, self._layer_values(chains, layers)

        with torch_threads(threads):  # a new thread starts with the number that any thread has set last
            yield from thread_map(embed, batches, at_once, ahead=_BATCHES_AHEAD)

    def _batches(self, sequences: Sequence[str]) -> Iterator[list[_Piece]]:
        """Group the pieces, the longest first, as many at a time as the pass takes."""
        batch: list[_Piece] = []
        lengths: list[int] = []
        for sequence in sorted(sequences, key=len, reverse=True):
            for seen, kept in pieces(len(sequence), self._longest):
                tokens = seen.stop - seen.start + self._special_tokens
                if batch and not self.load().takes([*lengths, tokens]):
                    yield batch
                    batch, lengths = [], []
                batch.append(_Piece(sequence, seen, kept))
                lengths.append(tokens)
        if batch:
            yield batch

    def _tokens(self, residues: str) -> list[int]:
        """Return the tokens, after checking that each residue has a known one of its own."""
        tokens = self._backend.tokens(residues)
        if tokens is None or len(tokens) != len(residues) + self._special_tokens:
            raise UsageError(
                f"{self.checkpoint.source} does not read a residue as one known token, as "
                f"{self._family.name} models do; give its output with --track"
            )
        return tokens

    def _layer_values(self, chains: Sequence[list[int]], layers: list[int]) -> list[Array]:
        """Return each chain's (layers, tokens, width) values. Where memory runs out, take half as many."""
        import torch

        forward = self.load()
        values: list[Array] = []
        with (
            torch.inference_mode(),
            refusing_without_memory(self.device, f"running {self.checkpoint.source}", _SMALLER_MODEL),
        ):
            while rest := chains[len(values) :]:
                taken = rest[: max(self._most_tokens // len(rest[0]), 1)]
                try:
                    values += [one.numpy() for one in forward.values(list(map(torch.tensor, taken)), layers)]
                except RuntimeError as error:
                    if len(taken) == 1 or not is_out_of_memory(error):
                        raise
                    self._most_tokens = len(taken) // 2 * len(taken[0])
        return values


def _backend_for(checkpoint: Checkpoint, device: str) -> Backend:
    from ssp_encode.preparation.esm2_backend import Esm2Backend, is_esm2

    family = family_of(checkpoint.source, checkpoint.config)
    if device == "cpu" and is_esm2(checkpoint.config):
        return Esm2Backend(checkpoint)
    from ssp_encode.preparation.transformers_backend import TransformersBackend

    return TransformersBackend(checkpoint, family, device)


def _mixed(batches: Iterable[list[_Piece]]) -> list[list[_Piece]]:
    """Shuffle the batches, so that the speed so far foretells the rest. Long chains are the slowest.

    The first stays first, as it needs the most memory. Batches that share a sequence stay together.
    """
    runs: list[list[list[_Piece]]] = []
    for batch in batches:
        if batch[0].kept.start == 0:
            runs.append([])
        runs[-1].append(batch)
    rest = runs[1:]
    random.Random(0).shuffle(rest)
    return [batch for run in runs[:1] + rest for batch in run]


def _track_prefix(source: str, model_name: str) -> str:
    """Shorten a name such as facebook/esm2_t6_8M_UR50D to esm2_t6."""
    if usual := re.search(r"esm\w+?_t\d+", source.lower()):
        return usual[0]
    return full_prefix(model_name)


def full_prefix(model_name: str) -> str:
    """Make the start of a track's name from all of a model's name."""
    return re.sub(r"[^a-z0-9_]+", "_", model_name.rpartition("/")[2].lower())


def _layer_numbers(layers: str | Sequence[int], last: int) -> list[int]:
    named = {"all": range(last + 1), "last": [last]}
    numbers: set[int] = set()
    for item in layers.lower().replace(" ", "").split(",") if isinstance(layers, str) else listed(layers):
        if not (item in named or re.fullmatch(r"\d{1,9}", str(item))):
            raise UsageError(f"the layers are all, last, or numbers such as 0,3,6; not {item!r}")
        numbers.update(named.get(item) or [int(item)])
    if not numbers or max(numbers) > last:
        raise UsageError(f"this model has the layers 0 to {last}, and {sorted(numbers)} were asked for")
    return sorted(numbers)
