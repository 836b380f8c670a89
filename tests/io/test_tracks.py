"""Other people's features, and users' own encoders."""

import h5py
import numpy as np
import pytest
from helpers import EXAMPLES, ORDER, fasta, write

from ssp_encode import DataError, load, rank

SEQUENCES = {"a|1": "MKVLAW", "b": "ACDKWYRR"}
ROWS = {name: np.arange(3.0 * len(text)).reshape(-1, 3) for name, text in SEQUENCES.items()}


@pytest.fixture
def sequences():
    return write("s.fasta", fasta(SEQUENCES))


def embeddings(matrices):
    with h5py.File("e.h5", "w") as file:
        for key, (name, values) in enumerate(reversed(matrices.items())):
            file.create_dataset(str(key), data=values).attrs["original_id"] = name
    return "e.h5"


def test_hdf5_and_npy_go_by_id(sequences):
    write("npy/README", "words")
    for name, values in ROWS.items():
        np.save(f"npy/{name.replace('|', '%7C')}.npy", values)
    for chain in load(sequences, tracks={"one": embeddings(ROWS), "Two": "npy"}):
        assert chain.tracks["one"].tolist() == chain.tracks["two"].tolist() == ROWS[chain.id].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "aa,size,charge\n" + "".join(f"{a},{n}.5,{-n}\n" for n, a in enumerate(ORDER)),
        "Scales\n\naa;size;charge\n" + "".join(f"{a.lower()};{n},5;{-n}\n" for n, a in enumerate(ORDER)),
        f"name,{','.join(ORDER)}\nsize,{','.join(f'{n}.5' for n in range(20))}\n"
        f"charge,{','.join(str(-n) for n in range(20))}\n",
    ],
)
def test_property_table(sequences, text):
    chain = load(sequences, tracks={"p": write("p.csv", text)})["b"]
    assert chain.tracks["p"].tolist() == [[ORDER.index(a) + 0.5, -ORDER.index(a)] for a in chain.sequence]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.ones((10, 3)), "special tokens"),
        (np.ones(3), "one vector per protein"),
        (np.ones((3, 8)), "transposed"),
        (np.full((8, 3), np.nan), "residue 1, column 1 holds NaN"),
        (np.full((8, 3), np.inf, np.float16), "infinity; float16"),
    ],
)
def test_bad_matrix_names_chain_and_cause(sequences, values, cause):
    with pytest.raises(DataError, match=f"b: .*{cause}"):
        load(sequences, tracks={"e": embeddings({**ROWS, "b": values})})


def test_a_function_is_an_encoder_and_sees_no_labels(small):
    def copied(chain):
        assert chain.states is None
        return chain.tracks["pssm"]

    ours, builtin = rank(small, [copied, "pssm"], [5]).to_dict()["results"]
    assert (ours["encoder"], ours["heldout"]) == ("copied", pytest.approx(builtin["heldout"]))


def test_a_function_from_a_file_and_no_model_runs_it(cli):
    write(
        "mine.py",
        "open('ran', 'w').close()\ndef proline(chain):\n    return [[a == 'P'] for a in chain.sequence]\n",
    )
    record = cli("rank", EXAMPLES, "--function", "mine.py:proline", "--windows", 3, "--json").json
    assert [row["features"] for row in record["results"] if row["encoder"] == "proline"] == [3]
    cli(
        "train",
        EXAMPLES,
        "--function",
        "p=mine.py:proline",
        "--encoder",
        "p",
        "--window",
        3,
        "--epochs",
        1,
        "-o",
        "m",
    )
    (mark := write("ran", "")).unlink()
    assert "--function p=FILE.py:proline" in cli("predict", "m", EXAMPLES, "-o", "out", status=1).err
    assert not mark.exists()
    assert "has no function other" in cli("rank", EXAMPLES, "--function", "mine.py:other", status=1).err


def test_patterns_wide_defaults_and_the_feature_limit(caplog):
    random = np.random.default_rng(0)
    tracks = {
        name: lambda chain, n=n: random.normal(size=(len(chain.sequence), n))
        for name, n in (("m.0", 101), ("m.1", 1400))
    }
    data = load(EXAMPLES, tracks=tracks)
    rows = rank(data, ["m.*", "m.0:pca=4+pssm"], intervals=False).to_dict()["results"]
    assert [(row["encoder"], row["features"]) for row in rows] == [
        *(("m.0", 101 * w) for w in (1, 3, 5)),
        ("m.1", 1400),
        *(("m.0:pca=4+pssm", 24 * w) for w in (1, 3, 5)),
    ]
    assert "m.1 at window 3 (4,200)" in caplog.text and "pca" in caplog.text
