"""The hash by which a cache knows the data that a training read."""

import hashlib

from ssp_encode.dataset.dataset import RESIDUE_COLUMNS, Dataset
from ssp_encode.dataset.target import Target


def content_hash(data: Dataset, target: Target, track: str | None) -> str:
    """Hash a track, or without one all else in the data that a training depends on."""
    columns = dict.fromkeys([*RESIDUE_COLUMNS, target.column])
    content = hashlib.sha256(data.chains.lengths.tobytes() + data.chains.group.tobytes())
    for batch in data.batches(data.tracks[track].width if track else 1):
        for values in [batch.track(track)] if track else map(batch.read, columns):
            content.update(values.tobytes())
    return content.hexdigest()
