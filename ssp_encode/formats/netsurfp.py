"""NetSurfP-2.0's .npz files."""

from collections.abc import Iterator

import numpy as np

from ssp_encode.dataset.alphabet import ALPHABETICAL, reordered
from ssp_encode.formats.arrays import archive, has_member, member, spelled
from ssp_encode.formats.profile_records import set_frequencies
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source


def detect(source: Source) -> bool:
    return has_member(source, "pdbids")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    with archive(source) as opened:
        ids, data = (
            member(source, opened, "pdbids").whole().astype(str).tolist(),
            member(source, opened, "data"),
        )
        if len(data.shape) != 3 or data.shape[::2] != (len(ids), 68) or data.dtype.kind != "f":
            raise source.error(
                None, f"data has the shape {data.shape}, not NetSurfP's ({len(ids)}, length, 68)"
            )
        repeated = len(set(ids)) < len(ids)  # its CB513 repeats chains with other masks
        for number, (name, row) in enumerate(zip(ids, data.rows(), strict=True), 1):
            record = Record(source.path, None, f"{source.stem}:{number}" if repeated else name, states=8)
            residues = row[row[:, 50] == 1]
            if not len(residues) or not np.isfinite(residues[:, :53]).all() or residues[:, :40].min() < 0:
                yield record.refuse(
                    f"row {number} has no residues, or a profile that is negative or not finite"
                )
                continue
            record.sequence = spelled(residues[:, :20], ALPHABETICAL, "X")
            record.labels = spelled(residues[:, 57:65], "GHIBESTC", "?")
            record.mask = (ord("0") + (residues[:, 51:53] == 1).all(axis=1)).astype(np.uint8).tobytes()
            yield set_frequencies(record, reordered(residues[:, 20:40], ALPHABETICAL), "hhsuite")
