"""Reading ProMod3's structure database, from which the demo and the shipped predictors get labels.

Get it with `apt-get download promod3-data` and `dpkg-deb -x promod3-data*.deb FOLDER`; it is
FOLDER/usr/share/promod3/loop_data/structure_db.dat.
"""

import struct
from pathlib import Path

import numpy as np

from ssp_encode._util.arrays import Array

# A block of each, in this order. The structure profile, which comes last, would leak the labels.
BLOCKS = {
    "residue": "u1",
    "place": "12<u2",
    "angles": "2<i2",
    "access": "<u2",
    "depth": "<u2",
    "state": "u1",
    "profile": "20<i2",
}


def read_stretches(path: Path) -> dict[str, dict[str, Array]]:
    """Return the blocks of each chain's one stretch without gaps, by names such as ``16PK:A``."""
    data = path.read_bytes()
    if struct.unpack_from("<II", data) != (1234, 2):
        raise SystemExit(f"{path} is not version 2 of ProMod3's structure database")
    at = 85
    rows = {}
    for _ in range(struct.unpack_from("<Q", data, 77)[0]):
        names = []
        for _ in range(2):
            (size,) = struct.unpack_from("<I", data, at)
            names.append(data[at + 4 : at + 4 + size].decode())
            at += 4 + size
        start, size = struct.unpack_from("<IH", data, at)
        rows[":".join(names)] = slice(start, start + size)
        at += 20
    blocks = {}
    for name, kind in BLOCKS.items():
        blocks[name] = np.frombuffer(data, kind, struct.unpack_from("<Q", data, at)[0], at + 8)
        at += 8 + blocks[name].nbytes
    return {chain: {name: block[rows[chain]] for name, block in blocks.items()} for chain in sorted(rows)}
