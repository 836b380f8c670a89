import json
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import EXAMPLES, FIXTURES, contents, fasta, random_chains, start, wait_until, write

from ssp_encode import DataError, load, save
from ssp_encode._util.atomic import replacing


def test_round_trip():
    data = random_chains(0, states="HGIEBTSC")
    save(data, "a.h5")
    assert contents(load("a.h5")) == contents(data)


def test_version_1_still_opens():
    data = load(FIXTURES / "store_v1.h5")
    assert json.loads(json.dumps(contents(data))) == json.loads((FIXTURES / "store_v1.json").read_text())
    assert (data.reduction, data.info()["groups"], data.tracks["pssm"].origin.program) == (
        "H/EB",
        3,
        "psiblast",
    )


def test_h5py_alone_reads_it(small, small_store):
    with h5py.File(small_store) as file:
        start, stop = file["chains/offsets"][3:5]
        chain = small[file["chains/id"][3].decode()]
        assert file["residues/sequence"][start:stop].tobytes().decode() == chain.sequence
        assert np.array_equal(file["tracks/pssm/values"][start:stop], chain.tracks["pssm"])


def test_adding_keeps_the_rest_and_nothing_else_is_overwritten(cli):
    cli("import", EXAMPLES / "sequences.fasta", EXAMPLES / "labels.fasta", "-o", "a.h5")
    cli("import", "a.h5", EXAMPLES / "pssm", "-o", "a.h5")
    assert contents(load("a.h5")) == contents(load(EXAMPLES))
    assert "--force" in cli("import", "demo", "-o", "a.h5", status=1).err
    assert "--force" in cli("import", write("s.fasta", fasta({"a": "MKVW"})), "-o", "s.fasta", status=1).err
    with pytest.raises(DataError, match="would drop 11 chains"):
        save(load("a.h5").select(slice(1)), "a.h5")
    assert len(load("a.h5")) == 12


def test_a_second_writer_is_refused():
    with replacing("a.h5", force=False) as partial:
        process = start("import", EXAMPLES, "-o", "a.h5")
        assert "being written by another command" in process.communicate()[1]
        partial.write_text("first")
    assert Path("a.h5").read_text() == "first"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_killed_import_leaves_the_old_store_whole(cli, small_store, ending):
    shutil.copy(small_store, "a.h5")
    process = start("import", "demo", "-o", "a.h5", "--force")
    wait_until(Path(".a.h5.partial").exists, process)
    process.send_signal(ending)
    assert "Traceback" not in process.communicate()[1]
    assert Path("a.h5").read_bytes() == small_store.read_bytes()
    if ending == signal.SIGKILL:
        cli("import", EXAMPLES, "-o", "a.h5", "--force")
    assert [path.name for path in Path().iterdir()] == ["a.h5"]


def edited(store, change):
    shutil.copy(store, "a.h5")
    with h5py.File("a.h5", "r+") as file:
        change(file)
    return "a.h5"


def test_each_fault_has_its_own_message(small_store):
    def link(file):
        del file["tracks/pssm"]
        file["tracks/pssm"] = h5py.ExternalLink(str(small_store), "tracks/pssm")

    faults = {
        "version 99, newer": lambda file: file.attrs.modify("version", 99),
        "not an ssp_encode store": lambda file: file.attrs.clear(),
        "links are not followed": link,
        "damaged": lambda file: file.pop("chains/offsets"),
    }
    for cause, change in faults.items():
        with pytest.raises(DataError, match=cause):
            load(edited(small_store, change))
    with pytest.raises(DataError, match="damaged or truncated"):
        load(write("cut.h5", small_store.read_bytes()[:20_000]))


def test_a_store_that_changed_is_not_misread(small):
    save(small, "a.h5")
    data = load("a.h5")
    save(small.select(slice(5, 9)), "b.h5")
    Path("b.h5").replace("a.h5")
    with pytest.raises(DataError, match="has changed"):
        list(data)
