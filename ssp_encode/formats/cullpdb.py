"""The CullPDB and CB513 .npy files of Zhou and Troyanskaya (2014)."""

import math
from collections.abc import Iterator

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.alphabet import reordered
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.errors import NotDataError
from ssp_encode.formats.arrays import NpyStream, spelled
from ssp_encode.formats.source import NPY, Source

_ORIGINS = {"pssm": Origin("psiblast", log_odds="the logit of CullPDB's logistic profile")}

_CHAIN_SHAPE = (700, 57)  # positions and columns
_RESIDUES = slice(0, 21)
_LABELS = slice(22, 30)
_ONE_HOT = slice(0, 31)  # both of those, each with a column that marks the padding
_PROFILE = slice(35, 56)


def detect(source: Source) -> bool:
    return source.start.startswith(NPY)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    with source.open() as stream:
        array = NpyStream(source, stream)
        if array.shape[1:] not in ((math.prod(_CHAIN_SHAPE),), _CHAIN_SHAPE) or array.dtype.kind != "f":
            cause = (
                f"the shape {array.shape} is not CullPDB's (N, 39900); give per-chain features with --track"
            )
            raise NotDataError(source.path, None, cause)
        for number, row in enumerate(array.rows(), 1):
            record = Record(source.path, id=f"{source.stem}:{number}", states=8)
            yield _fill(record, row.reshape(_CHAIN_SHAPE), number)


def _fill(record: Record, padded: Array, number: int) -> Record:
    is_residue = np.asarray(padded[:, _RESIDUES].any(axis=1))
    residues = padded[: is_residue.sum()]
    padding_is_last = len(residues) > 0 and is_residue[: len(residues)].all()
    if not padding_is_last or not np.isin(residues[:, _ONE_HOT], (0, 1)).all():
        return record.refuse(f"row {number} does not hold one-hot residues and labels followed by padding")
    profile = reordered(residues[:, _PROFILE], "ACDEFGHIKLMNPQRSTVWXY").astype(np.float64)
    if not ((profile >= 0) & (profile <= 1)).all():
        return record.refuse(f"row {number} has profile values outside 0 to 1")
    profile = np.clip(profile, 1e-8, 1 - 1e-8)
    record.sequence = spelled(residues[:, _RESIDUES], "ACEDGFIHKMLNQPSRTWVYX", "X")
    record.labels = spelled(residues[:, _LABELS], "LBEGIHST", "?")
    record.tracks = {"pssm": np.log(profile / (1 - profile)).astype(np.float32)}
    record.origins = _ORIGINS
    return record
