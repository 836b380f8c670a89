"""The one loop that encodes a data set: batch by batch, as windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Band, Windows
from ssp_encode.errors import DataError


@dataclass(frozen=True, eq=False)
class EncodedBatch:
    """Whole chains, encoded. Each array has an entry per residue, and is made when it is first used."""

    chains: Dataset
    first_chain: int  # the place of the first of them in the whole data set
    windows: Windows

    @cached_property
    def chain(self) -> Array:
        """The place of each residue's chain in the whole data set."""
        return self.first_chain + self.chains.chain_of_rows()

    @cached_property
    def position(self) -> Array:
        """Each residue's place in its chain, from 0."""
        lengths = self.chains.chains.lengths
        return np.concatenate([np.arange(length) for length in lengths.tolist()])


def encoded(
    data: Dataset, encoder: Encoder, bands: Sequence[Band], dtype: DTypeLike = np.float32
) -> Iterator[EncodedBatch]:
    """Yield the chains in order. A batch's size follows the encoder's width, as windows are only views."""
    for places in data.batch_slices(encoder.width(data)):
        chains = data.select(places)
        features = encoder(chains)
        try:
            with np.errstate(over="raise"):
                windows = Windows.of(features, chains.segments(), bands, dtype)
        except FloatingPointError:
            chain = chains.chain_of_rows()[np.abs(features).max(axis=1).argmax()]
            raise DataError(
                f"chain {chains.ids[chain]}: {encoder.name} has values too large for float32"
            ) from None
        yield EncodedBatch(chains, places.start, windows)
