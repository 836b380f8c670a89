"""The result of `benchmark`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from ssp_encode._util.types import Json
from ssp_encode._util.wording import counted, some
from ssp_encode.benchmarking.cells import Cell
from ssp_encode.choices import LEVEL
from ssp_encode.evaluation.assessment import main_score
from ssp_encode.evaluation.measures import Measures
from ssp_encode.evaluation.methods import scores_footnote, scoring_sentences
from ssp_encode.evaluation.names import (
    IN_OWN_UNITS,
    SCORE_NAMES,
    a_score,
    difference_cells,
    score_text,
    span_text,
)
from ssp_encode.evaluation.training_overlap import overlap_block
from ssp_encode.report.blocks import Block, p_value
from ssp_encode.report.markup import latex_table, markdown_table
from ssp_encode.report.result import Captioned, Result, software
from ssp_encode.stats import Difference

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Benchmark(Result):
    """The scores of several predictors on several test sets, as `benchmark` returns them.

    `to_frame` has a row for each test set and predictor. Beside a `Result`'s members, `to_markdown` and
    `to_latex` are public.
    """

    title = "Which predictor does best on each test set?"

    cells: Sequence[Cell]
    predictors: Sequence[str]
    baseline: str
    preparation: Sequence[str]  # sentences on the predictors
    sov: str
    seed: int

    def to_markdown(self) -> str:
        """Return the tables as Markdown, which the command writes with ``--markdown``."""
        return "\n".join(map(markdown_table, self.blocks()))

    def to_latex(self) -> str:
        """Return the tables for LaTeX and its package booktabs, as the command does with ``--latex``."""
        return "\n".join(map(latex_table, self.blocks()))

    @property
    def summary(self) -> str:
        sentences = [self._verdict(test, cells) for test, cells in self._by_test.items()]
        overlapping = {
            cell.test: None for cell in self.cells if cell.assessment.overlap and cell.assessment.overlap.ids
        }
        if overlapping:
            sentences.append(f"A training set overlaps {some(overlapping)}, so scores there run high.")
        return " ".join(sentences)

    def findings(self) -> Json:
        return {
            "measure": self._key,
            "tests": list(self._by_test),
            "predictors": list(self.predictors),
            "baseline": self.baseline,
            "results": [cell.to_dict() | {"sov": self.sov, "seed": self.seed} for cell in self.cells],
            "sov": self.sov,
            "seed": self.seed,
            "summary": self.summary,
        }

    def blocks(self) -> Iterator[Block]:
        key = self._key
        yield self._main_block()
        yield self._scores_block()
        gains = [
            [cell.test, cell.predictor, *difference_cells(gain)]
            for cell in self.cells
            if (gain := self._gain(cell))
        ]
        if gains:
            header = ["test", "predictor", "difference", "95% interval", "p (Holm)"]
            title = f"{SCORE_NAMES[key]} less that of {self.baseline}"
            yield Block(title, header, gains, labels=2, footnote=self._seeds_caveat())
        overlaps = [
            ([cell.test, cell.predictor], cell.score(key), cell.assessment.overlap)
            for cell in self.cells
            if cell.assessment.overlap
        ]
        if overlaps:
            yield overlap_block(overlaps, key, "test", "predictor")

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.benchmarking.figures import by_test_set

        key = self._key
        scores = {
            (cell.test, cell.predictor): (cell.score(key), cell.assessment.interval(key))
            for cell in self.cells
        }
        caption = "Each predictor's score on each test set, with its 95% interval."
        yield Captioned(caption, by_test_set(scores, self.predictors, key, SCORE_NAMES[key]))
        gains = {
            (cell.test, cell.predictor): (gain.value, gain.interval)
            for cell in self.cells
            if (gain := self._gain(cell))
        }
        if gains:
            caption = (
                f"The paired differences from {self.baseline}, with 95% intervals before any correction."
            )
            label = f"difference in {SCORE_NAMES[key]}"
            yield Captioned(caption, by_test_set(gains, self.predictors, key, label, line_at_zero=True))

    def methods(self) -> str:
        scopes = {f"The test set {test}": cells[0].judgement.scope for test, cells in self._by_test.items()}
        assessments = [cell.assessment for cell in self.cells]
        sentences = list(self.preparation)
        details = {scope.details for scope in scopes.values()}
        if len(details) == 1:
            sentences += [*(scope.size(name) for name, scope in scopes.items()), *details]
        else:
            sentences += [scope.methods(name) for name, scope in scopes.items()]
        for scope in scopes.values():
            sentences += scoring_sentences(scope, self._measures, assessments)
        if self._has_seeds:
            sentences.append("A setting's scores are the means over its seeds.")
        has_models = any(one.overlap for one in assessments)
        ending = software(self.seed, "numpy", *(["torch"] if has_models else []))
        return " ".join([*dict.fromkeys(sentences), *self._tests_sentences(), ending])

    def left_out(self) -> list[str]:
        return [
            f"{test}, {chain}"
            for test, cells in self._by_test.items()
            for chain in cells[0].judgement.skipped
        ]

    @cached_property
    def _by_test(self) -> dict[str, list[Cell]]:
        return {test: list(cells) for test, cells in groupby(self.cells, lambda cell: cell.test)}

    @property
    def _measures(self) -> Measures:
        return self.cells[0].judgement.measures

    @cached_property
    def _key(self) -> str:
        return main_score(self._measures, [cell.assessment for cell in self.cells])

    @property
    def _has_seeds(self) -> bool:
        return any(cell.seeds > 1 for cell in self.cells)

    def _gain(self, cell: Cell) -> Difference | None:
        return (cell.differences or {}).get(self._key)

    def _verdict(self, test: str, cells: Sequence[Cell]) -> str:
        key = self._key
        sign = -1 if key in IN_OWN_UNITS else 1
        best = max(cells, key=lambda cell: sign * cell.assessment.performance[key])
        score = f"{a_score(key)} of {score_text(key, best.score(key))}"
        if len(cells) == 1:
            return f"On {test}, {best.predictor} has {score}."
        start = f"On {test}, the best is {best.predictor}, with {score}"
        if (gain := self._gain(best)) is None:
            return f"{start}."
        verdict = "significantly" if gain.is_significant else "not significantly"
        return f"{start}: {verdict} better than the baseline (p = {p_value(gain.p_value)})."

    def _seeds_caveat(self) -> str:
        if self._has_seeds:
            return "Where a setting has several seeds, the interval and p allow for the luck of training too."
        return "Each p-value holds only for those two models, and not for others that are trained alike."

    def _tests_sentences(self) -> list[str]:
        comparisons = sum(self._gain(cell) is not None for cell in self.cells)
        if not comparisons:
            return []
        test = "a two-sided paired permutation test over the same units"
        if self._has_seeds:
            test = (
                "a two-sided t-test whose variance was that of the paired bootstrap plus that over the "
                f"seeds, with Welch and Satterthwaite's degrees of freedom, "
                f"or between two single models by {test}"
            )
        return [
            f"Each predictor was compared with {self.baseline} by {test}.",
            f"Each score's p-values were corrected for {counted(comparisons, 'comparison')} (Holm 1979).",
        ]

    def _main_block(self) -> Block:
        key = self._key
        texts = {(cell.predictor, cell.test): self._main_cell(cell) for cell in self.cells}
        rows = [[name, *(texts.get((name, test), "-") for test in self._by_test)] for name in self.predictors]
        remarks = ["In brackets is the 95% interval."]
        if self._has_seeds:
            remarks.append("After ± is the standard deviation over seeds.")
        if any(map(self._gain, self.cells)):
            remarks.append(
                f"A star marks a difference from {self.baseline} with p < {LEVEL} after Holm's correction."
            )
        title = SCORE_NAMES[key] + " ×100" * (key not in IN_OWN_UNITS)
        return Block(title, ["predictor", *self._by_test], rows, footnote=" ".join(remarks))

    def _main_cell(self, cell: Cell) -> str:
        key = self._key
        spread = cell.spread(key)
        gain = self._gain(cell)
        words = [score_text(key, cell.score(key))]
        if spread is not None:
            words.append(f"± {spread:.2g}" if key in IN_OWN_UNITS else f"± {100 * spread:.2f}")
        if bounds := cell.assessment.interval(key):
            words.append(f"({span_text(key, bounds)})")
        return " ".join(words) + ("*" if gain and gain.is_significant else " ")

    def _scores_block(self) -> Block:
        keys = list(self.cells[0].assessment.performance.overall)
        rows = [
            [
                cell.test,
                cell.predictor,
                f"{cell.judgement.scope.chains:,}",
                *(score_text(key, cell.score(key)) for key in keys),
            ]
            for cell in self.cells
        ]
        header = ["test", "predictor", "chains", *(SCORE_NAMES[key] for key in keys)]
        footnote = scores_footnote(self._measures, [cell.assessment for cell in self.cells])
        return Block("All scores ×100", header, rows, labels=2, footnote=footnote)

    def _rows(self) -> list[Json]:
        return [cell.row(self._key) for cell in self.cells]

    def _overview(self) -> "DataFrame":
        table = self.to_frame().pivot_table(self._key, "predictor", "test", sort=False)
        return table.rename_axis(columns=SCORE_NAMES[self._key])
