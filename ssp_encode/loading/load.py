"""`load`: any mix of stores, files and folders as one data set."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ssp_encode._util.messages import note
from ssp_encode._util.types import PathLike
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.history import Facts, Skipped
from ssp_encode.dataset.target import check_reduction
from ssp_encode.errors import DataError, UsageError, check_choice
from ssp_encode.formats.record import ReadOptions
from ssp_encode.formats.registry import ROLES
from ssp_encode.loading.assembly import assemble
from ssp_encode.loading.collector import collector_paused
from ssp_encode.loading.files import DEMO, find_files
from ssp_encode.loading.label_letters import settle_labels
from ssp_encode.loading.merging import Merger
from ssp_encode.loading.pairing import pair
from ssp_encode.loading.reading import Contents, read_files
from ssp_encode.loading.reporting import note_odd_letters, note_warnings, settle_damage, settle_orphans
from ssp_encode.loading.tracks import TrackSource, add_track


def load(
    *data: PathLike | Iterable[PathLike],
    skip_bad: bool = False,
    reduction: str | None = None,
    subset: str | Sequence[str] = (),
    tracks: Mapping[str, TrackSource] | None = None,
    prefer: str | Sequence[str] = (),
    roles: Mapping[str, str] | None = None,
    s_means: str | None = None,
    chain: str | None = None,
    query: str | None = None,
) -> Dataset:
    """Read stores, files, folders and ``"demo"``, and pair what they hold into chains.

    Parameters
    ----------
    skip_bad
        Leave damaged chains out. Otherwise they are all listed in one `DataError`.
    reduction : "HGI/EB", "HG/EB", "H/EB" or "H/E"
        The 8→3 rule; by default the store's, or else the first.
    subset : "train", "validation" or "test", or several
        Keep the chains that the data marks so.
    tracks
        Further tracks by name: HDF5 embeddings, a folder of .npy files, a CSV table of amino-acid
        properties, or a function from a `Chain` to a matrix.
    prefer
        Folders or file patterns that win where two files give one chain's profile or labels.
    roles
        For file patterns, what FASTA-like files hold: "sequences", "labels", "mask", "alignment" or
        "three-line".
    s_means : "strand" or "bend"
        What S means in label files, if their letters mislead.
    chain
        The one chain to take from each structure or DSSP file.
    query
        The row of an alignment that is the query; by default the first.

    Examples
    --------
    >>> sorted(load("demo").tracks)
    ['freq', 'pssm']
    """
    paths = listed_paths(*data)
    for role in (roles or {}).values():
        check_choice("role", role, ROLES)
    check_choice("meaning of S", s_means or "bend", ("strand", "bend"))
    rule = reduction and check_reduction(reduction)

    with collector_paused():
        found = find_files(paths)
        contents = read_files(found, ReadOptions(chain=chain, query=query), roles or {})
        stores = list(contents.stores.values())
        if len(stores) == 1 and not contents.records:
            result = stores[0].loaded(stores[0].tracks) if DEMO in contents.stores else stores[0]
        else:
            result = _paired(contents, skip_bad, _listed(prefer), s_means)
    rules = list(dict.fromkeys(store.reduction for store in stores))
    if not rule and len(rules) > 1:
        raise DataError(f"the stores use different 8→3 rules ({some(rules)}); pick one with --reduction")
    result = replace(
        result,
        reduction=rule or (rules or [result.reduction])[0],
        ignored=tuple(found.ignored),
        sources=tuple(dict.fromkeys(os.fspath(path) for path in [*paths, *contents.stores.keys() - {DEMO}])),
    )
    if rule and (three := int((result.chains.states == 3).sum())):
        note(
            f"the rule {rule} cannot change the labels of {counted(three, 'chain')}, "
            "which have three states already"
        )
    if subset:
        result = result.subset(*_listed(subset))
    for name, source in (tracks or {}).items():
        result = add_track(result, name, source, skip_bad=skip_bad)
    return result


def listed_paths(*data: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Flatten paths and lists of paths."""
    paths = [path for item in data for path in ([item] if isinstance(item, str | os.PathLike) else item)]
    if not paths:
        raise UsageError("no data was given; name files, folders, a store or `demo`")
    return paths


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _paired(contents: Contents, skip_bad: bool, prefer: Sequence[str], s_means: str | None) -> Dataset:
    """Make one data set of the files' records and the stores' chains."""
    settle_labels(contents.records, s_means)
    paired = pair(contents.stored_records() + contents.records)
    merger = Merger(prefer)
    merged = [merger.merge(pile) for pile in paired.piles]
    chains = [chain for chain in merged if not chain.fault]
    damaged = [Skipped(chain.name, chain.fault) for chain in merged if chain.fault]
    settle_damage(damaged, skip_bad=skip_bad, nothing_left=not chains)
    settle_orphans(paired.orphans, nothing_left=not chains)
    for chain in chains:
        if chain.predicted:
            chain.warnings += ("with predictions in place of observed labels",)
    note_warnings(chains)
    data = assemble(chains)
    note_odd_letters(data)

    stores = contents.stores.values()
    if sum(store.facts.groups is not None for store in stores) > 1:
        note("each store has homology groups of its own; run `split` again to find homologues across them")
    facts = Facts(bridges_as_strand=any(chain.merged_bridges for chain in chains))
    for store in stores:
        facts |= store.facts
    kept = set(data.ids)
    skipped_before = [chain for store in stores for chain in store.skipped if chain.id not in kept]
    skipped = dict.fromkeys([*skipped_before, *damaged, *paired.orphans])
    return replace(data, facts=facts, skipped=tuple(skipped), replaced=tuple(sorted(merger.replaced)))
