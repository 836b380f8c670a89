"""The result of `rank` where it has compared language models."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ssp_encode._util.messages import counted, size_text, time_text
from ssp_encode._util.types import Json
from ssp_encode.choices import NAMED_MODELS, layer_title, model_title
from ssp_encode.dataset.pooling import DEFAULT_POOLING
from ssp_encode.encoders.wording import encoder_definitions, encoder_title, setting_title, typed_spec
from ssp_encode.evaluation.wording import (
    SCORE_NAMES,
    STAR_LEGEND,
    estimate_cells,
    estimate_text,
    points_text,
    scale_of,
    score_label,
)
from ssp_encode.preparation.language_models import LanguageModel
from ssp_encode.ranking.candidates import layers_read, models_read
from ssp_encode.ranking.layers import KEPT_LAYERS
from ssp_encode.ranking.model_scores import PROTEINS, Cost, ModelScores, best_of
from ssp_encode.ranking.procedure import tolerance_for
from ssp_encode.ranking.recommendation import best_forecasts_first, recommend_by_forecast
from ssp_encode.ranking.result import Ranking
from ssp_encode.ranking.setting_scores import SettingScores
from ssp_encode.ranking.summary import forecast_model, gains_sentence, use_sentence
from ssp_encode.report.blocks import Block
from ssp_encode.report.result import Captioned, flattened, methods_paragraph
from ssp_encode.stats import COMPARED_SEEDS

if TYPE_CHECKING:
    from pandas import DataFrame

    from ssp_encode.ranking.model_figure import CostPoint

_STORE = "embedded.h5"
_LAYERS = (
    f"Every layer got a forecast first, and each model's {KEPT_LAYERS} best layers then got one from "
    f"{COMPARED_SEEDS} seeds."
)
_POOLED_LAYERS = (
    "Every layer was scored on the first sample, and again for as long as it tied with its model's best."
)


@dataclass(frozen=True)
class CommandLine:
    """What the next command must repeat of this one."""

    data: Sequence[str]  # DATA, and the options that say how it is read
    options: Sequence[str]  # those that `train` shares with `rank`


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ModelRanking(Ranking):
    """A `Ranking` of the last sample, with what the earlier samples have shown and each model's cost."""

    title = "Which language model, which layer, and at what cost?"

    samples: Sequence[Ranking]  # from the first to the last
    layers: Sequence[SettingScores]  # all of them, on the first sample
    models: Sequence[ModelScores]  # the smallest first
    all_chains: int  # that the samples were drawn from
    oversampled: Sequence[str]  # the classes that are much commoner in the last sample than in the data
    command_line: CommandLine | None = None  # None in Python

    @property
    def summary(self) -> str:
        chosen = self._chosen()
        if chosen is None:
            return super().summary
        gains = [] if self.baseline is None else [gains_sentence(self.rows, self.baseline)]
        if used := self._models_of(chosen):
            sentences = [*self._model_sentences(chosen, used), *gains]
        else:
            sentences = [self._without_models().answer, self._no_model_sentence()]
        return "\n  ".join([" ".join([*sentences, "Train it with:"]), *self._next_steps(chosen)])

    def findings(self) -> Json:
        return super().findings() | {
            "results": [row.to_dict() | {"chains": chains} for row, chains in self._all_rows()],
            "models": [model.to_dict() for model in self.models],
        }

    def blocks(self) -> Iterator[Block]:
        yield self._models_block()
        yield self._cost_block()
        yield self._forecast_block()

    def details(self) -> Block:
        rows, chains = zip(*self._all_rows(), strict=True)
        block = Ranking(self.scope, self.target, self.procedure, rows, None).details()
        added = [
            [f"{count:,}", estimate_cells(row.forecast)[0] if row.forecast else ""]
            for row, count in zip(rows, chains, strict=True)
        ]
        shown = 1 if self.target.per_protein else 2  # its table has the forecasts already
        return replace(
            block,
            header=[*block.header, *[self._chains, "forecast"][:shown]],
            rows=[[*cells, *more[:shown]] for cells, more in zip(block.rows, added, strict=True)],
        )

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.ranking.model_figure import depth_and_cost

        lines = self._depth_lines()
        has_curves = any(len(points) > 1 for points in lines.values())
        has_costs = len(self.models) > 1
        if not (has_curves or has_costs):
            yield from super().figures()
            return
        captions = []
        if has_curves:
            captions.append(
                f"The forecast for every layer, on {self._counted(self.samples[0].scope.chains)}."
            )
        if has_costs:
            captions.append(
                "Each model's best forecast with its 95% interval, "
                f"against the time to embed {PROTEINS:,} proteins."
            )
        yield Captioned(
            " ".join(captions),
            depth_and_cost(
                lines if has_curves else {},
                self._cost_points() if has_costs else {},
                self._best_other(),
                f"forecast {score_label(self.target.measure)}",
                self._chains,
            ),
        )
        if self.baseline:
            yield next(super().figures())

    def methods(self) -> str:
        first = self.samples[0]
        sizes = [f"{sample.scope.chains:,}" for sample in self.samples]
        is_sample = self.scope.chains < self.all_chains
        sentences = [
            *self.scope.methods("The final sample of the data" if is_sample else "The data"),
            *first.scope.tracks,
            *encoder_definitions(
                (row.cell.encoder for row in first.rows), has_windows=not self.target.per_protein
            ),
        ]
        if first.scope.chains < self.all_chains:
            samples = "a sample" if len(sizes) == 1 else "nested samples"
            sentences.append(
                f"The encoders were compared on {samples} of {' and '.join(sizes)} of the "
                f"{self._counted(self.all_chains)}, drawn in turn from each group."
            )
        if len(sizes) > 1:
            sentences.append(
                "The sample was doubled for the models that might still have beaten the choice by "
                f"{points_text(self.target.measure, tolerance_for(self.target.measure))}."
            )
        sentences += [*self._ranking_sentences(), _POOLED_LAYERS if self.target.per_protein else _LAYERS]
        if first.scope.chains < self.all_chains and not self.target.per_protein:
            sentences.append("On a sample, the probe's weight decay grew with the features per residue.")
        if len(self.models) > 1:
            sentences.append("Among language models that tied with the best, the smallest was chosen.")
        sentences.append("A cost was scaled from the speed that was measured while the sample was embedded.")
        return methods_paragraph(sentences, self.procedure.seed, "numpy", "torch")

    def _overview(self) -> "DataFrame":
        import pandas as pd

        frame = pd.DataFrame([flattened(model.to_dict()) for model in self.models]).set_index("name")
        return frame.rename(index=model_title).filter(
            regex="^(layer|chains|forecast|gain_score|residues|for_data)"
        )

    # The words

    def _model_sentences(self, chosen: SettingScores, used: Sequence[ModelScores]) -> Iterator[str]:
        forecasts = best_forecasts_first(self.rows)
        yield use_sentence(
            self._name(chosen),
            forecasts[chosen],
            per_protein=self.target.per_protein,
            base_rate=self._base_rate,
        )
        if self.oversampled:
            yield "That is from a sample in which rare classes are commoner, so all the data may score lower."
        elif self.scope.chains < self.all_chains:
            yield f"That is from a sample; with all {self._counted(self.all_chains)} it should score higher."
        rival = next((row for row in forecasts if self._models_of(row) != used), None)
        if rival and rival in self._ties:
            yield f"It ties with {self._name(rival)}, which costs more."
        elif rival and (lead := forecasts[chosen] - forecasts[rival]).value > 0:
            yield f"Its lead over {self._name(rival)} is {estimate_text(lead)}."
        cost = Cost(*map(sum, zip(*(row.for_data for row in used), strict=True)))
        yield f"Embedding all of the data takes about {time_text(cost.seconds)} and {size_text(cost.bytes)}."

    def _without_models(self) -> Ranking:
        """Return the last ranking as it would be if no model had taken part, but for one in the baseline."""
        rows = [row for row in self.rows if not self._models_of(row) or row.setting == self.baseline]
        last = self.samples[-1]
        return replace(last, rows=rows, recommendation=recommend_by_forecast(rows, self.baseline))

    def _no_model_sentence(self) -> str:
        """Compare the best model with the best other encoder, on the last sample that had a model."""
        for sample in reversed(self.samples):
            forecasts = best_forecasts_first(sample.rows)
            if model := next(filter(self._models_of, forecasts), None):
                other = next(row for row in forecasts if not self._models_of(row))
                gain = estimate_text(forecasts[model] - forecasts[other])
                return (
                    f"No language model is worth its cost: on {self._counted(sample.scope.chains)}, "
                    f"the best of them, {self._name(model)}, gains {gain} "
                    f"over {setting_title(other.setting)}."
                )
        return ""

    def _name(self, row: SettingScores) -> str:
        """Name a setting. A layer's window of 1 goes without saying."""
        titles = {
            track: layer_title(model.name, layer)
            for model in self._whole_models
            for layer, track in zip(model.layers, model.tracks, strict=True)
        }
        if row.setting.window == 1 and self._models_of(row):
            return encoder_title(row.setting.encoder, titles)
        return setting_title(row.setting, titles)

    def _next_steps(self, chosen: SettingScores) -> Iterator[str]:
        """`train` makes the layers of the models that a SPEC can name. Those of the others need `embed`."""
        used = [row.model for row in self._models_of(chosen)]
        spec = typed_spec(chosen.setting.encoder)
        window = chosen.setting.window
        others = [model for model in used if model.name not in NAMED_MODELS]
        poolings = {part.source.rpartition(":")[2] for part in chosen.encoder.parts if part.is_pooled}
        if others and poolings - {DEFAULT_POOLING}:
            yield "# Leave the target out of `embed`, which otherwise keeps only each protein's mean."
        if self.command_line is None:
            for model in others:
                keywords = f"layers={model.layers}, name={model.prefix!r}"
                yield f"data = ssp_encode.embed(data, {model.name!r}, {keywords})"
            states = ", states=8" if self.target.states == 8 else ""
            setting = repr(spec) if self.target.per_protein else f"{spec!r}, {window}"
            yield f"ssp_encode.train(data, {setting}{states})"
            return
        data = self.command_line.data
        for model in others:
            layers = ",".join(map(str, model.layers))
            options = ["--model", model.name, "--layers", layers, "--name", model.prefix, "-o", _STORE]
            yield shlex.join(["ssp-encode", "embed", *data, *options])
            data = [_STORE] if self.target.states else [_STORE, "--target", self.target.name]
        windows = [] if self.target.per_protein else ["--window", str(window)]
        options = [*self.command_line.options, "--encoder", spec, *windows, "-o", "best.model"]
        yield shlex.join(["ssp-encode", "train", *data, *options])

    # The tables and the figure

    def _models_block(self) -> Block:
        rows = [
            [
                model_title(row.model.name),
                str(row.layer) + ("*" if row.best is self._chosen() else " "),
                f"{row.chains:,}",
                *estimate_cells(row.forecast),
                *(estimate_cells(row.gain) if row.gain else ["-", "-"]),
            ]
            for row in self.models
        ]
        remarks = [f"{STAR_LEGEND}."] if any(row.best is self._chosen() for row in self.models) else []
        if len(rows) > 1:
            remarks.append(f"A gain is over the model above, on the same {self._chains}.")
        if len({row.chains for row in self.models}) > 1:
            remarks.append(f"Only forecasts on equally many {self._chains} can be compared.")
        header = ["model", "layer ", self._chains, self._score_name, "95% interval", "gain", "95% interval"]
        shown = None if len(rows) > 1 else header.index("gain")
        return Block(
            "Each model's best layer, and the forecast of "
            f"{forecast_model(self.target)}'s {score_label(self.target.measure)}",
            header[:shown],
            [row[:shown] for row in rows],
            footnote=" ".join(remarks),
        )

    def _cost_block(self) -> Block:
        rows = [
            [
                model_title(row.model.name),
                f"{row.residues_per_second:,.0f}",
                *(
                    text
                    for cost in (row.for_data, row.for_many)
                    for text in (time_text(cost.seconds), size_text(cost.bytes))
                ),
            ]
            for row in self.models
        ]
        header = ["model", "residues a second", "this data", "on disk", f"{PROTEINS:,} proteins", "on disk"]
        return Block("The cost of that layer, as measured on this machine", header, rows)

    def _depth_lines(self) -> dict[str, list[tuple[int, float]]]:
        """Give each SPEC its layers with their forecasts."""
        titles = {track: model_title(model.name) for model in self._whole_models for track in model.tracks}
        lines = defaultdict(list)
        for row in self.layers:
            models = models_read(row.encoder, self._whole_models)
            layer = max(layers_read(row.encoder, models[-1]))
            assert row.forecast
            lines[encoder_title(row.cell.encoder, titles)].append(
                (layer, scale_of(self.target.measure) * row.forecast.value)
            )
        return {name: sorted(points) for name, points in lines.items()}

    def _cost_points(self) -> "dict[int, list[CostPoint]]":
        """List the models of each sample, by its number of chains."""
        from ssp_encode.ranking.model_figure import CostPoint

        points = defaultdict(list)
        for sample in self.samples:
            for row, model in zip(self.models, self._whole_models, strict=True):
                if best := best_of(model, sample, self._whole_models):
                    setting, forecast = best
                    point = CostPoint(
                        model_title(model.name), row.for_many.seconds, forecast, setting is self._chosen()
                    )
                    points[sample.scope.chains].append(point)
        return points

    def _best_other(self) -> tuple[str, float] | None:
        """Name the best setting without a language model on the first sample, with its forecast."""
        forecasts = best_forecasts_first(self.samples[0].rows)
        best = next((row for row in forecasts if not self._models_of(row)), None)
        return (
            None
            if best is None
            else (setting_title(best.setting), scale_of(self.target.measure) * forecasts[best].value)
        )

    def _all_rows(self) -> list[tuple[SettingScores, int]]:
        """List every setting as its largest sample has scored it, with that sample's number of chains."""
        rows = {row.setting: (row, self.samples[0].scope.chains) for row in self.layers}
        for sample in self.samples:
            rows |= {row.setting: (row, sample.scope.chains) for row in sample.rows}
        return list(rows.values())

    def _models_of(self, row: SettingScores) -> list[ModelScores]:
        read = models_read(row.encoder, self._whole_models)
        return [own for own, model in zip(self.models, self._whole_models, strict=True) if model in read]

    @cached_property
    def _whole_models(self) -> list[LanguageModel]:
        return [row.model.at_all_layers() for row in self.models]

    @property
    def _chains(self) -> str:
        return f"{self.target.chain_word}s"

    def _counted(self, chains: int) -> str:
        return counted(chains, self.target.chain_word)

    @property
    def _score_name(self) -> str:
        return SCORE_NAMES[self.target.measure]
