"""Homology groups, test sets and leak checks, through MMseqs2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ssp_encode._util.messages import inform, note
from ssp_encode._util.threads import thread_count
from ssp_encode._util.types import Array
from ssp_encode._util.wording import counted, some
from ssp_encode.dataset.chain import SPLITS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import components, hold_out
from ssp_encode.dataset.selection import marked, without
from ssp_encode.errors import DataError, UsageError
from ssp_encode.programs.running import Runner

_EVALUE = 1e-3
_SEARCHABLE = 14  # residues; the search's spaced words do not fit in a shorter chain


@dataclass(frozen=True)
class _Search:
    """What makes two chains homologues."""

    identity: float
    coverage: float
    sensitivity: float
    threads: int

    def hits(
        self, runner: Runner, queries: Sequence[str], targets: Sequence[str]
    ) -> tuple[Array, Array, Array]:
        """Return the query, the target and the identity of every pair of homologues."""
        places = {sequence: at for at, sequence in enumerate(targets)}
        found = [(at, places[sequence], 1.0) for at, sequence in enumerate(queries) if sequence in places]
        for line in self._run(runner, queries, targets):
            query, target, *counts = map(int, line.split())
            same, length, query_start, query_end, target_start, target_end = counts
            covered = max(
                (query_end - query_start + 1) / len(queries[query]),
                (target_end - target_start + 1) / len(targets[target]),
            )
            if same >= self.identity * length and covered >= self.coverage:
                found.append((query, target, same / length))
        table = np.array(found).reshape(-1, 3)
        return table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), table[:, 2]

    def _run(self, runner: Runner, queries: Sequence[str], targets: Sequence[str]) -> list[str]:
        with runner.folder() as folder:
            for name, sequences in (("queries", queries), ("targets", targets)):
                records = [f">{at}\n{s}\n" for at, s in enumerate(sequences) if len(s) >= _SEARCHABLE]
                if not records:
                    return []
                (folder / name).write_text("".join(records), encoding="ascii")
            runner.run(
                "mmseqs", "easy-search", "queries", "targets", "hits", "work", "--dbtype", 1, "-a", 1,
                "-s", self.sensitivity, "-e", _EVALUE, "--threads", self.threads, "--max-seq-len", 100_001,
                "--format-output", "query,target,nident,alnlen,qstart,qend,tstart,tend", "-v", 1,
                folder=folder,
            )  # fmt: skip
            return (folder / "hits").read_text(encoding="ascii").splitlines()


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
    """Return the data with homology groups, which folds and bootstraps then keep together.

    Two chains are homologues if they align with an E-value below 0.001, at this ``identity`` or more, over
    this ``coverage`` of either. A group is closed: no homologue that was found lies outside it.

    Parameters
    ----------
    sensitivity
        MMseqs2's ``-s``, from 1 (fast) to 7.5.
    cull
        Keep one chain a group, the one with the most scored residues.
    test
        Mark whole groups, about this share of the chains, as the test set.
    against, drop
        List under ``info()["resembling"]`` the chains that have a homologue in ``against``, and with ``drop``
        leave them out.
    """
    if not (0 < identity <= 1 and 0 <= coverage <= 1 and (test is None or 0 < test < 1)):
        raise UsageError("the identity, the coverage and the test share are fractions, such as 0.25")
    if not 1 <= sensitivity <= 7.5:
        raise UsageError(f"the sensitivity runs from 1 to 7.5, not {sensitivity}")
    if drop and against is None:
        raise UsageError("--drop needs --against")
    search = _Search(identity, coverage, sensitivity, thread_count(threads))
    with Runner() as runner:
        version = runner.run("mmseqs", "version")
        if against is not None:
            data = _compared(data, against, search, runner, drop=drop)
        sequences, owners = _distinct(data)
        inform(f"searching {counted(len(sequences), 'sequence')} against each other")
        groups = components(len(sequences), *search.hits(runner, sequences, sequences)[:2])[owners]
    replaced = list(data.replaced)
    if (data.chains.group >= 0).any() and not np.array_equal(data.chains.group, groups):
        replaced.append("the homology groups")
    parameters = {"identity": identity, "coverage": coverage, "sensitivity": sensitivity, "evalue": _EVALUE}
    facts = {**data.facts, "groups": {"program": "mmseqs", "version": version, "parameters": parameters}}
    data = data.with_chains(group=groups)
    if cull:
        order = np.lexsort((-data.chains.lengths, -data.class_counts(3).sum(axis=1), ~marked(data, "test")))
        data = data.select(np.sort(order[np.unique(groups[order], return_index=True)[1]]))
    if test is not None:
        chosen = hold_out(np.unique(data.chains.group, return_inverse=True)[1], test, seed)
        others = np.where(marked(data, "validation"), SPLITS.index("validation"), SPLITS.index("train"))
        if marked(data, "test").any() and not np.array_equal(marked(data, "test"), chosen):
            replaced.append("the test set")
        data = data.with_chains(split=np.where(chosen, SPLITS.index("test"), others).astype(np.uint8))
    _note_leaks(data)
    return replace(data, facts=facts, replaced=tuple(replaced))


def _distinct(data: Dataset) -> tuple[list[str], Array]:
    """Return the distinct sequences, and each chain's place among them."""
    if (bare := data.hashes == 0).any():
        raise DataError(
            f"homology needs sequences, and these chains have none: {some(data.chains.ids[bare])}"
        )
    places: dict[str, int] = {}
    owners = np.array([places.setdefault(chain.sequence or "", len(places)) for chain in data.each()])
    return list(places), owners


def _compared(data: Dataset, against: Dataset, search: _Search, runner: Runner, *, drop: bool) -> Dataset:
    (ours, owners), (theirs, their_owners) = _distinct(data), _distinct(against)
    names = dict(zip(their_owners.tolist(), against.ids, strict=True))
    hits = sorted(
        zip(*(column.tolist() for column in search.hits(runner, ours, theirs)), strict=True),
        key=lambda hit: hit[2],
    )
    closest = {query: {"resembles": names[target], "identity": share} for query, target, share in hits}
    resembling = [
        {"id": name, **closest[at]}
        for name, at in zip(data.ids, owners.tolist(), strict=True)
        if at in closest
    ]
    data = replace(data, facts={**data.facts, "resembling": resembling})
    return (
        without(data, np.isin(owners, list(closest)), "with a homologue in the other set") if drop else data
    )


def _note_leaks(data: Dataset) -> None:
    test, groups = marked(data, "test"), data.chains.group
    if (leaking := ~test & np.isin(groups, groups[test])).any():
        chains = (
            f"{counted(int(leaking.sum()), 'chain')} outside the test set "
            f"({some(data.chains.ids[leaking], 3)})"
        )
        note(f"{chains} share a group with a test chain; --cull or --test mends that")
