"""Comparing language models, with each other and with the other encoders, on a sample that grows.

docs/methods.md gives the rules and their reasons.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeAlias

from ssp_encode._util.messages import counted, inform, note, some
from ssp_encode._util.threads import blas_threads
from ssp_encode.choices import model_title
from ssp_encode.compute.workers import Workers
from ssp_encode.metrics.any_table import FOLDS
from ssp_encode.preparation.language_models import LanguageModel
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking.candidates import Candidates, models_read
from ssp_encode.ranking.layers import LayerScreen
from ssp_encode.ranking.model_result import ModelRanking
from ssp_encode.ranking.model_scores import model_scores
from ssp_encode.ranking.procedure import Procedure, tolerance_for
from ssp_encode.ranking.rank_grid import rank_grid
from ssp_encode.ranking.recommendation import (
    best_forecasts_first,
    has_signal,
    may_be_recommended,
    recommend_by_forecast,
)
from ssp_encode.ranking.result import Ranking
from ssp_encode.ranking.samples import Sample, draw_sample
from ssp_encode.ranking.setting_scores import SettingScores
from ssp_encode.report.blocks import percent
from ssp_encode.stats import COMPARED_SEEDS, Estimate

Models: TypeAlias = tuple[LanguageModel, ...]  # those that a setting reads; none for the other encoders

_MOST_DOUBLINGS = 2  # a forecast's rise with the data is not carried further, as it levels off
_OVERSAMPLED = 1.5  # a class whose share of the sample is this much above its share of the data


def compare_models(
    prepared: Prepared, candidates: Candidates, procedure: Procedure, workers: Workers, threads: int | None
) -> ModelRanking:
    """Score every layer on a first sample, and double the sample for as long as the answer is in doubt."""
    prepared.folds(FOLDS, procedure.seed)  # what the whole data would be refused for is refused now
    procedure = replace(procedure, has_trial=False)  # each model needs its forecast
    layer_screen = LayerScreen(prepared, candidates, procedure)
    layers, running = layer_screen.run(workers, threads)
    sample = layer_screen.sample
    baseline_needs_a_model = any(models_read(setting, candidates.models) for setting in candidates.baseline)
    rankings = []
    for doublings in count(1):
        this_round = _Round(sample, running, procedure, workers, threads)
        rankings.append(this_round.decided())
        if not sample.is_largest and (in_doubt := this_round.in_doubt()):
            sample = draw_sample(prepared, procedure.seed, candidates.width, doublings)
            names = some(dict.fromkeys(model_title(model.name) for models in in_doubt for model in models))
            chains = counted(len(sample.prepared.chains), prepared.target.chain_word)
            inform(f"the answer is in doubt, so the sample grows to {chains} for {names}")
        elif this_round.choice() == () and sample.share < 1 and not baseline_needs_a_model:
            # The other encoders have won. They need no embedding, so all chains choose among them.
            in_doubt = []
            sample = Sample(prepared, 1, is_largest=True)
        else:
            break
        running = this_round.narrowed_to(in_doubt)
        del this_round  # its values would stay in memory beside the next one's
    return ModelRanking(
        **vars(rankings[-1]),
        samples=rankings,
        layers=layers,
        models=model_scores(candidates, rankings),
        all_chains=len(prepared.chains),
        oversampled=_oversampled(sample, prepared),
    )


class _Round:
    """The ranking of one sample, and what follows from it."""

    def __init__(
        self,
        sample: Sample,
        candidates: Candidates,
        procedure: Procedure,
        workers: Workers,
        threads: int | None,
    ) -> None:
        made = sample.prepared.with_made_tracks(candidates.tracks)
        ranking, prober = rank_grid(
            made, candidates, procedure, workers, threads, seeds=COMPARED_SEEDS, share=sample.share
        )
        assert prober
        self._ranking = ranking
        self._prober = prober
        self._candidates = candidates
        self._sample = sample
        self._forecasts = best_forecasts_first(ranking.rows)
        self._rows: dict[Models, list[SettingScores]] = defaultdict(list)  # the best first
        for row in self._forecasts:
            self._rows[self._models_of(row)].append(row)
        self._comparisons = max(len(self._rows) - 1, 1)

    def choice(self) -> Models | None:
        """Return the cheapest among the models that tie with the best; None if nothing carries signal."""
        if not self._has_signal():
            return None
        allowed = may_be_recommended(self._forecasts, self._ranking.baseline)
        lead = self._forecasts[allowed[0]]
        tying = [row for row in allowed if (lead - self._forecasts[row]).is_tie(self._comparisons)]
        return min(map(self._models_of, tying), key=lambda models: sum(model.size for model in models))

    def decided(self) -> Ranking:
        """Return the ranking, with the best setting of the chosen model as its recommendation."""
        if (choice := self.choice()) is None:
            return replace(self._ranking, recommendation=None)
        own_rows = [row for row in self._ranking.rows if self._models_of(row) == choice]
        own = recommend_by_forecast(own_rows, self._ranking.baseline)
        chosen = self._forecasts[own.chosen]
        ties = [
            row
            for row, forecast in self._forecasts.items()
            if row in own.ties or (row not in own_rows and (chosen - forecast).is_tie(self._comparisons))
        ]
        return replace(
            self._ranking, recommendation=replace(own, best=next(iter(self._forecasts)), ties=ties)
        )

    def in_doubt(self) -> list[Models]:
        """List the choice and its rivals, which might beat it on more data. Without rivals, list nothing."""
        choice = self.choice()
        best = {models: self._forecasts[rows[0]] for models, rows in self._rows.items()}
        tolerance = tolerance_for(self._ranking.target.measure)
        if choice is None:
            constant = self._prober.constant_forecast()
            hopeful = [models for models in best if (best[models] - constant).at_most(len(best)) > tolerance]
            return hopeful if any(hopeful) else []
        growth = self._expected_growth(best)

        def could_gain(models: Models, over: Models) -> float:
            catching_up = max(growth[models] - growth[over], 0)
            return (best[models] - best[over]).at_most(self._comparisons) + catching_up

        leader = next(iter(best))
        rivals = [
            models
            for models in best
            if models != choice and could_gain(models, choice) > tolerance and could_gain(models, leader) >= 0
        ]
        return [choice, *rivals] if rivals or (choice and self._has_rival_layers(choice, tolerance)) else []

    def _has_rival_layers(self, models: Models, tolerance: float) -> bool:
        """With one label for each protein, the layer and the pooling matter as much as the model does."""
        lead, *others = (self._forecasts[row] for row in self._rows[models])
        is_in_doubt = any((other - lead).at_most(len(others)) > tolerance for other in others)
        return self._ranking.target.per_protein and is_in_doubt

    def narrowed_to(self, running: Sequence[Models]) -> Candidates:
        """Keep the other encoders, and of these models the settings that tie with the model's best."""
        names = set()
        for rows in map(self._rows.__getitem__, running):
            lead = self._forecasts[rows[0]]
            names |= {row.cell.encoder for row in rows if (lead - self._forecasts[row]).is_tie(len(rows))}
        grid = self._candidates.grid
        models = self._candidates.models
        return self._candidates.keeping(
            [one for one in grid if one.name in names or not models_read(one, models)]
        )

    def _models_of(self, row: SettingScores) -> Models:
        return models_read(row.encoder, self._candidates.models)

    def _has_signal(self) -> bool:
        """Least squares can miss a wide layer's signal on few residues, so the probe has a say too."""
        if self._ranking.target.per_protein:
            return self._ranking.recommendation is not None
        lead = next(iter(self._forecasts.values()))
        gain = (lead - self._prober.constant_forecast()).best_of(len(self._forecasts))
        return has_signal(self._ranking.rows) or gain.is_significant_gain

    def _expected_growth(self, best: Mapping[Models, Estimate]) -> dict[Models, float]:
        """Estimate what all the data would add to each forecast, from what the sample's second half added."""
        if len(best) == 1:
            return dict.fromkeys(best, 0)
        with blas_threads(1):
            halved = self._prober.with_half_the_training().forecasts(
                [self._rows[models][0].encoder for models in best]
            )
        doublings = min(-math.log2(self._sample.share), _MOST_DOUBLINGS)
        return {
            models: doublings * (best[models].value - half.value)
            for models, half in zip(best, halved, strict=True)
        }


def _oversampled(sample: Sample, prepared: Prepared) -> list[str]:
    """List the classes that the sample has made much commoner, and say so."""
    target = prepared.target
    if not target.may_have_rare_classes:
        return []
    counts = (one.chains.counts(target).sum(axis=0) for one in (sample.prepared, prepared))
    in_sample, in_data = (own / own.sum() for own in counts)
    shares = {
        letter: f"{target.named(letter)} is {percent(ours)}% against {percent(theirs)}%"
        for letter, ours, theirs in zip(target.classes, in_sample, in_data, strict=True)
        if ours > _OVERSAMPLED * theirs
    }
    if shares:
        note(f"the sample keeps rare classes, which are commoner than in the data: {some(shares.values())}")
    return list(shares)
