"""The orders that a search tries, each whitened on training rows."""

from collections.abc import Iterator
from typing import NamedTuple

from ssp_encode._util.arrays import Array
from ssp_encode.association.expansion import Whitening, mixing

ORDERS = (1, 2, 3, 4)  # of the default search


class Whitened(NamedTuple):
    """The whitened components of one order, strongest first."""

    order: int
    whitening: Whitening
    train: Array
    test: Array


def each_order(seen: Array, unseen: Array, associations: Array, columns: int) -> Iterator[Whitened]:
    """Whiten every order up to that of the given powers, of which a lower order's are a prefix."""
    for order in range(1, seen.shape[1] // columns + 1):
        part = slice(columns * order)
        whitening = Whitening.fit(seen[:, part], mixing(associations[part, part], order))
        yield Whitened(order, whitening, whitening(seen[:, part]), whitening(unseen[:, part]))
