"""How fast a language model runs on this machine. A measurement is kept in the user's cache."""

import platform
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ssp_encode._util.arrays import Array
from ssp_encode._util.cache import Cache, digest, records_codec, user_cache
from ssp_encode._util.threads import thread_count
from ssp_encode.compute.devices import product_speed
from ssp_encode.errors import DataError
from ssp_encode.preparation.language_models import LanguageModel

_FEWEST_SECONDS = 3  # a shorter run is too uneven to count as a measurement
_SHARE_OF_PRODUCT_SPEED = 0.8  # a model does more than its matrix products
_CHAINS_AT_ONCE = 4


@dataclass(frozen=True)
class Speed:
    operations_per_second: float
    loading_seconds: float = 0

    def seconds(self, model: LanguageModel, lengths: Iterable[int]) -> float:
        """Return the time to read the weights and to embed chains of these lengths."""
        return self.loading_seconds + model.operations(lengths) / self.operations_per_second


def expected_speed(model: LanguageModel) -> Speed:
    """Return the last measurement, or else a guess that needs no weights."""
    known = _speeds().get(_key(model))
    return known or Speed(_SHARE_OF_PRODUCT_SPEED * product_speed(model.device, model.precision))


def measured_speed(model: LanguageModel, sequences: Sequence[str]) -> Speed:
    """Return the last measurement, or else make one on some of these sequences."""
    if known := _speeds().get(_key(model)):
        return known
    run = TimedRun(model)
    list(model.run(sequences[:1]))  # the first pass is slow, which would tell in so short a measurement
    for first in range(0, len(sequences), _CHAINS_AT_ONCE):
        list(run.values(sequences[first : first + _CHAINS_AT_ONCE]))
        if run.is_long_enough:
            break
    return run.keep_speed()


class TimedRun:
    """Reads a model's weights, and times that and the embedding that follows."""

    def __init__(self, model: LanguageModel) -> None:
        model.checkpoint.fetch_weights()
        start = time.perf_counter()
        model.load()
        self._loading_seconds = time.perf_counter() - start
        self._model = model
        self._lengths: list[int] = []
        self._seconds = 0.0

    def values(self, sequences: Sequence[str]) -> Iterator[tuple[str, Array]]:
        """As `LanguageModel.run`. What the caller does with the values is not timed."""
        start = time.perf_counter()
        for sequence, values in self._model.run(sequences):
            self._seconds += time.perf_counter() - start
            self._lengths.append(len(sequence))
            yield sequence, values
            start = time.perf_counter()

    @property
    def is_long_enough(self) -> bool:
        return self._seconds >= _FEWEST_SECONDS

    def keep_speed(self) -> Speed:
        """Return the speed so far, and keep it for later commands."""
        speed = Speed(self._model.operations(self._lengths) / self._seconds, self._loading_seconds)
        with suppress(OSError, DataError):  # a cache that cannot be written must stop no embedding
            _speeds().put(_key(self._model), speed)
        return speed


def _speeds() -> Cache[Speed]:
    return Cache(user_cache(), "speeds", records_codec(Speed))


def _key(model: LanguageModel) -> str:
    """The machines of a cluster may share one cache."""
    return digest(model.conditions, model.device, thread_count(None), platform.node())
