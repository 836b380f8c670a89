"""Training and scoring one predictor for each setting and split, with a cache to resume from."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from ssp_encode._util.cache import Cache, digest
from ssp_encode._util.messages import progress
from ssp_encode._util.types import Array
from ssp_encode._version import VERSION
from ssp_encode.compute.devices import set_torch_threads
from ssp_encode.compute.workers import Task, Workers
from ssp_encode.dataset.content import content_hash
from ssp_encode.dataset.folds import units
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.setting import Setting
from ssp_encode.evaluation.tally import measures_of
from ssp_encode.predictors.recipe import Recipe
from ssp_encode.stats import pooled_units, unit_sums
from ssp_encode.validation.design import Split


@dataclass(frozen=True)
class _Job:
    split: Split
    encoder: Encoder
    window: int | None


@dataclass(frozen=True)
class _Finished:
    """What a training leaves, in the form in which the cache keeps it."""

    by_unit: list[list[float]]
    unrelated: list[float] | None
    epochs: int
    seconds: float


class Tallies(NamedTuple):
    """What one setting's predictors got right, over all splits."""

    by_unit: Array  # (units, sums)
    unrelated: Array | None  # the sums of the test chains that the training set does not overlap
    epochs: list[int]

    @classmethod
    def of(cls, trainings: Sequence[_Finished]) -> "Tallies":
        unrelated = trainings[0].unrelated  # only a single split has any
        return cls(
            np.concatenate([training.by_unit for training in trainings]),
            None if unrelated is None else np.array(unrelated),
            [training.epochs for training in trainings],
        )


@dataclass(frozen=True)
class Trainer:
    """Runs the trainings that the cache lacks."""

    recipe: Recipe
    workers: Workers
    cache: Cache

    def run(
        self, settings: Sequence[Setting], splits: Sequence[Split]
    ) -> tuple[dict[Setting, Tallies], float]:
        """Return each setting's tally over all splits, and the seconds that all trainings take."""
        content = cache(content_hash)
        jobs: dict[str, _Job] = {}
        keys: dict[Setting, list[str]] = {setting: [] for setting in settings}
        for setting, split in product(settings, splits):
            encoder = Encoder.parse(setting.encoder)
            window: int | None = setting.window
            if not self.recipe.architecture.takes_window:
                encoder = encoder.without_windows()
                window = None
            sides = (split.training.chains, split.test)
            inputs = [
                content(chains, chains.target_like(split.training.target), track)
                for chains in sides
                for track in (None, *encoder.tracks)
            ]
            key = digest(
                VERSION,
                repr(self.recipe),
                encoder.name,
                window,
                inputs,
                None if split.unrelated is None else split.unrelated.tolist(),
                repr((split.training.target, split.test.target_like(split.training.target))),
            )
            keys[setting].append(key)
            jobs[key] = _Job(split, encoder, window)
        finished = self._finish(jobs)
        tallies = {setting: Tallies.of([finished[key] for key in keys[setting]]) for setting in settings}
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
        chains = self.workers.portable(job.split.training.chains, job.encoder.tracks)
        training = replace(job.split.training, chains=chains)
        split = Split(training, self.workers.portable(job.split.test, job.encoder.tracks), job.split.overlap)
        return partial(_train_and_score, self.recipe, replace(job, split=split))


def _train_and_score(recipe: Recipe, job: _Job) -> _Finished:
    """Train on one thread, so that the result is the same wherever it runs."""
    from ssp_encode.predictors.fitting import fit

    set_torch_threads(1)
    start = time.perf_counter()
    model = fit(job.split.training, None, job.encoder, job.window, recipe, alone=False)
    test = job.split.test
    measures = measures_of(test.target_like(job.split.training.target))
    guess = model.guess(test, measures.target, recipe.device)
    unrelated = job.split.unrelated
    return _Finished(
        by_unit=unit_sums(measures.tally(test, guess), pooled_units(units(test), recipe.seed)).tolist(),
        unrelated=None if unrelated is None else measures.total_of(unrelated, test, guess).tolist(),
        epochs=model.description.training.course.epochs,
        seconds=time.perf_counter() - start,
    )
