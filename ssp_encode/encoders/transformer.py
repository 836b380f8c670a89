"""Windows for users' own scikit-learn pipelines."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ssp_encode._util.types import Array
from ssp_encode._util.wording import some
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.dataset.chain import Chain
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.selection import for_stages
from ssp_encode.encoders.builtin import BUILTINS
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Windows, check_windows
from ssp_encode.errors import DataError
from ssp_encode.loading.assembly import as_dataset

Chains = Dataset | Sequence[Chain | str]


class WindowEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns chains into a row of features for each residue.

    ``X`` is a `Dataset`, or a list of `Chain` objects or of sequences. There is a row for every residue, or
    with ``labelled_only`` for those that `labels` gives a state.

    Examples
    --------
    >>> WindowEncoder("psoh", window=3).fit_transform(["ACD", "KL"]).shape
    (5, 60)
    """

    def __init__(self, encoder: str = "psoh", window: int = 13, *, labelled_only: bool = False) -> None:
        self.encoder = encoder
        self.window = window
        self.labelled_only = labelled_only

    def fit(self, X: Chains, y: Any = None) -> Self:
        """Fit the stages that learn, such as ``pca``, on the chains not marked as test. ``y`` is ignored."""
        check_windows([self.window])
        encoder = Encoder.parse(self.encoder)
        data = _checked(X, encoder)
        self.encoder_ = encoder.fit(for_stages(data), seed=0)
        self._columns = []
        for part in encoder.parts:
            one = Encoder((part,))
            letters = part.source in BUILTINS and not any(stage.learns for stage in part.stages)
            self._columns += [
                f"{one.name}_{column}" for column in (AMINO_ACIDS if letters else range(one.width(data)))
            ]
        return self

    def transform(self, X: Chains) -> Array:
        """Return (residues, window × width) float32 features, position by position."""
        check_is_fitted(self)
        parts = []
        for batch in _checked(X, self.encoder_).batches(len(self._columns)):
            windows = Windows.of(self.encoder_(batch), batch.segments(), self.window, np.float32)
            parts.append(windows[batch.classes(3) >= 0 if self.labelled_only else slice(None)])
        return np.concatenate(parts)

    def labels(self, X: Chains) -> Array:
        """Return the state of each row of `transform`: H, E, C, or ``?`` without one."""
        classes = as_dataset(X).classes(3)
        return np.array(list("HEC?"))[classes[classes >= 0] if self.labelled_only else classes]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the features like ``pssm_A@-8``: encoder, column and offset."""
        check_is_fitted(self)
        offsets = range(-(self.window // 2), self.window // 2 + 1)
        return np.array(
            [f"{column}@{offset:+d}" for offset in offsets for column in self._columns], dtype=object
        )


def _checked(chains: Chains, encoder: Encoder) -> Dataset:
    data = as_dataset(chains)
    encoder.check(data)
    lacking = {"a sequence": data.hashes == 0} | {
        f"the track {name}": data.tracks[name].status == 0 for name in encoder.tracks
    }
    for what, without in lacking.items():
        if without.any():
            raise DataError(f"these chains lack {what}: {some(data.chains.ids[without])}")
    return data
