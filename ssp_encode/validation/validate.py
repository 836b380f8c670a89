"""`validate`: training over the grid, to see how well the probe and each metric foretold the result."""

import time
from collections.abc import Iterable, Sequence

from ssp_encode._util.cache import Cache
from ssp_encode._util.threads import blas_threads
from ssp_encode._util.types import PathLike
from ssp_encode.choices import MODELS, PROTOCOLS, SOV_AVERAGES
from ssp_encode.compute.devices import torch_threads, trainings_at_once
from ssp_encode.compute.workers import Workers, open_workers
from ssp_encode.encoders.choosing import Wanted, with_functions
from ssp_encode.encoders.setting import Setting
from ssp_encode.errors import check_choice, check_seed, require_extra, whole_number
from ssp_encode.evaluation.table import ScoredSet, ScoreRow
from ssp_encode.evaluation.tally import measures_of
from ssp_encode.loading.given import Data, as_dataset
from ssp_encode.predictors.recipe import Recipe
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.probe.prober import Prober, Room
from ssp_encode.ranking.candidates import Candidates
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.rank import rank_prepared
from ssp_encode.ranking.result import Ranking
from ssp_encode.ranking.screen import SettingScores, simplest_first
from ssp_encode.ranking.shortlist import probe_all
from ssp_encode.report.result import keeping_notes
from ssp_encode.stats import GroupSums
from ssp_encode.validation.design import Design, Split
from ssp_encode.validation.result import Seconds, Validation
from ssp_encode.validation.trainer import Tallies, Trainer


@keeping_notes
def validate(
    data: Data,
    encoders: Wanted = None,
    windows: Iterable[int] | None = None,
    *,
    test: Data | None = None,
    model: str | None = None,
    folds: int = 10,
    top: int | None = None,
    probe: str | None = None,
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
    data
        Labelled chains. If some are marked as test, the recommended setting is also scored on those.
    encoders, windows
        The grid, as in `rank`.
    test
        Train on all of ``data`` and score on these chains, in place of cross-validation. A store keeps its
        own 8→3 rule, and other files get that of ``data``.
    model
        ``"mlp"`` (the default), ``"paper-mlp"`` or ``"cnn"``. The last has no window, so it is trained once
        per encoder.
    folds
        The folds of the cross-validation, which keeps homology groups together.
    top
        Train only this many settings: the recommended one, and the best of the rest.
    probe
        How the recommendation is made, as in `rank`; ``"none"`` under the paper's protocol. Unless it is
        ``"none"``, every setting that is trained also gets a forecast.
    protocol
        ``"paper"`` takes Armano and Tamponi's choices: ``"paper-mlp"``, SOV'94, 700 random test chains and
        sampled metrics.
    states
        3 or 8.
    sov
        ``"mean"`` or ``"pooled"``, as in `score`.
    epochs, device
        As in `train`.
    seed
        Seeds the ranking, the folds and every training.
    threads
        The number of trainings to run at once; by default one per core.
    scheduler
        The address of a Dask scheduler, whose workers then rank and train.
    cache
        A folder for finished trainings, from which an interrupted run resumes.

    Returns
    -------
    Validation
        Each setting's forecast and metrics beside its trained scores, their rank correlations, the forecasts'
        error, and the regret.

    Raises
    ------
    UsageError
        If an option is not valid, or the test chains lack a track.
    DataError
        If the data cannot be ranked, or has too few chains for the folds.
    ProgramError
        If the extra ``train``, the device or the cluster is missing.

    References
    ----------
    Armano and Tamponi, *Exploiting Correlation-based Metrics to Assess Encoding Techniques*, Tables 7 and 8.

    Examples
    --------
    >>> import ssp_encode
    >>> data = ssp_encode.load("demo")
    >>> ssp_encode.validate(data, ["psoh", "pssm"], [5], folds=2, epochs=1).to_dict()["regret"]
    0.0
    """
    paper = protocol == "paper"
    model = model or ("paper-mlp" if paper else "mlp")
    check_choice("protocol", protocol, PROTOCOLS)
    check_choice("model", model, MODELS)
    check_choice("way to average SOV", sov, SOV_AVERAGES)
    folds = whole_number("the number of folds", folds, least=2)
    top = None if top is None else whole_number("top", top, least=1)
    epochs = None if epochs is None else whole_number("the number of epochs", epochs, least=1)
    seed = check_seed(seed)
    require_extra("train", "torch", "safetensors")

    data = as_dataset(data)
    target = data.target(states)
    procedure = Procedure.of(target, probe=probe, intervals=False, sampled=paper, seed=seed)
    candidates = Candidates.of(data, encoders, windows)
    if test is not None:
        test, _ = with_functions(as_dataset(test), encoders)
    design = Design.of(candidates.data, test, candidates.tracks, target, folds, seed, paper=paper)

    procedure.note_limits(candidates.grid)
    start = time.perf_counter()
    ranking = rank_prepared(design.training, candidates, procedure, threads, None if paper else scheduler)
    ranking_seconds = time.perf_counter() - start

    rows = _worth_training(ranking, top)
    recipe = Recipe(model, epochs, device, seed)

    with open_workers(trainings_at_once(threads, scheduler, device), scheduler) as workers, torch_threads(1):
        if procedure.probe == "auto":
            rows = _with_forecasts(rows, ranking, design.training, workers)
        trainer = Trainer(recipe, workers, Cache(cache, "validate"))
        tallies, training_seconds = trainer.run([row.setting for row in rows], design.splits)
        scored_on = design.scored_set(sov)
        marked_test = None
        if ranking.recommended and (untouched := design.untouched):
            final = trainer.run([ranking.recommended], [untouched])[0][ranking.recommended]
            classes = "".join(letter for letter in scored_on.classes if letter in target.classes)
            marked_set = ScoredSet("test", untouched.test.scope(target), measures_of(target, sov), classes)
            marked_test = _score_row(ranking.recommended, marked_set, untouched, final, seed)

    return Validation(
        ranking=ranking,
        trained={
            row: _score_row(row.setting, scored_on, design.splits[0], tallies[row.setting], seed)
            for row in rows
        },
        epochs=[count for own in tallies.values() for count in own.epochs],
        model=model,
        protocol=protocol,
        folds=folds if design.test is None else None,
        sov=sov,
        seconds=Seconds(ranking_seconds, training_seconds),
        marked_test=marked_test,
    )


def _score_row(setting: Setting, scored_on: ScoredSet, split: Split, tallies: Tallies, seed: int) -> ScoreRow:
    measures = scored_on.measures
    unrelated = None if tallies.unrelated is None else tallies.unrelated[None]
    overlap = split.overlap and split.overlap.with_scores(split.test, measures, unrelated)
    return ScoreRow(
        str(setting), scored_on, GroupSums(tallies.by_unit[:, None], measures.overall, seed), overlap
    )


def _worth_training(ranking: Ranking, top: int | None) -> list[SettingScores]:
    """Keep the recommended setting and the best of the rest, in the grid's order."""

    def promise(row: SettingScores) -> tuple[bool, float, float]:
        forecast = row.forecast.value if row.forecast else 0
        return row.setting == ranking.recommended, forecast, round(ranking.ranked_score(row).merit, 9)

    best = sorted(simplest_first(ranking.rows), key=promise, reverse=True)[:top]
    return [row for row in ranking.rows if row in best]


def _with_forecasts(
    rows: Sequence[SettingScores], ranking: Ranking, prepared: Prepared, workers: Workers
) -> list[SettingScores]:
    """Probe the settings that the race has passed over, on the same folds."""
    room = Room.of([row.encoder for row in ranking.rows], prepared.chains)
    prober = Prober(prepared.occurring(), room, ranking.procedure.seed, workers)
    prober.known.update({row.encoder: row.forecast for row in rows if row.forecast})
    with blas_threads(1):
        return probe_all(rows, prober)
