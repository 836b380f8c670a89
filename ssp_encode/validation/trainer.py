"""Training and scoring one predictor for each setting and split, with a cache to resume from."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ssp_encode._util.cache import Cache, digest
from ssp_encode._util.messages import progress
from ssp_encode._util.types import Array, Json
from ssp_encode._version import VERSION
from ssp_encode.compute.devices import set_torch_threads
from ssp_encode.compute.workers import Task, Workers
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.setting import Setting
from ssp_encode.predictors.train import Recipe, fit
from ssp_encode.validation.design import Split


def _train_and_score(
    recipe: Recipe, training: Dataset, test: Dataset, encoder: Encoder, window: int | None
) -> Json:
    """Train on one thread, so that the result is the same wherever it runs."""
    set_torch_threads(1)
    start = time.perf_counter()
    tally = fit(training, None, encoder, window, recipe, alone=False).tally(test, recipe.device)
    return {"tally": tally.tolist(), "seconds": time.perf_counter() - start}


@dataclass(frozen=True)
class Trainer:
    """Runs the trainings that the cache lacks."""

    recipe: Recipe
    workers: Workers
    finished: Cache

    def run(self, settings: Sequence[Setting], splits: Sequence[Split]) -> tuple[list[Array], float]:
        """Return each setting's tally over all splits, and the seconds that all trainings take."""
        jobs: dict[str, tuple[Split, Encoder, int | None]] = {}
        keys: list[list[str]] = []
        content = cache(_content)
        for setting in settings:
            encoder, window = (
                Encoder.parse(setting.encoder),
                None if self.recipe.model == "cnn" else setting.window,
            )
            keys.append([])
            for split in splits:
                seen = [content(part, track) for part in split for track in (None, *encoder.tracks)]
                keys[-1].append(digest(VERSION, repr(self.recipe), encoder.name, window, seen))
                jobs[keys[-1][-1]] = (split, encoder, window)
        done, todo = self.finished.resume(jobs, "trainings")
        with progress("Training predictors", len(todo)) as advance:
            for key, result in zip(
                todo, self.workers.each(self._task(*jobs[key]) for key in todo), strict=True
            ):
                done[key] = {**result, "seconds": result["seconds"] / min(self.workers.count, len(todo))}
                self.finished.put(key, done[key])
                advance(1)
        tallies = [np.sum([done[key]["tally"] for key in own], axis=0) for own in keys]
        return tallies, sum(result["seconds"] for result in done.values())

    def _task(self, split: Split, encoder: Encoder, window: int | None) -> Task:
        training, test = (self.workers.portable(part, encoder.tracks) for part in split)
        return partial(_train_and_score, self.recipe, training, test, encoder, window)


def _content(data: Dataset, track: str | None) -> str:
    """Hash a track, or without one all else that a training depends on."""
    content = hashlib.sha256(
        data.reduction.encode() + data.chains.lengths.tobytes() + data.chains.group.tobytes()
    )
    for batch in data.batches(data.tracks[track].values.shape[1] if track else 1):
        for values in [batch.track(track)] if track else map(batch.read, RESIDUE_COLUMNS):
            content.update(values.tobytes())
    return content.hexdigest()
