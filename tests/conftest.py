import importlib
import logging
import os
import sys
from pathlib import Path

import pytest
from helpers import Outcome, lacking, need, tiny_esm2
from hypothesis import HealthCheck, settings

import ssp_encode
from ssp_encode.cli.application import run
from ssp_encode.preparation.mmseqs import Mmseqs

# Every run draws the same examples. They overwrite one another's files, so they can share a test's folder.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

FINISHED_SEARCHES = {}


@pytest.fixture(scope="session")
def demo():
    return ssp_encode.load("demo")


@pytest.fixture(scope="session")
def small(demo):
    return demo.select(slice(60))


@pytest.fixture(scope="session")
def small_store(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("stores") / "small.h5"
    ssp_encode.save(small, path)
    return path


@pytest.fixture(scope="session")
def benchmark():
    if not os.environ.get("SSP_ENCODE_BENCHMARK_DATA"):
        lacking("SSP_ENCODE_BENCHMARK_DATA is not set")
    return Path(os.environ["SSP_ENCODE_BENCHMARK_DATA"])


@pytest.fixture(scope="session")
def jpred4(benchmark):
    return ssp_encode.load(benchmark / "jpred4/training")


@pytest.fixture(scope="session")
def blind(benchmark):
    return ssp_encode.load(benchmark / "jpred4/blind")


@pytest.fixture(scope="session")
def dcor():
    """The peer package, as plain Python. Compiling it would take longer than all the tests that use it."""
    import numba

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numba.config, "DISABLE_JIT", True)
        # guvectorize does not heed that setting. It serves only dcor.rowwise, which no test calls.
        patch.setattr(numba, "guvectorize", lambda *signature, **options: lambda function: function)
        return importlib.import_module("dcor")


@pytest.fixture
def mmseqs_once(monkeypatch):
    """Run the real MMseqs2 once for each distinct search, as even a tiny one takes seconds."""
    need("mmseqs")
    search = Mmseqs._run

    def remembered(self, *arguments):
        key = (self.sensitivity, *arguments)
        if key not in FINISHED_SEARCHES:
            FINISHED_SEARCHES[key] = search(self, *arguments)
        return FINISHED_SEARCHES[key]

    monkeypatch.setattr(Mmseqs, "_run", remembered)


@pytest.fixture(scope="session")
def esm2():
    """The name of the smallest real model, which is then on this machine."""
    name = "facebook/esm2_t6_8M_UR50D"
    try:
        ssp_encode.embed(["M"], name)
    except ssp_encode.ProgramError as error:
        lacking(str(error))
    return name


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return tiny_esm2(tmp_path_factory.mktemp("models") / "Tiny model")


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process, and check its exit status."""
    logger = logging.getLogger("ssp_encode")

    def command(*arguments, status=0):
        words = [str(argument) for argument in arguments]
        monkeypatch.setattr(sys, "argv", ["ssp-encode", *words])
        capsys.readouterr()
        try:
            with pytest.raises(SystemExit) as ended:
                run(words)
        finally:
            logger.handlers = []
            logger.propagate = True
            logger.setLevel(logging.NOTSET)
        outcome = Outcome(*capsys.readouterr())
        assert ended.value.code == status, outcome.err
        return outcome

    return command
