"""`load_model`."""

from pathlib import Path
from typing import TYPE_CHECKING

from ssp_encode._util.types import PathLike
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import DataError, require_extra
from ssp_encode.predictors.model_file import read_model

if TYPE_CHECKING:
    from ssp_encode.predictors.model import Model


def load_model(path: PathLike) -> "Model":
    """Open a model that `train` made. The file holds no code, and none is run."""
    require_extra("train", "torch", "safetensors")
    record, weights, learnt, hashes = read_model(Path(path))
    import torch

    from ssp_encode.predictors.model import Model
    from ssp_encode.predictors.networks import make_network

    try:
        with torch.device("meta"):  # the record's sizes allocate nothing until the weights confirm them
            network = make_network(record["model"], len(weights["mean"]), record["window"], record["states"])
        network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()}, assign=True)
        return Model(record, Encoder.parse(record["encoder"]).restored(learnt), network, hashes)
    except (RuntimeError, ValueError, KeyError, TypeError) as error:
        raise DataError(
            f"{path}: the model's weights do not fit its record ({str(error).splitlines()[0]})"
        ) from None
