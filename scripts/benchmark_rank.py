"""Time the metrics against what limits them, with equal threads.

benchmark_rank.py grid            JPred4's 30 settings, against NumPy on materialised windows
benchmark_rank.py threads         what a second thread gains, against two matrix products and two processes
benchmark_rank.py layers STORE    the wide tracks of a store at window 1, against their bare Gram products
"""

import sys
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial

import numpy as np
from common import benchmark_data, hide_notes, print_table, seconds, side_by_side
from scipy import linalg
from threadpoolctl import threadpool_limits

import ssp_encode
from ssp_encode._util.arrays import Array
from ssp_encode.dataset.selection import labelled
from ssp_encode.dataset.target import secondary_structure
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics.plain import plain_windows
from ssp_encode.preparation.homology import COVERAGE, EVALUE, IDENTITY, distinct_sequences
from ssp_encode.preparation.prepare import prepare
from ssp_encode.preparation.seed_search import SeedSearch
from ssp_encode.ranking.channels import WIDE
from ssp_encode.ranking.screen_data import ScreenData


def materialised(study: ScreenData, spec: str, window: int) -> float:
    """Score one setting the usual way, with no waste: build the windows, then one Gram product per fold.

    It returns the held-out score alone; the other metrics would cost little more.
    """
    grams = []
    crosses = []
    squares = []
    for _, part in study.folds(list(study.data.tracks)):
        windows = plain_windows(Encoder.parse(spec)(part).astype(float), part.segments(), window)
        classes = np.eye(3)[part.labels(secondary_structure(3))]
        sums = np.ones(len(windows)) @ windows
        grams.append(np.block([[windows.T @ windows, sums[:, None]], [sums, np.array(len(windows))]]))
        crosses.append(np.vstack([windows.T @ classes, classes.sum(axis=0)]))
        squares.append(classes.T @ classes)
    gram = sum(grams)
    cross = sum(crosses)
    residual = np.zeros((3, 3))
    for own, own_cross, square in zip(grams, crosses, squares, strict=True):
        weights = linalg.solve(gram - own + 1e-5 * np.eye(len(own)), cross - own_cross, assume_a="pos")
        residual += square - weights.T @ own_cross - own_cross.T @ weights + weights.T @ own @ weights
    counts: Array = np.diag(np.sum(squares, axis=0))
    total = np.diag(counts) - np.outer(counts, counts) / counts.sum()
    return float(1 - np.linalg.det(residual[1:, 1:]) / np.linalg.det(total[1:, 1:]))


@cache
def jpred4() -> ssp_encode.Dataset:
    return labelled(ssp_encode.load(benchmark_data() / "jpred4/training"), secondary_structure(3))


def grid() -> None:
    data = jpred4()
    study = ScreenData.of(prepare(data, data.target(), [], groups=True), 0)
    results = ssp_encode.rank(data, probe="none", intervals=False).to_dict()["results"]

    def peer() -> None:
        for row in results:
            if abs(materialised(study, row["encoder"], row["window"]) - row["heldout"]["num"]) > 1e-5:
                raise SystemExit(f"the two methods disagree on {row['encoder']} at window {row['window']}")

    rows = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            ours = [
                partial(ssp_encode.rank, data, probe="none", intervals=intervals, threads=threads)
                for intervals in (False, True)
            ]
            theirs, bare, full = side_by_side([peer, *ours], 2)
        rows.append([threads, theirs, bare, f"{theirs / bare:.0f}×", full, f"{theirs / full:.0f}×"])
    print_table(
        "Seconds for 30 settings", ["threads", "NumPy", "rank", "ratio", "with intervals", "ratio"], rows
    )
    search = partial(SeedSearch(IDENTITY, COVERAGE, EVALUE, 2).groups, distinct_sequences(data)[0])
    print(f"\nBoth sides take the groups from the cache. The first search takes {seconds(search, 2):.2f} s.")


def second_thread() -> None:
    matrix = np.random.default_rng(0).normal(size=(2000, 2000))

    def two_products(threads: int) -> None:
        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            list(pool.map(np.matmul, [matrix] * 2, [matrix.copy()] * 2))

    rank = partial(ssp_encode.rank, jpred4(), probe="none")
    works: dict[str, Callable[..., object]] = {
        "two products": two_products,
        "rank": rank,
        "without intervals": partial(rank, intervals=False),
    }
    times = side_by_side([partial(work, threads=threads) for work in works.values() for threads in (1, 2)], 7)
    rows = [
        [name, one, two, one / two] for name, one, two in zip(works, times[::2], times[1::2], strict=True)
    ]
    rows.append(["two rankings in processes", *_in_two_processes()])
    print_table("Seconds by threads", ["work", "one", "two", "gain"], rows, digits=2)


def _whole_ranking(_: int) -> None:
    hide_notes()
    ssp_encode.rank(jpred4(), probe="none", threads=1)


def _in_two_processes() -> list[float]:
    """Processes share nothing but the machine, so their gain is all that it allows this work."""
    with ProcessPoolExecutor(2) as pool:
        one, two = side_by_side(
            [lambda: list(map(_whole_ranking, range(2))), lambda: list(pool.map(_whole_ranking, range(2)))], 7
        )
    return [one, two, one / two]


def layers(store: str) -> None:
    """The bare products are those of one layer, which is all that memory may hold, once for each layer."""
    data = ssp_encode.load(store)
    names = [name for name, track in data.tracks.items() if track.width > WIDE]
    values = data.track(names[-1]).astype(np.float32)

    def bare() -> None:
        for _ in names:
            values.T @ values

    rows = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            ours = partial(ssp_encode.rank, store, names, [1], probe="none", threads=threads)
            limit, taken = side_by_side([bare, ours], 2)
        rows.append([threads, limit, taken, taken / limit])
    title = f"Seconds for {len(names)} layers of {values.shape[1]:,} values, on {len(values):,} residues"
    print_table(title, ["threads", "Gram products", "rank", "ratio"], rows, digits=2)

    peaks = []
    for some in (names[-1:], names):
        tracemalloc.start()
        ssp_encode.rank(store, some, [1], probe="none")
        peaks.append([len(some), round(tracemalloc.get_traced_memory()[1] / 1e6)])
        tracemalloc.stop()
    print_table("The most memory allocated", ["layers", "MB"], peaks)


if __name__ == "__main__":
    hide_notes()
    match sys.argv[1:]:
        case [] | ["grid"]:
            grid()
        case ["threads"]:
            second_thread()
        case ["layers", store]:
            layers(store)
        case _:
            sys.exit(__doc__)
