"""The method `assorep-wide`: AssoRep with more settings to choose among."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ssp_encode._util.types import Array
from ssp_encode.association.assorep import AssoRep
from ssp_encode.association.expansion import Whitening, mixing, powers, standardisation

SEARCHED_ORDER = 6  # the highest
DEFAULT_ORDER = 4  # the highest of the default search, which every table gets
MOST_POWERS = 400  # beyond the default order, a wide table stops where it has so many
COMPONENTS = (0.5, 1, 2, 3)  # for each column of the table; all components are tried too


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
        expanded = self._fit_powers(X)
        if self.form == "half-whitened":
            mix = mixing(self.association_, self.order)
            self.whitening_ = self.whitening_.halved(expanded, mix, self.n_features_in_)
        elif self.form == "original":
            self.whitening_ = Whitening(self.whitening_.centre, np.eye(expanded.shape[1]))
            self.n_components_ = self._n_features_out = self.n_features_in_
        return self

    def candidates(self, train: Array, test: Array) -> Iterator[tuple[dict[str, Any], Array, Array]]:
        """Yield each setting with its training and test rows, the simplest first."""
        columns = train.shape[1]
        highest = int(np.clip(MOST_POWERS // columns, DEFAULT_ORDER, SEARCHED_ORDER))
        scaling = standardisation(train)
        seen, unseen = (powers(rows, *scaling, highest) for rows in (train, test))
        yield {"order": 1, "form": "original"}, seen[:, :columns], unseen[:, :columns]

        associations = self.associations(seen)
        counts = [max(round(share * columns), 1) for share in COMPONENTS]
        halves = {}
        for order in range(1, highest + 1):
            part = slice(columns * order)
            mix = mixing(associations[part, part], order)
            whitening = Whitening.fit(seen[:, part], mix)
            white_train = whitening(seen[:, part])
            white_test = whitening(unseen[:, part])
            for count in (*dict.fromkeys(counts), None):
                yield {"order": order, "n_components": count}, white_train[:, :count], white_test[:, :count]
            if order <= DEFAULT_ORDER:
                halves[order] = whitening.halved(seen[:, part], mix, columns)

        for order, half in halves.items():
            part = slice(columns * order)
            yield {"order": order, "form": "half-whitened"}, half(seen[:, part]), half(unseen[:, part])
