"""What the moments engine is fed for an encoder, and the way back from its moments to the encoder's."""

from dataclasses import dataclass, replace

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder, Part
from ssp_encode.metrics.float16 import widened

_PILOT_RESIDUES = 2000
_ONE_HOT = Encoder.parse("psoh")
WIDE = 100  # values per residue
_RESIDUES_PER_COLUMN = 20  # with fewer, a fit would magnify the rounding errors of single precision
_FAR = 100  # a mean of this many standard deviations costs raw moments four of their sixteen digits


@dataclass(frozen=True, eq=False)
class Channels:
    """The values of the parts that share a window, with columns that lie far from zero shifted to it.

    Padding stays zero, so a shift alone would change the windows. A last channel of ones, zero in the
    padding too, keeps it exact: each column is its shifted self plus its shift times that channel.

    A language model's layers are multiplied in single precision, which holds far more digits than they do.
    At window 1 they have no padding, so they are simply centred here. At others, `single_series` does that.
    """

    encoder: Encoder
    window: int
    columns: int  # the encoder's width
    shift: Array | None = None
    pivot: int = 0  # the column that lies furthest out
    centre: Array | None = None  # given at window 1, if the values are in single precision
    is_single: bool = False

    @classmethod
    def of(cls, encoder: Encoder, window: int, data: Dataset, *, is_alone: bool) -> "Channels":
        """Find the far columns in the first few chains. ``is_alone`` says that there is no other band."""
        pilot_chains = int(np.searchsorted(np.cumsum(data.chains.lengths), _PILOT_RESIDUES)) + 1
        given = encoder(data.select(slice(pilot_chains)))
        values = given.astype(np.float64)
        width = values.shape[1]
        is_wide_and_long = width > WIDE and data.residues >= _RESIDUES_PER_COLUMN * width
        if is_alone and window == 1 and is_wide_and_long and encoder.exact_dtype(data) == np.float16:
            return cls(encoder, window, width, centre=values.mean(axis=0).astype(np.float32), is_single=True)
        distance = np.abs(values.mean(axis=0))
        deviation = values.std(axis=0)
        is_far = distance > _FAR * deviation
        unshifted = cls(encoder, window, width)
        if not is_far.any():
            is_half = given.dtype == np.float16
            is_long = data.residues >= _RESIDUES_PER_COLUMN * width * window
            is_single = is_alone and window > 1 and width > WIDE and is_half and is_long
            return replace(unshifted, is_single=is_single)
        nearness = np.divide(deviation, distance, out=np.full(len(distance), np.inf), where=is_far)
        return replace(unshifted, shift=np.where(is_far, values[0], 0), pivot=int(nearness.argmin()))

    @property
    def width(self) -> int:
        return self.columns if self.shift is None else self.columns + 1

    @property
    def is_one_hot(self) -> bool:
        return self.encoder == _ONE_HOT and self.shift is None

    def __call__(self, batch: Dataset) -> Array:
        values = self.encoder(batch)
        if self.centre is not None:
            return widened(values, less=self.centre)
        if values.dtype == np.float16:
            values = widened(values)
        if self.window == 1 or self.shift is not None:
            values = values.astype(np.float64, copy=False)
        return values if self.shift is None else np.column_stack([values - self.shift, np.ones(len(values))])

    def to_originals(self) -> Array:
        """Map the channels to the encoder's own columns."""
        identity = np.eye(self.columns)
        return identity if self.shift is None else np.vstack([identity, self.shift])

    def columns_of(self, other: "Channels", data: Dataset) -> Array | None:
        """Say which of these columns are the other's, if its moments are a block of these."""
        parts = self.encoder.parts
        is_unshifted = self.shift is None and other.shift is None
        is_centred_alike = (self.centre is None) == (other.centre is None)
        is_alike = is_unshifted and is_centred_alike and self.is_single == other.is_single
        if not (is_alike and other.window <= self.window and set(other.encoder.parts) <= set(parts)):
            return None
        stops = np.cumsum([part.width(data) for part in parts])
        columns = dict(zip(parts, np.split(np.arange(self.columns), stops[:-1]), strict=True))
        return np.concatenate([columns[part] for part in other.encoder.parts])

    def to_basis(self) -> Array:
        """Map the channels to columns that span the encoder's own, and of which only one is far from zero.

        Far columns all follow the padding, so least squares could not tell them apart as they are.
        """
        basis = np.eye(self.width, self.columns)
        if self.shift is not None:
            basis[self.pivot] -= self.shift / self.shift[self.pivot]
            basis[self.pivot, self.pivot] = 1
            basis[-1, self.pivot] = self.shift[self.pivot]
        return basis


def window_bands(encoder: Encoder, widest: int) -> list[tuple[Encoder, int]]:
    """Gather the parts that share a window. Those without one of their own come last, at the grid's widest.

    With each band's positions in `outward` order, the features of every narrower setting are then a prefix.
    """
    bands: dict[int | None, list[Part]] = {}
    for part in sorted(encoder.parts, key=lambda part: part.window is None):
        bands.setdefault(part.window, []).append(part.at(None))
    return [(Encoder(tuple(parts)), window or widest) for window, parts in bands.items()]
