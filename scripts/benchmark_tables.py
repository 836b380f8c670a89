"""Time the reading of large tables against pandas, and `score` on many short chains against `info`.

Each run is a process of its own, as a user's is. Its peak memory comes from the system, so this needs Linux.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import hide_notes, print_table, side_by_side

import ssp_encode
from ssp_encode.dataset.alphabet import AMINO_ACIDS

RESIDUES = 2_000_000
SHORT_CHAINS = 100_000
REPEATS = 5
# The last line of a process prints the high-water mark that Linux keeps for it, in kB.
PEAK = "print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"


def run(code: str) -> float:
    """Run Python code in a new process, and return its peak memory in MB."""
    done = subprocess.run([sys.executable, "-c", f"{code}\n{PEAK}"], check=True, capture_output=True)
    return int(done.stdout) * 1024 / 1e6


def residue_table(random: np.random.Generator) -> pd.DataFrame:
    lengths = random.integers(50, 550, RESIDUES // 250)
    ids = np.repeat([f"P{number:05}" for number in range(len(lengths))], lengths)
    positions = np.concatenate([np.arange(length) + 1 for length in lengths])
    residues = random.choice(list(AMINO_ACIDS), len(ids))
    return pd.DataFrame({"id": ids, "position": positions, "residue": residues})[:RESIDUES]


def tables(folder: Path, random: np.random.Generator) -> None:
    frame = residue_table(random)
    labels = {"binary": random.integers(0, 2, RESIDUES), "real": random.normal(size=RESIDUES).round(3)}
    rows = []
    for kind, ending in (("binary", "csv"), ("real", "csv"), ("binary", "parquet"), ("real", "parquet")):
        path = str(folder / f"{kind}.{ending}")
        getattr(frame.assign(label=labels[kind]), f"to_{ending}")(path, index=False)
        ours = f"import ssp_encode; ssp_encode.load({path!r}, target={kind!r})"
        theirs = f"import pandas; pandas.read_{ending}({path!r})"
        processes = side_by_side([partial(run, ours), partial(run, theirs)], REPEATS)
        readers = [partial(ssp_encode.load, path, target=kind), partial(getattr(pd, f"read_{ending}"), path)]
        calls = side_by_side(readers, REPEATS)
        times = [*processes, processes[0] / processes[1], *calls, calls[0] / calls[1]]
        rows.append([Path(path).name, round(run(ours)), round(run(theirs)), *times])
    header = ["table", "MB", "pandas", "process, s", "pandas", "ratio", "call, s", "pandas", "ratio"]
    print_table(f"{RESIDUES:,} residues, with pandas {pd.__version__}", header, rows, 2)


def short_chains(folder: Path, random: np.random.Generator) -> None:
    with (folder / "truth").open("w") as truth, (folder / "predicted").open("w") as predicted:
        for number, length in enumerate(random.integers(15, 30, SHORT_CHAINS)):
            start = f">c{number}\n{''.join(random.choice(list(AMINO_ACIDS), length))}"
            values = random.normal(size=length)
            for file, shown in ((truth, values), (predicted, values + random.normal(size=length))):
                print(start, ";".join(f"{value:.2f}" for value in shown), sep="\n", file=file)

    def command(*arguments: str) -> None:
        environment = {**os.environ, "SSP_ENCODE_CACHE": str(folder / f"cache{time.time()}")}
        words = [sys.executable, "-m", "ssp_encode", *arguments, "--target", "real"]
        subprocess.run(words, cwd=folder, env=environment, check=True, capture_output=True)

    score = ("score", "predicted", "--truth", "truth")
    works = [partial(command, *words) for words in (("info", "truth"), score, (*score, "--no-groups"))]
    info, grouped, plain = side_by_side(works, 3)
    header = ["info, s", "score, s", "ratio", "with --no-groups, s", "ratio"]
    print_table(
        f"{SHORT_CHAINS:,} short chains", header, [[info, grouped, grouped / info, plain, plain / info]], 1
    )


if __name__ == "__main__":
    hide_notes()
    with tempfile.TemporaryDirectory() as scratch:
        tables(Path(scratch), np.random.default_rng(0))
        short_chains(Path(scratch), np.random.default_rng(0))
