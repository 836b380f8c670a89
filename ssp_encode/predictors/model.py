"""A trained predictor."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from ssp_encode._util.types import Array, Json, PathLike
from ssp_encode.compute.devices import choose_device
from ssp_encode.dataset.chain import Prediction
from ssp_encode.dataset.compatibility import conformed
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import encodable
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.warnings import note_other_rule, note_overlap
from ssp_encode.encoders.batches import encoded
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import DataError
from ssp_encode.evaluation.measures import Guess, scored_pairs
from ssp_encode.evaluation.tally import measures_of
from ssp_encode.loading.given import Data, as_dataset
from ssp_encode.predictors.model_file import SavedModel, write_model
from ssp_encode.predictors.networks import Inputs, Network
from ssp_encode.predictors.record import ModelRecord
from ssp_encode.predictors.thresholds import best_threshold


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """A trained predictor, as `train` and `load_model` return it.

    `record`, `predict` and `save` are public.
    """

    description: ModelRecord
    _encoder: Encoder
    _network: Network
    _hashes: Array  # of the training sequences

    def __repr__(self) -> str:
        return f"<Model: {self.description}>"

    @property
    def record(self) -> Json:
        """What ``ssp-encode train --json`` prints: the network, its inputs, and how it was trained."""
        return self.description.to_dict()

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model as one safetensors file, which `load_model` opens.

        Parameters
        ----------
        path
            The file to write. It appears whole or not at all.
        force
            Replace the file if it exists.

        Raises
        ------
        DataError
            If the file exists and ``force`` is not set, or cannot be written.
        """
        weights = {name: values.cpu().numpy() for name, values in self._network.state_dict().items()}
        write_model(
            path, SavedModel(self.description, weights, self._encoder.learnt(), self._hashes), force=force
        )

    def predict(self, data: Data, *, device: str = "auto") -> Iterator[Prediction]:
        """Predict each chain's states, reading the data in batches.

        Chains that lack their sequence or one of the model's tracks are left out, with a note.

        Parameters
        ----------
        data
            A `Dataset`, paths, a mapping from ids to sequences, or a list of `Chain` objects or of sequences.
        device
            Where torch runs: ``"auto"``, ``"cpu"``, ``"cuda"`` or ``"mps"``.

        Returns
        -------
        iterator of Prediction
            One per chain, in order.

        Raises
        ------
        DataError
            If the data lacks a track that the model needs, or has it in another width.
        ProgramError
            If the device is missing.

        Examples
        --------
        >>> import ssp_encode
        >>> model = ssp_encode.train(ssp_encode.load("demo"), "psoh", 3, epochs=1)
        >>> (prediction,) = model.predict(["MQIFVKTLTGK"])
        >>> prediction.probabilities.shape
        (11, 3)
        """
        return self.predictions(self.usable(as_dataset(data)), device)

    def usable(self, data: Dataset) -> Dataset:
        """Keep the chains that the model can read, and say what would make its predictions mislead."""
        data = encodable(conformed(data, self.description.tracks), self.description.tracks)
        note_overlap(self._hashes, data)
        note_other_rule(self.description.training.g_as_helix, data)
        return data

    def predictions(self, data: Dataset, device: str) -> Iterator[Prediction]:
        """As `predict`, for chains that are `usable`."""
        target = self.description.target
        for batch, outputs in self._outputs(data, device):
            sequence = batch.read("sequence").tobytes().decode()
            guess = self._guess(outputs, target)
            states = "" if guess.classes is None else target.spell(guess.classes)
            for chain_id, rows in zip(batch.ids, batch.spans(), strict=True):
                yield Prediction(
                    id=chain_id,
                    sequence=sequence[rows],
                    states=states[rows],
                    probabilities=outputs[rows, : len(target.classes)],
                    classes=target.classes,
                    values=outputs[rows, 0] if target.is_real else None,
                    threshold=self.description.threshold,
                )

    def tally(self, data: Dataset, device: str) -> Array:
        """Return the sum of `Measures.tally` over `usable` chains, for their own form of the target."""
        target = data.own_form(self.description.target)
        guess = Guess.joined([self._guess(outputs, target) for _, outputs in self._outputs(data, device)])
        return np.asarray(measures_of(target).tally(data, guess).sum(axis=0))

    def with_threshold_from(self, data: Dataset, device: str) -> "Model":
        """Choose a binary model's threshold on these chains."""
        guess = Guess(values=np.concatenate([outputs[:, 1] for _, outputs in self._outputs(data, device)]))
        observed, scored, _ = scored_pairs(data, self.description.target, guess)
        threshold = best_threshold(observed == 1, np.asarray(scored.values))
        return replace(self, description=replace(self.description, threshold=threshold))

    def _guess(self, outputs: Array, target: Target) -> Guess:
        """Number the classes as ``target`` does, which may have more than the model."""
        if target.is_real:
            return Guess(values=outputs[:, 0])
        if self.description.threshold is not None:
            scores = outputs[:, 1].astype(np.float64)
            return Guess((scores >= self.description.threshold).astype(np.int8), scores)
        numbers = np.array(
            [target.classes.index(letter) for letter in self.description.target.classes], np.int8
        )
        return Guess(numbers[outputs.argmax(axis=1)])

    def _outputs(self, data: Dataset, device: str) -> Iterator[tuple[Dataset, Array]]:
        """Yield each batch with its classes' probabilities, or with one column of real values."""
        device = choose_device(device)
        network = self._network.to(device)
        target = self.description.target
        for batch in encoded(data, self._encoder, network.bands, target):
            with torch.inference_mode():
                inputs = Inputs.of(batch.windows, device)
                network.standardise(inputs)
                logits = network.logits(inputs)
                outputs = (logits if target.is_real else logits.softmax(dim=1)).cpu().numpy()
            if not np.isfinite(outputs).all():
                raise DataError(
                    f"{self._encoder.name} has values too large for float32, "
                    f"in or after the chain {batch.chains.ids[0]}"
                )
            yield (
                batch.chains,
                target.centre + target.scale * outputs.astype(np.float64) if target.is_real else outputs,
            )
