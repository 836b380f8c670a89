"""The chains that a probe sees: a bounded sample, with its folds, and each part's values on it."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ssp_encode._util.arrays import Array, spaced
from ssp_encode._util.labels import is_scored
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import rows_in_order, shuffled_chains, standard_order
from ssp_encode.dataset.target import Target
from ssp_encode.encoders.encoder import Part
from ssp_encode.metrics.float16 import widened

MOST_RESIDUES = 300_000
MOST_VALUES = 1 << 27  # of one setting's parts together
_KEPT_VALUES = 2 * MOST_VALUES
_FEWEST_CARRIERS = 3  # chains of each fold that have a class
_SCALING_RESIDUES = 20_000
_VALUES_AT_ONCE = 1 << 17
_FURTHEST = 100  # standard deviations; beyond this an outlier could overflow
_FURTHEST_PADDING = 5  # so that the padding of a column far from zero does not drown the others


def draw_chains(data: Dataset, target: Target, fold: Array, width: int, seed: int) -> Array:
    """Mark as many chains as fit, the same share of each fold. The order of the files does not matter."""
    share = min(MOST_RESIDUES, MOST_VALUES // width) / data.residues
    shuffled = shuffled_chains(data, seed)
    drawn = np.zeros(len(data), bool)
    for number in np.unique(fold):
        members = shuffled[fold[shuffled] == number]
        residues = np.cumsum(data.chains.lengths[members])
        drawn[members[: np.searchsorted(residues, share * residues[-1]) + 1]] = True
        if target.may_have_rare_classes:  # a sample must not lose a rare class
            for has_class in data.counts(target)[members].T > 0:
                drawn[members[has_class][:_FEWEST_CARRIERS]] = True
    return drawn


class _RecentValues:
    """The values of the parts that were used last, shared by threads. Another process starts without them."""

    def __init__(self) -> None:
        self._values: OrderedDict[Part, Array] = OrderedDict()
        self._lock = threading.Lock()
        self._making: dict[Part, threading.Lock] = defaultdict(threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def get(self, part: Part, make: Callable[[Part], Array]) -> Array:
        with self._lock:
            making = self._making[part]
        with making:
            values = self._values.get(part)
            if values is None:
                values = make(part)
            with self._lock:
                self._values[part] = values
                self._values.move_to_end(part)
                while sum(kept.size for kept in self._values.values()) > _KEPT_VALUES:
                    self._values.popitem(last=False)
        return values


@dataclass(frozen=True, eq=False)
class Sample:
    """Chains laid out with empty rows between their segments, which pad the windows.

    ``scored`` lists the residues that have a class, chain by chain in the order of the sequences' hashes.
    """

    data: Dataset
    rows: Array  # (residues,): each residue's row in the layout
    length: int  # of the layout
    scored: Array
    labels: Array  # of the scored residues
    chain: Array  # of the scored residues
    recent: _RecentValues = field(default_factory=_RecentValues)

    @classmethod
    def of(cls, data: Dataset, target: Target, widest_window: int) -> "Sample":
        plain = data.loaded([])
        rows, length = spaced(plain.segments(), widest_window // 2)
        labels = target.standardised(plain.labels(target))
        chain = plain.chain_of_rows()
        in_order = rows_in_order(plain, standard_order(data))
        scored = in_order[is_scored(labels[in_order])]
        return cls(data, rows, length, scored, labels[scored], chain[scored])

    def values(self, part: Part) -> Array:
        """Return a fitted part's values in the layout, standardised, in float32."""
        return self.recent.get(part.at(None), self._standardised)

    def _standardised(self, part: Part) -> Array:
        """As for the mlp, the padding is zero before it is standardised."""
        batches = self.data.batches(max(part.source_width(self.data), part.width(self.data)))
        values = np.concatenate([part(batch) for batch in batches])
        some = values[self.scored[:: len(self.scored) // _SCALING_RESIDUES + 1]].astype(np.float64)
        mean = some.mean(axis=0)
        deviation = some.std(axis=0)
        deviation[deviation <= 1e-12 * np.abs(mean)] = 1

        layout = np.empty((self.length, values.shape[1]), np.float32)
        is_padding = np.ones(self.length, bool)
        is_padding[self.rows] = False
        layout[is_padding] = np.clip(-mean / deviation, -_FURTHEST_PADDING, _FURTHEST_PADDING)
        precision = np.result_type(values, np.float32)
        mean, deviation = mean.astype(precision), deviation.astype(precision)
        step = max(_VALUES_AT_ONCE // values.shape[1], 1)
        for start in range(0, len(values), step):
            block = values[start : start + step]
            block = widened(block) if block.dtype == np.float16 else block.astype(precision)
            with np.errstate(over="ignore"):
                block -= mean
                block /= deviation
            layout[self.rows[start : start + step]] = block.clip(-_FURTHEST, _FURTHEST, out=block)
        return layout
