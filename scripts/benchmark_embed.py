"""`embed` beside a plain transformers loop, what a lower precision costs, and `predict`'s start and memory.

benchmark_embed.py [speed] [shipped] [precision] [choice] [start] [memory]
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch
import transformers
from benchmark_scale import measure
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
    with tempfile.TemporaryDirectory() as folder:
        protein = Path(folder, "one.fasta")
        protein.write_text(f">one\n{next(iter(timed_chains())).sequence}\n")
        commands = [
            ["-c", "import torch"],
            ["-m", "ssp_encode", "predict", "esm2-8m", str(protein), "-o", "-"],
        ]
        works = [
            partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)
            for words in commands
        ]
        importing, predicting = side_by_side(works, repeats=7)
    header = ["predict esm2-8m", "import torch", "ratio"]
    print_table(
        "Seconds for one protein", header, [[predicting, importing, predicting / importing]], digits=2
    )


def memory() -> None:
    """The larger set has each of netsurfp's chains twice, the second time backwards."""
    forwards = [chain.sequence or "" for chain in ssp_encode.load(benchmark_data() / "netsurfp")]
    sequences = [*forwards, *(sequence[::-1] for sequence in forwards)]
    rows = []
    for count in (1000, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            text = "".join(f">p{number}\n{one}\n" for number, one in enumerate(sequences[:count]))
            Path(folder, "in.fasta").write_text(text)
            measured = measure("predict esm2-8m in.fasta -o all.jsonl", folder)
        rows.append([count, sum(map(len, sequences[:count])), *measured])
    print_table("A proteome", ["chains", "residues", "command", "seconds", "peak MB"], rows, digits=0)


if __name__ == "__main__":
    hide_notes()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    studies = {study.__name__: study for study in (speed, shipped, precision, choice, start, memory)}
    for study in sys.argv[1:] or studies:
        studies[study]()
