"""The reference predictors, by name. `choices.MODELS` repeats the names, since this module loads torch."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import torch

from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Encoder, HasTracks
from ssp_encode.encoders.windows import Band
from ssp_encode.predictors.description import History
from ssp_encode.predictors.networks import HEAD_CHANNELS, Affine, Ensemble, Network, Perceptron
from ssp_encode.predictors.schedules import Run, fit_cnn, fit_head, fit_mlp, fit_paper_mlp


@dataclass(frozen=True)
class Architecture:
    """A kind of network, and how it is trained."""

    network: Callable[[Sequence[Band], int], Network]  # from the inputs' layout and the number of classes
    schedule: Callable[[Run], History] | None  # None if the weights are solved for
    default_encoder: str | None = None  # of its parts, those are taken that the data can feed
    takes_window: bool = True
    needs_validation: bool = False
    is_half: bool = False  # it holds its samples, and saves its weights, in half precision

    def build(
        self, encoder: Encoder, data: HasTracks, window: int | None, targets: Iterable[Target]
    ) -> Network:
        return self.network(encoder.bands(data, window or 1), sum(target.outputs for target in targets))

    def encoder_for(self, data: Dataset) -> str | None:
        """Return the default SPEC for this data, if there is one."""
        if self.default_encoder is None:
            return None
        parts = Encoder.parse(self.default_encoder).parts
        return "+".join(part.name for part in parts if part.is_pooled or part.track in (None, *data.tracks))


ARCHITECTURES = {
    "mlp": Architecture(partial(Perceptron, activation=torch.relu), fit_mlp),
    "paper-mlp": Architecture(
        partial(Perceptron, activation=torch.sigmoid), fit_paper_mlp, needs_validation=True
    ),
    "cnn": Architecture(
        Ensemble,
        fit_cnn,
        default_encoder="pssm+pssm:logistic+freq:sqrt+psoh",
        takes_window=False,
    ),
    "head": Architecture(
        partial(Ensemble, members=1, channels=HEAD_CHANNELS),
        fit_head,
        takes_window=False,
        needs_validation=True,
        is_half=True,
    ),
    "ridge": Architecture(Affine, None, default_encoder="psoh:mean", takes_window=False),
}
