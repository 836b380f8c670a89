"""The trainer: it runs many trainings on the workers, and keeps what each leaves so that a run can resume."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, TypeVar

from ssp_encode._util.arrays import Array
from ssp_encode._util.cache import Cache, Codec, digest, records_codec
from ssp_encode._util.messages import progress
from ssp_encode._util.types import PathLike
from ssp_encode._version import VERSION
from ssp_encode.compute.devices import set_torch_threads, torch_threads, trainings_at_once
from ssp_encode.compute.workers import Task, Workers, open_workers
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.evaluation.evaluate import pooled_sums
from ssp_encode.evaluation.measures import measures_of
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.model import Model, rebuilt
from ssp_encode.predictors.model_file import read_model

Job = TypeVar("Job")
Product = TypeVar("Product")

_MODELS = Codec(".model", lambda path: rebuilt(read_model(path), path), Model.save)


class ScoredJob(NamedTuple):
    """A training whose model is scored where it is made, and then dropped."""

    job: TrainingJob
    test: Dataset
    unrelated: Array | None  # the test chains that the training set does not overlap, if there are others


@dataclass(frozen=True, eq=False)
class FoldResult:
    """What is left of a `ScoredJob`."""

    by_group: list[list[float]]  # the sums of each group of test chains
    unrelated: list[float] | None  # the sums of the unrelated test chains together
    epochs: int
    seconds: float  # its share of the time that passed, where several trainings ran at once


class Trainer:
    """Runs the trainings that the cache lacks. Each has one thread, so its result is the same anywhere."""

    def __init__(self, workers: Workers, cache_folder: PathLike | None) -> None:
        self.workers = workers
        self._cache_folder = cache_folder
        self._content_hash = cache(Dataset.content_hash)

    def models(self, jobs: Sequence[TrainingJob]) -> list[Model]:
        """Return each job's model."""
        kept = Cache(self._cache_folder, "benchmark", _MODELS)
        return self._run(jobs, self._key, lambda job, _: partial(_train, self._portable(job)), kept)

    def fold_results(self, jobs: Sequence[ScoredJob]) -> list[FoldResult]:
        """Return how each job's model did on its test chains. Equal jobs run once, and share one result."""

        def task(scored: ScoredJob, at_once: int) -> Task:
            job, test, unrelated = scored
            test = self.workers.portable(test, job.encoder.tracks)
            return partial(_train_and_score, ScoredJob(self._portable(job), test, unrelated), at_once)

        kept = Cache(self._cache_folder, "validate", records_codec(FoldResult))
        return self._run(jobs, self._scored_key, task, kept)

    def _run(
        self,
        jobs: Sequence[Job],
        key_of: Callable[[Job], str],
        task: Callable[[Job, int], Task],
        kept: Cache[Product],
    ) -> list[Product]:
        """``task`` makes the task of a job, given how many will run at once."""
        keys = list(map(key_of, jobs))
        by_key = dict(zip(keys, jobs, strict=True))
        found, todo = kept.resume(by_key, "trainings")
        at_once = min(self.workers.count, len(todo))
        with progress("Training predictors", len(todo)) as advance:
            products = self.workers.each(task(by_key[key], at_once) for key in todo)
            for key, product in zip(todo, products, strict=True):
                found[key] = product
                kept.put(key, product)
                advance(1)
        return [found[key] for key in keys]

    def _key(self, job: TrainingJob) -> str:
        """Hash all that decides a model."""
        target = job.training.target
        sides = [job.training.chains] if job.validation is None else [job.training.chains, job.validation]
        inputs = [self._inputs(chains, target, job.encoder) for chains in sides]
        return digest(VERSION, repr(job.options), repr(target), str(job), inputs)

    def _scored_key(self, scored: ScoredJob) -> str:
        job, test, unrelated = scored
        target = test.target_like(job.training.target)
        chosen = None if unrelated is None else unrelated.tolist()
        return digest(self._key(job), repr(target), self._inputs(test, target, job.encoder), chosen)

    def _inputs(self, chains: Dataset, target: Target, encoder: Encoder) -> list[str]:
        return [self._content_hash(chains, target, track) for track in (None, *encoder.tracks)]

    def _portable(self, job: TrainingJob) -> TrainingJob:
        tracks = job.encoder.tracks
        training = replace(job.training, chains=self.workers.portable(job.training.chains, tracks))
        validation = None if job.validation is None else self.workers.portable(job.validation, tracks)
        return replace(job, training=training, validation=validation)


@contextmanager
def open_trainer(
    threads: int | None, scheduler: str | None, device: str, cache_folder: PathLike | None
) -> Iterator[Trainer]:
    """Yield a trainer on the cluster at this address, or without one on local threads."""
    with open_workers(trainings_at_once(threads, scheduler, device), scheduler) as workers, torch_threads(1):
        yield Trainer(workers, cache_folder)


def _train(job: TrainingJob) -> Model:
    set_torch_threads(1)
    return job.run(alone=False).on_cpu()


def _train_and_score(scored: ScoredJob, at_once: int) -> FoldResult:
    job, test, unrelated = scored
    start = time.perf_counter()
    model = _train(job)
    measures = measures_of(test.target_like(job.training.target))
    predicted = model.predicted_values(test, measures.target, job.options.device)
    return FoldResult(
        by_group=pooled_sums(measures.chain_sums(test, predicted), test, job.options.seed).tolist(),
        unrelated=None if unrelated is None else measures.total_of(unrelated, test, predicted).tolist(),
        epochs=model.description.training.history.epochs,
        seconds=(time.perf_counter() - start) / at_once,
    )
