"""The score is of the prediction, in the classes and under the rule that it means."""

import json

import numpy as np
import pytest
from helpers import EXAMPLES, write
from scipy.stats import spearmanr
from sklearn.metrics import f1_score

import ssp_encode
from ssp_encode import Chain, DataError, Dataset, benchmark, load, score, train
from ssp_encode.encoders import ChainDataset

SEQUENCE = "MKVLAEDLRKWFGNTVTIEG"
TRUTH = "00011000000100011110"
GUESS = "01010101010101010101"


def truth(labels=TRUTH, target="binary", **options):
    return load(write("truth.txt", f">a\n{SEQUENCE}\n{labels}\n"), target=target, **options)


def residue_table(**columns):
    rows = zip(["a"] * 20, range(1, 21), SEQUENCE, *columns.values(), strict=True)
    lines = [["id", "position", "residue", *columns], *rows]
    return write("results.csv", "".join(",".join(map(str, line)) + "\n" for line in lines))


@pytest.mark.parametrize("name", ["prediction", "y_pred", "Predicted label"])
@pytest.mark.parametrize("observed", ["label", "target"])
def test_the_truth_in_a_table_of_results_is_not_scored(name, observed):
    tables = [
        residue_table(**{observed: TRUTH, name: GUESS}),
        write("chains.csv", f"id,sequence,{observed},{name}\na,{SEQUENCE},{TRUTH},{GUESS}\n"),
        write("chains.jsonl", json.dumps({"id": "a", "sequence": SEQUENCE, observed: TRUTH, name: GUESS})),
    ]
    expected = f1_score(list(TRUTH), list(GUESS), pos_label="1")
    assert [score(table, truth()).to_dict()["f1"] for table in tables] == pytest.approx([expected] * 3)


def test_the_same_holds_for_states_and_for_scores():
    states = "CCHHHHHHHHHCCCEEEECC"
    table = write("a.csv", f"id,input,dssp3,pred\na,{SEQUENCE},{states},{'C' * 20}\n")
    assert score(table, table).to_dict()["q3"] == 7 / 20
    values, scores = np.random.default_rng(0).random((2, 20)).round(3)
    found = score(residue_table(label=values, score=scores), truth(";".join(map(str, values)), "real"))
    assert found.to_dict()["spearman"] == pytest.approx(spearmanr(values, scores).statistic)
    assert score(residue_table(label=TRUTH, score=scores), truth()).to_dict()["threshold"] == 0.5


def test_a_column_that_may_be_the_prediction_is_not_passed_over():
    chains = write("chains.csv", f"id,sequence,label,mine\na,{SEQUENCE},{TRUTH},{GUESS}\n")
    for table in (residue_table(label=TRUTH, mine=GUESS), chains):
        with pytest.raises(DataError, match=r"label may be the truth, beside mine; .* --column prediction="):
            score(table, truth())
        named = score(table, truth(), columns={"prediction": "mine"})
        assert named.to_dict()["mcc"] == score({"a": GUESS}, truth()).to_dict()["mcc"] < 1
    with pytest.raises(DataError, match="pred_a and pred_b could each hold the prediction"):
        score(residue_table(label=TRUTH, pred_a=GUESS, pred_b=GUESS), truth())


def test_swapped_classes_are_swapped_in_another_programs_files_too():
    swapped = truth(classes="1=0,0=1")
    assert score(write("copy.txt", f">a\n{SEQUENCE}\n{TRUTH}\n"), swapped).to_dict()["mcc"] == 1
    scores = residue_table(score=[0.1 + 0.8 * int(label) for label in TRUTH])
    assert [score(scores, swapped).to_dict()[key] for key in ("auroc", "mcc")] == [1, 1]


@pytest.fixture(scope="module")
def helices(small):
    return {chain.id: chain.states.translate(str.maketrans("HEC", "100")) for chain in small}


@pytest.mark.parametrize("kind", ["fasta", "csv", "jsonl"])
def test_our_own_predictions_are_not_swapped_twice(small_store, helices, kind):
    data = load(small_store, target="binary", labels=helices, classes="1=0,0=1")
    ssp_encode.predict(train(data, "pssm", 5, epochs=1), data, "out", kind)
    assert score("out", data).to_dict()["mcc"] > 0.3


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_a_binary_model_is_scored_by_its_probabilities_against_real_truth(small_store, helices, kind):
    model = train(load(small_store, target="binary", labels=helices), "pssm", 5, epochs=1)
    probabilities = np.concatenate(
        [one.probabilities[:, 1] for one in ssp_encode.predict(model, small_store, "out", kind)]
    )
    values = {
        name: np.arange(len(text)) % 5 + 3.0 * np.array(list(text), int) for name, text in helices.items()
    }
    expected = spearmanr(np.concatenate(list(values.values())), probabilities).statistic
    found = score("out", load(small_store, target="real", labels=values)).to_dict()
    assert found["spearman"] == pytest.approx(expected, abs=1e-5)


def test_classes_under_other_names_are_refused():
    observed = "aaaaaaabbbbbbbbccccS"
    other = write("other.txt", f">a\n{observed.translate(str.maketrans('abc', '123'))}\n")
    with pytest.raises(
        DataError, match=r"has the classes 1, 2, 3, S, but the truth has S, a, b, c.*--classes"
    ):
        score(other, truth(observed, "classes"))
    assert score(other, truth(observed, "classes", classes="a=1,b=2,c=3")).to_dict()["accuracy"] == 1


def test_eight_state_truth_takes_the_rule_of_the_model(small):
    strict = load(EXAMPLES, reduction="H/E")
    model = train(load("demo", reduction="H/E").select(slice(500, 520)), "psoh@1", epochs=1)
    perfect = {chain.id: chain.states for chain in strict}
    assert (
        score(perfect, EXAMPLES).to_dict()["q3"]
        < score(perfect, EXAMPLES, trained_on=model).to_dict()["q3"]
        == 1
    )
    (cell,) = benchmark(tests={"t": EXAMPLES}, predictors={"m": model}).to_dict()["results"]
    assert cell["reduction"] == "H/E"
    (cell,) = benchmark(small, {"t": EXAMPLES}, predictors={"m": model}).to_dict()["results"]
    assert cell["reduction"] == "H/E"
    with pytest.raises(DataError, match="--reduction"):
        benchmark(tests={"t": EXAMPLES}, predictors={"m": model, "usual": train(small, "psoh@1", epochs=1)})


def test_an_offset_of_real_values_changes_nothing(small):
    signs = {chain.id: np.array([1.0 if state == "H" else -1.0 for state in chain.states]) for chain in small}
    found = []
    for offset in (0, 1e9):
        chains = [
            Chain(one.id, one.sequence, tracks=one.tracks, target=signs[one.id] + offset) for one in small
        ]
        data = Dataset.from_chains(chains, "real")
        ssp_encode.predict(train(data, "pssm", 5, epochs=1), data, f"out{offset}")
        scores = score(f"out{offset}", data).to_dict()
        forecast = ssp_encode.rank(data, "pssm@5").to_dict()["results"][0]["forecast"]["score"]
        batch = ChainDataset(data, "psoh")[0].y
        found.append([scores["spearman"], scores["rmse"], forecast, float(batch.max() - batch.min())])
    assert found[1] == pytest.approx(found[0], abs=1e-3)
