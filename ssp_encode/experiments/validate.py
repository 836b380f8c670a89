"""`validate`: training over the grid, to see how well the probe and each metric predicted the result."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.threads import blas_threads, heeding_threads
from ssp_encode._util.types import PathLike
from ssp_encode.choices import PROTOCOLS, SOV_AVERAGES
from ssp_encode.compute.workers import Workers
from ssp_encode.dataset.selection import check_by_residue
from ssp_encode.encoders.choosing import EncodersArgument, with_functions
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Setting
from ssp_encode.errors import check_choice, whole_number
from ssp_encode.evaluation.leakage import OverlapOptions
from ssp_encode.evaluation.measures import measures_of
from ssp_encode.evaluation.table import ScoredSet, ScoreRow
from ssp_encode.experiments.trainer import FoldResult, ScoredJob, open_trainer
from ssp_encode.experiments.validation_design import Design, Split
from ssp_encode.experiments.validation_result import Seconds, Validation
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.options import TrainingOptions
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking.candidates import Candidates
from ssp_encode.ranking.probe import Prober, SampleSize
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.rank_grid import rank_prepared
from ssp_encode.ranking.result import Ranking
from ssp_encode.ranking.setting_scores import SettingScores, simplest_first
from ssp_encode.ranking.shortlist import probe_all
from ssp_encode.report.result import with_notes


@with_notes
@heeding_threads
def validate(
    data: Data,
    encoders: EncodersArgument = None,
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
    groups: bool = True,
    keep_overlap: bool = False,
    skip_bad: bool = False,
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
        ``"paper"`` takes Armano and Tamponi's choices: ``"paper-mlp"``, SOV'94, 700 random test chains,
        sampled metrics and ``keep_overlap``.
    states
        3 or 8.
    sov
        ``"mean"`` or ``"pooled"``, as in `score`.
    epochs, device
        As in `train`.
    groups
        As in `rank`.
    keep_overlap
        Also train on the chains that are related to a test chain. By default they are left out.
    skip_bad
        Go on without the test chains that lack a sequence or a track.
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
    check_choice("protocol", protocol, PROTOCOLS)
    check_choice("way to average SOV", sov, SOV_AVERAGES)
    folds = whole_number("the number of folds", folds, least=2)
    top = None if top is None else whole_number("top", top, least=1)
    options = TrainingOptions.of(model or ("paper-mlp" if paper else "mlp"), epochs, device, seed)

    data = as_dataset(data)
    check_by_residue(
        data, "validate", "`rank` compares encoders, also joined by +, and `benchmark` trains them"
    )
    target = data.target(states)
    procedure = Procedure.of(target, probe=probe, intervals=False, sampled=paper, seed=options.seed)
    procedure = replace(procedure, has_trial=top is None)  # the forecasts choose the top settings
    candidates = Candidates.of(data, encoders, windows, device=device)
    if test is not None:
        test, _ = with_functions(as_dataset(test), encoders)
    overlap = OverlapOptions(groups, keep_overlap or paper)
    design = Design.of(
        candidates.data,
        test,
        candidates.tracks,
        target,
        folds,
        options,
        overlap,
        paper=paper,
        skip_bad=skip_bad,
    )

    procedure.note_limits(candidates.grid)
    start = time.perf_counter()
    ranking = rank_prepared(design.training, candidates, procedure, threads, None if paper else scheduler)
    ranking_seconds = time.perf_counter() - start
    rows = _worth_training(ranking, top)
    scored_on = design.scored_set(sov)

    with open_trainer(threads, scheduler, device, cache) as trainer:
        if procedure.probe == "auto":
            rows = _with_forecasts(rows, ranking, design.training, trainer.workers)
        settings = [row.setting for row in rows]
        jobs = [_job(setting, split, options) for setting in settings for split in design.splits]
        results = trainer.fold_results(jobs)
        marked_test = None
        if ranking.recommended and (untouched := design.untouched):
            final = trainer.fold_results([_job(ranking.recommended, untouched, options)])
            classes = "".join(letter for letter in scored_on.classes if letter in target.classes)
            marked_set = ScoredSet("test", untouched.test.scope(target), measures_of(target, sov), classes)
            marked_test = _score_row(ranking.recommended, marked_set, untouched, final, options.seed)

    trained = {}
    for place, row in enumerate(rows):
        own = results[place * len(design.splits) : (place + 1) * len(design.splits)]
        trained[row] = _score_row(row.setting, scored_on, design.splits[0], own, options.seed)
    return Validation(
        ranking=ranking,
        trained=trained,
        epochs=[result.epochs for result in results],
        model=options.model,
        protocol=protocol,
        folds=folds if design.test is None else None,
        sov=sov,
        seconds=Seconds(ranking_seconds, sum(result.seconds for result in set(results))),
        marked_test=marked_test,
    )


def _job(setting: Setting, split: Split, options: TrainingOptions) -> ScoredJob:
    """A network that sees whole chains gets the same job for all of an encoder's windows."""
    encoder = Encoder.parse(setting.encoder)
    if options.architecture.takes_window:
        job = TrainingJob(split.training, None, encoder, setting.window, options)
    else:
        job = TrainingJob(split.training, None, encoder.without_windows(), None, options)
    return ScoredJob(job, split.test, split.unrelated)


def _score_row(
    setting: Setting, scored_on: ScoredSet, split: Split, results: Sequence[FoldResult], seed: int
) -> ScoreRow:
    """Join the results of all folds. Only a single split, with a test set, can have an overlap."""
    measures = scored_on.measures
    sums = np.concatenate([result.by_group for result in results])[:, None]
    unrelated = None if results[0].unrelated is None else np.array([results[0].unrelated])
    overlap = split.overlap and split.overlap.with_scores(split.test, measures, unrelated)
    return ScoreRow(str(setting), scored_on, measures.group_sums(sums, seed), overlap)


def _worth_training(ranking: Ranking, top: int | None) -> list[SettingScores]:
    """Keep the recommended setting and the best of the rest, in the grid's order."""

    def priority(row: SettingScores) -> tuple[bool, float, float]:
        forecast = row.forecast.value if row.forecast else 0
        return row.setting == ranking.recommended, forecast, round(ranking.ranked_score(row).sortable, 9)

    best = sorted(simplest_first(ranking.rows), key=priority, reverse=True)[:top]
    return [row for row in ranking.rows if row in best]


def _with_forecasts(
    rows: Sequence[SettingScores], ranking: Ranking, prepared: Prepared, workers: Workers
) -> list[SettingScores]:
    """Probe the settings that were not on the shortlist, on the same folds."""
    sample_size = SampleSize.of([row.encoder for row in ranking.rows], prepared.chains)
    prober = Prober(prepared.occurring(), sample_size, ranking.procedure.seed, workers)
    prober.known.update({row.encoder: row.forecast for row in rows if row.forecast})
    with blas_threads(1):
        return probe_all(rows, prober)
