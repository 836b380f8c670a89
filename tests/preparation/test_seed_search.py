"""The built-in homology search, against blastp's pairs and Biopython's alignments."""

import csv
from itertools import pairwise

import numpy as np
import pytest
from Bio import SeqIO
from Bio.Align import PairwiseAligner, substitution_matrices
from helpers import EXAMPLES, ORDER, mutant, plain

import ssp_encode
from ssp_encode.preparation import alignment
from ssp_encode.preparation.homology import BuiltInSearch, with_groups
from ssp_encode.preparation.seed_search import SeedSearch

SEARCH = SeedSearch(identity=0.25, coverage=0.5, evalue=1e-3, threads=2)


@pytest.fixture(scope="module")
def strangers(demo):
    return [chain.sequence for chain in demo.select(slice(200))]


def test_alignments_score_as_biopythons(small):
    aligner = PairwiseAligner(mode="local", open_gap_score=-12, extend_gap_score=-1)
    aligner.substitution_matrix = substitution_matrices.load("BLOSUM62")
    chains = list(small)[:12]
    for chain, other in pairwise(chains):
        changed = mutant(chain, len(chain.sequence) // 2, 0).sequence
        for second in (other.sequence, changed[:20] + changed[27:40] + "WWGG" + changed[40:]):
            codes = [
                np.array([ORDER.index(letter) for letter in text], np.uint8)
                for text in (chain.sequence, second)
            ]
            score, identities, columns = alignment.align(
                *codes, SEARCH._criteria.steps, -len(codes[0]), len(second)
            )
            best = aligner.align(chain.sequence, second)[0]
            assert score == best.score
            if second is not other.sequence:  # equally good alignments of relatives differ only a little
                assert identities == pytest.approx(best.counts().identities, rel=0.05)
                assert columns == pytest.approx(best.length, rel=0.1)


def test_blastps_pairs_share_a_group(benchmark):
    folder = benchmark / "proteins/families"
    sequences = {record.id: str(record.seq) for record in SeqIO.parse(folder / "chains.fasta", "fasta")}
    data = with_groups(ssp_encode.load(folder / "chains.fasta"))
    group = dict(zip(data.ids, data.chains.group, strict=True))
    with (folder / "blastp_pairs.tsv").open() as file:
        pairs = list(csv.DictReader(file, delimiter="\t"))
    for lowest, highest, share in ((40, 101, 0.97), (30, 40, 0.85)):
        band = [pair for pair in pairs if lowest <= float(pair["identity"]) < highest]
        assert np.mean([group[pair["first"]] == group[pair["second"]] for pair in band]) >= share
    assert len(set(group.values())) > 0.6 * len(sequences)


@pytest.mark.parametrize(
    "shared",
    [
        "MGSSHHHHHHSSGLVPRGSHMASMTGGQQMGRGS",
        "MHHHHHHSSGVDLGTENLYFQSM",
        "MDYKDHDGDYKDHDIDYKDDDDK",
        "Q" * 40,
        "GGGGS" * 8,
        "EEEDDEEKEEDEEEDKDEEEEDEEDDKEEE",
    ],
)
def test_tags_and_low_complexity_join_no_strangers(strangers, shared):
    short = [sequence[:30] for sequence in strangers[:100]]
    sequences = [shared + sequence for sequence in short + strangers[100:]]
    assert len(set(SEARCH.groups(sequences))) == 200


def test_mutants_of_peptides_and_repeats_are_found():
    peptides = [
        "SIINFEKLM",
        "SIINFEKLA",
        "AIINFEKLM",
        "GILGFVFTL",
        "GPP" * 20,
        "GPP" * 9 + "APP" + "GPP" * 10,
    ]
    assert SEARCH.groups(peptides).tolist() == [0, 0, 0, 1, 2, 2]
    assert SEARCH.closest(peptides[1::2], peptides[::2]) == {0: (0, 8 / 9), 2: (2, 59 / 60)}


def test_a_family_far_larger_than_the_neighbourhood_is_one_group(small, strangers):
    chain = max(small, key=lambda chain: len(chain.sequence))
    family = [mutant(chain, len(chain.sequence) // 4, seed).sequence[seed % 7 :] for seed in range(600)]
    others = [sequence for sequence in strangers if sequence != chain.sequence]
    groups = SEARCH.groups(family + others)
    assert set(groups[:600]) == {0} and len(set(groups)) == 1 + len(others)
    assert set(SEARCH.closest(family + others[:99], [chain.sequence, *others[99:]])) == set(range(600))


def test_groups_depend_on_neither_the_threads_nor_the_order(small):
    chains = [mutant(chain, len(chain.sequence) // 2, seed) for chain in small for seed in range(3)]
    sequences = sorted(chain.sequence for chain in chains)
    assert np.array_equal(SEARCH.groups(sequences), SeedSearch(0.25, 0.5, 1e-3, threads=1).groups(sequences))
    forward, backward = (
        with_groups(ssp_encode.Dataset.from_chains(order)) for order in (chains, chains[::-1])
    )
    assert np.array_equal(forward.chains.group, backward.chains.group[::-1])


def test_results_are_cached_and_a_cache_that_cannot_be_written_does_no_harm(
    strangers, monkeypatch, tmp_path, caplog
):
    caplog.set_level("INFO")
    first = BuiltInSearch().groups(strangers)
    assert np.array_equal(BuiltInSearch().groups(strangers), first) and caplog.text.count("searching") == 1
    BuiltInSearch(identity=0.9).groups(strangers)
    assert caplog.text.count("searching") == 2
    (tmp_path / "file").touch()
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "file" / "cache")
    assert np.array_equal(BuiltInSearch().groups(strangers), first)


def test_split_works_without_mmseqs_and_says_so(small, monkeypatch):
    monkeypatch.setenv("PATH", "")
    chains = plain(small)
    relatives = [mutant(chain, len(chain.sequence) // 3, 0) for chain in chains[:5]]
    data = ssp_encode.split(chains + relatives, against=EXAMPLES)
    assert data.info()["groups"] == 60 and data.facts.groups.program == "ssp_encode"
    found = ssp_encode.split(relatives, against=chains).info()["resembling"]
    assert [row["resembles"] for row in found] == small.ids[:5]
    assert [row["identity"] for row in found] == pytest.approx([2 / 3] * 5, abs=0.08)


@pytest.mark.parametrize("kind", ["jsonl", "csv", "npz"])
def test_exports_carry_the_groups_and_the_search_still_joins_them(small, kind):
    ssp_encode.export(small.with_chains(group=np.arange(60) // 2), "a", kind)
    assert ssp_encode.load("a").chains.group.tolist() == [place // 2 for place in range(60)]
    ssp_encode.export([mutant(small[small.ids[0]], 9, 0)], "b", kind)
    assert np.bincount(with_groups(ssp_encode.load("a", "b")).chains.group).max() == 3


def test_homologues_in_two_grouped_stores_are_joined(small):
    ssp_encode.save(small, "a.h5")
    ssp_encode.save(with_groups(ssp_encode.Dataset.from_chains([mutant(one, 9, 0) for one in small])), "b.h5")
    assert len(set(with_groups(ssp_encode.load("a.h5", "b.h5")).chains.group)) == 60
