"""Training and scoring one predictor for each setting and split, with a cache to resume from."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from itertools import product

import numpy as np

from ssp_encode._util.cache import Cache, digest
from ssp_encode._util.messages import progress
from ssp_encode._util.types import Array
from ssp_encode._version import VERSION
from ssp_encode.compute.devices import set_torch_threads
from ssp_encode.compute.workers import Task, Workers
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset, target_column
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.setting import Setting
from ssp_encode.predictors.fitting import Recipe, fit
from ssp_encode.validation.design import Split


@dataclass(frozen=True)
class _Job:
    split: Split
    encoder: Encoder
    window: int | None


@dataclass(frozen=True)
class _Finished:
    """What a training leaves, in the form in which the cache keeps it."""

    tally: list[float]
    seconds: float


@dataclass(frozen=True)
class Trainer:
    """Runs the trainings that the cache lacks."""

    recipe: Recipe
    workers: Workers
    cache: Cache

    def run(self, settings: Sequence[Setting], splits: Sequence[Split]) -> tuple[dict[Setting, Array], float]:
        """Return each setting's tally over all splits, and the seconds that all trainings take."""
        content = cache(_content)
        jobs: dict[str, _Job] = {}
        keys: dict[Setting, list[str]] = {setting: [] for setting in settings}
        for setting, split in product(settings, splits):
            encoder = Encoder.parse(setting.encoder)
            window: int | None = setting.window
            if not self.recipe.architecture.takes_window:
                encoder = encoder.without_windows()
                window = None
            inputs = [content(chains, track) for chains in split for track in (None, *encoder.tracks)]
            key = digest(
                VERSION,
                repr(self.recipe),
                encoder.name,
                window,
                inputs,
                repr(split.test.own_form(self.recipe.target)),
            )
            keys[setting].append(key)
            jobs[key] = _Job(split, encoder, window)
        finished = self._finish(jobs)
        tallies = {
            setting: np.sum([finished[key].tally for key in keys[setting]], axis=0) for setting in settings
        }
        return tallies, sum(training.seconds for training in finished.values())

    def _finish(self, jobs: Mapping[str, _Job]) -> dict[str, _Finished]:
        kept, todo = self.cache.resume(jobs, "trainings")
        finished = {key: _Finished(**saved) for key, saved in kept.items()}
        at_once = min(self.workers.count, len(todo))
        with progress("Training predictors", len(todo)) as advance:
            trainings = self.workers.each(self._task(jobs[key]) for key in todo)
            for key, training in zip(todo, trainings, strict=True):
                finished[key] = replace(training, seconds=training.seconds / at_once)
                self.cache.put(key, asdict(finished[key]))
                advance(1)
        return finished

    def _task(self, job: _Job) -> Task:
        split = Split(*(self.workers.portable(chains, job.encoder.tracks) for chains in job.split))
        return partial(_train_and_score, self.recipe, replace(job, split=split))


def _train_and_score(recipe: Recipe, job: _Job) -> _Finished:
    """Train on one thread, so that the result is the same wherever it runs."""
    set_torch_threads(1)
    start = time.perf_counter()
    model = fit(job.split.training, None, job.encoder, job.window, recipe, alone=False)
    sums = model.tally(job.split.test, recipe.device)
    return _Finished(sums.tolist(), time.perf_counter() - start)


def _content(data: Dataset, track: str | None) -> str:
    """Hash a track, or without one all else in the data that a training depends on."""
    columns = [*RESIDUE_COLUMNS, *([target_column(data.chosen)] if data.chosen else [])]
    content = hashlib.sha256(data.chains.lengths.tobytes() + data.chains.group.tobytes())
    for batch in data.batches(data.tracks[track].width if track else 1):
        for values in [batch.track(track)] if track else map(batch.read, columns):
            content.update(values.tobytes())
    return content.hexdigest()
