"""The CullPDB and CB513 .npy files of Zhou and Troyanskaya (2014)."""

from collections.abc import Iterator

import numpy as np

from ssp_encode._util.magic import NPY
from ssp_encode.dataset.alphabet import reordered
from ssp_encode.dataset.origin import Origin
from ssp_encode.errors import NotDataError
from ssp_encode.formats.arrays import NpyStream, spelled
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_ORIGINS = {"pssm": Origin("psiblast", log_odds="the logit of CullPDB's logistic profile")}


def detect(source: Source) -> bool:
    return source.start.startswith(NPY)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    with source.open() as stream:
        array = NpyStream(source, stream)
        if array.shape[1:] not in ((39900,), (700, 57)) or array.dtype.kind != "f":
            cause = (
                f"the shape {array.shape} is not CullPDB's (N, 39900); give per-chain features with --track"
            )
            raise NotDataError(source.path, None, cause)
        for number, row in enumerate(array.rows(), 1):
            record, residues = (
                Record(source.path, None, f"{source.stem}:{number}", states=8),
                row.reshape(700, 57),
            )
            real = residues[:, :21].any(axis=1)
            residues = residues[: real.sum()]
            profile = reordered(residues[:, 35:56], "ACDEFGHIKLMNPQRSTVWXY").astype(np.float64)
            if (
                not np.asarray(real)[: max(len(residues), 1)].all()
                or not np.isin(residues[:, :31], (0, 1)).all()
            ):
                yield record.refuse(
                    f"row {number} does not hold one-hot residues and labels followed by padding"
                )
            elif not ((profile >= 0) & (profile <= 1)).all():
                yield record.refuse(f"row {number} has profile values outside 0 to 1")
            else:
                record.sequence = spelled(residues[:, :21], "ACEDGFIHKMLNQPSRTWVYX", "X")
                record.labels = spelled(residues[:, 22:30], "LBEGIHST", "?")
                profile = np.clip(profile, 1e-8, 1 - 1e-8)
                record.tracks, record.origins = (
                    {"pssm": np.log(profile / (1 - profile)).astype(np.float32)},
                    _ORIGINS,
                )
                yield record
