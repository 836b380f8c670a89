"""Rebuild data/ and examples/ from the demo: a dozen chains as raw files, and two tables."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import show_progress

import ssp_encode
from ssp_encode._util.escaping import csv_text
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.dataset.target import secondary_structure
from ssp_encode.io.formats.fasta import fasta_header

FOLDER = Path(__file__).parents[1] / "data"
CHAINS = 12
TABLE_ROWS = 300


def write_chains(demo: ssp_encode.Dataset, database: Path) -> None:
    """Take the first chains of middling length that have both helices and strands, and hits."""
    counts = demo.counts(secondary_structure(3))
    lengths = demo.chains.lengths
    fitting = demo.select(np.flatnonzero((counts.min(axis=1) >= 20) & (lengths <= 170))[: 2 * CHAINS])
    fitting = fitting.with_chains(ids=np.array([name.replace(":", "_") for name in fitting.ids], object))
    with tempfile.TemporaryDirectory() as cache:
        found = ssp_encode.profile(fitting, database, cache=cache)
        depth = [np.count_nonzero(chain.tracks["freq"]) / len(chain.tracks["freq"]) for chain in found]
        chosen = found.select(np.sort(np.argsort(depth)[-CHAINS:]))
        ssp_encode.profile(chosen, database, cache=cache, pssm_folder=FOLDER / "pssm", force=True)
    chains = list(chosen.each(target=secondary_structure(8)))
    (FOLDER / "sequences.fasta").write_text("".join(f"{fasta_header(c.id)}{c.sequence}\n" for c in chains))
    (FOLDER / "labels.fasta").write_text("".join(f"{fasta_header(c.id)}{c.states}\n" for c in chains))


def write_table(demo: ssp_encode.Dataset) -> None:
    rows: list[list[object]] = [[*AMINO_ACIDS, "class"]]
    for chain in demo.select(slice(TABLE_ROWS)).each():
        sequence = chain.sequence or ""
        states = chain.states or ""
        helix, strand = (states.count(state) / len(states) for state in "HE")
        kind = "alpha" if strand < 0.1 <= helix else "beta" if helix < 0.15 <= strand else "mixed"
        rows.append(
            [*(round(100 * sequence.count(letter) / len(sequence), 1) for letter in AMINO_ACIDS), kind]
        )
    (FOLDER / "composition.csv").write_text(csv_text(rows))


def write_proteins(demo: ssp_encode.Dataset) -> None:
    """Give each protein a label for each residue, and one for the whole of it."""
    rows: list[list[object]] = [["id", "sequence", "turn", "helix"]]
    for chain in demo.select(slice(TABLE_ROWS)).each(target=secondary_structure(8)):
        states = chain.states or ""
        turns = "".join("1" if state == "T" else "0" for state in states)
        helix = sum(map(states.count, "HGI")) / len(states)
        rows.append([chain.id, chain.sequence, turns, round(helix, 3)])
    (FOLDER.parent / "examples/proteins.csv").write_text(csv_text(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="a BLAST database of Swiss-Prot")
    show_progress()
    demo = ssp_encode.load("demo")
    write_chains(demo, parser.parse_args().database)
    write_table(demo)
    write_proteins(demo)


if __name__ == "__main__":
    main()
