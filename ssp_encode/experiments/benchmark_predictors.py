"""The predictors of a benchmark: settings to train, saved models and other programs' output."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, starmap

import numpy as np

from ssp_encode._util.messages import counted, some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import tracks_sentences
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.track_checks import TrainedTrack, trained_tracks
from ssp_encode.encoders.wording import encoder_definitions
from ssp_encode.errors import UsageError
from ssp_encode.evaluation.evaluate import PredictorOutput, ScoringOptions, evaluate
from ssp_encode.evaluation.leakage import Overlap, overlap_of_test, unseen_chains
from ssp_encode.evaluation.predictions import Predicted, read_predictions
from ssp_encode.evaluation.table import ScoreRow
from ssp_encode.experiments.benchmark_sets import about_test_set, sorted_output
from ssp_encode.predictors.description import ModelRecord, network_sentence
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.model import Model
from ssp_encode.preparation.held_out import counts_g_as_helix, note_other_rule
from ssp_encode.preparation.recompute import TrackOptions, with_all_tracks, with_trained_layers


@dataclass(frozen=True)
class OwnPredictor:
    """A setting to train or a saved model, with what it needs of a test set."""

    name: str
    target: Target
    tracks: Mapping[str, TrainedTrack]
    model: Model | None  # None for a setting that is still to be trained
    g_as_helix: bool | None

    @classmethod
    def of_job(cls, name: str, job: TrainingJob) -> "OwnPredictor":
        tracks = trained_tracks(job.training.chains, job.encoder.tracks)
        return cls(
            name,
            job.training.target,
            tracks,
            None,
            counts_g_as_helix(job.training.chains, job.training.target),
        )

    @classmethod
    def of_model(cls, name: str, model: Model) -> "OwnPredictor":
        record = model.description
        return cls(name, record.target, record.tracks, model, record.training.g_as_helix)


@dataclass(frozen=True)
class PreparedTestSet:
    """One test set: its chains, and for each predictor by name its inputs and its overlap."""

    name: str
    chains: Dataset
    inputs: Mapping[str, Dataset]
    overlaps: Mapping[str, Overlap]

    @classmethod
    def of(
        cls,
        name: str,
        test: Dataset,
        predictors: Sequence[OwnPredictor],
        overlaps: Mapping[str, Overlap],
        track_options: TrackOptions,
    ) -> "PreparedTestSet":
        """A chain that one predictor cannot read is left out for all, so that all are scored on the same."""
        # One pass of each language model makes the layers of all the settings that are trained.
        tracks = {
            name: track for one in predictors if one.model is None for name, track in one.tracks.items()
        }
        embedded = with_trained_layers(test, tracks, track_options.device)
        inputs = {
            predictor.name: _inputs(predictor, name, test if predictor.model else embedded, track_options)
            for predictor in predictors
        }
        for chains in inputs.values():
            test = test.subset(ids=filter(chains.__contains__, test.ids))
        return cls(name, test, {key: chains.subset(ids=test.ids) for key, chains in inputs.items()}, overlaps)

    def output_of(self, name: str, models: Sequence[Model], target: Target, device: str) -> PredictorOutput:
        runs = [
            read_predictions(model.predictions(self.inputs[name], device), target, ReadOptions())
            for model in models
        ]
        return PredictorOutput(name, runs, self.overlaps[name])


def _inputs(predictor: OwnPredictor, name: str, test: Dataset, track_options: TrackOptions) -> Dataset:
    target = predictor.model.description.target_like(test.target()) if predictor.model else predictor.target
    target.check_kind(predictor.name, test.target(), name)
    note_other_rule(predictor.g_as_helix, test, f"those of {name}")
    if predictor.model:
        test = predictor.model.with_functions(test)
    return with_all_tracks(test, predictor.tracks, track_options, predictor.name)


@dataclass(frozen=True)
class Predictors:
    """All that a benchmark compares."""

    jobs: Mapping[str, TrainingJob]
    own: Sequence[OwnPredictor]  # the jobs and the saved models
    models: Mapping[str, Sequence[Model]]  # by name, one for each seed; the jobs' join once they are trained
    outputs: Mapping[str, Mapping[str, Sequence[Record]]]  # by program, then by test set
    states: int
    data: Dataset | None  # as the user gave it; it may hold a saved model's training chains

    @classmethod
    def of(
        cls,
        jobs: Mapping[str, TrainingJob],
        saved: Mapping[str, Model],
        predictions: Mapping[str, Predicted],
        tests: Mapping[str, Dataset],
        states: int,
        reading: ReadOptions,
        data: Dataset | None,
    ) -> "Predictors":
        names = Counter([*jobs, *saved, *predictions])
        if not names:
            raise UsageError(
                "there is no predictor; give --encoders or --model, --predictor, or --predictions"
            )
        if repeated := [name for name, count in names.items() if count > 1]:
            raise UsageError(f"several predictors are called {some(repeated)}")
        own = [*starmap(OwnPredictor.of_job, jobs.items()), *starmap(OwnPredictor.of_model, saved.items())]
        outputs = {
            name: sorted_output(name, given, tests, states, reading) for name, given in predictions.items()
        }
        return cls(jobs, own, {name: [model] for name, model in saved.items()}, outputs, states, data)

    @property
    def names(self) -> list[str]:
        return [*(predictor.name for predictor in self.own), *self.outputs]

    def prepared(
        self,
        name: str,
        test: Dataset,
        trained_overlap: Overlap | None,
        scoring: ScoringOptions,
        track_options: TrackOptions,
    ) -> PreparedTestSet:
        """Make a test set ready. Whatever can be refused is refused here, before any training."""
        for program in () if scoring.allow_missing else self._programs(name):
            with about_test_set(f"{name}, as {program.name} predicts it"):
                evaluate([program], test, test.target(self.states), scoring)
        with about_test_set(name):
            overlaps = dict.fromkeys(self.jobs, trained_overlap) if trained_overlap else {}
            for predictor, (model,) in self.models.items():
                training = _training_chains(model, self.data) or model
                readable = test.select(test.hashes != 0)
                overlaps[predictor] = overlap_of_test(
                    readable, f"{name} for {predictor}", training, scoring.overlap
                )
            unseen_chains(test, overlaps.values(), scoring.overlap)
            return PreparedTestSet.of(name, test, self.own, overlaps, track_options)

    def with_trained(self, models: Sequence[Sequence[Model]]) -> "Predictors":
        """Add each job's models."""
        return replace(self, models={**dict(zip(self.jobs, models, strict=True)), **self.models})

    def evaluated(self, test_set: PreparedTestSet, scoring: ScoringOptions, device: str) -> list[ScoreRow]:
        """Score all predictors on one test set, if any has predictions for it."""
        target = test_set.chains.target(self.states)
        outputs = [test_set.output_of(name, models, target, device) for name, models in self.models.items()]
        outputs += self._programs(test_set.name)
        with about_test_set(test_set.name):
            return evaluate(outputs, test_set.chains, target, scoring, test_set.name) if outputs else []

    def _programs(self, test: str) -> list[PredictorOutput]:
        return [PredictorOutput(name, [found[test]]) for name, found in self.outputs.items() if test in found]


def _training_chains(model: Model, data: Dataset | None) -> Dataset | None:
    """Find a saved model's training chains in the data, if it has them all. They reveal homologues too."""
    if data is None or not np.isin(model.training_hashes, data.hashes).all():
        return None
    return data.select(np.isin(data.hashes, model.training_hashes))


def preparation_sentences(
    jobs: Mapping[str, TrainingJob], models: Mapping[str, Sequence[Model]], outputs: Iterable[str]
) -> list[str]:
    """Describe the training data, the networks, the saved models and the other programs."""
    sentences = []
    for job in jobs.values():
        sentences += job.training.chains.scope(job.training.target).methods("The training set")
        if job.validation:
            chains = counted(len(job.validation), job.training.target.chain_word)
            sentences.append(f"A further {chains} were marked for validation, and were not trained on.")
    records = {name: trained[0].description for name, trained in models.items()}
    for name, record in records.items():
        if name not in jobs:
            sentences.append(f"{name} was a saved {record.title}, trained on {record.training.scope}.")
        elif name != str(record):
            sentences.append(f"{name} was the {record.title}.")
    for record in records.values():
        sentences += encoder_definitions([record.encoder], has_windows=False)
        sentences += tracks_sentences((track, trained.origin) for track, trained in record.tracks.items())
    sentences += encoder_definitions([], has_windows=any(record.window for record in records.values()))
    by_network: dict[str, list[ModelRecord]] = defaultdict(list)
    for model in chain.from_iterable(models.values()):
        by_network[model.description.model].append(model.description)
    for network, alike in by_network.items():
        epochs = (record.training.history.epochs for record in alike)
        sentences.append(network_sentence(network, epochs, alike[0].target))
    sentences += [f"The predictions of {name} were made by another program." for name in outputs]
    return sentences
