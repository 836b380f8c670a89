"""Build the demo from ProMod3's structure database, and on request a set as large as the first paper's.

promod3.py says where the database is. Only MMseqs2 chooses the demo's chains, so that
scripts/check_redundancy.py, which uses BLAST, is an independent check.
The large set also loses the chains for which that check finds a homologue.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from check_redundancy import redundant_chains
from common import show_progress
from promod3 import read_stretches

import ssp_encode
from ssp_encode.dataset.alphabet import ALPHABETICAL, reordered
from ssp_encode.dataset.assembly import assemble
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.profiles import DERIVED, frequencies, log_odds
from ssp_encode.dataset.record import Record
from ssp_encode.io.files import DEMO
from ssp_encode.io.label_letters import normalise_labels

DEMO_CHAINS = 1000
SHORTEST = 40
LONGEST = 500  # in the demo, which must stay under 4 MB
ORIGIN = Origin("promod3", "3.2.1")


def read_database(path: Path) -> Iterator[Record]:
    for name, blocks in read_stretches(path).items():
        sequence = blocks["residue"]
        if len(sequence) >= SHORTEST:
            percent = np.rint(reordered(blocks["profile"], ALPHABETICAL) / 100)
            scores = np.rint(log_odds(frequencies(percent, sequence)))
            yield Record(
                path,
                id=name,
                sequence=sequence.tobytes(),
                labels=blocks["state"].tobytes(),
                states=8,
                tracks={"pssm": scores.astype(np.int8), "freq": percent.astype(np.uint8)},
                origins={"pssm": replace(ORIGIN, log_odds=DERIVED), "freq": ORIGIN},
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument(
        "--paper-scale", type=Path, metavar="STORE", help="also write every non-redundant chain here"
    )
    options = parser.parse_args()
    show_progress()
    records = list(read_database(options.database))
    normalise_labels(records, None)
    # A quick search thins out near-copies, so that the sensitive one has few chains to compare.
    chains = ssp_encode.Dataset(*assemble(records))
    data = ssp_encode.split(chains, identity=0.4, coverage=0.8, sensitivity=2, cull=True)
    # Aligners differ by a few points of identity, so the cull leaves a margin below 25% over half a chain.
    data = ssp_encode.split(data, identity=0.2, coverage=0.3, sensitivity=7.5, cull=True)
    if options.paper_scale:
        large = data.select(np.delete(np.arange(len(data)), redundant_chains(data)))
        ssp_encode.save(large, options.paper_scale, force=True)
        print("paper scale:", large)
    short = np.flatnonzero(data.chains.lengths <= LONGEST)
    demo = data.select(np.sort(np.random.default_rng(0).choice(short, DEMO_CHAINS, replace=False)))
    ssp_encode.save(demo, DEMO, force=True)
    print("demo:", demo)


if __name__ == "__main__":
    main()
