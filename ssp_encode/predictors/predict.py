"""`predict`: what the command does, as a function."""

from ssp_encode._util.types import PathLike
from ssp_encode.dataset.chain import Prediction
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.predictors.load_model import as_model
from ssp_encode.predictors.model import Model
from ssp_encode.predictors.writing import chosen_format, write_files
from ssp_encode.preparation.recompute import TrackOptions


def predict(
    model: Model | PathLike,
    data: Data,
    folder: PathLike | None = None,
    format: str | None = None,
    *,
    device: str = "auto",
    database: PathLike | None = None,
    precision: str = "auto",
    language_model: PathLike | None = None,
    force: bool = False,
) -> list[Prediction]:
    """Predict each chain, and perhaps write a file for each. `Model.predict` yields them one by one.

    Parameters
    ----------
    model
        A `Model`, a model file, or the name of a shipped predictor such as ``"esm2-35m"``.
    data
        A `Dataset`, paths, a mapping from ids to sequences, or a list of `Chain` objects or of sequences.
    folder
        Where to write ``<id>.<format>``. By default nothing is written.
    format
        ``"ss2"``, ``"horiz"``, ``"fasta"``, ``"csv"`` or ``"jsonl"``; by default the first that fits.
    device, database, precision, language_model
        As in `Model.predict`.
    force
        Replace files that exist.

    Returns
    -------
    list of Prediction
        One per chain, in order.

    Raises
    ------
    UsageError
        If the format cannot hold the model's target.
    DataError
        If the model cannot be read, the data lacks a track that cannot be made, or a file exists.

    Examples
    --------
    >>> import ssp_encode
    >>> model = ssp_encode.train("demo", "psoh", 3, epochs=1)
    >>> [len(prediction.states) for prediction in ssp_encode.predict(model, {"a": "MQIFVK"})]
    [6]
    """
    model = as_model(model)
    kind = chosen_format(format, model.description.target, to_stream=False)
    chains, stream = model.prepared(
        as_dataset(data), TrackOptions(device, precision, database, language_model)
    )
    predictions = list(stream)
    if folder is not None:
        write_files(chains, predictions, folder, kind, force=force)
    return predictions
