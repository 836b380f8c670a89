"""The result of `score`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from ssp_encode._util.types import Json
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.scope import Scope
from ssp_encode.evaluation.assessment import Assessment, Differences, differences_dict, main_score
from ssp_encode.evaluation.measures import Measures
from ssp_encode.evaluation.methods import scores_footnote, scoring_sentences
from ssp_encode.evaluation.names import SCORE_NAMES, difference_cells, score_text, span_text
from ssp_encode.evaluation.training_overlap import overlap_block
from ssp_encode.report.blocks import Block, p_value, percent
from ssp_encode.report.result import Captioned, Result, software

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Rival:
    """A further predictor, and how the first differs from it in each overall score."""

    assessment: Assessment
    differences: Differences

    def to_dict(self) -> Json:
        name = {"predictor": self.assessment.predictor}
        return name | self.assessment.to_dict() | {"difference": differences_dict(self.differences)}


@dataclass(frozen=True, repr=False, eq=False)
class Scores(Result):
    """A predictor's scores, as `score` returns them.

    `to_frame` has one row per chain. `~ssp_encode.Result.plot` draws the confusion matrix, a binary
    prediction's curves, or real predictions against the observed values. With several predictors, it draws
    them chain by chain.
    """

    title = "How good are the predictions?"

    scope: Scope
    measures: Measures
    assessment: Assessment
    rivals: Sequence[Rival]
    skipped: Sequence[Skipped]
    sov: str
    seed: int

    @property
    def summary(self) -> str:
        ours = self.assessment
        key = self._main_score
        overlap = ours.overlap.sentences(key) if ours.overlap and not self.rivals else []
        return " ".join([self._comparison(key) if self.rivals else self._own_scores(key), *overlap])

    def findings(self) -> Json:
        second = self.rivals[0] if self.rivals else None
        return {
            **self.assessment.to_dict(),
            **self.scope.to_dict(),
            "sov": self.sov,
            "seed": self.seed,
            "skipped": [asdict(chain) for chain in self.skipped],
            "predictors": [assessment.predictor for assessment in self._assessments],
            "versus": second and second.assessment.to_dict(),
            "difference": second and differences_dict(second.differences),
            "rivals": [rival.to_dict() for rival in self.rivals],
            "per_chain": [chain.to_dict() for chain in self.assessment.per_chain],
            "summary": self.summary,
        }

    def blocks(self) -> Iterator[Block]:
        yield from map(self._overall_block, self.rivals) if self.rivals else [self._overall_block(None)]
        for assessment in self._assessments if self.measures.target.classes else ():
            yield assessment.class_block()
        calibrations = [
            [one.predictor, f"{one.calibration.log_loss:.4f}", percent(one.calibration.error)]
            for one in self._assessments
            if one.calibration
        ]
        if calibrations:
            yield Block("Probabilities", ["", "log-loss", "calibration error ×100"], calibrations)
        key = self._main_score
        overlaps = [
            ([one.predictor], one.performance.overall[key], one.overlap)
            for one in self._assessments
            if one.overlap
        ]
        if overlaps:
            yield overlap_block(overlaps, key, "")

    def details(self) -> Block:
        key = self._main_score
        header = ["chain", "residues", *(SCORE_NAMES[name] for name in self.assessment.performance.overall)]
        header += [f"{SCORE_NAMES[key]} of {rival.assessment.predictor}" for rival in self.rivals]
        rows = [
            [
                ours.id,
                f"{ours.residues:,}",
                *(score_text(*score) for score in ours.overall.items()),
                *(score_text(key, chain.overall[key]) for chain in theirs),
            ]
            for ours, *theirs in zip(*(one.per_chain for one in self._assessments), strict=True)
        ]
        return Block("By chain, ×100", header, rows)

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.evaluation.figures import figures_of

        return figures_of(self._assessments, self._main_score)

    def methods(self) -> str:
        sentences = [self.scope.methods(), *scoring_sentences(self.scope, self.measures, self._assessments)]
        if self.rivals:
            sentences.append(
                "The predictors were compared by a two-sided paired permutation test over the same units."
            )
        if len(self.rivals) > 1:
            sentences.append(
                f"Each score's p-values were corrected for {len(self.rivals)} comparisons (Holm 1979)."
            )
        if self.skipped:
            sentences.append(
                f"{counted(len(self.skipped), 'chain')} without a usable prediction were left out."
            )
        return " ".join([*sentences, software(self.seed, "numpy")])

    def left_out(self) -> list[str]:
        return [str(chain) for chain in self.skipped]

    @property
    def _assessments(self) -> list[Assessment]:
        return [self.assessment, *(rival.assessment for rival in self.rivals)]

    @property
    def _main_score(self) -> str:
        return main_score(self.measures, self._assessments)

    def _own_scores(self, key: str) -> str:
        ours = self.assessment
        bounds = f" (95% interval {span_text(key, ours.interval(key))})" if ours.interval(key) else ""
        score = score_text(key, ours.performance[key]) + bounds
        name = SCORE_NAMES[key]
        second = self.measures.second_score(key, ours.performance)
        return f"{name[0].upper()}{name[1:]} is {score}{second}, on {self.scope}."

    def _comparison(self, key: str) -> str:
        *others, last = (
            f"{score_text(key, one.performance[key])} for {one.predictor}" for one in self._assessments
        )
        scores = f"{SCORE_NAMES[key]} is {', '.join(others)} and {last}, on {self.scope}."
        gains = [rival.differences[key] for rival in self.rivals]
        if len(gains) == 1:
            verdict = "significant" if gains[0].is_significant else "not significant"
            test = f"p = {p_value(gains[0].p_value)}, paired permutation test"
            return f"{scores} The difference is {verdict} ({test})."
        differing = [
            rival.assessment.predictor for rival in self.rivals if rival.differences[key].is_significant
        ]
        return (
            f"{scores} The first differs significantly from {some(differing) or 'none of the others'} "
            "(paired permutation tests with Holm's correction)."
        )

    def _overall_block(self, rival: Rival | None) -> Block:
        ours = self.assessment
        rows = {
            key: [SCORE_NAMES[key], score_text(key, value)] for key, value in ours.performance.overall.items()
        }
        if rival is None:
            header = ["", "score", "95% interval"]
            for key, row in rows.items():
                row.append(span_text(key, ours.interval(key)))
        else:
            theirs = rival.assessment
            p_name = "p (Holm)" if len(self.rivals) > 1 else "p"
            header = ["", ours.predictor, theirs.predictor, "difference", "95% interval", p_name]
            for key, row in rows.items():
                row.append(score_text(key, theirs.performance.overall[key]))
                row += difference_cells(rival.differences[key]) if key in rival.differences else [""] * 3
        footnote = scores_footnote(self.measures, self._assessments)
        return Block(f"Scores ×100, on {self.scope}", header, list(rows.values()), footnote=footnote)

    def _rows(self) -> list[Json]:
        """The scores of the second predictor and beyond have its number after their keys."""
        rows = [chain.to_dict() for chain in self.assessment.per_chain]
        for number, rival in enumerate(self.rivals, 2):
            for row, chain in zip(rows, rival.assessment.per_chain, strict=True):
                row.update({f"{key}_{number}": value for key, value in chain.overall.items()})
        return rows

    def _overview(self) -> "DataFrame":
        import pandas as pd

        if self.rivals:
            names = [one.predictor for one in self._assessments]
            return pd.DataFrame([one.performance.overall for one in self._assessments], index=names)
        performance = self.assessment.performance
        return pd.DataFrame(
            performance.by_class if self.measures.is_shown_by_class else [performance.overall]
        )
