"""Keeping training and test chains apart, and telling which test chains a fixed predictor has seen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted, note, some
from ssp_encode._util.types import Json, finite_or_none
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import Origin, homology_sentence
from ssp_encode.dataset.selection import count_and_name, has_any_labels, without
from ssp_encode.dataset.target import Target
from ssp_encode.errors import DataError
from ssp_encode.evaluation.measures import Measures
from ssp_encode.evaluation.wording import SCORE_NAMES, score_text
from ssp_encode.preparation.homology import BuiltInSearch, closest_homologues, with_groups, without_groups
from ssp_encode.preparation.prepare import NO_GROUPS_ADVICE, is_set_aside
from ssp_encode.report.blocks import Block

ONLY_IDENTICAL = "only identical chains were looked for in the training set, and not homologues"


@runtime_checkable
class TrainedModel(Protocol):
    """A model. It keeps only hashes of its training sequences, so no homologue can be found for it."""

    @property
    def training_hashes(self) -> Array: ...

    @property
    def target(self) -> Target: ...


@dataclass(frozen=True)
class OverlapOptions:
    """The user's choices on related chains."""

    groups: bool  # homologues are related, and not only identical sequences
    keep_overlap: bool

    def grouped(self, test: Dataset) -> Dataset:
        """Give test chains the groups that a bootstrap resamples."""
        return with_groups(test) if self.groups else without_groups(test)

    @property
    def advice(self) -> str:
        """What to do where every chain is related to one on the other side."""
        keep = "--keep-overlap goes on all the same"
        return f"{NO_GROUPS_ADVICE}, and {keep}" if self.groups else keep


@dataclass(frozen=True)
class OtherScores:
    """The scores on more chains, or on fewer, than the headline has."""

    chains: int
    residues: int
    overall: Mapping[str, float | None]

    @classmethod
    def of(cls, chains: Dataset, measures: Measures, sums: Array) -> "OtherScores":
        """Average the scores of these chains' sums, which have a row for each seed."""
        overall = {key: finite_or_none(values.mean()) for key, values in measures.overall(sums).items()}
        return cls(len(chains), int(chains.counts(measures.target).sum()), overall)

    def to_dict(self) -> Json:
        return {"chains": self.chains, "residues": self.residues, **self.overall}


@dataclass(frozen=True)
class Overlap:
    """The ids of the test chains that overlap the training set."""

    identical: tuple[str, ...]
    homologous: tuple[str, ...] | None  # beside the identical ones; None if none were looked for
    search: Origin | None = None
    without: OtherScores | None = None  # None unless a search has found some chains, and not all, to overlap
    dropped: tuple[str, ...] = ()  # the training chains that were left out, so that none would overlap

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

    def marks(self, chains: Dataset) -> Array:
        """Tell which chains overlap."""
        related = set(self.ids)
        return np.array([chain_id in related for chain_id in chains.ids], bool)

    def unrelated(self, test: Dataset) -> Array | None:
        """Tell which chains a search has shown not to overlap, if some do and some do not."""
        is_related = self.marks(test)
        return (
            ~is_related if self.homologous is not None and is_related.any() and not is_related.all() else None
        )

    def with_scores(self, test: Dataset, measures: Measures, sums: Array | None) -> "Overlap":
        """Add the scores on the chains that do not overlap, given their sums for each seed."""
        unrelated = self.unrelated(test)
        if unrelated is None or sums is None:
            return self
        return replace(self, without=OtherScores.of(test.select(unrelated), measures, sums))

    def score_without(self, key: str, whole: float | None) -> float | None:
        """Return a score on the chains that do not overlap, given that on all. It needs a search."""
        if self.without is not None:
            return self.without.overall[key]
        return None if self.ids or self.homologous is None else whole

    def to_dict(self) -> Json:
        return {
            "identical": list(self.identical),
            "homologous": None if self.homologous is None else list(self.homologous),
            "search": None if self.search is None else self.search.to_dict(),
            "without": None if self.without is None else self.without.to_dict(),
            "dropped": list(self.dropped),
        }

    def sentences(self, key: str) -> list[str]:
        """Declare an overlap that was kept, for a summary with the score that ``key`` names."""
        if not self.ids:
            return []
        chains = counted(len(self.ids), "chain")
        if self.without is None:
            return [f"The training set overlaps {chains}, so that score runs high."]
        score = score_text(key, self.without.overall[key])
        return [f"Without the {chains} that the training set overlaps, {SCORE_NAMES[key]} is {score}."]

    def methods(self) -> list[str]:
        related = "identical or homologous" if self.search else "identical"
        if self.dropped:
            outcome = f"Training chains that were {related} to a test chain were left out."
        elif self.ids:
            outcome = f"Some test chains were {related} to a training chain."
        else:
            outcome = f"No test chain was {related} to a training chain."
        return [outcome, homology_sentence(self.search) if self.search else "Homologues were not looked for."]


def find_overlap(
    chains: Dataset, others: Dataset | TrainedModel, options: OverlapOptions, *, by_groups: bool = False
) -> Overlap:
    """Find the chains that are related to one of the others.

    The built-in search decides. For two parts of one grouped data set, the groups may decide instead.
    """
    for side in (chains, others):
        if isinstance(side, Dataset) and (bare := side.hashes == 0).any():
            lacking = count_and_name(side, bare, "without a sequence")
            raise DataError(f"overlap cannot be found for {lacking}; add their sequences")
    hashes = others.hashes if isinstance(others, Dataset) else others.training_hashes
    is_identical = np.isin(chains.hashes, hashes)
    identical = tuple(chains.chains.ids[is_identical])
    if not (options.groups and isinstance(others, Dataset)):
        return Overlap(identical, None)
    if by_groups:
        is_homologous = np.isin(chains.chains.group, others.chains.group) & ~is_identical
        return Overlap(identical, tuple(chains.chains.ids[is_homologous]), chains.facts.groups)
    search = BuiltInSearch()
    rest = chains.select(~is_identical)
    found = closest_homologues(rest, others, search) if len(rest) and len(others) else ()
    return Overlap(identical, tuple(chain.id for chain in found), search.origin())


def kept_apart(
    data: Dataset,
    target: Target,
    tests: Mapping[str, Dataset],
    options: OverlapOptions,
    *,
    by_groups: bool = False,
    also: Iterable[Target] = (),
) -> tuple[Dataset, dict[str, Overlap]]:
    """Leave out the training chains that are related to a test chain, so that each test set stays whole.

    Return the rest of the data, and each test set's overlap with it: none, unless the user keeps it.
    """
    can_train = ~is_set_aside(data) & has_any_labels(data, target, *also) & (data.hashes != 0)
    training = data.select(can_train)
    if not len(training):
        return data, {}  # `prepare` will say what the chains lack
    overlaps = {}
    is_related = np.zeros(len(data), bool)
    for name, given in tests.items():
        test = given.select(given.hashes != 0)  # no predictor can read the others
        if options.keep_overlap:
            overlaps[name] = overlap_of_test(test, name, training, options, by_groups=by_groups)
        else:
            relatives = find_overlap(training, test, options, by_groups=by_groups)
            overlaps[name] = Overlap(
                (), () if relatives.search else None, relatives.search, dropped=relatives.ids
            )
            is_related |= relatives.marks(data)
    if is_related[can_train].all():
        raise DataError(f"every training chain is related to a chain of {some(tests)}; {options.advice}")
    return without(data, is_related, f"of the training set that have a relative in {some(tests)}"), overlaps


def overlap_of_test(
    test: Dataset,
    name: str,
    training: Dataset | TrainedModel,
    options: OverlapOptions,
    *,
    by_groups: bool = False,
) -> Overlap:
    """Find the test chains that a predictor has seen, and warn if the user has chosen to score them."""
    overlap = find_overlap(test, training, options, by_groups=by_groups)
    if overlap.ids and options.keep_overlap:
        chains = f"{counted(len(overlap.ids), 'chain')} of {name} ({some(overlap.ids, 3)})"
        note(f"the training set overlaps {chains}, so scores on them run high")
    return overlap


def unseen_chains(test: Dataset, overlaps: Iterable[Overlap], options: OverlapOptions) -> Array:
    """Tell which chains count for a headline. All predictors get the same, so that their tests are paired."""
    is_unseen = np.ones(len(test), bool)
    for overlap in () if options.keep_overlap else overlaps:
        is_unseen &= ~overlap.marks(test)
    if not is_unseen.any():
        raise DataError(
            f"every chain is related to a training chain, so none is left to score; {options.advice}"
        )
    return is_unseen


def note_trained_on(training_hashes: Array, chains: Dataset) -> None:
    """Warn of chains to be predicted whose sequences were trained on."""
    if (seen := np.isin(chains.hashes, training_hashes)).any():
        named = count_and_name(chains, seen, f"of {len(chains):,}")
        note(f"the training set has the sequence of {named}, so scores on them run high")


def overlap_block(
    rows: Sequence[tuple[Sequence[str], float | None, Overlap | None]], key: str, *header: str
) -> Block:
    """Tabulate overlaps. Each row has its names, and the score that ``key`` names on all chains."""
    known = [overlap for *_, overlap in rows if overlap]
    columns = ["dropped", "identical", "homologous", f"{SCORE_NAMES[key]} with them", "without"]
    remarks = []
    if any(overlap.dropped for overlap in known):
        remarks.append("The dropped chains were left out of the training.")
    else:
        columns.remove("dropped")
    if any(overlap.homologous is None for overlap in known):
        remarks.append("A dash means that no homologues were looked for, which takes the training sequences.")
    cells = [
        [*names, *_overlap_cells(overlap, key, score)[-len(columns) :]] for names, score, overlap in rows
    ]
    title = "Test chains that overlap the training set"
    return Block(title, [*header, *columns], cells, labels=len(header), footnote=" ".join(remarks))


def _overlap_cells(overlap: Overlap | None, key: str, whole: float | None) -> list[str]:
    if overlap is None:
        return ["-", "-", "-", score_text(key, whole), "-"]
    counts = [
        "-" if ids is None else f"{len(ids):,}"
        for ids in (overlap.dropped, overlap.identical, overlap.homologous)
    ]
    return [*counts, score_text(key, whole), score_text(key, overlap.score_without(key, whole))]
