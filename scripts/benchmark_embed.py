"""`embed` beside a plain transformers loop, what half precision costs, and the memory of `predict`.

benchmark_embed.py [speed] [shipped] [precision] [memory]
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import transformers
from common import benchmark_data, hide_notes, print_table, seconds, side_by_side

import ssp_encode
from ssp_encode.choices import SHIPPED

MODEL = "facebook/esm2_t12_35M_UR50D"
TIMED_CHAINS = 40


def plain_loop(sequences: list[str], layer: int, model: str = MODEL) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModel.from_pretrained(model).eval()
    with torch.inference_mode():
        for sequence in sequences:
            outputs = network(**tokenizer(sequence, return_tensors="pt"), output_hidden_states=True)
            outputs.hidden_states[layer][0, 1:-1].half().numpy()


def timed_chains() -> ssp_encode.Dataset:
    return ssp_encode.load(benchmark_data() / "netsurfp", subset="validation").select(slice(TIMED_CHAINS))


def speed() -> None:
    data = timed_chains()
    sequences = [chain.sequence or "" for chain in data]
    rows = []
    for layer in (6, 12):
        ours = partial(ssp_encode.embed, data, MODEL, layers=[layer])
        works: list[Callable[[], object]] = [
            partial(plain_loop, sequences, layer),
            ours,
            partial(ours, precision="float32"),
        ]
        plain, default, full = side_by_side(works, repeats=2)
        rows.append([layer, plain, default, plain / default, full, plain / full])
    header = ["layer", "plain loop", "embed", "ratio", "in float32", "ratio"]
    print_table(f"Seconds for {data.residues:,} residues", header, rows, digits=2)


def shipped() -> None:
    """The time includes reading the weights, but not their download or the import of torch."""
    data = timed_chains()

    def speed_of(name: str) -> int:
        list(ssp_encode.load_model(name).predict(["MKV"]))
        return round(data.residues / seconds(lambda: list(ssp_encode.load_model(name).predict(data))))

    print_table("Residues a second", ["predictor", "speed"], [[name, speed_of(name)] for name in SHIPPED])


def precision() -> None:
    data = ssp_encode.load(benchmark_data() / "test_sets/TS115_HHblits.csv")
    model = ssp_encode.load_model("esm2-35m")
    rows = [
        [name, 100 * ssp_encode.score(model.predict(data, precision=name), data).to_dict()["q3"]]
        for name in ("float32", "bfloat16")
    ]
    print_table("esm2-35m on TS115", ["precision", "Q3"], rows)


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
    studies = {"speed": speed, "shipped": shipped, "precision": precision, "memory": memory}
    for study in sys.argv[1:] or studies:
        studies[study]()
