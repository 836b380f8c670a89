"""`embed` beside a plain transformers loop, what a lower precision costs, and `predict`'s start and memory.

benchmark_embed.py [speed] [shipped] [precision] [choice] [start] [memory]
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from common import benchmark_data, hide_notes, print_table, seconds, side_by_side

import ssp_encode
from ssp_encode._util.threads import thread_count, thread_map
from ssp_encode.choices import NAMED_MODELS, SHIPPED, NamedModel
from ssp_encode.compute.devices import torch_threads
from ssp_encode.preparation.language_models import LanguageModel

MODEL = "facebook/esm2_t12_35M_UR50D"
TIMED_CHAINS = 40


def plain_loop(
    sequences: list[str], layer: int, model: str = MODEL, dtype: torch.dtype = torch.float32
) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModel.from_pretrained(model, dtype=dtype).eval()
    with torch.inference_mode(), torch_threads(thread_count(None)):
        for sequence in sequences:
            outputs = network(**tokenizer(sequence, return_tensors="pt"), output_hidden_states=True)
            outputs.hidden_states[layer][0, 1:-1].half().numpy()


def timed_chains() -> ssp_encode.Dataset:
    return ssp_encode.load(benchmark_data() / "netsurfp", subset="validation").select(slice(TIMED_CHAINS))


def speed() -> None:
    """The loop takes the faster of float32 and bfloat16. The limit is that of the bare matrix products."""
    trial = ["MKVLA" * 20] * 2
    dtype = min(
        (torch.float32, torch.bfloat16), key=lambda one: seconds(partial(plain_loop, trial, 1, dtype=one), 2)
    )
    rows = []
    data = timed_chains()
    for name in ("esm2-35m", "esm2-150m", "esm2-650m"):
        named = NAMED_MODELS[name]
        precision = LanguageModel(name, "last").precision
        loop = partial(
            plain_loop, [chain.sequence or "" for chain in data], named.layers, named.source, dtype
        )
        plain, ours = side_by_side([loop, partial(ssp_encode.embed, data, name)], repeats=2)
        limit = products_alone(named, data.residues, precision)
        rows.append([name, data.residues, precision, plain, ours, plain / ours, limit / ours])
    header = ["model", "residues", "precision", f"loop in {dtype}", "embed", "ratio", "share of the limit"]
    print_table("Seconds for the last layer", header, rows, digits=2)


def products_alone(model: NamedModel, residues: int, precision: str) -> float:
    """Time the largest of a layer's products on every core, and scale that to all of the model's."""
    weights = torch.randn(4 * model.width, model.width)
    rows = torch.rand(1024, model.width)
    if precision == "int8":
        packed = torch.ops.onednn.qlinear_prepack(weights.to(torch.int8), None)
        scales, zeros = torch.ones(len(weights)), torch.zeros(len(weights), dtype=torch.int64)
        product = partial(
            torch.ops.onednn.qlinear_pointwise,
            rows.to(torch.uint8), 1.0, 0, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
    else:
        product = partial(
            torch.mm, rows.to(getattr(torch, precision)), weights.T.to(getattr(torch, precision))
        )

    def on_one_core(_: int) -> None:
        with torch_threads(1):
            product()

    repeats = 20 * thread_count(None)
    each = seconds(lambda: list(thread_map(on_one_core, range(repeats), None)), repeats=3) / repeats
    return each * 3 * model.layers * residues / len(rows)


def shipped() -> None:
    """The time includes reading the weights, but not their download or the import of torch."""
    data = timed_chains()

    def speed_of(name: str) -> int:
        list(ssp_encode.load_model(name).predict(["MKV"]))
        return round(data.residues / seconds(lambda: list(ssp_encode.load_model(name).predict(data))))

    print_table("Residues a second", ["predictor", "speed"], [[name, speed_of(name)] for name in SHIPPED])


def precision() -> None:
    data = ssp_encode.load(benchmark_data() / "test_sets/TS115_HHblits.csv")
    rows = []
    for name in SHIPPED:
        full, default = (
            100 * ssp_encode.score(ssp_encode.predict(name, data, precision=one), data).to_dict()["q3"]
            for one in ("float32", "auto")
        )
        rows.append([name, full, default, default - full])
    print_table("Q3 on TS115", ["predictor", "float32", "default", "difference"], rows, digits=2)


def choice() -> None:
    """Rank every layer of two models on 100 chains, once from each precision's tracks."""
    data = ssp_encode.load("demo").select(slice(100))
    rows = []
    for precision in ("float32", "auto"):
        embedded = data
        for name in ("esm2-8m", "esm2-35m"):
            embedded = ssp_encode.embed(embedded, name, layers="all", precision=precision)
        ranking = ssp_encode.rank(embedded, "esm2_*", [1], probe="all").to_dict()
        best = sorted(ranking["results"], key=lambda row: -row["forecast"]["score"])[:3]
        forecasts = ", ".join(f"{row['encoder']} {100 * row['forecast']['score']:.2f}" for row in best)
        rows.append([precision, ranking["recommended"]["encoder"], forecasts])
    print_table("The choice of `rank`", ["precision", "recommended", "best forecasts"], rows)


def start() -> None:
    """A head on the last three layers of ESM-2 8M stands beside the smallest shipped predictor."""
    with tempfile.TemporaryDirectory() as folder:
        protein = Path(folder, "one.fasta")
        protein.write_text(f">one\n{next(iter(timed_chains())).sequence}\n")
        small = Path(folder, "esm2-8m")
        layers = "esm2-8m.4+esm2-8m.5+esm2-8m.6"
        ssp_encode.train(
            timed_chains().with_chains(split=np.zeros(TIMED_CHAINS, np.uint8)), layers, model="head", epochs=1
        ).save(small)
        commands: list[list[str | Path]] = [["-c", "import torch"]]
        commands += [
            ["-m", "ssp_encode", "predict", model, protein, "-o", "-"] for model in (small, "esm2-35m")
        ]
        works = [
            partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)
            for words in commands
        ]
        importing, *times = side_by_side(works, repeats=7)
    rows = [[name, one, importing, one / importing] for name, one in zip(("8M", "35M"), times, strict=True)]
    print_table("Seconds for one protein", ["model", "predict", "import torch", "ratio"], rows, digits=2)


def memory() -> None:
    rows = []
    chains = list(ssp_encode.load(benchmark_data() / "netsurfp"))
    for count in (200, 2000):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "sequences.fasta")
            path.write_text("".join(f">{chain.id}\n{chain.sequence}\n" for chain in chains[:count]))
            command = [sys.executable, "-m", "ssp_encode", "predict", "esm2-35m", str(path), "-o", "-", "-qq"]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        assert status == 0
        rows.append([count, usage.ru_maxrss // 1024])
    print_table("Peak memory of predict", ["sequences", "MB"], rows)


if __name__ == "__main__":
    hide_notes()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    studies = {study.__name__: study for study in (speed, shipped, precision, choice, start, memory)}
    for study in sys.argv[1:] or studies:
        studies[study]()
