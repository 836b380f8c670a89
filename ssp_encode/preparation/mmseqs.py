"""Searching for homologues with MMseqs2.

MMseqs2 aligns a query with its 300 likeliest targets only. A query with many hits is called crowded here: it
may have homologues beyond those, so it is searched again.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.folds import components
from ssp_encode.dataset.origin import Origin
from ssp_encode.io.programs import Runner
from ssp_encode.preparation.homology import EVALUE

SENSITIVITY = 6.0
_SHORTEST_SEARCHABLE = 14  # residues; the search's spaced words do not fit in a shorter chain
_USUAL_CAP = 300
_CROWDED = _USUAL_CAP // 2  # chance matches take up places too
_FIELDS = ("query", "target", "nident", "alnlen", "qstart", "qend", "tstart", "tend")


@dataclass(frozen=True)
class Hits:
    """Pairs of homologues, as places among the queries and among the targets."""

    queries: Array
    targets: Array
    identities: Array
    crowded: Array  # the places of the queries that may have further homologues


@dataclass(frozen=True)
class Mmseqs:
    """The `HomologySearch` that `split` prefers, as it is the more sensitive."""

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

    def closest(self, queries: Sequence[str], targets: Sequence[str]) -> dict[int, tuple[int, float]]:
        """Map each query that has a homologue to the closest target and its identity.

        Among equals, the first target wins.
        """
        every_target = np.arange(len(targets))
        first = self._search(queries, np.arange(len(queries)), targets, every_target, _USUAL_CAP)
        second = self._search(queries, first.crowded, targets, every_target, len(targets))
        pairs = [
            pair
            for hits in (first, second)
            for pair in zip(
                hits.queries.tolist(), hits.targets.tolist(), hits.identities.tolist(), strict=True
            )
        ]
        best_last = sorted(pairs, key=lambda pair: (pair[2], -pair[1]))
        return {query: (target, identity) for query, target, identity in best_last}

    def groups(self, sequences: Sequence[str]) -> Array:
        """Number the connected sets of homologues among distinct sequences.

        Only crowded sequences can have missed each other, and only those of different groups matter. So a
        family is never searched against itself without the cap, which would cost the square of its size.
        """
        everything = np.arange(len(sequences))
        first = self._search(sequences, everything, sequences, everything, _USUAL_CAP)
        group = components(len(sequences), first.queries, first.targets)
        for cap in (_USUAL_CAP, len(sequences)):  # the cheap search joins most of what belongs together
            _, number = np.unique(group[first.crowded], return_inverse=True)
            # Any two groups differ in some bit of their numbers, and so meet in one of these searches.
            for bit in range(int(number.max(initial=0)).bit_length()):
                side = (number >> bit) & 1 == 1
                hits = self._search(sequences, first.crowded[side], sequences, first.crowded[~side], cap)
                group = components(group.max() + 1, group[hits.queries], group[hits.targets])[group]
        return group

    def _search(
        self, queries: Sequence[str], asked: Array, targets: Sequence[str], offered: Array, cap: int
    ) -> Hits:
        """Search with the queries at the places ``asked`` among the targets at the places ``offered``."""
        query_lengths = np.array([len(sequence) for sequence in queries])
        target_lengths = np.array([len(sequence) for sequence in targets])
        # An E-value grows with the targets' size, and must mean the same for a part of them.
        evalue = EVALUE * target_lengths[offered].sum() / target_lengths.sum()
        rows = self._run(_fasta(queries, asked), _fasta(targets, offered), evalue, cap)
        query, target, identical, length, query_start, query_end, target_start, target_end = rows.T
        covered = np.maximum(
            (query_end - query_start + 1) / query_lengths[query],
            (target_end - target_start + 1) / target_lengths[target],
        )
        kept = (identical >= self.identity * length) & (covered >= self.coverage)
        crowded = np.flatnonzero(np.bincount(query) >= _CROWDED)
        return Hits(query[kept], target[kept], identical[kept] / length[kept], crowded)

    def _run(self, queries: str, targets: str, evalue: float, cap: int) -> Array:
        """Return a row of _FIELDS for each alignment."""
        found = b""
        if queries and targets:
            with self.runner.folder() as folder:
                (folder / "queries").write_text(queries, encoding="ascii")
                (folder / "targets").write_text(targets, encoding="ascii")
                self.runner.run(
                    "mmseqs", "easy-search", "queries", "targets", "hits", "work", "--dbtype", 1, "-a", 1,
                    "-s", self.sensitivity, "-e", evalue, "--max-seqs", cap, "--threads", self.threads,
                    "--max-seq-len", 100_001, "--format-output", ",".join(_FIELDS), "-v", 1,
                    folder=folder,
                )  # fmt: skip
                found = (folder / "hits").read_bytes()
        if not found:
            return np.empty((0, len(_FIELDS)), np.int32)
        return np.loadtxt(io.BytesIO(found), np.int32, ndmin=2)


def _fasta(sequences: Sequence[str], places: Array) -> str:
    searchable = [place for place in places.tolist() if len(sequences[place]) >= _SHORTEST_SEARCHABLE]
    return "".join(f">{place}\n{sequences[place]}\n" for place in searchable)
