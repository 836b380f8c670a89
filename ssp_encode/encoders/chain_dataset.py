"""Whole encoded chains, for a user's own PyTorch model. torch is loaded when the first chain is taken."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array, spaced
from ssp_encode._util.labels import is_scored
from ssp_encode._util.memory import ScratchArray
from ssp_encode._util.messages import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import (
    check_by_residue,
    check_truth,
    encodable,
    for_batches,
    for_stages,
    is_held_out,
)
from ssp_encode.dataset.target import Target
from ssp_encode.dataset.track_checks import TrainedTrack, trained_tracks, with_trained_tracks
from ssp_encode.encoders.batches import encoded
from ssp_encode.encoders.choosing import with_function
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Windows, check_windows, widest
from ssp_encode.errors import DataError, UsageError, check_seed, require_extra
from ssp_encode.io.functions import EncoderFunction
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.preparation.on_demand import with_made_tracks
from ssp_encode.preparation.recompute import with_trained_layers

if TYPE_CHECKING:
    from torch import Tensor

_IGNORED_CLASS = -100  # the default ignore_index of torch's losses
_CONSTANT = 1e-6  # a column whose deviation is below this share of its mean is not scaled


class EncodedChain(NamedTuple):
    """One item of a `ChainDataset`."""

    x: "Tensor"
    y: "Tensor"
    mask: "Tensor"
    id: str


class Batch(NamedTuple):
    """Chains, padded at their ends to one length, as `ChainDataset.collate` returns them."""

    x: "Tensor"
    """float32 features, (chains, length, features), with zeros in the padding."""
    y: "Tensor"
    """Each residue's class as its place in ``classes``, or −100 without one; or its real value, or 0."""
    mask: "Tensor"
    """True for the residues that are scored. Like ``y``, it has the shape (chains, length)."""
    lengths: "Tensor"
    """Each chain's number of residues. It stays on the CPU, where torch's packing wants it."""
    ids: list[str]
    """Each chain's id."""

    def to(self, device: Any) -> "Batch":
        """Return the batch with ``x``, ``y`` and ``mask`` on a device."""
        return self._replace(x=self.x.to(device), y=self.y.to(device), mask=self.mask.to(device))


class ChainDataset:
    """A data set for torch's ``DataLoader``, with an item for each chain.

    The chains are encoded once, into memory or for a large set into a temporary file, so workers open no
    store, and may be forked or spawned.

    Parameters
    ----------
    data
        The chains, with or without labels. Those that lack a track are left out, with a note. So are those
        marked as test or validation, unless `Dataset.subset` has chosen them or there are no others.
    encoder
        A SPEC, or a function from a `Chain` to a matrix.
    window
        An odd number of residues, for the parts without a window of their own.
    states
        3 or 8.
    fit_on
        The training data, or its `ChainDataset`, where ``data`` is a validation or test set. Stages such as
        ``pca`` learn from its chains that are not marked as validation or test, and it numbers the classes.
    seed
        Seeds the sample that stages learn from.
    standardise
        Give each value the mean 0 and the deviation 1 that it has in the training chains, as the built-in
        models do. As in those, the zeros that pad a window are scaled too.

    Attributes
    ----------
    ids : list of str
        The chains' ids, in order.
    classes : str
        The classes in the order of their numbers, such as ``"HEC"``; empty for a real target.
    feature_names : list of str
        A name for each feature of ``x``.

    Raises
    ------
    UsageError
        If the SPEC or the window is not valid, or a stage or the scaling has no training chain to learn from.
    DataError
        If the data lacks a track, or has a class that ``fit_on`` lacks.

    Examples
    --------
    >>> from torch.utils.data import DataLoader
    >>> chains = ChainDataset({"a": "MQIFVK", "b": "GG"}, "psoh")
    >>> (batch,) = DataLoader(chains, batch_size=2, collate_fn=chains.collate)
    >>> tuple(batch.x.shape), batch.lengths.tolist(), batch.ids
    ((2, 6, 20), [6, 2], ['a', 'b'])
    """

    def __init__(
        self,
        data: Data,
        encoder: str | EncoderFunction,
        window: int = 1,
        *,
        states: int = 3,
        fit_on: "Data | ChainDataset | None" = None,
        seed: int = 0,
        standardise: bool = False,
    ) -> None:
        require_extra("train", "torch")
        (window,) = check_windows([window])
        data = as_dataset(data)
        check_by_residue(data, "ChainDataset", "load the sequences without the target")
        data, spec = with_function(for_batches(data), encoder)
        parsed = Encoder.parse(spec)
        if isinstance(fit_on, ChainDataset):
            self._fitted: _Fitted = fit_on._fitted
        else:
            training = data if fit_on is None else with_function(as_dataset(fit_on), encoder)[0]
            self._fitted = _Fitted.on(training, parsed, states, check_seed(seed), standardise=standardise)
        fitted, tracks, trained_target, scaling = self._fitted
        if standardise != (scaling is not None):
            raise UsageError(f"fit_on was made with standardise={not standardise}; give the same here")
        if fitted.name != parsed.name:
            raise UsageError(f"fit_on was encoded with {fitted.name}, and not with {parsed.name}")
        data = encodable(
            with_trained_tracks(with_trained_layers(data, tracks), tracks, "the encoder"), fitted.tracks
        )
        target = _own_target(data, states, trained_target)

        self.ids = data.ids
        self.classes = target.classes
        self.feature_names = fitted.feature_names(data, window)
        self._spans = data.spans()
        self._bands = fitted.bands(data, window)
        self._store(data, fitted, data.scaled(target))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, place: int) -> EncodedChain:
        import torch

        residues = self._spans[place]
        rows = self._rows[residues]
        margin = widest(self._bands) // 2
        first = rows[0] - margin
        x: Array = self._values.array[first : rows[-1] + margin + 1].astype(np.float32)
        if scaling := self._fitted.scaling:
            x = (x - scaling.mean) / scaling.deviation
        if margin:
            x = Windows(x, rows - first, self._bands)[:]
        y = torch.from_numpy(self._labels[residues].copy())
        return EncodedChain(
            torch.from_numpy(x), y, torch.from_numpy(self._mask[residues].copy()), self.ids[place]
        )

    @staticmethod
    def collate(chains: Sequence[EncodedChain]) -> Batch:
        """Pad some items into a `Batch`. Give it to the ``DataLoader`` as its ``collate_fn``."""
        import torch
        from torch.nn.utils.rnn import pad_sequence

        no_label = 0 if chains[0].y.is_floating_point() else _IGNORED_CLASS
        return Batch(
            x=pad_sequence([chain.x for chain in chains], batch_first=True),
            y=pad_sequence([chain.y for chain in chains], batch_first=True, padding_value=no_label),
            mask=pad_sequence([chain.mask for chain in chains], batch_first=True),
            lengths=torch.tensor([chain.x.shape[0] for chain in chains]),
            ids=[chain.id for chain in chains],
        )

    def _store(self, data: Dataset, encoder: Encoder, target: Target) -> None:
        """Lay the chains end to end, with the empty rows that pad their windows."""
        segments = np.concatenate([batch.segments() for batch in data.batches()])
        self._rows, length = spaced(segments, widest(self._bands) // 2)
        self._values = ScratchArray((length, encoder.width(data)), encoder.exact_dtype(data))
        pieces = []
        for batch in encoded(data, encoder, self._bands):
            first = self._rows[self._spans[batch.first_chain].start] - batch.windows.centres[0]
            self._values.array[first : first + len(batch.windows.padded)] = batch.windows.padded
            pieces.append(batch.chains.labels(target))
        labels = np.concatenate(pieces)
        self._mask = is_scored(labels)
        self._labels = target.for_loss(labels, _IGNORED_CLASS)


class _Scaling(NamedTuple):
    mean: Array
    deviation: Array

    @classmethod
    def of(cls, data: Dataset, encoder: Encoder) -> "_Scaling":
        """Sum about the first residue's values, so that an offset costs no digits."""
        data = with_made_tracks(data, encoder.tracks)
        centre = encoder(data.select(slice(1)))[0].astype(np.float64)
        sums, squares = np.zeros((2, len(centre)))
        for batch in data.batches(encoder.width(data)):
            values = encoder(batch) - centre
            sums += values.sum(axis=0)
            squares += (values**2).sum(axis=0)
        shift = sums / data.residues
        mean = centre + shift
        deviation = np.sqrt(np.maximum(squares / data.residues - shift**2, 0))
        deviation[deviation <= _CONSTANT * np.abs(mean)] = 1
        return cls(mean.astype(np.float32), deviation.astype(np.float32))


class _Fitted(NamedTuple):
    """What a test set takes over from the training data."""

    encoder: Encoder
    tracks: dict[str, TrainedTrack]
    target: Target
    scaling: _Scaling | None

    @classmethod
    def on(cls, data: Dataset, encoder: Encoder, states: int, seed: int, *, standardise: bool) -> "_Fitted":
        data = encoder.supplied(data)
        scaling = None
        if encoder.learns or standardise:
            if is_held_out(data).all():
                what = "stages" if encoder.learns else "scaling"
                raise UsageError(
                    f"the {what} of {encoder.name} must learn from training chains; give those as fit_on"
                )
            training = encodable(for_stages(data), encoder.tracks)
            encoder = encoder.fit(training, seed)
            scaling = _Scaling.of(training, encoder) if standardise else None
        return cls(encoder, trained_tracks(data, encoder.tracks), data.target(states), scaling)


def _own_target(data: Dataset, states: int, trained: Target) -> Target:
    """Return the target that numbers this data's labels as those of the training data are numbered."""
    target = data.target(states)
    check_truth(data, target)
    numbered = target.numbered_as(trained)
    if new := set(data.occurring(target).classes) - set(numbered.classes):
        raise DataError(f"the data has the classes {some(sorted(new))}, which fit_on lacks")
    return numbered
