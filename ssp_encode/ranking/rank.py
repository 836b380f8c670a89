"""`rank`: every encoder at every window."""

from collections.abc import Iterable

from ssp_encode._util.threads import blas_threads, thread_map
from ssp_encode.compute.workers import open_workers
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import for_learning
from ssp_encode.dataset.warnings import note_missing_groups
from ssp_encode.encoders.choosing import Wanted
from ssp_encode.encoders.encoder import Encoder, tracks_of
from ssp_encode.errors import UsageError
from ssp_encode.ranking.plan import plan
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.result import Ranking
from ssp_encode.ranking.setting_scores import tabulate
from ssp_encode.ranking.study import Scored, Study
from ssp_encode.ranking.verdict import judge


def rank(
    data: Dataset,
    encoders: Wanted = None,
    windows: Iterable[int] | None = None,
    *,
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
    """Score each encoder at each window, all on the same residues, and recommend one setting.

    Parameters
    ----------
    data
        Labelled chains. Those that are marked as test stay out.
    encoders
        SPECs, patterns such as ``"esm2_t6.*"``, and functions from a `Chain` to a matrix. By default, the
        built-in encoders that the data supports and the tracks given to `load`.
    windows
        Odd numbers. By default 1, 5, 9, 13, 17 and 21; for tracks of over 100 values per residue, 1, 3 and 5.
    states
        3 or 8.
    intervals
        Bootstrap the held-out scores, in a second pass, for 95% intervals and ties.
    metric
        What to rank by: ``"heldout"``, ``"mdm"``, ``"crmss"`` or ``"wcrm"``. The default is the first; with
        ``sampled`` it is ``"wcrm"``, and with distance correlations ``"crmss"``.
    sampled
        Use Armano and Tamponi's protocol: the mean of 10 runs on 10,000 residues, without intervals.
    coefficient
        What feeds CR-MSS: ``"pearson"``, or ``"dcor"`` for distance correlations on 2,000 residues.
    samples
        Another size for either sample.
    alpha
        The weight of redundancy in CR-MSS, from 0 to 1.
    seed
        Seeds the folds, the samples and the bootstrap.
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
    target = data.target(states)
    procedure = Procedure.of(
        target,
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

    data, grid = plan(data, encoders, windows)
    data = for_learning(data, target, tracks_of(grid))
    study = Study.of(data, target, seed)
    note_missing_groups(data)

    with open_workers(threads, scheduler) as workers, blas_threads(1):
        fitted = thread_map(lambda encoder: encoder.fit(data, seed), grid, threads)
        grid = dict(zip(fitted, grid.values(), strict=True))
        scored: dict[Encoder, Scored] = {}
        for scorer in procedure.scorers(threads):
            scored = scorer(study, grid, scored, workers)

    rows = tabulate(study, target, grid, scored)
    return Ranking(data.scope(target), procedure, rows, judge(rows, procedure.metric))
