"""Training a network on chains that have been checked. `train` and `validate` share it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ssp_encode._util.arrays import Array
from ssp_encode._util.threads import blas_threads
from ssp_encode.compute.devices import choose_device
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import standard_order
from ssp_encode.dataset.selection import has_any_labels
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.track_checks import trained_tracks
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import DataError
from ssp_encode.metrics.ridge import fit_ridge
from ssp_encode.predictors.description import History, LearntTarget, ModelRecord, Training
from ssp_encode.predictors.model import Model
from ssp_encode.predictors.networks import EncodedData, Network
from ssp_encode.predictors.options import TrainingOptions
from ssp_encode.predictors.outputs import best_threshold
from ssp_encode.predictors.schedules import Run
from ssp_encode.preparation.held_out import counts_g_as_helix
from ssp_encode.preparation.prepare import Prepared

_VALIDATION_SHARE = 0.1


def fit(
    training: Prepared,
    validation: Dataset | None,
    encoder: Encoder,
    window: int | None,
    options: TrainingOptions,
    *,
    alone: bool,
    also: Sequence[Target] = (),
) -> Model:
    """Train a model. An architecture that needs validation chains sets some aside if none are given.

    A training that runs ``alone`` shows its progress, and may use all cores.
    """
    architecture = options.architecture
    device = choose_device(options.device)
    data = training.chains
    hashes = np.unique(data.hashes)
    if architecture.needs_validation and validation is None:
        aside = training.hold_out(_VALIDATION_SHARE, options.seed)
        validation = data.select(aside)
        data = data.select(~aside)

    target = data.scaled(training.target)
    learnt = (LearntTarget(target), *(_further_target(data, one) for one in also))
    targets = [one.target for one in learnt]
    encoder = encoder.fit(data, options.seed)
    generator = torch.Generator().manual_seed(options.seed)
    network = architecture.build(encoder, data, window, targets).to(device)
    dtype = encoder.exact_dtype(data) if architecture.is_half else np.float32
    if architecture.schedule is None:
        return _fit_ridge(replace(training, target=target), encoder, network, options, hashes)
    samples = EncodedData.of(data, encoder, network.bands, targets, device, dtype)
    network.initialise(samples.inputs, generator)
    network.standardise(samples.inputs)
    validation_samples = None
    if architecture.needs_validation and validation is not None:
        validation_samples = EncodedData.of(validation, encoder, network.bands, targets, device)
        network.standardise(validation_samples.inputs)

    history = architecture.schedule(
        Run(network, samples, validation_samples, options.epochs, generator, alone)
    )
    if not all(values.isfinite().all() for values in network.state_dict().values()):
        raise DataError(f"training on {encoder.name} has diverged; its values may be too large for float32")
    record = ModelRecord(
        model=options.model,
        encoder=encoder.name,
        window=window,
        targets=learnt,
        tracks=trained_tracks(data, encoder.tracks),
        training=Training(data.scope(target), history, options.seed, device, counts_g_as_helix(data, target)),
    )
    model = Model(record, encoder, network, hashes)
    for binary in (one for one in targets if one.has_threshold):
        has_both_classes = validation is not None and validation.counts(binary).sum(axis=0).all()
        model = model.with_threshold_from(
            validation if validation and has_both_classes else data, binary, device
        )
    return model


def _further_target(data: Dataset, target: Target) -> LearntTarget:
    """Bounds keep a share, such as accessibility, from falling below 0."""
    if not has_any_labels(data, target).any():
        raise DataError(f"only validation chains have labels for {target.key}, so it cannot be learnt")
    spread = data.spread(target)
    return LearntTarget(data.scaled(target), bounds=(spread.lowest, spread.highest) if spread else None)


def _fit_ridge(
    training: Prepared, encoder: Encoder, network: Network, options: TrainingOptions, hashes: Array
) -> Model:
    """Fit the model that `rank` has forecast. A binary one's threshold comes from its inner folds."""
    data = training.chains
    target = training.target
    order = standard_order(data)
    labels = target.standardised(data.labels(target))[order]
    with blas_threads(1):
        ridge = fit_ridge(encoder(data)[order], labels, training.groups[order], target.outputs)
    weights = {
        "mean": ridge.mean,
        "scale": ridge.scale,
        "output.weight": ridge.weights.T,
        "output.bias": ridge.bias,
    }
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    threshold = None
    if target.has_threshold:
        threshold = best_threshold(labels == 1, torch.tensor(ridge.held_out).softmax(dim=1)[:, 1].numpy())
    record = ModelRecord(
        model=options.model,
        encoder=encoder.name,
        window=None,
        targets=(LearntTarget(target, threshold=threshold),),
        tracks=trained_tracks(data, encoder.tracks),
        training=Training(data.scope(target), History(1, penalty=ridge.penalty), options.seed, "cpu", None),
    )
    return Model(record, encoder, network, hashes)
