"""`split` through the real mmseqs, and the demo that it made."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import EXAMPLES, ORDER, ROOT, fasta, need, write

from ssp_encode import load, split


@pytest.fixture
def families():
    """Three relatives, about 55% identical to each other, of each unrelated example; and two short twins."""
    need("mmseqs")
    random = np.random.default_rng(0)
    records = {
        f"{chain.id}|{copy}": "".join(
            a if random.random() < 0.75 else random.choice(list(ORDER)) for a in chain.sequence
        )
        for chain in load(EXAMPLES / "sequences.fasta")
        for copy in range(3)
    }
    return write("my families.fasta", fasta({**records, "short|0": "MKVW", "short|1": "MKVW"}))


def test_groups_are_the_families_and_a_test_set_takes_whole_ones(cli, families):
    cli("split", families, "--test", 0.25, "-o", "a.h5")
    data = load("a.h5")
    family = [name.partition("|")[0] for name in data.ids]
    assert (
        len(set(zip(family, data.chains.group, data.chains.split, strict=True)))
        == data.info()["groups"]
        == 13
    )
    assert 8 <= data.info()["splits"]["test"] <= 10
    assert "would drop 25 chains" in cli("split", "a.h5", "--cull", "-o", "a.h5", status=1).err


@pytest.mark.slow
def test_cull_and_identity(families):
    assert len({name.partition("|")[0] for name in split(load(families), cull=True).ids}) == 13
    assert split(load(families), identity=0.9).info()["groups"] == 37


def test_against_reports_and_drops(cli, families):
    first = next(iter(load(EXAMPLES)))
    write("test.fasta", fasta({"target": first.sequence}))
    info = cli("split", families, "--against", "test.fasta", "--drop", "--json").json
    assert [(row["id"], row["resembles"]) for row in info["resembling"]] == [
        (f"{first.id}|{n}", "target") for n in range(3)
    ]
    assert info["chains"] == 35 and all(0.6 < row["identity"] < 0.9 for row in info["resembling"])


def test_identity_is_a_fraction(cli):
    assert "fractions" in cli("split", EXAMPLES, "--identity", 25, status=2).err


@pytest.mark.slow
def test_the_demo_is_small_and_blastp_finds_it_non_redundant(demo):
    need("blastp", "makeblastdb")
    assert (ROOT / "ssp_encode/demo/demo.h5").stat().st_size <= 4_000_000 and demo.info()[
        "eight_state_chains"
    ] == 1000
    said = subprocess.run(
        [sys.executable, ROOT / "scripts/check_redundancy.py"], check=True, capture_output=True, text=True
    )
    assert int(said.stdout.split()[0]) < 20


def test_the_examples_are_demo_chains(demo):
    for chain in load(EXAMPLES):
        original = demo[chain.id.replace("_", ":")]
        assert (chain.sequence, chain.states, set(chain.tracks)) == (
            original.sequence,
            original.states,
            {"pssm", "freq"},
        )


def mutated(random, sequence, changes):
    letters = list(sequence)
    for place in random.choice(len(letters), changes, replace=False):
        letters[place] = random.choice([letter for letter in ORDER if letter != letters[place]])
    return "".join(letters)


@pytest.mark.slow
def test_a_family_beyond_the_cap_of_mmseqs_is_one_group():
    need("mmseqs")
    random = np.random.default_rng(0)
    parent = next(iter(load(EXAMPLES))).sequence[10:50]
    parents = (parent, mutated(random, parent, 12))
    assert split([mutated(random, one, 2) for one in parents for _ in range(310)]).info()["groups"] == 1


@pytest.mark.slow
def test_a_homologue_behind_a_common_domain_is_found():
    need("mmseqs")
    random = np.random.default_rng(0)
    chain = "".join(random.choice(list(ORDER), 140))
    distant = mutated(random, chain, 56)
    others = {f"d{n}": "".join(random.choice(list(ORDER), 120)) + chain[:55] for n in range(400)}
    others["homologue"] = f"{distant[:45]}GS{distant[45:90]}GG{distant[90:]}"
    (found,) = split({"chain": chain}, against=others).info()["resembling"]
    assert found["resembles"] == "homologue"
