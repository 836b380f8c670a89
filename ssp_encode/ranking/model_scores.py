"""One row of a comparison of language models: a model's best layer, its gain and its cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ssp_encode._util.types import Json
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.preparation.embedding_speed import measured_speed
from ssp_encode.preparation.language_models import LanguageModel
from ssp_encode.ranking.candidates import Candidates, layers_read, models_read
from ssp_encode.ranking.recommendation import best_forecasts_first
from ssp_encode.ranking.result import Ranking
from ssp_encode.ranking.setting_scores import SettingScores, forecast_dict, gain_dict
from ssp_encode.stats import Difference, Estimate, holm_corrected

PROTEINS = 10_000  # the size of set that a cost is also given for
_TIMED_CHAINS = 200  # at most, where a model's speed has still to be measured


class Cost(NamedTuple):
    """What `embed` takes for some chains."""

    seconds: float
    bytes: int


@dataclass(frozen=True)
class ModelScores:
    """All that is known of one language model."""

    model: LanguageModel  # at the layers of its best setting
    best: SettingScores
    forecast: Estimate
    chains: int  # of the largest sample that it was forecast on
    gain: Difference | None  # over the next smaller model, on the largest sample that both were forecast on
    residues_per_second: float
    for_data: Cost
    for_many: Cost  # for PROTEINS chains that are as long as the data's

    @property
    def layer(self) -> int:
        return self.model.layers[-1]

    def to_dict(self) -> Json:
        return {
            "name": self.model.name,
            "layer": self.layer,
            **self.best.setting.to_dict(),
            "chains": self.chains,
            "forecast": forecast_dict(self.forecast),
            "gain": gain_dict(self.gain),
            "residues_per_second": self.residues_per_second,
            "bytes_per_residue": self.model.bytes_per_residue,
            "for_data": self.for_data._asdict(),
            "for_10000_proteins": self.for_many._asdict(),
        }


def model_scores(candidates: Candidates, samples: Sequence[Ranking]) -> list[ModelScores]:
    """Describe each model, the smallest first, given the rankings of the growing samples."""
    rows = []
    smaller: dict[Ranking, tuple[SettingScores, Estimate]] = {}
    for model in candidates.models:
        own = {ranking: best for ranking in samples if (best := best_of(model, ranking, candidates.models))}
        if not own:
            continue  # every setting of it was above the limit on features
        gains = [own[ranking][1] - smaller[ranking][1] for ranking in own if ranking in smaller]
        last = list(own)[-1]
        best_row, forecast = own[last]
        at_best = model.at_layers(layers_read(best_row.encoder, model))
        rows.append(
            ModelScores(
                at_best,
                best_row,
                forecast,
                last.scope.chains,
                gains[-1] if gains else None,
                *_costs(at_best, candidates.data),
            )
        )
        smaller = own
    corrected = iter(holm_corrected([row.gain for row in rows if row.gain]))
    return [replace(row, gain=row.gain and next(corrected)) for row in rows]


def best_of(
    model: LanguageModel, ranking: Ranking, models: Sequence[LanguageModel]
) -> tuple[SettingScores, Estimate] | None:
    """Return a model's recommended setting in a ranking, or else its best one, with the forecast."""
    chosen = ranking.recommendation and ranking.recommendation.chosen
    own = [
        pair
        for pair in best_forecasts_first(ranking.rows).items()
        if model in models_read(pair[0].encoder, models)
    ]
    return min(own, key=lambda pair: pair[0] is not chosen, default=None)


def _costs(model: LanguageModel, data: Dataset) -> tuple[float, Cost, Cost]:
    """Return the speed, the cost for all of the data, and that for PROTEINS chains."""
    readable = data.select(data.hashes != 0)
    distinct = readable.select(np.sort(np.unique(readable.hashes, return_index=True)[1]))
    timed = list(filter(None, distinct.select(slice(_TIMED_CHAINS)).sequences()))
    speed = measured_speed(model.at_layers(model.layers), timed)  # any weights go with this copy
    per_protein = data.target().per_protein
    rows, distinct_rows = (len(part) if per_protein else part.residues for part in (data, distinct))
    row_bytes = 2 * model.width * (model.layers[-1] + 1) if per_protein else model.bytes_per_residue
    running = speed.seconds(model, distinct.chains.lengths.tolist()) - speed.loading_seconds
    scale = PROTEINS / len(distinct)
    return (
        distinct.residues / running,
        Cost(speed.loading_seconds + running, rows * row_bytes),
        Cost(
            speed.loading_seconds + scale * running,
            round(scale * distinct_rows * row_bytes),
        ),
    )
