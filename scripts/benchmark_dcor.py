"""Time distance correlation against a pairwise loop over the dcor package's fastest method, on one thread.

The loop is timed on a sample of the pairs and scaled; each pair costs it the same.
"""

from functools import partial
from itertools import combinations

import dcor
import numpy as np
from common import benchmark_data, hide_notes, print_table, seconds
from threadpoolctl import threadpool_limits

import ssp_encode
from ssp_encode._util.arrays import Array
from ssp_encode.association import association_matrix
from ssp_encode.association.expansion import powers, standardisation


def loop(table: Array, pairs: Array, method: str) -> list[float]:
    columns = np.ascontiguousarray(table.T)
    return [dcor.distance_correlation(columns[a], columns[b], method=method) for a, b in pairs]


def compare(name: str, table: Array, sample: int) -> list[object]:
    every = np.array(list(combinations(range(table.shape[1]), 2)))
    pairs = np.random.default_rng(0).permutation(every)[:sample]
    methods = ["avl", "mergesort", *(["naive"] if len(table) < 1000 else [])]
    times = {
        method: seconds(partial(loop, table, pairs, method), 2) * len(every) / len(pairs)
        for method in methods
    }
    fastest = min(times, key=times.__getitem__)
    ours = seconds(partial(association_matrix, table, threads=1), 5)
    error = np.abs(association_matrix(table)[*pairs.T] - loop(table, pairs, fastest)).max()
    shape = "{:,} × {:,}".format(*table.shape)
    return [
        name,
        shape,
        f"{times[fastest]:.1f} ({fastest})",
        ours,
        f"{times[fastest] / ours:,.0f}×",
        f"{error:.0e}",
    ]


def main() -> None:
    hide_notes()
    abalone = ssp_encode.read_table(benchmark_data() / "uci/abalone.csv", "class").features
    random = np.random.default_rng(0)
    tables = [
        ("abalone's powers", powers(abalone, *standardisation(abalone), 10), 400),
        ("normal", random.normal(size=(4177, 80)), 400),
        ("normal", random.normal(size=(150, 1000)), 5000),
        (
            "JPred4's PSSMs",
            ssp_encode.load(benchmark_data() / "jpred4/training").track("pssm").astype(float),
            8,
        ),
    ]
    with threadpool_limits(1):
        rows = [compare(*table) for table in tables]
    print_table("Seconds", ["table", "shape", "dcor package", "ours", "ratio", "largest difference"], rows)


if __name__ == "__main__":
    main()
