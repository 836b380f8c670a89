"""Standard input and output, pipes, shared options, repeated options and the order of arguments."""

import inspect
import os
import re
import subprocess
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import EXAMPLES, PROGRAM, ROOT, contents, fasta, pssm_text, write

import ssp_encode
from ssp_encode import DataError, load, rank, save
from ssp_encode.cli.application import commands
from ssp_encode.errors import PYTHON_ARGUMENTS


@pytest.mark.parametrize("command", commands.commands)
def test_every_command_takes_the_shared_options(cli, command):
    text = cli(command, "--help").out
    assert "-j, --threads" in text and "-q, --quiet" in text


def test_quiet_hides_progress_and_then_notes(cli):
    write("s", ">a\nMKUW\n")
    assert "note" in cli("info", "s", "-q", "-j", 1).err and cli("info", "s", "-qq").err == ""
    table = ["enhance", EXAMPLES / "composition.csv", "--target", "class", "--order", 1, "-o", "-"]
    assert "components" in cli(*table).err and cli("--quiet", *table).err == ""


def test_a_dash_is_standard_output_or_is_refused(cli):
    assert (
        contents(load(write("copy", cli("export", EXAMPLES, "--states", 8, "-o", "-").out)))[0][:4]
        == contents(load(EXAMPLES))[0][:4]
    )
    table = cli("rank", EXAMPLES, "--encoders", "psoh", "--windows", 1, "--csv", "-").out
    assert table.startswith("encoder,window") and len(table.splitlines()) == 2
    assert "standard output" in cli("import", EXAMPLES, "-o", "-", status=2).err
    assert "is a folder" in cli("import", EXAMPLES, "-o", "new/", status=1).err
    assert {path.name for path in Path().iterdir()} == {"copy", "user.cache"}


def test_standard_input_is_data():
    with (EXAMPLES / "sequences.fasta").open() as sequences:
        command = [*PROGRAM, "export", "-", EXAMPLES / "labels.fasta", "--format", "three-line"]
        ended = subprocess.run(command, stdin=sequences, capture_output=True, check=True)
    assert [chain.states for chain in load(write("copy", ended.stdout))] == [c.states for c in load(EXAMPLES)]


def piped(content):
    os.mkfifo("pipe")
    threading.Thread(target=write, args=("pipe", content), daemon=True).start()
    return "pipe"


def test_a_long_table_is_read_whole_from_a_pipe():
    text = "x,y\n" + "".join(f"{row}.5,{row % 2}\n" for row in range(60_000))
    assert ssp_encode.read_table(piped(text), "y").features[:, 0].tolist() == [n + 0.5 for n in range(60_000)]


def test_a_piped_store_is_refused(cli, small_store):
    assert "cannot be piped" in cli("info", piped(small_store.read_bytes()), status=1).err


def test_lists_add_up_and_the_last_other_option_wins(cli):
    options = ["--windows", 1, "--windows", 3, "--seed", 1, "--seed", 2, "--probe", "none", "--json"]
    result = cli("rank", EXAMPLES, "--encoders", "psoh", *options).json
    assert [row["window"] for row in result["results"]] == [1, 3] and result["seed"] == 2


def test_preferred_labels_win_over_finer_ones(cli):
    write("coil.fasta", fasta({c.id: "HHHEEE".ljust(len(c.sequence), "C") for c in load(EXAMPLES)}))
    assert cli("info", EXAMPLES, "coil.fasta", "--prefer", "coil.fasta", "--json").json["states"]["H"] == 36
    assert "matches no file" in cli("info", EXAMPLES, "coil.fasta", "--prefer", "col.fasta").err


@pytest.mark.parametrize("probe", ["auto", "none"])
@pytest.mark.parametrize("encoders", ["psoh+scma,psoh", "psoh,psoh+scma"])
def test_a_tie_goes_to_the_simpler_setting(demo, probe, encoders):
    assert ssp_encode.rank(demo, encoders, [5], probe=probe).recommended.encoder == "psoh"


def halves(small):
    chains = list(small)
    for name, some in (("a", chains[:25]), ("b", chains[25:])):
        write(name, "".join(f">{c.id}\n{c.sequence}\n{c.states}\n" for c in some))
    return load("a", "b"), load("b", "a")


def test_the_order_of_files_changes_no_test_set(small, mmseqs_once):
    first, second = (ssp_encode.split(data, test=0.3, sensitivity=1) for data in halves(small))
    assert sorted(first.subset("test").ids) == sorted(second.subset("test").ids)


@pytest.mark.parametrize("model", ["mlp", "paper-mlp", "cnn"])
def test_the_order_of_files_changes_no_model(small, model):
    window = None if model == "cnn" else 3
    models = [ssp_encode.train(data, "scma:pca=4", window, model=model, epochs=1) for data in halves(small)]
    first, second = (next(trained.predict(["MKVLAAGIVG"])).probabilities for trained in models)
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    "options", [{}, {"sampled": True, "samples": 2000}, {"coefficient": "dcor", "samples": 300}]
)
def test_the_order_of_files_changes_no_ranking(small, options):
    rankings = [ssp_encode.rank(data, "psoh", [1, 3], **options).to_frame() for data in halves(small)]
    first, second = (frame.select_dtypes("number") for frame in rankings)
    np.testing.assert_allclose(first, second, atol=1e-7)


def test_what_a_function_prints_stays_out_of_the_json(cli):
    write(
        "f.py", "print('loading')\ndef f(chain):\n    print(chain.id)\n    return [1] * len(chain.sequence)\n"
    )
    said = cli("info", EXAMPLES, "--function", "f.py:f", "--json")
    assert "f" in said.json["tracks"] and "loading" in said.err
    write("f.py", "raise SystemExit(0)\n")
    assert "cannot be imported" in cli("info", EXAMPLES, "--function", "f.py:f", status=1).err


def test_a_damaged_profile_stops_only_what_needs_it(cli):
    write("d/s.txt", ">a\nMKVLAW\nCHHHEC\n")
    write("d/a.pssm", pssm_text("MKVLAW").replace("    3 V", "    3 V x"))
    assert "not needed" in cli("encode", "d", "--encoder", "psoh", "--window", 1, "-o", "a.h5").err
    cli("train", "d", "--encoder", "psoh", "--window", 1, "--epochs", 1, "-o", "m")
    cli("predict", "m", "d", "-o", "p")
    cli("score", "p", "--truth", "d")
    assert "damaged" in cli("encode", "d", "--encoder", "pssm", "--window", 1, "-o", "b.h5", status=1).err


def test_encode_fits_stages_on_other_data(cli, small):
    halves(small)
    options = ["--encoder", "psoh:pca=3", "--window", 1]
    assert "--fit-on" in cli("encode", "a", *options, "-o", "a.h5").err
    assert "--fit-on" not in cli("encode", "b", *options, "--fit-on", "a", "-o", "b.h5").err
    rows = []
    for name in "ab":
        residues = "".join(chain.sequence for chain in load(name))
        with h5py.File(f"{name}.h5") as file:
            rows.append([file["X"][residues.index(letter)] for letter in "ALGK"])
    np.testing.assert_array_equal(*rows)


def test_python_is_told_its_own_argument_and_a_command_only_its_option(cli, caplog):
    write("a.h5", "")
    with pytest.raises(DataError) as refusal:
        save(load(EXAMPLES), "a.h5")
    assert (
        str(refusal.value)
        == "a.h5 exists; use --force to replace it\nIn Python, give force=True for --force."
    )
    ranking = rank(EXAMPLES, "psoh,scma", [1], probe="none")
    assert "In Python, give probe=... for --probe." in caplog.text
    assert "Python" not in " ".join(ranking.notes)

    assert (
        cli("import", EXAMPLES, "-o", "a.h5", status=1).err
        == "error: a.h5 exists; use --force to replace it\n"
    )
    write("binding.txt", ">a\nMKVLAWDRYN\n0011001000\n")
    assert (
        "Python"
        not in cli("benchmark", "--test", "binding.txt", "--predictions", "binding.txt", status=1).err
    )
    assert "Python" not in cli("rank", EXAMPLES, "--windows", 1, "--probe", "none").err


def test_every_option_that_the_library_names_has_a_python_argument():
    parameters = {
        parameter
        for value in (getattr(ssp_encode, name) for name in ssp_encode.__all__)
        if inspect.isfunction(value)
        for parameter in inspect.signature(value).parameters
    }
    assert {re.search(r"(\w+)=", argument)[1] for argument in PYTHON_ARGUMENTS.values()} <= parameters

    options = {flag for command in commands.commands.values() for one in command.params for flag in one.opts}
    only_in_commands = {"--csv", "--plot", "--plot-width", "--report"}
    of_other_programs = {
        "--threads",
        "--revision",
        "--layers",
        "--encoder",
    }  # or within a whole command to type
    named = set()
    for path in (ROOT / "ssp_encode").rglob("*.py"):
        if path.parent.name != "cli":
            named.update(re.findall(r"--[a-z][a-z-]+", re.sub(r"``.*?``", "", path.read_text())))
    assert named & options - only_in_commands - of_other_programs <= PYTHON_ARGUMENTS.keys()
