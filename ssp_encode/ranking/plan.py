"""The grid of a ranking: which encoders are scored, and at which windows."""

from collections.abc import Iterable, Sequence

from ssp_encode import limits
from ssp_encode._util.messages import note
from ssp_encode._util.wording import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.choosing import Wanted, choose_encoders
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import check_windows
from ssp_encode.errors import UsageError

_WINDOWS = (1, 5, 9, 13, 17, 21)
_WIDE_WINDOWS = (1, 3, 5)
_WIDE = 100  # values a residue


def plan(
    data: Dataset, encoders: Wanted, windows: Iterable[int] | None
) -> tuple[Dataset, dict[Encoder, Sequence[int]]]:
    """Give each encoder its windows, leaving out pairs with too many features."""
    given = None if windows is None else check_windows(windows)
    data, chosen = choose_encoders(data, encoders)
    grid: dict[Encoder, Sequence[int]] = {}
    large = []
    for encoder in chosen:
        wide, width = max(part.source_width(data) for part in encoder.parts) > _WIDE, encoder.width(data)
        own = given or (_WIDE_WINDOWS if wide else _WINDOWS)
        large += [f"{encoder.name} at window {w} ({w * width:,})" for w in own if w * width > limits.FEATURES]
        if kept := [window for window in own if window * width <= limits.FEATURES]:
            grid[encoder] = kept
    if large:
        message = (
            f"the limit of {limits.FEATURES:,} features: {some(large, 3)}; "
            "a stage such as :pca=64 brings it down"
        )
        if not grid:
            raise UsageError(f"every setting is above {message}")
        note(f"left out what is above {message}")
    return data, grid
