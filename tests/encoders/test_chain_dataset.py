import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ORDER, random_chains
from torch.utils.data import DataLoader

import ssp_encode
from ssp_encode import Chain, DataError, Dataset, UsageError, train
from ssp_encode.encoders import ChainDataset, WindowEncoder


def batches(chains, **options):
    return list(DataLoader(chains, batch_size=7, collate_fn=chains.collate, **options))


def test_a_batch_is_padded_and_masked():
    chains = ChainDataset([Chain("a", "ARND", "H?EC"), Chain("b", "V", "E"), Chain("c", "GG")], "psoh")
    (batch,) = batches(chains)
    assert batch.ids == ["a", "b", "c"] and batch.lengths.tolist() == [4, 1, 2] and chains.classes == "HEC"
    assert batch.y.tolist() == [[0, -100, 1, 2], [1, -100, -100, -100], [-100] * 4]
    assert torch.equal(batch.mask, batch.y >= 0)
    assert batch.x[0].argmax(dim=1).tolist() == [0, 1, 2, 3] and batch.x[1, 0, ORDER.index("V")] == 1
    assert batch.x.sum() == 7


@pytest.mark.parametrize(
    ("spec", "window"), [("pssm:logistic", 1), ("pssm+psoh", 5), ("pssm@7+freq:pca=3@1", 1)]
)
def test_the_features_are_those_of_the_bulk_encoder(spec, window):
    data = random_chains(0)
    chains = ChainDataset(data, spec, window)
    rows = np.concatenate([chains[place].x for place in range(len(chains))])
    np.testing.assert_allclose(rows, WindowEncoder(spec, window).fit_transform(data), atol=1e-6)
    assert len(chains.feature_names) == rows.shape[1]


@pytest.mark.slow
@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.parametrize("in_a_file", [False, True])
@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_workers_give_the_same_batches(small_store, monkeypatch, start, in_a_file):
    if in_a_file:
        monkeypatch.setattr("ssp_encode._util.memory._MEMORY_BYTES", 0)
    chains = ChainDataset(small_store, lambda chain: chain.tracks["pssm"][:, :2], 3)
    workers = 2 if start == "fork" else 1  # each spawned one imports torch
    for alone, shared in zip(
        batches(chains), batches(chains, num_workers=workers, multiprocessing_context=start), strict=True
    ):
        assert alone.ids == shared.ids and torch.equal(alone.x, shared.x) and torch.equal(alone.y, shared.y)


def test_stages_learn_from_training_chains_only(small):
    data = small.with_chains(split=np.where(np.arange(len(small)) < 30, 3, 1).astype(np.uint8))
    training = ChainDataset(data.subset("train"), "pssm:pca=2")
    for fitted in (training, data):
        test = ChainDataset(data.subset("test"), "pssm:pca=2", fit_on=fitted)
        assert torch.allclose(test[0].x, ChainDataset(data.subset("train", "test"), "pssm:pca=2")[0].x)
    assert not torch.allclose(test[0].x, ChainDataset(small, "pssm:pca=2")[0].x, atol=1e-3)
    with pytest.raises(UsageError, match="give those as fit_on"):
        ChainDataset(data.subset("test"), "pssm:pca=2")


def test_other_targets():
    real = Dataset.from_chains([Chain("a", "MKV", target=[1.5, np.nan, -2])], "real")
    (batch,) = batches(ChainDataset(real, "psoh"))
    assert batch.y.tolist() == [[1.5, 0, -2]] and batch.mask.tolist() == [[True, False, True]]

    training, test = (
        Dataset.from_chains([Chain("a", "MKV", target=text)], "classes") for text in ("abc", "cbc")
    )
    assert ChainDataset(test, "psoh", fit_on=training)[0].y.tolist() == [2, 1, 2]
    with pytest.raises(DataError, match="which fit_on lacks"):
        ChainDataset(training, "psoh", fit_on=test)


def test_its_labels_score_as_perfect(small):
    chains = ChainDataset(small, "psoh")
    labels = {
        name: y[:length].clamp(min=0)
        for batch in batches(chains)
        for name, y, length in zip(batch.ids, batch.y, batch.lengths, strict=True)
    }
    assert ssp_encode.score(labels, small).to_dict()["q3"] == 1


def test_held_out_chains_stay_out_of_the_batches(small):
    data = small.with_chains(split=np.repeat([1, 2, 3], 20).astype(np.uint8))
    assert ChainDataset(data, "psoh").ids == small.ids[:20]
    assert ChainDataset(data.subset("train", "validation"), "psoh").ids == small.ids[:40]
    assert ChainDataset(data.select(slice(40, 60)), "psoh").ids == small.ids[40:]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's maps")
def test_the_scratch_file_is_unmapped_before_it_is_deleted(monkeypatch):
    """Windows deletes no file that is mapped."""
    monkeypatch.setattr("ssp_encode._util.memory._MEMORY_BYTES", 0)
    unlink = Path.unlink
    was_mapped = []

    def watched(path):
        was_mapped.append(str(path) in Path("/proc/self/maps").read_text())
        unlink(path)

    chains = ChainDataset({"a": "MKV"}, "psoh")
    monkeypatch.setattr(Path, "unlink", watched)
    del chains
    assert was_mapped == [False]


def test_standardising_is_that_of_the_built_in_models(small):
    data = small.with_chains(split=np.where(np.arange(len(small)) < 20, 3, 1).astype(np.uint8))
    network = train(data, "pssm+psoh", 3, epochs=1)._network
    training = ChainDataset(data, "pssm+psoh", 3, standardise=True)
    raw = ChainDataset(data.subset("test"), "pssm+psoh", 3)[0].x
    expected = (raw - network.mean.repeat(3)) / network.scale.repeat(3)
    for fitted in (training, data):
        test = ChainDataset(data.subset("test"), "pssm+psoh", 3, fit_on=fitted, standardise=True)
        torch.testing.assert_close(test[0].x, expected, atol=1e-4, rtol=1e-4)
    with pytest.raises(UsageError, match="give those as fit_on"):
        ChainDataset(data.subset("test"), "pssm", standardise=True)
    with pytest.raises(UsageError, match="standardise=True"):
        ChainDataset(data.subset("test"), "pssm+psoh", fit_on=training)
