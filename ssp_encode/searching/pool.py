"""The parts that a search may use, and the forms that each may take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ssp_encode import limits
from ssp_encode._util.messages import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.builtin import BUILTINS
from ssp_encode.encoders.choosing import Wanted, choose_encoders
from ssp_encode.encoders.encoder import Part
from ssp_encode.encoders.stages import Stage, parse_stage
from ssp_encode.encoders.windows import check_windows
from ssp_encode.errors import UsageError
from ssp_encode.ranking.candidates import WIDE_WINDOWS, WINDOWS, is_wide_part

_FIRST_WINDOW = 13  # of a narrow track; a wide one starts at its narrowest
_NARROW_STAGES = ("sqrt", "logistic")
_WIDE_STAGES = ("pca=64", "pca=32")


@dataclass(frozen=True)
class Ingredient:
    """A built-in encoder or a track. Stages or a window that the user gave it are its only ones."""

    source: str
    stages: tuple[tuple[Stage, ...], ...]
    windows: tuple[int, ...]
    first_forms: tuple[Part, ...]  # in which it is tried as a new part

    @classmethod
    def of(cls, part: Part, data: Dataset, windows: Sequence[int] | None) -> "Ingredient":
        is_wide = is_wide_part(part, data)
        ladder = (part.window,) if part.window else tuple(windows or (WIDE_WINDOWS if is_wide else WINDOWS))
        is_profile_or_track = part.track is not None  # stages add nothing to a table of the amino acids
        stages = [part.stages]
        if is_profile_or_track and not part.stages:
            stages += [(parse_stage(name),) for name in (_WIDE_STAGES if is_wide else _NARROW_STAGES)]
        first_window = ladder[0] if is_wide else min(ladder, key=lambda window: abs(window - _FIRST_WINDOW))
        forms = [Part(part.source, own, first_window) for own in stages]
        forms = [form for form in forms if form.width(data) * first_window <= limits.FEATURES]
        return cls(part.source, tuple(stages), ladder, tuple(forms[: 1 if is_wide else 2]))

    def variants(self, part: Part) -> list[Part]:
        """List the forms that differ from this one in their stages, or by one step in their window."""
        place = self.windows.index(part.window)
        near_windows = self.windows[max(place - 1, 0) : place + 2]
        forms = [*(replace(part, stages=stages) for stages in self.stages), *map(part.at, near_windows)]
        return [form for form in forms if form != part]


def gather_pool(
    data: Dataset, encoders: Wanted, windows: Iterable[int] | None
) -> tuple[Dataset, list[Ingredient]]:
    """By default, take the built-in encoders and every track that most chains have."""
    given = None if windows is None else check_windows(windows)
    common = [name for name, track in data.tracks.items() if 2 * np.count_nonzero(track.status) >= len(data)]
    named = dict.fromkeys([*data.given, *(name for name in common if name not in BUILTINS)])
    data, chosen = choose_encoders(replace(data, given=tuple(named)), encoders)
    parts = sorted({part for encoder in chosen for part in encoder.parts}, key=lambda part: part.name)
    pool = [Ingredient.of(part, data, given) for part in parts]
    if too_large := [
        part.name for part, ingredient in zip(parts, pool, strict=True) if not ingredient.first_forms
    ]:
        raise UsageError(
            f"{some(too_large)} is above the limit of {limits.FEATURES:,} features; "
            "a stage such as :pca=64 brings it down"
        )
    return data, pool
