"""What `benchmark` and `ChainDataset` must hold to, on JPred4.

benchmark_papers_table.py [seeds] [loader]
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from common import benchmark_data, hide_notes, print_table, side_by_side
from torch.utils.data import DataLoader

import ssp_encode
from ssp_encode.encoders import ChainDataset, WindowEncoder
from ssp_encode.evaluation.table import differences

SEEDS = 30
TRIALS = 400


def seeds() -> None:
    """Count how often a setting is said to differ from itself."""
    training = ssp_encode.load(benchmark_data() / "jpred4/training").select(slice(300))
    blind = ssp_encode.load(benchmark_data() / "jpred4/blind")
    random = np.random.default_rng(0)
    rows = []
    for epochs in (1, None):
        result = ssp_encode.benchmark(training, {"blind": blind}, "pssm@9", epochs=epochs, seeds=SEEDS)
        (row,) = result.table.rows
        triples = [random.permutation(SEEDS)[:6].reshape(2, 3) for _ in range(TRIALS)]
        singles = random.permutation(list(combinations(range(SEEDS), 2)))[: TRIALS // 2, :, None]
        sums = row.sums
        shares = [
            np.mean(
                [
                    differences(
                        replace(sums, values=sums.values[:, a]), replace(sums, values=sums.values[:, b])
                    )["q3"].is_significant
                    for a, b in pairs
                ]
            )
            for pairs in (triples, singles)
        ]
        rows.append(
            [epochs or "default", 100 * (row.estimate("q3").spread or 0), *(100 * share for share in shares)]
        )
    print_table("False differences in Q3, %", ["epochs", "SD over seeds", "three seeds", "one seed"], rows, 2)


def loader() -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "jpred4.h5")
        ssp_encode.save(benchmark_data() / "jpred4/training", store)
        rows = [
            _loader_row(store, *setting) for setting in (("pssm:logistic", 1), ("pssm+psoh", 1), ("pssm", 17))
        ]
    print_table(
        "Seconds", ["SPEC", "window", "in bulk", "one pass", "ratio", "with its making", "ratio"], rows
    )


def _loader_row(store: Path, spec: str, window: int) -> list[object]:
    def one_pass(chains: ChainDataset) -> None:
        for _ in DataLoader(chains, batch_size=32, shuffle=True, collate_fn=chains.collate):  # type: ignore[arg-type]
            pass

    made = ChainDataset(store, spec, window)
    works: list[Callable[[], object]] = [
        lambda: WindowEncoder(spec, window).fit_transform(ssp_encode.load(store)),
        lambda: one_pass(made),
        lambda: one_pass(ChainDataset(store, spec, window)),
    ]
    bulk, later, first = side_by_side(works, repeats=5)
    return [spec, window, bulk, later, later / bulk, first, first / bulk]


if __name__ == "__main__":
    hide_notes()
    studies = {"seeds": seeds, "loader": loader}
    for study in sys.argv[1:] or studies:
        studies[study]()
