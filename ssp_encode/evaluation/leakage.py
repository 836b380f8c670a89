"""Which test chains a predictor has seen in training, as they are or as homologues."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted, note, some
from ssp_encode._util.types import Json, finite_or_none
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import Origin, homology_clause
from ssp_encode.dataset.selection import count_and_name
from ssp_encode.evaluation.measures import Measures
from ssp_encode.evaluation.wording import SCORE_NAMES, score_text
from ssp_encode.preparation.homology import (
    BuiltInSearch,
    closest_homologues,
)
from ssp_encode.report.blocks import Block


@runtime_checkable
class HasTrainingHashes(Protocol):
    """A model. It keeps only hashes of its training sequences, so no homologue can be found for it."""

    @property
    def training_hashes(self) -> Array: ...


@dataclass(frozen=True)
class UnrelatedScores:
    """The scores on the test chains that do not overlap."""

    chains: int
    residues: int
    overall: Mapping[str, float | None]

    def to_dict(self) -> Json:
        return {"chains": self.chains, "residues": self.residues, **self.overall}


@dataclass(frozen=True)
class Overlap:
    """The ids of the test chains that overlap the training set."""

    identical: tuple[str, ...]
    homologous: tuple[str, ...] | None  # beside the identical ones; None if none were looked for
    search: Origin | None = None
    without: UnrelatedScores | None = None  # None if no chain overlaps, or every one does

    @property
    def ids(self) -> tuple[str, ...]:
        return self.identical + (self.homologous or ())

    def among(self, test: Dataset) -> "Overlap":
        """Forget the chains that are not scored."""
        return replace(
            self,
            identical=tuple(filter(test.__contains__, self.identical)),
            homologous=self.homologous and tuple(filter(test.__contains__, self.homologous)),
        )

    def unrelated(self, test: Dataset) -> Array | None:
        """Tell which chains do not overlap, if some do and some do not."""
        related = set(self.ids)
        is_unrelated = np.array([chain_id not in related for chain_id in test.ids])
        return is_unrelated if is_unrelated.any() and not is_unrelated.all() else None

    def with_scores(self, test: Dataset, measures: Measures, sums: Array | None) -> "Overlap":
        """Add the scores on the chains that do not overlap, given their sums for each seed."""
        unrelated = self.unrelated(test)
        if unrelated is None or sums is None:
            return self
        overall = {key: finite_or_none(values.mean()) for key, values in measures.overall(sums).items()}
        residues = int(test.counts(measures.target)[unrelated].sum())
        return replace(self, without=UnrelatedScores(int(unrelated.sum()), residues, overall))

    def score_without(self, key: str, whole: float | None) -> float | None:
        """Return a score on the chains that do not overlap, given that on all."""
        if not self.ids:
            return whole
        return None if self.without is None else self.without.overall[key]

    def to_dict(self) -> Json:
        return {
            "identical": list(self.identical),
            "homologous": None if self.homologous is None else list(self.homologous),
            "search": None if self.search is None else self.search.to_dict(),
            "without": None if self.without is None else self.without.to_dict(),
        }

    def sentences(self, key: str) -> list[str]:
        """Declare an overlap for a summary, with the score that ``key`` names."""
        if not self.ids:
            return []
        if self.without is None:
            return ["Every test chain overlaps the training set."]
        return [
            f"Without the {counted(len(self.ids), 'chain')} that the training set overlaps, "
            f"{SCORE_NAMES[key]} is {score_text(key, self.without.overall[key])}."
        ]

    def methods(self) -> str:
        identical = "A test chain overlapped the training set if a training chain had the same sequence"
        if self.search is None:
            return f"{identical}; homologues were not looked for."
        return f"{identical}, or if {homology_clause(self.search)}."


def find_overlap(test: Dataset, training: Dataset | HasTrainingHashes, name: str = "these chains") -> Overlap:
    """Find the identical chains, and the homologues if MMseqs2 is installed. Say what was found."""
    hashes = training.hashes if isinstance(training, Dataset) else training.training_hashes
    note_overlap(hashes[hashes != 0], test, name)
    is_identical = np.isin(test.hashes, hashes[hashes != 0])
    identical = tuple(test.chains.ids[is_identical])
    can_search = hashes.any() and test.hashes.any()
    if not (isinstance(training, Dataset) and can_search):
        return Overlap(identical, None)
    search = BuiltInSearch()
    others = test.select((test.hashes != 0) & ~is_identical)
    found = closest_homologues(others, training.select(hashes != 0), search) if len(others) else ()
    overlap = Overlap(identical, tuple(chain.id for chain in found), search.origin())
    if homologous := overlap.homologous:
        note(
            f"the training set has a homologue of {counted(len(homologous), 'chain')} among {name} "
            f"({some(homologous, 3)}), so scores on them run high"
        )
    return overlap


def overlap_within(test: Dataset, training: Dataset) -> Overlap:
    """As `find_overlap`, for two parts of one data set. Its homology groups spare the search."""
    if (test.chains.group < 0).any() or (training.chains.group < 0).any():
        return find_overlap(test, training, "the test chains")
    note_leaks(training, test, "test")
    is_identical = np.isin(test.hashes, training.hashes)
    is_related = np.isin(test.chains.group, training.chains.group) & ~is_identical
    return Overlap(
        tuple(test.chains.ids[is_identical]), tuple(test.chains.ids[is_related]), test.facts.groups
    )


def overlap_block(
    rows: Sequence[tuple[Sequence[str], float | None, Overlap]], key: str, *header: str
) -> Block:
    """Tabulate overlaps. Each row has its names, and the score that ``key`` names on all chains."""
    cells = [
        [
            *names,
            f"{len(overlap.identical):,}",
            "-" if overlap.homologous is None else f"{len(overlap.homologous):,}",
            score_text(key, score),
            score_text(key, overlap.score_without(key, score)),
        ]
        for names, score, overlap in rows
    ]
    is_partial = any(overlap.homologous is None for *_, overlap in rows)
    return Block(
        "Test chains that overlap the training set",
        [*header, "identical", "homologous", f"{SCORE_NAMES[key]} with them", "without"],
        cells,
        labels=len(header),
        footnote="Homologues are looked for only with the training sequences and MMseqs2." * is_partial,
    )


def note_overlap(training_hashes: Array, test: Dataset, name: str = "these chains") -> None:
    """Warn of test chains whose sequences were trained on."""
    seen = np.isin(test.hashes, training_hashes)
    if seen.any():
        chains = count_and_name(test, seen, f"of {len(test):,}")
        note(f"the training set overlaps {name}: it has the sequence of {chains}, so scores on them run high")


def note_leaks(training: Dataset, held_out: Dataset, name: str) -> None:
    """Warn of held-out chains that have a twin or a homologue among the same data's training chains."""
    note_overlap(training.hashes, held_out, f"the {name} chains")
    groups = held_out.chains.group
    related = (
        (groups >= 0) & np.isin(groups, training.chains.group) & ~np.isin(held_out.hashes, training.hashes)
    )
    if related.any():
        chains = count_and_name(held_out, related, f"of the {name} set")
        note(f"{chains} share a homology group with a training chain, so scores on them run high")
