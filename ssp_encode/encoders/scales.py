"""Amino-acid scales. One becomes a track when a SPEC names it, and the track's origin holds its table."""

import re
from collections.abc import Iterable, Mapping
from statistics import fmean

from ssp_encode._util.cache import digest
from ssp_encode._util.messages import note, some
from ssp_encode.dataset.alphabet import AMINO_ACIDS
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.origin import SCALE, Origin
from ssp_encode.dataset.track_checks import with_table
from ssp_encode.errors import UsageError

_AAINDEX_ENTRY = re.compile(r"(?:aaindex\.)?([a-z]{4}[0-9]{6})")

# Atchley, Zhao, Fernandes and Drüke (2005), Table 2.
_ATCHLEY_COLUMNS = ("polarity", "structure", "size", "codons", "charge")
_ATCHLEY = {
    "A": [-0.591, -1.302, -0.733, 1.570, -0.146],
    "R": [1.538, -0.055, 1.502, 0.440, 2.897],
    "N": [0.945, 0.828, 1.299, -0.169, 0.933],
    "D": [1.050, 0.302, -3.656, -0.259, -3.242],
    "C": [-1.343, 0.465, -0.862, -1.020, -0.255],
    "Q": [0.931, -0.179, -3.005, -0.503, -1.853],
    "E": [1.357, -1.453, 1.477, 0.113, -0.837],
    "G": [-0.384, 1.652, 1.330, 1.045, 2.064],
    "H": [0.336, -0.417, -1.673, -1.474, -0.078],
    "I": [-1.239, -0.547, 2.131, 0.393, 0.816],
    "L": [-1.019, -0.987, -1.505, 1.266, -0.912],
    "K": [1.831, -0.561, 0.533, -0.277, 1.648],
    "M": [-0.663, -1.524, 2.219, -1.005, 1.212],
    "F": [-1.006, -0.590, 1.891, -0.397, 0.412],
    "P": [0.189, 2.081, -1.628, 0.421, -1.392],
    "S": [-0.228, 1.399, -4.760, 0.670, -2.647],
    "T": [-0.032, 0.326, 2.213, 0.908, 1.313],
    "W": [-0.595, 0.009, 0.672, -2.128, -0.184],
    "Y": [0.260, 0.830, 3.097, -0.838, 1.512],
    "V": [-1.337, -0.279, -0.544, 1.242, -1.262],
}

# Kidera, Konishi, Oka, Ooi and Scheraga (1985).
_KIDERA_COLUMNS = tuple(f"kf{number}" for number in range(1, 11))
_KIDERA = {
    "A": [-1.56, -1.67, -0.97, -0.27, -0.93, -0.78, -0.20, -0.08, 0.21, -0.48],
    "R": [0.22, 1.27, 1.37, 1.87, -1.70, 0.46, 0.92, -0.39, 0.23, 0.93],
    "N": [1.14, -0.07, -0.12, 0.81, 0.18, 0.37, -0.09, 1.23, 1.10, -1.73],
    "D": [0.58, -0.22, -1.58, 0.81, -0.92, 0.15, -1.52, 0.47, 0.76, 0.70],
    "C": [0.12, -0.89, 0.45, -1.05, -0.71, 2.41, 1.52, -0.69, 1.13, 1.10],
    "Q": [-0.47, 0.24, 0.07, 1.10, 1.10, 0.59, 0.84, -0.71, -0.03, -2.33],
    "E": [-1.45, 0.19, -1.61, 1.17, -1.31, 0.40, 0.04, 0.38, -0.35, -0.12],
    "G": [1.46, -1.96, -0.23, -0.16, 0.10, -0.11, 1.32, 2.36, -1.66, 0.46],
    "H": [-0.41, 0.52, -0.28, 0.28, 1.61, 1.01, -1.85, 0.47, 1.13, 1.63],
    "I": [-0.73, -0.16, 1.79, -0.77, -0.54, 0.03, -0.83, 0.51, 0.66, -1.78],
    "L": [-1.04, 0.00, -0.24, -1.10, -0.55, -2.05, 0.96, -0.76, 0.45, 0.93],
    "K": [-0.34, 0.82, -0.23, 1.70, 1.54, -1.62, 1.15, -0.08, -0.48, 0.60],
    "M": [-1.40, 0.18, -0.42, -0.73, 2.00, 1.52, 0.26, 0.11, -1.27, 0.27],
    "F": [-0.21, 0.98, -0.36, -1.43, 0.22, -0.81, 0.67, 1.10, 1.71, -0.44],
    "P": [2.06, -0.33, -1.15, -0.75, 0.88, -0.45, 0.30, -2.30, 0.74, -0.28],
    "S": [0.81, -1.08, 0.16, 0.42, -0.21, -0.43, -1.89, -1.15, -0.97, -0.23],
    "T": [0.26, -0.70, 1.21, 0.63, -0.10, 0.21, 0.24, -1.15, -0.56, 0.19],
    "W": [0.30, 2.10, -0.72, -1.57, -1.16, 0.57, -0.48, -0.40, -2.30, -0.60],
    "Y": [1.38, 1.48, 0.80, -0.56, 0.00, -0.68, -0.31, 1.03, -0.05, 0.53],
    "V": [-0.74, -0.71, 2.04, -0.40, 0.50, -0.81, -1.07, 0.06, -0.46, 0.65],
}


def with_scales(data: Dataset, names: Iterable[str]) -> Dataset:
    """Add the scales among these names. A track of the user's that has such a name stands."""
    for name in names:
        if name not in data.tracks and (origin := _scale(name)):
            data = with_table(data, name, origin)
    return data


def _scale(name: str) -> Origin | None:
    if name == "atchley":
        return _origin(name, _ATCHLEY_COLUMNS, _ATCHLEY)
    if name == "kidera":
        return _origin(name, _KIDERA_COLUMNS, _KIDERA)
    if entry := _AAINDEX_ENTRY.fullmatch(name):
        return _origin(entry[1], (entry[1],), _aaindex(entry[1].upper()))
    return None


def _origin(source: str, columns: tuple[str, ...], table: Mapping[str, list[float]]) -> Origin:
    return Origin(SCALE, source=source, fingerprint=digest(table), columns=columns, table=table)


def _aaindex(accession: str) -> dict[str, list[float]]:
    from aaindex import aaindex1

    if accession not in aaindex1.record_codes():
        raise UsageError(f"AAindex has no entry {accession} among its indices of single amino acids")
    values = aaindex1[accession]["values"]
    known = {letter: values[letter] for letter in AMINO_ACIDS if values[letter] is not None}
    if lacking := [letter for letter in AMINO_ACIDS if letter not in known]:
        note(f"AAindex gives {accession} no value for {some(lacking)}, so the mean of the others stands in")
    return {letter: [known.get(letter, fmean(known.values()))] for letter in AMINO_ACIDS}
