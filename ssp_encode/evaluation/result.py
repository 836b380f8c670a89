"""The result of `score`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import Json
from ssp_encode.evaluation.leakage import ONLY_IDENTICAL, overlap_block
from ssp_encode.evaluation.predicted_values import BINS
from ssp_encode.evaluation.table import ScoreRow, ScoreTable
from ssp_encode.evaluation.wording import (
    SCORE_NAMES,
    difference_cells,
    permutation_test,
    scale_remark,
    score_text,
    span_text,
)
from ssp_encode.report.blocks import Block, p_value, percent
from ssp_encode.report.result import Captioned, Result, methods_paragraph

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Scores(Result):
    """A predictor's scores, as `score` returns them.

    ``to_frame`` has one row per chain. `~ssp_encode.Result.plot` draws the confusion matrix, a binary
    prediction's curves, or real predictions against the observed values. With several predictors, it draws
    them chain by chain.
    """

    title = "How good are the predictions?"

    table: ScoreTable  # each row after the first has the first one's differences from it
    sov: str
    seed: int

    @property
    def summary(self) -> str:
        ours = self._first
        key = self.table.main_score
        sentences = [self._comparison(key) if self._others else self._own_scores(key)]
        if ours.overlap and ours.whole:
            chains = counted(len(ours.overlap.ids), self.table.measures.target.chain_word)
            scores = some((score_text(key, row.whole_score(key)) for row in self.table.rows), 20)
            sentences.append(
                f"With the {chains} that the training set overlaps, {SCORE_NAMES[key]} is {scores}."
            )
        elif ours.overlap and not self._others:
            sentences += ours.overlap.sentences(key)
        if ours.overlap and ours.overlap.homologous is None:
            sentences.append(f"{ONLY_IDENTICAL.capitalize()}.")
        return " ".join(sentences)

    def findings(self) -> Json:
        second = self._others[0] if self._others else None
        return {
            **self._first.to_dict(),
            **self._first.test.scope.to_dict(),
            "sov": self.sov,
            "seed": self.seed,
            "skipped": [asdict(chain) for chain in self._first.test.skipped],
            "predictors": [row.predictor for row in self.table.rows],
            "versus": second and second.to_dict(),
            "difference": second and second.differences_to_dict(),
            "rivals": [
                {"predictor": row.predictor, **row.to_dict(), "difference": row.differences_to_dict()}
                for row in self._others
            ],
            "per_chain": [chain.to_dict() for chain in self._first.per_chain],
            "summary": self.summary,
        }

    def blocks(self) -> Iterator[Block]:
        yield from map(self._overall_block, self._others) if self._others else [self._overall_block(None)]
        for row in self.table.rows if self.table.measures.target.classes else ():
            yield row.class_block()
        calibrations = [
            [one.predictor, f"{one.calibration.log_loss:.4f}", percent(one.calibration.error)]
            for one in self.table.rows
            if one.calibration
        ]
        if calibrations:
            yield Block("Probabilities", ["", "log-loss", "calibration error ×100"], calibrations)
        key = self.table.main_score
        overlaps = [
            ([one.predictor], one.whole_score(key), one.overlap) for one in self.table.rows if one.overlap
        ]
        if overlaps:
            yield overlap_block(overlaps, key, "")

    def details(self) -> Block:
        if self.table.measures.target.per_protein:
            return self._by_protein()
        key = self.table.main_score
        header = ["chain", "residues", *(SCORE_NAMES[name] for name in self._first.performance.overall)]
        header += [f"{SCORE_NAMES[key]} of {other.predictor}" for other in self._others]
        rows = [
            [
                ours.id,
                f"{ours.residues:,}",
                *(score_text(*score) for score in ours.overall.items()),
                *(score_text(key, chain.overall[key]) for chain in theirs),
            ]
            for ours, *theirs in zip(*(one.per_chain for one in self.table.rows), strict=True)
        ]
        return Block("By chain", header, rows, footnote=scale_remark(self._first.performance.overall))

    def _by_protein(self) -> Block:
        """One label has no correlation. A prediction is right or wrong, or off by some amount."""

        def cell(scores: Mapping[str, float | None]) -> str:
            if "mae" in scores:
                return score_text("mae", scores["mae"])
            # F1 is undefined for a negative protein that is called negative.
            return "wrong" if scores.get("accuracy", scores.get("f1")) == 0 else "right"

        by_protein = zip(*(row.per_chain for row in self.table.rows), strict=True)
        rows = [[chains[0].id, *(cell(one.overall) for one in chains)] for chains in by_protein]
        return Block("Each protein's error", ["protein", *(row.predictor for row in self.table.rows)], rows)

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.evaluation.figures import figures_of

        return figures_of(self.table.rows, self.table.main_score)

    def methods(self) -> str:
        sentences = [*self._first.test.scope.methods(), *self.table.methods(self._first.test.scope)]
        if any(row.calibration for row in self.table.rows):
            sentences.append(
                f"The expected calibration error had {BINS} bins of equal width (Guo et al. 2017)."
            )
        if self._others:
            sentences.append(f"The predictors were compared by {permutation_test(self._first.test.scope)}.")
        if len(self._others) > 1:
            sentences.append(
                f"Each score's p-values were corrected for {len(self._others)} comparisons (Holm 1979)."
            )
        if skipped := self._first.test.skipped:
            sentences.append(f"{counted(len(skipped), 'chain')} without a usable prediction were left out.")
        return methods_paragraph(sentences, self.seed, "numpy")

    def left_out(self) -> list[str]:
        return [str(chain) for chain in self._first.test.skipped]

    @property
    def _first(self) -> ScoreRow:
        return self.table.rows[0]

    @property
    def _others(self) -> Sequence[ScoreRow]:
        return self.table.rows[1:]

    def _own_scores(self, key: str) -> str:
        ours = self._first
        bounds = ours.estimate(key).interval
        score = score_text(key, ours.performance[key]) + (
            f" (95% interval {span_text(key, bounds)})" if bounds else ""
        )
        name = SCORE_NAMES[key]
        second = self.table.measures.second_score(key, ours.performance)
        return f"{name[0].upper()}{name[1:]} is {score}{second}, on {self._first.test.scope}."

    def _comparison(self, key: str) -> str:
        *others, last = (
            f"{score_text(key, one.performance[key])} for {one.predictor}" for one in self.table.rows
        )
        scores = f"{SCORE_NAMES[key]} is {', '.join(others)} and {last}, on {self._first.test.scope}."
        gaps = {row.predictor: gap for row in self._others if (gap := row.difference(key))}
        if len(self._others) == 1:
            (gap,) = gaps.values()
            significance = "significant" if gap.is_significant else "not significant"
            test = f"p = {p_value(gap.p_value)}, paired permutation test"
            return f"{scores} The difference is {significance} ({test})."
        differing = [name for name, gap in gaps.items() if gap.is_significant]
        return (
            f"{scores} The first differs significantly from {some(differing) or 'none of the others'} "
            "(paired permutation tests with Holm's correction)."
        )

    def _overall_block(self, theirs: ScoreRow | None) -> Block:
        ours = self._first
        rows = {
            key: [SCORE_NAMES[key], score_text(key, value)] for key, value in ours.performance.overall.items()
        }
        if theirs is None:
            header = ["", "score", "95% interval"]
            for key, row in rows.items():
                row.append(span_text(key, ours.estimate(key).interval))
        else:
            p_name = "p (Holm)" if len(self._others) > 1 else "p"
            header = ["", ours.predictor, theirs.predictor, "difference", "95% interval", p_name]
            for key, row in rows.items():
                row.append(score_text(key, theirs.score(key)))
                gap = theirs.difference(key)
                row += difference_cells(gap) if gap else [""] * 3
        return Block(
            f"Scores on {self._first.test.scope}",
            header,
            list(rows.values()),
            footnote=self.table.footnote(),
        )

    def _rows(self) -> list[Json]:
        """The scores of the second predictor and beyond have its number after their keys."""
        rows = [chain.to_dict() for chain in self._first.per_chain]
        for number, other in enumerate(self._others, 2):
            for row, chain in zip(rows, other.per_chain, strict=True):
                row.update({f"{key}_{number}": value for key, value in chain.overall.items()})
        return rows

    def _overview(self) -> "DataFrame":
        import pandas as pd

        if self._others:
            names = [one.predictor for one in self.table.rows]
            return pd.DataFrame([one.performance.overall for one in self.table.rows], index=names)
        performance = self._first.performance
        return pd.DataFrame(
            performance.by_class if self.table.measures.is_shown_by_class else [performance.overall]
        )
