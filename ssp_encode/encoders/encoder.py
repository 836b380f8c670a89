"""An encoder SPEC, ``NAME[:STAGE...][@W]`` joined by ``+``, and the function that it stands for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Protocol

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import note, some
from ssp_encode._util.threads import thread_map
from ssp_encode.choices import NAMED_MODELS
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import rows_in_order, shuffled_chains, standard_order
from ssp_encode.dataset.origin import BUILT_IN_ENCODER, Origin, how_to_add_profiles
from ssp_encode.dataset.pooling import is_pooling, pooled
from ssp_encode.dataset.tracks import Track
from ssp_encode.encoders.builtin import ALIASES, BUILTINS
from ssp_encode.encoders.scales import with_scales
from ssp_encode.encoders.stages import Stage, parse_stage
from ssp_encode.encoders.windows import Band, Setting, check_windows
from ssp_encode.errors import DataError, UsageError
from ssp_encode.metrics.float16 import as_double, widened
from ssp_encode.preparation.on_demand import (
    held_tracks,
    is_named_layer,
    is_planned,
    with_made_tracks,
    with_planned_layers,
)

_SAMPLE_RESIDUES = 100_000
_SAMPLE_VALUES = 1 << 24


class _HasWidth(Protocol):
    @property
    def width(self) -> int: ...


class HasTracks(Protocol):
    """What tells the widths of tracks: a data set, or a model's record."""

    @property
    def tracks(self) -> Mapping[str, _HasWidth]: ...


@dataclass(frozen=True)
class Part:
    """A built-in encoder or a track, its stages, and perhaps a window of its own."""

    source: str
    stages: tuple[Stage, ...] = ()
    window: int | None = None
    is_preloaded: bool = field(default=False, compare=False)  # a track of its name holds its values

    @classmethod
    def parse(cls, text: str) -> "Part":
        steps, at_sign, window = (piece.strip() for piece in text.partition("@"))
        source, *stages = (word.strip() for word in steps.split(":"))
        if at_sign and not re.fullmatch(r"[0-9]{1,9}", window):
            raise UsageError(
                f"in {text.strip()!r}, @ must come last, with a window; write it like pssm:logistic@15"
            )
        own_window = check_windows([int(window)])[0] if at_sign else None
        source = ALIASES.get(source, source)
        if pooled := [place for place, stage in enumerate(stages, 1) if is_pooling(stage)]:
            if len(pooled) > 1 or any(parse_stage(stage).learns for stage in stages[: pooled[0] - 1]):
                raise UsageError(f"in {text.strip()!r}, pool once, and before any stage that learns")
            source = ":".join([source, *stages[: pooled[0]]])
            stages = stages[pooled[0] :]
        return cls(source, tuple(map(parse_stage, stages)), own_window)

    @property
    def is_pooled(self) -> bool:
        """Whether its source is a track of pooled values, which is named like ``pssm:logistic:mean``."""
        return ":" in self.source

    def pooled_by(self, pooling: str) -> "Part":
        """Put a pooling before the first stage that learns, or else last."""
        steps = [self.source, *map(str, self.stages)]
        steps.insert(next((at for at, one in enumerate(self.stages, 1) if one.learns), len(steps)), pooling)
        return Part.parse(":".join(steps))

    def with_pooled_track(self, data: Dataset, device: str) -> Dataset:
        """Add the track that the part reads. That of a language model's layer is only planned."""
        steps, _, pooling = self.source.rpartition(":")
        part = Part.parse(steps)
        data = Encoder((part,)).supplied(data, device)
        given = data.tracks[part.track] if part.track else None
        origin = replace(given.origin if given else Origin(BUILT_IN_ENCODER), pooling=pooling)
        if given and (given.is_pooled or is_planned(data, part.source)):
            if part.stages or given.origin.pooling not in (None, pooling):
                raise UsageError(f"{self.source} needs {part.source} for each residue, which is not kept")
            track = replace(given, origin=origin)
        else:
            rows = [
                pooled(values[span], pooling)
                for batch in data.batches(part.width(data))
                for values in [part(batch)]
                for span in batch.spans()
            ]
            status = given.status if given else (data.hashes != 0).astype(np.uint8)
            track = Track(np.array(rows, np.float32), status, origin)
        return replace(data, tracks={**data.tracks, self.source: track})

    @property
    def name(self) -> str:
        steps = ":".join([self.source, *map(str, self.stages)])
        return steps if self.window is None else f"{steps}@{self.window}"

    def at(self, window: int | None) -> "Part":
        """Give the part this window, or take its own away."""
        return replace(self, window=window)

    @property
    def track(self) -> str | None:
        """The track that it reads, if any."""
        if self.is_preloaded:
            return self.at(None).name
        return BUILTINS[self.source].track if self.source in BUILTINS else self.source

    @property
    def learns(self) -> bool:
        return any(stage.learns for stage in self.stages)

    def source_width(self, data: HasTracks) -> int:
        """Return the number of values per residue before the stages."""
        return len(AMINO_ACIDS) if self.source in BUILTINS else data.tracks[self.source].width

    def width(self, data: HasTracks) -> int:
        """Return the number of values per residue after the stages."""
        width = self.source_width(data)
        for stage in self.stages:
            width = stage.width(width)
        return width

    def check_widths(self, data: HasTracks) -> None:
        """Refuse a stage that cannot take what it is given, or would have too much to learn."""
        width = self.source_width(data)
        for stage in self.stages:
            given = width
            width = stage.width(given)
            if stage.learns and max(given, width) > limits.MIXED_COLUMNS:
                raise UsageError(
                    f"{self.name}: {stage} would mix {max(given, width):,} values per residue, and the limit "
                    f"is {limits.MIXED_COLUMNS:,}; give a narrower track"
                )

    def column_names(self, data: Dataset) -> list[str]:
        """Name the values by their amino acids or properties, unless a stage has mixed them."""
        names = AMINO_ACIDS if self.source in BUILTINS else data.tracks[self.source].origin.columns
        columns = range(self.width(data)) if self.learns or not names else names
        return [f"{self.at(None).name}_{column}" for column in columns]

    def fit(self, data: Dataset, seed: int) -> "Part":
        """Fit the stages, each on what those before it make of a sample of the chains."""
        if not self.learns:
            return self
        sample = with_made_tracks(self._sample(data, seed), filter(None, [self.track]))
        values = np.concatenate([self._source_values(batch) for batch in sample.batches()])
        values = as_double(values[rows_in_order(sample, standard_order(sample))])
        fitted = [self.stages[0].fit(values)]
        for stage in self.stages[1:]:
            values = fitted[-1](values)
            fitted.append(stage.fit(values))
        return replace(self, stages=tuple(fitted))

    def __call__(self, batch: Dataset) -> Array:
        if self.learns and self.at(None).name in batch.tracks:  # preloaded; no other track has such a name
            return batch.track(self.at(None).name)
        values = self._source_values(batch)
        if self.stages and values.dtype == np.float16:
            values = widened(values)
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
        shuffled = shuffled_chains(data, seed)
        residues = min(_SAMPLE_RESIDUES, _SAMPLE_VALUES // self.source_width(data))
        count = np.searchsorted(np.cumsum(data.chains.lengths[shuffled]), residues) + 1
        return data.select(np.sort(shuffled[:count]))


@dataclass(frozen=True)
class Encoder:
    """Maps a batch of chains to a matrix with a row per residue.

    The map knows nothing of windows. Where a method takes a ``window``, that is for the parts without one.
    """

    parts: tuple[Part, ...]

    @classmethod
    def parse(cls, spec: str) -> "Encoder":
        """Read a SPEC.

        >>> Encoder.parse("PSSM:logistic@15 + onehot").name
        'pssm:logistic@15+psoh'
        """
        if not isinstance(spec, str):
            raise UsageError(f"a SPEC is a text such as pssm:logistic+psoh, not a {type(spec).__name__}")
        parts = tuple(map(Part.parse, spec.lower().split("+")))
        if not all(part.source for part in parts):
            raise UsageError(f"the encoder {spec!r} lacks a name; write it like pssm:logistic+psoh")
        return cls(parts)

    @property
    def name(self) -> str:
        """The SPEC, with aliases resolved."""
        return "+".join(part.name for part in self.parts)

    @property
    def tracks(self) -> list[str]:
        return list(dict.fromkeys(part.track for part in self.parts if part.track))

    def supplied(self, data: Dataset, device: str = "auto") -> Dataset:
        """Add the scales that are named, and plan the layers. Refuse data that cannot feed the encoder."""
        for part in self.parts:
            if part.is_pooled and part.source not in data.tracks:
                data = part.with_pooled_track(data, device)
        data = with_planned_layers(with_scales(data, self.tracks), self.tracks, device)
        for part in self.parts:
            if part.track is None or part.track in data.tracks:
                continue
            if part.source in BUILTINS:
                raise DataError(f"the encoder {part.source} needs {how_to_add_profiles(part.track)}")
            known = dict.fromkeys(
                [
                    *ALIASES,
                    *BUILTINS,
                    *NAMED_MODELS,
                    *held_tracks(data),
                    "atchley",
                    "kidera",
                    "aaindex.ACCESSION",
                ]
            )
            raise UsageError(f"unknown encoder {part.source!r}; choose from {some(known, 50)}")
        for part in self.parts:
            part.check_widths(data)
        return data

    @property
    def learns(self) -> bool:
        return any(part.learns for part in self.parts)

    def width(self, data: HasTracks) -> int:
        """Return the number of values per residue."""
        return sum(part.width(data) for part in self.parts)

    def exact_dtype(self, data: Dataset) -> type[np.floating]:
        """Return half precision for a language model's layers as they are, and otherwise single precision."""
        is_half = all(
            part.source not in BUILTINS
            and not part.stages
            and data.tracks[part.source].values.dtype == np.float16
            for part in self.parts
        )
        return np.float16 if is_half else np.float32

    @property
    def fixed_window(self) -> int | None:
        """The widest window, if every part has one of its own; None if a window must be given."""
        windows = [part.window or 0 for part in self.parts]
        return max(windows) if all(windows) else None

    def at(self, window: int) -> "Encoder":
        """Give every part a window of its own."""
        return Encoder(tuple(part.at(part.window or window) for part in self.parts))

    def without_windows(self) -> "Encoder":
        return Encoder(tuple(part.at(None) for part in self.parts))

    def setting(self, window: int) -> Setting:
        """Name the setting by its SPEC and its widest window, a pair from which it can be built again.

        >>> mixed = Encoder.parse("pssm@15+psoh")
        >>> tuple(mixed.setting(21)), tuple(mixed.setting(5))
        (('pssm@15+psoh', 21), ('pssm@15+psoh@5', 15))
        """
        fixed = self.at(window)
        widest = fixed.fixed_window or window
        return Setting(self.name if widest == window else fixed.name, widest)

    def bands(self, data: HasTracks, window: int) -> list[Band]:
        """Cut the columns wherever the window changes."""
        bands = []
        start = 0
        for own_window, parts in groupby(self.parts, lambda part: part.window or window):
            stop = start + sum(part.width(data) for part in parts)
            bands.append(Band(slice(start, stop), own_window))
            start = stop
        return bands

    def features(self, data: HasTracks, window: int) -> int:
        """Return the number of values in one residue's window."""
        return sum(band.features for band in self.bands(data, window))

    def feature_names(self, data: Dataset, window: int) -> list[str]:
        """Name the values of a window like ``pssm_A@-8``: the part, its column, and the offset."""
        columns = [name for part in self.parts for name in part.column_names(data)]
        return [
            f"{column}@{offset:+d}"
            for band in self.bands(data, window)
            for offset in range(-(band.window // 2), band.window // 2 + 1)
            for column in columns[band.columns]
        ]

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


def single_setting(spec: str, window: int | None) -> tuple[Encoder, int]:
    """Read the SPEC and the window of a command that takes one setting, as `Encoder.setting` names them."""
    encoder = Encoder.parse(spec)
    if window is not None:
        (window,) = check_windows([window])
    if encoder.fixed_window is not None:
        if window not in (None, encoder.fixed_window):
            note(f"every part of {encoder.name} has a window of its own, so window {window} is not used")
        return encoder, encoder.fixed_window
    if window is None and all(part.window or is_named_layer(part.source) for part in encoder.parts):
        window = 1  # a language model's values hold their context already
    if window is None:
        example = encoder.at(13).name
        raise UsageError(f"{encoder.name} needs a window: give --window, or write it like {example}")
    setting = encoder.setting(window)
    return Encoder.parse(setting.encoder), setting.window


def fit_together(encoders: Iterable[Encoder], data: Dataset, seed: int, threads: int | None) -> list[Encoder]:
    """Fit several encoders, and a part that they share only once."""
    encoders = list(encoders)
    parts = list(dict.fromkeys(part.at(None) for encoder in encoders for part in encoder.parts))
    fitted = dict(zip(parts, thread_map(lambda part: part.fit(data, seed), parts, threads), strict=True))
    return [
        Encoder(tuple(fitted[part.at(None)].at(part.window) for part in encoder.parts))
        for encoder in encoders
    ]


def under_prefix(arrays: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    """Return the arrays whose names start so, by the rest of their names."""
    return {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}


def tracks_of(encoders: Iterable[Encoder]) -> list[str]:
    """List the tracks that any of these encoders reads."""
    return list(dict.fromkeys(track for encoder in encoders for track in encoder.tracks))


def _check_finite(values: Array, batch: Dataset, track: str) -> None:
    """Tracks are checked on their way in, but other programs can write a store too."""
    if values.dtype == np.float16:
        # NumPy is slow on these. Of either sign, infinity and NaN have the highest bit patterns.
        finite = values.view(np.int16).max() < 0x7C00 and values.view(np.uint16).max() < 0xFC00
    else:
        finite = np.isfinite(values).all()
    if not finite:
        chain = batch.chain_of_rows()[np.isfinite(values).all(axis=1).argmin()]
        raise DataError(f"chain {batch.chains.ids[chain]}: the track {track} holds NaN or infinity")
