"""Taking a stored data set apart into records, so that it can be paired with other files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ssp_encode.dataset.alphabet import NO_RESIDUE
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.columns import Stretch
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.record import Record, mask_text
from ssp_encode.dataset.target import is_known
from ssp_encode.dataset.tracks import ABSENT, STAND_IN


def records_of(data: Dataset, path: Path) -> Iterator[Record]:
    """Yield a record for each chain. Tracks stay where they are until they are needed."""
    origins = {name: track.origin for name, track in data.tracks.items()}
    for batch in data.batches():
        table = batch.chains
        sequence = batch.read("sequence").tobytes()
        labels = batch.read("labels").tobytes()
        mask = mask_text(batch.read("mask"))
        breaks = batch.read("breaks")
        targets = {name: batch.read(target.column) for name, target in data.targets.items()}
        for chain, rows in enumerate(batch.spans()):
            start = int(table.starts[chain])
            stop = start + int(table.lengths[chain])
            tracks = {name: track for name, track in batch.tracks.items() if track.status[chain] != ABSENT}
            yield Record(
                path,
                id=table.ids[chain],
                sequence=None if sequence[rows.start] == NO_RESIDUE else sequence[rows],
                labels=labels[rows] if table.states[chain] else None,
                mask=mask[rows],
                targets={
                    name: values[rows] for name, values in targets.items() if is_known(values[rows]).any()
                },
                split=SPLITS[table.split[chain]],
                states=int(table.states[chain]),
                breaks=tuple(np.flatnonzero(breaks[rows]).tolist()),
                tracks={name: Stretch(track.values, start, stop) for name, track in tracks.items()},
                origins=origins,
                stand_ins=tuple(name for name, track in tracks.items() if track.status[chain] == STAND_IN),
                group=(path, int(table.group[chain])) if table.group[chain] >= 0 else None,
                aliases=table.aliases[chain],
                format="store",
            )
