"""Time whole commands and take their peak memory, on JPred4, netsurfp and ten times netsurfp. Linux only.

The large stores are generated: netsurfp's chains, once and ten times over, with random profile-sized tracks.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import benchmark_data, hide_notes, print_table

import ssp_encode
from ssp_encode._util.arrays import Array
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.tracks import Track


class RandomTrack:
    """Makes its rows when they are read."""

    def __init__(self, rows: int) -> None:
        self.shape = (rows, 20)
        self.dtype = np.dtype(np.int8)

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self.shape[0])
        return np.random.default_rng(start).integers(-8, 9, (stop - start, 20), np.int8)


def generate(copies: int, path: str) -> None:
    hide_notes()
    data = ssp_encode.load(benchmark_data() / "netsurfp")
    data = data.select(np.tile(np.arange(len(data)), copies))
    data = data.with_chains(
        ids=np.arange(len(data)).astype(str).astype(object), split=np.zeros(len(data), np.uint8)
    )
    track = Track(RandomTrack(data.residues), np.ones(len(data), np.uint8), Origin("generated"))
    ssp_encode.save(data.with_track("pssm", track), path)


def measure(line: str, folder: str) -> list[object]:
    start = time.perf_counter()
    command = [sys.executable, "-m", "ssp_encode", *line.split()]
    settings = os.environ | {
        "XDG_CACHE_HOME": f"{folder}/cache"
    }  # so that the first search for homologues counts
    process = subprocess.Popen(
        command, cwd=folder, env=settings, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: ssp-encode {line}")
    return [f"`{line}`", time.perf_counter() - start, round(usage.ru_maxrss * 1024 / 1e6)]


def main() -> None:
    lines = [
        "rank --help",
        "rank demo",
        "rank jpred4/training",
        "rank 2.8M.h5 --encoders pssm",
        "rank 28M.h5 --encoders pssm",
        "rank 28M.h5 --encoders pssm --no-intervals --probe none",
        "import 28M.h5 -o copy.h5",
        "train netsurfp --encoder psoh --window 21 -o psoh.model",
        "predict psoh.model 2.8M.h5 --format fasta -o a",
        "predict psoh.model 28M.h5 --format fasta -o b",
        "encode 2.8M.h5 --encoder psoh --window 1 -o a.h5",
        "encode 28M.h5 --encoder psoh --window 1 -o b.h5",
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name in ("jpred4", "netsurfp"):
            Path(folder, name).symlink_to(benchmark_data().absolute() / name)
        for copies, name in ((1, "2.8M.h5"), (10, "28M.h5")):  # in a child, since children inherit the peak
            subprocess.run([sys.executable, __file__, str(copies), f"{folder}/{name}"], check=True)
        print_table(
            "Whole commands", ["command", "seconds", "peak MB"], [measure(line, folder) for line in lines], 2
        )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        generate(int(sys.argv[1]), sys.argv[2])
    else:
        main()
