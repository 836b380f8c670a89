"""`rank`: every encoder at every window."""

from collections.abc import Iterable
from dataclasses import replace

from ssp_encode._util.messages import progress
from ssp_encode._util.threads import blas_threads, thread_map
from ssp_encode.choices import COEFFICIENTS, METRICS
from ssp_encode.compute.workers import open_workers
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import for_learning, note_missing_groups
from ssp_encode.encoders.choosing import Wanted
from ssp_encode.errors import UsageError, check_choice
from ssp_encode.ranking.exact import Scored, score_exactly
from ssp_encode.ranking.intervals import bootstrap
from ssp_encode.ranking.plan import plan
from ssp_encode.ranking.result import Ranking, tabulate
from ssp_encode.ranking.sampled import DCOR_SAMPLES, PAPER_SAMPLES, dcor_scores, score_samples
from ssp_encode.ranking.study import Study

_SAMPLES = range(100, 100_001)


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
    encoders
        SPECs, patterns such as ``"esm2_t6.*"``, and functions from a `Chain` to a matrix. By default, the
        built-in encoders that the data supports and the tracks given to `load`.
    windows
        By default 1, 5, 9, 13, 17 and 21; for tracks of over 100 values a residue, 1, 3 and 5.
    intervals
        Bootstrap the held-out scores, in a second pass, for 95% intervals and ties.
    metric : "heldout", "mdm", "crmss" or "wcrm"
        What to rank by. The default is "heldout"; with ``sampled``, "wcrm"; with "dcor", "crmss".
    sampled
        Use Armano and Tamponi's protocol: the mean of 10 runs on 10,000 residues, without intervals.
    coefficient : "pearson" or "dcor"
        What feeds CR-MSS. Distance correlations are taken on 2,000 residues.
    samples
        Another size for either sample.
    alpha
        The weight of redundancy in CR-MSS.
    scheduler
        The address of a Dask scheduler, whose workers then read the data in place of local threads.

    Examples
    --------
    >>> import ssp_encode
    >>> rank(ssp_encode.load("demo"), ["psoh", "pssm"], [1, 13], intervals=False).recommended
    Setting(encoder='pssm', window=13)
    """
    metric = metric or ("crmss" if coefficient == "dcor" else "wcrm" if sampled else "heldout")
    check_choice("metric", metric, METRICS)
    check_choice("coefficient", coefficient, COEFFICIENTS)
    if metric == "mdm" and states == 8:
        raise UsageError("MDM has no overall value for eight states; rank by another metric")
    if not 0 <= alpha <= 1:
        raise UsageError(f"alpha runs from 0 to 1, not {alpha}")
    if samples is not None and (samples not in _SAMPLES or not (sampled or coefficient == "dcor")):
        raise UsageError(
            f"--samples runs from {_SAMPLES[0]} to {_SAMPLES[-1]:,}, "
            "and needs --sampled or --coefficient dcor"
        )
    if sampled and scheduler:
        raise UsageError("--sampled reads too little to need a cluster; leave out --scheduler")

    data, grid = plan(data, encoders, windows)
    data = for_learning(data, states, dict.fromkeys(track for encoder in grid for track in encoder.tracks))
    study = Study.of(data, states, seed)
    note_missing_groups(data)
    paper_samples, dcor_samples, replicates = samples or PAPER_SAMPLES, samples or DCOR_SAMPLES, None
    with open_workers(threads, scheduler) as workers, blas_threads(1):
        grid = dict(
            zip(
                thread_map(lambda encoder: encoder.fit(data, seed), grid, threads), grid.values(), strict=True
            )
        )
        if sampled:
            runs = thread_map(
                lambda e: score_samples(study, e, grid[e], samples=paper_samples, alpha=alpha, seed=seed),
                grid,
                threads,
            )
            scored = dict(zip(grid, map(Scored, runs), strict=True))
        else:
            scored = score_exactly(study, grid, alpha, workers)
            replicates = bootstrap(study, scored, workers, seed) if intervals else None
    if coefficient == "dcor":
        with progress("Distance correlations", len(grid)) as advance:
            for encoder, own in scored.items():
                values = dcor_scores(
                    study,
                    encoder,
                    grid[encoder],
                    samples=dcor_samples,
                    alpha=alpha,
                    seed=seed,
                    threads=threads,
                )
                scored[encoder] = replace(own, scores={**own.scores, "crmss": values})
                advance(1)
    protocol = {
        "metric": metric,
        "sampled": paper_samples if sampled else None,
        "coefficient": coefficient,
        "dcor_samples": dcor_samples if coefficient == "dcor" else None,
        "alpha": alpha,
        "seed": seed,
    }
    return tabulate(study, grid, scored, replicates, protocol)
