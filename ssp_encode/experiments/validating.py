"""`validate`: training over the grid, to see how well each metric foretold the result."""

import time
from collections.abc import Iterable
from dataclasses import replace

from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import assign_folds, hold_out, units
from ssp_encode.dataset.selection import (
    counts_g_as_helix,
    encodable,
    for_learning,
    labelled,
    marked,
    note_other_rule,
    note_overlap,
)
from ssp_encode.encoders.choosing import Wanted, choose_encoders
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.evaluation.tally import Measures
from ssp_encode.experiments.trainings import Trainer
from ssp_encode.experiments.validation import Validation, conclude
from ssp_encode.predictors.training import Recipe
from ssp_encode.programs.devices import torch_threads
from ssp_encode.programs.workers import open_workers
from ssp_encode.ranking.grid import plan, rank
from ssp_encode.ranking.verdict import Setting, overall, setting_of
from ssp_encode.support.cache import Cache
from ssp_encode.support.choices import MODELS, PROTOCOLS, SOV_AVERAGES
from ssp_encode.support.errors import UsageError, check_choice, counted, require_extra
from ssp_encode.support.messages import note
from ssp_encode.support.types import PathLike

_PAPER_TEST_CHAINS, _PAPER_CHAINS = 700, 3326
_FEWEST_FOR_PAPER = 1000  # chains; 700 of fewer would leave too little to train on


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
    tracks = list(dict.fromkeys(track for encoder in grid for track in encoder.tracks))
    aside = marked(data, "test") & (not data.test_chosen)
    kept_out, data = data.select(aside), for_learning(data, states, tracks)
    untouched = (
        _test_set(kept_out, data, grid, states) if aside.any() and kept_out.chains.states.any() else None
    )
    if test is not None:
        functions = [
            item for item in ([encoders] if callable(encoders) else encoders or ()) if callable(item)
        ]
        test = _test_set(choose_encoders(test, functions)[0] if functions else test, data, grid, states)
    elif paper:
        data, test = _paper_split(data, seed)
    if test is None:
        fold = assign_folds(units(data), data.class_counts(states).sum(axis=1), folds, seed)
        splits = [(data.select(fold != number), data.select(fold == number)) for number in range(folds)]
    else:
        splits = [(data, test)]

    start, names = time.perf_counter(), [encoder.name for encoder in grid]
    where = None if paper else scheduler
    ranking = rank(
        data,
        names,
        windows,
        states=states,
        intervals=False,
        sampled=paper,
        seed=seed,
        threads=threads,
        scheduler=where,
    ).to_dict()
    seconds, recommended = (
        time.perf_counter() - start,
        ranking["recommended"] and Setting(**ranking["recommended"]),
    )
    rows = sorted(
        ranking["results"], key=lambda row: (setting_of(row) != recommended, -overall(row, ranking["metric"]))
    )[:top]
    settings = [setting_of(row) for row in ranking["results"] if row in rows]
    with open_workers(threads, scheduler) as workers, torch_threads(1):
        trainer = Trainer(recipe, workers, Cache(cache, "validate"))
        tallies, spent = trainer.run(settings, splits)
        final = trainer.run([recommended], [(data, untouched)])[0][0] if recommended and untouched else None
    design = {
        "model": recipe.model,
        "protocol": protocol,
        "folds": folds if test is None else None,
        "test": test and test.account(states),
        "sov": sov,
        "seconds": {"ranking": seconds, "training": spent, "speed_up": spent / seconds},
    }
    measures = Measures(states, data.reduction, sov == "pooled")
    marked_test = None if final is None or untouched is None else (untouched.account(states), final)
    return conclude(ranking, dict(zip(settings, tallies, strict=True)), measures, marked_test, design)


def _test_set(test: Dataset, training: Dataset, encoders: Iterable[Encoder], states: int) -> Dataset:
    tracks = dict.fromkeys(track for encoder in encoders for track in encoder.tracks)
    for name in tracks:
        if (
            name not in test.tracks
            or test.tracks[name].values.shape[1] != training.tracks[name].values.shape[1]
        ):
            raise UsageError(
                f"the test set lacks the track {name}, or has it in another width; "
                "choose others with --encoders"
            )
    test = encodable(labelled(replace(test, reduction=training.reduction), states), tracks)
    note_overlap(training.hashes, test)
    note_other_rule(counts_g_as_helix(training), test)
    return test


def _paper_split(data: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    share = _PAPER_TEST_CHAINS / (len(data) if len(data) >= _FEWEST_FOR_PAPER else _PAPER_CHAINS)
    aside = hold_out(units(data), share, seed)
    if len(data) < _FEWEST_FOR_PAPER:
        note(
            "there are too few chains to test on 700, so the paper's share is taken: "
            f"{counted(int(aside.sum()), 'chain')}"
        )
    return data.select(~aside), data.select(aside)
