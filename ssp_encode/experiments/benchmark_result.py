"""The result of `benchmark`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import Json, as_list, finite_or_none
from ssp_encode.choices import LEVEL, MODEL_MEANINGS
from ssp_encode.evaluation.leakage import ONLY_IDENTICAL, overlap_block
from ssp_encode.evaluation.table import ScoreRow, ScoreTable
from ssp_encode.evaluation.wording import (
    IN_OWN_UNITS,
    SCORE_NAMES,
    SEEDS_TEST,
    a_score,
    difference_cells,
    permutation_test,
    scale_of,
    score_label,
    score_text,
    span_text,
)
from ssp_encode.report.blocks import Block, latex_table, markdown_table, p_value
from ssp_encode.report.result import Captioned, Result, methods_paragraph
from ssp_encode.stats import Difference, Estimate

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Benchmark(Result):
    """The scores of several predictors on several test sets, as `benchmark` returns them.

    ``to_frame`` has a row for each test set and predictor. Beside a `Result`'s members, `to_markdown` and
    `to_latex` are public.
    """

    title = "Which predictor does best on each test set?"

    table: ScoreTable
    predictors: Mapping[str, str]  # each one's name in JSON and CSV, with the one that people read
    baseline: str
    preparation: Sequence[str]  # sentences on the predictors
    networks: Sequence[str]  # those that were trained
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
        sentences = [self._best_sentence(test.name, rows) for test, rows in self.table.by_test.items()]
        return " ".join([*sentences, *self._overlap_sentences()])

    def findings(self) -> Json:
        return {
            "measure": self._key,
            "tests": self._tests,
            "predictors": list(self.predictors),
            "baseline": self.baseline,
            "results": [self._row_dict(row) for row in self.table.rows],
            "sov": self.sov,
            "seed": self.seed,
            "summary": self.summary,
        }

    def blocks(self) -> Iterator[Block]:
        key = self._key
        yield self._main_block()
        yield self._scores_block()
        gains = [
            [row.test.name, self._title(row), *difference_cells(gain)]
            for row in self.table.rows
            if (gain := self._gain(row))
        ]
        if gains:
            header = ["test", "predictor", "difference", "95% interval", "p (Holm)"]
            title = f"{SCORE_NAMES[key]} less that of {self.predictors[self.baseline]}"
            yield Block(title, header, gains, labels=2, footnote=self._seeds_caveat())
        overlaps = [
            ([row.test.name, self._title(row)], row.whole_score(key), row.overlap)
            for row in self.table.rows
            if row.whole or (row.overlap and (row.overlap.ids or row.overlap.homologous is None))
        ]
        if overlaps:
            yield overlap_block(overlaps, key, "test", "predictor")

    def figures(self) -> Iterator[Captioned]:
        from ssp_encode.report.figures import Forest, ForestRow, stacked

        key = self._key

        def forests(label: str, estimates: Mapping[ScoreRow, Estimate | Difference]) -> dict[str, Forest]:
            by_test = defaultdict(list)
            for row, one in estimates.items():
                by_test[row.test.name].append(ForestRow(self._title(row), one.value, one.interval, True))
            are_gains = any(isinstance(one, Difference) for one in estimates.values())
            return {test: Forest(rows, label, scale_of(key), are_gains) for test, rows in by_test.items()}

        scores = forests(score_label(key), {row: row.estimate(key) for row in self.table.rows})
        caption = "Each predictor's score on each test set, with its 95% interval."
        yield Captioned(caption, stacked(scores), len(self.table.rows) == 1)
        if gains := {row: gain for row in self.table.rows if (gain := self._gain(row))}:
            baseline = self.predictors[self.baseline]
            caption = f"The paired differences from {baseline}, with 95% intervals before any correction."
            yield Captioned(caption, stacked(forests(f"difference in {score_label(key)}", gains)))

    def methods(self) -> str:
        sentences = list(self.preparation)
        for test in self.table.by_test:
            sentences += test.scope.methods(
                "The test set" if test.name == "test" else f"The test set {test.name}"
            )
        for test in self.table.by_test:
            sentences += self.table.methods(test.scope)
        if self._has_seeds:
            seeds = max(row.seeds for row in self.table.rows)
            sentences.append(f"Each setting was trained with {seeds} seeds, and its scores are their means.")
        libraries = ["numpy", "torch"] if any(one.overlap for one in self.table.rows) else ["numpy"]
        return methods_paragraph([*sentences, *self._tests_sentences()], self.seed, *libraries)

    def left_out(self) -> list[str]:
        return [f"{test.name}, {chain}" for test in self.table.by_test for chain in test.skipped]

    @property
    def _key(self) -> str:
        return self.table.main_score

    @property
    def _tests(self) -> list[str]:
        return [test.name for test in self.table.by_test]

    def _title(self, row: ScoreRow) -> str:
        return self.predictors[row.predictor]

    def _gain(self, row: ScoreRow) -> Difference | None:
        return row.difference(self._key)

    def _row_dict(self, row: ScoreRow) -> Json:
        by_seed = row.sums.by_seed
        return {
            "test": row.test.name,
            "predictor": row.predictor,
            **row.test.scope.to_dict(),
            **row.to_dict(),
            "seeds": row.seeds,
            "by_seed": {key: list(map(finite_or_none, values)) for key, values in by_seed.items()},
            "spread": {key: row.estimate(key).spread for key in by_seed} if row.seeds > 1 else None,
            "difference": row.differences_to_dict(),
            "skipped": [asdict(chain) for chain in row.test.skipped],
            "per_chain": [chain.to_dict() for chain in row.per_chain],
            "sov": self.sov,
            "seed": self.seed,
        }

    @property
    def _has_seeds(self) -> bool:
        return any(row.seeds > 1 for row in self.table.rows)

    def _best_sentence(self, test: str, rows: Sequence[ScoreRow]) -> str:
        key = self._key
        test = "the test set" if test == "test" else test
        sign = -1 if key in IN_OWN_UNITS else 1
        best = max(rows, key=lambda row: sign * row.performance[key])
        score = f"{a_score(key)} of {score_text(key, best.score(key))}"
        if len(rows) == 1:
            return f"On {test}, {self._title(best)} has {score}."
        start = f"On {test}, the best is {self._title(best)}, with {score}"
        if (gain := self._gain(best)) is None:
            return f"{start}."
        how = "significantly" if gain.is_significant else "not significantly"
        return f"{start}: {how} better than the baseline (p = {p_value(gain.p_value)})."

    def _overlap_sentences(self) -> Iterator[str]:
        overlaps = [(row, row.overlap) for row in self.table.rows if row.overlap]
        if dropped := {chain for _, overlap in overlaps for chain in overlap.dropped}:
            chains = counted(len(dropped), self.table.measures.target.chain_word)
            yield f"The training left out {chains} with a relative in a test set."
        for test, (first, *_) in self.table.by_test.items():
            if first.whole:
                seen = counted(first.whole.chains - test.scope.chains, "chain")
                yield f"The scores on {test.name} leave out {seen} that a saved model has seen."
        if unsearched := {self._title(row): None for row, overlap in overlaps if overlap.homologous is None}:
            yield f"For {some(unsearched)}, {ONLY_IDENTICAL}."
        if kept := {row.test.name: None for row, overlap in overlaps if overlap.ids and not row.whole}:
            yield f"A training set overlaps {some(kept)}, so scores there run high."

    def _seeds_caveat(self) -> str:
        if self._has_seeds:
            return "Where a setting has several seeds, the interval and p allow for the luck of training too."
        return "Each p-value holds only for those two models, and not for others that are trained alike."

    def _tests_sentences(self) -> list[str]:
        gains = {row: gain for row in self.table.rows if (gain := self._gain(row))}
        if not gains:
            return []
        tests = dict.fromkeys(
            SEEDS_TEST if gain.has_seeds else permutation_test(row.test.scope) for row, gain in gains.items()
        )
        sentences = [
            f"Predictors were compared with {self.predictors[self.baseline]} by {', or by '.join(tests)}."
        ]
        if len(gains) > 1:
            sentences.append(f"The p-values were corrected for {len(gains)} comparisons (Holm 1979).")
        return sentences

    def _main_block(self) -> Block:
        key = self._key
        texts = {(row.predictor, row.test.name): self._main_cell(row) for row in self.table.rows}
        rows = [
            [title, *(texts.get((name, test), "-") for test in self._tests)]
            for name, title in self.predictors.items()
        ]
        remarks = [f"The {name} is {MODEL_MEANINGS[name]}." for name in self.networks if name != "ridge"]
        remarks.append("In brackets is the 95% interval.")
        if self._has_seeds:
            remarks.append("After ± is the standard deviation over seeds.")
        if any(map(self._gain, self.table.rows)):
            remarks.append(
                f"A star marks a difference from {self.predictors[self.baseline]} "
                f"with p < {LEVEL} after Holm's correction."
            )
        return Block(score_label(key), ["predictor", *self._tests], rows, footnote=" ".join(remarks))

    def _main_cell(self, row: ScoreRow) -> str:
        key = self._key
        spread = row.estimate(key).spread
        gain = self._gain(row)
        words = [score_text(key, row.score(key))]
        if spread is not None:
            words.append(f"± {100 * spread:.2f}" if scale_of(key) == 100 else f"± {spread:.1g}")
        if bounds := row.estimate(key).interval:
            words.append(f"({span_text(key, bounds)})")
        return " ".join(words) + ("*" if gain and gain.is_significant else " ")

    def _scores_block(self) -> Block:
        keys = list(self.table.rows[0].performance.overall)
        rows = [
            [
                row.test.name,
                self._title(row),
                f"{row.test.scope.chains:,}",
                *(score_text(key, row.score(key)) for key in keys),
            ]
            for row in self.table.rows
        ]
        header = [
            "test",
            "predictor",
            f"{self.table.measures.target.chain_word}s",
            *(SCORE_NAMES[key] for key in keys),
        ]
        return Block("All scores", header, rows, labels=2, footnote=self.table.footnote())

    def _rows(self) -> list[Json]:
        """Give every overall score, and for the main one its interval, spread, difference and overlap."""
        key = self._key
        rows = []
        for row in self.table.rows:
            gain = self._gain(row)
            rows.append(
                {
                    "test": row.test.name,
                    "predictor": row.predictor,
                    "chains": row.test.scope.chains,
                    "residues": row.test.scope.residues,
                    "seeds": row.seeds,
                    **row.performance.overall,
                    "log_loss": row.calibration and row.calibration.log_loss,
                    "calibration_error": row.calibration and row.calibration.error,
                    f"{key}_interval": as_list(row.estimate(key).interval),
                    f"{key}_spread": row.estimate(key).spread,
                    "difference": gain and gain.value,
                    "difference_interval": gain and as_list(gain.interval),
                    "p_value": gain and gain.p_value,
                    "overlapping_chains": row.overlap and len(row.overlap.ids),
                    f"{key}_unrelated": row.overlap and row.overlap.score_without(key, row.whole_score(key)),
                    f"{key}_whole": row.whole_score(key),
                }
            )
        return rows

    def _overview(self) -> "DataFrame":
        table = self.to_frame().pivot_table(self._key, "predictor", "test", sort=False)
        return table.rename(index=self.predictors).rename_axis(columns=SCORE_NAMES[self._key])
