"""Training each setting with each seed, with a cache of models to resume from."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ssp_encode._util.atomic import BusyError
from ssp_encode._util.cache import Cache, digest
from ssp_encode._util.messages import inform, progress
from ssp_encode._version import VERSION
from ssp_encode.compute.devices import set_torch_threads
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.content import content_hash
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.load_model import rebuilt
from ssp_encode.predictors.model import Model
from ssp_encode.predictors.model_file import read_model


def train_all(jobs: Sequence[TrainingJob], seeds: int, workers: Workers, kept: Cache) -> list[list[Model]]:
    """Return each job's models: the first with its own seed, and the others with the seeds that follow."""
    content = cache(content_hash)
    seeded = [
        replace(job, recipe=replace(job.recipe, seed=job.recipe.seed + step))
        for job in jobs
        for step in range(seeds)
    ]
    paths = [kept.path(f"{_key(job, content)}.model") for job in seeded]
    models = {place: model for place, path in enumerate(paths) if (model := _kept_model(path))}
    if models:
        inform(f"{len(models):,} of {len(seeded):,} trainings were finished before")
    todo = [place for place in range(len(seeded)) if place not in models]
    with progress("Training predictors", len(todo)) as advance:
        trained = workers.each(partial(_train, _portable(seeded[place], workers)) for place in todo)
        for place, model in zip(todo, trained, strict=True):
            models[place] = model
            if path := paths[place]:
                with suppress(BusyError):  # whoever else is writing this model writes the same
                    model.save(path, force=True)
            advance(1)
    return [[models[first + step] for step in range(seeds)] for first in range(0, len(seeded), seeds)]


def _key(job: TrainingJob, content: Callable[[Dataset, Target, str | None], str]) -> str:
    sides = [job.training.chains] if job.validation is None else [job.training.chains, job.validation]
    inputs = [
        content(chains, job.training.target, track)
        for chains in sides
        for track in (None, *job.encoder.tracks)
    ]
    return digest(VERSION, repr(job.recipe), repr(job.training.target), str(job), inputs)


def _kept_model(path: Path | None) -> Model | None:
    """A model that is missing or damaged is trained again."""
    with suppress(DataError):
        return None if path is None else rebuilt(read_model(path), path)
    return None


def _portable(job: TrainingJob, workers: Workers) -> TrainingJob:
    tracks = job.encoder.tracks
    validation = None if job.validation is None else workers.portable(job.validation, tracks)
    return replace(
        job,
        training=replace(job.training, chains=workers.portable(job.training.chains, tracks)),
        validation=validation,
    )


def _train(job: TrainingJob) -> Model:
    """Train on one thread, so that the result is the same wherever it runs."""
    set_torch_threads(1)
    return job.run(alone=False).on_cpu()
