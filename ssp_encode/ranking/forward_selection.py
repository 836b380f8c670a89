"""Forward selection with a backward pass, among the parts that a search may use.

Every comparison is of two probes on the same held-out chains.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from ssp_encode import limits
from ssp_encode._util.messages import inform, some
from ssp_encode._util.types import Json, PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.choosing import EncodersArgument, choose_encoders
from ssp_encode.encoders.encoder import Encoder, Part, fit_together
from ssp_encode.encoders.stages import Stage, parse_stage
from ssp_encode.encoders.windows import check_windows
from ssp_encode.encoders.wording import encoder_title
from ssp_encode.errors import UsageError
from ssp_encode.evaluation.wording import score_text
from ssp_encode.ranking.candidates import WIDE_WINDOWS, WINDOWS, is_wide_part
from ssp_encode.ranking.probe import MARGIN, Prober
from ssp_encode.ranking.setting_scores import forecast_dict, gain_dict
from ssp_encode.stats import Difference, Estimate

_FIRST_WINDOW = 13  # of a narrow track; a wide one starts at its narrowest
_NARROW_STAGES = ("sqrt", "logistic")
_WIDE_STAGES = ("pca=64", "pca=32")


@dataclass(frozen=True)
class SearchablePart:
    """A built-in encoder or a track. Stages or a window that the user gave it are its only ones."""

    source: str
    stages: tuple[tuple[Stage, ...], ...]
    windows: tuple[int, ...]
    first_forms: tuple[Part, ...]  # in which it is tried as a new part

    @classmethod
    def of(cls, part: Part, data: Dataset, windows: Sequence[int] | None) -> "SearchablePart":
        is_wide = is_wide_part(part, data)
        own_windows = (
            (part.window,) if part.window else tuple(windows or (WIDE_WINDOWS if is_wide else WINDOWS))
        )
        is_profile_or_track = part.track is not None  # stages add nothing to a table of the amino acids
        stages = [part.stages]
        if is_profile_or_track and not part.stages:
            stages += [(parse_stage(name),) for name in (_WIDE_STAGES if is_wide else _NARROW_STAGES)]
        first_window = (
            own_windows[0] if is_wide else min(own_windows, key=lambda window: abs(window - _FIRST_WINDOW))
        )
        forms = [Part(part.source, own, first_window) for own in stages]
        forms = [form for form in forms if form.width(data) * first_window <= limits.FEATURES]
        return cls(part.source, tuple(stages), own_windows, tuple(forms[: 1 if is_wide else 2]))

    def variants(self, part: Part) -> list[Part]:
        """List the forms that differ from this one in their stages, or by one step in their window."""
        place = self.windows.index(part.window)
        near_windows = self.windows[max(place - 1, 0) : place + 2]
        forms = [*(replace(part, stages=stages) for stages in self.stages), *map(part.at, near_windows)]
        return [form for form in forms if form != part]


def gather_pool(
    data: Dataset,
    encoders: EncodersArgument,
    windows: Iterable[int] | None,
    language_models: Sequence[PathLike],
) -> tuple[Dataset, list[SearchablePart]]:
    """List the parts of the encoders, each with the forms that it may take."""
    given = None if windows is None else check_windows(windows)
    data, chosen = choose_encoders(data, encoders, language_models=language_models)
    parts = sorted({part for encoder in chosen for part in encoder.parts}, key=lambda part: part.name)
    pool = [SearchablePart.of(part, data, given) for part in parts]
    if too_large := [
        part.name for part, searchable in zip(parts, pool, strict=True) if not searchable.first_forms
    ]:
        raise UsageError(
            f"{some(too_large)} is above the limit of {limits.FEATURES:,} features; "
            "a stage such as :pca=64 brings it down"
        )
    return data, pool


class _Choice(NamedTuple):
    searchable: SearchablePart
    part: Part


_Combination: TypeAlias = tuple[_Choice, ...]


@dataclass(frozen=True)
class Step:
    """One change to the combination. The first step's gain is over always naming the commonest class."""

    verb: str  # add or remove
    parts: Sequence[Part]  # the one that is added or removed, and those that are retuned
    encoder: Encoder  # after the change; fitted, with a window for every part
    gain: Difference

    @property
    def forecast(self) -> Estimate:
        return self.gain.ours

    def change(self, name: Callable[[str], str] = encoder_title) -> str:
        """Word the change, with this function to name each SPEC."""
        return f"{self.verb} {', now with '.join(name(part.name) for part in self.parts)}"

    def to_dict(self) -> Json:
        return {
            "encoder": self.encoder.name,
            "change": self.change(str),
            "forecast": forecast_dict(self.forecast),
            "gain": gain_dict(self.gain),
        }


class ForwardSelection:
    """One run of the search."""

    def __init__(self, data: Dataset, prober: Prober, seed: int, threads: int | None) -> None:
        self._data = data
        self._prober = prober
        self._seed = seed
        self._threads = threads
        self._fitted: dict[Part, Part] = {}
        self._combination: _Combination = ()
        self._forecast = prober.constant_forecast()
        self._steps: list[Step] = []

    def run(self, pool: Sequence[SearchablePart]) -> list[Step]:
        """Return the steps. There are none if nothing beats the commonest class."""
        additions = [_Choice(searchable, part) for searchable in pool for part in searchable.first_forms]
        while additions:
            additions = self._add(additions)
        while len(self._combination) > 1 and self._remove():
            pass
        return self._steps

    def _add(self, additions: Sequence[_Choice]) -> list[_Choice]:
        """Make the best addition and retune all parts, if that gains more than noise. Return the others.

        An addition that adds nothing now would add even less to a larger combination, so it is dropped.
        """
        tried_before = len(self._prober.known)
        forecasts = self._forecasts((*self._combination, addition) for addition in additions)
        if not forecasts:
            return []
        is_first = not self._combination
        helpful = [
            combination[-1]
            for combination, forecast in forecasts.items()
            if is_first or forecast.value > self._forecast.value
        ]
        best = max(forecasts, key=lambda combination: forecasts[combination].value)
        for place in reversed(range(len(best))):
            best = self._tuned(best, place)
        gain = self._gain(best).best_of(max(len(self._prober.known) - tried_before, len(forecasts)))
        if not gain.is_significant_gain:
            return []
        retuned = [new.part for old, new in zip(self._combination, best[:-1], strict=True) if new != old]
        self._take(best, gain, "add", [best[-1].part, *retuned])
        return [addition for addition in helpful if addition.searchable != best[-1].searchable]

    def _remove(self) -> bool:
        """Take out the part that is missed least, unless the loss is more than noise."""
        rests = {
            self._combination[:place] + self._combination[place + 1 :]: choice
            for place, choice in enumerate(self._combination)
        }
        forecasts = self._forecasts(rests)
        rest = max(forecasts, key=lambda combination: forecasts[combination].value)
        if (self._forecast - forecasts[rest]).is_significant_gain:
            return False
        self._take(rest, self._gain(rest), "remove", [rests[rest].part])
        return True

    def _tuned(self, combination: _Combination, place: int) -> _Combination:
        """Change one part's stages and window while that pays. Half the features are worth MARGIN."""
        while True:
            net_scores = {
                variant: forecast.value - MARGIN * math.log2(self._features(variant))
                for variant, forecast in self._forecasts(
                    [combination, *_variants(combination, place)]
                ).items()
            }
            best = max(net_scores, key=net_scores.__getitem__)
            if best == combination:
                return combination
            combination = best

    def _features(self, combination: _Combination) -> int:
        return _unfitted(combination).features(self._data, 1)

    def _take(self, combination: _Combination, gain: Difference, verb: str, parts: Sequence[Part]) -> None:
        step = Step(verb, parts, self._encoder(combination), gain)
        forecast = score_text(step.forecast.key, step.forecast.value)
        inform(f"step {len(self._steps) + 1}: {step.change()}, for a forecast of {forecast}")
        self._steps.append(step)
        self._combination = combination
        self._forecast = step.forecast

    def _gain(self, combination: _Combination) -> Difference:
        return self._forecasts([combination])[combination] - self._forecast

    def _forecasts(self, combinations: Iterable[_Combination]) -> dict[_Combination, Estimate]:
        """Probe the combinations that are within the limit on features."""
        allowed = [
            combination for combination in combinations if self._features(combination) <= limits.FEATURES
        ]
        new = [
            Encoder((part,))
            for combination in allowed
            for part in _unfitted(combination).without_windows().parts
            if part not in self._fitted
        ]
        for encoder in fit_together(new, self._data, self._seed, self._threads):
            self._fitted[encoder.parts[0]] = encoder.parts[0]
        forecasts = self._prober.forecasts(
            [self._encoder(combination) for combination in allowed], "Probing candidates"
        )
        return dict(zip(allowed, forecasts, strict=True))

    def _encoder(self, combination: _Combination) -> Encoder:
        return Encoder(tuple(self._fitted[part.at(None)].at(part.window) for _, part in combination))


def _unfitted(combination: _Combination) -> Encoder:
    return Encoder(tuple(part for _, part in combination))


def _variants(combination: _Combination, place: int) -> Iterator[_Combination]:
    searchable, part = combination[place]
    for variant in searchable.variants(part):
        yield (*combination[:place], _Choice(searchable, variant), *combination[place + 1 :])
