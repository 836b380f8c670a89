"""The result of `search`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ssp_encode._util.messages import counted
from ssp_encode._util.types import Json
from ssp_encode.choices import LEVEL
from ssp_encode.dataset.overview import Scope
from ssp_encode.encoders.windows import Setting
from ssp_encode.encoders.wording import encoder_definitions, encoder_title, how_to_train, setting_title
from ssp_encode.evaluation.wording import (
    SCORE_NAMES,
    bootstrap_sentence,
    constant_name,
    difference_cells,
    estimate_cells,
    permutation_test,
    scale_of,
    score_label,
)
from ssp_encode.ranking.forward_selection import Step
from ssp_encode.ranking.probe_network import probe_methods
from ssp_encode.ranking.setting_scores import forecast_dict
from ssp_encode.ranking.summary import use_sentence
from ssp_encode.report.blocks import Block
from ssp_encode.report.result import Captioned, Result, methods_paragraph
from ssp_encode.stats import Estimate

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Search(Result):
    """The combination that a search has built, and the steps that led to it.

    ``to_frame`` has one row per step, and `~ssp_encode.Result.plot` draws the forecast after each.
    """

    title = "Which combination of encoders?"

    scope: Scope
    unseen: Scope  # the chains that were kept from the search
    measure: str
    steps: Sequence[Step]
    forecast: Estimate | None  # on the unseen chains
    tried: Mapping[str, Estimate]  # by SPEC
    seed: int

    @property
    def recommended(self) -> Setting | None:
        """The pair ``(encoder, window)`` to give to `train`; None if nothing carries signal."""
        return self.steps[-1].encoder.setting(1) if self.steps else None

    @property
    def summary(self) -> str:
        candidates = counted(len(self.tried), "candidate")
        if self.forecast is None or self.recommended is None:
            return (
                f"No setting carries signal: of {candidates}, none beats "
                f"{constant_name(self.measure)} by more than noise. "
                "Check that the labels belong to these chains, or add more chains."
            )
        use = use_sentence(
            setting_title(self.recommended), self.forecast, per_protein=False, base_rate=self.unseen.base_rate
        )
        return (
            f"{use} That forecast is from {counted(self.unseen.chains, 'chain')} that the search never saw. "
            f"It tried {candidates}, and no further step gained more than noise. "
            f"{how_to_train(self.recommended)}"
        )

    def findings(self) -> Json:
        return {
            **self.scope.to_dict(),
            "measure": self.measure,
            "recommended": None if self.recommended is None else self.recommended.to_dict(),
            "signal": self.recommended is not None,
            "forecast": forecast_dict(self.forecast),
            "summary": self.summary,
            "unseen": self.unseen.to_dict(),
            "steps": self._rows(),
            "candidates": [
                {"encoder": spec, "forecast": forecast_dict(forecast)}
                for spec, forecast in self.tried.items()
            ],
            "seed": self.seed,
        }

    def blocks(self) -> Iterator[Block]:
        if not self.steps:
            return
        yield Block(
            f"The steps, on {counted(self.scope.chains - self.unseen.chains, 'chain')}",
            ["step", self._score_name, "95% interval", "gain", "95% interval", "p"],
            [
                [step.change(), *estimate_cells(step.forecast), *difference_cells(step.gain)]
                for step in self.steps
            ],
            footnote=f"The first gain is over {constant_name(self.measure)}. "
            "An addition's p is corrected for its rivals. These chains flatter the steps that they chose.",
        )

    def details(self) -> Block:
        rows = [[encoder_title(spec), *estimate_cells(forecast)] for spec, forecast in self._best_first()]
        return Block(
            "Every candidate, on the search's chains", ["encoder", self._score_name, "95% interval"], rows
        )

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.report.figures import Forest, ForestRow

        scale = scale_of(self.measure)
        label = f"forecast {self._score_name}"
        if self.forecast is None:
            estimates = [
                ForestRow(encoder_title(spec), forecast.value, forecast.interval)
                for spec, forecast in self._best_first()
            ]
            yield Captioned(
                "The candidates' forecasts, with 95% intervals.", Forest(estimates, label, scale).figure()
            )
            return
        estimates = [
            ForestRow(step.change(), step.forecast.value, step.forecast.interval) for step in self.steps
        ]
        estimates.append(
            ForestRow("the result, on unseen chains", self.forecast.value, self.forecast.interval, True)
        )
        yield Captioned(
            "The forecast after each step, with its 95% interval.", Forest(estimates, label, scale).figure()
        )
        if gains := [
            ForestRow(step.change(), step.gain.value, step.gain.interval, True) for step in self.steps[1:]
        ]:
            forest = Forest(gains, f"gain in {self._score_name}", scale, line_at_zero=True)
            yield Captioned("The paired gain of each step after the first.", forest.figure())

    def methods(self) -> str:
        sentences = [
            *self.scope.methods(),
            *self.scope.tracks,
            *encoder_definitions(self.tried, has_windows=True),
            f"A fifth of the {self.scope.groups_in_words} was set aside.",
            "On the rest, encoders and windows were chosen by forward selection with a backward pass, by the "
            f"held-out {SCORE_NAMES[self.measure]} of a small network, the probe.",
            probe_methods(),
            f"A step had to gain with p < {LEVEL} in {permutation_test(self.scope)}, "
            "with Bonferroni's correction for the step's candidates.",
            "The final forecast is of a probe trained on the search's chains and scored on those set aside.",
            bootstrap_sentence(self.scope),
        ]
        return methods_paragraph(sentences, self.seed, "numpy")

    @property
    def _score_name(self) -> str:
        return score_label(self.measure)

    def _best_first(self) -> list[tuple[str, Estimate]]:
        return sorted(self.tried.items(), key=lambda pair: -pair[1].value)

    def _rows(self) -> list[Json]:
        return [step.to_dict() for step in self.steps]

    def _overview(self) -> "DataFrame":
        return self.to_frame()
