"""The grid of a ranking: which encoders are scored, and at which windows."""

from collections.abc import Iterable, Sequence

from ssp_encode import limits
from ssp_encode._util.messages import note
from ssp_encode._util.wording import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.choosing import Wanted, choose_encoders
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.setting import Setting
from ssp_encode.encoders.windows import check_windows
from ssp_encode.errors import UsageError
from ssp_encode.ranking.study import Grid

_WINDOWS = (1, 5, 9, 13, 17, 21)
_WIDE_WINDOWS = (1, 3, 5)
_WIDE = 100  # values per residue


def plan(data: Dataset, encoders: Wanted, windows: Iterable[int] | None) -> tuple[Dataset, Grid]:
    """Give each encoder its windows, leaving out the settings that have too many features.

    The data that is returned has a track for each function among the encoders.
    """
    given = None if windows is None else check_windows(windows)
    data, chosen = choose_encoders(data, encoders)
    grid: dict[Encoder, list[int]] = {}
    too_large = []
    for encoder in chosen:
        for window in given or _default_windows(encoder, data):
            features = window * encoder.width(data)
            if features <= limits.FEATURES:
                grid.setdefault(encoder, []).append(window)
            else:
                too_large.append(f"{Setting(encoder.name, window)} ({features:,})")
    if too_large:
        limit = (
            f"the limit of {limits.FEATURES:,} features: {some(too_large, 3)}; "
            "a stage such as :pca=64 brings it down"
        )
        if not grid:
            raise UsageError(f"every setting is above {limit}")
        note(f"left out what is above {limit}")
    return data, grid


def _default_windows(encoder: Encoder, data: Dataset) -> Sequence[int]:
    """A language model's values hold their context already, so wide tracks get narrow windows."""
    is_wide = any(part.source_width(data) > _WIDE for part in encoder.parts)
    return _WIDE_WINDOWS if is_wide else _WINDOWS
