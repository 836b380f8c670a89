"""Taking a stored data set apart into records, so that it can be paired with other files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ssp_encode.dataset.alphabet import NO_RESIDUE
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.columns import Stretch
from ssp_encode.dataset.dataset import STAND_IN, Dataset
from ssp_encode.formats.record import Record


def records_of(data: Dataset, path: Path) -> Iterator[Record]:
    """Yield a record for each chain. Tracks stay where they are until they are needed."""
    origins = {name: track.origin for name, track in data.tracks.items()}
    for batch in data.batches():
        sequence, labels, table = (
            batch.read("sequence").tobytes(),
            batch.read("labels").tobytes(),
            batch.chains,
        )
        mask, breaks = ((batch.read("mask") != 0) + np.uint8(ord("0"))).tobytes(), batch.read("breaks")
        for at, rows in enumerate(batch.spans()):
            start, status = (
                int(table.starts[at]),
                {name: track.status[at] for name, track in batch.tracks.items()},
            )
            yield Record(
                path,
                id=table.ids[at],
                sequence=None if sequence[rows.start] == NO_RESIDUE else sequence[rows],
                labels=labels[rows] if table.states[at] else None,
                mask=mask[rows],
                split=SPLITS[table.split[at]],
                states=int(table.states[at]),
                breaks=tuple(np.flatnonzero(breaks[rows]).tolist()),
                tracks={
                    n: Stretch(t.values, start, start + rows.stop - rows.start)
                    for n, t in data.tracks.items()
                    if status[n]
                },
                origins=origins,
                stand_ins=tuple(name for name in status if status[name] == STAND_IN),
                group=(path, int(table.group[at])) if table.group[at] >= 0 else None,
                aliases=table.aliases[at],
                format="store",
            )
