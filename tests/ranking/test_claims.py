"""No claim is surer than the data allows."""

import numpy as np
import pytest
from helpers import with_leaks
from scipy import stats

import ssp_encode
from ssp_encode import Chain, Dataset, rank, score
from ssp_encode.stats import Estimate, t_quantile


def noise(width, seed):
    return lambda chain: np.random.default_rng([seed, *chain.id.encode()]).normal(
        size=(len(chain.sequence), width)
    )


@pytest.mark.parametrize("level", [0.05, 0.001])
@pytest.mark.parametrize("freedom", [3, 9.5, 1000])
def test_critical_values_are_scipys(level, freedom):
    assert t_quantile(level, freedom) == pytest.approx(stats.t.isf(level / 2, freedom), rel=0.05)


@pytest.mark.parametrize("chains", [10, 30])
def test_intervals_hold(chains):
    """Chains differ widely in length, and a twentieth of them are predicted wholly wrongly."""
    random = np.random.default_rng(0)
    held = []
    for _ in range(200):
        lengths = random.lognormal(5, 0.7, chains).round()
        accuracies = random.beta(40, 2, chains) * (random.random(chains) > 0.05)
        held.append(
            Estimate.of_mean(accuracies * lengths, lengths, 0, informative=chains).interval.holds(
                0.95 * 40 / 42
            )
        )
    assert np.mean(held) >= 0.9


def test_few_chains_get_no_interval(small):
    for chains, has_intervals in ((2, False), (9, False), (10, True)):
        truth = small.select(slice(chains))
        result = score({chain.id: "C" * len(chain.sequence) for chain in truth}, truth)
        assert (result.to_dict()["intervals"] is not None) == has_intervals == ("interval" in result.summary)
        assert ("at least 10 unrelated chains" in next(result.blocks()).footnote) != has_intervals


def test_noise_does_not_displace_the_baseline(small):
    data = with_leaks(small, **{f"n{number}": noise(1, number) for number in range(8)})
    result = rank(data, [f"scma@5+n{number}@1" for number in range(8)], baseline="scma@5")
    assert result.recommended == ("scma@5", 5) and "Nothing gains more than noise" in result.summary
    gains = sorted(
        (row.gain for row in result.rows if row.setting != result.baseline),
        key=lambda gain: gain.p_uncorrected,
    )
    assert gains[0].p_value == min(8 * gains[0].p_uncorrected, 1)


def test_a_real_gain_displaces_the_baseline(small):
    result = rank(small, "pssm@5", baseline="scma@5")
    assert result.recommended == ("pssm@5", 5)
    singly = [rank(small, "pssm@5").rows[0].forecast.value]
    assert (
        list(result.rows[0].forecast.by_seed[:1]) == singly and len(set(result.rows[0].forecast.by_seed)) == 3
    )


@pytest.mark.parametrize("probe", ["auto", "none"])
@pytest.mark.parametrize("seed", range(2))
def test_a_needless_stage_is_not_recommended(small, probe, seed):
    def signal(chain):
        return noise(2, seed)(chain) + np.array([[state == "H", state == "E"] for state in chain.states])

    result = rank(with_leaks(small, d=signal), ["d:pca=2", "d"], [1], probe=probe, seed=seed)
    assert result.recommended == ("d", 1)


def test_the_forecast_for_a_feature_with_two_values_is_what_training_gives(small):
    random = np.random.default_rng(0)
    chains = []
    for chain in small:
        feature = random.integers(2, size=(len(chain.sequence), 1))
        values = 2 * feature[:, 0] + random.normal(size=len(feature))
        chains.append(Chain(chain.id, chain.sequence, tracks={"two": feature}, target=values))
    data = Dataset.from_chains(chains, "real")
    low, high = rank(data, "two@1").to_dict()["results"][0]["forecast"]["interval"]
    trained = score(ssp_encode.train(data, "two@1").predict(data), data).to_dict()["spearman"]
    best = stats.spearmanr(
        *(
            np.concatenate(side)
            for side in zip(*((one.tracks["two"][:, 0], one.target) for one in chains), strict=True)
        )
    )
    assert low < trained < high and trained == pytest.approx(best.statistic, abs=0.005)
