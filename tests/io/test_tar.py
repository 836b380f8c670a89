"""Archives that the real tar has made."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import EXAMPLES, contents, need, write

from ssp_encode import DataError, load


def tar(name, folder=EXAMPLES, *options):
    need("tar")
    subprocess.run(["tar", *options, "-caf", name, "-C", folder, "."], check=True)
    return Path(name)


@pytest.mark.parametrize(("name", "kind"), [("a.tar", "gnu"), ("a.tar.gz", "pax"), ("a.tgz", "ustar")])
def test_it_is_read_as_its_folder_is(name, kind):
    assert contents(load(tar(name, EXAMPLES, f"--format={kind}"))) == contents(load(EXAMPLES))


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz"])
def test_one_that_is_cut_anywhere_is_refused(name):
    for number in range(4):
        write(f"set/{number}.fasta", f">p{number}\nMKVLAEDLRKW\n")
    whole = tar(name, "set").read_bytes()
    cuts = range(512, 9 * 512 + 1, 128) if name == "a.tar" else range(len(whole) // 2, len(whole), 8)
    for cut in cuts:
        with pytest.raises(DataError, match="damaged"):
            load(write("cut", whole[:cut]))


def test_a_damaged_header_is_not_taken_for_the_end():
    whole = bytearray(tar("a.tar").read_bytes())
    whole[whole.rindex(b"./pssm/1") + 8] ^= 1
    with pytest.raises(DataError, match="damaged"):
        load(write("a.tar", bytes(whole)))


def test_a_track_in_npy_files():
    Path("track").mkdir()
    for chain in load(EXAMPLES):
        np.save(f"track/{chain.id}.npy", chain.tracks["pssm"][:, :2])
    data = load(EXAMPLES, tracks={"mine": tar("a.tar.gz", "track")})
    np.testing.assert_array_equal(data.track("mine"), data.track("pssm")[:, :2])
