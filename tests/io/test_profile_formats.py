"""PSSMs, .mtx, .hhm and alignments: each format's traps."""

import numpy as np
import pytest
from helpers import ALPHABETICAL, BLOSUM62, EXAMPLES, ORDER, fasta, only, pssm_text, write
from samples import SAMPLES, SEQUENCE, hhm_text, mtx_text

from ssp_encode import DataError, load
from ssp_encode.encoders import WindowEncoder


def shares(row):
    return {ORDER[at]: pytest.approx(float(row[at]), abs=1e-6) for at in np.flatnonzero(row)}


@pytest.mark.parametrize("width", [3, 4])
@pytest.mark.parametrize("tail", ["  0.50 0.10", "  inf      inf", " -0.01 -1.20"])
@pytest.mark.parametrize("order", [ORDER, ALPHABETICAL])
def test_pssm_layouts(width, tail, order):
    random = np.random.default_rng(0)
    scores = random.integers(-16, 14, (10, 20))
    percentages = random.integers(0, 101, (10, 20))
    chain = only(write("a", pssm_text(SEQUENCE, scores, percentages, width=width, order=order, tail=tail)))
    columns = [order.index(letter) for letter in ORDER]
    assert chain.tracks["pssm"].tolist() == scores[:, columns].tolist()
    assert chain.tracks["freq"].tolist() == percentages[:, columns].tolist()


def test_legacy_row_shifted_by_a_wide_score():
    scores = np.zeros((10, 20), int)
    scores[2, 3] = -12
    text = pssm_text(SEQUENCE, scores, width=3).replace("0-12", "0 -12")
    assert only(write("a", text)).tracks["pssm"].tolist() == scores.tolist()


@pytest.mark.parametrize("path", sorted((EXAMPLES / "pssm").iterdir()), ids=lambda path: path.stem)
def test_real_pssm_equals_its_split_fields(path):
    rows = [fields for line in path.read_text().splitlines() if len(fields := line.split()) == 44]
    chain = only(path)
    assert chain.sequence == "".join(row[1] for row in rows)
    assert np.hstack([chain.tracks["pssm"], chain.tracks["freq"]]).tolist() == [
        list(map(int, row[2:42])) for row in rows
    ]


def test_zero_percentages_become_the_one_hot(caplog):
    data = load(write("a", pssm_text("MK", percentages=[[0] * 20, [11] + [0] * 18 + [33]])))
    assert list(map(shares, WindowEncoder("freq", 1).fit_transform(data))) == [
        {"M": 1},
        {"A": 0.25, "V": 0.75},
    ]
    assert "all zero" in caplog.text


def test_x_matches_anything_and_nothing_else_does():
    write("a.pssm", pssm_text("MXVW"))
    assert only("a.pssm", write("a.fasta", ">a\nMOVW\n")).sequence == "MOVW"
    with pytest.raises(DataError, match=r"residue 3 is K in a\.fasta:1, but V in a\.pssm"):
        load("a.pssm", write("a.fasta", ">a\nMOKW\n"))


def test_a_missing_footer_warns_and_explains_a_short_pssm(caplog):
    assert only(write("a.pssm", pssm_text(SEQUENCE[:7], footer=""))).sequence == SEQUENCE[:7]
    assert "lacks its footer" in caplog.text
    with pytest.raises(DataError, match="probably truncated"):
        load("a.pssm", write("a.fasta", fasta({"a": SEQUENCE})))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SAMPLES["pssm"][:900], r"x:7: row 4 has \d+ of its 40 numbers"),
        (SAMPLES["pssm"].replace("    4 L", "    5 L"), "row 5 follows row 3"),
        (SAMPLES["pssm"] * 2, "another PSSM follows"),
        (" ".join(["0.26894142"] * 20) + "\n", "JPred's .pssm"),
        (" ".join(["0.26894142"] * 24) + "\n", "JPred's .hmm"),
        ("PssmWithParameters ::= {\n", "-out_ascii_pssm"),
        ("Query profile of sequence 0\nPos\tCns\tA\tC\tD\n", "MMseqs2"),
        ("%%MatrixMarket matrix coordinate\n", "Matrix Market"),
        ("Query         one\nMatch_columns 10\n", "hit list"),
        ("HMMER3/f [3.1b2]\n", "HMMER"),
        (mtx_text(SEQUENCE).replace("10\n", "11\n", 1), "the length is 11"),
        (hhm_text(SEQUENCE, 11), "LENG is 11, but 10 rows"),
        (SAMPLES["hhm"].replace("//", ""), "truncated"),
        (SAMPLES["a3m"].replace("CDKF", "CDK"), "has 9 columns"),
        (SAMPLES["stockholm"].replace("//", ""), "closing //"),
    ],
)
def test_refused(text, cause):
    with pytest.raises(DataError, match=cause):
        load(write("x", text))


@pytest.mark.parametrize("columns", [26, 28])
def test_mtx_has_log_odds_only(columns):
    chain = only(write("a", mtx_text(SEQUENCE, columns)))
    assert list(chain.tracks) == ["pssm"]
    assert chain.tracks["pssm"][0].tolist() == ["-ABCDEFGHIKLMNPQRSTVWXYZ".index(letter) for letter in ORDER]


def test_hhm_order_and_scale():
    data = load(write("a", SAMPLES["hhm"]))
    assert data["one"].sequence == SEQUENCE
    assert shares(data["one"].tracks["freq"][0]) == {"M": 0.5, "N": 0.25, "P": 0.25}
    assert data.info()["track_details"]["pssm"]["origin"]["program"] == "hhsuite"


def test_a3m_insertions_are_deleted_and_annotations_skipped():
    chain = only(write("a", SAMPLES["a3m"] + "\0"))
    assert [set(shares(row)) for row in chain.tracks["freq"]] == [
        set(c) for c in ["M", "KR", "V", "LI", "A", "W", "C", "DE", "RK", "YF"]
    ]


def test_aligned_fasta_and_stockholm_keep_the_query_columns(caplog):
    chains = [only(write(kind, SAMPLES[kind])) for kind in ("aligned", "stockholm")]
    assert [chain.sequence for chain in chains] == [SEQUENCE] * 2
    assert chains[0].tracks["freq"].tolist() == chains[1].tracks["freq"].tolist()
    assert only("aligned", query="hit").sequence == "MRVGLWCDKF"
    only(write("two", SAMPLES["stockholm"] * 2))
    assert "further alignments" in caplog.text


def test_sequence_weights_of_henikoff_and_henikoff():
    # The example of their 1994 paper, whose weights are 0.267, 0.267, 0.2 and 0.267.
    chain = only(write("a.afa", fasta({"a": "GYVGS", "b": "GFDGF", "c": "GYDGF", "d": "GYQGG"})))
    assert shares(chain.tracks["freq"][2]) == {"V": 4 / 15, "D": 7 / 15, "Q": 4 / 15}


def test_a_lone_sequence_gets_about_its_blosum_rows():
    derived = only(write("a.a3m", fasta({"a": ORDER}))).tracks["pssm"]
    assert np.abs(derived - BLOSUM62).max() < 0.6
