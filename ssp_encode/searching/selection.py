"""Forward selection with a backward pass. Every comparison is of two probes on the same held-out chains."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ssp_encode import limits
from ssp_encode._util.messages import inform
from ssp_encode._util.types import Json
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder, Part, fit_together
from ssp_encode.probe.forecast import MARGIN, forecast_dict, gain_dict
from ssp_encode.probe.prober import Prober
from ssp_encode.report.blocks import percent
from ssp_encode.searching.pool import Ingredient
from ssp_encode.stats import Difference, Estimate


class _Choice(NamedTuple):
    ingredient: Ingredient
    part: Part


_Mix: TypeAlias = tuple[_Choice, ...]


@dataclass(frozen=True)
class Step:
    """One change to the combination. The first step's gain is over always naming the commonest class."""

    change: str
    encoder: Encoder  # after the change; fitted, with a window for every part
    gain: Difference

    @property
    def forecast(self) -> Estimate:
        return self.gain.ours

    def to_dict(self) -> Json:
        return {
            "encoder": self.encoder.name,
            "change": self.change,
            "forecast": forecast_dict(self.forecast),
            "gain": gain_dict(self.gain),
        }


class Selection:
    """One run of the search."""

    def __init__(self, data: Dataset, prober: Prober, seed: int, threads: int | None) -> None:
        self._data = data
        self._prober = prober
        self._seed = seed
        self._threads = threads
        self._fitted: dict[Part, Part] = {}
        self._mix: _Mix = ()
        self._forecast = prober.constant_forecast()
        self._steps: list[Step] = []

    def run(self, pool: Sequence[Ingredient]) -> list[Step]:
        """Return the steps. There are none if nothing beats the commonest class."""
        offers = [_Choice(ingredient, part) for ingredient in pool for part in ingredient.first_forms]
        while offers:
            offers = self._add(offers)
        while len(self._mix) > 1 and self._remove():
            pass
        return self._steps

    def _add(self, offers: Sequence[_Choice]) -> list[_Choice]:
        """Add the best offer and retune all parts, if that gains more than noise. Return the offers left.

        An offer that adds nothing now would add even less to a larger combination, so it is dropped.
        """
        forecasts = self._forecasts((*self._mix, offer) for offer in offers)
        if not forecasts:
            return []
        is_first = not self._mix
        helpful = [
            mix[-1]
            for mix, forecast in forecasts.items()
            if is_first or forecast.value > self._forecast.value
        ]
        best = max(forecasts, key=lambda mix: forecasts[mix].value)
        for place in reversed(range(len(best))):
            best = self._tuned(best, place)
        if not self._gain(best).is_significant_gain(len(self._prober.known) if is_first else 1):
            return []
        retuned = [new.part.name for old, new in zip(self._mix, best[:-1], strict=True) if new != old]
        self._take(best, ", now with ".join([f"add {best[-1].part.name}", *retuned]))
        return [offer for offer in helpful if offer.ingredient != best[-1].ingredient]

    def _remove(self) -> bool:
        """Take out the part that is missed least, unless the loss is more than noise."""
        rests = {self._mix[:place] + self._mix[place + 1 :]: choice for place, choice in enumerate(self._mix)}
        forecasts = self._forecasts(rests)
        rest = max(forecasts, key=lambda mix: forecasts[mix].value)
        if (self._forecast - forecasts[rest]).is_significant_gain():
            return False
        self._take(rest, f"remove {rests[rest].part.name}")
        return True

    def _tuned(self, mix: _Mix, place: int) -> _Mix:
        """Change one part's stages and window while that pays. Half the features are worth MARGIN."""
        while True:
            worth = {
                variant: forecast.value - MARGIN * math.log2(self._features(variant))
                for variant, forecast in self._forecasts([mix, *_variants(mix, place)]).items()
            }
            best = max(worth, key=worth.__getitem__)
            if best == mix:
                return mix
            mix = best

    def _features(self, mix: _Mix) -> int:
        return _unfitted(mix).features(self._data, 1)

    def _take(self, mix: _Mix, change: str) -> None:
        step = Step(change, self._encoder(mix), self._gain(mix))
        inform(f"step {len(self._steps) + 1}: {change}, for a forecast of {percent(step.forecast.value)}")
        self._steps.append(step)
        self._mix = mix
        self._forecast = step.forecast

    def _gain(self, mix: _Mix) -> Difference:
        return self._forecasts([mix])[mix] - self._forecast

    def _forecasts(self, mixes: Iterable[_Mix]) -> dict[_Mix, Estimate]:
        """Probe the combinations that are within the limit on features."""
        allowed = [mix for mix in mixes if self._features(mix) <= limits.FEATURES]
        new = [
            Encoder((part,))
            for mix in allowed
            for part in _unfitted(mix).without_windows().parts
            if part not in self._fitted
        ]
        for encoder in fit_together(new, self._data, self._seed, self._threads):
            self._fitted[encoder.parts[0]] = encoder.parts[0]
        forecasts = self._prober.forecasts([self._encoder(mix) for mix in allowed], "Probing candidates")
        return dict(zip(allowed, forecasts, strict=True))

    def _encoder(self, mix: _Mix) -> Encoder:
        return Encoder(tuple(self._fitted[part.at(None)].at(part.window) for _, part in mix))


def _unfitted(mix: _Mix) -> Encoder:
    return Encoder(tuple(part for _, part in mix))


def _variants(mix: _Mix, place: int) -> Iterator[_Mix]:
    ingredient, part = mix[place]
    for variant in ingredient.variants(part):
        yield (*mix[:place], _Choice(ingredient, variant), *mix[place + 1 :])
