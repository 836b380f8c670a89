"""`score`: any program's predictions against observed labels."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from ssp_encode._util.types import Array, Json
from ssp_encode._util.wording import counted, some
from ssp_encode.choices import LEVEL, SOV_AVERAGES
from ssp_encode.dataset.bootstrap import interval, pooled_units, resampled_sums, unit_sums
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.folds import units
from ssp_encode.dataset.history import Skipped
from ssp_encode.dataset.selection import check_states, without
from ssp_encode.dataset.states import STATES
from ssp_encode.errors import DataError, check_choice
from ssp_encode.evaluation.matching import Predicted, match, read_predictors
from ssp_encode.evaluation.significance import sign_flip_test
from ssp_encode.evaluation.tally import SOVS, Measures, tally
from ssp_encode.loading.reporting import settle_damage
from ssp_encode.report.result import Recorded, flattened


class Scores(Recorded):
    """A predictor's scores. `to_frame` has a row for each chain."""

    def plot(self) -> Any:
        """Draw the confusion matrix."""
        from ssp_encode.evaluation.figures import confusion_matrix

        return confusion_matrix(self._record["confusion"])

    def _rows(self) -> list[Json]:
        return [flattened(row) for row in self._record["per_chain"]]

    def _overview(self) -> Any:
        import pandas as pd

        return pd.DataFrame({name: self._record[name] for name in ("mcc", "precision", "recall")})


def score(
    predicted: Predicted,
    truth: Dataset,
    *,
    versus: Predicted | None = None,
    states: int = 3,
    sov: str = "mean",
    allow_missing: bool = False,
    skip_bad: bool = False,
    s_means: str | None = None,
    seed: int = 0,
) -> Scores:
    """Score predictions, with 95% intervals from a bootstrap of the truth's groups, or else its chains.

    Parameters
    ----------
    predicted
        Files and folders (.ss2, .horiz, JPred, CSV or label files), what ``Model.predict`` yields, or a
        mapping from ids to strings of states.
    versus
        A second predictor, to be tested against the first on the same chains. Two paths in ``predicted``
        that name the same chains are taken as two predictors too.
    sov : "mean" or "pooled"
        Whether SOV is the mean over chains, or pooled over all segments.
    allow_missing, skip_bad
        Go on without the chains that have no prediction, or an unusable one. They are listed in the result.
    s_means
        As in `load`.
    """
    check_choice("way to average SOV", sov, SOV_AVERAGES)
    check_states(truth, states)
    if not truth.chains.states.any():
        raise DataError("the truth has no labels; give label, DSSP or structure files")
    rivals = read_predictors(predicted, versus, truth, s_means)
    matched = [match(records, truth, states) for _, records in rivals]
    faults = {name: fault for _, own in matched for name, fault in own.items()}
    places = np.arange(len(truth))
    covered = np.logical_and.reduce([np.isin(places, list(found)) for found, _ in matched])
    damaged = [Skipped(name, fault) for name, fault in faults.items()]
    settle_damage(damaged, skip_bad=skip_bad, nothing_left=not covered.any())
    scorable = truth.class_counts(states).sum(axis=1) > 0
    without(truth, ~scorable, "without labels")
    missing = scorable & ~covered & np.array([name not in faults for name in truth.ids])
    if missing.any() and not allow_missing:
        chains = (
            f"{counted(int(missing.sum()), 'chain')} of {int(scorable.sum()):,} "
            f"({some(truth.chains.ids[missing])})"
        )
        raise DataError(f"there is no prediction for {chains}; --allow-missing scores the rest")
    without(truth, missing, "without a prediction")
    kept = scorable & covered
    if not kept.any():
        raise DataError("no chain has both labels and a prediction")

    data, measures = truth.select(kept), Measures(states, truth.reduction, sov == "pooled")
    tallies = [_tallies(data, places[kept], found, states) for found, _ in matched]
    unit = pooled_units(units(data), seed)
    record = {**_scores(tallies[0], unit, measures, seed), **data.account(states), "sov": sov, "seed": seed}
    record["skipped"] = list(map(asdict, damaged)) + [
        {"id": name, "reason": "no prediction"} for name in truth.chains.ids[missing]
    ]
    record["predictors"] = [name for name, _ in rivals]
    record["versus"] = record["difference"] = None
    if len(rivals) > 1:
        record["versus"], record["difference"] = (
            _scores(tallies[1], unit, measures, seed),
            _difference(tallies, unit, measures, seed),
        )
    each = measures(tallies[0])
    record["per_chain"] = [
        {"id": name, "residues": int(measures.confusion(row).sum())}
        | {key: float(each[key][at]) for key in each if each[key].ndim == 1}
        for at, (name, row) in enumerate(zip(data.ids, tallies[0], strict=True))
    ]
    return Scores({**record, "summary": _summary(record)})


def _tallies(data: Dataset, places: Array, found: Mapping[int, Array], states: int) -> Array:
    order = iter(places.tolist())
    return np.concatenate(
        [
            tally(batch, np.concatenate([found[next(order)] for _ in batch.ids]), states)
            for batch in data.batches()
        ]
    )


def _scores(tallies: Array, unit: Array, measures: Measures, seed: int) -> Json:
    total = tallies.sum(axis=0)
    letters, names = measures.letters(total), STATES[measures.states]
    intervals = {
        name: interval(values)
        if values.ndim == 1
        else {letter: interval(values[:, names.index(letter)]) for letter in letters}
        for name, values in measures(resampled_sums(unit_sums(tallies, unit), seed)).items()
    }
    counts = measures.confusion(total).astype(int)
    shown = [at for at, letter in enumerate(names) if letter in letters or counts[:, at].any()]
    return {
        **measures.named(total, letters),
        "intervals": intervals if unit.any() else None,
        "confusion": {
            names[row]: {names[column]: int(counts[row, column]) for column in shown} for row in shown
        },
    }


def _difference(tallies: list[Array], unit: Array, measures: Measures, seed: int) -> Json:
    """Subtract the second predictor from the first, with paired intervals and a permutation test."""
    ours, theirs = (unit_sums(own, unit) for own in tallies)
    exact, resampled = (
        [measures(how(own)) for own in (ours, theirs)]
        for how in (lambda own: own.sum(axis=0), lambda own: resampled_sums(own, seed))
    )
    names = [name for name in ("q3", "q8", *SOVS) if name in exact[0]]

    def gains(first: Array, second: Array) -> Array:
        one, other = measures(first), measures(second)
        return np.stack([one[name] - other[name] for name in names], axis=-1)

    return {
        name: {
            "value": float(exact[0][name] - exact[1][name]),
            "interval": interval(resampled[0][name] - resampled[1][name]) if unit.any() else None,
            "p_value": p_value,
            "significant": p_value < LEVEL,
        }
        for name, p_value in zip(names, sign_flip_test(ours, theirs, gains, seed).tolist(), strict=True)
    }


def _summary(record: Json) -> str:
    key = f"q{record['states']}"
    name, where = (
        key.upper(),
        f"on {counted(record['residues'], 'residue')} of {counted(record['chains'], 'chain')}",
    )
    if record["difference"]:
        gain = record["difference"][key]
        verdict = "is significant" if gain["significant"] else "is not significant"
        return (
            f"{name} is {100 * record[key]:.1f} for {record['predictors'][0]} and "
            f"{100 * record['versus'][key]:.1f} for {record['predictors'][1]}, "
            f"{where}. The difference {verdict} (p = {gain['p_value']:.2g}, paired permutation test)."
        )
    bounds = record["intervals"] and " (95% interval {:.1f} to {:.1f})".format(
        *(100 * b for b in record["intervals"][key])
    )
    how = "pooled" if record["sov"] == "pooled" else "mean over chains"
    return (
        f"{name} is {100 * record[key]:.1f}{bounds or ''} and SOV'99 is "
        f"{100 * record['sov99']:.1f} ({how}), {where}."
    )
