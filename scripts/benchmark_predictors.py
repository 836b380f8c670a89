"""Train on JPred4's training set and score on its blind set: each model, and scikit-learn's MLPClassifier."""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from common import benchmark_data, hide_notes, print_table
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ssp_encode
from ssp_encode import Dataset
from ssp_encode.dataset.selection import labelled
from ssp_encode.dataset.target import secondary_structure
from ssp_encode.encoders import WindowEncoder

Predictor = Callable[[Dataset], dict[str, str]]


def scikit_learn(data: Dataset) -> tuple[Predictor, int]:
    windows = WindowEncoder("pssm", 17)
    network = MLPClassifier((75,), early_stopping=True, random_state=0)
    pipeline = make_pipeline(windows, StandardScaler(), network).fit(
        data, data.labels(secondary_structure(3))
    )

    def predict(test: Dataset) -> dict[str, str]:
        states = np.array(list("HEC"))[pipeline.predict(test)]
        return {name: "".join(states[rows]) for name, rows in zip(test.ids, test.spans(), strict=True)}

    return predict, network.n_iter_


def ours(kind: str, encoder: str | None, window: int | None, data: Dataset) -> tuple[Predictor, int]:
    model = ssp_encode.train(data, encoder, window, model=kind, device="cpu")
    return lambda test: {one.id: one.states for one in model.predict(test)}, model.record["training"][
        "epochs"
    ]


TRAINERS: dict[str, Callable[[Dataset], tuple[Predictor, int]]] = {
    "scikit-learn": scikit_learn,
    "mlp": partial(ours, "mlp", "pssm", 17),
    "mlp-psoh": partial(ours, "mlp", "psoh", 17),
    "paper-mlp": partial(ours, "paper-mlp", "pssm", 17),
    "cnn": partial(ours, "cnn", None, None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TRAINERS, default=TRAINERS)
    hide_notes()
    training, blind = (
        labelled(ssp_encode.load(benchmark_data() / "jpred4" / name), secondary_structure(3))
        for name in ("training", "blind")
    )
    ssp_encode.train(training.select(slice(5)), "psoh", 1, epochs=1)  # imports are not timed, for either side
    rows = []
    for name in parser.parse_args().only:
        start = time.perf_counter()
        predict, epochs = TRAINERS[name](training)
        taken = time.perf_counter() - start
        scores = ssp_encode.score(predict(blind), blind).to_dict()
        rows.append([name, epochs, taken, 100 * scores["q3"], 100 * scores["sov99"]])
    print_table(
        "On pssm at window 17, unless named otherwise",
        ["model", "epochs", "seconds", "Q3", "SOV'99"],
        rows,
        2,
    )


if __name__ == "__main__":
    main()
