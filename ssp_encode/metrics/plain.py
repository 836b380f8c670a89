"""The plain twin of the moments engine: explicit windows and textbook formulas, to be checked by eye."""

import numpy as np

from ssp_encode._util.arrays import Array


def plain_windows(features: Array, segments: Array, window: int) -> Array:
    """Build every residue's zero-padded window, (residues, window × width)."""
    pieces = []
    for piece in np.split(features, np.cumsum(segments)[:-1]):
        padded = np.pad(piece, ((window // 2, window // 2), (0, 0)))
        pieces.append(np.hstack([padded[start : start + len(piece)] for start in range(window)]))
    return np.vstack(pieces)


def plain_scores(
    table: Array, classes: Array, folds: Array, coding: Array, alpha: float = 1.0
) -> dict[str, Array]:
    """Compute the four metrics from explicit rows. Each has a value per class, then ``num``."""
    x = table[:, np.ptp(table, axis=0) > 0]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = np.eye(classes.max() + 1)[classes]
    centred = y - y.mean(axis=0)
    total = centred.T @ centred

    def scores(residual: Array) -> Array:
        left = residual.T @ residual
        overall = np.linalg.det(left[1:, 1:]) / np.linalg.det(total[1:, 1:])
        return np.append(1 - np.diag(left) / np.diag(total), 1 - overall)

    def fit(rows: Array, targets: Array) -> Array:
        return np.asarray(np.linalg.lstsq(x[rows] - x[rows].mean(axis=0), targets[rows], rcond=1e-12)[0])

    residual = centred - x @ fit(np.arange(len(x)), centred)
    wcrm = scores(residual)
    mdm = np.append(wcrm[:-1], 1 - np.sum((residual @ coding) ** 2) / np.sum((centred @ coding) ** 2))

    for fold in np.unique(folds):
        train = folds != fold
        test = folds == fold
        base = y[train].mean(axis=0)
        residual[test] = y[test] - base - (x[test] - x[train].mean(axis=0)) @ fit(train, y - base)

    def eta_squared(groups: Array) -> Array:
        return np.asarray(
            sum(np.mean(groups == g) * x[groups == g].mean(axis=0) ** 2 for g in np.unique(groups))
        )

    etas = np.array([eta_squared(groups) for groups in [*y.T, classes]])
    off_diagonal = (x.T @ x / len(x))[~np.eye(x.shape[1], dtype=bool)]
    beta = alpha * np.abs(off_diagonal).mean() if off_diagonal.size else 0.0
    crmss = (1 - beta) * etas.sum(axis=1) + beta * etas.max(axis=1)
    return {"mdm": mdm, "crmss": crmss, "wcrm": wcrm, "heldout": scores(residual)}


def plain_real_scores(table: Array, values: Array, folds: Array, alpha: float = 1.0) -> dict[str, float]:
    """Compute the four metrics for a real target. Three are R², and CR-MSS takes each feature's r²."""
    x = table[:, np.ptp(table, axis=0) > 0]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    design = np.column_stack([x, np.ones(len(x))])

    def errors(train: Array, test: Array) -> float:
        weights = np.linalg.lstsq(design[train], values[train], rcond=1e-12)[0]
        return float(np.sum((values[test] - design[test] @ weights) ** 2))

    total = np.sum((values - values.mean()) ** 2)
    everything = np.ones(len(x), bool)
    fitted = 1 - errors(everything, everything) / total
    heldout = 1 - sum(errors(folds != fold, folds == fold) for fold in np.unique(folds)) / total
    squares = np.array([np.corrcoef(column, values)[0, 1] ** 2 for column in x.T])
    off_diagonal = (x.T @ x / len(x))[~np.eye(x.shape[1], dtype=bool)]
    beta = alpha * np.abs(off_diagonal).mean() if off_diagonal.size else 0.0
    crmss = (1 - beta) * squares.sum() + beta * squares.max()
    return {"mdm": fitted, "crmss": crmss, "wcrm": fitted, "heldout": heldout}
