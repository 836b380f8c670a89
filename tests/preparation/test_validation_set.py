"""`split --validation`, with the built-in search."""

import pytest
from helpers import mutant, plain

from ssp_encode import DataError, UsageError, load, save, split


@pytest.fixture(autouse=True)
def without_mmseqs(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.fixture(scope="module")
def pairs(small):
    return [mutant(chain, 3, seed) for chain in list(small)[:30] for seed in range(2)]


def sets(data):
    return {
        name: {chain.id.partition("~")[0] for chain in data.subset(name)}
        for name in ("train", "validation", "test")
    }


def test_three_sets_share_no_family(cli, pairs):
    families = sets(split(pairs, test=0.2, validation=0.1))
    assert {name: len(own) for name, own in families.items()} == {"train": 21, "validation": 3, "test": 6}
    assert len(set.union(*families.values())) == 30


def test_a_store_keeps_its_marks_and_is_filled_up(cli, pairs):
    first = split(pairs, test=0.2, validation=0.1)
    save(first, "a.h5")
    assert "kept the 6 validation chains" in cli("split", "a.h5", "--validation", 0.2, "-o", "b.h5").err
    before, after = sets(first), sets(load("b.h5"))
    assert after["test"] == before["test"] and before["validation"] < after["validation"]
    assert len(after["validation"]) == 6


def test_something_is_left_to_train_on(pairs):
    with pytest.raises(UsageError, match="no chain to train on"):
        split(pairs, test=0.5, validation=0.5)
    with pytest.raises(DataError, match="none can validate"):
        split(plain(pairs[:2], split="test") + pairs[2:4], validation=0.5)
