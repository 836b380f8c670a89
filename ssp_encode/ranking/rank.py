"""`rank`: every encoder at every window."""

from collections.abc import Iterable, Sequence

from ssp_encode._util.threads import heeding_threads
from ssp_encode._util.types import PathLike, listed
from ssp_encode.compute.workers import open_workers
from ssp_encode.encoders.choosing import EncodersArgument
from ssp_encode.errors import UsageError, check_seed
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.preparation.on_demand import is_planned
from ssp_encode.preparation.prepare import prepare
from ssp_encode.ranking.candidates import Candidates
from ssp_encode.ranking.model_comparison import compare_models
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.rank_grid import rank_prepared
from ssp_encode.ranking.result import Ranking
from ssp_encode.report.result import with_notes


@with_notes
@heeding_threads
def rank(
    data: Data,
    encoders: EncodersArgument = None,
    windows: Iterable[int] | None = None,
    *,
    language_model: PathLike | Sequence[PathLike] = (),
    probe: str | None = None,
    baseline: str | None = None,
    states: int = 3,
    intervals: bool = True,
    metric: str | None = None,
    sampled: bool = False,
    coefficient: str = "pearson",
    samples: int | None = None,
    alpha: float = 1.0,
    groups: bool = True,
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
        built-in encoders that the data supports and its tracks. A name such as ``"esm2-35m"`` stands for
        every layer of that model. Models are compared on a sample of the chains, which alone is embedded.
    windows
        Odd numbers. By default 1, 5, 9, 13, 17 and 21; for tracks of over 100 values per residue, 1, 3 and 5;
        for a model that is compared on a sample, 1.
    language_model
        Further models whose layers join the encoders, each a name on the hub or a folder, as in `embed`.
    probe
        Which settings a tiny network is trained on, to forecast the ``mlp``'s accuracy: ``"auto"`` for those
        that could win, ``"all"``, or ``"none"`` to rank by a metric alone. The default is ``"auto"``, unless
        ``metric``, ``sampled`` or distance correlations are asked for.
    baseline
        A SPEC, such as ``"pssm@17"``. Every setting is probed with three seeds, and gets its paired gain
        over this one. It is recommended unless a gain passes Holm's correction. A SPEC without a window
        stands at its best one.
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
    groups
        Keep homologues in one fold, and search for them if the data has no groups. With False, only identical
        sequences stay together, which suits a study of one family.
    seed
        Seeds the folds, the samples, the probe and the bootstrap.
    threads
        The number of cores to use; all by default.
    scheduler
        The address of a Dask scheduler, whose workers then read the data in place of local threads.

    Returns
    -------
    Ranking
        Every setting's scores, and the recommended one; with language models, each one's cost too.

    Raises
    ------
    UsageError
        If a SPEC, a window or an option is not valid, or every setting has too many features.
    DataError
        If the data lacks labels or a track, has only one class, or has too few groups for five folds.
    ProgramError
        If the cluster cannot do the job, a language model cannot be had, or the extra ``embed`` is missing.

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

    candidates = Candidates.of(
        data,
        encoders,
        windows,
        baseline,
        language_models=listed(language_model),
        compares_models=procedure.probe != "none",
    )
    if candidates.models:
        held = [name for name in candidates.tracks if not is_planned(candidates.data, name)]
        prepared = prepare(candidates.data, target, held, groups=groups)
        with open_workers(threads, scheduler) as workers:
            return compare_models(prepared, candidates, procedure, workers, threads)
    procedure.note_limits(candidates.grid)
    prepared = prepare(candidates.data, target, candidates.tracks, groups=groups)
    return rank_prepared(prepared, candidates, procedure, threads, scheduler)
