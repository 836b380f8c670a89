"""What the probe adds to a ranking: the shortlist, the recommendation and the baseline."""

import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import with_leaks

from ssp_encode import UsageError, load, rank
from ssp_encode.ranking.recommendation import recommend_by_forecast
from ssp_encode.stats import Estimate


def noise(chain, width=1):
    return np.random.default_rng(list(chain.sequence.encode())).standard_normal((len(chain.sequence), width))


def ring(chain):
    """Each class lies at its own distance from zero, so that no straight line tells them apart."""
    radius = np.array(["?HEC".index(state) for state in chain.states])
    return radius[:, None] * np.sign(noise(chain))


def probed(ranking):
    return {(row["encoder"], row["window"]) for row in ranking.to_dict()["results"] if row["forecast"]}


def test_an_encoder_that_no_linear_score_sees_still_wins(small):
    data = with_leaks(small, ring=ring)
    assert rank(data, ["pssm", "ring"], [1, 5], probe="none").recommended.encoder == "pssm"
    ranking = rank(data, ["pssm", "ring"], [1, 5])
    assert ranking.recommended == ("ring", 1)
    assert ranking.to_frame().set_index(["encoder", "window"]).forecast_score["ring", 1] > 0.99


def test_the_held_out_score_decides_signal_and_the_probe_speaks_up(small):
    ranking = rank(with_leaks(small, ring=ring), "ring", [1])
    assert ranking.recommended is None
    assert "The probe does find what no linear fit sees" in ranking.summary


def test_the_shortlist_has_each_encoder_and_the_leaders_windows(demo):
    ranking = rank(demo, ["psoh", "pssm"], [1, 13, 21])
    assert probed(ranking) == {("psoh", 21), ("pssm", 13), ("pssm", 21)}
    without = rank(demo, ["psoh", "pssm"], [1, 13, 21], probe="none")
    assert ranking.to_frame()[without.to_frame().columns].equals(without.to_frame())


MANY = ["pssm:pca=1", "pssm:pca=2", "pssm:pca=3", "psoh", "scma", "atchley", "kidera", "freq", "pssm"]


def forecasts_by_encoder(ranking):
    return {row["encoder"]: row["forecast"] for row in ranking.to_dict()["results"] if row["forecast"]}


def test_a_trial_drops_encoders_and_changes_no_forecast(demo):
    ranking = rank(demo, MANY, [3], intervals=False, threads=1)
    shown = forecasts_by_encoder(ranking)
    every = forecasts_by_encoder(rank(demo, MANY, [3], intervals=False, probe="all"))
    assert {"freq", "pssm"} < set(shown) and len(shown) == 3 and len(every) == 9
    assert shown == {name: every[name] for name in shown}
    assert forecasts_by_encoder(rank(demo, MANY, [3], intervals=False, threads=2)) == shown
    assert "6 encoders fell behind" in ranking.summary and "left out 6 encoders" in ranking.methods()


def test_a_wide_track_drops_no_narrow_one(demo):
    """The wide tracks give the labels away, so they lead the trial by far."""

    def wide(chain):
        return np.array([[state == letter for letter in "HEC" * 34] for state in chain.states], float)

    data = with_leaks(demo, a=wide, b=wide, c=wide, noise=lambda chain: noise(chain, 102))
    shown = forecasts_by_encoder(rank(data, ["a", "b", "c", "noise", *MANY[-5:]], [1], intervals=False))
    assert {"a", "b", "c", "pssm"} <= set(shown) and not {"noise", "scma"} & set(shown)


def test_a_small_set_has_no_trial(small):
    assert len(forecasts_by_encoder(rank(small, MANY, [1], intervals=False))) == 9


@pytest.mark.parametrize(
    ("wide_gains", "window"),
    [
        ([3, -2], 1),  # within the margin and within noise
        ([1, 1], 9),  # within the margin, but on every chain
        ([90, -80], 9),  # within noise, but beyond the margin
    ],
)
def test_the_simplest_tie_within_the_margin_is_recommended(small, wide_gains, window):
    narrow, wide = rank(small, "pssm", [1, 9], probe="none").rows
    forecast = Estimate.of_mean(np.full(20, 700.0), np.full(20, 1000), seed=0)
    better = Estimate.of_mean(700.0 + np.tile(wide_gains, 10), np.full(20, 1000), seed=0)
    recommendation = recommend_by_forecast(
        [replace(narrow, forecast=forecast), replace(wide, forecast=better)], None
    )
    assert (recommendation.chosen.setting, recommendation.best.setting) == (("pssm", window), ("pssm", 9))


@pytest.mark.parametrize(
    ("options", "ranked_by"),
    [
        ([], "probe"),
        (["--probe", "none"], "heldout"),
        (["--metric", "heldout"], "heldout"),
        (["--coefficient", "pearson"], "heldout"),
        (["--sampled"], "wcrm"),
        (["--metric", "mdm", "--probe", "all"], "probe"),
    ],
)
def test_a_chosen_metric_turns_the_probe_off_with_a_warning(cli, small_store, options, ranked_by):
    outcome = cli("rank", small_store, "--encoders", "pssm,psoh", "--windows", "3", "--json", *options)
    assert (outcome.json["ranked_by"], outcome.json["measure"]) == (ranked_by, "q3")
    assert all((row["forecast"] is not None) == (ranked_by == "probe") for row in outcome.json["results"])
    assert ("unlike encoders" in outcome.err) == (ranked_by != "probe")


def test_eight_states_are_forecast_as_q8(small):
    ranking = rank(small, "pssm@3", states=8)
    assert ranking.to_dict()["measure"] == "q8"
    assert "a Q8 of" in ranking.summary


def test_gains_over_a_baseline_outside_the_grid(cli, small_store):
    arguments = ["--encoders", "pssm", "--windows", "1,9", "--baseline", "psoh@5", "--csv", "a.csv"]
    record = cli("rank", small_store, *arguments, "--json", "--plot", "gains.svg").json
    *rows, baseline = record["results"]
    assert record["baseline"] == {"encoder": "psoh@5", "window": 5}
    assert baseline["gain"] == {"score": 0, "interval": [0, 0], "p": 1}
    for row in rows:
        assert row["gain"]["score"] == pytest.approx(row["forecast"]["score"] - baseline["forecast"]["score"])
    assert rows[1]["gain"]["interval"][0] > 0.05
    assert "largest gain over the baseline, one-hot at window 5" in record["summary"]
    assert (
        float(next(csv.DictReader(Path("a.csv").read_text().splitlines()))["gain_p"]) == rows[0]["gain"]["p"]
    )


def test_a_baseline_in_the_grid_is_not_added_again(small):
    for baseline in ("pssm@9", "pssm"):
        ranking = rank(small, "pssm", [1, 9], baseline=baseline)
        assert len(ranking.to_frame()) == 2
        assert ranking.to_dict()["baseline"] == {"encoder": "pssm", "window": 9}
    axes = ranking.plot().axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["PSSM at window 9", "PSSM at window 1"]
    assert axes.get_xlabel() == "gain in Q3 over PSSM at window 9"


def test_noise_adds_nothing_to_a_profile(small_store):
    data = load(small_store, tracks={"noise": lambda chain: noise(chain, 20)})
    assert "Nothing gains more than noise" in rank(data, "pssm@5+noise@5", baseline="pssm@5").summary


def test_baselines_that_cannot_be_are_refused(small):
    with pytest.raises(UsageError, match="needs --probe"):
        rank(small, baseline="pssm@3", metric="wcrm")
    with pytest.raises(UsageError, match="must be one encoder"):
        rank(small, baseline="ps*")


def test_rank_and_search_load_no_torch(small_store):
    script = (
        "import sys, ssp_encode; data = ssp_encode.load(sys.argv[1]); ssp_encode.rank(data, 'pssm@3');"
        "ssp_encode.search(data, 'pssm@3'); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, small_store], text=True) == "False\n"


def test_the_baseline_may_be_a_scale_that_is_not_in_the_grid(small):
    record = rank(small, "pssm@3", baseline="atchley@3").to_dict()
    assert record["baseline"] == {"encoder": "atchley@3", "window": 3}
    assert record["results"][0]["gain"]["score"] > 0.05
