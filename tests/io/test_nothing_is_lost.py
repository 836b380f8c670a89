"""What a store holds changes only with --force, and no command writes over its own input."""

import contextlib
import errno
import os
import resource
import signal
import subprocess
from pathlib import Path

import h5py
import pytest
from helpers import EXAMPLES, ORDER, PROGRAM, contents, fasta, start, wait_until, write

import ssp_encode
from ssp_encode import DataError, load, save
from ssp_encode._util.atomic import filling

CHAINS = list(load(EXAMPLES))


def marked(name, last_four):
    marks = ["train"] * 8 + [last_four] * 4
    text = (f">{c.id} SET={mark}\n{c.sequence}\n{c.states}\n" for c, mark in zip(CHAINS, marks, strict=True))
    return write(name, "".join(text))


def coil():
    return write("coil.fasta", fasta({c.id: "HHHEEE".ljust(len(c.sequence), "C") for c in CHAINS}))


def properties():
    return write("p.csv", "aa,oily\n" + "".join(f"{a},{int(a in 'AVILM')}\n" for a in ORDER))


def marks(path):
    return [chain.split for chain in load(path)]


def test_split_keeps_test_marks_and_fills_up_to_the_share(cli, mmseqs_once):
    said = cli("split", marked("m.txt", "test"), "--test", 0.5, "-o", "a.h5").err
    assert marks("a.h5")[8:] == ["test"] * 4 and marks("a.h5").count("test") == 6
    assert "kept the 4 test chains" in said and "moved 2 chains" in said
    cli("split", "m.txt", "--test", 0.25, "--clear-marks", "-o", "b.h5")
    assert marks("b.h5").count("test") == 3


def test_split_keeps_validation_marks_and_asks_before_it_changes_a_stores_training_marks(cli, mmseqs_once):
    cli("import", marked("m.txt", "val"), "-o", "a.h5")
    assert "replace the mark of 4" in cli("split", "a.h5", "--test", 0.3, "-o", "a.h5", status=1).err
    cli("split", "a.h5", "--test", 0.3, "-o", "a.h5", "--force")
    assert marks("a.h5")[8:] == ["validation"] * 4 and marks("a.h5").count("test") == 4


@pytest.mark.parametrize(
    ("first", "second", "loss"),
    [
        ([EXAMPLES / "sequences.fasta", "coil.fasta"], [EXAMPLES / "labels.fasta"], "the labels of 12"),
        ([EXAMPLES], ["mask.fasta"], "the mask of 12"),
        ([EXAMPLES, "--reduction", "H/E"], ["--reduction", "HGI/EB"], "the 8→3 rule"),
        (["m.txt"], ["--subset", "train"], "drop 4 chains"),
        (["m.txt"], ["v.txt", "--prefer", "v.txt"], "the mark of 4"),
        ([EXAMPLES, "--track", "p=p.csv"], ["--track", "p=q.csv"], "the track p"),
    ],
)
def test_a_second_import_asks_for_force(cli, first, second, loss):
    coil(), marked("m.txt", "test"), marked("v.txt", "val")
    write("q.csv", properties().read_text().replace("A,1", "A,2"))
    write("mask.fasta", fasta({c.id: ("0" * 50).ljust(len(c.sequence), "1") for c in CHAINS}))
    cli("import", *first, "-o", "a.h5")
    before = Path("a.h5").read_bytes()
    assert loss in cli("import", "a.h5", *second, "-o", "a.h5", status=1).err
    assert Path("a.h5").read_bytes() == before
    cli("import", "a.h5", *second, "-o", "a.h5", "--force")
    assert Path("a.h5").read_bytes() != before


def test_adding_what_a_store_lacks_needs_no_force(cli):
    cli("import", EXAMPLES / "sequences.fasta", "-o", "a.h5")
    cli("import", "a.h5", EXAMPLES, write("new.fasta", ">new\nMKVLAW\n"), "-o", "a.h5")
    assert contents(load("a.h5"))[:12] == contents(load(EXAMPLES))


def test_a_namesake_in_another_folder_is_not_the_input():
    Path("sub").mkdir()
    save(EXAMPLES, "x.h5")
    save(load(EXAMPLES / "sequences.fasta", coil()), "sub/x.h5")
    mine = load("x.h5")
    with contextlib.chdir("sub"):
        with pytest.raises(DataError, match="exists; use --force"):
            save(mine, "x.h5")
        save(mine, "../x.h5")


def test_a_data_set_outlives_its_own_store():
    save(EXAMPLES, "own.h5")
    earlier = load("own.h5")
    mine = load("own.h5", tracks={"p": properties()})
    save(mine, "own.h5")
    assert contents(mine) == contents(load("own.h5"))
    save(mine.subset(ids=mine.ids[6:]), "own.h5", force=True)
    assert contents(earlier) == contents(load(EXAMPLES))
    assert ssp_encode.rank(mine, ["pssm"], [1], probe="none").to_dict()["chains"] == 12


@pytest.mark.parametrize(
    "command",
    [
        "encode in.h5 --encoder psoh --window 1 -o in.h5",
        "export in.h5 --format npz -o link.h5",
        "train in.h5 --encoder psoh --window 1 -o in.h5",
        "rank in.h5 --csv in.h5",
        "import raw/s.fasta -o raw/s.fasta",
        "export raw -o raw/s.fasta",
        "import in.h5 --track p=p.csv -o p.csv",
        "import in.h5 --function f.py:f -o f.py",
        "split raw --against in.h5 -o in.h5",
        "score in.h5 --truth in.h5 --report in.h5",
        "enhance t.csv --target y -o t.csv",
        "compare t.csv --target y --csv t.csv",
        "predict m.model raw --format fasta -o raw",
    ],
)
def test_no_command_writes_over_its_input(cli, command):
    save(EXAMPLES, "in.h5")
    os.link("in.h5", "link.h5")
    write("raw/s.fasta", ">s\nMKVLAW\n"), properties(), write("t.csv", "x,y\n" + "1,a\n2,b\n" * 6)
    write("f.py", "def f(chain):\n    return [1] * len(chain.sequence)\n")
    write("m.model", (Path(__file__).parents[1] / "fixtures/mlp_v1.model").read_bytes())
    if "predict" in command:
        ssp_encode.train(EXAMPLES, "psoh", 1, epochs=1).save("m.model", force=True)
    before = {path: path.read_bytes() for path in Path().rglob("*.*") if path.is_file()}
    assert "is an input" in cli(*command.split(), "--force", status=1).err
    assert {path: path.read_bytes() for path in Path().rglob("*.*") if path.is_file()} == before


def test_save_refuses_the_file_that_the_data_came_from():
    with pytest.raises(DataError, match="is an input"):
        save(load(write("s.fasta", ">s\nMKVLAW\n")), "s.fasta", force=True)


def with_little_room(kilobytes, *arguments):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024 * kilobytes,) * 2)

    return subprocess.run([*PROGRAM, *map(str, arguments)], capture_output=True, text=True, preexec_fn=limit)


@pytest.mark.parametrize("kilobytes", [1, 300])
@pytest.mark.parametrize("command", ["import demo", "encode demo --encoder psoh --window 1", "export demo"])
def test_a_full_disk_gives_one_line_and_leaves_the_old_file(command, kilobytes):
    write("out", "old")
    ended = with_little_room(kilobytes, *command.split(), "-qq", "-o", "out", "--force")
    assert ended.returncode == 1
    assert ended.stderr == f"error: {Path('out').resolve()} cannot be written: File too large\n"
    assert list(Path().iterdir()) == [Path("out")] and Path("out").read_text() == "old"


@pytest.mark.slow
def test_a_failed_or_killed_predict_leaves_nothing_after_the_next_run(cli):
    ssp_encode.train(EXAMPLES, "psoh", 1, epochs=1).save("m.model")
    assert with_little_room(1, "predict", "m.model", EXAMPLES, "-o", "runs/first/ss2").returncode == 1
    assert {path.name for path in Path().iterdir()} == {"m.model", "user.cache"}

    process = start("predict", "m.model", "demo", "-o", "runs/first/ss2")
    wait_until(Path(".ss2.partial").exists, process)
    process.kill()
    process.communicate()
    cli("predict", "m.model", EXAMPLES, "-o", "runs/first/ss2", "--force")
    assert not list(Path().rglob(".*"))


def test_a_store_that_is_open_elsewhere_in_the_process_is_read():
    save(EXAMPLES, "q.h5")
    with h5py.File("q.h5", "r"):
        assert contents(load("q.h5")) == contents(load(EXAMPLES))


@pytest.mark.parametrize("number", sorted({errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP}))
def test_saving_where_the_file_system_has_no_locks(monkeypatch, number):
    def refuse(*arguments):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", refuse)
    save(EXAMPLES, "a.h5")
    assert len(load("a.h5")) == 12 and list(Path().iterdir()) == [Path("a.h5")]


def test_ctrl_c_while_files_move_into_a_folder_leaves_all_of_them(monkeypatch):
    Path("out").mkdir()
    move = Path.replace

    def interrupted(path, target):
        move(path, target)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Path, "replace", interrupted)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), filling("out", "abc", force=False) as folder:
            for name in "abc":
                (folder / name).touch()
    finally:
        signal.signal(signal.SIGINT, usual)
    assert sorted(path.name for path in Path("out").iterdir()) == list("abc")
