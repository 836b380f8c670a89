"""NetSurfP-2.0's .npz files."""

from collections.abc import Iterator

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.alphabet import ALPHABETICAL, reordered
from ssp_encode.dataset.record import ReadOptions, Record, mask_text
from ssp_encode.formats.arrays import archive, has_member, member, spelled
from ssp_encode.formats.profile_records import set_frequencies
from ssp_encode.formats.source import Source

_COLUMNS = 68
_RESIDUES = slice(0, 20)
_PROFILE = slice(20, 40)
_IS_RESIDUE = 50
_MASKS = slice(51, 53)  # resolved, and inside the set's evaluation mask
_LABELS = slice(57, 65)


def detect(source: Source) -> bool:
    return has_member(source, "pdbids")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    with archive(source) as opened:
        ids = member(source, opened, "pdbids").whole().astype(str).tolist()
        data = member(source, opened, "data")
        if len(data.shape) != 3 or data.shape[::2] != (len(ids), _COLUMNS) or data.dtype.kind != "f":
            raise source.error(
                None, f"data has the shape {data.shape}, not NetSurfP's ({len(ids)}, length, {_COLUMNS})"
            )
        if len(set(ids)) < len(ids):  # its CB513 repeats chains with other masks
            ids = [f"{source.stem}:{number}" for number in range(1, len(ids) + 1)]
        for number, (chain_id, padded) in enumerate(zip(ids, data.rows(), strict=True), 1):
            yield _fill(
                Record(source.path, id=chain_id, states=8), padded[padded[:, _IS_RESIDUE] == 1], number
            )


def _fill(record: Record, residues: Array, number: int) -> Record:
    is_finite = np.isfinite(residues[:, : _MASKS.stop]).all()
    if not len(residues) or not is_finite or residues[:, : _PROFILE.stop].min() < 0:
        return record.refuse(f"row {number} has no residues, or a profile that is negative or not finite")
    record.sequence = spelled(residues[:, _RESIDUES], ALPHABETICAL, "X")
    record.labels = spelled(residues[:, _LABELS], "GHIBESTC", "?")
    record.mask = mask_text((residues[:, _MASKS] == 1).all(axis=1))
    record.resolved, record.evaluated = (mask_text(column == 1) for column in residues[:, _MASKS].T)
    return set_frequencies(record, reordered(residues[:, _PROFILE], ALPHABETICAL), "hhsuite")
