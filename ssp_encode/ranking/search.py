"""`search`: the best combination of encoders, stages and windows."""

from collections.abc import Iterable, Sequence

from ssp_encode._util.threads import blas_threads, heeding_threads
from ssp_encode._util.types import PathLike, listed
from ssp_encode.compute.workers import Workers, open_workers
from ssp_encode.dataset.selection import check_by_residue
from ssp_encode.encoders.choosing import EncodersArgument
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import check_seed
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.preparation.on_demand import is_planned
from ssp_encode.preparation.prepare import Prepared, prepare
from ssp_encode.ranking.candidates import Candidates, models_of
from ssp_encode.ranking.forward_selection import ForwardSelection, SearchablePart, gather_pool
from ssp_encode.ranking.layers import LayerScreen
from ssp_encode.ranking.probe import Prober, SampleSize
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.samples import largest_sample
from ssp_encode.ranking.search_result import Search
from ssp_encode.report.result import with_notes

_UNSEEN_ONE_IN = 5
_NARROW_PARTS = 100  # values per residue that the probe's sample leaves room for, beside the widest track


@with_notes
@heeding_threads
def search(
    data: Data,
    encoders: EncodersArgument = None,
    windows: Iterable[int] | None = None,
    *,
    language_model: PathLike | Sequence[PathLike] = (),
    states: int = 3,
    groups: bool = True,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Search:
    """Build the best combination part by part, and forecast its score on chains that the search never saw.

    Parameters
    ----------
    data
        Labelled chains. Those that are marked as test stay out, and a fifth of the rest is kept for the
        final forecast.
    encoders
        What to combine, as in `rank`. A part that has stages or a window keeps them; for the others they are
        searched too. By default, the built-in encoders and all of the data's tracks. Of a language model
        whose layers the data lacks, the three best layers are taken.
    windows
        The windows that a part may take, by default those of `rank`.
    language_model
        As in `rank`.
    states
        3 or 8.
    groups
        As in `rank`.
    seed
        Seeds the folds, the probe and the bootstrap.
    threads
        The number of cores to use; all by default.
    scheduler
        The address of a Dask scheduler, whose workers then train the probes.

    Returns
    -------
    Search
        The steps, and in ``recommended`` the setting to give to `train`.

    Raises
    ------
    UsageError
        If a SPEC or a window is not valid.
    DataError
        If the data lacks labels or a track, has only one class, or has fewer than five unrelated chains.
    ProgramError
        If the cluster cannot be reached or cannot do the job.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.search(ssp_encode.load("demo"), ["pssm"], [1, 9]).recommended.window
    9
    """
    data = as_dataset(data)
    check_by_residue(
        data, "search", "`rank` compares encoders, also joined by +, and `benchmark` trains them"
    )
    seed = check_seed(seed)
    target = data.target(states)
    data, pool = gather_pool(data, encoders, windows, listed(language_model))
    sample_size = SampleSize(
        width=max(searchable.first_forms[0].width(data) for searchable in pool) + _NARROW_PARTS,
        window=max(searchable.windows[-1] for searchable in pool),
    )
    held = [name for name in _tracks(pool) if not is_planned(data, name)]
    prepared = prepare(data, target, held, groups=groups)
    has_layers_to_make = held != _tracks(pool)
    if has_layers_to_make:  # no more is embedded than the probe takes
        prepared = largest_sample(prepared, seed, sample_size.width).prepared
    is_unseen = prepared.folds(_UNSEEN_ONE_IN, seed) == 0

    if has_layers_to_make:
        with open_workers(threads, scheduler) as workers:
            pool = _with_best_layers(pool, prepared.select(~is_unseen), seed, workers, threads)
            prepared = prepared.with_made_tracks(_tracks(pool))
    occurring = prepared.occurring()
    seen = occurring.select(~is_unseen)

    with open_workers(threads, scheduler) as workers, blas_threads(1):
        prober = Prober(seen, sample_size, seed, workers)
        steps = ForwardSelection(seen.chains, prober, seed, threads).run(pool)
        tried = {encoder.name: forecast for encoder, forecast in prober.known.items()}
        del prober  # its values would stay in memory beside the next one's
        forecast = None
        if steps:
            winner = [steps[-1].encoder]
            final_prober = Prober(occurring, SampleSize.of(winner, data), seed, workers, is_unseen)
            (forecast,) = final_prober.forecasts(winner)
    unseen = prepared.chains.select(is_unseen).scope(target)
    return Search(
        prepared.chains.scope(target, _tracks(pool)), unseen, target.measure, steps, forecast, tried, seed
    )


def _tracks(pool: Sequence[SearchablePart]) -> list[str]:
    return Encoder(tuple(searchable.first_forms[0] for searchable in pool)).tracks


def _with_best_layers(
    pool: Sequence[SearchablePart], seen: Prepared, seed: int, workers: Workers, threads: int | None
) -> list[SearchablePart]:
    """Of each language model, keep the layers that are best by themselves on a sample."""
    data = seen.chains
    encoders = [Encoder((searchable.first_forms[0].at(None),)) for searchable in pool]
    candidates = Candidates(data, dict.fromkeys(encoders, (1,)), models=models_of(data, encoders))
    procedure = Procedure.of(seen.target, probe="all", intervals=False, sampled=False, seed=seed)
    screen = LayerScreen(seen, candidates, procedure)
    _, best = screen.run(workers, threads)
    return [searchable for searchable, encoder in zip(pool, encoders, strict=True) if encoder in best.grid]
