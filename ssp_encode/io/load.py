"""`load`: any mix of stores, files and folders as one data set. `as_dataset` also takes chains."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from ssp_encode._util.memory import collector_paused
from ssp_encode._util.messages import counted, note, some
from ssp_encode._util.types import PathLike, listed
from ssp_encode.dataset.assembly import assemble
from ssp_encode.dataset.chain import Chain
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.declaration import STRUCTURE_DECLARATION, ClassesArgument, Declaration, unused_labels
from ssp_encode.dataset.history import Facts, Skipped
from ssp_encode.dataset.inputs import records_of_chains, records_of_labels
from ssp_encode.dataset.record import ReadOptions, column_names, settle
from ssp_encode.dataset.target import REDUCTIONS, STRUCTURE_NAME, Target, check_reduction
from ssp_encode.errors import DataError, UsageError, check_choice, real_number
from ssp_encode.io.files import DEMO, find_files
from ssp_encode.io.formats.labels import check_order
from ssp_encode.io.formats.registry import ROLES
from ssp_encode.io.formats.tables.frames import is_frame
from ssp_encode.io.label_letters import normalise_labels
from ssp_encode.io.merging import Merger, drop_predictions, is_named_by, share_profiles
from ssp_encode.io.pairing import drop_profiles, pair
from ssp_encode.io.reading import Contents, read_files, read_frame
from ssp_encode.io.reporting import (
    affects_most_of_a_file,
    mark_differing_twins,
    note_odd_letters,
    note_warnings,
    report_damage,
    report_files,
    report_orphans,
)
from ssp_encode.io.targets import check_declared, defined_targets, derive, with_declared_target
from ssp_encode.io.tracks import TrackSource, add_track

if TYPE_CHECKING:
    from pandas import DataFrame

Data: TypeAlias = Dataset | PathLike | Chain | Iterable[PathLike | Chain] | Mapping[str, str]
_LONGEST_WORD = 20


def load(
    *data: "PathLike | Iterable[PathLike] | Mapping[str, str] | DataFrame",
    skip_bad: bool = False,
    reduction: str | None = None,
    subset: str | Sequence[str] = (),
    tracks: Mapping[str, TrackSource] | None = None,
    prefer: str | Sequence[str] = (),
    roles: Mapping[str, str] | None = None,
    s_means: str | None = None,
    chain: str | None = None,
    query: str | None = None,
    min_plddt: float | None = None,
    label_order: str | None = None,
    profiles: bool = True,
    target: str | None = None,
    unknown: str | float | Iterable[str | float] = (),
    classes: str | Mapping[str, str | Sequence[str]] | None = None,
    labels: Mapping[str, ArrayLike] | None = None,
    predictions_as_labels: bool = False,
    columns: Mapping[str, str | Sequence[str] | None] | None = None,
    per_protein: bool = False,
) -> Dataset:
    """Read stores, files and folders, and pair what they hold into chains.

    Parameters
    ----------
    *data
        Paths, lists of paths, ``"-"`` for standard input, and ``"demo"`` for the data that ships with the
        package. Each file is recognised by its content. Sequences may also be given by id, as a mapping or a
        ``pandas.Series``. A ``pandas.DataFrame`` is read as a table in a file is, and its index gives the
        ids unless a column does.
    skip_bad
        Leave damaged chains out. Otherwise one `DataError` counts them and lists the first ten.
    reduction
        The 8→3 rule: ``"HGI/EB"``, ``"HG/EB"``, ``"H/EB"`` or ``"H/E"``. By default it is the store's, or
        else the first.
    subset
        Keep the chains that the data marks ``"train"``, ``"validation"`` or ``"test"``; give one or several.
    tracks
        Further tracks by name: HDF5 embeddings, a folder of .npy files, a CSV table of amino-acid
        properties, a function from a `Chain` to a matrix, or a mapping from ids to matrices.
    prefer
        Folders or file patterns that win where two files give one chain's profile or labels.
    roles
        For file patterns, what FASTA-like files hold: ``"sequences"``, ``"labels"``, ``"mask"``,
        ``"alignment"``, ``"three-line"``, or ``"capitals"`` for sequences whose positive residues are so.
    s_means
        What S means in label files whose letters mislead: ``"strand"`` or ``"bend"``.
    chain
        The one chain to take from each structure or DSSP file.
    query
        The row of an alignment that is the query; by default the first.
    min_plddt
        Mask the residues of predicted structures whose pLDDT is lower: from 0 to 100, or from 0 to 1. By
        default it is 70 for a structure that is recognised as predicted, and 0 keeps all.
    label_order
        The states that the labels 0, 1, 2 ... stand for, such as ``"HEC"``.
    profiles
        With False, profile files are read only where no other file gives a chain's residues. A damaged one
        is then no obstacle.
    target
        What to work on in place of secondary structure. ``"binary"``, ``"classes"`` or ``"real"`` reads the
        files' labels as that kind, and ``"NAME=KIND"`` also names them. A name alone picks a target that a
        store holds, or ``"rsa"`` or ``"disorder"`` from files that tell them. A store with only one target
        needs none.
    unknown
        Symbols or numbers that mean "no label", beside ``-``, ``?`` and NaN.
    classes
        The symbols that each class is read from, like ``{"H": "Hh"}`` or ``"H=Hh,B=Bb"``. Others stay.
    labels
        Labels by id, as texts or as arrays with a value for each residue.
    predictions_as_labels
        Take a predictor's output for labels, where a chain has no observed ones. A store remembers it.
    columns
        The tables' columns by their roles, where they have unusual names: ``"id"``, ``"sequence"``,
        ``"position"``, ``"residue"``, ``"label"``, ``"sites"``, ``"start"``, ``"end"``, ``"prediction"``,
        ``"split"``, ``"mask"`` and ``"group"``. A role may have several names, or None for no column.
    per_protein
        The target has one label for each protein, and its classes may be words. A store remembers it.

    Returns
    -------
    Dataset
        The chains. Those of a single store stay on disk, and are read in batches.

    Raises
    ------
    UsageError
        If no data is given, or an option is not valid.
    DataError
        If nothing can be read, or a chain is damaged. The message names the file, the line and the cause.
    ProgramError
        If a structure needs ``mkdssp``, and that is missing.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.load("demo")
    <Dataset: 1,000 chains, 180,077 residues; tracks: pssm, freq>
    """
    frames = [item for item in data if is_frame(item)]
    by_id = [_by_id(item) for item in data if _has_ids(item)]
    paths = _paths([item for item in data if not (_has_ids(item) or is_frame(item))])
    if not (paths or by_id or frames):
        raise UsageError("no data was given; name files, folders, a store or `demo`")
    for role in (roles or {}).values():
        check_choice("role", role, ROLES)
    check_choice("meaning of S", s_means or "bend", ("strand", "bend"))
    rule = check_reduction(reduction) if reduction else None
    declared = _declared(target, unknown, classes, per_protein=per_protein)
    options = ReadOptions(
        chain=chain,
        query=query,
        min_plddt=_plddt(min_plddt),
        label_order=check_order(label_order),
        target=declared,
        columns=column_names(columns),
    )

    with collector_paused():
        found = find_files(paths)
        contents = read_files(found, options, roles or {}) if paths else Contents()
        for frame in frames:
            contents.records += read_frame(frame, options)
        for given in by_id:
            contents.records += records_of_chains(given, declared)
        contents.records += records_of_labels({} if labels is None else labels, declared)
        declared = settle(contents.records, declared)
        # The refusal of a target without labels names the columns again.
        will_be_refused = not (contents.stores or any(record.targets for record in contents.records))
        files = report_files(contents.records, options, quiet=declared.needs_labels and will_be_refused)
        if not declared.reads_labels:
            derive(contents.records, declared.name)
        is_new = any(record.targets and not record.definitions for record in contents.records)
        if len(contents.stores) == 1 and not contents.records:
            ((path, store),) = contents.stores.items()
            chains = store.loaded(store.tracks) if path == DEMO else store
        else:
            chains = _paired(
                contents,
                skip_bad,
                list(map(os.fspath, listed(prefer))),
                s_means,
                declared,
                profiles=profiles,
                predictions_as_labels=predictions_as_labels,
            )
    own_rule = rule or _stored_rule(contents)
    sources = [*paths, *(path for path in contents.stores if path != DEMO)]
    chains = replace(
        chains,
        reduction=own_rule or REDUCTIONS[0],
        has_own_rule=own_rule is not None,
        stores=tuple(path.resolve() for path in contents.stores),
        files=contents.files(),
        ignored=tuple(found.ignored),
        sources=tuple(dict.fromkeys(os.fspath(path) for path in sources)),
    )
    if predictions_as_labels and chains.facts.predicted:
        chains = replace(chains, facts=replace(chains.facts, predicted=(), predictions_as_labels=True))
    if chains.facts.predictions_as_labels:
        note("some labels are another program's predictions, so scores tell only how well they are imitated")
    if rule and (three_state_chains := int((chains.chains.states == 3).sum())):
        note(
            f"the rule {rule} cannot change the labels of {counted(three_state_chains, 'chain')}, "
            "which have three states already"
        )
    if declared.name != STRUCTURE_NAME and not declared.is_unused:
        chains = with_declared_target(chains, declared, is_new=is_new)
        if declared.reads_labels:
            check_declared(
                chains,
                contents.records,
                [file.advice for file in files if file.advice],
                per_protein=declared.per_protein,
            )
    elif target is None and len(chains.targets) == 1 and not chains.was_labelled(chains.target()).any():
        chains = replace(chains, default_target=next(iter(chains.targets)))
    if per_protein and not (chains.target().per_protein or declared.is_unused):
        raise UsageError("--per-protein needs --target binary, classes or real")
    if chains.default_target in chains.facts.predicted and not declared.is_unused:
        note("the data holds only a program's predictions, which no study takes for labels")
    if subset:
        chains = chains.subset(*listed(subset))
    contents.records.clear()  # the tracks may need their memory
    for name, source in (tracks or {}).items():
        chains = add_track(chains, name, source, skip_bad=skip_bad, may_be_pooled=declared.per_protein)
    return chains


def _paths(data: Iterable[PathLike | Iterable[PathLike]]) -> list[PathLike]:
    """Flatten paths and lists of paths."""
    paths = [path for item in data for path in listed(item)]
    if others := [path for path in paths if not isinstance(path, str | os.PathLike)]:
        raise UsageError(f"data is read from paths, and a {type(others[0]).__name__} is none")
    return paths


def _has_ids(item: object) -> bool:
    """Tell a mapping or a Series of sequences, without loading pandas. A Series may hold other data too."""
    is_series = hasattr(item, "items") and getattr(item, "ndim", None) == 1
    return isinstance(item, Mapping) or (
        is_series and not any(isinstance(one, Chain) or _is_path(one) for one in listed(item))
    )


def _by_id(sequences: Any) -> list[Chain]:
    return [Chain(name, sequence) for name, sequence in sequences.items()]


def _declared(
    target: str | Declaration | None, unknown: Any, classes: ClassesArgument, *, per_protein: bool
) -> Declaration:
    if isinstance(target, Declaration):
        return target
    if target is not None:
        return Declaration.parse(target, unknown, classes, per_protein=per_protein)
    if classes or [value for value in listed(unknown) if value is not None]:
        raise UsageError("--unknown and --classes need --target")
    return STRUCTURE_DECLARATION


def _plddt(least: float | None) -> float | None:
    if least is None:
        return None
    least = real_number("the least pLDDT", least)
    if not 0 <= least <= 100:
        raise UsageError(f"a pLDDT runs from 0 to 100, or from 0 to 1; not {least:g}")
    return round(100 * least, 6) if least <= 1 else least


def _stored_rule(contents: Contents) -> str | None:
    """Return the 8→3 rule that the stores and exports agree on, if any has one."""
    rules = {store.reduction for store in contents.stores.values()}
    rules.update(record.reduction for record in contents.records if record.reduction)
    if len(rules) > 1:
        raise DataError(
            f"the stores use different 8→3 rules ({some(sorted(rules))}); pick one with --reduction"
        )
    return rules.pop() if rules else None


def _paired(
    contents: Contents,
    skip_bad: bool,
    prefer: Sequence[str],
    s_means: str | None,
    declared: Declaration,
    *,
    profiles: bool,
    predictions_as_labels: bool,
) -> Dataset:
    """Make one data set of the files' records and the stores' chains."""
    normalise_labels(contents.records, "bend" if declared.is_unused else s_means)
    records = contents.stored_records() + contents.records
    for pattern in prefer:
        if not any(is_named_by(record, pattern) for record in records):
            note(f"the preferred pattern {pattern!r} matches no file")
    paired = pair(records)
    if not profiles:
        drop_profiles(paired.by_chain)
    merger = Merger(prefer, declared.name if declared.reads_labels else None)
    merged = [merger.merge(chain_records) for chain_records in paired.by_chain]
    chains = [chain for chain in merged if not chain.fault]
    damaged = [Skipped(chain.name, chain.fault) for chain in merged if chain.fault]
    is_widespread = bool(damaged) and affects_most_of_a_file(paired.by_chain)
    report_damage(damaged, skip_bad=skip_bad, nothing_left=not chains, is_widespread=is_widespread)
    report_orphans(paired.orphans, nothing_left=not chains)
    if predictions_as_labels:
        predicted = tuple(
            {name: None for chain in chains for name in chain.target_names if chain.predicts(name)}
        )
    else:
        predicted = drop_predictions(chains)
    share_profiles(chains)
    mark_differing_twins(chains)
    note_warnings(chains)
    stores = contents.stores.values()
    data = Dataset(*assemble(chains, defined_targets(contents.stored_targets(), declared)))
    note_odd_letters(data)
    facts = Facts(bridges_as_strand=any(chain.merged_bridges for chain in chains))
    for store in stores:
        facts |= store.facts
    facts = replace(facts, predicted=predicted)
    if len({chain.group[0] for chain in chains if chain.group}) > 1:
        facts = replace(facts, groups=None)  # no search has compared one file's chains with another's
    if len(stores) > 1 or any(record.split for record in contents.records):
        facts = replace(facts, test_seed=None)
    kept = set(data.ids)
    skipped_before = [chain for store in stores for chain in store.skipped if chain.id not in kept]
    skipped = dict.fromkeys([*skipped_before, *contents.omitted, *damaged, *paired.orphans])
    numbering = {chain.name: chain.numbering for chain in chains if chain.numbering}
    return replace(data, facts=facts, skipped=tuple(skipped), numbering=numbering)


def as_input(data: Data, predicted: Target) -> Dataset:
    """As `as_dataset`, for a model of this target. It has no use for labels, so they need no declaration."""
    return as_dataset(data, unused_labels(predicted))


def as_dataset(data: Data, target: Any = None) -> Dataset:
    """Load paths or a DataFrame, or build a data set from chains, from sequences, or from sequences by id."""
    if isinstance(data, Dataset):
        return data
    if is_frame(data):
        return load(data, target=target)
    if hasattr(data, "columns") or not isinstance(data, Iterable | os.PathLike | Chain):
        raise UsageError(
            f"a {type(data).__name__} is no data; give a Dataset, paths, a pandas DataFrame, chains, "
            "or sequences by id"
        )
    if _has_ids(data):
        return Dataset.from_chains(_by_id(data))
    if isinstance(data, str) and not _is_sequence_alone(data):
        return load(data, target=target)
    items: list[Any] = [data] if isinstance(data, str | os.PathLike | Chain) else list(data)
    if any(map(_is_path, items)):
        return load(items, target=target)
    return Dataset.from_chains(
        [
            item if isinstance(item, Chain) else Chain(str(number), item)
            for number, item in enumerate(items, 1)
        ]
    )


def _is_sequence_alone(text: str) -> bool:
    """A misspelt path such as "dta" could be a peptide, so only capitals or a long word count as one."""
    return text.isalpha() and (text.isupper() or len(text) > _LONGEST_WORD)


def _is_path(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    is_capitals = item.isalpha() and item.isupper()
    return item == "demo" or (not is_capitals and os.path.exists(item))  # noqa: PTH110  (it never raises)
