"""The predictors of a benchmark: settings to train, saved models and other programs' output."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import starmap

from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import Origin, tracks_sentences
from ssp_encode.dataset.record import Record
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.track_checks import TrainedTrack, trained_tracks
from ssp_encode.errors import UsageError
from ssp_encode.evaluation.evaluate import Predictor, Rules, judge
from ssp_encode.evaluation.leakage import Overlap, find_overlap
from ssp_encode.evaluation.predictions import Predicted, read_predictions
from ssp_encode.evaluation.table import ScoreRow
from ssp_encode.experiments.benchmark_sets import about_test_set, sorted_output
from ssp_encode.predictors.description import ModelRecord, network_sentence
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.model import Model, as_model
from ssp_encode.preparation.held_out import counts_g_as_helix, note_other_rule
from ssp_encode.preparation.recompute import TrackOptions, with_all_tracks


@dataclass(frozen=True)
class Entrant:
    """A setting to train or a saved model, with what it needs of a test set."""

    name: str
    target: Target
    tracks: Mapping[str, TrainedTrack]
    training: Dataset | Model
    g_as_helix: bool | None

    @classmethod
    def of_job(cls, job: TrainingJob) -> "Entrant":
        tracks = trained_tracks(job.training.chains, job.encoder.tracks)
        return cls(
            str(job),
            job.training.target,
            tracks,
            job.training.chains,
            counts_g_as_helix(job.training.chains, job.training.target),
        )

    @classmethod
    def of_model(cls, name: str, model: Model) -> "Entrant":
        record = model.description
        return cls(name, record.target, record.tracks, model, record.training.g_as_helix)


@dataclass(frozen=True)
class Trial:
    """One test set: its chains, and for each entrant by name its inputs and its overlap."""

    name: str
    truth: Dataset
    inputs: Mapping[str, Dataset]
    overlaps: Mapping[str, Overlap]

    @classmethod
    def of(
        cls,
        name: str,
        test: Dataset,
        entrants: Sequence[Entrant],
        track_options: TrackOptions,
        cache: PathLike | None,
    ) -> "Trial":
        """A chain that one entrant cannot read is left out for all, so that all are scored on the same."""
        inputs = {entrant.name: _inputs(entrant, name, test, track_options, cache) for entrant in entrants}
        for chains in inputs.values():
            test = test.subset(ids=filter(chains.__contains__, test.ids))
        searched: dict[tuple[str, ...], Overlap] = {}  # most settings have the same training chains
        overlaps = {}
        for entrant in entrants:
            key = tuple(entrant.training.ids) if isinstance(entrant.training, Dataset) else ("", entrant.name)
            if key not in searched:
                whose = "" if isinstance(entrant.training, Dataset) else f" for {entrant.name}"
                searched[key] = find_overlap(test, entrant.training, f"the chains of {name}{whose}")
            overlaps[entrant.name] = searched[key]
        return cls(name, test, {key: chains.subset(ids=test.ids) for key, chains in inputs.items()}, overlaps)

    def predictor(self, name: str, models: Sequence[Model], target: Target, device: str) -> Predictor:
        runs = [
            read_predictions(model.predictions(self.inputs[name], device), target, None) for model in models
        ]
        return Predictor(name, runs, self.overlaps[name])


def _inputs(
    entrant: Entrant, name: str, test: Dataset, track_options: TrackOptions, cache: PathLike | None
) -> Dataset:
    if not entrant.target.has_kind_of(test.target()):
        raise UsageError(
            f"the target of {entrant.name} is {entrant.target.kind}, but that of {name} {test.target().kind}"
        )
    note_other_rule(entrant.g_as_helix, test, f"those of {name}")
    if isinstance(entrant.training, Model):
        test = entrant.training.with_functions(test)
    return with_all_tracks(test, entrant.tracks, track_options, cache, entrant.name)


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


def preparation_sentences(
    jobs: Sequence[TrainingJob], models: Mapping[str, Sequence[Model]], outputs: Iterable[str]
) -> list[str]:
    """Describe the training data, the networks, the saved models and the other programs."""
    sentences = []
    if jobs:
        tracks = dict.fromkeys(track for job in jobs for track in job.encoder.tracks)
        sentences += [
            job.training.chains.scope(job.training.target).methods("The training set") for job in jobs
        ]
        sentences += tracks_sentences((name, _origin(name, jobs)) for name in tracks)
        seeds = len(models[str(jobs[0])])
        sentences.append(f"Each setting ({some(jobs, 20)}) was trained with {counted(seeds, 'seed')}.")
    epochs: dict[str, list[int]] = defaultdict(list)
    for job in jobs:
        epochs[job.recipe.model] += [model.description.training.course.epochs for model in models[str(job)]]
    sentences += starmap(network_sentence, epochs.items())
    trained = set(map(str, jobs))
    for name, (model, *_) in models.items():
        if name not in trained:
            sentences += _saved_model(name, model.description)
    sentences += [f"The predictions of {name} were made by another program." for name in outputs]
    return list(dict.fromkeys(sentences))


def _origin(track: str, jobs: Sequence[TrainingJob]) -> Origin:
    return next(job.training.chains.tracks[track].origin for job in jobs if track in job.encoder.tracks)


def _saved_model(name: str, record: ModelRecord) -> list[str]:
    return [
        f"The predictor {name} was a saved model ({record}), trained on {record.training.scope}.",
        network_sentence(record.model, [record.training.course.epochs]),
        *tracks_sentences((track, trained.origin) for track, trained in record.tracks.items()),
    ]
