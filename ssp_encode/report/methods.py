"""A methods paragraph to paste into a paper."""

import platform
from importlib.metadata import version

from ssp_encode._util.types import Json
from ssp_encode._util.wording import counted, some
from ssp_encode._version import VERSION
from ssp_encode.choices import METRIC_NAMES
from ssp_encode.dataset.bootstrap import REPLICATES
from ssp_encode.report.tables import SOV_WAYS, scope

_LIBRARIES = {
    "rank": ["numpy"],
    "validate": ["numpy", "torch"],
    "score": ["numpy"],
    "compare": ["numpy", "scikit-learn"],
}


def methods_paragraph(kind: str, record: Json) -> str:
    """Name the data, the conventions, the versions and the seed."""
    steps = {
        "rank": (_data, _ranking),
        "validate": (_data, _ranking, _training),
        "score": (_data, _scoring),
        "compare": (_comparing,),
    }
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES[kind])
    software = (
        f"The analysis used ssp_encode {VERSION} (Python {platform.python_version()}, "
        f"{libraries}) with seed {record['seed']}."
    )
    return " ".join([*(step(record) for step in steps[kind]), software])


def _unit(record: Json) -> str:
    return "homology groups" if record["groups"] else "chains (identical sequences together)"


def _data(record: Json) -> str:
    groups = f" in {counted(record['groups'], 'homology group')}" if record["groups"] else ""
    labels = "Labels had three states as given."
    if record["states"] == 8:
        labels = "Labels had the eight DSSP states, with P as coil."
    elif record["reduction"]:
        labels = (
            "DSSP states were reduced to three by {} to helix, {} to strand and the rest to coil.".format(
                *record["reduction"].split("/")
            )
        )
    return (
        f"The data ({some(record['sources'])}) held {scope(record)}{groups}, not counting masked residues. "
        f"{labels}"
    )


def _ranking(record: Json) -> str:
    text = (
        "Encoders and centred, zero-padded windows were ranked by the "
        f"overall {METRIC_NAMES[record['metric']]} score"
    )
    if record["metric"] == "heldout":
        text += (
            ", 1 − det(residual)/det(total) of a least-squares fit to the class indicators "
            f"under five-fold cross-validation over {_unit(record)}."
        )
    else:
        text += " of Armano and Tamponi" + (
            f", with α = {record['alpha']:g}." if record["metric"] == "crmss" else "."
        )
    if record["sampled"]:
        text += f" Scores are means of 10 samples of {record['sampled']:,} residues."
    if record["dcor_samples"]:
        text += f" CR-MSS used bias-corrected distance correlations on {record['dcor_samples']:,} residues."
    if record["results"][0].get("heldout_interval"):
        text += f" Intervals and ties come from {REPLICATES:,} paired bootstrap samples of {_unit(record)}."
    return (
        f"{text} The recommended setting is the one of the best encoder that has "
        "the fewest features within 1% of its best score."
    )


def _training(record: Json) -> str:
    design = (
        f"tested on {scope(record['test'])}"
        if record["test"]
        else f"scored by {record['folds']}-fold cross-validation over {_unit(record)}"
    )
    return (
        f"The predictor {record['model']} was trained on {counted(len(record['results']), 'setting')} "
        f"and {design}. {_measures(record)}"
    )


def _measures(record: Json) -> str:
    return (
        f"Accuracy and Matthews coefficients are pooled over residues, and SOV is {SOV_WAYS[record['sov']]}."
    )


def _scoring(record: Json) -> str:
    text = (
        f"{_measures(record)} The 95% intervals come from {REPLICATES:,} "
        f"bootstrap samples of {_unit(record)}."
    )
    if record["versus"]:
        text += (
            " The two predictors were compared by a two-sided paired permutation test over the same units."
        )
    return text + (
        f" {counted(len(record['skipped']), 'chain')} without a usable prediction were left out."
        if record["skipped"]
        else ""
    )


def _comparing(record: Json) -> str:
    tables, methods, classifiers, folds = (
        list(dict.fromkeys(row[key] for row in record["results"]))
        for key in ("table", "method", "classifier", "folds")
    )
    text = (
        f"The representations {some(methods, 10)} were compared on "
        f"{counted(len(tables), 'table')} ({some(tables)}) with the "
        f"classifiers {some(classifiers, 10)}, by shuffled, "
        f"stratified cross-validation in {' or '.join(map(str, sorted(folds)))} folds. "
        "Scaling, the representation and its settings were fitted inside each training fold. "
        f"AssoRep (Liang et al. 2025) used the association {record['association']}. Precision, "
        "recall and F1 are macro averages. "
        f"Wins and losses against {record['baseline']} are by a two-sided paired t-test at 0.05."
    )
    return text + (
        " Ranks were tested with Iman and Davenport's F and Nemenyi's critical difference."
        if record["friedman"]
        else ""
    )
