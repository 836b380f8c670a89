"""An encoder SPEC, ``NAME[:STAGE...]`` joined by ``+``, and the function that it stands for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode._util.wording import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import how_to_add_profiles
from ssp_encode.encoders.builtin import ALIASES, BUILTINS
from ssp_encode.encoders.stages import Stage
from ssp_encode.errors import DataError, UsageError

_SAMPLE_RESIDUES = 100_000
_SAMPLE_VALUES = 1 << 24


@dataclass(frozen=True)
class Part:
    """A built-in encoder or a track, and its stages."""

    source: str
    stages: tuple[Stage, ...]

    @property
    def track(self) -> str | None:
        return BUILTINS[self.source].track if self.source in BUILTINS else self.source

    def source_width(self, data: Dataset) -> int:
        return 20 if self.source in BUILTINS else int(data.tracks[self.source].values.shape[1])

    def raw(self, batch: Dataset) -> Array:
        values = BUILTINS[self.source].encode(batch) if self.source in BUILTINS else batch.track(self.source)
        if self.track and batch.tracks[self.track].values.dtype.kind == "f":
            _check_finite(values, batch, self.track)
        return values

    def fit(self, data: Dataset, seed: int) -> "Part":
        if not any(stage.learns for stage in self.stages):
            return self
        order = np.random.default_rng(seed).permutation(np.argsort(data.hashes, kind="stable"))
        most = min(_SAMPLE_RESIDUES, _SAMPLE_VALUES // self.source_width(data))
        count = np.searchsorted(np.cumsum(data.chains.lengths[order]), most) + 1
        sample = data.select(np.sort(order[:count]))
        values, stages = np.concatenate([self.raw(batch) for batch in sample.batches()], dtype=np.float64), []
        for stage in self.stages:
            stages.append(stage.fit(values))
            values = stages[-1](values)
        return replace(self, stages=tuple(stages))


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
            parts.append(Part(ALIASES.get(source, source), tuple(map(Stage.parse, stages))))
        return cls(tuple(parts))

    @property
    def name(self) -> str:
        return "+".join(":".join([part.source, *map(str, part.stages)]) for part in self.parts)

    @property
    def tracks(self) -> list[str]:
        return list(dict.fromkeys(part.track for part in self.parts if part.track))

    def check(self, data: Dataset) -> "Encoder":
        """Refuse an encoder that this data cannot feed."""
        for part in self.parts:
            if part.track and part.track not in data.tracks:
                if part.source in BUILTINS:
                    raise DataError(f"the encoder {part.source} needs {how_to_add_profiles(part.track)}")
                known = dict.fromkeys([*BUILTINS, *data.tracks])
                raise UsageError(f"unknown encoder {part.source!r}; choose from {some(known, 50)}")
        self.width(data)
        return self

    def width(self, data: Dataset) -> int:
        """Return the number of values a residue."""
        return sum(
            reduce(lambda n, stage: stage.width(n), part.stages, part.source_width(data))
            for part in self.parts
        )

    def fit(self, data: Dataset, seed: int) -> "Encoder":
        """Fit the stages that learn, on a sample of these chains."""
        return Encoder(tuple(part.fit(data, seed) for part in self.parts))

    def __call__(self, batch: Dataset) -> Array:
        values = [
            reduce(lambda given, stage: stage(given), part.stages, part.raw(batch)) for part in self.parts
        ]
        return values[0] if len(values) == 1 else np.hstack(values)

    def learnt(self) -> dict[str, Array]:
        """Return what the stages have learnt, by names such as ``0.1.mean``: part, stage and array."""
        return {
            f"{at}.{step}.{name}": values
            for at, part in enumerate(self.parts)
            for step, stage in enumerate(part.stages)
            for name, values in stage.learnt.items()
        }

    def restored(self, learnt: Mapping[str, Array]) -> "Encoder":
        """Undo `learnt`."""

        def own(prefix: str) -> dict[str, Array]:
            return {
                key.removeprefix(prefix): values for key, values in learnt.items() if key.startswith(prefix)
            }

        return Encoder(
            tuple(
                replace(
                    part,
                    stages=tuple(
                        replace(stage, learnt=own(f"{at}.{step}.")) for step, stage in enumerate(part.stages)
                    ),
                )
                for at, part in enumerate(self.parts)
            )
        )


def _check_finite(values: Array, batch: Dataset, track: str) -> None:
    """Tracks are checked on their way in, but other programs can write a store too."""
    half = values.dtype == np.float16  # NumPy is slow on these; all exponent bits are set in NaN and infinity
    if (values.view(np.uint16) & 0x7FFF).max() >= 0x7C00 if half else not np.isfinite(values).all():
        chain = np.searchsorted(
            np.cumsum(batch.chains.lengths), np.isfinite(values).all(axis=1).argmin(), "right"
        )
        raise DataError(f"chain {batch.chains.ids[chain]}: the track {track} holds NaN or infinity")
