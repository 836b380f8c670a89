"""Time `split` on one family of homologues, at two sizes, with the memory of all its processes."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import print_table

import ssp_encode
from ssp_encode.dataset.alphabet import AMINO_ACIDS


def family(size: int) -> str:
    """Write two subfamilies of a real chain, 70% identical to each other, with 5% of changes in each copy."""
    random = np.random.default_rng(0)

    def mutated(sequence: str, share: float) -> str:
        return "".join(random.choice(list(AMINO_ACIDS)) if random.random() < share else a for a in sequence)

    first = next(iter(ssp_encode.load("demo"))).sequence or ""
    parents = (first[:150], mutated(first[:150], 0.3))
    return "".join(f">{number}\n{mutated(parents[number % 2], 0.05)}\n" for number in range(size))


def main() -> None:
    rows = []
    for size in (200, 2000):  # rising, as only the largest child's memory is known
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "family").write_text(family(size))
            start = time.perf_counter()
            command = [sys.executable, "-m", "ssp_encode", "split", "family", "-o", "family.h5"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            seconds = time.perf_counter() - start
            groups = ssp_encode.load(Path(folder, "family.h5")).info()["groups"]
        rows.append([size, groups, seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10])
    print_table("One family", ["chains", "groups", "seconds", "peak MB"], rows, digits=1)


if __name__ == "__main__":
    main()
