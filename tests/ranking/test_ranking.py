import csv
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, fasta, random_chains, write
from samples import SEQUENCE, THREE

from ssp_encode import load, rank, save
from ssp_encode.compute.workers import Threads
from ssp_encode.dataset.folds import assign_folds, group_numbers
from ssp_encode.encoders.encoder import Encoder
from ssp_encode.encoders.windows import Setting
from ssp_encode.metrics.linear import explained
from ssp_encode.metrics.values import MetricValues
from ssp_encode.preparation.prepare import Prepared
from ssp_encode.ranking.exact import ExactScorer
from ssp_encode.ranking.intervals import chunk_residuals, with_last_class
from ssp_encode.ranking.recommendation import recommend_by_metric
from ssp_encode.ranking.screen_data import ScreenData
from ssp_encode.ranking.setting_scores import SettingScores


def test_jpred4_matches_the_reference(benchmark, jpred4):
    ranking = rank(jpred4, probe="none")
    reference = pd.read_csv(benchmark / "reference/jpred4_metrics.csv").set_index(["encoder", "window"])
    errors = (ranking.to_frame().set_index(["encoder", "window"]) - reference).abs()
    assert len(errors) == 30
    for metric, tolerance in {"mdm": 1e-6, "crmss": 1e-6, "wcrm": 1e-6, "heldout": 0.005}.items():
        assert errors[[f"{metric}_{key}" for key in ("H", "E", "C", "num")]].to_numpy().max() < tolerance
    assert ranking.recommended == ("pssm", 17)
    assert "one-hot ties with BLOSUM62" in ranking.summary


@pytest.mark.parametrize("intervals", [True, False])
def test_permuted_labels_carry_no_signal(demo, intervals):
    labels = np.random.default_rng(0).permutation(demo.read("labels"))
    ranking = rank(replace(demo, columns={**demo.columns, "labels": labels}), intervals=intervals)
    assert ranking.to_frame()[["heldout_H", "heldout_E", "heldout_C", "heldout_num"]].to_numpy().max() < 1e-4
    assert ranking.recommended is None
    assert ranking.summary.startswith("No setting carries signal")


def test_json_and_csv(cli):
    record = cli("rank", "demo", "--windows", "1-6", "--json", "--csv", "a.csv").json
    assert (record["chains"], record["recommended"], record["climbing"]) == (
        1000,
        {"encoder": "pssm", "window": 5},
        True,
    )
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [(row["encoder"], row["window"]) for row in rows] == [
        (e, w) for e in ("psoh", "scma", "freq", "slbl", "pssm") for w in "135"
    ]
    for row, line in zip(record["results"], rows, strict=True):
        assert all(
            list(row[metric]) == ["H", "E", "C", "num"] for metric in ("mdm", "crmss", "wcrm", "heldout")
        )
        low, high = row["heldout_interval"]["num"]
        assert low < row["heldout"]["num"] == float(line["heldout_num"]) < high
    assert sum(record["positions"]["H"]) == pytest.approx(record["results"][-1]["mdm"]["H"])


def test_eight_states(cli):
    row = cli("rank", "demo", "--states", 8, "--encoders", "pssm", "--windows", 3, "--json").json["results"][
        0
    ]
    assert (list(row["heldout"]), row["mdm"]["num"]) == ([*"HGIEBTSC", "num"], None)
    random_chains(0)
    assert "only three" in cli("rank", "random0.jsonl", "--states", 8, status=1).err


@pytest.mark.parametrize("spec", ["pssm", "far", "far@3+freq@1+psoh", "tiny", "alike"])
def test_second_pass_sums_to_the_first(spec):
    """Single precision would lose the small difference between the columns that are alike."""
    tracks = {
        "far": lambda chain: chain.tracks["pssm"][:, :3] + 1e6,
        "tiny": lambda chain: chain.tracks["pssm"][:, :3] * 1e-29,
        "alike": lambda chain: chain.tracks["pssm"][:, :2] @ np.array([[1, 1], [0, 1e-4]]),
    }
    data = random_chains(2, 60, masked=0.05, tracks=tracks)
    data = data.subset(ids=[chain.id for chain in data if chain.states.strip("?")])
    study = ScreenData.of(Prepared.of(data, data.target()), 0)
    (scored,) = ExactScorer(1.0, 1)(study, {Encoder.parse(spec): [1, 5]}, {}, Threads(1)).values()
    residuals = with_last_class(chunk_residuals(study, scored.fits, len(data)).sum(axis=0))
    np.testing.assert_allclose(
        explained(residuals, np.diag(data.counts(study.target).sum(axis=0))),
        scored.scores["heldout"],
        atol=1e-7,
    )


def test_interval_is_as_wide_as_scores_vary_between_data_sets(demo):
    order = np.random.default_rng(0).permutation(len(demo)).reshape(20, -1)
    rows = [rank(demo.select(np.sort(part)), "pssm", [3]).to_dict()["results"][0] for part in order]
    widths = [np.ptp(row["heldout_interval"]["num"]) for row in rows]
    assert np.mean(widths) / 3.92 == pytest.approx(
        np.std([row["heldout"]["num"] for row in rows], ddof=1), rel=0.4
    )


def test_recommending_assorep_comes_with_a_warning(small):
    assert "Powers flatter" in rank(small, "pssm:assorep", [1], probe="none").summary
    assert "Powers flatter" not in rank(small, "pssm", [1], probe="none").summary


def test_a_tie_is_named(small):
    ranking = rank(small, ["psoh", "scma"], [5], probe="none")
    assert ranking.to_dict()["ties"] == [{"encoder": "scma", "window": 5}]
    assert "ties with BLOSUM62" in ranking.summary


def test_fewest_features_within_one_percent_of_the_best_track():
    scores = [
        ("a", 1, 320, 0.700),
        ("a", 3, 960, 0.750),
        ("a:pca=64", 3, 192, 0.743),
        ("a:pca=8", 3, 24, 0.742),
        ("b", 1, 5, 0.749),
    ]
    rows = [
        SettingScores(
            Setting(encoder, window),
            Setting(encoder, window),
            Encoder.parse(encoder).at(window),
            features,
            {"heldout": MetricValues({"num": value})},
        )
        for encoder, window, features, value in scores
    ]
    assert recommend_by_metric(rows, "heldout").chosen.setting == ("a:pca=64", 3)


def test_sampling_overstates_wide_windows_by_features_over_samples(demo):
    exact, sampled = (
        rank(demo, "pssm", [21], probe="none", sampled=how, intervals=False).to_dict()
        for how in (False, True)
    )
    truth = exact["results"][0]["mdm"]["H"]
    assert sampled["metric"] == "wcrm"
    assert sampled["results"][0]["mdm"]["H"] - truth == pytest.approx((1 - truth) * 420 / 10_000, abs=0.008)


def test_a_sample_of_everything_is_exact():
    data = random_chains(0, 60)
    exact, sampled = (
        rank(data, ["pssm", "psoh+pssm@3"], [1, 3], probe="none", sampled=how, intervals=False).to_frame()
        for how in (False, True)
    )
    pd.testing.assert_frame_equal(exact, sampled, atol=1e-9)


def test_distance_correlation_sees_what_pearson_cannot(small):
    labels = {chain.id: chain.states for chain in small}
    random = np.random.default_rng(0)

    def spread(chain):
        return [random.normal() * (5 if state == "H" else 1) for state in labels[chain.id]]

    linear, distance = (
        rank(small, spread, [1], coefficient=how, intervals=False).to_frame().crmss_H[0]
        for how in ("pearson", "dcor")
    )
    assert linear < 0.002 < 0.05 < distance


def test_threads_and_file_order_do_not_change_the_result(small):
    one, other = (
        rank(data, windows=[5], threads=n).to_frame()
        for data, n in ((small, 1), (small.select(np.arange(60)[::-1]), 3))
    )
    pd.testing.assert_frame_equal(one, other, atol=1e-9)


def test_test_chains_stay_out_and_all_settings_share_their_residues(small, caplog):
    data = small.with_chains(split=np.where(np.arange(60) < 50, 1, 3).astype(np.uint8))
    data = replace(
        data, tracks={"pssm": replace(data.tracks["pssm"], status=(np.arange(60) >= 5).astype(np.uint8))}
    )
    ours = rank(data, ["psoh", "pssm"], [3]).to_dict()
    assert ours["results"] == rank(small.select(slice(5, 50)), ["psoh", "pssm"], [3]).to_dict()["results"]
    assert (
        "10 chains marked as the test set" in caplog.text and "5 chains without the track pssm" in caplog.text
    )


def test_identical_sequences_and_groups_share_a_fold():
    sequences = {f"c{n}": "MKVW" + "ACDEFGHIKLMN"[n % 12] for n in range(24)}
    data = load(write("s", fasta(sequences))).with_chains(group=np.array([0, 0, 0] + [-1] * 21))
    fold = assign_folds(group_numbers(data), np.ones(24), 5, 0)
    assert fold[:12].tolist() == fold[12:].tolist() and len(set(fold[:3])) == 1 and len(set(fold)) == 5


@pytest.mark.slow
def test_memory_does_not_grow_with_the_store(demo):
    """Both stores are larger than the probe's sample."""
    peaks = []
    for copies in (2, 10):
        data = demo.select(np.tile(np.arange(len(demo)), copies))
        save(data.with_chains(ids=np.arange(len(data)).astype(str).astype(object)), f"{copies}.h5")
        tracemalloc.start()
        rank(load(f"{copies}.h5"), "pssm", [3], threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--windows", "4"], "window 4 is even"),
        (["--windows", "203"], "limit of 201"),
        (["--windows", "1-999999"], "limit of 201"),
        (["--windows", "9-3"], "neither a window nor a range"),
        (["--encoders", "pssn"], "unknown encoder 'pssn'"),
        (["--encoders", "esm*"], "matches no encoder"),
        (["--encoders", "pssm+psoh", "--windows", "201"], "pca"),
        (["--reduction", "HE"], "unknown 8→3 rule"),
    ],
)
def test_bad_usage(cli, options, cause):
    assert cause in cli("rank", EXAMPLES, *options, status=2).err


@pytest.mark.parametrize(
    ("count", "labels", "cause"),
    [(9, "H" * 10, "only one class"), (3, THREE, "too few chains"), (9, "", "no chain has labels")],
)
def test_bad_data(cli, count, labels, cause):
    write("a", "".join(f">c{n}\n{SEQUENCE[:-1]}{'ACDKWYMNQ'[n]}\n{labels}\n" for n in range(count)))
    assert cause in cli("rank", "a", status=1).err


def test_keeping_values_in_memory_changes_nothing(small_store, monkeypatch):
    data = load(small_store).select(np.arange(59, 0, -2))
    grid = (["pssm", "pssm:pca=4@5+freq", "pssm:pca=4", "slbl:pca=3"], [1, 3])
    kept = rank(data, *grid, probe="none").to_frame()
    monkeypatch.setattr("ssp_encode.ranking.preload._BUDGET", 0)
    pd.testing.assert_frame_equal(kept, rank(data, *grid, probe="none").to_frame(), atol=1e-9, rtol=0)


def test_a_setting_inside_another_scores_as_it_does_alone():
    data = random_chains(1, 60)
    specs = ["psoh@5+freq@5+pssm@5", "pssm@3+psoh@3", "freq", "scma", "pssm@7"]
    together = rank(data, specs, [1, 5], probe="none").to_frame()
    alone = pd.concat(
        [rank(data, spec, [1, 5], probe="none").to_frame() for spec in specs], ignore_index=True
    )
    pd.testing.assert_frame_equal(together, alone, atol=1e-9, rtol=0)
