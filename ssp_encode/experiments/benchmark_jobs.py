"""The settings that a benchmark trains, and the names of their rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from ssp_encode._util.messages import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.choosing import (
    EncodersArgument,
    choose_encoders,
    listed_encoders,
    with_function,
    with_functions,
)
from ssp_encode.encoders.encoder import Encoder, tracks_of
from ssp_encode.encoders.windows import check_windows
from ssp_encode.errors import UsageError
from ssp_encode.evaluation.leakage import OverlapOptions
from ssp_encode.io.functions import EncoderFunction
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.options import TrainingOptions
from ssp_encode.preparation.on_demand import planned_models, with_made_tracks
from ssp_encode.preparation.prepare import is_set_aside
from ssp_encode.ranking.candidates import is_wide_part

WINDOW = 17
WIDE_WINDOW = 1  # a language model's values hold their context already

NamedEncoders: TypeAlias = EncodersArgument | Mapping[str, str | EncoderFunction]


class NamedEncoder(NamedTuple):
    name: str  # empty if the user gave none
    encoder: str | EncoderFunction


def named_encoders(wanted: NamedEncoders) -> list[NamedEncoder]:
    """Split off the names. In a SPEC, an equals sign comes only after a colon.

    >>> [tuple(one) for one in named_encoders("Ours=pssm:pca=8,pssm:pca=4")]
    [('Ours', 'pssm:pca=8'), ('', 'pssm:pca=4')]
    """
    if isinstance(wanted, Mapping):
        return list(map(NamedEncoder, map(str, wanted), listed_encoders(list(wanted.values()))))
    named = []
    for item in listed_encoders(wanted):
        found = re.fullmatch(r"([^:=]+)=(.+)", item) if isinstance(item, str) else None
        named.append(NamedEncoder(found[1].strip(), found[2]) if found else NamedEncoder("", item))
    return named


def jobs_for(
    data: Dataset,
    target: Target,
    named: Sequence[NamedEncoder] | None,
    windows: Iterable[int] | None,
    all_options: Sequence[TrainingOptions],
    overlap: OverlapOptions,
) -> dict[str, TrainingJob]:
    """Return a job for each network, encoder and window, by name. Without encoders, a network has its own."""
    windows = None if windows is None else check_windows(windows)
    specs = [("", "")]
    if named is not None:
        data, specs = _named_specs(data, target, named, all_options[0].device)
    jobs: dict[str, TrainingJob] = {}
    for options in all_options:
        for name, spec in specs:
            own = _windows(spec, data, windows) if spec and options.architecture.takes_window else [None]
            for window in own:
                job = TrainingJob.of(data, target, spec, window, options, overlap)
                row = f"{options.model} on {name}" if len(all_options) > 1 else name
                row += f" at window {window}" if len(own) > 1 else ""
                row = row if name else str(job)
                if str(jobs.setdefault(row, job)) != str(job):
                    raise UsageError(f"several predictors are called {row}")
    return jobs


def _named_specs(
    data: Dataset, target: Target, named: Sequence[NamedEncoder], device: str
) -> tuple[Dataset, list[tuple[str, str]]]:
    """Expand the patterns, and return the data with a name and a SPEC for each encoder."""
    data, patterns = with_functions(data, [one.encoder for one in named])
    data, every_encoder = choose_encoders(data, patterns, device)
    if planned_models(data, tracks := tracks_of(every_encoder)):
        # One pass of each model puts all its layers into the cache, where the jobs find them.
        with_made_tracks(data.select(~is_set_aside(data) & data.has_labels(target)), tracks)
    specs = []
    for (name, _), pattern in zip(named, patterns, strict=True):
        _, encoders = choose_encoders(data, [pattern], device)
        if name and len(encoders) > 1:
            raise UsageError(f"{name} must name one encoder, and {pattern} stands for {len(encoders)}")
        specs += [(name, encoder.name) for encoder in encoders]
    return data, list(dict.fromkeys(specs))


def _windows(spec: str, data: Dataset, given: Sequence[int] | None) -> Sequence[int | None]:
    encoder = Encoder.parse(spec)
    if encoder.fixed_window is not None:
        return [encoder.fixed_window]
    is_wide = any(is_wide_part(part, data) for part in encoder.parts if part.window is None)
    return given or [WIDE_WINDOW if is_wide else WINDOW]


def baseline_name(wanted: str | None, names: Sequence[str], jobs: Mapping[str, TrainingJob]) -> str:
    """Find the baseline among the predictors: by its name, or by the SPEC of a setting that is trained."""
    if wanted is None or wanted in names:
        return wanted or names[0]
    found = [name for name in names if name.lower() == wanted.lower()]
    found = found or [name for name, job in jobs.items() if job.title.lower() == wanted.lower()]
    with suppress(UsageError):
        found = found or [name for name, job in jobs.items() if _is_named_by(wanted, job)]
    if len(found) != 1:
        problem = "fits several predictors" if found else "is none of the predictors"
        raise UsageError(
            f"the baseline {wanted!r} {problem}; choose from {some(map(repr, found or names), 20)}"
        )
    return found[0]


def _is_named_by(spec: str, job: TrainingJob) -> bool:
    name = Encoder.parse(with_function(job.training.chains, spec)[1]).name
    return name == job.encoder.name or (job.window is not None and name == job.encoder.at(job.window).name)
