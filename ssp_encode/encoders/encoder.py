"""An encoder SPEC, ``NAME[:STAGE...]`` joined by ``+``, and the function that it stands for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode._util.wording import some
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import how_to_add_profiles
from ssp_encode.encoders.builtin import ALIASES, BUILTINS
from ssp_encode.encoders.stages import Stage, parse_stage
from ssp_encode.errors import DataError, UsageError

_SAMPLE_RESIDUES = 100_000
_SAMPLE_VALUES = 1 << 24


@dataclass(frozen=True)
class Part:
    """A built-in encoder or a track, and its stages."""

    source: str
    stages: tuple[Stage, ...]

    @property
    def name(self) -> str:
        return ":".join([self.source, *map(str, self.stages)])

    @property
    def track(self) -> str | None:
        """The track that it reads, if any."""
        return BUILTINS[self.source].track if self.source in BUILTINS else self.source

    @property
    def learns(self) -> bool:
        return any(stage.learns for stage in self.stages)

    def source_width(self, data: Dataset) -> int:
        """Return the number of values per residue before the stages."""
        return len(AMINO_ACIDS) if self.source in BUILTINS else data.tracks[self.source].width

    def width(self, data: Dataset) -> int:
        """Return the number of values per residue after the stages."""
        width = self.source_width(data)
        for stage in self.stages:
            width = stage.width(width)
        return width

    def column_names(self, data: Dataset) -> list[str]:
        """Name the values by their amino acids where they still have one each, and otherwise by number."""
        by_amino_acid = self.source in BUILTINS and not self.learns
        columns = AMINO_ACIDS if by_amino_acid else range(self.width(data))
        return [f"{self.name}_{column}" for column in columns]

    def fit(self, data: Dataset, seed: int) -> "Part":
        """Fit the stages, each on what those before it make of a sample of the chains."""
        if not self.learns:
            return self
        batches = self._sample(data, seed).batches()
        values = np.concatenate([self._source_values(batch) for batch in batches], dtype=np.float64)
        fitted = []
        for stage in self.stages:
            fitted.append(stage.fit(values))
            values = fitted[-1](values)
        return replace(self, stages=tuple(fitted))

    def __call__(self, batch: Dataset) -> Array:
        values = self._source_values(batch)
        for stage in self.stages:
            values = stage(values)
        return values

    def _source_values(self, batch: Dataset) -> Array:
        values = BUILTINS[self.source].encode(batch) if self.source in BUILTINS else batch.track(self.source)
        if self.track and batch.tracks[self.track].values.dtype.kind == "f":
            _check_finite(values, batch, self.track)
        return values

    def _sample(self, data: Dataset, seed: int) -> Dataset:
        """Draw whole chains by their sequences, so that the order of the files does not matter."""
        shuffled = np.random.default_rng(seed).permutation(np.argsort(data.hashes, kind="stable"))
        residues = min(_SAMPLE_RESIDUES, _SAMPLE_VALUES // self.source_width(data))
        count = np.searchsorted(np.cumsum(data.chains.lengths[shuffled]), residues) + 1
        return data.select(np.sort(shuffled[:count]))


@dataclass(frozen=True)
class Encoder:
    """Maps a batch of chains to a matrix with a row per residue. It knows nothing of windows."""

    parts: tuple[Part, ...]

    @classmethod
    def parse(cls, spec: str) -> "Encoder":
        """Read a SPEC.

        >>> Encoder.parse("PSSM:logistic + onehot").name
        'pssm:logistic+psoh'
        """
        parts = []
        for text in spec.lower().split("+"):
            source, *stages = (word.strip() for word in text.split(":"))
            if not source:
                raise UsageError(f"the encoder {spec!r} lacks a name; write it like pssm:logistic+psoh")
            parts.append(Part(ALIASES.get(source, source), tuple(map(parse_stage, stages))))
        return cls(tuple(parts))

    @property
    def name(self) -> str:
        """The SPEC, with aliases resolved."""
        return "+".join(part.name for part in self.parts)

    @property
    def tracks(self) -> list[str]:
        return list(dict.fromkeys(part.track for part in self.parts if part.track))

    def check(self, data: Dataset) -> "Encoder":
        """Refuse an encoder that this data cannot feed."""
        for part in self.parts:
            if part.track is None or part.track in data.tracks:
                continue
            if part.source in BUILTINS:
                raise DataError(f"the encoder {part.source} needs {how_to_add_profiles(part.track)}")
            known = dict.fromkeys([*BUILTINS, *data.tracks])
            raise UsageError(f"unknown encoder {part.source!r}; choose from {some(known, 50)}")
        self.width(data)  # each stage checks what it is given
        return self

    def width(self, data: Dataset) -> int:
        """Return the number of values per residue."""
        return sum(part.width(data) for part in self.parts)

    def fit(self, data: Dataset, seed: int) -> "Encoder":
        """Fit the stages that learn, on a sample of these chains."""
        return Encoder(tuple(part.fit(data, seed) for part in self.parts))

    def __call__(self, batch: Dataset) -> Array:
        values = [part(batch) for part in self.parts]
        return values[0] if len(values) == 1 else np.hstack(values)

    def learnt(self) -> dict[str, Array]:
        """Return what the stages have learnt, by names such as ``0.1.mean``: part, stage and array."""
        return {
            f"{part_number}.{stage_number}.{name}": values
            for part_number, part in enumerate(self.parts)
            for stage_number, stage in enumerate(part.stages)
            for name, values in stage.learnt.items()
        }

    def restored(self, learnt: Mapping[str, Array]) -> "Encoder":
        """Give the stages back what `learnt` returned."""
        parts = []
        for part_number, part in enumerate(self.parts):
            stages = [
                replace(stage, learnt=under_prefix(learnt, f"{part_number}.{stage_number}."))
                for stage_number, stage in enumerate(part.stages)
            ]
            parts.append(replace(part, stages=tuple(stages)))
        return Encoder(tuple(parts))


def under_prefix(arrays: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    """Return the arrays whose names start so, by the rest of their names."""
    return {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}


def tracks_of(encoders: Iterable[Encoder]) -> list[str]:
    """List the tracks that any of these encoders reads."""
    return list(dict.fromkeys(track for encoder in encoders for track in encoder.tracks))


def _check_finite(values: Array, batch: Dataset, track: str) -> None:
    """Tracks are checked on their way in, but other programs can write a store too."""
    if values.dtype == np.float16:  # NumPy is slow on these; NaN and infinity have all exponent bits set
        finite = (values.view(np.uint16) & 0x7FFF).max() < 0x7C00
    else:
        finite = np.isfinite(values).all()
    if not finite:
        chain = batch.chain_of_rows()[np.isfinite(values).all(axis=1).argmin()]
        raise DataError(f"chain {batch.chains.ids[chain]}: the track {track} holds NaN or infinity")
