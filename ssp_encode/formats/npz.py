"""The package's own .npz export: the store's arrays, for NumPy alone."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ssp_encode._util.arrays import Array, object_array
from ssp_encode.dataset.chain import ChainTable
from ssp_encode.dataset.checks import check_dataset
from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset
from ssp_encode.dataset.history import Facts
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.dataset.target import REDUCTIONS, Target, check_reduction
from ssp_encode.dataset.tracks import Track
from ssp_encode.formats.arrays import archive, has_member, member
from ssp_encode.formats.source import Source
from ssp_encode.formats.stored_records import records_of

_MANIFEST = "ssp_encode"


def write(data: Dataset, path: Path, target: Target) -> None:
    """Write a whole data set, which must fit in memory."""
    table = data.chains
    manifest = {
        "tracks": {name: track.origin.to_dict() for name, track in data.tracks.items()},
        "aliases": table.aliases.tolist(),
        "reduction": data.reduction,
        "targets": {name: target.to_dict() for name, target in data.targets.items()},
        "bridges_as_strand": data.facts.bridges_as_strand,
    }
    arrays: dict[str, Any] = {
        _MANIFEST: np.array(json.dumps(manifest)),
        "ids": table.ids.astype(str),
        "offsets": np.append(0, np.cumsum(table.lengths)),
        "y": data.labels(target),
        **{name: getattr(table, name) for name in ("states", "split", "group")},
        **{name: data.read(name) for name in RESIDUE_COLUMNS},
    }
    arrays |= {f"target_{name}": data.read(one.column) for name, one in data.targets.items()}
    for name, track in data.tracks.items():
        arrays |= {f"track_{name}": data.track(name), f"status_{name}": track.status}
    with path.open("wb") as stream:
        np.savez_compressed(stream, **arrays)


def detect(source: Source) -> bool:
    return has_member(source, _MANIFEST)


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    with archive(source) as opened:
        names = [name.removesuffix(".npy") for name in opened.namelist()]
        data = _dataset({name: member(source, opened, name).whole() for name in names})
    check_dataset(data)
    for record in records_of(data, source.path):
        record.reduction = data.reduction if data.has_own_rule else None
        record.definitions = data.targets
        record.merged_bridges = data.facts.bridges_as_strand
        yield record


def _dataset(arrays: Mapping[str, Array]) -> Dataset:
    manifest = json.loads(str(arrays[_MANIFEST]))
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
        facts=Facts(bridges_as_strand=bool(manifest.get("bridges_as_strand"))),
        has_own_rule="reduction" in manifest,
    )
