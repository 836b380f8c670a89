"""The ranking of one grid on one set of chains: the screen, the forecasts and the recommendation."""

from dataclasses import replace

from ssp_encode._util.threads import blas_threads
from ssp_encode.compute.workers import Threads, Workers, open_workers
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking.candidates import Candidates
from ssp_encode.ranking.preload import fit_and_preload
from ssp_encode.ranking.probe import Prober, SampleSize
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.recommendation import has_signal, recommend_by_forecast, recommend_by_metric
from ssp_encode.ranking.result import Ranking
from ssp_encode.ranking.screen import screen
from ssp_encode.ranking.screen_data import ScreenData
from ssp_encode.ranking.shortlist import probe_all, probe_shortlist, with_gains
from ssp_encode.stats import COMPARED_SEEDS


def rank_prepared(
    prepared: Prepared,
    candidates: Candidates,
    procedure: Procedure,
    threads: int | None,
    scheduler: str | None,
) -> Ranking:
    """Screen the candidates, forecast those that could win, and recommend one."""
    seeds = COMPARED_SEEDS if candidates.baseline else 1
    with open_workers(threads, scheduler) as workers:
        return rank_grid(prepared, candidates, procedure, workers, threads, seeds=seeds)[0]


def rank_grid(
    prepared: Prepared,
    candidates: Candidates,
    procedure: Procedure,
    workers: Workers,
    threads: int | None,
    *,
    seeds: int,
    share: float = 1,
) -> tuple[Ranking, Prober | None]:
    """As `rank_prepared`, and return the prober too. ``seeds`` and ``share`` are those of a `Prober`."""
    seed = procedure.seed
    target = prepared.target
    scope = prepared.chains.scope(target, candidates.tracks)
    prepared = prepared.as_rows(candidates.tracks)
    screened = ScreenData.of(prepared, seed)
    is_local = isinstance(workers, Threads)

    with blas_threads(1):
        loaded, grid = fit_and_preload(
            prepared, candidates.grid, seed, threads, is_local=is_local, reads_all=not procedure.sampled
        )
        screened = replace(screened, data=loaded.chains)
        rows = screen(screened, target, grid, procedure, workers, threads, is_local=is_local)
        rows = [row.of_whole_proteins() for row in rows] if target.per_protein else rows
        if procedure.probe == "none":
            return Ranking(scope, target, procedure, rows, recommend_by_metric(rows, procedure.metric)), None

        sample_size = SampleSize.of([row.encoder for row in rows], loaded.chains)
        prober = Prober(
            replace(loaded, target=screened.target), sample_size, seed, workers, seeds=seeds, share=share
        )
        if procedure.probe == "all":
            rows = probe_all(rows, prober)
        else:
            rows = probe_shortlist(rows, prober, has_trial=procedure.has_trial)

    baseline, rows = with_gains(rows, candidates.baseline, candidates.scored_before)
    # Least squares, which the screen rests on, needs many more rows than features.
    is_worth_it = prober.explains_labels() if target.per_protein else has_signal(rows)
    ranking = Ranking(
        scope,
        target,
        procedure,
        rows,
        recommend_by_forecast(rows, baseline) if is_worth_it else None,
        baseline=baseline,
        constant=prober.constant_forecast(),
        probe_residues=prober.training_residues,
    )
    return ranking, prober
