"""All the predictors of a benchmark: settings to train, saved models and other programs' output."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import starmap

from ssp_encode._util.messages import some
from ssp_encode._util.types import PathLike
from ssp_encode.benchmarking.entrants import Entrant, Trial
from ssp_encode.benchmarking.outputs import sorted_output
from ssp_encode.benchmarking.truths import about_test_set
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.record import Record
from ssp_encode.errors import UsageError
from ssp_encode.evaluation.evaluate import Predictor, Rules, judge
from ssp_encode.evaluation.predictions import Predicted
from ssp_encode.evaluation.table import ScoreRow
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.load_model import as_model
from ssp_encode.predictors.model import Model
from ssp_encode.preparation.recompute import TrackOptions


@dataclass(frozen=True)
class Lineup:
    jobs: Sequence[TrainingJob]
    entrants: Sequence[Entrant]  # the jobs and the saved models
    models: Mapping[str, Sequence[Model]]  # by name, one for each seed; the jobs' join once they are trained
    outputs: Mapping[str, Mapping[str, Sequence[Record]]]  # by program, then by test set
    states: int

    @classmethod
    def of(
        cls,
        jobs: Sequence[TrainingJob],
        predictors: Mapping[str, Model | PathLike],
        predictions: Mapping[str, Predicted],
        tests: Mapping[str, Dataset],
        states: int,
        s_means: str | None,
    ) -> "Lineup":
        names = Counter([*map(str, jobs), *predictors, *predictions])
        if not names:
            raise UsageError(
                "there is no predictor; give --encoders or --model, --predictor, or --predictions"
            )
        if repeated := [name for name, count in names.items() if count > 1]:
            raise UsageError(f"several predictors are called {some(repeated)}")
        saved = {name: as_model(model) for name, model in predictors.items()}
        entrants = [*map(Entrant.of_job, jobs), *starmap(Entrant.of_model, saved.items())]
        outputs = {
            name: sorted_output(name, given, tests, states, s_means) for name, given in predictions.items()
        }
        return cls(jobs, entrants, {name: [model] for name, model in saved.items()}, outputs, states)

    @property
    def names(self) -> list[str]:
        return [*(entrant.name for entrant in self.entrants), *self.outputs]

    def trial(
        self, name: str, test: Dataset, rules: Rules, track_options: TrackOptions, cache: PathLike | None
    ) -> Trial:
        """Make a test set ready. Whatever can be refused is refused here, before any training."""
        for program in () if rules.allow_missing else self._programs(name):
            with about_test_set(f"{name}, as {program.name} predicts it"):
                judge([program], test, test.target(self.states), rules)
        with about_test_set(name):
            return Trial.of(name, test, self.entrants, track_options, cache)

    def with_trained(self, models: Sequence[Sequence[Model]]) -> "Lineup":
        """Add each job's models."""
        return replace(self, models={**dict(zip(map(str, self.jobs), models, strict=True)), **self.models})

    def judged(self, trial: Trial, rules: Rules, device: str) -> list[ScoreRow]:
        """Score all predictors on one test set, if any has predictions for it."""
        target = trial.truth.target(self.states)
        predictors = [trial.predictor(name, models, target, device) for name, models in self.models.items()]
        predictors += self._programs(trial.name)
        with about_test_set(trial.name):
            return judge(predictors, trial.truth, target, rules, trial.name) if predictors else []

    def _programs(self, test: str) -> list[Predictor]:
        return [Predictor(name, [found[test]]) for name, found in self.outputs.items() if test in found]
