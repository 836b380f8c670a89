"""A trained predictor, and `load_model`. The type can be imported without torch."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.types import Json, PathLike
from ssp_encode.compute.devices import choose_device, refusing_without_memory
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.prediction import Prediction, PredictionStream
from ssp_encode.dataset.selection import predictable
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.track_checks import before_pooling, with_trained_tracks
from ssp_encode.encoders.batches import encoded
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.errors import DataError, require_extra
from ssp_encode.evaluation.leakage import note_trained_on
from ssp_encode.evaluation.predicted_values import PredictedValues, scored_pairs
from ssp_encode.io.functions import EncoderFunction
from ssp_encode.io.load import Data, as_input
from ssp_encode.io.tracks import add_track
from ssp_encode.predictors.description import LearntTarget, ModelRecord
from ssp_encode.predictors.model_file import SavedModel, read_given_model, write_model
from ssp_encode.preparation.held_out import note_other_rule
from ssp_encode.preparation.recompute import Embedder, TrackOptions, with_profiles

if TYPE_CHECKING:
    from ssp_encode.predictors.networks import Network


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """A trained predictor, as `train` and `load_model` return it.

    `record`, `predict` and `save` are public.
    """

    description: ModelRecord
    _encoder: Encoder
    _network: "Network"
    training_hashes: Array  # of the sequences
    functions: Mapping[str, EncoderFunction] = field(default_factory=dict)  # by track; never saved

    def __repr__(self) -> str:
        return f"<Model: {self.description}>"

    @property
    def record(self) -> Json:
        """What ``ssp-encode train --json`` prints: the network, its inputs, and how it was trained."""
        return self.description.to_dict()

    @property
    def target(self) -> Target:
        return self.description.target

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
        from ssp_encode.predictors.architectures import ARCHITECTURES

        weights = {name: values.cpu().numpy() for name, values in self._network.state_dict().items()}
        if ARCHITECTURES[self.description.model].is_half:
            weights |= {
                name: weights[name].astype(np.float16) for name, _ in self._network.named_parameters()
            }
        write_model(
            path,
            SavedModel(self.description, weights, self._encoder.learnt(), self.training_hashes),
            force=force,
        )

    def predict(
        self,
        data: Data,
        *,
        device: str = "auto",
        database: PathLike | None = None,
        precision: str = "auto",
        language_model: PathLike | None = None,
        skip_bad: bool = False,
        target: str | None = None,
        states: int | None = None,
    ) -> PredictionStream:
        """Predict each chain, reading the data in batches.

        A language model's tracks that the data lacks are made on the way, as they were for the training.

        Parameters
        ----------
        data
            A `Dataset`, paths, a mapping from ids to sequences, or a list of `Chain` objects or of sequences.
        device
            Where torch runs: ``"auto"``, ``"cpu"``, ``"cuda"`` or ``"mps"``.
        database
            A BLAST database, from which the profiles that the data lacks are made.
        precision
            That of the language model, as in `embed`.
        language_model
            A folder to take in place of the language model that the model names.
        skip_bad
            Go on without the chains that lack their sequence or one of the model's tracks.
        target, states
            Give only one of the model's targets: by its name, such as ``"disorder"``, or 3 or 8 states. By
            default a `Prediction` is of the main target, and holds the rest under ``others``.

        Returns
        -------
        iterator of Prediction
            One per chain, in order. Its ``to_frame()`` gives one table of them all.

        Raises
        ------
        UsageError
            If the model does not predict the target.
        DataError
            If a chain lacks a track that cannot be made, or a track is another than in the training.
        ProgramError
            If the device is missing, or the language model is neither at hand nor to be had.

        Examples
        --------
        >>> import ssp_encode
        >>> model = ssp_encode.train(ssp_encode.load("demo"), "psoh", 3, epochs=1)
        >>> (prediction,) = model.predict(["MQIFVKTLTGK"])
        >>> prediction.probabilities.shape
        (11, 3)
        """
        track_options = TrackOptions(device, precision, database, language_model, skip_bad)
        only = self.description.target_called(target, states)
        chains = as_input(data, self.description.target)
        return PredictionStream(self.prepared(chains, track_options, only, quiet=True)[1])

    def with_functions(self, data: Dataset) -> Dataset:
        """Add the tracks of the functions that the model was trained on."""
        for name, function in self.functions.items():
            data = (
                data
                if name in data.tracks
                else add_track(data, name, function, may_be_pooled=self.target.per_protein)
            )
        return data

    def prepared(
        self, data: Dataset, track_options: TrackOptions, only: Target | None, *, quiet: bool = False
    ) -> tuple[Dataset, Iterator[Prediction]]:
        """Return the chains that the model can read, and their predictions. Say what would mislead."""
        data = self.with_functions(data)
        trained = before_pooling(self.description.tracks, data)
        embedder = Embedder(data, trained, track_options)
        given = {name: track for name, track in trained.items() if name not in embedder.tracks}
        data = with_trained_tracks(with_profiles(data, given, track_options), given)
        data = predictable(data, given, skip_bad=track_options.skip_bad)
        note_trained_on(self.training_hashes, data)
        note_other_rule(self.description.training.g_as_helix, data)
        batches = embedder.batches(
            replace(data, tracks={name: data.tracks[name] for name in given}), quiet=quiet
        )
        return data, (one for batch in batches for one in self.predictions(batch, track_options.device, only))

    def predictions(self, data: Dataset, device: str, only: Target | None = None) -> Iterator[Prediction]:
        """Predict chains that have all tracks: every target, or only one."""
        wanted = [one for one in self.description.targets if only is None or one.target.key == only.key]
        sequences = iter(data.sequences())
        for batch, outputs in self._outputs(data, device):
            for chain_id, rows in zip(batch.ids, batch.spans(), strict=True):
                chain = partial(
                    Prediction, chain_id, next(sequences) or "", numbering=data.numbering.get(chain_id)
                )
                main, *others = (_prediction(chain, one, outputs[one.target.key][rows]) for one in wanted)
                yield replace(main, others={other.target_name: other for other in others})

    def predicted_values(self, data: Dataset, target: Target, device: str) -> PredictedValues:
        """Predict chains that have all tracks. Classes are numbered as in this target of theirs."""
        own = self.description.target_like(target)
        predicted = PredictedValues.joined([outputs[own.key] for _, outputs in self._outputs(data, device)])
        if predicted.classes is None:
            return predicted
        numbers = np.array([target.classes.index(letter) for letter in own.classes], np.int8)
        return PredictedValues(numbers[predicted.classes], predicted.values)

    def on_cpu(self) -> "Model":
        """Move the weights to where any machine can take them."""
        self._network.to("cpu")
        return self

    def with_threshold_from(self, data: Dataset, target: Target, device: str) -> "Model":
        """Choose a binary target's threshold on these chains."""
        from ssp_encode.predictors.outputs import best_threshold

        observed, scored, _ = scored_pairs(data, target, self.predicted_values(data, target, device))
        threshold = best_threshold(observed == 1, np.asarray(scored.values))
        return replace(self, description=self.description.with_changes(target, threshold=threshold))

    def _outputs(self, data: Dataset, device: str) -> Iterator[tuple[Dataset, dict[str, PredictedValues]]]:
        """Yield each batch with what is predicted for it, by the targets' keys."""
        import torch

        from ssp_encode.predictors.networks import Inputs
        from ssp_encode.predictors.outputs import decided

        if self.target.per_protein:
            data = self._encoder.supplied(data).as_proteins()
        device = choose_device(device)
        within_memory = partial(refusing_without_memory, device, "predicting", "close other programs")
        with within_memory():
            network = self._network.to(device)
        for batch in encoded(data, self._encoder, network.bands):
            with torch.inference_mode(), within_memory():
                inputs = Inputs.of(batch.windows, device)
                network.standardise(inputs)
                logits = network.logits(inputs)
            if not logits.isfinite().all():
                raise DataError(
                    f"{self._encoder.name} has values too large for float32, "
                    f"in or after the chain {batch.chains.ids[0]}"
                )
            yield batch.chains, decided(logits, self.description.targets)


def _prediction(
    chain: Callable[..., Prediction], learnt: LearntTarget, predicted: PredictedValues
) -> Prediction:
    target = learnt.target
    is_real = predicted.classes is None
    return chain(
        states="" if predicted.classes is None else target.spell(predicted.classes),
        probabilities=np.empty((len(np.asarray(predicted.values)), 0))
        if is_real
        else predicted.probabilities,
        classes=target.classes,
        values=predicted.values if is_real else None,
        threshold=learnt.threshold,
        is_renamed=target.reuses_symbols,
        class_names=tuple(map(target.named, target.classes)) if target.per_protein else None,
        target_name=target.key,
    )


def load_model(path: PathLike) -> Model:
    """Open a saved model. The file holds no code, and none is run.

    Parameters
    ----------
    path
        The name of a shipped predictor, such as ``"esm2-35m"``. Or a file that `Model.save` or
        ``ssp-encode train`` wrote, with this or any earlier release.

    Returns
    -------
    Model
        The predictor.

    Raises
    ------
    DataError
        If the file is missing, damaged, no model, or of a newer format.
    ProgramError
        If the extra ``train`` is missing.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.train(ssp_encode.load("demo"), "psoh", 3, epochs=1).save("psoh.model")
    >>> ssp_encode.load_model("psoh.model").record["window"]
    3
    """
    require_extra("train", "torch", "safetensors")
    return rebuilt(read_given_model(path), path)


def rebuilt(saved: SavedModel, path: PathLike) -> Model:
    """Build the network that a file describes."""
    import torch

    from ssp_encode.predictors.architectures import ARCHITECTURES

    record = saved.record
    try:
        encoder = Encoder.parse(record.encoder).restored(saved.learnt)
        with torch.device("meta"):  # the record's sizes allocate nothing until the weights confirm them
            targets = [one.target for one in record.targets]
            network = ARCHITECTURES[record.model].build(encoder, record, record.window, targets)
        network.load_state_dict(
            {name: torch.tensor(values).float() for name, values in saved.weights.items()}, assign=True
        )
        return Model(record, encoder, network, saved.training_hashes)
    except (RuntimeError, ValueError, KeyError, TypeError) as error:
        raise DataError(
            f"{path}: the model's weights do not fit its record ({str(error).splitlines()[0]})"
        ) from None


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load_model(model)
