"""`search`, on tracks whose worth is known because they are made from the labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import with_leaks

import ssp_encode
from ssp_encode import DataError, UsageError, load, search
from ssp_encode.dataset.folds import assign_folds, group_numbers


def draws(chain, salt):
    return np.random.default_rng([salt, *chain.sequence.encode()]).standard_normal((len(chain.sequence), 1))


def is_in(chain, letter):
    return np.array([[state == letter] for state in chain.states], float)


def helix(chain):
    return is_in(chain, "H")


def strand(chain):
    return is_in(chain, "E")


def blurred(chain):
    """The best single track, and of no use beside the two sharp ones."""
    return np.hstack([helix(chain), strand(chain)]) + 0.25 * np.hstack([draws(chain, 1), draws(chain, 2)])


def noise(chain):
    return draws(chain, 0)


def test_parts_that_complete_each_other_are_joined_and_the_first_is_dropped(small):
    data = with_leaks(small, helix=helix, strand=strand, blurred=blurred)
    record = search(data, ["helix", "strand", "blurred", noise], [1]).to_dict()
    assert sorted(record["recommended"]["encoder"].split("+")) == ["helix@1", "strand@1"]
    changes = [step["change"] for step in record["steps"]]
    assert changes[0].startswith("add blurred")
    assert changes[-1].startswith("remove blurred")
    assert record["forecast"]["score"] == 1
    for before, after in zip(record["steps"], record["steps"][1:], strict=False):
        assert after["gain"]["score"] == pytest.approx(
            after["forecast"]["score"] - before["forecast"]["score"]
        )


def test_the_window_is_searched_unless_it_is_given(small):
    data = with_leaks(small, late=lambda chain: np.roll(np.hstack([helix(chain), strand(chain)]), 8, 0))
    assert search(data, "late").recommended.window >= 17
    assert search(data, "late:sqrt@13").recommended == ("late:sqrt@13", 13)


def test_the_final_forecast_is_from_chains_that_the_search_never_saw(small):
    """A track that lies on just those chains fools every step, and not the final forecast."""
    fold = assign_folds(group_numbers(small), small.counts(small.target()).sum(axis=1), 5, seed=0)
    unseen = set(small.chains.ids[fold == 0])

    def two_faced(chain):
        return np.hstack([is_in(chain, letter) for letter in ("ECH" if chain.id in unseen else "HEC")])

    record = search(with_leaks(small, two_faced=two_faced), "two_faced", [1]).to_dict()
    assert record["unseen"]["chains"] == len(unseen)
    assert (record["steps"][-1]["forecast"]["score"], record["forecast"]["score"]) == (1, 0)


def test_permuted_labels_carry_no_signal(small):
    data = small.loaded(small.tracks)
    labels = np.random.default_rng(0).permutation(data.read("labels"))
    found = search(replace(data, columns={**data.columns, "labels": labels}), windows=[1, 5])
    record = found.to_dict()
    assert (found.recommended, record["signal"], record["forecast"], record["steps"]) == (
        None,
        False,
        None,
        [],
    )
    assert found.summary.startswith("No setting carries signal")
    assert len(found.plot().axes[0].get_yticks()) == len(record["candidates"])
    assert "No setting" in found._repr_html_()


def test_the_command_ends_with_a_spec_that_trains(cli, small_store):
    files = ["--report", "a.html", "--plot", "a.png", "--csv", "a.csv"]
    outcome = cli("search", small_store, "--encoders", "pssm,psoh", "--windows", "1,5", "--json", *files)
    spec = outcome.json["recommended"]["encoder"]
    assert "step 1: add PSSM" in outcome.err
    assert spec in Path("a.html").read_text()
    assert spec in Path("a.csv").read_text()
    cli("train", small_store, "--encoder", spec, "--epochs", "1", "-o", "a.model")
    assert ssp_encode.load_model("a.model").record["encoder"] == spec

    again = search(load(small_store), ["psoh", "pssm"], [5, 1], threads=1)
    assert again.to_dict()["steps"] == outcome.json["steps"]


def test_by_default_every_track_is_tried(small):
    ssp_encode.save(with_leaks(small, blurred=blurred), "with_track.h5")
    assert "blurred" in search(load("with_track.h5"), windows=[1]).recommended.encoder


def test_refusals(small):
    with pytest.raises(DataError, match="too few chains"):
        search(small.select(slice(4)))
    with pytest.raises(UsageError, match="limit of 4,096 features"):
        search(small, "pssm:assorep=3@101")
