"""Small files and data sets for tests, written by the formats' rules and not by the package."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from Bio.Align import substitution_matrices

import ssp_encode
from ssp_encode.io.tracks import add_track

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "data"
FIXTURES = ROOT / "tests" / "fixtures"
PROGRAM = [sys.executable, "-m", "ssp_encode"]
ORDER = "ARNDCQEGHILKMFPSTWYV"
ALPHABETICAL = "ACDEFGHIKLMNPQRSTVWY"
_MATRIX = substitution_matrices.load("BLOSUM62")
BLOSUM62 = np.array([[_MATRIX[row, column] for column in ORDER] for row in ORDER])
FOOTER = "\n                      K         Lambda\nStandard Ungapped    0.1353     0.3170\n"


class Outcome(NamedTuple):
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def lacking(reason):
    """Skip a test whose program or data is missing. CI must have them all, so there the test fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            lacking(f"{program} is not installed")


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def fasta(records):
    return "".join(f">{name}\n{text}\n" for name, text in records.items())


def pssm_text(
    sequence, scores=None, percentages=None, *, width=4, order=ORDER, tail="  0.50 0.10", footer=FOOTER
):
    scores = np.arange(20 * len(sequence)).reshape(-1, 20) % 17 - 8 if scores is None else scores
    percentages = np.full((len(sequence), 20), 5) if percentages is None else percentages
    text = "\nLast position-specific scoring matrix computed, weighted observed percentages rounded down\n"
    text += " " * 9 + "".join(f"{a:>{width}}" for a in order) + "".join(f"{a:>4}" for a in order) + "\n"
    for at, (letter, row, shares) in enumerate(zip(sequence, scores, percentages, strict=True), 1):
        numbers = "".join(f"{v:{width}d}" for v in row) + " " + "".join(f"{v:4d}" for v in shares)
        text += f"{at:5d} {letter}  {numbers}{tail}\n"
    return text + footer


def chains_in(data, states):
    """List the chains with their labels in three or eight states. Plain iteration always gives three."""
    return list(data.each(target=data.target(states)))


def contents(data):
    """Everything that a data set says of its chains, in a form that compares with ==."""
    eight = [chain.states for chain in chains_in(data, 8)]
    return [
        (c.id, c.sequence, c.states, states, c.breaks, c.split, {n: v.tolist() for n, v in c.tracks.items()})
        for c, states in zip(data, eight, strict=True)
    ]


def only(*paths, **options):
    (chain,) = ssp_encode.load(*paths, **options)
    return chain


def random_chains(seed, count=24, longest=60, states="HEC", masked=0.1, **options):
    """Write chains with masks and breaks as JSON lines, and load them with these options."""
    random = np.random.default_rng(seed)
    lines = []
    for number in range(count):
        length = int(random.integers(1, 4) if number % 5 == 4 else random.integers(4, longest))
        labels = np.where(random.random(length) < masked, "?", random.choice(list(states), length))
        chain = {
            "id": f"c{number}",
            "sequence": "".join(random.choice(list(ORDER + "X"), length)),
            "states": "".join(labels),
            "pssm": random.integers(-9, 12, (length, 20)).tolist(),
            "freq": random.dirichlet(np.ones(20), length).tolist(),
            "breaks": [at for at in range(1, length) if random.random() < 0.03],
            "eight_states": len(states) > 3,
        }
        lines.append(json.dumps(chain) + "\n")
    return ssp_encode.load(write(f"random{seed}.jsonl", "".join(lines)), **options)


def with_leaks(data, **functions):
    """Add tracks from functions that are shown the labels, as a user's functions never are."""
    chains = {chain.id: chain for chain in data}
    for name, function in functions.items():
        data = add_track(data, name, lambda chain, function=function: function(chains[chain.id]))
    return data


def start(*arguments):
    """Start the real program in a process group of its own, heeding Ctrl-C even if this process does not."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    return subprocess.Popen(
        [*PROGRAM, *map(str, arguments)],
        **pipes,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until(condition, process=None):
    deadline = time.monotonic() + 120  # only so that a fault cannot hang the suite
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.005)


def mutant(chain, changes, seed, **fields):
    """Copy a chain with so many of its residues changed at random, under a new id."""
    random = np.random.default_rng(seed)
    letters = list(chain.sequence)
    for place in random.choice(len(letters), changes, replace=False):
        letters[place] = random.choice([letter for letter in ORDER if letter != letters[place]])
    return ssp_encode.Chain(f"{chain.id}~{seed}", "".join(letters), chain.states, **fields)


def plain(chains, **fields):
    """Copy chains without their tracks and groups."""
    return [ssp_encode.Chain(chain.id, chain.sequence, chain.states, **fields) for chain in chains]


ESM_TOKENS = ["<cls>", "<pad>", "<eos>", "<unk>", *"LAGVSERTIDPKQNFYMHWCXBUZO.-", "<null_1>", "<mask>"]


def tiny_esm2(folder, width=16, depth=2, longest=40, spread=0.02):
    """Save ESM-2's architecture with random weights, and room for so many residues."""
    import torch
    import transformers

    config = transformers.EsmConfig(
        vocab_size=len(ESM_TOKENS),
        hidden_size=width,
        num_hidden_layers=depth,
        num_attention_heads=2,
        intermediate_size=2 * width,
        max_position_embeddings=longest + 4,
        position_embedding_type="rotary",
        pad_token_id=1,
        mask_token_id=32,
        token_dropout=True,
        initializer_range=spread,
    )
    torch.manual_seed(0)
    transformers.EsmModel(config).save_pretrained(folder)
    vocabulary = write(Path(folder, "vocab.txt"), "\n".join(ESM_TOKENS))
    transformers.EsmTokenizer(str(vocabulary)).save_pretrained(folder)
    return folder


def retrained(model, folder):
    """Copy a language model, with other weights."""
    from safetensors.numpy import load_file, save_file

    shutil.copytree(model, folder)
    weights = load_file(Path(folder, "model.safetensors"))
    save_file({name: -values for name, values in weights.items()}, Path(folder, "model.safetensors"))
    return folder
