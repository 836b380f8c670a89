"""What the scripts share: the benchmark data, timing, and Markdown tables."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def benchmark_data() -> Path:
    """Return the unpacked benchmark data, or exit."""
    if not os.environ.get("SSP_ENCODE_BENCHMARK_DATA"):
        sys.exit("set SSP_ENCODE_BENCHMARK_DATA to the unpacked benchmark data; see docs/benchmarks.md")
    return Path(os.environ["SSP_ENCODE_BENCHMARK_DATA"])


def show_progress() -> None:
    """Send the library's progress to standard error."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ssp_encode").setLevel(logging.INFO)


def hide_notes() -> None:
    """Keep the library's notes out of a benchmark's output."""
    logging.getLogger("ssp_encode").setLevel(logging.ERROR)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """Return the best wall time of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def side_by_side(works: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    """Return each work's best time. They take turns, so that a slow spell of the machine hits all alike."""
    return [
        min(times) for times in zip(*([seconds(work) for work in works] for _ in range(repeats)), strict=True)
    ]


def print_table(
    title: str, header: Iterable[object], rows: Iterable[Iterable[object]], digits: int = 3
) -> None:
    """Print a Markdown table."""
    names = list(header)
    print(f"\n{title}\n")
    lines: list[Iterable[object]] = [names, ["---"] * len(names), *rows]
    for row in lines:
        cells = (
            f"{cell:.{digits}f}" if isinstance(cell, float) else "" if cell is None else str(cell)
            for cell in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)
