"""`split`: homology groups, test sets and leak checks."""

import shutil
from dataclasses import replace

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted, inform, note
from ssp_encode._util.threads import thread_count
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import NEVER, group_numbers, hold_out
from ssp_encode.dataset.selection import count_and_name, in_split, without
from ssp_encode.errors import DataError, UsageError, check_seed, real_number
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.io.programs import Runner
from ssp_encode.preparation.homology import (
    COVERAGE,
    IDENTITY,
    BuiltInSearch,
    HomologySearch,
    closest_homologues,
    searched_groups,
)
from ssp_encode.preparation.mmseqs import SENSITIVITY, Mmseqs


def split(
    data: Data,
    *,
    identity: float = IDENTITY,
    coverage: float = COVERAGE,
    sensitivity: float = SENSITIVITY,
    cull: bool = False,
    test: float | None = None,
    against: Data | None = None,
    drop: bool = False,
    seed: int = 0,
    threads: int | None = None,
    clear_marks: bool = False,
    validation: float | None = None,
) -> Dataset:
    """Add homology groups, which folds and bootstraps then keep together.

    Two chains are homologues if they align with an E-value below 0.001, at this ``identity`` or more, over
    this ``coverage`` of either. A group is closed: no homologue that was found lies outside it. MMseqs2
    searches where it is installed, and otherwise the built-in search does. The data records which.

    Parameters
    ----------
    data
        Chains that all have a sequence.
    identity
        The least share of identical residues in the alignment.
    coverage
        The least share of either chain that the alignment covers.
    sensitivity
        MMseqs2's ``-s``, from 1 (fast) to 7.5. The built-in search has no such setting.
    cull
        Keep one chain per group, the one with the most scored residues.
    test
        Mark whole groups, about this share of the chains, as the test set. Chains that are marked as test or
        validation stay so, and the former count towards the share.
    against
        Other chains. Those of ``data`` that have a homologue among them are listed under
        ``info()["resembling"]``.
    drop
        Leave those chains out.
    seed
        Seeds the choice of the test set and of the validation set.
    threads
        The number of cores to use; all by default.
    clear_marks
        Forget the data's own split first, so that ``test`` draws a new test set.
    validation
        Mark whole groups, about this share of the chains, as the validation set. It takes no group that has a
        test chain. Chains that are marked as validation count towards the share.

    Returns
    -------
    Dataset
        The chains with their groups, and with their split if ``test`` or ``validation`` is given.

    Raises
    ------
    UsageError
        If a share or the sensitivity is out of its range.
    DataError
        If a chain has no sequence, or all chains are related so that none can be a test chain.
    ProgramError
        If ``mmseqs`` fails.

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
    identity = real_number("the identity", identity)
    coverage = real_number("the coverage", coverage)
    sensitivity = real_number("the sensitivity", sensitivity)
    test = None if test is None else real_number("the test share", test)
    validation = None if validation is None else real_number("the validation share", validation)
    seed = check_seed(seed)
    shares = [share for share in (test, validation) if share is not None]
    if not (0 < identity <= 1 and 0 <= coverage <= 1 and all(0 < share < 1 for share in shares)):
        raise UsageError("the identity, the coverage and the shares of the sets are fractions, such as 0.25")
    if sum(shares) >= 1:
        raise UsageError("the test set and the validation set would leave no chain to train on")
    if not 1 <= sensitivity <= 7.5:
        raise UsageError(f"the sensitivity runs from 1 to 7.5, not {sensitivity}")
    if drop and against is None:
        raise UsageError("--drop needs --against")
    data = as_dataset(data)
    if clear_marks:
        data = data.with_chains(split=np.zeros_like(data.chains.split))
    with Runner() as runner:
        search: HomologySearch = BuiltInSearch(identity, coverage, threads)
        if shutil.which("mmseqs"):
            search = Mmseqs(runner, identity, coverage, sensitivity, thread_count(threads))
            inform(f"searching {counted(len(data), 'chain')} for homologues with MMseqs2")
        data = replace(data, facts=replace(data.facts, groups=search.origin()))
        if against is not None:
            data = _compared(data, as_dataset(against), search, drop=drop)
        data = data.with_chains(group=searched_groups(data, search))
    if cull:
        data = _culled(data)
    if test is not None:
        data = _with_test_set(data, test, seed)
    if validation is not None:
        data = _with_validation_set(data, validation, seed)
    _note_leaks(data)
    return data


def _compared(data: Dataset, against: Dataset, search: HomologySearch, *, drop: bool) -> Dataset:
    resembling = closest_homologues(data, against, search)
    data = replace(data, facts=replace(data.facts, resembling=resembling))
    if not drop:
        return data
    ids = {chain.id for chain in resembling}
    return without(data, np.array([name in ids for name in data.ids]), "with a homologue in the other set")


def _culled(data: Dataset) -> Dataset:
    """Keep each group's best chain: a test chain if it has one, then by scored residues, then by length."""
    scored_residues = data.counts(data.target()).sum(axis=1)
    sort_keys = (data.chains.ids.astype(str), -data.chains.lengths, -scored_residues, ~in_split(data, "test"))
    best_first = np.lexsort(sort_keys)
    _, firsts = np.unique(data.chains.group[best_first], return_index=True)
    return data.select(np.sort(best_first[firsts]))


def _with_test_set(data: Dataset, share: float, seed: int) -> Dataset:
    """Fill the test set up to its share with whole groups. Test and validation chains stay so."""
    group = group_numbers(data)

    def in_group_of(split: str) -> Array:
        return np.isin(group, group[in_split(data, split)])

    was_test = in_split(data, "test")
    is_validation = in_split(data, "validation")
    # Groups that are in no set are drawn first, and those with a validation chain never.
    priority = np.where(in_group_of("validation"), NEVER, in_group_of("train"))
    is_test = hold_out(group, share, seed, already=in_group_of("test"), priority=priority) & ~is_validation
    if was_test.any():
        note(
            f"kept the {counted(int(was_test.sum()), 'test chain')} that the data marks, and added "
            f"{int(np.sum(is_test & ~was_test)):,}; --clear-marks draws a new test set"
        )
    if (moved := is_test & in_split(data, "train")).any():
        note(f"moved {count_and_name(data, moved, 'marked as train')} to the test set")
    splits = np.full(len(data), SPLITS.index("train"), np.uint8)
    splits[is_validation] = SPLITS.index("validation")
    splits[is_test] = SPLITS.index("test")
    facts = replace(data.facts, test_seed=None if was_test.any() else seed)
    return replace(data, facts=facts).with_chains(split=splits)


def _with_validation_set(data: Dataset, share: float, seed: int) -> Dataset:
    """Fill the validation set up to its share with whole groups, of those that have no test chain."""
    group = group_numbers(data)
    is_test = in_split(data, "test")
    near_test = np.isin(group, group[is_test])
    was_validation = in_split(data, "validation")
    already = np.isin(group, group[was_validation]) & ~near_test
    if len(np.unique(group[~near_test])) < 2:
        raise DataError("too few chains: outside the test set all are related, so none can validate")
    drawn = hold_out(group, share, seed, already=already, priority=np.where(near_test, NEVER, 0))
    if was_validation.any():
        note(
            f"kept the {counted(int(was_validation.sum()), 'validation chain')} that the data marks, and "
            f"added {int(np.sum(drawn & ~was_validation)):,}; --clear-marks draws a new validation set"
        )
    splits = np.full(len(data), SPLITS.index("train"), np.uint8)
    splits[drawn | was_validation] = SPLITS.index("validation")
    splits[is_test] = SPLITS.index("test")
    return data.with_chains(split=splits)


def _note_leaks(data: Dataset) -> None:
    groups = data.chains.group
    is_test = in_split(data, "test")
    is_validation = in_split(data, "validation")
    leaking = ~is_test & np.isin(groups, groups[is_test])
    if leaking.any():
        chains = count_and_name(data, leaking, "outside the test set")
        note(f"{chains} share a group with a test chain, so training will leave them out")
    leaking = is_validation & np.isin(groups, groups[~is_test & ~is_validation])
    if leaking.any():
        chains = count_and_name(data, leaking, "of the validation set")
        note(f"{chains} share a group with a training chain, so they will not validate")
