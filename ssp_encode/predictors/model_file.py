"""The model file: safetensors, with a JSON record and a checksum. docs/store.md specifies it."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.atomic import remember_inputs, replacing
from ssp_encode._util.messages import some
from ssp_encode._util.types import Json, PathLike
from ssp_encode.choices import SHIPPED
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import under_prefix
from ssp_encode.errors import DataError, check_version
from ssp_encode.predictors.description import ModelRecord

FORMAT = "ssp_encode model"
VERSION = 3
SHIPPED_FOLDER = Path(__file__).parents[1] / "shipped"
_KEY = "ssp_encode"


@dataclass(frozen=True)
class SavedModel:
    """The contents of a model file."""

    record: ModelRecord
    weights: Mapping[str, Array]  # the network's
    learnt: Mapping[str, Array]  # what the encoder's stages have learnt
    training_hashes: Array  # of the sequences

    @property
    def target(self) -> Target:
        return self.record.target


def write_model(path: PathLike, model: SavedModel, *, force: bool) -> None:
    from safetensors.numpy import save

    arrays = {
        "hashes": model.training_hashes,
        **{f"network/{name}": np.ascontiguousarray(values) for name, values in model.weights.items()},
        **{f"stages/{name}": np.ascontiguousarray(values) for name, values in model.learnt.items()},
    }
    record = model.record.to_dict()
    header = {"format": FORMAT, "version": VERSION, "record": record, "sha256": _checksum(record, arrays)}
    with replacing(path, force=force) as partial:
        partial.write_bytes(save(arrays, {_KEY: json.dumps(header)}))


def model_path(model: PathLike) -> Path:
    """Find a shipped predictor by its name, unless the user has a file of that name."""
    name = os.fspath(model).lower()
    is_shipped = name in SHIPPED and not Path(model).is_file()
    return SHIPPED_FOLDER / f"{name}.model" if is_shipped else Path(model)


def is_model_file(path: Path) -> bool:
    """Tell a model from data by its start: the length of a header, and the header."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(64)[8:].startswith(b'{"__metadata__"')


def read_given_model(model: PathLike) -> SavedModel:
    """Read a model that the user has named."""
    remember_inputs([model_path(model)])
    return read_model(model_path(model))


def read_model(path: Path) -> SavedModel:
    """Read a file of this or any earlier version."""
    from safetensors import SafetensorError, safe_open

    if not path.is_file():
        raise DataError(f"{path}: there is no such model file; `train` writes one, and {some(SHIPPED)} ship")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get(_KEY, "{}"))
            if header.get("format") != FORMAT:
                raise DataError(f"{path}: this safetensors file is not an ssp_encode model")
            check_version(path, "model", header["version"], VERSION)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  (it is no dict)
        if _checksum(header["record"], arrays) != header["sha256"]:
            raise ValueError("the checksum is wrong")
        return SavedModel(
            record=ModelRecord.from_dict(header["record"]),
            weights=under_prefix(arrays, "network/"),
            learnt=under_prefix(arrays, "stages/"),
            training_hashes=arrays["hashes"],
        )
    except DataError:
        raise
    except (SafetensorError, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise DataError(
            f"{path}: the model is damaged or truncated, or is no ssp_encode model ({error})"
        ) from None


def _checksum(record: Json, arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode())
    for name, values in sorted(arrays.items()):
        digest.update(f"{name}{values.dtype.str}{values.shape}".encode() + values.tobytes())
    return digest.hexdigest()
