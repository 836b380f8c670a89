"""The tables of each study, as text cells that the terminal and the HTML report share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ssp_encode._util.types import Json
from ssp_encode._util.wording import counted
from ssp_encode.choices import METRIC_NAMES
from ssp_encode.tables.result import MEASURES

SCORE_NAMES = {"q3": "Q3", "q8": "Q8", "sov94": "SOV'94", "sov99": "SOV'99", "sov_refine": "SOV_refine"}
SOV_WAYS = {"mean": "the mean over chains", "pooled": "pooled over segments"}


@dataclass(frozen=True)
class Block:
    """A table whose first ``labels`` columns are text, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    footnote: str = ""


def percent(value: float | None) -> str:
    return "-" if value is None else f"{round(100 * value, 1) + 0.0:.1f}"


def _span(bounds: Sequence[float] | None) -> str:
    return "-" if not bounds else f"{percent(bounds[0])} to {percent(bounds[1])}"


def _p_value(value: float) -> str:
    return f"{value:.2g}"


def scope(record: Json) -> str:
    """Say what was scored."""
    return f"{counted(record['residues'], 'residue')} of {counted(record['chains'], 'chain')}"


def _mark(record: Json, row: Json) -> str:
    setting = {"encoder": row["encoder"], "window": row["window"]}
    return "*" if setting == record["recommended"] else "=" if setting in record.get("ties", ()) else " "


def _rank(record: Json) -> Iterator[Block]:
    metric, results = record["metric"], record["results"]
    cells = {
        (row["encoder"], row["window"]): percent(row[metric]["num"]) + _mark(record, row) for row in results
    }
    encoders, windows = (
        list(dict.fromkeys(row["encoder"] for row in results)),
        sorted({row["window"] for row in results}),
    )
    how = f", mean of 10 samples of {record['sampled']:,}" if record["sampled"] else ""
    how += (
        f", distance correlations on {record['dcor_samples']:,}"
        if record["dcor_samples"] and metric == "crmss"
        else ""
    )
    title = f"{METRIC_NAMES[metric][0].upper()}{METRIC_NAMES[metric][1:]} score ×100, on {scope(record)}{how}"
    legend = (
        "" if not record["recommended"] else "* recommended" + ("   = ties with it" if record["ties"] else "")
    )
    if len(windows) > max(len(encoders), 9):
        rows = [
            [str(window), *(cells.get((encoder, window), "") for encoder in encoders)] for window in windows
        ]
        yield Block(title, ["window", *(f"{encoder} " for encoder in encoders)], rows, footnote=legend)
    else:
        rows = [[encoder, *(cells.get((encoder, window), "") for window in windows)] for encoder in encoders]
        yield Block(
            title, ["encoder \\ window", *(f"{window} " for window in windows)], rows, footnote=legend
        )


def every_metric(record: Json) -> Block:
    """List a ranking's settings with all four metrics."""
    letters = [key for key in record["results"][0]["heldout"] if key != "num"]
    rows = [
        [
            row["encoder"],
            str(row["window"]),
            f"{row['features']:,}",
            *(percent(row[metric]["num"]) for metric in METRIC_NAMES),
            _span(row["heldout_interval"] and row["heldout_interval"]["num"]),
            *(percent(row["heldout"][letter]) for letter in letters),
        ]
        for row in record["results"]
    ]
    header = [
        "encoder",
        "window",
        "features",
        *METRIC_NAMES.values(),
        "95% interval",
        *(f"held-out {letter}" for letter in letters),
    ]
    return Block("Every setting, ×100", header, rows)


def _validate(record: Json) -> Iterator[Block]:
    results, metric, seconds = record["results"], record["metric"], record["seconds"]
    letters = list(results[0]["mcc"])
    names = [
        name
        for name in ("q3", "q8", "sov94" if record["protocol"] == "paper" else "sov99")
        if name in results[0]
    ]

    def cells(row: Json) -> list[str]:
        return [*(percent(row[name]) for name in names), *(percent(row["mcc"][letter]) for letter in letters)]

    header = [*map(SCORE_NAMES.__getitem__, names), *(f"MCC {letter}" for letter in letters)]
    design = (
        f"tested on {scope(record['test'])}"
        if record["test"]
        else f"{record['folds']}-fold on {scope(record)}"
    )
    yield Block(
        f"{record['model']}, {design}; ×100",
        ["encoder", "window ", METRIC_NAMES[metric], *header],
        [
            [row["encoder"], f"{row['window']}{_mark(record, row)}", percent(row[metric]["num"]), *cells(row)]
            for row in results
        ],
        footnote=f"* recommended. SOV is {SOV_WAYS[record['sov']]}.",
    )
    yield Block(
        f"Spearman's ρ ×100: per class against Matthews, num against Q{record['states']}",
        ["metric", *letters, "num"],
        [[METRIC_NAMES[name], *map(percent, values.values())] for name, values in record["spearman"].items()],
    )
    if test := record["marked_test"]:
        yield Block(
            f"The recommended setting on the test set, {scope(test)}; ×100", header, [cells(test)], labels=0
        )
    times = [f"{seconds['ranking']:,.2f} s", f"{seconds['training']:,.1f} s", f"{seconds['speed_up']:,.0f}×"]
    yield Block("Time saved", ["ranking", "training", "speed-up"], [times], labels=0)


def _score(record: Json) -> Iterator[Block]:
    names, intervals, other = (
        [name for name in SCORE_NAMES if name in record],
        record["intervals"],
        record["versus"],
    )
    title, footnote = f"Scores ×100, on {scope(record)}", f"SOV is {SOV_WAYS[record['sov']]}."
    if other:
        gains = record["difference"]
        rows = [
            [
                SCORE_NAMES[name],
                *map(percent, (record[name], other[name], gains[name]["value"])),
                _span(gains[name]["interval"]),
                _p_value(gains[name]["p_value"]),
            ]
            for name in names
        ]
        yield Block(
            title, ["", *record["predictors"], "difference", "95% interval", "p"], rows, footnote=footnote
        )
    else:
        rows = [
            [SCORE_NAMES[name], percent(record[name]), _span(intervals and intervals[name])] for name in names
        ]
        yield Block(title, ["", "score", "95% interval"], rows, footnote=footnote)
    for own, whose in zip((record, other), record["predictors"], strict=False):
        rows = [
            [
                letter,
                percent(own["mcc"][letter]),
                _span(own["intervals"] and own["intervals"]["mcc"][letter]),
                percent(own["precision"][letter]),
                percent(own["recall"][letter]),
                *(f"{n:,}" for n in own["confusion"][letter].values()),
            ]
            for letter in own["mcc"]
        ]
        header = [
            "observed",
            "MCC",
            "95% interval",
            "precision",
            "recall",
            *(f"as {letter}" for letter in own["confusion"]),
        ]
        yield Block(f"By state, and the confusion matrix of {whose}", header, rows)


def per_chain(record: Json) -> Block:
    """List a predictor's scores chain by chain."""
    names = [name for name in SCORE_NAMES if name in record]
    rows = [
        [row["id"], f"{row['residues']:,}", *(percent(row[name]) for name in names)]
        for row in record["per_chain"]
    ]
    return Block("By chain, ×100", ["chain", "residues", *map(SCORE_NAMES.__getitem__, names)], rows)


def _compare(record: Json) -> Iterator[Block]:
    rows = [
        [
            row["table"],
            row["classifier"],
            row["method"],
            *(f"{percent(row[name])} ±{percent(row['std'][name]):>4}" for name in MEASURES),
            percent(row["heldout"]) if row["heldout"] > -1 else "<-100",
            row["verdict"] or "",
        ]
        for row in record["results"]
    ]
    header = ["table", "classifier", "method", *MEASURES, "held-out", "t-test"]
    yield Block(
        "Mean and deviation over folds, ×100",
        header,
        rows,
        3,
        f"The paired t-test is against {record['baseline']}.",
    )
    if len(record["methods"]) == len(rows):
        return
    rows = [
        [
            row["classifier"],
            row["method"],
            *(percent(row[name]) for name in MEASURES),
            "" if row["win"] is None else f"{row['win']}/{row['tie']}/{row['loss']}",
        ]
        for row in record["methods"]
    ]
    yield Block("Means over the tables, ×100", ["classifier", "method", *MEASURES, "win/tie/loss"], rows, 2)
    for test in record["friedman"]:
        statistic = "infinite" if test["statistic"] is None else f"{test['statistic']:.3f}"
        yield Block(
            f"Average ranks with {test['classifier']}",
            list(test["ranks"]),
            [[f"{rank:.2f}" for rank in test["ranks"].values()]],
            0,
            f"Friedman test: F is {statistic}, p = {_p_value(test['p_value'])}. "
            f"Nemenyi's critical difference is {test['critical_difference']:.2f}.",
        )


BLOCKS: dict[str, Callable[[Json], Iterator[Block]]] = {
    "rank": _rank,
    "validate": _validate,
    "score": _score,
    "compare": _compare,
}
