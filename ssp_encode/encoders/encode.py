"""Writing windows to an HDF5 file, for other people's training code."""

import numpy as np

from ssp_encode._util.atomic import replacing
from ssp_encode._util.messages import progress
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import check_states, encodable, for_stages, without
from ssp_encode.dataset.states import STATES
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Windows, check_windows
from ssp_encode.store.writer import create_array, create_file


def write_windows(
    data: Dataset, spec: str, window: int, path: PathLike, *, states: int, every: bool, seed: int, force: bool
) -> tuple[int, int]:
    """Write ``X``, ``y``, ``chain`` and ``position``, and return the shape of ``X``.

    The rows are the labelled residues; with ``every``, or in data without labels, all residues.
    """
    check_windows([window])
    check_states(data, states)
    encoder, every = Encoder.parse(spec).check(data), every or not data.chains.states.any()
    data = encodable(data, encoder.tracks)
    if not every:
        data = without(data, data.class_counts(states).sum(axis=1) == 0, "without labels")
    shape = (data.residues if every else int(data.class_counts(states).sum()), window * encoder.width(data))
    with (
        replacing(path, force=force) as partial,
        create_file(partial) as file,
        progress("Encoding", shape[0]) as advance,
    ):
        encoder = encoder.fit(for_stages(data), seed)
        file.attrs.update(
            encoder=encoder.name, window=window, states=STATES[states], reduction=data.reduction
        )
        file["ids"], file["split"] = np.array([name.encode() for name in data.ids]), data.chains.split
        kinds = {"X": np.float32, "y": np.int8, "chain": np.int64, "position": np.int32}
        arrays = {
            name: create_array(file, name, shape if name == "X" else shape[:1], np.dtype(kind))
            for name, kind in kinds.items()
        }
        row = first = 0
        for batch in data.batches(shape[1]):
            classes, lengths = batch.classes(states), batch.chains.lengths
            rows = np.flatnonzero((classes >= 0) | every)
            chain = np.repeat(np.arange(len(batch)), lengths)[rows]
            windows = Windows.of(encoder(batch), batch.segments(), window, np.float32)
            values = (
                windows[rows],
                classes[rows],
                first + chain,
                rows - (np.cumsum(lengths) - lengths)[chain],
            )
            for array, part in zip(arrays.values(), values, strict=True):
                array[row : row + len(rows)] = part
            row, first = row + len(rows), first + len(batch)
            advance(len(rows))
    return shape
