"""The built-in homology search: what it finds and how fast, and how its time grows. Linux only.

    benchmark_homology.py families
    benchmark_homology.py growth FASTA...

Each FASTA file is searched whole, and so is a random tenth of it.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from Bio import SeqIO
from common import benchmark_data, print_table, side_by_side

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.folds import components
from ssp_encode.preparation.homology import COVERAGE, EVALUE, IDENTITY
from ssp_encode.preparation.seed_search import SeedSearch

BANDS = ((25, 30), (30, 40), (40, 101))  # of identity, in percent
TAG = "MGSSHHHHHHSSGLVPRGSHM"
WEAK_EVALUE = 1


def grouped(sequences: list[str], threads: int) -> Array:
    distinct, places = np.unique(np.array(sequences, object), return_inverse=True)
    return np.asarray(SeedSearch(IDENTITY, COVERAGE, EVALUE, threads).groups(distinct.tolist())[places])


def blastp_pairs(fasta: Path, evalue: float) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        database = f"{folder}/db"
        subprocess.run(
            ["makeblastdb", "-in", fasta, "-dbtype", "prot", "-out", database],
            check=True,
            capture_output=True,
        )
        command = [
            "blastp",
            "-query",
            str(fasta),
            "-db",
            database,
            "-evalue",
            str(evalue),
            "-outfmt",
            "6 qseqid sseqid",
        ]
        found = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [line.split() for line in found.splitlines()]


def families() -> None:
    folder = benchmark_data() / "proteins/families"
    fasta = folder / "chains.fasta"
    sequences = {record.id: str(record.seq) for record in SeqIO.parse(fasta, "fasta")}
    place = {name: number for number, name in enumerate(sequences)}
    group = grouped(list(sequences.values()), threads=1)
    with (folder / "blastp_pairs.tsv").open() as file:
        pairs = list(csv.DictReader(file, delimiter="\t"))
    is_joined = np.array([group[place[pair["first"]]] == group[place[pair["second"]]] for pair in pairs])
    identity = np.array([float(pair["identity"]) for pair in pairs])
    bands = [is_joined[(low <= identity) & (identity < high)] for low, high in BANDS]
    rows = [[low, len(band), 100 * band.mean()] for (low, _), band in zip(BANDS, bands, strict=True)]
    print_table("blastp's pairs", ["identity from", "pairs", "% in one group"], rows, 1)

    hits = np.array([[place[first], place[second]] for first, second in blastp_pairs(fasta, WEAK_EVALUE)])
    within = hits[group[hits[:, 0]] == group[hits[:, 1]]]
    unconfirmed = components(len(group), within[:, 0], within[:, 1]).max() - group.max()
    print(f"\n{group.max() + 1:,} groups, the largest of {np.bincount(group).max()} chains.")
    print(f"Links that blastp's hits within a group do not confirm: {unconfirmed}.")

    random = np.random.default_rng(0)
    decoys = [TAG + "".join(random.permutation(list(sequence))) for sequence in sequences.values()]
    with_decoys = grouped([*(TAG + sequence for sequence in sequences.values()), *decoys], threads=2)
    joined = np.sum(np.bincount(with_decoys)[with_decoys[len(sequences) :]] > 1)
    print(f"Of {len(decoys):,} shuffled copies, {joined} join any chain, with one tag on all chains.")

    works = [lambda: grouped(list(sequences.values()), threads=1), lambda: blastp_pairs(fasta, EVALUE)]
    ours, theirs = side_by_side(works, repeats=3)
    print_table("Seconds on one thread", ["ours", "blastp", "ratio"], [[ours, theirs, theirs / ours]], 1)


def growth(fastas: list[str]) -> None:
    """Each search runs in a process of its own, for its peak memory."""
    rows = []
    for fasta in fastas:
        for one_in in (10, 1):
            child = subprocess.Popen(
                [sys.executable, __file__, "timed", fasta, str(one_in)], stdout=subprocess.PIPE
            )
            figures = child.stdout.read().decode().split() if child.stdout else []
            rows.append([Path(fasta).name, *figures, os.wait4(child.pid, 0)[2].ru_maxrss >> 10])
    print_table(
        "On two threads", ["file", "chains", "residues", "groups", "largest", "seconds", "peak MB"], rows
    )


def timed(fasta: str, one_in: int) -> None:
    sequences = [str(record.seq) for record in SeqIO.parse(fasta, "fasta")]
    chosen = [sequences[place] for place in np.random.default_rng(0).permutation(len(sequences))[::one_in]]
    grouped(chosen[:20], threads=1)  # loads the compiled loops
    start = time.perf_counter()
    sizes = np.bincount(grouped(chosen, threads=2))
    print(len(chosen), sum(map(len, chosen)), len(sizes), sizes.max(), f"{time.perf_counter() - start:.1f}")


if __name__ == "__main__":
    study, *arguments = sys.argv[1:] or ["families"]
    if study == "families":
        families()
    elif study == "growth":
        growth(arguments)
    else:
        timed(arguments[0], int(arguments[1]))
