"""The first step of a comparison of language models: every layer, on the first sample.

All layers of a model are on disk only while they are scored. What stays in the cache is their scores, and the
values of the few layers that could win.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ssp_encode._util.cache import JSON, Cache, digest, user_cache
from ssp_encode._util.messages import counted, inform, some, time_text
from ssp_encode._util.types import Json
from ssp_encode._version import VERSION
from ssp_encode.choices import model_title
from ssp_encode.compute.devices import product_speed
from ssp_encode.compute.workers import Workers
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Setting
from ssp_encode.metrics.values import MetricValues
from ssp_encode.preparation.embedding_cache import EmbeddingCache
from ssp_encode.preparation.embedding_speed import expected_speed
from ssp_encode.preparation.language_models import LanguageModel
from ssp_encode.preparation.on_demand import is_planned, keep_layers, planned_models
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking.candidates import Candidates, models_read
from ssp_encode.ranking.procedure import Procedure
from ssp_encode.ranking.rank_grid import rank_grid
from ssp_encode.ranking.recommendation import best_forecasts_first
from ssp_encode.ranking.samples import draw_sample
from ssp_encode.ranking.setting_scores import SettingScores
from ssp_encode.stats import Estimate

KEPT_LAYERS = 3  # of each model, in each SPEC that names it
# Scoring a layer takes as long as so many operations of a matrix product, for each value of each residue.
_OPERATIONS_PER_VALUE = 9_000


class LayerScreen:
    """Scores the layers of the candidates' models, one model at a time."""

    def __init__(self, prepared: Prepared, candidates: Candidates, procedure: Procedure) -> None:
        self._all_chains = len(prepared.chains)
        self.sample = draw_sample(prepared, procedure.seed, candidates.width)
        self._candidates = candidates
        self._procedure = replace(procedure, probe="all", intervals=False)
        self._finished: Cache[list[Json]] = Cache(user_cache(), "layers", JSON)
        grids: dict[tuple[LanguageModel, ...], dict[Encoder, Sequence[int]]] = defaultdict(dict)
        for encoder, windows in candidates.grid.items():
            if models := models_read(encoder, candidates.models):
                grids[models][encoder] = windows[:1]
        self._parts = [Candidates(candidates.data, grid, models=models) for models, grid in grids.items()]

    def run(self, workers: Workers, threads: int | None) -> tuple[list[SettingScores], Candidates]:
        """Return every layer's scores, and the candidates without the layers that cannot win."""
        self._announce()
        rows = [row for part in self._parts for row in self._rows(part, workers, threads)]
        others = [
            encoder for encoder in self._candidates.grid if not models_read(encoder, self._candidates.models)
        ]
        return rows, self._candidates.keeping({*others, *self._best(rows)})

    def _announce(self) -> None:
        """Say what will be downloaded, and about how long the work will take."""
        models = self._candidates.models
        for download in filter(None, (model.checkpoint.download_text() for model in models)):
            inform(f"this will download {download}")
        chains = self.sample.prepared.chains
        which = "all" if self.sample.share == 1 else f"{len(chains):,} of the"
        seconds = self._seconds()
        inform(
            f"scoring the layers of {some(model_title(model.name) for model in models)} on {which} "
            f"{counted(self._all_chains, self.sample.prepared.target.chain_word)} "
            f"({counted(chains.residues, 'residue')}) "
            + (f"will take about {time_text(seconds)}" if seconds else "was finished before")
        )

    def _seconds(self) -> float:
        """Estimate the time of what has not been finished before."""
        data = self.sample.prepared.chains
        seconds = 0.0
        for part in self._parts:
            if self._finished.get(self._key(part)) is not None:
                continue
            for model in planned_models(data, part.tracks):
                seconds += expected_speed(model).seconds(model, data.chains.lengths.tolist())
            features = sum(encoder.features(data, windows[0]) for encoder, windows in part.grid.items())
            rows = len(data) if self.sample.prepared.target.per_protein else data.residues
            seconds += _OPERATIONS_PER_VALUE * features * rows / product_speed("cpu", "float32")
        return seconds

    def _rows(self, part: Candidates, workers: Workers, threads: int | None) -> list[SettingScores]:
        key = self._key(part)
        all_layers = EmbeddingCache.of_job(user_cache() / "samples" / key)
        if (saved := self._finished.get(key)) is None:
            saved = list(map(_saved, self._scored(part, all_layers, workers, threads)))
            self._finished.put(key, saved)
        all_layers.clear()
        measure = self.sample.prepared.target.measure
        return [
            _restored(row, encoder, windows[0], self._procedure.seed, measure)
            for row, (encoder, windows) in zip(saved, part.grid.items(), strict=True)
        ]

    def _scored(
        self, part: Candidates, all_layers: EmbeddingCache, workers: Workers, threads: int | None
    ) -> Sequence[SettingScores]:
        """Embed the sample and score it. The layers that could win end up in the shared cache."""
        planned, share, _ = self.sample
        has_few_layers = len(part.grid) <= KEPT_LAYERS or planned.target.per_protein  # pooled ones are small
        made = planned.with_made_tracks(part.tracks, None if has_few_layers else all_layers)
        names = some(model_title(model.name) for model in part.models)
        inform(f"scoring {names}")
        ranking, _ = rank_grid(made, part, self._procedure, workers, threads, seeds=1, share=share)
        if not has_few_layers:
            kept = replace(part, baseline=self._candidates.baseline).keeping(self._best(ranking.rows))
            keep_layers(planned.chains, made.chains, kept.tracks)
        return ranking.rows

    def _best(self, rows: Sequence[SettingScores]) -> list[Encoder]:
        """Keep the best few among the encoders that differ only in their layers."""
        if self.sample.prepared.target.per_protein:  # the first sample is too small to rule out a layer
            return list(self._candidates.grid)
        by_name = {encoder.name: encoder for encoder in self._candidates.grid}
        alike: dict[str, list[Encoder]] = defaultdict(list)
        for row in best_forecasts_first(rows):
            alike[_without_layers(row.cell.encoder, self._candidates.models)].append(
                by_name[row.cell.encoder]
            )
        return [encoder for encoders in alike.values() for encoder in encoders[:KEPT_LAYERS]]

    def _key(self, part: Candidates) -> str:
        """Hash all that decides the scores."""
        data = self.sample.prepared.chains
        target = self.sample.prepared.target
        tracks = [
            data.tracks[name].origin.to_dict() if is_planned(data, name) else data.content_hash(target, name)
            for name in part.tracks
        ]
        settings = [encoder.at(windows[0]).name for encoder, windows in part.grid.items()]
        labels = data.content_hash(target, None)
        return digest(
            VERSION, self._procedure.to_dict(), repr(target), self.sample.share, labels, tracks, settings
        )


def _without_layers(spec: str, models: Iterable[LanguageModel]) -> str:
    """Write each model's name in place of its layer."""
    for model in models:
        spec = re.sub(
            rf"(?<![^+]){re.escape(model.prefix)}\.\d+(?![^+:@])", model.name.replace("\\", "/"), spec
        )
    return spec


def _saved(row: SettingScores) -> Json:
    assert row.forecast
    sums = row.forecast.sums
    return {
        "features": row.features,
        "scores": row.metrics_dict(),
        "sums": sums.values[:, 0].T.tolist(),
        "informative": sums.informative,
    }


def _restored(saved: Json, encoder: Encoder, window: int, seed: int, measure: str) -> SettingScores:
    totals, counts = np.array(saved["sums"])
    return SettingScores(
        encoder.setting(window),
        Setting(encoder.name, window),
        encoder.at(window),
        saved["features"],
        {metric: MetricValues(values) for metric, values in saved["scores"].items()},
        forecast=Estimate.of_mean(totals, counts, seed, saved["informative"], measure),
    )
