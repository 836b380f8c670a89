"""`split`: homology groups, test sets and leak checks."""

from dataclasses import replace

import numpy as np

from ssp_encode._util.messages import inform, note
from ssp_encode._util.threads import thread_count
from ssp_encode._util.types import Array
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import components, hold_out
from ssp_encode.dataset.history import Resemblance
from ssp_encode.dataset.selection import count_and_name, marked, without
from ssp_encode.errors import DataError, UsageError
from ssp_encode.programs.mmseqs import HomologySearch
from ssp_encode.programs.running import Runner


def split(
    data: Dataset,
    *,
    identity: float = 0.25,
    coverage: float = 0.5,
    sensitivity: float = 6.0,
    cull: bool = False,
    test: float | None = None,
    against: Dataset | None = None,
    drop: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> Dataset:
    """Add homology groups, which folds and bootstraps then keep together.

    Two chains are homologues if they align with an E-value below 0.001, at this ``identity`` or more, over
    this ``coverage`` of either. A group is closed: no homologue that was found lies outside it.

    Parameters
    ----------
    data
        Chains that all have a sequence.
    identity
        The least share of identical residues in the alignment.
    coverage
        The least share of either chain that the alignment covers.
    sensitivity
        MMseqs2's ``-s``, from 1 (fast) to 7.5.
    cull
        Keep one chain per group, the one with the most scored residues.
    test
        Mark whole groups, about this share of the chains, as the test set.
    against
        Other chains. Those of ``data`` that have a homologue among them are listed under
        ``info()["resembling"]``.
    drop
        Leave those chains out.
    seed
        Seeds the choice of the test set.
    threads
        The number of cores to use; all by default.

    Returns
    -------
    Dataset
        The chains with their groups, and with their marks if ``test`` is given.

    Raises
    ------
    UsageError
        If a share or the sensitivity is out of its range.
    DataError
        If a chain has no sequence, or all chains are related so that none can be a test chain.
    ProgramError
        If ``mmseqs`` is missing or fails.

    References
    ----------
    Steinegger and Söding (2017), MMseqs2.

    Examples
    --------
    >>> import ssp_encode
    >>> data = ssp_encode.split(ssp_encode.load("demo"), test=0.2)  # doctest: +SKIP
    >>> len(data.subset("test"))  # doctest: +SKIP
    200
    """
    if not (0 < identity <= 1 and 0 <= coverage <= 1 and (test is None or 0 < test < 1)):
        raise UsageError("the identity, the coverage and the test share are fractions, such as 0.25")
    if not 1 <= sensitivity <= 7.5:
        raise UsageError(f"the sensitivity runs from 1 to 7.5, not {sensitivity}")
    if drop and against is None:
        raise UsageError("--drop needs --against")
    with Runner() as runner:
        search = HomologySearch(runner, identity, coverage, sensitivity, thread_count(threads))
        data = replace(data, facts=replace(data.facts, groups=search.origin()))
        if against is not None:
            data = _compared(data, against, search, drop=drop)
        data = _grouped(data, search)
    if cull:
        data = _culled(data)
    if test is not None:
        data = _with_test_set(data, test, seed)
    _note_leaks(data)
    return data


def _distinct(data: Dataset) -> tuple[list[str], Array]:
    """Return the distinct sequences, and each chain's place among them."""
    if (bare := data.hashes == 0).any():
        raise DataError(
            f"homology needs sequences, and these chains have none: {some(data.chains.ids[bare])}"
        )
    places: dict[str, int] = {}
    chain_places = [places.setdefault(chain.sequence or "", len(places)) for chain in data.each()]
    return list(places), np.array(chain_places)


def _compared(data: Dataset, against: Dataset, search: HomologySearch, *, drop: bool) -> Dataset:
    """Record each chain's closest homologue in the other set."""
    queries, query_places = _distinct(data)
    targets, target_places = _distinct(against)
    target_ids = dict(zip(target_places.tolist(), against.ids, strict=True))
    hits = search.hits(queries, targets)
    closest = {int(hits.queries[hit]): hit for hit in np.argsort(hits.identities, kind="stable")}
    resembling = []
    for chain_id, query in zip(data.ids, query_places.tolist(), strict=True):
        if query in closest:
            hit = closest[query]
            resembling.append(
                Resemblance(chain_id, target_ids[hits.targets[hit]], float(hits.identities[hit]))
            )
    data = replace(data, facts=replace(data.facts, resembling=tuple(resembling)))
    if drop:
        return without(data, np.isin(query_places, list(closest)), "with a homologue in the other set")
    return data


def _grouped(data: Dataset, search: HomologySearch) -> Dataset:
    sequences, places = _distinct(data)
    inform(f"searching {counted(len(sequences), 'sequence')} against each other")
    hits = search.hits(sequences, sequences)
    groups = components(len(sequences), hits.queries, hits.targets)[places]
    if (data.chains.group >= 0).any() and not np.array_equal(data.chains.group, groups):
        data = data.having_replaced("the homology groups")
    return data.with_chains(group=groups)


def _culled(data: Dataset) -> Dataset:
    """Keep each group's best chain: a test chain if it has one, then by scored residues, then by length."""
    scored_residues = data.counts(data.target()).sum(axis=1)
    best_first = np.lexsort((-data.chains.lengths, -scored_residues, ~marked(data, "test")))
    _, firsts = np.unique(data.chains.group[best_first], return_index=True)
    return data.select(np.sort(best_first[firsts]))


def _with_test_set(data: Dataset, share: float, seed: int) -> Dataset:
    _, groups = np.unique(data.chains.group, return_inverse=True)
    is_test = hold_out(groups, share, seed)
    was_test = marked(data, "test")
    if was_test.any() and not np.array_equal(was_test, is_test):
        data = data.having_replaced("the test set")
    marks = np.full(len(data), SPLITS.index("train"), np.uint8)
    marks[marked(data, "validation")] = SPLITS.index("validation")
    marks[is_test] = SPLITS.index("test")
    return data.with_chains(split=marks)


def _note_leaks(data: Dataset) -> None:
    is_test = marked(data, "test")
    groups = data.chains.group
    leaking = ~is_test & np.isin(groups, groups[is_test])
    if leaking.any():
        chains = count_and_name(data, leaking, "outside the test set")
        note(f"{chains} share a group with a test chain; --cull or --test mends that")
