"""Time the readers against pssmpro and Biopython, and on ten times the files.

Install the peer without its pinned dependencies: pip install --no-deps pssmpro
"""

import shutil
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

from Bio import SeqIO
from common import benchmark_data, hide_notes, print_table, side_by_side
from pssmpro.features import read_pssm_matrix

import ssp_encode
from ssp_encode.dataset.record import ReadOptions
from ssp_encode.io.formats.registry import read_records, recognise
from ssp_encode.io.formats.source import Source


def read_and_check(path: Path) -> object:
    source = Source(path)
    known = recognise(source, ReadOptions())
    return known and read_records(source, known, ReadOptions())


def against_peers() -> None:
    pssms = sorted((benchmark_data() / "jpred4/training").glob("*.profile"))
    folder = benchmark_data() / "netsurfp"
    rows = []
    pairs = {
        f"{len(pssms):,} PSSMs, against pssmpro": (
            lambda: [read_and_check(path) for path in pssms],
            lambda: [read_pssm_matrix(str(path)) for path in pssms],
        ),
        "load of netsurfp, against Biopython's parsing alone": (
            lambda: [ssp_encode.load(folder)],
            lambda: [list(SeqIO.parse(path, "fasta")) for path in folder.glob("*.fasta")],
        ),
    }
    for name, works in pairs.items():
        ours, theirs = side_by_side(works, 9)
        rows.append([name, ours, theirs, ours / theirs, theirs / ours])
    print_table("Seconds", ["task", "ours", "peer", "ours ÷ peer", "peer ÷ ours"], rows)


def growth() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for copy in range(10):
            folder = Path(scratch, str(copy))
            folder.mkdir()
            for path in (benchmark_data() / "jpred4/training").iterdir():
                if path.suffix == ".fasta":
                    (folder / f"{copy}_{path.name}").write_text(path.read_text().replace(">", f">{copy}_"))
                else:
                    shutil.copy(path, folder / f"{copy}_{path.name}")
        folders = [Path(scratch, "0"), Path(scratch)]
        sets = []
        peaks = []
        for folder in folders:
            tracemalloc.start()
            sets.append(ssp_encode.load(folder))
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        loads = side_by_side([partial(ssp_encode.load, folder) for folder in folders], 4)
        ranks = side_by_side([partial(ssp_encode.rank, data) for data in sets], 3)
    rows = [list(row) for row in zip(map(len, sets), loads, peaks, ranks, strict=True)]
    rows.append([large / small for small, large in zip(*rows, strict=True)])
    print_table("JPred4, ten copies, and the ratio", ["chains", "load, s", "load, MB", "rank, s"], rows, 2)


if __name__ == "__main__":
    hide_notes()
    against_peers()
    growth()
