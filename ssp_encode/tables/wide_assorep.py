"""The orders that a search tries, and `assorep-wide`: AssoRep with more settings to choose among.

For a table of d columns, those are the standardised columns as they are; orders up to 6, with d/2, d, 2d, 3d
or all components; and, for orders up to 4, half-whitened components. Half whitening multiplies each whitened
component by the square root of its standard deviation before whitening, relative to the median of the first
d. The classifier's penalty then weighs more on weak components.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode._util.arrays import Array
from ssp_encode.association.assorep import AssoRep
from ssp_encode.association.expansion import Whitening, mixing, powers, standardisation

Parameters: TypeAlias = dict[str, int | float | str | None]  # of a transformer, by name
Representations: TypeAlias = Iterator[tuple[Parameters, Array, Array]]

ORDERS = (1, 2, 3, 4)  # of the default search

SEARCHED_ORDER = 6  # the highest
MOST_POWERS = 400  # beyond the default orders, a wide table stops where it has so many
COMPONENTS = (0.5, 1, 2, 3)  # for each column of the table; all components are tried too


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


class WideAssoRep(AssoRep):
    """AssoRep whose components may be half whitened, or which leaves the standardised columns as they are."""

    def __init__(
        self,
        order: int = 2,
        n_components: int | None = None,
        *,
        form: Literal["whitened", "half-whitened", "original"] = "whitened",
        method: str = "dcor",
        bias_corrected: bool = False,
        threads: int | None = None,
    ) -> None:
        super().__init__(order, n_components, method=method, bias_corrected=bias_corrected, threads=threads)
        self.form = form

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        super().fit(X)
        columns = self.n_features_in_
        full = self.whitening_
        if self.form == "half-whitened":
            self.whitening_ = replace(full, projection=full.projection * full.half_scales(columns))
        elif self.form == "original":
            self.whitening_ = Whitening(full.centre, np.eye(len(full.centre), columns), np.ones(columns))
            self.n_components_ = self._n_features_out = columns
        return self

    def candidates(self, train: Array, test: Array) -> Representations:
        """Yield each setting with its training and test rows, the simplest first."""
        columns = train.shape[1]
        highest = int(np.clip(MOST_POWERS // columns, ORDERS[-1], SEARCHED_ORDER))
        scaling = standardisation(train)
        seen, unseen = (powers(rows, *scaling, highest) for rows in (train, test))
        yield {"order": 1, "form": "original"}, seen[:, :columns], unseen[:, :columns]

        associations = self.associations(seen)
        counts = [max(round(share * columns), 1) for share in COMPONENTS]
        halves = []
        for order, whitening, white_train, white_test in each_order(seen, unseen, associations, columns):
            for count in (*dict.fromkeys(counts), None):
                yield {"order": order, "n_components": count}, white_train[:, :count], white_test[:, :count]
            if order in ORDERS:
                scales = whitening.half_scales(columns)
                settings: Parameters = {"order": order, "form": "half-whitened"}
                halves.append((settings, white_train * scales, white_test * scales))
        yield from halves
