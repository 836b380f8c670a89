"""Each limit is refused by its name, within 4 GB."""

import gzip
import resource
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, PROGRAM, fasta, write

from ssp_encode.io.load import load
from ssp_encode.ranking.candidates import Candidates


def returns():
    write("cr.gz", gzip.compress(b">a\rACDEF" + b"\r" * 21_000_000))


def wide_table():
    pd.DataFrame(np.arange(12 * 30_000).reshape(12, -1) % 7).assign(y=["a", "b"] * 6).to_csv("t", index=False)


def many_classes():
    pd.DataFrame({"x": np.linspace(0, 1, 40_000), "y": np.arange(40_000) // 2}).to_csv("t", index=False)


def wide_track():
    np.save(write("npy/a.npy", ""), np.ones((10, 30_000)))
    write("s", ">a\nACDEFGHIKL\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "command", "cause"),
    [
        (returns, "info cr.gz", "20,000,000 lines"),
        (wide_table, "enhance t --target y --order 2 -o out", "30,000 columns × 2 powers"),
        (wide_table, "compare t --target y", "t, assorep: 30,000 columns"),
        (many_classes, "compare t --target y --methods original --classifiers knn -j 1", "20,000 classes"),
        (wide_track, "encode s --track w=npy --encoder w:pca=4 --window 1 -o out", "30,000 values"),
        (wide_track, "encode s --track w=npy --encoder w:assorep --window 1 -o out", "60,000 values"),
    ],
)
def test_a_limit(make, command, cause):
    make()
    ended = subprocess.run(
        [*PROGRAM, *command.split()],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4_000_000 * 1024,) * 2),
    )
    assert ended.returncode in (1, 2) and cause in ended.stderr and "limit" in ended.stderr


def test_a_vast_grid_says_what_it_will_cost(caplog):
    Candidates.of(load(EXAMPLES), "psoh", range(1, 42, 2))
    assert "settings" not in caplog.text
    Candidates.of(load(EXAMPLES), "psoh", range(1, 202, 2))
    assert "101 settings of up to 4,020 features" in caplog.text


def test_a_flood_of_errors_shows_the_first_and_a_count(cli, demo):
    write("short.fasta", fasta({chain.id: chain.states[1:] for chain in demo}))
    lines = cli("rank", "demo", "short.fasta", status=1).err.splitlines()
    assert len(lines) == 12 and "1,000 damaged chains" in lines[0] and "990 more" in lines[-1]
