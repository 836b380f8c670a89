"""What a first-time reader and a referee are told."""

import csv
import html
import io
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import EXAMPLES, ROOT, fasta, write
from scipy.stats import pearsonr

import ssp_encode
from ssp_encode import UsageError
from ssp_encode.cli.application import commands

PROTEINS = ROOT / "examples/proteins.csv"
FUNCTION = f"{ROOT / 'examples/mine.py'}:hydropathy"


def methods_of(page):
    return html.unescape(re.search(r'class="methods">(.*?)</p>', Path(page).read_text())[1])


def figures_in(page):
    return re.findall(r"<figcaption>(.*?)<", Path(page).read_text())


def test_the_answer_leads_in_plain_names_and_its_encoder_trains(cli, small_store):
    arguments = ["rank", small_store, "--encoders", "onehot,blosum", "--windows", "1,5"]
    answer, forecasts, screen = cli(*arguments).out.strip().split("\n\n")
    assert re.match(r"Use (one-hot|BLOSUM62) at window 5. The mlp, a neural network with one hidden", answer)
    assert forecasts.startswith("Forecast") and screen.startswith("Held-out")
    assert "one-hot" in screen and "BLOSUM62" in screen
    assert not re.search("psoh|scma|=", answer + forecasts + screen)

    recommended = cli(*arguments, "--json").json["recommended"]
    spec = re.search(r"--encoder (\S+)\.$", answer)[1]
    model = cli("train", small_store, "--encoder", spec, "--epochs", 1, "-o", "m", "--json").json
    assert (model["encoder"], model["window"]) == (f"{recommended['encoder']}@5", 5)


def test_a_csv_has_the_forecast_before_the_metrics_even_if_its_first_row_has_none(cli, small_store):
    text = cli("rank", small_store, "--encoders", "onehot", "--windows", "1,9", "--csv", "-").out
    header, first, second = csv.reader(io.StringIO(text))
    assert header[:4] == ["encoder", "window", "features", "forecast_score"]
    assert first[:4] == ["psoh", "1", "20", ""] and 0.5 < float(second[3]) < 0.7


def test_a_correlation_is_written_as_the_field_does(cli, small):
    random = np.random.default_rng(0)
    truth = {chain.id: random.normal(size=len(chain.sequence)) for chain in small}
    guess = {name: values + random.normal(size=len(values)) for name, values in truth.items()}
    for name, labels in (("truth", truth), ("guess", guess)):
        lines = (f">{c.id}\n{c.sequence}\n{';'.join(map(str, labels[c.id]))}\n" for c in small)
        write(name, "".join(lines))
    r = pearsonr(*(np.concatenate(list(labels.values())) for labels in (truth, guess))).statistic
    said = cli("score", "guess", "--truth", "truth", "--target", "real").out
    assert re.search(rf"Pearson's r +{r:.2f} +0\.\d\d to 0\.\d\d", said) and "×100" not in said


def test_the_forecast_of_a_correlation_is_drawn_unscaled():
    data = ssp_encode.load(PROTEINS, target="helix=real", per_protein=True)
    ranking = ssp_encode.rank(data, "onehot:mean,onehot:max")
    best = ranking.to_frame().forecast_score.max()
    assert f"ρ of {best:.2f} (" in ranking.summary
    assert ranking.plot().axes[0].lines[0].get_xdata() == pytest.approx([best])


@pytest.mark.parametrize("labels", ["0011000010", "0.1;0.5;1;2;3;4;5;6;7;8.5", "iiiMMMMooo"])
def test_a_good_file_of_other_labels_is_not_called_damaged(cli, labels):
    write("three", f">a\nMKVLAWDRYN\n{labels}\n")
    write("table.csv", f"id,sequence,label\na,MKVLAWDRYN,{labels}\n")
    for name in ("three", "table.csv"):
        refusal = cli("info", name, status=1).err
        assert "--target" in refusal and "damaged" not in refusal


@pytest.mark.parametrize("command", commands.commands)
def test_help_starts_with_a_few_options_and_loses_none(cli, command):
    text = cli(command, "--help").out
    first = text.split("\nOptions:\n")[1].split("\n\n")[0]
    assert 2 <= len(re.findall(r"^  -", first, re.MULTILINE)) <= 7
    options = [one for one in commands.commands[command].params if one.opts[0].startswith("-")]
    listed = re.findall(r"^  (-[\w-]+)", text.partition("\nOptions:")[2], re.MULTILINE)
    assert sorted(listed) == sorted(["-h", *(one.opts[0] for one in options if not one.hidden)])


def test_predict_offers_no_option_for_labels_and_needs_none(cli, small_store):
    cli("train", small_store, "--encoder", "onehot@1", "--epochs", 1, "-o", "m")
    assert not re.search("--(reduction|s-means|label-order|min-plddt)", cli("predict", "--help").out)
    plain = cli("predict", "m", write("plain", fasta({"a": "MKVLAWDRYN"})), "-o", "-").out
    for text in (
        ">a\nMKVLAWDRYN\n0120120122\n",
        ">a TARGET=0.7\nMKVLAWDRYN\n",
        "id,sequence,label\na,MKVLAWDRYN,2\n",
    ):
        assert cli("predict", "m", write("labelled", text), "-o", "-").out == plain
    cli("predict", "m", write("mixed", ">a\nMKVLAWDRYN\nCSSSSSSSCC\n>b\nMKVLAWDRYA\nCTTSHHHEEG\n"), "-o", "-")
    said = cli("predict", "m", "plain", "-o", "-", "--reduction", "H/E")
    assert said.out == plain and "no use for --reduction" in said.err


def test_a_store_keeps_its_commands_without_folders(cli, small_store, tmp_path):
    store = tmp_path / "private" / "mine.h5"
    store.parent.mkdir()
    cli("import", EXAMPLES / "sequences.fasta", EXAMPLES / "labels.fasta", "--reduction=H/EB", f"-o{store}")
    cli("import", store, "--function", f"own={FUNCTION}", "-o", store)
    expected = [
        "ssp-encode import sequences.fasta labels.fasta -o mine.h5 --reduction H/EB",
        "ssp-encode import mine.h5 -o mine.h5 --function own=mine.py:hydropathy",
    ]
    assert list(ssp_encode.load(store).facts.commands) == expected
    cli("rank", store, "--encoders", "own", "--windows", 1, "--report", "r.html")
    assert "\n".join([*expected, "ssp-encode rank "]) in Path("r.html").read_text()
    assert "private" not in methods_of("r.html") and expected[1] in cli("info", store).out

    ssp_encode.save(ssp_encode.load(store), "copy.h5")
    assert "Python" in ssp_encode.load("copy.h5").facts.commands[-1]


def test_a_named_benchmark_tells_a_referee_each_thing_once(cli, small_store, mmseqs_once):
    cli(
        "split",
        small_store,
        "--function",
        FUNCTION,
        "--test",
        0.3,
        "--seed",
        4,
        "--sensitivity",
        1,
        "-o",
        "s.h5",
    )
    rows = "Plain=onehot,Our Way=pssm:sqrt+hydropathy,blosum"
    options = [
        "--encoders",
        rows,
        "--window",
        5,
        "--epochs",
        2,
        "--baseline",
        "our way",
        "--report",
        "r.html",
    ]
    said = cli("benchmark", "s.h5", *options, "--json")
    assert said.json["predictors"] == ["Plain", "Our Way", "mlp on scma at window 5"]
    assert said.json["baseline"] == "Our Way" and said.json["notes"] == []

    methods = methods_of("r.html")
    sentences = re.split(r"(?<=[a-z)]\.) (?=[A-Z])", methods)
    assert len(set(sentences)) == len(sentences) and methods.count("E-value") == 1
    for fact in (
        "Our Way was the mlp on PSSM (square root) + hydropathy at window 5.",
        "One-hot gave", "BLOSUM62 gave", "The PSSM gave", "A square root", "A window of",
        "Kyte and Doolittle", "of 42 chains", "of 18 chains", "whole groups, with seed 4",
        "2 epochs in batches of 512", "with 3 seeds",
    ):  # fmt: skip
        assert fact in methods
    assert not re.search("calibration|permutation|psoh|scma", methods)


def test_the_rows_of_a_benchmark_are_named_in_its_figure(demo):
    training, test = demo.select(slice(30)), demo.select(slice(30, 45))
    encoders = {"Length": lambda chain: [len(chain.sequence)] * len(chain.sequence), "Profile": "pssm"}
    result = ssp_encode.benchmark(training, {"a": test, "b": test}, encoders, [1, 3], epochs=1, seeds=1)
    names = [f"{name} at window {window}" for name in encoders for window in (1, 3)]
    figure = result.plot()
    assert [axes.get_title("left") for axes in figure.axes] == ["a", "b"] and not figure.legends
    assert all([label.get_text() for label in axes.get_yticklabels()] == names for axes in figure.axes)
    with pytest.raises(UsageError, match="must name one encoder"):
        ssp_encode.benchmark(training, {"a": test}, ["Ours=ps*"])
    with pytest.raises(UsageError, match="several predictors are called Ours"):
        ssp_encode.benchmark(training, {"a": test}, ["Ours=pssm", "Ours=onehot"])


@pytest.mark.parametrize(
    ("encoders", "windows", "figures"), [("pssm", "1", 0), ("pssm,onehot", "1", 1), ("pssm", "1,5", 2)]
)
def test_a_figure_of_one_point_is_left_out_of_a_report(cli, small_store, encoders, windows, figures):
    cli(
        "rank",
        small_store,
        "--encoders",
        encoders,
        "--windows",
        windows,
        "--report",
        "r.html",
        "--plot",
        "a.png",
    )
    captions = figures_in("r.html")
    assert len(captions) == figures and ("against the window" in "".join(captions)) == ("," in windows)
    assert Path("a.png").exists()
