import csv
import io
import json
import re
import statistics
from pathlib import Path

import numpy as np
import pytest
from helpers import fasta, write
from scipy import stats

import ssp_encode
from ssp_encode import Chain, DataError, Dataset, UsageError, benchmark, score, train
from ssp_encode.stats import GroupSums, holm

QUICK = ["--encoders", "psoh,pssm", "--window", "5", "--epochs", "1"]
PSOH = "mlp on psoh at window 5"
PSSM = "mlp on pssm at window 5"


@pytest.fixture(scope="module")
def sets(demo):
    return {"first": demo.select(slice(100, 130)), "second": demo.select(slice(130, 150))}


@pytest.fixture
def tests(sets):
    for name, data in sets.items():
        ssp_encode.save(data, f"{name}.h5")
    return ["--test", "first=first.h5", "--test", "second=second.h5"]


def shifted(data, by=1):
    return {chain.id: ("C" * by + chain.states.replace("?", "C"))[:-by] for chain in data}


def cells(result):
    found = result if isinstance(result, dict) else result.to_dict()
    return {(cell["test"], cell["predictor"]): cell for cell in found["results"]}


def test_each_cell_is_what_train_predict_and_score_give(cli, small_store, sets, tests):
    cli("train", small_store, "--encoder", "pssm", "--window", 5, "--epochs", 1, "-o", "pssm.model")
    cli("train", small_store, "--encoder", "psoh", "--window", 5, "--epochs", 1, "-o", "psoh.model")
    for name, data in sets.items():
        write(f"other/{name}.fasta", fasta(shifted(data)))
        for model in ("pssm", "psoh"):
            cli("predict", f"{model}.model", f"{name}.h5", "-o", f"{model}/{name}")
    others = ["--predictor", "saved=pssm.model", "--predictions", "other=other"]
    table = cells(cli("benchmark", small_store, *tests, *QUICK, *others, "--seeds", 1, "--json").json)

    assert len(table) == 8
    for (name, predictor), cell in table.items():
        folder = {PSOH: "psoh", PSSM: "pssm", "saved": "pssm"}.get(predictor)
        source = f"{folder}/{name}" if folder else f"other/{name}.fasta"
        by_hand = cli("score", source, "--truth", f"{name}.h5", "--json").json
        for key in ("chains", "residues", "q3", "sov99", "mcc", "intervals", "confusion", "per_chain"):
            assert cell[key] == by_hand[key]


def test_seeds_give_the_mean_and_the_spread(small, sets):
    test = sets["first"]
    (cell,) = cells(benchmark(small, {"t": test}, "psoh@3", epochs=1, seeds=3, seed=7)).values()
    by_hand = [
        score(train(small, "psoh@3", epochs=1, seed=seed).predict(test), test).to_dict() for seed in (7, 8, 9)
    ]
    accuracies = [scores["q3"] for scores in by_hand]
    assert cell["by_seed"]["q3"] == pytest.approx(accuracies)
    assert cell["q3"] == pytest.approx(statistics.mean(accuracies))
    assert cell["spread"]["q3"] == pytest.approx(statistics.stdev(accuracies))
    assert cell["mcc"]["E"] == pytest.approx(statistics.mean(scores["mcc"]["E"] for scores in by_hand))
    assert cell["log_loss"] == pytest.approx(statistics.mean(scores["log_loss"] for scores in by_hand))


def test_p_values_are_paired_and_corrected_over_the_table(sets):
    programs = {f"by {by}": {name: shifted(data, by) for name, data in sets.items()} for by in (1, 2, 3)}
    table = cells(benchmark(tests=sets, predictions=programs, baseline="BY 2"))
    gains = [cell["difference"]["q3"] for cell in table.values() if cell["difference"]]
    assert len(gains) == 4 and table["first", "by 2"]["difference"] is None
    assert min(gain["p_value"] for gain in gains) == 4 * min(gain["p_uncorrected"] for gain in gains)
    pair = score(programs["by 1"]["first"], sets["first"], versus=programs["by 2"]["first"]).to_dict()
    ours = table["first", "by 1"]["difference"]["q3"]
    assert (ours["value"], ours["p_uncorrected"]) == tuple(
        pair["difference"]["q3"][key] for key in ("value", "p_value")
    )


def test_holm_steps_down_and_never_falls():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_the_luck_of_training_is_not_taken_for_a_difference():
    """Each seed has a skill of its own, which a test over chains alone takes for a difference."""
    from ssp_encode.dataset.target import Target
    from ssp_encode.evaluation.measures import measures_of
    from ssp_encode.evaluation.table import differences

    measures = measures_of(Target.of("mine", "classes", "ab"))
    random = np.random.default_rng(0)

    def sums(seeds, skill=0.7):
        right = random.binomial(200, skill + random.normal(0, 0.01, seeds), (100, seeds))
        counts = np.stack([right, 200 - right, 0 * right, 0 * right], axis=-1)
        return GroupSums(counts.astype(float), measures.overall, seed=0)

    def claims(ours, theirs):
        return differences(ours, theirs)["accuracy"].is_significant

    assert sum(claims(sums(3), sums(3)) for _ in range(200)) <= stats.binom.isf(0.01, 200, 0.05)
    assert sum(claims(sums(1), sums(1)) for _ in range(20)) > 5
    assert sum(claims(sums(3, 0.76), sums(3)) for _ in range(20)) > 15


def test_no_claim_about_a_setting_rests_on_one_seed(cli, small_store, tests):
    usual = cells(cli("benchmark", small_store, *tests, *QUICK, "--json").json)["first", PSSM]
    assert usual["seeds"] == 3 and usual["difference"]["q3"]["p_value"] > 0
    single = cli("benchmark", small_store, *tests, *QUICK, "--seeds", 1, "--json")
    assert [cell["difference"] for cell in single.json["results"]] == [None] * 4
    assert "significant" not in single.json["summary"] and "--seeds 3" in single.err


def test_it_resumes_and_trains_a_damaged_model_again(cli, small_store, tests):
    command = ["benchmark", small_store, *tests, *QUICK, "--cache", "kept", "--json"]
    first = cli(*command).json["results"]
    next(Path("kept/benchmark").iterdir()).write_text("damaged")
    again = cli(*command)
    assert "5 of 6 trainings were finished before" in again.err and again.json["results"] == first
    assert "6 of 8 trainings" in cli(*command, "--seeds", 4).err
    assert "finished before" not in cli(*command, "--epochs", 2).err


def test_test_sets_that_share_ids_stay_apart():
    observed = {"a": ("MKVLAAGG", "CHHHHHCC"), "b": ("GGTYTVKG", "CCEEEECC")}
    sets = {name: Dataset.from_chains([Chain("1", *truth)]) for name, truth in observed.items()}
    for name, (sequence, states) in observed.items():
        write(f"folders/{name}/1.fasta", fasta({"1": states}))
        write(f"{name}.out", fasta({"1": states}))
        write(f"flat/from_{name}.txt", f">1\n{sequence}\n{states}\n")
    table = cells(benchmark(tests=sets, predictions={"x": "folders", "y": "{test}.out", "z": "flat"}))
    assert [cell["q3"] for cell in table.values()] == [1] * 6
    with pytest.raises(DataError, match="1 is a different chain in a and b"):
        benchmark(tests=sets, predictions={"x": "a.out"})


def test_a_program_may_lack_a_test_set(sets):
    result = benchmark(tests=sets, predictions={"x": shifted(sets["second"])})
    assert list(cells(result)) == [("second", "x")]
    assert "x has no predictions for first" in result.notes[0]


def test_marked_test_chains_are_the_default(small):
    data = small.with_chains(split=np.where(np.arange(len(small)) < 10, 3, 1).astype(np.uint8))
    for tests in (None, {"test": data}):
        (cell,) = cells(benchmark(data, tests, "psoh@1", epochs=1)).values()
        assert cell["chains"] == 10 and cell["overlap"]["identical"] == []


def test_the_baseline_may_be_a_spec(small, sets):
    for spec in ("PSSM", "pssm@5"):
        assert (
            benchmark(small, sets, ["psoh", "pssm"], [5], epochs=1, baseline=spec).to_dict()["baseline"]
            == PSSM
        )
    with pytest.raises(UsageError, match="fits several predictors"):
        benchmark(small, sets, "pssm", [3, 5], baseline="pssm")


def test_names_stay_text_in_every_output(cli, sets, tests):
    name = r"=a|b_$\input{x}<i>%"
    write("p.fasta", fasta(shifted(sets["first"]) | shifted(sets["second"])))
    outputs = [
        "--markdown",
        "t.md",
        "--latex",
        "t.tex",
        "--report",
        "r.html",
        "--plot",
        "f.pdf",
        "--csv",
        "-",
    ]
    printed = cli("benchmark", *tests, "--predictions", f"@{name[1:]}=p.fasta", *outputs).out
    assert [row["predictor"] for row in csv.DictReader(io.StringIO(printed))] == [f"'@{name[1:]}"] * 2
    assert (
        r"@a\textbar{}b\_\$\textbackslash{}input\{x\}\textless{}i\textgreater{}\%"
        in Path("t.tex").read_text()
    )
    header, _, row = Path("t.md").read_text().split("\n\n")[1].splitlines()
    assert len(re.findall(r"(?<!\\)\|", row)) == header.count("|") == 4
    assert "<i>" not in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("demo --encoders psoh", "there is no test set"),
        ("--test a=first.h5", "there is no predictor"),
        ("--test a=first.h5 --encoders psoh", "need DATA"),
        ("--test a= --encoders psoh", "expected NAME=DATA"),
        ("demo --test a=first.h5 --encoders psoh --seeds 1000", "the limit is 100"),
        ("demo --test a=first.h5 --encoders psoh --baseline nobody", "is none of the predictors"),
        ("--test a=first.h5 --predictor x=a --predictor x=b", "several predictors are called x"),
    ],
)
def test_bad_usage(cli, tests, arguments, message):
    assert message in cli("benchmark", *arguments.split(), status=2).err


def test_a_lacking_track_is_refused_before_any_training(small):
    with pytest.raises(DataError, match="the test set bare: mlp on pssm at window 17 needs profiles"):
        benchmark(small, {"bare": [Chain("a", "MKVL", "CHHC")]}, "pssm", cache="kept")
    assert not Path("kept").exists()


def test_a_missing_prediction_is_refused_before_any_training(small, sets):
    test = sets["first"]
    partial = {"x": shifted(test.select(slice(1, None)))}
    with pytest.raises(
        DataError, match="the test set t, as x predicts it: there is no prediction for 1 chain"
    ):
        benchmark(small, {"t": test}, "psoh@1", predictions=partial, cache="kept")
    assert not Path("kept").exists()
    table = cells(benchmark(small, {"t": test}, "psoh@1", epochs=1, predictions=partial, allow_missing=True))
    assert [cell["chains"] for cell in table.values()] == [len(test) - 1] * 2


def test_json_holds_no_nan(small, sets):
    assert json.dumps(benchmark(small, sets, "psoh@1", epochs=1).to_dict(), allow_nan=False)
