"""The models of a benchmark, and the test chains made ready for them before any is trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ssp_encode._util.types import PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.track_checks import TrainedTrack, trained_tracks
from ssp_encode.errors import UsageError
from ssp_encode.evaluation.evaluate import Predictor
from ssp_encode.evaluation.leakage import Overlap, find_overlap
from ssp_encode.evaluation.predictions import read_predictions
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.model import Model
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
