"""Drawn chains come back from each format as they went in, however the file is saved."""

import gzip
import json
from pathlib import Path

import numpy as np
from helpers import ORDER, chains_in, contents, pssm_text, write
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from samples import dssp_text

from ssp_encode import load, read_table, save

# Letters and punctuation, with no white space: that ends an id in FASTA.
IDS = st.text(
    st.characters(categories=["L", "N", "P", "S"], max_codepoint=0x17F, exclude_characters="%"),
    min_size=1,
    max_size=12,
)
# A sequence starts with a letter that is no state, so that it cannot be taken for labels.
SEQUENCES = st.text(ORDER + "XUB", max_size=40).map("MKW{}".format)


@st.composite
def savers(draw):
    """Draw a function from a text to a file's bytes."""
    line_end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    pack = draw(st.sampled_from([bytes, gzip.compress]))
    return lambda text: pack(text.replace("\n", line_end).encode(encoding))


@st.composite
def chains(draw):
    sequence = draw(SEQUENCES)
    length = len(sequence)
    return {
        "id": draw(IDS),
        "sequence": sequence,
        "states": "G" + draw(st.text("HGIEBTSC?", min_size=length - 2, max_size=length - 2)) + "C",
        "breaks": sorted(draw(st.sets(st.integers(1, length - 1), max_size=2))),
        "split": draw(st.sampled_from([None, "train", "validation", "test"])),
        "eight_states": True,
    }


DATA_SETS = st.lists(chains(), min_size=1, max_size=4, unique_by=lambda chain: chain["id"])


def fields(chain):
    return {
        "id": chain.id,
        "sequence": chain.sequence,
        "states": chain.states,
        "breaks": list(chain.breaks),
        "split": chain.split,
        "eight_states": True,
    }


def as_json_lines(drawn):
    return write("drawn.jsonl", "".join(json.dumps(chain) + "\n" for chain in drawn))


@given(st.dictionaries(IDS, SEQUENCES, min_size=1, max_size=4), st.integers(5, 60), savers())
def test_fasta_at_any_line_width(sequences, width, saved):
    text = ""
    for name, sequence in sequences.items():
        lines = [sequence[start : start + width] for start in range(0, len(sequence), width)]
        text += "\n".join([f">{name} a description", *lines, ""])
    assert {chain.id: chain.sequence for chain in load(write("a.fasta", saved(text)))} == sequences


@given(DATA_SETS, savers())
def test_three_line_records(drawn, saved):
    text = "".join(">{id}\n{sequence}\n{states}\n".format(**chain) for chain in drawn)
    back = chains_in(load(write("a.txt", saved(text))), 8)
    assert [fields(chain) for chain in back] == [chain | {"breaks": [], "split": None} for chain in drawn]


@given(chains(), savers())
def test_dssp(chain, saved):
    states = chain["states"].replace("?", "C")
    rows = []
    for place, (residue, state) in enumerate(zip(chain["sequence"], states.replace("C", " "), strict=True)):
        rows += ["!"] * (place in chain["breaks"]) + [(f"{place + 1} ", "A", residue, state)]
    (back,) = chains_in(load(write("1abc.dssp", saved(dssp_text(rows)))), 8)
    assert fields(back) == chain | {"id": "1abc:A", "states": states, "split": None}


@given(SEQUENCES, st.sampled_from([3, 4]), savers(), st.data())
def test_pssm(sequence, width, saved, data):
    shape = (len(sequence), 20)
    scores = data.draw(arrays(int, shape, elements=st.integers(-99, 99)))
    percentages = data.draw(arrays(int, shape, elements=st.integers(0, 100)))
    (back,) = load(write("a.pssm", saved(pssm_text(sequence, scores, percentages, width=width))))
    assert back.sequence == sequence
    assert back.tracks["pssm"].tolist() == scores.tolist()
    assert back.tracks["freq"].tolist() == percentages.tolist()


@settings(max_examples=60)
@given(DATA_SETS, st.sampled_from(["jsonl", "csv", "npz"]))
def test_exports(cli, drawn, kind):
    cli("export", as_json_lines(drawn), "--format", kind, "--states", 8, "-o", "exported", "--force")
    assert [fields(chain) for chain in chains_in(load("exported"), 8)] == drawn


@settings(max_examples=30)
@given(DATA_SETS)
def test_the_store(drawn):
    data = load(as_json_lines(drawn), tracks={"t": lambda chain: np.arange(len(chain.sequence)) / 7})
    Path("a.h5").unlink(missing_ok=True)
    save(data, "a.h5")
    assert [fields(chain) for chain in chains_in(load("a.h5"), 8)] == drawn
    assert contents(load("a.h5")) == contents(data)


@given(
    arrays(float, st.tuples(st.integers(2, 6), st.integers(1, 4)), elements=st.floats(-1e6, 1e6)),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("|", ",")]),
    savers(),
)
def test_a_plain_table(features, punctuation, saved):
    separator, mark = punctuation
    rows = [[f"x{column}" for column in range(features.shape[1])] + ["class"]]
    rows += [
        [f"{value:.17e}".replace(".", mark) for value in row] + ["ab"[place % 2]]
        for place, row in enumerate(features)
    ]
    table = read_table(write("t.csv", saved("".join(separator.join(row) + "\n" for row in rows))), "class")
    assert table.features.tolist() == features.tolist()
