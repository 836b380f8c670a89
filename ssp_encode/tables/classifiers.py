"""The classifiers that `compare` offers, with scikit-learn's defaults."""

from typing import Any

import numpy as np

from ssp_encode._util.arrays import Array


def make_classifier(name: str, seed: int) -> Any:
    """Return a new classifier."""
    from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm

    from ssp_encode.association.comparators import logistic_regression

    return {
        "lr": logistic_regression(seed),
        "svm": svm.SVC(),
        "knn": neighbors.KNeighborsClassifier(),
        "rf": ensemble.RandomForestClassifier(random_state=seed),
        "perceptron": linear_model.Perceptron(random_state=seed),
        "gnb": naive_bayes.GaussianNB(),
    }[name]


def classify(name: str, seed: int, train: Array, classes: Array, test: Array, **settings: int) -> Array:
    """Train a classifier and predict the test rows."""
    classifier = make_classifier(name, seed).set_params(**settings)
    if name == "knn":
        classifier.n_neighbors = min(classifier.n_neighbors, len(train))
    if np.ptp(classes) == 0:
        return np.full(len(test), classes[0])
    return np.asarray(classifier.fit(train, classes).predict(test))


def classify_quickly(name: str, seed: int, train: Array, classes: Array, test: Array) -> Array:
    """As `classify`, for inner cross-validation, which fits hundreds of models a table.

    A forest gets fewer trees. For "lr", liblinear's objective is minimised for all classes at once, in matrix
    products.
    """
    if name == "rf":
        return classify(name, seed, train, classes, test, n_estimators=20)
    if name != "lr":
        return classify(name, seed, train, classes, test)
    from scipy.optimize import minimize

    present = np.unique(classes)
    design = np.column_stack([train, np.ones(len(train))])
    signs = np.where(classes[:, None] == present, 0.5, -0.5)
    # Scaling each weight by its expected curvature spares most of the iterations.
    share = (signs > 0).mean(axis=0)
    scale = 1 / np.sqrt(1 + np.outer((design**2).sum(axis=0), 0.3 * share * (1 - share)))

    def objective(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(scale.shape) * scale
        half = design @ weights * signs  # half the margin
        size = np.abs(half)
        decay = np.exp(-2 * size)
        loss = (size - half).sum() + np.log1p(decay).sum() + (weights**2).sum() / 2
        slope = (np.copysign((1 - decay) / (1 + decay), half) - 1) * signs
        return float(loss), ((design.T @ slope + weights) * scale).ravel()

    options = {"maxiter": 100, "ftol": 1e-5, "maxcor": 6}
    best = minimize(objective, np.zeros(scale.size), jac=True, method="L-BFGS-B", options=options)
    weights = best.x.reshape(scale.shape) * scale
    return np.asarray(present[(test @ weights[:-1] + weights[-1]).argmax(axis=1)])
