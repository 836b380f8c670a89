"""NumPy's files, read a row at a time and never unpickled.

These are the package's own .npz export, the CullPDB and CB513 .npy files of Zhou and Troyanskaya (2014), and
NetSurfP-2.0's .npz files.
"""

import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array, object_array
from ssp_encode.dataset.alphabet import ALPHABETICAL, reordered
from ssp_encode.dataset.chain import ChainTable
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset
from ssp_encode.dataset.history import Facts
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.record import ReadOptions, Record, mask_text
from ssp_encode.dataset.target import REDUCTIONS, Target, check_reduction
from ssp_encode.dataset.tracks import Track
from ssp_encode.errors import NotDataError
from ssp_encode.io.formats.profiles import set_frequencies
from ssp_encode.io.formats.source import NPY, ZIP, Source
from ssp_encode.io.store import check_dataset, records_of

_EXPORT_MANIFEST = "ssp_encode"

_CULLPDB_ORIGINS = {"pssm": Origin("psiblast", log_odds="the logit of CullPDB's logistic profile")}

_CULLPDB_CHAIN_SHAPE = (700, 57)  # positions and columns
_CULLPDB_RESIDUES = slice(0, 21)
_CULLPDB_LABELS = slice(22, 30)
_CULLPDB_ONE_HOT = slice(0, 31)  # both of those, each with a column that marks the padding
_CULLPDB_PROFILE = slice(35, 56)

_NETSURFP_COLUMNS = 68
_NETSURFP_RESIDUES = slice(0, 20)
_NETSURFP_PROFILE = slice(20, 40)
_NETSURFP_IS_RESIDUE = 50
_NETSURFP_MASKS = slice(51, 53)  # resolved, and inside the set's evaluation mask
_NETSURFP_LABELS = slice(57, 65)


# Reading .npy and .npz


class NpyStream:
    """An array whose header has been read."""

    def __init__(self, source: Source, stream: Any) -> None:
        self._source = source
        self._stream = stream
        try:
            is_version_1 = np.lib.format.read_magic(stream) == (1, 0)
            read_header = (
                np.lib.format.read_array_header_1_0 if is_version_1 else np.lib.format.read_array_header_2_0
            )
            self.shape, self._by_columns, self.dtype = read_header(stream)
        except (ValueError, SyntaxError, TokenError, TypeError) as error:
            raise source.error(None, f"the array's header is damaged ({error})") from None
        if self.dtype.kind not in "biufSU":
            raise source.error(
                None, "the array holds Python objects or records; pickled data is never loaded"
            )
        if self._size(self.shape) > limits.ARRAY_BYTES or min(self.shape, default=0) < 0:
            limit = f"{limits.ARRAY_BYTES >> 30} GiB"
            raise source.error(None, f"the shape {self.shape} is beyond the limit of {limit}")

    def whole(self) -> Array:
        """Read all of it."""
        return self._read(self.shape).reshape(self.shape, order="F" if self._by_columns else "C")

    def rows(self) -> Iterator[Array]:
        """Read along the first axis."""
        if self._by_columns:
            return iter(self.whole())
        count, *row_shape = self.shape
        return (self._read(tuple(row_shape)).reshape(row_shape) for _ in range(count))

    def _size(self, shape: tuple[int, ...]) -> int:
        return int(math.prod(shape) * self.dtype.itemsize)

    def _read(self, shape: tuple[int, ...]) -> Array:
        size = self._size(shape)
        if size > limits.TEXT_BYTES:
            limit = f"{limits.TEXT_BYTES >> 20:,} MiB"
            raise self._source.error(None, f"an array of shape {shape} is beyond the limit of {limit}")
        data = self._stream.read(size)
        if len(data) < size:
            raise self._source.error(
                None, f"the file is truncated: it ends inside an array of shape {self.shape}"
            )
        return np.frombuffer(data, self.dtype)


@contextmanager
def archive(source: Source) -> Iterator[zipfile.ZipFile]:
    """Open an .npz file."""
    try:
        with source.open() as stream, zipfile.ZipFile(stream) as opened:
            yield opened
    except (zipfile.BadZipFile, zlib.error, RuntimeError, KeyError) as error:
        raise source.error(None, f"the archive is damaged, truncated or incomplete ({error})") from None


def _has_member(source: Source, name: str) -> bool:
    """Tell whether the file is an .npz with this array."""
    if not source.start.startswith(ZIP) or b".npy" not in source.start[:200]:
        return False
    with archive(source) as opened:
        return f"{name}.npy" in opened.namelist()


def member(source: Source, opened: zipfile.ZipFile, name: str) -> NpyStream:
    """Open one array of an .npz file."""
    return NpyStream(source, opened.open(f"{name}.npy"))


def _spelled(one_hot: Array, letters: str, absent: str) -> bytes:
    """Turn one-hot rows into letters; ``absent`` stands for a row of zeros."""
    codes = np.frombuffer(letters.encode(), np.uint8)[one_hot.argmax(axis=1)]
    return np.where(one_hot.any(axis=1), codes, ord(absent)).astype(np.uint8).tobytes()


# The package's own export: the store's arrays, for NumPy alone


def write_npz(data: Dataset, path: Path, target: Target) -> None:
    """Write a whole data set, which must fit in memory."""
    table = data.chains
    manifest = {
        "tracks": {name: track.origin.to_dict() for name, track in data.tracks.items()},
        "aliases": table.aliases.tolist(),
        "reduction": data.reduction,
        "targets": {name: target.to_dict() for name, target in data.targets.items()},
        "bridges_as_strand": data.facts.bridges_as_strand,
        "predicted": data.facts.predicted,
    }
    arrays: dict[str, Any] = {
        _EXPORT_MANIFEST: np.array(json.dumps(manifest)),
        "ids": table.ids.astype(str),
        "offsets": np.append(0, np.cumsum(table.lengths)),
        "y": (data.as_proteins() if target.per_protein else data).labels(target),
        **{name: getattr(table, name) for name in ("states", "split", "group")},
        **{name: data.read(name) for name in RESIDUE_COLUMNS},
    }
    arrays |= {f"target_{name}": data.read(one.column) for name, one in data.targets.items()}
    for name, track in data.tracks.items():
        arrays |= {f"track_{name}": data.track(name), f"status_{name}": track.status}
    with path.open("wb") as stream:
        np.savez_compressed(stream, **arrays)


def detect_npz(source: Source) -> bool:
    return _has_member(source, _EXPORT_MANIFEST)


def read_npz(source: Source, options: ReadOptions) -> Iterator[Record]:
    with archive(source) as opened:
        names = [name.removesuffix(".npy") for name in opened.namelist()]
        data = _exported_dataset({name: member(source, opened, name).whole() for name in names})
    check_dataset(data)
    for record in records_of(data, source.path):
        record.reduction = data.reduction if data.has_own_rule else None
        record.definitions = data.targets
        record.merged_bridges = data.facts.bridges_as_strand
        yield record


def _exported_dataset(arrays: Mapping[str, Array]) -> Dataset:
    manifest = json.loads(str(arrays[_EXPORT_MANIFEST]))
    table = ChainTable(
        ids=object_array(arrays["ids"].tolist()),
        aliases=object_array([tuple(names) for names in manifest["aliases"]]),
        starts=arrays["offsets"][:-1],
        lengths=np.diff(arrays["offsets"]),
        states=arrays["states"],
        split=arrays["split"],
        group=arrays["group"],
    )
    tracks = {
        name: Track(arrays[f"track_{name}"], arrays[f"status_{name}"], Origin.from_dict(origin))
        for name, origin in manifest["tracks"].items()
    }
    targets = {name: Target.from_dict(saved) for name, saved in manifest.get("targets", {}).items()}
    return Dataset(
        table,
        {name: arrays[name] for name in RESIDUE_COLUMNS}
        | {target.column: arrays[f"target_{name}"] for name, target in targets.items()},
        tracks,
        targets,
        reduction=check_reduction(manifest.get("reduction", REDUCTIONS[0])),
        facts=Facts(
            bridges_as_strand=bool(manifest.get("bridges_as_strand")),
            predicted=tuple(manifest.get("predicted", ())),
        ),
        has_own_rule="reduction" in manifest,
    )


# CullPDB and CB513


def detect_cullpdb(source: Source) -> bool:
    return source.start.startswith(NPY)


def read_cullpdb(source: Source, options: ReadOptions) -> Iterator[Record]:
    with source.open() as stream:
        array = NpyStream(source, stream)
        if (
            array.shape[1:] not in ((math.prod(_CULLPDB_CHAIN_SHAPE),), _CULLPDB_CHAIN_SHAPE)
            or array.dtype.kind != "f"
        ):
            cause = (
                f"the shape {array.shape} is not CullPDB's (N, 39900); give per-chain features with --track"
            )
            raise NotDataError(source.path, None, cause)
        for number, row in enumerate(array.rows(), 1):
            record = Record(source.path, id=f"{source.stem}:{number}", states=8)
            yield _fill_cullpdb(record, row.reshape(_CULLPDB_CHAIN_SHAPE), number)


def _fill_cullpdb(record: Record, padded: Array, number: int) -> Record:
    is_residue = np.asarray(padded[:, _CULLPDB_RESIDUES].any(axis=1))
    residues = padded[: is_residue.sum()]
    padding_is_last = len(residues) > 0 and is_residue[: len(residues)].all()
    if not padding_is_last or not np.isin(residues[:, _CULLPDB_ONE_HOT], (0, 1)).all():
        return record.refuse(f"row {number} does not hold one-hot residues and labels followed by padding")
    profile = reordered(residues[:, _CULLPDB_PROFILE], "ACDEFGHIKLMNPQRSTVWXY").astype(np.float64)
    if not ((profile >= 0) & (profile <= 1)).all():
        return record.refuse(f"row {number} has profile values outside 0 to 1")
    profile = np.clip(profile, 1e-8, 1 - 1e-8)
    record.sequence = _spelled(residues[:, _CULLPDB_RESIDUES], "ACEDGFIHKMLNQPSRTWVYX", "X")
    record.labels = _spelled(residues[:, _CULLPDB_LABELS], "LBEGIHST", "?")
    record.tracks = {"pssm": np.log(profile / (1 - profile)).astype(np.float32)}
    record.origins = _CULLPDB_ORIGINS
    return record


# NetSurfP-2.0


def detect_netsurfp(source: Source) -> bool:
    return _has_member(source, "pdbids")


def read_netsurfp(source: Source, options: ReadOptions) -> Iterator[Record]:
    with archive(source) as opened:
        ids = member(source, opened, "pdbids").whole().astype(str).tolist()
        data = member(source, opened, "data")
        if len(data.shape) != 3 or data.shape[::2] != (len(ids), _NETSURFP_COLUMNS) or data.dtype.kind != "f":
            raise source.error(
                None,
                f"data has the shape {data.shape}, not NetSurfP's ({len(ids)}, length, {_NETSURFP_COLUMNS})",
            )
        if len(set(ids)) < len(ids):  # its CB513 repeats chains with other masks
            ids = [f"{source.stem}:{number}" for number in range(1, len(ids) + 1)]
        for number, (chain_id, padded) in enumerate(zip(ids, data.rows(), strict=True), 1):
            yield _fill_netsurfp(
                Record(source.path, id=chain_id, states=8),
                padded[padded[:, _NETSURFP_IS_RESIDUE] == 1],
                number,
            )


def _fill_netsurfp(record: Record, residues: Array, number: int) -> Record:
    is_finite = np.isfinite(residues[:, : _NETSURFP_MASKS.stop]).all()
    if not len(residues) or not is_finite or residues[:, : _NETSURFP_PROFILE.stop].min() < 0:
        return record.refuse(f"row {number} has no residues, or a profile that is negative or not finite")
    record.sequence = _spelled(residues[:, _NETSURFP_RESIDUES], ALPHABETICAL, "X")
    record.labels = _spelled(residues[:, _NETSURFP_LABELS], "GHIBESTC", "?")
    record.mask = mask_text((residues[:, _NETSURFP_MASKS] == 1).all(axis=1))
    record.resolved, record.evaluated = (mask_text(column == 1) for column in residues[:, _NETSURFP_MASKS].T)
    return set_frequencies(record, reordered(residues[:, _NETSURFP_PROFILE], ALPHABETICAL), "hhsuite")
