import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import BLOSUM62, EXAMPLES, ORDER, contents, fasta, need, only, start, wait_until, write

from ssp_encode import load

LONER = "WCWHCWMCWHWCMWHCWWCX"


@pytest.fixture
def queries():
    """Write a database with twenty mutants of each example, and return the examples."""
    need("psiblast", "makeblastdb")
    random = np.random.default_rng(0)
    sequences = {c.id: c.sequence for c in load(EXAMPLES / "sequences.fasta")}
    mutants = [
        [a if random.random() < 0.7 else random.choice(list(ORDER)) for a in s]
        for s in [*sequences.values()] * 20
    ]
    write("db.fasta", fasta({f"m{at}": "".join(mutant) for at, mutant in enumerate(mutants)}))
    return sequences


def spy(monkeypatch, before=""):
    """Put a script in front of the real psiblast, which logs each query."""
    script = (
        "#!/bin/sh\nif [ -f query ]; "
        f'then tail -n 1 query >> "{Path.cwd()}/log"\n{before}\nfi\nexec {shutil.which("psiblast")} "$@"\n'
    )
    write("bin/psiblast", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd() / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return write("log", "")


def test_equals_psiblast_run_by_hand(cli, queries):
    write("q.fasta", fasta({"one": next(iter(queries.values()))}))
    subprocess.run(
        ["makeblastdb", "-in", "db.fasta", "-dbtype", "prot", "-out", "made"], check=True, capture_output=True
    )
    options = "-num_iterations 3 -inclusion_ethresh 0.001 -comp_based_stats 1 -save_pssm_after_last_round"
    subprocess.run(
        f"psiblast -query q.fasta -db made -out_ascii_pssm one.pssm {options}".split(),
        check=True,
        capture_output=True,
    )
    for database in ("made", "db.fasta"):
        cli("profile", "q.fasta", "--db", database, "-o", f"{database}.h5")
        assert contents(load(f"{database}.h5")) == contents(load("one.pssm"))
    assert (
        "replace the track pssm" in cli("profile", "made.h5", "--db", "made", "-o", "made.h5", status=1).err
    )


def test_a_model_makes_the_profiles_that_it_needs(cli, queries):
    cli("profile", EXAMPLES / "sequences.fasta", EXAMPLES / "labels.fasta", "--db", "db.fasta", "-o", "a.h5")
    cli("train", "a.h5", "--encoder", "pssm@3", "--epochs", 5, "-o", "m")
    write("q.fasta", fasta(dict(list(queries.items())[:2])))
    assert "or give --db" in cli("predict", "m", "q.fasta", "-o", "-", status=1).err
    remade = cli("predict", "m", "q.fasta", "--db", "db.fasta", "--format", "csv", "-o", "-").out
    assert len(remade) > 5000 and cli("predict", "m", "a.h5", "--format", "csv", "-o", "-").out.startswith(
        remade
    )


def test_awkward_ids_and_paths_and_a_chain_without_hits(cli, queries):
    names = ["-rf", "../up", "a|b:c", "$(touch_x)"]
    write("-my dir/q: 1.fasta", fasta({**dict(zip(names, queries.values(), strict=False)), "loner": LONER}))
    database = Path("db.fasta").rename("-my dir/-d|b: 1.fasta")
    outcome = cli(
        "profile",
        "./-my dir/q: 1.fasta",
        f"--db={database}",
        "--rounds",
        1,
        "--output=-my dir/o:1.h5",
        "--pssm-folder",
        "p",
    )
    data = load("-my dir/o:1.h5")
    assert "1 chain had no hits" in outcome.err and data.info()["track_details"]["pssm"]["stand_ins"] == [
        "loner"
    ]
    assert data["loner"].tracks["pssm"][[0, -1]].tolist() == [
        BLOSUM62[ORDER.index("W")].tolist(),
        [-1] * 20,
    ]
    assert sorted(load("p").ids) == sorted(names)


@pytest.mark.slow
def test_killed_halfway_it_repeats_no_finished_search(cli, queries, monkeypatch):
    arguments = ["profile", EXAMPLES / "sequences.fasta", "--db", "db.fasta", "-j", 2, "-o"]
    cli(*arguments, "whole.h5")
    log = spy(monkeypatch)
    cache = Path("a.h5.cache/psiblast")
    process = start(*arguments, "a.h5")
    wait_until(lambda: len(list(cache.glob("*.json"))) >= 5, process)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    finished = len(list(cache.glob("*.json")))
    log.write_text("")
    cli(*arguments, "a.h5")
    assert len(log.read_text().split()) == 12 - finished > 0
    resumed = load("a.h5")
    whole = load("whole.h5")
    assert (contents(resumed), resumed.info()) == (contents(whole), whole.info())
    assert "ran 12 of 12" in cli(*arguments, "a.h5", "--force", "--evalue", 0.01).err


def test_ctrl_c_leaves_no_store_and_no_process(queries, monkeypatch):
    log = spy(monkeypatch, before="exec sleep 600")
    process = start("profile", EXAMPLES / "sequences.fasta", "--db", "db.fasta", "-o", "a.h5")
    wait_until(log.read_text, process)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].endswith("interrupted\n") and process.returncode == 130
    assert [path.name for path in Path().glob("*a.h5*")] == ["a.h5.cache"]
    with pytest.raises(ProcessLookupError):
        wait_until(lambda: os.killpg(process.pid, 0))


def test_a_failure_shows_the_programs_error_and_keeps_finished_work(cli, queries, monkeypatch):
    spy(monkeypatch, before=f"grep -q {LONER} query && set -- -no_such_option")
    write("q.fasta", fasta({"fine": next(iter(queries.values())), "loner": LONER}))
    message = cli("profile", "q.fasta", "--db", "db.fasta", "-o", "a.h5", "-j", 1, status=1).err
    assert "chain loner: psiblast failed" in message and "no_such_option" in message
    write("q.fasta", fasta({"fine": next(iter(queries.values()))}))
    assert "ran 0 of 1" in cli("profile", "q.fasta", "--db", "db.fasta", "-o", "a.h5").err
    assert only("a.h5").tracks["pssm"].any()


def test_missing_database(cli, queries):
    assert (
        "neither a protein BLAST database"
        in cli("profile", EXAMPLES, "--db", "nope", "-o", "a.h5", status=1).err
    )


def test_a_rebuilt_volume_of_an_alias_is_searched_again(cli, queries):
    def build(source):
        subprocess.run(["makeblastdb", "-in", source, "-dbtype", "prot", "-out", "part"], check=True)

    sequence = next(iter(queries.values()))
    write("q.fasta", fasta({"one": sequence}))
    write("all.pal", 'TITLE all\nDBLIST "inner"\n')
    write("inner.pal", "TITLE inner\nDBLIST part\n")
    build("db.fasta")
    cli("profile", "q.fasta", "--db", "all", "-o", "q.h5")
    before = only("q.h5").tracks["pssm"]
    build(write("other.fasta", fasta({"self": sequence})))
    assert "ran 1 of 1" in cli("profile", "q.fasta", "--db", "all", "-o", "q.h5", "--force").err
    assert not np.array_equal(only("q.h5").tracks["pssm"], before)


def test_a_chain_of_x_gets_stand_ins_and_the_cap_on_hits_is_recorded(cli, queries):
    write("q.fasta", fasta({"one": next(iter(queries.values())), "unknown": "X" * 30}))
    cli("profile", "q.fasta", "--db", "db.fasta", "-o", "q.h5")
    options = ["--db", "db.fasta", "--max-hits", 5000, "-o", "q.h5", "--force"]
    assert "ran 2 of 2" in cli("profile", "q.fasta", *options).err
    details = load("q.h5").info()["track_details"]["pssm"]
    assert details["stand_ins"] == ["unknown"] and details["origin"]["parameters"]["max_target_seqs"] == 5000
