"""Time the 30 settings on JPred4 against NumPy on materialised windows, with equal threads."""

import argparse
from functools import partial

import numpy as np
from common import benchmark_data, hide_notes, print_table, side_by_side
from scipy import linalg
from threadpoolctl import threadpool_limits

import ssp_encode
from ssp_encode._util.types import Array
from ssp_encode.dataset.selection import labelled
from ssp_encode.dataset.target import secondary_structure
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.metrics.plain import plain_windows
from ssp_encode.ranking.study import Study


def materialised(study: Study, spec: str, window: int) -> float:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    hide_notes()
    data = labelled(ssp_encode.load(benchmark_data() / "jpred4/training"), secondary_structure(3))
    study = Study.of(data, data.target(), 0)
    results = ssp_encode.rank(data, probe="none", intervals=False).to_dict()["results"]

    def peer() -> None:
        for row in results:
            if abs(materialised(study, row["encoder"], row["window"]) - row["heldout"]["num"]) > 1e-5:
                raise SystemExit(f"the two methods disagree on {row['encoder']} at window {row['window']}")

    rows = []
    for threads in parser.parse_args().threads:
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


if __name__ == "__main__":
    main()
