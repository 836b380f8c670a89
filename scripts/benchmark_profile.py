"""Time `profile` with two jobs against a serial shell loop over psiblast, with the same options."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import print_table, seconds

import ssp_encode

LOOP = """for query in *.fasta; do
    psiblast -query "$query" -db "$1" -num_iterations 3 -inclusion_ethresh 0.001 -comp_based_stats 1 \\
        -save_pssm_after_last_round -outfmt "6 evalue" -out hits -out_ascii_pssm "$query.pssm" || exit
done"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="a BLAST database")
    parser.add_argument("--queries", type=int, default=16, help="the number of demo chains to search with")
    options = parser.parse_args()
    database = str(options.database.absolute())
    with tempfile.TemporaryDirectory() as folder:
        names = [f"{number}.fasta" for number in range(options.queries)]
        for name, chain in zip(names, ssp_encode.load("demo").each(), strict=False):
            Path(folder, name).write_text(f">{chain.id}\n{chain.sequence}\n")
        ours = [
            sys.executable,
            "-m",
            "ssp_encode",
            "profile",
            *names,
            "--db",
            database,
            "-j",
            "2",
            "-o",
            "a.h5",
        ]
        parallel, serial = (
            seconds(partial(subprocess.run, command, cwd=folder, check=True, capture_output=True))
            for command in (ours, ["sh", "-c", LOOP, "loop", database])
        )
    print_table(
        f"Seconds for {len(names)} queries",
        ["loop", "profile", "ratio"],
        [[serial, parallel, serial / parallel]],
        2,
    )


if __name__ == "__main__":
    main()
