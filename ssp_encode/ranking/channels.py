"""What the moments engine is fed for an encoder, and the way back from its moments to the encoder's."""

from dataclasses import dataclass

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics.moments import Moments

_PILOT_RESIDUES = 2000
_FAR = 100  # a mean of this many standard deviations costs raw moments four of their sixteen digits


@dataclass(frozen=True, eq=False)
class Channels:
    """An encoder's values, with columns that lie far from zero shifted to it.

    Padding stays zero, so a shift alone would change the windows. A last channel of ones, zero in the
    padding too, keeps it exact: each column is its shifted self plus its shift times that channel.
    """

    encoder: Encoder
    shift: Array | None = None
    pivot: int = 0  # the column that lies furthest out

    @classmethod
    def of(cls, encoder: Encoder, data: Dataset) -> "Channels":
        """Find the far columns in the first few chains."""
        pilot_chains = int(np.searchsorted(np.cumsum(data.chains.lengths), _PILOT_RESIDUES)) + 1
        values = encoder(data.select(slice(pilot_chains))).astype(np.float64)
        distance = np.abs(values.mean(axis=0))
        deviation = values.std(axis=0)
        is_far = distance > _FAR * deviation
        if not is_far.any():
            return cls(encoder)
        nearness = np.divide(deviation, distance, out=np.full(len(distance), np.inf), where=is_far)
        return cls(encoder, shift=np.where(is_far, values[0], 0), pivot=int(nearness.argmin()))

    def __call__(self, batch: Dataset) -> Array:
        values = self.encoder(batch)
        return values if self.shift is None else np.column_stack([values - self.shift, np.ones(len(values))])

    def originals(self, moments: Moments) -> Moments:
        """Return the moments of the encoder's own columns."""
        if self.shift is None:
            return moments
        return moments.mapped(np.vstack([np.eye(len(self.shift)), self.shift]))

    def basis(self) -> Array | None:
        """Map the channels to columns that span the encoder's own, and of which only one is far from zero.

        Far columns all follow the padding, so least squares could not tell them apart as they are.
        """
        if self.shift is None:
            return None
        basis = np.eye(len(self.shift) + 1, len(self.shift))
        basis[self.pivot] -= self.shift / self.shift[self.pivot]
        basis[[self.pivot, -1], self.pivot] = 1, self.shift[self.pivot]
        return basis
