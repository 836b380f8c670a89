"""How often the intervals hold, and how often equal settings are called different, with default options.

benchmark_claims.py [intervals] [benchmark] [rank]
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from common import benchmark_data, hide_notes, print_table

import ssp_encode
from ssp_encode import Chain, Dataset
from ssp_encode._util.arrays import Array
from ssp_encode.dataset.record import ReadOptions
from ssp_encode.evaluation.matching import match
from ssp_encode.evaluation.measures import measures_of
from ssp_encode.evaluation.predicted_values import PredictedValues
from ssp_encode.evaluation.predictions import Predicted, read_predictions
from ssp_encode.evaluation.table import ScoredSet, ScoreRow, differences
from ssp_encode.io.tracks import add_track
from ssp_encode.stats import holm_corrected

DRAWS = 200
SIZES = (10, 15, 20, 30, 50, 100)
SEEDS = 60
SETTINGS = 5
RANKED_CHAINS = (60, 1000)


def predictions() -> Iterator[tuple[str, Predicted, Dataset]]:
    """Yield real predictions of each kind of target, with their truth."""
    folder = benchmark_data()
    targets = folder / "targets"
    yield "JNet", folder / "jpred4/blind_jnet", ssp_encode.load(folder / "jpred4/blind")
    caid = ssp_encode.load(targets / "caid3/disorder_pdb.fasta", target="binary")
    yield "AIUPred", targets / "caid3/AIUPred.caid", caid
    training, test = (
        ssp_encode.load(targets / "dna_binding" / name, target="binary")
        for name in ("DNA_Train_573.fa", "DNA_Test_181.fa")
    )
    yield "DNA binding", list(ssp_encode.train(training, "psoh@21").predict(test)), test
    chezod = ssp_encode.load(targets / "chezod", target="real")
    training, test = chezod.select(slice(600)), chezod.select(slice(600, None))
    yield "CheZOD", list(ssp_encode.train(training, "psoh@21").predict(test)), test
    tmbed = ssp_encode.load(
        targets / "tmbed/cv_00_a.fasta", target="classes", unknown="U", classes="H=Hh,B=Bb,i=1,o=2"
    )
    yield "TMbed", targets / "tmbed/cv_00.pred", tmbed


def _row(truth: Dataset, values: Mapping[int, PredictedValues], chains: Array) -> ScoreRow:
    """Score some chains, each as a group of its own even if it was drawn twice."""
    data = truth.select(chains)
    measures = measures_of(truth.target())
    sums = measures.chain_sums(data, PredictedValues.joined([values[chain] for chain in chains.tolist()]))
    scored = ScoredSet.of("", data, truth.target(), "mean")
    return ScoreRow("", scored, measures.group_sums(sums[:, None].astype(float), 0))


def _flat(record: Mapping[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{path}{key} ")
        else:
            yield f"{path}{key}", value


def intervals() -> None:
    """Draw chains with replacement. The truth that an interval should hold is the score on all of them."""
    random = np.random.default_rng(1)
    rows = []
    for name, predicted, truth in predictions():
        target = truth.target()
        truth = truth.loaded([])
        values = match(
            read_predictions(predicted, target, ReadOptions()), truth, target, None
        ).values_by_chain
        everything = np.array([chain for chain in sorted(values) if truth.has_labels(target)[chain]])
        true_scores = dict(_flat(_row(truth, values, everything).performance.to_dict()))
        held: dict[str, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for size in SIZES:
            for _ in range(DRAWS):
                shown = _row(truth, values, random.choice(everything, size)).to_dict()["intervals"]
                for key, bounds in _flat(shown or {}):
                    if bounds:
                        held[key][size].append(bounds[0] <= true_scores[key] <= bounds[1])
        for key, by_size in held.items():
            cells = [
                f"{100 * np.mean(one):.0f} of {len(one)}" if (one := by_size[size]) else "" for size in SIZES
            ]
            rows.append([name, key, *(cell.removesuffix(f" of {DRAWS}") for cell in cells)])
    print_table("Intervals that hold, %, by the number of chains", ["predictor", "score", *SIZES], rows)


def benchmark() -> None:
    """Train one setting with many seeds, deal them out to rows, and compare those as `benchmark` does."""
    training = ssp_encode.load(benchmark_data() / "jpred4/training").select(slice(300))
    blind = ssp_encode.load(benchmark_data() / "jpred4/blind")
    random = np.random.default_rng(0)
    (row,) = ssp_encode.benchmark(training, {"blind": blind}, "pssm@9", seeds=SEEDS).table.rows
    rows = []
    for seeds, settings in ((3, 2), (3, SETTINGS), (1, 2)):
        claims = []
        for _ in range(DRAWS):
            dealt = random.permutation(SEEDS)[: seeds * settings].reshape(settings, seeds)
            base, *others = (replace(row.sums, values=row.sums.values[:, own]) for own in dealt)
            gains = holm_corrected([differences(other, base)["q3"] for other in others])
            claims.append(any(gain.is_significant for gain in gains))
        rows.append([seeds, settings, 100 * np.mean(claims)])
    print_table("benchmark: tables with a false difference in Q3", ["seeds", "settings", "%"], rows, 1)


def _permuted_profile(order: Array) -> Callable[[Chain], Array]:
    return lambda chain: chain.tracks["pssm"][:, order]


def rank() -> None:
    """The settings are the profile with its columns in other orders, so only the probe's luck differs."""
    demo = ssp_encode.load("demo")
    random = np.random.default_rng(0)
    rows = []
    for chains in RANKED_CHAINS:
        claims = []
        for seed in range(DRAWS):
            data = demo.select(np.sort(random.choice(len(demo), chains, replace=False)))
            for number in range(SETTINGS):
                data = add_track(data, f"order{number}", _permuted_profile(random.permutation(20)))
            result = ssp_encode.rank(data, "order*", [5], baseline="order0", seed=seed)
            ties = result.recommendation.ties if result.recommendation else ()
            is_significant = any(row.gain and row.gain.is_significant for row in result.rows)
            claims.append([is_significant, result.recommended != result.baseline, len(ties) < SETTINGS - 1])
        rows.append([chains, *(100 * np.mean(claims, axis=0))])
    header = ["chains", "a significant difference", "the baseline is displaced", "not all tie"]
    print_table(f"rank: runs on {SETTINGS} equal settings, %", header, rows, 1)


if __name__ == "__main__":
    hide_notes()
    studies = {"intervals": intervals, "benchmark": benchmark, "rank": rank}
    for study in sys.argv[1:] or studies:
        studies[study]()
