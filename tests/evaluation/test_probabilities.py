"""What a user's own network hands to `score`."""

import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss

from ssp_encode import Chain, DataError, Dataset, score


@pytest.fixture(scope="module")
def probabilities(small):
    random = np.random.default_rng(0)
    return {chain.id: random.dirichlet([1, 1, 1], len(chain.sequence)) for chain in small}


def scored_rows(data, probabilities):
    states = np.array(list("".join(chain.states for chain in data)))
    rows = np.concatenate([probabilities[chain.id] for chain in data])
    return np.array(["HEC".index(state) for state in states[states != "?"]]), rows[states != "?"]


def test_log_loss_and_calibration(small, probabilities):
    observed, rows = scored_rows(small, probabilities)
    is_right = rows.argmax(axis=1) == observed
    confidence = rows.max(axis=1)
    bins = [(low / 15 <= confidence) & (confidence < (low + 1) / 15) for low in range(5, 15)]
    error = sum(own.mean() * abs(is_right[own].mean() - confidence[own].mean()) for own in bins)
    scores = score(probabilities, small).to_dict()
    assert scores["q3"] == pytest.approx(is_right.mean())
    assert scores["log_loss"] == pytest.approx(log_loss(observed, rows))
    assert scores["calibration_error"] == pytest.approx(error)


@pytest.mark.parametrize(
    "form",
    [
        lambda rows: torch.tensor(rows, requires_grad=True),
        lambda rows: rows.tolist(),
        lambda rows: rows.argmax(axis=1),
        lambda rows: torch.tensor(rows).argmax(dim=1),
        lambda rows: ["HEC"[place] for place in rows.argmax(axis=1)],
    ],
)
def test_every_form_gives_the_same_accuracy(small, probabilities, form):
    given = {name: form(rows) for name, rows in probabilities.items()}
    assert score(given, small).to_dict()["confusion"] == score(probabilities, small).to_dict()["confusion"]


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (np.log, "logits need a softmax"),
        (np.transpose, "a row for each residue"),
        (lambda rows: rows.argmax(axis=1) + 1, "numbered from 0 to 2"),
        (lambda rows: np.vstack([rows, rows[:1]]), "residues"),
        (lambda rows: rows * np.nan, "has no prediction"),
    ],
)
def test_what_is_no_prediction_is_refused(small, probabilities, form, message):
    with pytest.raises(DataError, match=message):
        score({name: form(rows) for name, rows in probabilities.items()}, small)


def test_eight_states_are_summed_into_three():
    truth = [Chain("a", "MK", "HE")]
    rows = [[0.3, 0.2, 0.1, 0.1, 0.1, 0.1, 0.1, 0], [0, 0, 0, 0.4, 0.1, 0.2, 0.2, 0.1]]
    assert score({"a": rows}, truth).to_dict()["log_loss"] == pytest.approx(-np.log([0.6, 0.5]).mean())


def test_a_binary_target_takes_one_column_or_two():
    truth = Dataset.from_chains([Chain("a", "MKVL", target="0110")], "binary")
    positive = np.array([0.1, 0.8, 0.4, 0.5])
    for given in (positive, positive[:, None], np.column_stack([1 - positive, positive])):
        scores = score({"a": given}, truth).to_dict()
        assert scores["auroc"] == 0.75 and scores["log_loss"] == pytest.approx(
            log_loss([0, 1, 1, 0], positive)
        )
    assert score({"a": 10 * positive}, truth).to_dict()["log_loss"] is None


def test_numbers_beside_classes_that_are_digits():
    truth = Dataset.from_chains([Chain("a", "MKV", target="123")], "classes")
    for numbers in ([0, 1, 2], [1, 2, 3]):
        assert score({"a": numbers}, truth).to_dict()["accuracy"] == 1
    with pytest.raises(DataError, match="could be the classes"):
        score({"a": [1, 2, 2]}, truth)
