"""The cells of a benchmark: each predictor on each test set, beside the baseline."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from ssp_encode._util.numbers import as_list, finite_or_none
from ssp_encode._util.types import Array, Json
from ssp_encode.evaluation.assessment import Assessment, Differences, corrected, differences, differences_dict
from ssp_encode.evaluation.judging import Judgement


@dataclass(frozen=True)
class Cell:
    """One predictor's scores on one test set."""

    test: str
    judgement: Judgement  # of the whole test set
    assessment: Assessment
    differences: Differences | None = None  # from the baseline; None for itself, or where it is missing

    @property
    def predictor(self) -> str:
        return self.assessment.predictor

    @cached_property
    def by_seed(self) -> dict[str, Array]:
        return self.judgement.measures.overall(self.assessment.sums.values.sum(axis=0))

    @property
    def seeds(self) -> int:
        return int(self.assessment.sums.values.shape[1])

    def score(self, key: str) -> float | None:
        return self.assessment.performance.overall[key]

    def spread(self, key: str) -> float | None:
        """Return the standard deviation of a score over the seeds."""
        return finite_or_none(self.by_seed[key].std(ddof=1)) if self.seeds > 1 else None

    def to_dict(self) -> Json:
        return {
            "test": self.test,
            "predictor": self.predictor,
            **self.judgement.scope.to_dict(),
            **self.assessment.to_dict(),
            "seeds": self.seeds,
            "by_seed": {key: list(map(finite_or_none, values)) for key, values in self.by_seed.items()},
            "spread": {key: self.spread(key) for key in self.by_seed} if self.seeds > 1 else None,
            "difference": differences_dict(self.differences),
            "skipped": [asdict(chain) for chain in self.judgement.skipped],
            "per_chain": [chain.to_dict() for chain in self.assessment.per_chain],
        }

    def row(self, key: str) -> Json:
        """Return every overall score, and for the main one its interval, spread, difference and overlap."""
        scope = self.judgement.scope
        calibration = self.assessment.calibration
        overlap = self.assessment.overlap
        gain = (self.differences or {}).get(key)
        return {
            "test": self.test,
            "predictor": self.predictor,
            "chains": scope.chains,
            "residues": scope.residues,
            "seeds": self.seeds,
            **self.assessment.performance.overall,
            "log_loss": calibration and calibration.log_loss,
            "calibration_error": calibration and calibration.error,
            f"{key}_interval": as_list(self.assessment.interval(key)),
            f"{key}_spread": self.spread(key),
            "difference": gain and gain.value,
            "difference_interval": gain and as_list(gain.interval),
            "p_value": gain and gain.p_value,
            "overlapping_chains": overlap and len(overlap.ids),
            f"{key}_unrelated": overlap and overlap.score_without(key, self.score(key)),
        }


def compared_cells(judgements: Mapping[str, Judgement], baseline: str, seed: int) -> list[Cell]:
    """Test each predictor against the baseline, and correct for all the comparisons of the table."""
    cells = [
        Cell(test, judgement, one) for test, judgement in judgements.items() for one in judgement.assessments
    ]
    bases = {cell.test: cell.assessment for cell in cells if cell.predictor == baseline}
    gains = {
        place: differences(cell.assessment.sums, bases[cell.test].sums)
        for place, cell in enumerate(cells)
        if cell.test in bases and cell.predictor != baseline
    }
    adjusted = dict(zip(gains, corrected(list(gains.values())), strict=True))
    return [replace(cell, differences=adjusted.get(place)) for place, cell in enumerate(cells)]
