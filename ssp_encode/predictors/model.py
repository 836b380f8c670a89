"""A trained predictor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ssp_encode._util.types import Array, Json, PathLike
from ssp_encode.compute.devices import choose_device
from ssp_encode.dataset.chain import Chain, Prediction
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import encodable, note_other_rule, note_overlap
from ssp_encode.dataset.states import STATES, spell
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import DataError
from ssp_encode.evaluation.tally import tally
from ssp_encode.loading.assembly import as_dataset
from ssp_encode.predictors.compatibility import check_tracks
from ssp_encode.predictors.model_file import write_model
from ssp_encode.predictors.networks import Inputs, Network


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """A network with all that is needed to feed it. `record`, `predict` and `save` are public."""

    record: Json  # model, encoder, window, states, reduction, tracks, training, validation
    _encoder: Encoder
    _network: Network
    _hashes: Array  # of the training sequences

    def __repr__(self) -> str:
        window = self.record["window"] and f" at window {self.record['window']}"
        return f"<Model: {self.record['model']} on {self.record['encoder']}{window or ''}>"

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model as one safetensors file."""
        weights = {name: values.cpu().numpy() for name, values in self._network.state_dict().items()}
        write_model(path, self.record, weights, self._encoder.learnt(), self._hashes, force=force)

    def predict(self, data: Dataset | Sequence[Chain | str], *, device: str = "auto") -> Iterator[Prediction]:
        """Yield a `Prediction` for each chain, reading the data in batches."""
        return self.predictions(self.usable(as_dataset(data)), device)

    def usable(self, data: Dataset) -> Dataset:
        """Keep the chains that the model can read, and say what would make its predictions mislead."""
        check_tracks(self.record["tracks"], data)
        data = encodable(data, self.record["tracks"])
        note_overlap(self._hashes, data)
        note_other_rule(self.record["training"]["g_as_helix"], data)
        return data

    def predictions(self, data: Dataset, device: str) -> Iterator[Prediction]:
        """As `predict`, for chains that are `usable`."""
        states = self.record["states"]
        for batch, probabilities in self._probabilities(data, device):
            sequence, letters = (
                batch.read("sequence").tobytes().decode(),
                spell(probabilities.argmax(axis=1), states),
            )
            for name, rows in zip(batch.ids, batch.spans(), strict=True):
                yield Prediction(name, sequence[rows], letters[rows], probabilities[rows], STATES[states])

    def tally(self, data: Dataset, device: str) -> Any:
        """Return the sum of `evaluation.tally` over labelled chains that are `usable`."""
        batches = self._probabilities(data, device)
        return sum(
            tally(batch, values.argmax(axis=1), self.record["states"]).sum(axis=0)
            for batch, values in batches
        )

    def _probabilities(self, data: Dataset, device: str) -> Iterator[tuple[Dataset, Array]]:
        device = choose_device(device)
        network = self._network.to(device)
        for batch in data.batches(len(network.mean)):
            with torch.inference_mode():
                inputs = Inputs.of(batch, self._encoder, network.gap, device)
                network.standardise(inputs)
                probabilities = network.logits(inputs).softmax(dim=1).cpu().numpy()
            if not np.isfinite(probabilities).all():
                raise DataError(
                    f"{self.record['encoder']} has values too large for float32, "
                    f"in or after the chain {batch.ids[0]}"
                )
            yield batch, probabilities
