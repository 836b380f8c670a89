"""Searching for homologues with MMseqs2."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.types import Array
from ssp_encode.dataset.origin import Origin
from ssp_encode.programs.running import Runner

EVALUE = 1e-3
_SHORTEST_SEARCHABLE = 14  # residues; the search's spaced words do not fit in a shorter chain


@dataclass(frozen=True)
class Hits:
    """Pairs of homologues, as places among the queries and among the targets."""

    queries: Array
    targets: Array
    identities: Array


@dataclass(frozen=True)
class HomologySearch:
    """What makes two chains homologues, and the means to find them."""

    runner: Runner
    identity: float
    coverage: float
    sensitivity: float
    threads: int

    def origin(self) -> Origin:
        """Ask the program for its version, which also shows that it is installed."""
        parameters = {
            "identity": self.identity,
            "coverage": self.coverage,
            "sensitivity": self.sensitivity,
            "evalue": EVALUE,
        }
        return Origin("mmseqs", self.runner.run("mmseqs", "version"), parameters=parameters)

    def hits(self, queries: Sequence[str], targets: Sequence[str]) -> Hits:
        """Find every pair of homologues. Identical sequences are a pair however short they are."""
        places = {sequence: place for place, sequence in enumerate(targets)}
        found = [
            (query, places[sequence], 1.0) for query, sequence in enumerate(queries) if sequence in places
        ]
        for line in self._run(queries, targets):
            query, target, identical, length, *ends = map(int, line.split())
            query_start, query_end, target_start, target_end = ends
            query_covered = (query_end - query_start + 1) / len(queries[query])
            target_covered = (target_end - target_start + 1) / len(targets[target])
            if identical >= self.identity * length and max(query_covered, target_covered) >= self.coverage:
                found.append((query, target, identical / length))
        table = np.array(found).reshape(-1, 3)
        return Hits(table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), table[:, 2])

    def _run(self, queries: Sequence[str], targets: Sequence[str]) -> list[str]:
        with self.runner.folder() as folder:
            for name, sequences in (("queries", queries), ("targets", targets)):
                records = [
                    f">{place}\n{sequence}\n"
                    for place, sequence in enumerate(sequences)
                    if len(sequence) >= _SHORTEST_SEARCHABLE
                ]
                if not records:
                    return []
                (folder / name).write_text("".join(records), encoding="ascii")
            self.runner.run(
                "mmseqs", "easy-search", "queries", "targets", "hits", "work", "--dbtype", 1, "-a", 1,
                "-s", self.sensitivity, "-e", EVALUE, "--threads", self.threads, "--max-seq-len", 100_001,
                "--format-output", "query,target,nident,alnlen,qstart,qend,tstart,tend", "-v", 1,
                folder=folder,
            )  # fmt: skip
            return (folder / "hits").read_text(encoding="ascii").splitlines()
