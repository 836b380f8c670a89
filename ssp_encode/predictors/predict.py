"""Writing a file of predictions for each chain."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ssp_encode._util.atomic import filling
from ssp_encode._util.escaping import file_names
from ssp_encode._util.messages import progress
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.chain import Prediction
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.errors import UsageError
from ssp_encode.formats.export import header
from ssp_encode.formats.probabilities import csv_prediction, real_text
from ssp_encode.formats.psipred import PSIPRED_STATES, horiz_text, ss2_text

if TYPE_CHECKING:
    from ssp_encode.predictors.model import Model


def _fasta(prediction: Prediction) -> str:
    labels = prediction.states if prediction.values is None else ";".join(map(real_text, prediction.values))
    return f"{header(prediction.id)}{labels}\n"


_WRITERS: dict[str, Callable[[Prediction], str]] = {
    "ss2": ss2_text,
    "horiz": horiz_text,
    "fasta": _fasta,
    "csv": csv_prediction,
}
_PSIPRED_FORMATS = ("ss2", "horiz")


def write_predictions(
    model: "Model", data: Dataset, folder: PathLike, kind: str | None, *, device: str, force: bool
) -> int:
    """Write ``<id>.<kind>`` for every chain, or nothing; return the number of files."""
    target = model.description.target
    fits_psipred = target.is_structure and target.classes == PSIPRED_STATES
    kind = kind or ("ss2" if fits_psipred else "csv")
    if kind in _PSIPRED_FORMATS and not fits_psipred:
        raise UsageError(
            f".{kind} files hold three states, and this model predicts "
            f"{'eight' if target.is_structure else target.name}; use --format csv or fasta"
        )
    data = model.usable(data)
    names = [f"{name}.{kind}" for name in file_names(data.ids)]
    with filling(folder, names, force=force) as partial, progress("Predicting chains", len(names)) as advance:
        for name, prediction in zip(names, model.predictions(data, device), strict=True):
            (partial / name).write_text(_WRITERS[kind](prediction), encoding="utf-8", newline="")
            advance(1)
    return len(names)
