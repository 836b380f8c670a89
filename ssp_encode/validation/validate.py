"""`validate`: training over the grid, to see how well each metric foretold the result."""

import time
from collections.abc import Iterable

from ssp_encode._util.cache import Cache
from ssp_encode._util.types import Json, PathLike
from ssp_encode.choices import MODELS, PROTOCOLS, SOV_AVERAGES
from ssp_encode.compute.devices import torch_threads
from ssp_encode.compute.workers import open_workers
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.choosing import Wanted, with_functions
from ssp_encode.encoders.setting import Setting
from ssp_encode.errors import UsageError, check_choice, require_extra
from ssp_encode.evaluation.tally import Measures
from ssp_encode.predictors.train import Recipe
from ssp_encode.ranking.plan import plan
from ssp_encode.ranking.rank import rank
from ssp_encode.ranking.verdict import overall, setting_of
from ssp_encode.validation.design import Design
from ssp_encode.validation.result import Validation, conclude
from ssp_encode.validation.trainer import Trainer


def validate(
    data: Dataset,
    encoders: Wanted = None,
    windows: Iterable[int] | None = None,
    *,
    test: Dataset | None = None,
    model: str | None = None,
    folds: int = 10,
    top: int | None = None,
    protocol: str = "default",
    states: int = 3,
    sov: str = "mean",
    epochs: int | None = None,
    device: str = "auto",
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
) -> Validation:
    """Rank the grid, train a predictor on each setting, and compare the two.

    Parameters
    ----------
    test
        Train on all of ``data`` and score on these chains, in place of cross-validation by chain or group.
    model : "mlp", "paper-mlp" or "cnn"
        The default is "mlp". "cnn" has no window, so it is trained once for each encoder.
    top
        Train only this many settings: the recommended one, and the best of the rest.
    protocol : "default" or "paper"
        "paper" takes Armano and Tamponi's choices: "paper-mlp", SOV'94, 700 random test chains and sampled
        metrics.
    cache
        A folder for finished trainings, from which an interrupted run resumes.

    The other parameters are those of `rank`, `train` and `score`.
    """
    paper = protocol == "paper"
    recipe = Recipe(model or ("paper-mlp" if paper else "mlp"), states, epochs, device, seed)
    for what, value, choices in (
        ("protocol", protocol, PROTOCOLS),
        ("model", recipe.model, MODELS),
        ("way to average SOV", sov, SOV_AVERAGES),
    ):
        check_choice(what, value, choices)
    if folds < 2 or min(1 if top is None else top, 1 if epochs is None else epochs) < 1:
        raise UsageError("validate needs at least 2 folds, 1 setting and 1 epoch")
    require_extra("train", "torch", "safetensors")
    windows = None if windows is None else list(windows)
    data, grid = plan(data, encoders, windows)
    if test is not None:
        test = with_functions(test, encoders)[0]
    tracks = list(dict.fromkeys(track for encoder in grid for track in encoder.tracks))
    design = Design.of(data, test, tracks, states, folds, seed, paper=paper)

    start = time.perf_counter()
    ranking = rank(
        design.training, [encoder.name for encoder in grid], windows, states=states, intervals=False,
        sampled=paper, seed=seed, threads=threads, scheduler=None if paper else scheduler,
    )  # fmt: skip
    seconds, record, final = time.perf_counter() - start, ranking.to_dict(), None
    settings = _worth_training(record, ranking.recommended, top)
    with open_workers(threads, scheduler) as workers, torch_threads(1):
        trainer = Trainer(recipe, workers, Cache(cache, "validate"))
        tallies, spent = trainer.run(settings, design.splits)
        if ranking.recommended and design.untouched:
            (tally,), _ = trainer.run([ranking.recommended], [(design.training, design.untouched)])
            final = design.untouched.account(states), tally
    conditions = {
        "model": recipe.model,
        "protocol": protocol,
        "folds": folds if design.test is None else None,
        "test": design.test and design.test.account(states),
        "sov": sov,
        "seconds": {"ranking": seconds, "training": spent, "speed_up": spent / seconds},
    }
    measures = Measures(states, data.reduction, sov == "pooled")
    return conclude(record, dict(zip(settings, tallies, strict=True)), measures, final, conditions)


def _worth_training(ranking: Json, recommended: Setting | None, top: int | None) -> list[Setting]:
    scores = {setting_of(row): overall(row, ranking["metric"]) for row in ranking["results"]}
    best = sorted(scores, key=lambda setting: (setting != recommended, -scores[setting]))[:top]
    return [setting for setting in scores if setting in best]
