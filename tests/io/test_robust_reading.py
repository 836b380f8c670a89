"""Files as people save them give the clean file's result, and damaged ones give our own error."""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import PROGRAM, contents, only, random_chains, write
from samples import SAMPLES, SEQUENCE

from ssp_encode import SspEncodeError, load, save

VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "empty lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("kind", SAMPLES)
def test_variant_equals_clean_file(kind, variant):
    clean = contents(load(write("clean/a.txt", SAMPLES[kind])))
    assert contents(load(write("other/a.txt", VARIANTS[variant](SAMPLES[kind])))) == clean


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("padding", range(4))
def test_accents_are_kept_also_where_a_long_file_is_first_cut(encoding, padding):
    comment = "é" * 300_000  # it runs past the part of a file that is read first
    path = write("a.txt", f">Müller’s{' ' * (padding + 1)}{comment}\n{SEQUENCE}\n".encode(encoding))
    assert only(path).id == "Müller’s"


def test_the_content_decides_on_unpacking_and_not_the_name():
    assert only(write("plain.fasta.gz", f">a\n{SEQUENCE}\n")).sequence == SEQUENCE


def test_another_encoding_is_refused_by_name():
    with pytest.raises(SspEncodeError, match=r"a\.fasta:1: it is not text in UTF-8"):
        load(write("a.fasta", f">a 、\n{SEQUENCE}\n".encode("shift_jis")))


@pytest.mark.parametrize("kind", ["three-line", "ss_dis", "mtx", "concise", "csv", "jsonl"])
def test_lower_case_sequences(kind):
    clean = contents(load(write("clean/a.txt", SAMPLES[kind])))
    assert contents(load(write("other/a.txt", SAMPLES[kind].replace(SEQUENCE, SEQUENCE.lower())))) == clean


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "My test set, 2024\n\n" + text,
        lambda text: text.replace("input,dssp3,dssp8,disorder", "Input,DSSP3,DSSP8,Disorder"),
    ],
)
def test_csv_as_spreadsheets_save_it(change):
    assert contents(load(write("other/a.csv", change(SAMPLES["csv"])))) == contents(
        load(write("a.csv", SAMPLES["csv"]))
    )


def damaged(whole, seed, count):
    random = np.random.default_rng(seed)
    for _ in range(count):
        at = random.integers(len(whole))
        size = random.integers(1, 9)
        junk = bytes(random.choice(list(b"\n >-.,:0189AHa\0\xff"), size).tolist())
        yield from (whole[:at], whole[:at] + junk + whole[at + size :], whole[:at] + whole[at + size :])


@pytest.mark.parametrize("kind", SAMPLES)
def test_damage_gives_sound_data_or_an_error_that_names_the_file(kind):
    refusals = []
    for content in damaged(SAMPLES[kind].encode(), 1, 100):
        try:
            data = load(write("damaged.txt", content))
        except SspEncodeError as error:
            refusals.append(str(error))
            continue
        for chain in data:
            parts = (chain.sequence, chain.states, *chain.tracks.values())
            assert len({len(part) for part in parts if part is not None}) == 1
            assert all(np.isfinite(values).all() for values in chain.tracks.values())
    assert refusals
    assert [message for message in refusals if "damaged.txt" not in message] == []


@pytest.mark.parametrize("name", ["store.h5", "export.npz", "packed.gz"])
def test_damaged_binary_file_is_read_whole_or_refused_by_name(cli, name):
    save(random_chains(0, 6), "store.h5")
    cli("export", "store.h5", "--format", "npz", "-o", "export.npz")
    write("packed.gz", gzip.compress(SAMPLES["three-line"].encode()))
    clean = contents(load(name))
    refusals = []
    for content in damaged(Path(name).read_bytes(), 2, 40):
        try:
            assert contents(load(write("damaged.bin", content))) == clean
        except SspEncodeError as error:
            refusals.append(str(error))
    assert len(refusals) >= 40  # a third of the copies are cut short
    assert [message for message in refusals if "damaged.bin" not in message] == []


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("kind", "kept"), [("jsonl", 6), ("npz", 7), ("csv", 6), ("three-line", 4), ("fasta", 2)]
)
def test_what_is_exported_reads_back(cli, kind, kept, seed):
    data = random_chains(seed, states="HGIEBTSC")
    data = data.with_chains(ids=np.array(["=1+1", "a|b/c:d", "é", *data.ids[3:]], object))
    save(data, "store.h5")
    cli("export", "store.h5", "--format", kind, "--states", 8, "-o", "out")
    back = load("out")
    assert [row[:kept] for row in contents(back)] == [row[:kept] for row in contents(data)]
    if kind == "jsonl":
        assert np.array_equal(back.track("pssm"), data.track("pssm"))
        assert np.allclose(back.track("freq"), data.track("freq"), rtol=0, atol=1e-11)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b">a\n" + b"MKVLAWDRYN\n" * 10_001, "100,010 residues"),
        (
            lambda: gzip.compress(b">a\n") + gzip.compress(b"M" * (1 << 24)) * 128,
            "line is longer than the limit",
        ),
        (
            lambda: gzip.compress(b">a\n") + gzip.compress((b"M" * 1023 + b"\n") * (1 << 14)) * 256,
            "unpacks to more",
        ),
        (lambda: gzip.compress(b">a\n") + gzip.compress(b"\n" * (1 << 24)) * 8, "unpacks to more"),
    ],
    ids=["chain", "line", "size", "lines"],
)
def test_limits_refuse_under_a_memory_cap(content, cause, monkeypatch):
    import resource

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    ended = subprocess.run(
        [*PROGRAM, "info", write("big.fasta", content())],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (700 << 20, 700 << 20)),
    )
    assert (ended.returncode, cause in ended.stderr) == (1, True), ended.stderr
