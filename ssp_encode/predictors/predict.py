"""`predict`: the predictions of a model as a list, and perhaps as files."""

from ssp_encode._util.types import PathLike
from ssp_encode.dataset.prediction import PredictionList
from ssp_encode.io.load import Data, as_input
from ssp_encode.io.prediction_files import check_numbering, chosen_format, write_predictions
from ssp_encode.predictors.model import Model, as_model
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
    skip_bad: bool = False,
    force: bool = False,
    target: str | None = None,
    states: int | None = None,
) -> PredictionList:
    """Predict each chain, and perhaps write a file for each. `Model.predict` yields them one by one.

    Parameters
    ----------
    model
        A `Model`, a model file, or the name of a shipped predictor such as ``"esm2-35m"``.
    data
        A `Dataset`, paths, a mapping from ids to sequences, or a list of `Chain` objects or of sequences.
    folder
        Where to write a file for each chain. A name that ends in .csv, .jsonl, .fasta, .gff3, .jva, .pml or
        .defattr is one file for all chains. By default nothing is written.
    format
        ``"ss2"``, ``"horiz"``, ``"fasta"``, ``"csv"`` or ``"jsonl"``; by default the first that fits. For
        viewers, ``"jalview"``, ``"gff3"``, ``"chimerax"`` or ``"pymol"``.
    device, database, precision, language_model, skip_bad
        As in `Model.predict`.
    force
        Replace files that exist.
    target, states
        Give only one of the model's targets, as in `Model.predict`.

    Returns
    -------
    list of Prediction
        One per chain, in order. Its ``to_frame()`` gives one table of them all.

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
    only = model.description.target_called(target, states)
    kind = chosen_format(format, only or model.target, folder)
    chains, stream = model.prepared(
        as_input(data, model.description.target),
        TrackOptions(device, precision, database, language_model, skip_bad),
        only,
    )
    if folder is not None:
        check_numbering(chains, folder, kind)
    predictions = PredictionList(stream)
    if folder is not None:
        write_predictions(chains, predictions, folder, kind, force=force)
    return predictions
