"""`train`: a reference predictor for one encoder and window."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

import numpy as np

from ssp_encode._util.messages import note, progress
from ssp_encode.choices import MODELS
from ssp_encode.compute.devices import choose_device, torch_threads
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import hold_out, units
from ssp_encode.dataset.selection import counts_g_as_helix, for_learning, marked, without
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import check_windows
from ssp_encode.errors import DataError, UsageError, check_choice, require_extra
from ssp_encode.evaluation.tally import Measures

if TYPE_CHECKING:
    from ssp_encode.predictors.model import Model

CNN_ENCODER = "pssm+pssm:logistic+freq:sqrt+psoh"
_VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Recipe:
    """How to train, whatever the data, encoder and window."""

    model: str
    states: int
    epochs: int | None
    device: str
    seed: int


def train(
    data: Dataset,
    encoder: str | None = None,
    window: int | None = None,
    *,
    model: str = "mlp",
    states: int = 3,
    epochs: int | None = None,
    device: str = "auto",
    seed: int = 0,
) -> "Model":
    """Train a predictor. Chains that the data marks as validation or test are kept out.

    Parameters
    ----------
    model : "mlp", "paper-mlp" or "cnn"
        "cnn" takes no window, and has a default encoder.
    epochs
        Another number of epochs than the model's own; for "paper-mlp", the most.
    device : "auto", "cpu", "cuda" or "mps"
    """
    check_choice("model", model, MODELS)
    if model == "cnn":
        if window is not None:
            note("cnn sees whole chains, so the window is not used")
        usable = (
            part for part in CNN_ENCODER.split("+") if set(Encoder.parse(part).tracks) <= set(data.tracks)
        )
        encoder, window = encoder or "+".join(usable), None
    elif encoder is None or window is None:
        raise UsageError(f"{model} needs an encoder and a window; `rank` recommends both")
    else:
        check_windows([window])
    if epochs is not None and epochs < 1:
        raise UsageError(f"at least one epoch is needed, not {epochs}")
    chosen = Encoder.parse(encoder).check(data)
    require_extra("train", "torch", "safetensors")
    data = for_learning(data, states, chosen.tracks)
    aside = marked(data, "validation")
    validation = data.select(aside) if aside.any() else None
    data = without(data, aside, "marked as the validation set")
    # Steps are too small to share among threads: on a busy machine, waiting for each other takes far longer.
    with torch_threads(1):
        trained = fit(
            data, validation, chosen, window, Recipe(model, states, epochs, device, seed), alone=True
        )
    if validation is not None:
        scores = Measures(states, data.reduction)(trained.tally(validation, device))
        trained.record["validation"] = {"chains": len(validation), "accuracy": float(scores[f"q{states}"])}
    return trained


def fit(
    data: Dataset,
    validation: Dataset | None,
    encoder: Encoder,
    window: int | None,
    recipe: Recipe,
    *,
    alone: bool,
) -> "Model":
    """Train on chains that have been checked. Only ``paper-mlp`` looks at the validation chains.

    A training that runs ``alone`` shows its progress, and may use all cores.
    """
    import torch

    from ssp_encode.predictors import schedules
    from ssp_encode.predictors.model import Model
    from ssp_encode.predictors.networks import Inputs, make_network

    kind, states, epochs, device, seed = astuple(recipe)
    device, hashes = choose_device(device), np.unique(data.hashes)
    if kind == "paper-mlp" and validation is None:
        aside = hold_out(units(data), _VALIDATION_SHARE, seed)
        data, validation = data.select(~aside), data.select(aside)
    encoder, generator = encoder.fit(data, seed), torch.Generator().manual_seed(seed)
    network = make_network(kind, encoder.width(data), window, states).to(device)

    def samples(chains: Dataset) -> schedules.Samples:
        inputs = Inputs.of(chains, encoder, network.gap, device)
        if chains is data:
            network.initialise(inputs, generator)
        network.standardise(inputs)
        classes = np.concatenate([batch.classes(states) for batch in chains.batches()], dtype=np.int64)
        return schedules.Samples(inputs, torch.from_numpy(classes).to(device))

    def each_epoch(count: int) -> Iterator[int]:
        with progress("Training epochs", count, quiet=not alone) as advance:
            for epoch in range(count):
                yield epoch
                advance(1)

    run = schedules.Run(network, samples(data), generator, each_epoch)
    if kind == "paper-mlp" and validation is not None:
        course = schedules.fit_paper_mlp(run, epochs, samples(validation))
    elif kind == "cnn":
        course = schedules.fit_cnn(run, epochs, None if alone and device == "cpu" else 1)
    else:
        course = schedules.fit_mlp(run, epochs)
    if not all(values.isfinite().all() for values in network.state_dict().values()):
        raise DataError(f"training on {encoder.name} has diverged; its values may be too large for float32")
    record = {
        "model": kind,
        "encoder": encoder.name,
        "window": window,
        "states": states,
        "reduction": data.reduction,
        "tracks": {
            name: {"width": data.tracks[name].values.shape[1], "origin": data.tracks[name].origin.to_dict()}
            for name in encoder.tracks
        },
        "training": {
            **data.account(states),
            **course,
            "seed": seed,
            "device": device,
            "g_as_helix": counts_g_as_helix(data),
        },
        "validation": None,
    }
    return Model(record, encoder, network, hashes)
