"""The candidates of a ranking: which encoders are scored, at which windows, and against which baseline."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ssp_encode import limits
from ssp_encode._util.messages import note, some
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.choosing import EncodersArgument, choose_encoders
from ssp_encode.encoders.encoder import Encoder, Part, tracks_of
from ssp_encode.encoders.windows import check_windows
from ssp_encode.errors import UsageError
from ssp_encode.ranking.channels import WIDE
from ssp_encode.ranking.screen_data import Grid

WINDOWS = (1, 5, 9, 13, 17, 21)
WIDE_WINDOWS = (1, 3, 5)
_MANY_SETTINGS = 20
_MANY_FEATURES = 2_500
_BYTES_PER_PAIR = 120  # of features: the five folds' moments, their sums and their factors


@dataclass(frozen=True)
class Candidates:
    """The settings that a ranking scores."""

    data: Dataset  # with a track for each function and each scale among the encoders
    grid: Grid
    baseline: frozenset[Encoder] = frozenset()  # its settings; the one with the best forecast will count

    @classmethod
    def of(
        cls,
        data: Dataset,
        encoders: EncodersArgument,
        windows: Iterable[int] | None,
        baseline: str | None = None,
        language_models: Sequence[PathLike] = (),
        device: str = "auto",
    ) -> "Candidates":
        """Read what the user has asked for. A baseline that lies outside the grid joins it."""
        given = None if windows is None else check_windows(windows)
        data, grid = _grid(*choose_encoders(data, encoders, device, language_models), given)
        if baseline is None:
            return cls(data, grid)
        data, own = _grid(*choose_encoders(data, baseline, device), given)
        if len(own) > 1:
            raise UsageError(f"the baseline must be one encoder, and {baseline!r} names {len(own)}")
        is_inside = _settings(own) <= _settings(grid)
        return cls(data, grid if is_inside else {**grid, **own}, _settings(own))

    @property
    def tracks(self) -> list[str]:
        return tracks_of(self.grid)


def _settings(grid: Grid) -> frozenset[Encoder]:
    return frozenset(encoder.at(window) for encoder, windows in grid.items() for window in windows)


def _grid(data: Dataset, chosen: Sequence[Encoder], given: Sequence[int] | None) -> tuple[Dataset, Grid]:
    """Give each encoder its windows, leaving out the settings that have too many features."""
    grid: dict[Encoder, list[int]] = {}
    too_large = []
    for encoder in chosen:
        for window in _windows_of(encoder, data, given):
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
    _note_cost(data, grid)
    return data, grid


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
