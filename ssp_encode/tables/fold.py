"""One fold of a comparison: fitting a representation and a classifier, and scoring them on unseen rows."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sklearn import metrics
from threadpoolctl import threadpool_limits

from ssp_encode._util.arrays import Array
from ssp_encode.association.expansion import standardisation
from ssp_encode.tables.classifiers import classify
from ssp_encode.tables.representations import choose_settings, make_method


@dataclass(frozen=True)
class FoldScores:
    """What a fold leaves, in the form in which the cache keeps it."""

    measures: Mapping[str, float]
    residual: list[list[float]]  # the sum of r rᵀ of a least-squares fit to the class indicators


@dataclass(frozen=True, eq=False)
class Fold:
    """A task that any process can run."""

    key: str  # of its scores in the cache
    features: Array
    classes: Array
    training_rows: Array
    test_rows: Array
    method: str
    association: str
    classifier: str
    seed: int

    def run(self) -> tuple[str, FoldScores]:
        """Return the key too, as folds finish in any order."""
        training_classes = self.classes[self.training_rows]
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of convergence and absent classes, hundreds of times over
            training, test = self._represented()
            predicted = classify(self.classifier, self.seed, training, training_classes, test)
            measures = _measures(self.classes[self.test_rows], predicted)
            return self.key, FoldScores(measures, self._residual(training, test).tolist())

    def _represented(self) -> tuple[Array, Array]:
        """Return the training and the test rows under a representation that has seen only the former."""
        classes = self.classes[self.training_rows]
        mean, scale = standardisation(self.features[self.training_rows])
        training = (self.features[self.training_rows] - mean) / scale
        test = (self.features[self.test_rows] - mean) / scale
        transformer = make_method(self.method, self.association, self.seed)
        transformer.set_params(**choose_settings(transformer, training, classes, self.classifier, self.seed))
        return transformer.fit_transform(training, classes), transformer.transform(test)

    def _residual(self, training: Array, test: Array) -> Array:
        indicators = np.eye(self.classes.max() + 1)[self.classes]
        centre = training.mean(axis=0)
        shares = indicators[self.training_rows].mean(axis=0)
        weights = np.linalg.lstsq(training - centre, indicators[self.training_rows] - shares, rcond=1e-6)[0]
        residuals = indicators[self.test_rows] - shares - (test - centre) @ weights
        return np.asarray(residuals.T @ residuals)


def _measures(observed: Array, predicted: Array) -> dict[str, float]:
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        observed, predicted, average="macro", zero_division=0
    )
    return {
        "accuracy": float(np.mean(observed == predicted)),
        "precision": float(precision),
        "recall": float(recall),
        "f1": float(f1),
        "kappa": float(np.nan_to_num(metrics.cohen_kappa_score(observed, predicted))),
    }
