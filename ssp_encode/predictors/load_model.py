"""`load_model`."""

from ssp_encode._util.types import PathLike
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import DataError, require_extra
from ssp_encode.predictors.model import Model
from ssp_encode.predictors.model_file import SavedModel, read_given_model


def load_model(path: PathLike) -> Model:
    """Open a saved model. The file holds no code, and none is run.

    Parameters
    ----------
    path
        The name of a shipped predictor, such as ``"esm2-35m"``. Or a file that `Model.save` or
        ``ssp-encode train`` wrote, with this or any earlier release.

    Returns
    -------
    Model
        The predictor.

    Raises
    ------
    DataError
        If the file is missing, damaged, no model, or of a newer format.
    ProgramError
        If the extra ``train`` is missing.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.train(ssp_encode.load("demo"), "psoh", 3, epochs=1).save("psoh.model")
    >>> ssp_encode.load_model("psoh.model").record["window"]
    3
    """
    require_extra("train", "torch", "safetensors")
    return rebuilt(read_given_model(path), path)


def rebuilt(saved: SavedModel, path: PathLike) -> Model:
    """Build the network that a file describes."""
    import torch

    from ssp_encode.predictors.architectures import ARCHITECTURES

    record = saved.record
    try:
        encoder = Encoder.parse(record.encoder).restored(saved.learnt)
        with torch.device("meta"):  # the record's sizes allocate nothing until the weights confirm them
            network = ARCHITECTURES[record.model].build(encoder, record, record.window, record.target)
        network.load_state_dict(
            {name: torch.tensor(values).float() for name, values in saved.weights.items()}, assign=True
        )
        return Model(record, encoder, network, saved.training_hashes)
    except (RuntimeError, ValueError, KeyError, TypeError) as error:
        raise DataError(
            f"{path}: the model's weights do not fit its record ({str(error).splitlines()[0]})"
        ) from None


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load_model(model)
