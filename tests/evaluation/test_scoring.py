import numpy as np
import pandas as pd
import pytest
from helpers import chains_in, fasta, random_chains, write
from samples import SAMPLES, SEQUENCE, THREE
from sklearn import metrics

from ssp_encode import DataError, load, score
from ssp_encode.evaluation import sov

OBSERVED = "CHHHHHHHHHHC"


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        ("CHCHCHCHCHCC", (95.8, 12.5, 14.9)),
        ("CCCHHHHHCCCC", (88.2, 63.2, 56.7)),
        ("CHHHCHHHCHHC", (150.0, 40.6, 37.1)),
        ("CHHCCHHHHHCC", (129.2, 52.3, 46.4)),
        ("CCCHHHHHHCCC", (88.9, 80.6, 67.8)),
    ],
)
def test_published_sov_examples(predicted, expected):
    assert [100 * sov(OBSERVED, predicted, version) for version in ("94", "99", "refine")] == pytest.approx(
        expected, abs=0.051
    )


def test_sov_of_the_authors_program(benchmark):
    cases = pd.read_csv(benchmark / "reference/sov_cases.tsv", sep="\t")
    assert len(cases) == 60
    for case in cases.itertuples():
        ours = [100 * sov(case.observed, case.predicted, version) for version in ("99", "refine")]
        assert ours == pytest.approx([case.sov99, case.sov_refine], abs=0.051)


def test_sov_of_one_state_and_across_a_gap():
    assert sov(OBSERVED, "CCCHHHHHCCCC", state="H") == pytest.approx((5 + 2) / 10)
    assert np.isnan(sov(OBSERVED, OBSERVED, state="E"))
    assert sov("HHH?HHH", "HHHHCCC") == 0.5


def guesses(data, states, seed, errors=0.3):
    random = np.random.default_rng(seed)
    return {
        chain.id: "".join(
            s if s != "?" and random.random() > errors else random.choice(list(states)) for s in chain.states
        )
        for chain in chains_in(data, len(states))
    }


@pytest.mark.parametrize("states", ["HEC", "HGIEBTSC"])
def test_measures_equal_scikit_learn(states):
    data = random_chains(0, states=states)
    predicted = guesses(data, states, 1)
    pairs = [
        pair
        for c in chains_in(data, len(states))
        for pair in zip(c.states, predicted[c.id], strict=True)
        if pair[0] != "?"
    ]
    truth, guess = np.array(pairs).T
    record = score(predicted, data, states=len(states)).to_dict()
    assert (record["residues"], record[f"q{len(states)}"]) == (
        len(truth),
        pytest.approx(np.mean(truth == guess)),
    )
    three = str.maketrans("GIBTS", "HHECC")
    assert record["q3"] == pytest.approx(
        np.mean([a.translate(three) == b.translate(three) for a, b in pairs])
    )
    for name, measure in {
        "mcc": metrics.matthews_corrcoef,
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
    }.items():
        assert record[name] == pytest.approx(
            {state: measure(truth == state, guess == state) for state in states}
        )
    assert [list(row.values()) for row in record["confusion"].values()] == metrics.confusion_matrix(
        truth, guess, labels=list(states)
    ).tolist()


def test_sov_is_cut_at_masks_and_breaks_and_never_joins_chains():
    data = random_chains(3, masked=0.05)
    predicted = guesses(data, "HEC", 0)

    def gapped(text, chain):
        return "".join("?" * (at in chain.breaks) + state for at, state in enumerate(text))

    chains = [chain for chain in data if chain.states.strip("?")]
    record = score(predicted, data).to_dict()
    for name, version in {"sov94": "94", "sov99": "99", "sov_refine": "refine"}.items():
        assert record[name] == pytest.approx(
            np.mean([sov(gapped(c.states, c), gapped(predicted[c.id], c), version) for c in chains])
        )


def test_jnet(benchmark, blind):
    mean, pooled = (
        score(benchmark / "jpred4/blind_jnet", blind, sov=how).to_dict() for how in ("mean", "pooled")
    )
    assert [mean["q3"], mean["sov99"], pooled["sov99"]] == pytest.approx([0.822, 0.805, 0.798], abs=0.0005)


@pytest.mark.parametrize(("name", "residues"), [("CB513_HHblits", 83_427), ("TS115_HHblits", 27_501)])
def test_masks_of_the_test_sets(benchmark, name, residues):
    truth = load(benchmark / f"test_sets/{name}.csv")
    assert (
        score({chain.id: "H" * len(chain.sequence) for chain in truth}, truth).to_dict()["residues"]
        == residues
    )


@pytest.mark.parametrize("kind", ["ss2", "horiz", "jnet", "bare", "probabilities"])
def test_other_programs_files_pair_by_stem(cli, kind):
    write("truth/7.fasta", fasta({"d1abca_": SEQUENCE}))
    write("truth/7.dssp", "H" + THREE[1:])
    assert cli("score", write("7.out", SAMPLES[kind]), "--truth", "truth", "--json").json["q3"] == 0.9


def test_two_predictors(cli, small, small_store):
    for name, (seed, errors) in {"a": (0, 0.3), "alike": (1, 0.3), "worse": (2, 0.4)}.items():
        write(name, fasta(guesses(small, "HEC", seed, errors)))
    assert "is not significant" in cli("score", "a", "--versus", "alike", "--truth", small_store).out
    gain = cli("score", "a", "worse", "--truth", small_store, "--json").json["difference"]["q3"]
    assert gain["significant"] and gain["interval"][0] < 0.1 * 2 / 3 < gain["interval"][1]


def test_no_chain_is_dropped_in_silence(small, caplog):
    predicted = guesses(small, "HEC", 0)
    (first, second, third) = small.ids[:3]
    with pytest.raises(DataError, match=f"{first}: the lengths differ"):
        score({**predicted, first: predicted[first][1:]}, small)
    with pytest.raises(DataError, match=f"{first}: .*residue 1 is scored but has no prediction"):
        score({**predicted, first: "?" + predicted[first][1:]}, small)
    del predicted[second]
    with pytest.raises(DataError, match=f"no prediction for 1 chain of 60 \\({second}\\)"):
        score(predicted, small)
    record = score(
        {**predicted, third: "H", "stray": "HHH"}, small, allow_missing=True, skip_bad=True
    ).to_dict()
    assert (record["chains"], {entry["id"] for entry in record["skipped"]}) == (58, {second, third})
    assert "stray" in caplog.text
