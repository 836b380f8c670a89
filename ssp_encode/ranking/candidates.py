"""The candidates of a ranking: which encoders are scored, at which windows, and against which baseline."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from ssp_encode import limits
from ssp_encode._util.messages import note, some
from ssp_encode._util.types import PathLike
from ssp_encode.choices import NamedModel
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.pooling import COMPARED_POOLINGS
from ssp_encode.encoders.choosing import EncodersArgument, choose_encoders, whole_models
from ssp_encode.encoders.encoder import Encoder, Part, tracks_of
from ssp_encode.encoders.windows import check_windows, no_window
from ssp_encode.errors import UsageError
from ssp_encode.preparation.language_models import LanguageModel
from ssp_encode.preparation.on_demand import open_named_model, planned_models
from ssp_encode.ranking.channels import WIDE
from ssp_encode.ranking.screen_data import Grid

WINDOWS = (1, 5, 9, 13, 17, 21)
WIDE_WINDOWS = (1, 3, 5)
_SAMPLE_WINDOWS = (1,)  # of a model that is compared on a sample, which is too small to tell them apart
_MANY_SETTINGS = 20
_MANY_FEATURES = 2_500
_BYTES_PER_PAIR = 120  # of features: the five folds' moments, their sums and their factors


@dataclass(frozen=True)
class Candidates:
    """The settings that a ranking scores."""

    data: Dataset  # with a track for each function, scale and layer among the encoders
    grid: Grid
    baseline: frozenset[Encoder] = frozenset()  # its settings; the one with the best forecast will count
    models: Sequence[LanguageModel] = ()  # those that are compared on a sample, the smallest first
    scored_before: int = 0  # the settings of earlier steps, from which these were picked

    @classmethod
    def of(
        cls,
        data: Dataset,
        encoders: EncodersArgument,
        windows: Iterable[int] | None,
        baseline: str | None = None,
        *,
        language_models: Sequence[PathLike] = (),
        device: str = "auto",
        compares_models: bool = False,
    ) -> "Candidates":
        """Read what the user has asked for. A baseline that lies outside the grid joins it."""
        given = None if windows is None else check_windows(windows)
        if data.target().per_protein:
            given = no_window(given)
        data, chosen = choose_encoders(data, encoders, device, language_models, poolings=COMPARED_POOLINGS)
        data, bases = (data, []) if baseline is None else choose_encoders(data, baseline, device)
        if len(bases) > 1:
            raise UsageError(f"the baseline must be one encoder, and {baseline!r} names {len(bases)}")
        models = models_of(data, [*chosen, *bases], whole_models(data, encoders)) if compares_models else []
        grid = _grid(data, chosen, given, models)
        if not models:
            _note_cost(data, grid)
        own = _grid(data, bases, given, models) if bases else {}
        is_inside = _settings(own) <= _settings(grid)
        return cls(data, grid if is_inside else {**grid, **own}, _settings(own), models)

    @property
    def tracks(self) -> list[str]:
        return tracks_of(self.grid)

    @property
    def width(self) -> int:
        """The most values per residue that an encoder has."""
        return max(encoder.width(self.data) for encoder in self.grid)

    def keeping(self, encoders: Collection[Encoder]) -> "Candidates":
        """Keep these encoders of the grid, and the baseline's."""
        grid = {
            encoder: windows
            for encoder, windows in self.grid.items()
            if encoder in encoders or self.baseline & _settings({encoder: windows})
        }
        return replace(self, grid=grid, scored_before=self.scored_before + len(_settings(self.grid)))


def models_of(
    data: Dataset, encoders: Iterable[Encoder], named: Iterable[NamedModel] = ()
) -> list[LanguageModel]:
    """List the models whose layers are planned or that are named as a whole, the smallest first."""
    planned = planned_models(data, tracks_of(encoders))
    models = {model.prefix: model.at_all_layers() for model in planned}
    models |= {one.prefix: open_named_model(data, one, "auto") for one in named if one.prefix not in models}
    return sorted(models.values(), key=lambda model: (model.size, model.prefix))


def models_read(encoder: Encoder, models: Iterable[LanguageModel]) -> tuple[LanguageModel, ...]:
    """List those of these models that an encoder reads a layer of."""
    return tuple(model for model in models if layers_read(encoder, model))


def layers_read(encoder: Encoder, model: LanguageModel) -> list[int]:
    """List the layers of a model that an encoder reads, pooled or not."""
    read = {track.partition(":")[0] for track in encoder.tracks}
    return [layer for layer, track in zip(model.layers, model.tracks, strict=True) if track in read]


def _settings(grid: Grid) -> frozenset[Encoder]:
    return frozenset(encoder.at(window) for encoder, windows in grid.items() for window in windows)


def _grid(
    data: Dataset, chosen: Sequence[Encoder], given: Sequence[int] | None, models: Sequence[LanguageModel]
) -> Grid:
    """Give each encoder its windows, leaving out the settings that have too many features."""
    grid: dict[Encoder, list[int]] = {}
    too_large = []
    for encoder in chosen:
        default = _SAMPLE_WINDOWS if models_read(encoder, models) else None
        for window in _windows_of(encoder, data, given or default):
            features = encoder.features(data, window)
            if features <= limits.FEATURES:
                grid.setdefault(encoder, []).append(window)
            else:
                too_large.append(f"{encoder.setting(window)} ({features:,})")
    if too_large:
        limit = (
            f"the limit of {limits.FEATURES:,} features: {some(too_large, 3)}; "
            "a stage such as :pca=64 brings it down"
        )
        if not grid:
            raise UsageError(f"every setting is above {limit}")
        note(f"left out what is above {limit}")
    return grid


def _note_cost(data: Dataset, grid: Grid) -> None:
    """Warn of a grid whose linear fits, which grow with the cube of the features, take long on any data."""
    features = [encoder.features(data, window) for encoder, windows in grid.items() for window in windows]
    if len(features) >= _MANY_SETTINGS and max(features) >= _MANY_FEATURES:
        gigabytes = _BYTES_PER_PAIR * max(features) ** 2 / 1e9
        note(
            f"{len(features):,} settings of up to {max(features):,} features may take minutes and about "
            f"{gigabytes:.1f} GB; fewer or narrower windows cost far less"
        )


def _windows_of(encoder: Encoder, data: Dataset, given: Sequence[int] | None) -> Sequence[int]:
    """A language model's values hold their context already, so by default wide tracks get narrow windows."""
    if encoder.fixed_window is not None:
        return [encoder.fixed_window]
    is_wide = any(is_wide_part(part, data) for part in encoder.parts if part.window is None)
    return given or (WIDE_WINDOWS if is_wide else WINDOWS)


def is_wide_part(part: Part, data: Dataset) -> bool:
    return part.source_width(data) > WIDE
