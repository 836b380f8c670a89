"""Windows for users' own scikit-learn pipelines."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ssp_encode._util.arrays import Array
from ssp_encode._util.labels import is_scored
from ssp_encode._util.messages import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import check_by_residue, for_stages
from ssp_encode.dataset.track_checks import trained_tracks, with_trained_tracks
from ssp_encode.dataset.tracks import ABSENT
from ssp_encode.encoders.batches import encoded
from ssp_encode.encoders.choosing import with_function
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import check_windows
from ssp_encode.errors import DataError
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.preparation.recompute import with_trained_layers


class WindowEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that turns chains into one row of features per residue.

    Its ``X`` is a `Dataset`, paths, a mapping from ids to sequences, or a list of `Chain` objects
    or of sequences.

    Parameters
    ----------
    encoder
        A SPEC, such as ``"pssm:logistic+psoh"`` or ``"pssm@15+psoh@3"``.
    window
        An odd number of residues, centred on the row's own, for the parts that have no window of their own.
    labelled_only
        Give rows only for the residues that have a state. The others remain as context.

    Examples
    --------
    >>> WindowEncoder("psoh", window=3).fit_transform(["ACD", "KL"]).shape
    (5, 60)
    """

    def __init__(self, encoder: str = "psoh", window: int = 13, *, labelled_only: bool = False) -> None:
        self.encoder = encoder
        self.window = window
        self.labelled_only = labelled_only

    def fit(self, X: Data, y: Any = None) -> Self:
        """Fit the stages that learn, such as ``pca``, on the chains that are not marked as test.

        Parameters
        ----------
        X
            The training chains.
        y
            Ignored.

        Returns
        -------
        WindowEncoder
            This transformer.

        Raises
        ------
        UsageError
            If the SPEC or the window is not valid.
        DataError
            If a chain lacks its sequence, or a track that the encoder reads.
        """
        check_windows([self.window])
        data = as_dataset(X)
        check_by_residue(data, "WindowEncoder", "load the sequences without the target")
        data, spec = with_function(data, self.encoder)
        encoder = Encoder.parse(spec)
        data = _checked(data, encoder)
        self._tracks = trained_tracks(data, encoder.tracks)
        self.encoder_ = encoder.fit(for_stages(data), seed=0)
        self._feature_names = encoder.feature_names(data, self.window)
        return self

    def transform(self, X: Data) -> Array:
        """Build the windows.

        Parameters
        ----------
        X
            The chains to encode.

        Returns
        -------
        numpy.ndarray
            float32 features, one row per residue, in the order of `get_feature_names_out`.

        Raises
        ------
        DataError
            If a chain lacks its sequence, or a track that the encoder reads.
        """
        check_is_fitted(self)
        data = with_trained_layers(as_dataset(X), self._tracks)
        data = _checked(with_trained_tracks(data, self._tracks, "the encoder"), self.encoder_)
        target = data.target()
        tables = []
        for batch in encoded(data, self.encoder_, self.encoder_.bands(data, self.window)):
            rows = is_scored(batch.chains.labels(target)) if self.labelled_only else slice(None)
            tables.append(batch.windows[rows])
        return np.concatenate(tables)

    def labels(self, X: Data) -> Array:
        """Give the state of each row of `transform`.

        Parameters
        ----------
        X
            The same chains as for `transform`.

        Returns
        -------
        numpy.ndarray
            H, E or C for each row, and ``?`` for a residue without a state. For another target, its classes;
            or its real values, with NaN.
        """
        data = as_dataset(X)
        target = data.target()
        labels = data.labels(target)
        shown = target.shown(labels[is_scored(labels)] if self.labelled_only else labels)
        return np.array(list(shown)) if isinstance(shown, str) else shown

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of `transform`.

        Parameters
        ----------
        input_features
            Ignored.

        Returns
        -------
        numpy.ndarray
            Names such as ``pssm_A@-8``: the encoder, its column, and the offset in the window.
        """
        check_is_fitted(self)
        return np.array(self._feature_names, dtype=object)


def _checked(data: Dataset, encoder: Encoder) -> Dataset:
    """Refuse chains that cannot be encoded. Leaving them out would put rows and labels out of step."""
    data = encoder.supplied(data)
    lacking = {"a sequence": data.hashes == 0}
    lacking |= {f"the track {name}": data.tracks[name].status == ABSENT for name in encoder.tracks}
    for what, lacks in lacking.items():
        if lacks.any():
            raise DataError(f"these chains lack {what}: {some(data.chains.ids[lacks])}")
    return data
