"""The settings that `benchmark` trains."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ssp_encode._util.messages import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.choosing import Wanted, choose_encoders
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import check_windows
from ssp_encode.errors import UsageError
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.recipe import Recipe
from ssp_encode.ranking.candidates import is_wide_part

WINDOW = 17
WIDE_WINDOW = 1  # a language model's values hold their context already


def jobs_for(
    data: Dataset, target: Target, encoders: Wanted, windows: Iterable[int] | None, recipes: Sequence[Recipe]
) -> list[TrainingJob]:
    """Return a job for each network, encoder and window. Without encoders, a network takes its default."""
    windows = None if windows is None else check_windows(windows)
    specs = [""]
    if encoders is not None:
        data, chosen = choose_encoders(data, encoders)
        specs = [encoder.name for encoder in chosen]
    jobs = [
        TrainingJob.of(data, target, spec, window, recipe)
        for recipe in recipes
        for spec in specs
        for window in (_windows(spec, data, windows) if spec and recipe.architecture.takes_window else [None])
    ]
    return list({str(job): job for job in jobs}.values())


def _windows(spec: str, data: Dataset, given: Sequence[int] | None) -> Sequence[int]:
    encoder = Encoder.parse(spec)
    if encoder.fixed_window is not None:
        return [encoder.fixed_window]
    is_wide = any(is_wide_part(part, data) for part in encoder.parts if part.window is None)
    return given or [WIDE_WINDOW if is_wide else WINDOW]


def baseline_name(wanted: str | None, names: Sequence[str], jobs: Sequence[TrainingJob]) -> str:
    """Find the baseline among the predictors: by its name, or by the SPEC of a setting that is trained."""
    if wanted is None or wanted in names:
        return wanted or names[0]
    found = [name for name in names if name.lower() == wanted.lower()]
    with suppress(UsageError):
        encoder = Encoder.parse(wanted)
        found = found or [str(job) for job in jobs if encoder.name in _specs_of(job)]
    if len(found) != 1:
        problem = "fits several predictors" if found else "is none of the predictors"
        raise UsageError(
            f"the baseline {wanted!r} {problem}; choose from {some(map(repr, found or names), 20)}"
        )
    return found[0]


def _specs_of(job: TrainingJob) -> list[str]:
    return [job.encoder.name, *([job.encoder.at(job.window).name] if job.window else [])]
