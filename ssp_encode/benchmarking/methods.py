"""What a benchmark's predictors were, in sentences for its methods paragraph."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap

from ssp_encode._util.messages import counted, some
from ssp_encode.dataset.origin import Origin, tracks_sentences
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.model import Model
from ssp_encode.predictors.record import ModelRecord, network_sentence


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
