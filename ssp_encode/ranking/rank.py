"""`rank`: every encoder at every window."""

from collections.abc import Iterable
from dataclasses import replace

from ssp_encode._util.allocator import keep_freed_memory
from ssp_encode._util.messages import note, progress
from ssp_encode._util.threads import blas_threads
from ssp_encode.compute.workers import Workers, open_workers
from ssp_encode.encoders.choosing import Wanted
from ssp_encode.encoders.encoder import Encoder, fit_together, tracks_of
from ssp_encode.encoders.windows import check_windows
from ssp_encode.errors import UsageError, check_seed
from ssp_encode.loading.given import Data, as_dataset
from ssp_encode.preparation.prepare import Prepared, prepare
from ssp_encode.probe.prober import Prober, Room
from ssp_encode.ranking.baseline import Baseline
from ssp_encode.ranking.forecast_verdict import judge_forecasts
from ssp_encode.ranking.keeping import turns, with_kept_stages, with_shared_columns
from ssp_encode.ranking.plan import plan
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.race import probe_all, race
from ssp_encode.ranking.result import Ranking
from ssp_encode.ranking.setting_scores import tabulate
from ssp_encode.ranking.study import Grid, Scored, Study
from ssp_encode.ranking.verdict import judge
from ssp_encode.report.result import keeping_notes


@keeping_notes
def rank(
    data: Data,
    encoders: Wanted = None,
    windows: Iterable[int] | None = None,
    *,
    probe: str | None = None,
    baseline: str | None = None,
    states: int = 3,
    intervals: bool = True,
    metric: str | None = None,
    sampled: bool = False,
    coefficient: str = "pearson",
    samples: int | None = None,
    alpha: float = 1.0,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Ranking:
    """Score each encoder at each window, recommend one setting, and forecast what it will score.

    Parameters
    ----------
    data
        Labelled chains. Those that are marked as test stay out.
    encoders
        SPECs, patterns such as ``"esm2_t6.*"``, and functions from a `Chain` to a matrix. By default, the
        built-in encoders that the data supports and the tracks given to `load`.
    windows
        Odd numbers. By default 1, 5, 9, 13, 17 and 21; for tracks of over 100 values per residue, 1, 3 and 5.
    probe
        Which settings a tiny network is trained on, to forecast the ``mlp``'s accuracy: ``"auto"`` for those
        that could win, ``"all"``, or ``"none"`` to rank by a metric alone. The default is ``"auto"``, unless
        ``metric``, ``sampled`` or distance correlations are asked for.
    baseline
        A SPEC, such as ``"pssm@17"``. Every setting is probed, and gets its paired gain over this one. A SPEC
        without a window stands at its best one.
    states
        3 or 8.
    intervals
        Bootstrap the held-out scores, in a second pass, for 95% intervals and ties.
    metric
        What to rank by without the probe: ``"heldout"``, ``"mdm"``, ``"crmss"`` or ``"wcrm"``. The default is
        the first; with ``sampled`` it is ``"wcrm"``, and with distance correlations ``"crmss"``.
    sampled
        Use Armano and Tamponi's protocol: the mean of 10 runs on 10,000 residues, without intervals.
    coefficient
        What feeds CR-MSS: ``"pearson"``, or ``"dcor"`` for distance correlations on 2,000 residues.
    samples
        Another size for either sample.
    alpha
        The weight of redundancy in CR-MSS, from 0 to 1.
    seed
        Seeds the folds, the samples, the probe and the bootstrap.
    threads
        The number of cores to use; all by default.
    scheduler
        The address of a Dask scheduler, whose workers then read the data in place of local threads.

    Returns
    -------
    Ranking
        Every setting's scores, and the recommended one.

    Raises
    ------
    UsageError
        If a SPEC, a window or an option is not valid, or every setting has too many features.
    DataError
        If the data lacks labels or a track, has only one class, or has too few chains for five folds.
    ProgramError
        If the cluster cannot be reached or cannot do the job.

    References
    ----------
    Armano and Tamponi, *Exploiting Correlation-based Metrics to Assess Encoding Techniques*.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.rank(ssp_encode.load("demo"), ["psoh", "pssm"], [1, 13]).recommended
    Setting(encoder='pssm', window=13)
    """
    data = as_dataset(data)
    seed = check_seed(seed)
    target = data.target(states)
    procedure = Procedure.of(
        target,
        probe=probe,
        has_baseline=baseline is not None,
        metric=metric,
        intervals=intervals,
        sampled=sampled,
        coefficient=coefficient,
        samples=samples,
        alpha=alpha,
        seed=seed,
    )
    if sampled and scheduler:
        raise UsageError("--sampled reads too little to need a cluster; leave out --scheduler")

    windows = None if windows is None else check_windows(windows)
    data, grid = plan(data, encoders, windows)
    base = None
    if baseline is not None:
        base, grid = Baseline.added(baseline, data, grid, windows)
    if procedure.probe == "none" and len(grid) > 1:
        note(
            "a linear score orders the windows of one encoder well, but can misjudge unlike encoders; "
            "--probe auto compares them by a small network"
        )
    prepared = prepare(data, target, tracks_of(grid))
    data = prepared.chains
    scope = data.scope(target, tracks_of(grid))
    may_keep = scheduler is None and not sampled
    if scheduler is None:
        data = with_shared_columns(data, grid)
    study = Study.of(replace(prepared, chains=data), seed)
    prepared.note_missing_groups()
    keep_freed_memory()

    with open_workers(threads, scheduler) as workers, blas_threads(1):
        grid = dict(zip(fit_together(grid, data, seed, threads), grid.values(), strict=True))
        reading: Grid = grid
        if may_keep:
            data, reading = with_kept_stages(data, grid, threads)
            study = replace(study, data=data)
        scored = _scores(study, reading, procedure, threads, workers, may_keep)
        rows = tabulate(study, target, grid, scored)
        if procedure.probe == "none":
            verdict = judge(rows, procedure.metric)
        else:
            prober = Prober(
                Prepared(data, study.target, prepared.groups),
                Room.of([row.encoder for row in rows], data),
                seed,
                workers,
            )
            rows = probe_all(rows, prober) if procedure.probe == "all" else race(rows, prober)
            procedure = replace(procedure, probe_residues=prober.training_residues)
            verdict = judge_forecasts(rows, target.measure, prober.guess())

    base_setting = None
    if base is not None:
        base_setting, rows = base.compare(rows)
    return Ranking(scope, target, procedure, rows, verdict, base_setting)


def _scores(
    study: Study, grid: Grid, procedure: Procedure, threads: int | None, workers: Workers, may_keep: bool
) -> dict[Encoder, Scored]:
    """Run the scorers on one part of the grid after another. A cluster or a sample takes it all at once."""
    parts = turns(study, grid) if may_keep else [(grid, False)]
    found: dict[Encoder, Scored] = {}
    with progress("Scoring encoders", len(grid), quiet=len(parts) == 1) as advance:
        for part, fits_in_memory in parts:
            keeps = fits_in_memory and procedure.intervals  # only the intervals read the values again
            turn = replace(study, kept={} if keeps else None, is_quiet=len(parts) > 1)
            scored: dict[Encoder, Scored] = {}
            for scorer in procedure.scorers(threads):
                scored = scorer(turn, part, scored, workers)
            found |= scored
            advance(len(part))
    return found
