"""Homology groups and homologues of a data set's chains, from the built-in search or from MMseqs2."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ssp_encode._util.arrays import Array, by_first_appearance, object_array
from ssp_encode._util.cache import JSON, Cache, digest, user_cache
from ssp_encode._util.messages import counted, inform, some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import group_numbers, joined_groups
from ssp_encode.dataset.history import Homologue
from ssp_encode.dataset.origin import BUILT_IN_SEARCH, Origin
from ssp_encode.errors import DataError

if TYPE_CHECKING:
    from ssp_encode.preparation.seed_search import SeedSearch

EVALUE = 1e-3
IDENTITY = 0.25
COVERAGE = 0.5
# Stores and cache keys hold it, so raise it whenever the built-in search's results change.
_SEARCH_VERSION = "2"


class HomologySearch(Protocol):
    """What makes two chains homologues, and the means to find them."""

    def origin(self) -> Origin: ...

    def groups(self, sequences: Sequence[str]) -> Array:
        """Number the connected sets of homologues among distinct sequences."""

    def closest(self, queries: Sequence[str], targets: Sequence[str]) -> dict[int, tuple[int, float]]:
        """Map each query that has a homologue to the closest target and its identity."""


@dataclass(frozen=True)
class BuiltInSearch:
    """The `HomologySearch` that is the same on every machine. Its results are kept in the user's cache."""

    identity: float = IDENTITY
    coverage: float = COVERAGE
    threads: int | None = None

    def origin(self) -> Origin:
        parameters = {"identity": self.identity, "coverage": self.coverage, "evalue": EVALUE}
        return Origin(BUILT_IN_SEARCH, _SEARCH_VERSION, parameters=parameters)

    def groups(self, sequences: Sequence[str]) -> Array:
        return np.array(self._cached(lambda search: search.groups(sequences).tolist(), sequences))

    def closest(self, queries: Sequence[str], targets: Sequence[str]) -> dict[int, tuple[int, float]]:
        found = self._cached(lambda search: list(search.closest(queries, targets).items()), queries, targets)
        return {query: (target, identity) for query, (target, identity) in found}

    def _cached(self, run: Callable[["SeedSearch"], Any], *sets: Sequence[str]) -> Any:
        cache = Cache(user_cache(), "homologues", JSON)
        key = digest(self.origin().to_dict(), sets)
        if (found := cache.get(key)) is None:
            from ssp_encode.preparation.seed_search import SeedSearch  # it loads numba

            inform(f"searching {counted(sum(map(len, sets)), 'sequence')} for homologues")
            found = run(SeedSearch(self.identity, self.coverage, EVALUE, self.threads))
            with suppress(OSError, DataError):  # a cache that cannot be written must stop no study
                cache.put(key, found)
        return found


def has_groups(data: Dataset) -> bool:
    """Tell whether one search has grouped all these chains. Groups from several sources may overlap."""
    return data.facts.groups is not None and bool((data.chains.group >= 0).all())


def with_groups(data: Dataset) -> Dataset:
    """Group the chains, unless a search has done so. Chains that shared a group before still do."""
    has_sequence = data.hashes != 0
    if has_groups(data) or not has_sequence.any():
        return data
    search = BuiltInSearch()
    found = np.full(len(data), -1)
    found[has_sequence] = searched_groups(data.select(has_sequence), search)
    group = joined_groups(group_numbers(data), group_numbers(data.with_chains(group=found)))
    return replace(data.with_chains(group=group), facts=replace(data.facts, groups=search.origin()))


def without_groups(data: Dataset) -> Dataset:
    """Forget any groups, so that only identical sequences stay together."""
    return replace(data.with_chains(group=np.full(len(data), -1)), facts=replace(data.facts, groups=None))


def searched_groups(data: Dataset, search: HomologySearch) -> Array:
    """Give each chain the number of its group."""
    sequences, places = distinct_sequences(data)
    return by_first_appearance(search.groups(sequences)[places])


def distinct_sequences(data: Dataset) -> tuple[list[str], Array]:
    """Return the distinct sequences, sorted so that the files' order is lost, and each chain's place."""
    if (bare := data.hashes == 0).any():
        raise DataError(
            f"homology needs sequences, and these chains have none: {some(data.chains.ids[bare])}"
        )
    distinct, places = np.unique(object_array(data.sequences()), return_inverse=True)
    return distinct.tolist(), places


def closest_homologues(data: Dataset, against: Dataset, search: HomologySearch) -> tuple[Homologue, ...]:
    """List each chain's closest homologue in the other set. Identical chains count however short they are."""
    queries, query_places = distinct_sequences(data)
    targets, target_places = distinct_sequences(against)
    target_ids = dict(sorted(zip(target_places.tolist(), against.ids, strict=True), reverse=True))
    places = {sequence: place for place, sequence in enumerate(targets)}
    closest = search.closest(queries, targets)
    closest |= {query: (places[text], 1.0) for query, text in enumerate(queries) if text in places}
    return tuple(
        Homologue(chain_id, target_ids[closest[query][0]], closest[query][1])
        for chain_id, query in zip(data.ids, query_places.tolist(), strict=True)
        if query in closest
    )
