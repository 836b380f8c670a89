"""A real Dask cluster of two worker processes, on this machine's loopback."""

import os
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import wait_until

from ssp_encode import ProgramError, benchmark, load, rank, save, search, validate

pytestmark = pytest.mark.slow

OPTIONS = {
    "host": "127.0.0.1",
    "threads_per_worker": 1,
    "dashboard_address": "127.0.0.1:0",
    "silence_logs": 50,
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    before = Path.cwd()
    os.chdir(tmp_path_factory.mktemp("workers"))
    with LocalCluster(n_workers=2, **OPTIONS) as cluster, Client(cluster, set_as_default=False) as client:
        os.chdir(before)
        yield client


def assert_same(one, other):
    """The intervals of held-out scores come from residuals in single precision."""
    ours, theirs = one.to_frame(), other.to_frame()
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-7, rtol=0)
    exact = [column for column in ours if not column.startswith("heldout_interval")]
    pd.testing.assert_frame_equal(ours[exact], theirs[exact], atol=1e-9, rtol=0)


def test_a_store_and_data_in_memory(client, small, small_store, monkeypatch):
    monkeypatch.setattr("ssp_encode.dataset.dataset._BATCH_RESIDUES", 1000)
    local = rank(small, ["scma", "pssm:pca=5"], [1, 5])
    for data in (load(small_store), small):
        assert_same(rank(data, ["scma", "pssm:pca=5"], [1, 5], scheduler=client.scheduler.address), local)


def test_validate(client, small_store):
    options = {"encoders": "pssm", "windows": [1, 3], "folds": 2, "epochs": 1}
    assert_same(
        validate(load(small_store), scheduler=client.scheduler.address, **options),
        validate(load(small_store), **options),
    )


def test_benchmark(client, demo, small_store):
    arguments = (load(small_store), {"others": demo.select(slice(60, 90))}, ["pssm:pca=3", "kidera"], [3])
    assert_same(
        benchmark(*arguments, epochs=1, seeds=2, scheduler=client.scheduler.address),
        benchmark(*arguments, epochs=1, seeds=2),
    )


def test_search(client, small_store):
    grid = (load(small_store), ["pssm:pca=5", "psoh"], [1, 5])
    assert search(*grid, scheduler=client.scheduler.address).to_dict() == search(*grid).to_dict()


def test_a_worker_killed_midway(client, small_store, monkeypatch):
    monkeypatch.setattr("ssp_encode.dataset.dataset._BATCH_RESIDUES", 200)
    data = load(small_store).select(slice(30))
    victim = next(iter(client.run(os.getpid).items()))
    state = client.cluster.scheduler.workers[victim[0]]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(rank, data, ["freq", "pssm"], [9], scheduler=client.scheduler.address)
        wait_until(lambda: (state.processing and state.has_what) or running.done())
        assert not running.done()
        os.kill(victim[1], signal.SIGKILL)
        assert_same(running.result(), rank(data, ["freq", "pssm"], [9]))
    assert victim[0] not in client.nthreads()


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that differs between processes")
def test_a_store_that_workers_cannot_see(client, small_store):
    shutil.copy(small_store, "here.h5")
    data = load("here.h5")
    data.columns["sequence"].file.path = Path("/proc/self/cwd/here.h5")
    with pytest.raises(ProgramError, match="cannot see the store"):
        rank(data, "psoh", [1], scheduler=client.scheduler.address)


def test_no_scheduler_and_no_workers(cli, small_store, monkeypatch):
    monkeypatch.setattr("ssp_encode.compute.cluster._CONNECT_SECONDS", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert "no Dask scheduler answers" in cli("rank", small_store, "--scheduler", address, status=1).err
    with LocalCluster(n_workers=0, **OPTIONS) as empty:
        assert (
            "has no workers" in cli("rank", small_store, "--scheduler", empty.scheduler_address, status=1).err
        )


@pytest.mark.parametrize("kind", ["binary", "real"])
def test_other_targets_give_the_local_results(client, small, small_store, kind):
    oily = {chain.id: [int(residue in "AVILM") for residue in chain.sequence[1:] + "G"] for chain in small}
    save(load(small_store, target=kind, labels=oily), "a.h5")
    data = load("a.h5", target=kind)
    local, remote = (
        rank(data, "pssm", [3], scheduler=at).to_frame() for at in (None, client.scheduler.address)
    )
    np.testing.assert_allclose(remote.select_dtypes("number"), local.select_dtypes("number"), atol=1e-9)
