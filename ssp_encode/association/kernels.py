"""The compiled loops of `dcor.py`."""

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.compiled import kernel

MOST_LEVELS = 128
_SLOTS = 1024


@kernel
def code_levels(table: Array, most: int, codes: Array, levels: Array, sizes: Array) -> bool:
    """Number each column's distinct values through a small hash table; fail beyond ``most`` of them."""
    bits = table.view(np.uint64)
    slots = np.zeros((table.shape[1], _SLOTS), np.uint8)  # a level's number plus one
    for start in range(0, table.shape[0], 512):  # a stretch of rows stays in cache for all columns
        for column in range(table.shape[1]):
            for row in range(start, min(start + 512, table.shape[0])):
                slot = (bits[row, column] * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(54)
                while slots[column, slot] and levels[column, slots[column, slot] - 1] != table[row, column]:
                    slot = (slot + np.uint64(1)) % np.uint64(_SLOTS)
                if not slots[column, slot]:
                    if sizes[column] == most:
                        return False
                    levels[column, sizes[column]] = table[row, column]
                    sizes[column] += 1
                    slots[column, slot] = sizes[column]
                codes[column, row] = slots[column, slot] - 1
    return True


@kernel
def count_row(
    first: int, codes: Array, levels: Array, sizes: Array, margins: Array, cross: Array, rows: Array
) -> None:
    """Fill in both sums for one column against itself and all later ones, from joint count tables."""
    x = codes[first]
    height = sizes[first]
    for second in range(first, len(codes)):
        y = codes[second]
        width = sizes[second]
        joint = np.zeros((height, width), np.uint32)
        for row in range(len(x)):
            joint[x[row], y[row]] += 1
        left = np.zeros((height, width))
        right = np.zeros((height, width))
        for i in range(height):
            for k in range(height):
                distance = abs(levels[first, i] - levels[first, k])
                for j in range(width):
                    left[i, j] += distance * joint[k, j]
            for k in range(width):
                for j in range(width):
                    right[i, j] += joint[i, k] * abs(levels[second, j] - levels[second, k])
        of_pairs = 0.0
        of_rows = 0.0
        for i in range(height):
            for j in range(width):
                of_pairs += left[i, j] * right[i, j]
                of_rows += joint[i, j] * margins[first, i] * margins[second, j]
        cross[first, second] = cross[second, first] = of_pairs
        rows[first, second] = rows[second, first] = of_rows


@kernel
def ranks_and_margins(values: Array, order: Array) -> tuple[Array, Array]:
    """Return each value's dense rank in its column, and its summed distance to the column's others."""
    ranks = np.empty(values.shape, np.uint32)
    margins = np.empty(values.shape)
    n = values.shape[1]
    for column in range(len(values)):
        total = values[column].sum()
        below = 0.0
        rank = 0
        for place in range(n):
            row = order[column, place]
            value = values[column, row]
            if place and value != values[column, order[column, place - 1]]:
                rank += 1
            ranks[column, row] = rank
            margins[column, row] = (2 * place - n) * value + total - 2 * below
            below += value
    return ranks, margins


@kernel
def distances(table: Array, start: int, stop: int) -> Array:
    """List the distances, column by column, from each of some rows to all rows before it."""
    found = np.empty(((stop * (stop - 1) - start * (start - 1)) // 2, table.shape[1]))
    pair = 0
    for row in range(start, stop):
        for other in range(row):
            for column in range(table.shape[1]):
                found[pair, column] = abs(table[row, column] - table[other, column])
            pair += 1
    return found


@kernel
def tree_row(
    first: int, values: Array, order: Array, ranks: Array, levels: Array, margins: Array, cross: Array
) -> None:
    """Fill in the cross sum for one column against itself and all later ones, in O(n log n) per pair.

    Going through the rows by rising x, Σ over i < j of (x[j] − x[i]) |y[j] − y[i]| is
    Σ x[j] (2 e[j] − b[j, ·]), where e[j] is the summed distance from y[j] to the earlier rows. A Fenwick tree
    over y's ranks gives the count and the sum of the earlier values below y[j], and so e[j].
    """
    one = np.uint64(1)
    for second in range(first, len(values)):
        x, y = (first, second) if levels[second] <= levels[first] else (second, first)  # the smaller tree
        tree = np.zeros(levels[y], np.complex128)  # count and sum side by side
        size = np.uint64(levels[y])
        total = 0.0
        seen = 0.0
        for place in range(values.shape[1]):
            row = order[x, place]
            value = values[y, row]
            node = np.uint64(ranks[y, row])
            below = 0j
            while node:
                below += tree[node]
                node &= node - one
            node = ranks[y, row] + one
            while node < size:
                tree[node] += complex(1.0, value)
                node = (node | (node - one)) + one
            earlier = value * (2 * below.real - place) + seen - 2 * below.imag
            total += values[x, row] * (2 * earlier - margins[y, row])
            seen += value
        cross[first, second] = cross[second, first] = 2 * total
