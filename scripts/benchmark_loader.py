"""Time a `DataLoader`'s pass over a `ChainDataset` of JPred4, beside the same features in bulk."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from common import benchmark_data, hide_notes, print_table, side_by_side
from torch.utils.data import DataLoader

import ssp_encode
from ssp_encode.encoders import ChainDataset, WindowEncoder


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
    loader()
