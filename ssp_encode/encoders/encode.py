"""Writing windows to an HDF5 file, for other people's training code."""

import numpy as np

from ssp_encode._util.atomic import check_output, replacing
from ssp_encode._util.messages import note, progress
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.compatibility import conformed, trained_tracks
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import check_target, encodable, for_stages, without
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.batches import encoded
from ssp_encode.encoders.encoder import Encoder, single_setting
from ssp_encode.store.writer import create_array, create_file

_VALUES_AT_ONCE = 1 << 22
_ROW_ARRAYS = {"y": np.int8, "chain": np.int64, "position": np.int32}


def write_windows(
    data: Dataset,
    spec: str,
    window: int | None,
    target: Target,
    path: PathLike,
    *,
    all_residues: bool,
    fit_on: Dataset | None,
    seed: int,
    force: bool,
) -> tuple[int, int]:
    """Write ``X``, ``y``, ``chain`` and ``position``, and return the shape of ``X``.

    The rows are the labelled residues. With ``all_residues``, or in data without labels, they are all.
    """
    encoder, window = single_setting(spec, window)
    check_target(data, target)
    if fit_on is not None:
        encoder.check(fit_on)
        data = conformed(data, trained_tracks(fit_on, encoder.tracks), "the encoder")
    encoder.check(data)
    all_residues = all_residues or not data.was_labelled(target).any()
    every_chain = data = encodable(data, encoder.tracks)
    if not all_residues:
        data = without(data, ~data.has_labels(target), "without labels")
    samples = data.residues if all_residues else int(data.counts(target).sum())
    features = encoder.features(data, window)
    check_output(path, force=force)
    encoder = _fitted(encoder, every_chain, fit_on, seed)
    with (
        replacing(path, force=force) as partial,
        create_file(partial) as (file, check_writes),
        progress("Encoding", samples) as advance,
    ):
        file.attrs.update(
            encoder=encoder.name,
            window=window,
            states=target.classes,
            reduction=target.reduction,
            target=target.name,
            kind=target.kind,
        )
        file["ids"] = np.array([chain_id.encode() for chain_id in data.ids])
        file["split"] = data.chains.split
        kinds = {**_ROW_ARRAYS, "y": np.float32} if target.is_real else _ROW_ARRAYS
        arrays = {name: create_array(file, name, (samples,), np.dtype(kind)) for name, kind in kinds.items()}
        arrays["X"] = create_array(file, "X", (samples, features), np.dtype(np.float32))
        written = 0
        for batch in encoded(data, encoder, encoder.bands(data, window), target):
            rows = np.arange(batch.chains.residues) if all_residues else batch.scored
            for some_rows in np.array_split(rows, 1 + len(rows) * features // _VALUES_AT_ONCE):
                place = slice(written, written + len(some_rows))
                arrays["X"][place] = batch.windows[some_rows]
                arrays["y"][place] = batch.labels[some_rows]
                arrays["chain"][place] = batch.chain[some_rows]
                arrays["position"][place] = batch.position[some_rows]
                written = place.stop
                check_writes()
                advance(len(some_rows))
    return samples, features


def _fitted(encoder: Encoder, data: Dataset, fit_on: Dataset | None, seed: int) -> Encoder:
    """Fit the stages on the chains that a run on ``fit_on`` alone would take, so that both files agree."""
    if fit_on is None and encoder.learns:
        note(
            f"the stages of {encoder.name} are fitted on this data, so the features match no other file's; "
            "encode a test set with --fit-on and the training data"
        )
    training = data if fit_on is None else encodable(fit_on, encoder.tracks)
    return encoder.fit(for_stages(training), seed)
