"""Writing windows to an HDF5 file, for other people's training code."""

from pathlib import Path

import numpy as np

from ssp_encode._util.atomic import check_output, replacing
from ssp_encode._util.labels import is_scored
from ssp_encode._util.messages import note, progress
from ssp_encode._util.types import PathLike
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import (
    check_by_residue,
    check_truth,
    encodable,
    for_stages,
    is_held_out,
    without,
)
from ssp_encode.dataset.target import REDUCTIONS, Target
from ssp_encode.dataset.track_checks import trained_tracks, with_trained_tracks
from ssp_encode.encoders.batches import encoded
from ssp_encode.encoders.choosing import with_function
from ssp_encode.encoders.encoder import Encoder, single_setting
from ssp_encode.errors import UsageError, check_seed
from ssp_encode.io.functions import EncoderFunction
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.io.store import create_array, create_file
from ssp_encode.preparation.on_demand import with_made_tracks
from ssp_encode.preparation.recompute import with_trained_layers

_VALUES_AT_ONCE = 1 << 22


def encode(
    data: Data,
    encoder: str | EncoderFunction,
    window: int | None,
    path: PathLike,
    *,
    states: int = 3,
    all_residues: bool = False,
    fit_on: Data | None = None,
    seed: int = 0,
    force: bool = False,
) -> tuple[int, int]:
    """Write windows to an HDF5 file, as ``X``, ``y``, ``chain``, ``position`` and ``features``.

    Parameters
    ----------
    data
        The chains to encode.
    encoder
        A SPEC, or a function from a `Chain` to a matrix.
    window
        An odd number of residues; None if every part of the SPEC has a window of its own.
    path
        The file to write. It appears whole or not at all.
    states
        3 or 8.
    all_residues
        Also write the residues without a label. Data without any labels is always written whole.
    fit_on
        The training data, on which stages such as ``pca`` are fitted. By default it is ``data``.
    seed
        Seeds the sample that stages learn from.
    force
        Replace the file if it exists.

    Returns
    -------
    tuple of int
        The shape of ``X``.

    Raises
    ------
    UsageError
        If the SPEC or the window is not valid.
    DataError
        If the data lacks a track, or the file exists and ``force`` is not set.

    See Also
    --------
    ssp_encode.encoders.WindowEncoder : The same windows in memory.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.encode({"a": "MQIFVK"}, "atchley", 3, "windows.h5")
    (6, 15)
    """
    data = as_dataset(data)
    check_by_residue(data, "encode", "`embed` and `export --format npz` give each protein's mean of a layer")
    data, spec = with_function(data, encoder)
    parsed, window = single_setting(spec, window)
    target = data.target(states)
    check_truth(data, target)
    check_output(path, force=force)
    training = None
    if fit_on is not None:
        training = parsed.supplied(with_function(as_dataset(fit_on), encoder)[0])
        trained = trained_tracks(training, parsed.tracks)
        data = with_trained_tracks(with_trained_layers(data, trained), trained, "the encoder")
    all_residues = all_residues or not data.was_labelled(target).any()
    data = with_made_tracks(encodable(parsed.supplied(data), parsed.tracks), parsed.tracks)
    fitted = _fitted(parsed, data, training, check_seed(seed))
    if not all_residues:
        data = without(data, ~data.has_labels(target), "without labels")
    with replacing(path, force=force) as partial:
        return _write(data, fitted, window, target, partial, all_residues=all_residues)


def _write(
    data: Dataset, encoder: Encoder, window: int, target: Target, path: Path, *, all_residues: bool
) -> tuple[int, int]:
    samples = data.residues if all_residues else int(data.counts(target).sum())
    features = encoder.features(data, window)
    with create_file(path) as (file, check_writes), progress("Encoding", samples) as advance:
        file.attrs.update(
            encoder=encoder.name,
            window=window,
            states=target.classes,
            reduction=target.reduction or REDUCTIONS[0],
            target=target.name,
            kind=target.kind,
        )
        file["ids"] = np.array([chain_id.encode() for chain_id in data.ids])
        file["features"] = np.array([name.encode() for name in encoder.feature_names(data, window)])
        file["split"] = data.chains.split
        kinds = {"y": data.scaled(target).written_dtype, "chain": np.int64, "position": np.int32}
        arrays = {name: create_array(file, name, (samples,), np.dtype(kind)) for name, kind in kinds.items()}
        arrays["X"] = create_array(file, "X", (samples, features), np.dtype(np.float32))
        written = 0
        for batch in encoded(data, encoder, encoder.bands(data, window)):
            labels = batch.chains.labels(target)
            rows = np.flatnonzero(is_scored(labels) | all_residues)
            for some_rows in np.array_split(rows, 1 + len(rows) * features // _VALUES_AT_ONCE):
                place = slice(written, written + len(some_rows))
                arrays["X"][place] = batch.windows[some_rows]
                arrays["y"][place] = labels[some_rows]
                arrays["chain"][place] = batch.chain[some_rows]
                arrays["position"][place] = batch.position[some_rows]
                written = place.stop
                check_writes()
                advance(len(some_rows))
    return samples, features


def _fitted(encoder: Encoder, data: Dataset, fit_on: Dataset | None, seed: int) -> Encoder:
    """Fit the stages on the chains that a run on ``fit_on`` alone would take, so that both files agree."""
    if fit_on is None and encoder.learns:
        if is_held_out(data).all():
            raise UsageError(
                f"the stages of {encoder.name} must learn from training chains, and all of these are "
                "marked as validation or test; give the training data with --fit-on"
            )
        note(
            f"the stages of {encoder.name} are fitted on this data, so the features match no other file's; "
            "encode a test set with --fit-on and the training data"
        )
    training = data if fit_on is None else encodable(fit_on, encoder.tracks)
    return encoder.fit(for_stages(training), seed)
