"""The amino acids in the order of every encoder's columns, and telling residues from labels and masks."""

import re
from functools import cache

import numpy as np

from ssp_encode._util.arrays import Array

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
ALPHABETICAL = "ACDEFGHIKLMNPQRSTVWY"
RESIDUE_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ*"
NO_RESIDUE = ord("?")  # fills a chain that has labels but no sequence

# A letter's column; 20 for any other letter.
COLUMN = np.full(256, 20, np.uint8)
COLUMN[list(AMINO_ACIDS.encode())] = range(20)
ONE_HOT = np.eye(21, 20)

_WITH_3DI = re.compile(rb"(?:[A-Z][a-z#]){4,}")
_SHORTEST_GENE = 30  # letters; a shorter peptide may well be all Ala, Cys, Gly, Thr and Asn
GENE_FAULT = "these are the letters of DNA or RNA, and no protein; translate a gene first"

LABEL_LETTERS = b"HGIEBTSPCL-_~ ?"
COIL_LETTERS = b"CL-_~"
_COMMON_LABELS = b"HECL-_~ "
_TOPOLOGY_LETTERS = b"IOMBHSPU.12"  # of DeepTMHMM, TOPCONS and TMbed
_SIGNAL_LETTERS = b"TLW"  # SignalP has these too, for further kinds of signal peptide
_FEWEST_TELLING = 40  # labels, to tell accessibility by its short runs


def one_hot(sequence: Array) -> Array:
    """Encode ASCII residues as (residues, 20); a letter outside the twenty is all zeros."""
    return ONE_HOT.take(COLUMN.take(sequence), axis=0)


def reordered(values: Array, order: str) -> Array:
    """Take the twenty amino acids' columns, in our order, from columns named by ``order``."""
    return values[:, [order.index(letter) for letter in AMINO_ACIDS]]


@cache
def blosum62() -> Array:
    """Return BLOSUM62, (20, 20), in half bits."""
    from Bio.Align import substitution_matrices

    matrix = substitution_matrices.load("BLOSUM62")
    return np.array([[matrix[a, b] for b in AMINO_ACIDS] for a in AMINO_ACIDS])


def stray(text: bytes, allowed: bytes) -> str | None:
    """Describe the first character that is not allowed, with its position from 1."""
    others = text.translate(None, allowed)
    if not others:
        return None
    place = text.index(others[0])
    character = text[place : place + 4].decode(errors="replace")[0]
    return f"{character!r} at position {place + 1}"


def residues_of(letters: bytes) -> bytes:
    """Return a sequence in upper case, without the 3Di letter or # that SaProt writes after each residue."""
    return letters[::2] if _WITH_3DI.fullmatch(letters) else letters.upper()


def are_stops(sequence: bytes) -> bool:
    """Tell whether a sequence's points are stop codons, as gffread writes them, and no alignment's gaps."""
    return b".." not in sequence and b"-" not in sequence and 10 * sequence.count(b".") <= len(sequence)


def sequence_fault(sequence: bytes) -> str | None:
    """Say what is wrong with upper-case residues."""
    if not sequence:
        return "the record has no residues"
    found = stray(sequence, RESIDUE_LETTERS)
    if found is None:
        return None
    if found.startswith(("'-'", "'.'")):
        return f"a gap, {found}: this is a row of an alignment, not a sequence"
    return f"{found} is no residue"


def is_gene(sequence: bytes) -> bool:
    """Tell DNA and RNA, whose letters are amino acids too. A few may be codes for an uncertain base."""
    if len(sequence) < _SHORTEST_GENE or len(sequence.translate(None, b"ACGTUN")) > len(sequence) // 20:
        return False
    return len(set(sequence.replace(b"U", b"T")).intersection(b"ACGT")) > 2


def _mean_run(text: bytes) -> float:
    """Return the mean length of a run of one letter: near 1 in a sequence, and several in labels."""
    letters = np.frombuffer(text, np.uint8, min(len(text), 100_000))
    return len(letters) / (1 + int(np.count_nonzero(letters[1:] != letters[:-1])))


def are_labels(text: bytes) -> bool:
    """Tell whether upper-case letters are labels: all are states, or nearly all and in long runs."""
    others = len(text.translate(None, LABEL_LETTERS))
    if not others:
        return bool(text)
    if others > 0.2 * len(text):
        return False
    uncommon = len(text.translate(None, _COMMON_LABELS))
    return uncommon < 0.4 * len(text) and _mean_run(text) > 2.2


def are_other_annotations(text: bytes) -> bool:
    """Tell whether upper-case letters mark residues, in long runs, with something that is no structure."""
    if not text.translate(None, _TOPOLOGY_LETTERS) and text.translate(None, b"HSBPM"):
        return _mean_run(text) > 2.2
    if b"O" in text and not text.translate(None, _TOPOLOGY_LETTERS + _SIGNAL_LETTERS):
        return _mean_run(text) > 2.2
    is_burial = b"B" in text and b"E" in text and not text.translate(None, b"BEM?")
    if len(text) >= _FEWEST_TELLING and not (text.translate(None, b"E-?") and text.translate(None, b"B-?")):
        is_burial = 1 < _mean_run(text) < 3  # strands and their loops are longer
    is_disorder = b"D" in text and not text.translate(None, b"DOS.-*X") and _mean_run(text) > 2.2
    return is_burial or is_disorder


def looks_like_protein(text: bytes) -> bool:
    """Tell residues, perhaps with gaps, from labels: they are of many kinds, and seldom repeat."""
    letters = text[:100_000].upper().translate(None, b"-.*:#")
    if len(letters.translate(None, RESIDUE_LETTERS)) > 0.02 * len(letters):
        return False
    return len(set(letters)) > min(len(letters) // 4, 7) and _mean_run(letters) < 1.6


def could_be_residues(labels: bytes) -> bool:
    """Tell whether letters that are all states might be a peptide, such as a linker or a tag."""
    all_are_amino_acids = not labels.translate(None, b"HGIETSPCL")
    only_three_states = not labels.translate(None, b"HEC")
    if only_three_states or not all_are_amino_acids:
        return False
    has_coil = b"C" in labels or b"L" in labels
    return not has_coil or _mean_run(labels) < 2
