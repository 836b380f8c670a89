"""The model file: safetensors, with a JSON record and a checksum. docs/store.md specifies it."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ssp_encode._util.atomic import replacing
from ssp_encode._util.types import Array, Json, PathLike
from ssp_encode.errors import DataError

FORMAT = "ssp_encode model"
VERSION = 1
_KEY = "ssp_encode"


def _checksum(record: Json, arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode())
    for name, values in sorted(arrays.items()):
        digest.update(f"{name}{values.dtype.str}{values.shape}".encode() + values.tobytes())
    return digest.hexdigest()


def write_model(
    path: PathLike,
    record: Json,
    weights: Mapping[str, Array],
    learnt: Mapping[str, Array],
    hashes: Array,
    *,
    force: bool,
) -> None:
    from safetensors.numpy import save

    arrays = {
        "hashes": hashes,
        **{f"network/{name}": np.ascontiguousarray(values) for name, values in weights.items()},
        **{f"stages/{name}": np.ascontiguousarray(values) for name, values in learnt.items()},
    }
    header = {"format": FORMAT, "version": VERSION, "record": record, "sha256": _checksum(record, arrays)}
    with replacing(path, force=force) as partial:
        partial.write_bytes(save(arrays, {_KEY: json.dumps(header)}))


def read_model(path: Path) -> tuple[Json, dict[str, Array], dict[str, Array], Array]:
    """Return what `write_model` was given, from a file of this or any earlier version."""
    from safetensors import SafetensorError, safe_open

    if not path.is_file():
        raise DataError(f"{path}: there is no such model file; `train` writes one")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get(_KEY, "{}"))
            if header.get("format") != FORMAT:
                raise DataError(f"{path}: this safetensors file is not an ssp_encode model")
            if header["version"] > VERSION:
                raise DataError(
                    f"{path}: the model has version {header['version']}, "
                    f"newer than this ssp_encode reads ({VERSION}); upgrade it"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  (it is no dict)
        if _checksum(header["record"], arrays) != header["sha256"]:
            raise ValueError("the checksum is wrong")
    except DataError:
        raise
    except (SafetensorError, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise DataError(
            f"{path}: the model is damaged or truncated, or is no ssp_encode model ({error})"
        ) from None
    weights, learnt = (
        {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}
        for prefix in ("network/", "stages/")
    )
    return header["record"], weights, learnt, arrays["hashes"]
