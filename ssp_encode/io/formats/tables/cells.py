"""What a column's first cells show it to hold."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median

from ssp_encode.dataset.alphabet import looks_like_protein, residues_of
from ssp_encode.dataset.declaration import BOOLEANS, NO_VALUE, plain_symbol, tokens
from ssp_encode.io.formats.fasta import set_named
from ssp_encode.io.formats.polymers import letter_of
from ssp_encode.io.formats.tables.table import Cell, as_text

_SHORTEST_TELLING = 10  # residues; shorter texts could be words
_MOST_DIGITS = 18  # that 64 bits hold
_NUMBER = re.compile(r"[-+\d.%eE]+")
_FEATURE = re.compile(r"[A-Z][A-Z_]+ (?:[\w-]+:)?[<>?\d]+(?:\.\.[<>?\d]+)?(?:;|$)")
_POSITION_LIST = re.compile(
    r"[\[{(]?(?:['\s]*[A-Z]?[1-9]\d*(?:(?:-|\.\.)\d+)?['\s]*[,;| ])+['\s]*[A-Z]?[\d.-]+.?.?"
)


def is_missing(cell: Cell) -> bool:
    return not cell or (isinstance(cell, str) and len(cell) > 1 and cell.lower() in NO_VALUE)


def filled(cells: Sequence[Cell]) -> list[str]:
    """Return the cells that have a value, as texts."""
    return [as_text(cell) for cell in cells if not is_missing(cell)]


def _mostly(test: Callable[[str], object], cells: Sequence[Cell]) -> bool:
    texts = filled(cells)
    return 2 * sum(bool(test(text)) for text in texts) > len(texts)


def whole_number(text: str) -> int | None:
    """Read 12, or 12.0 as pandas writes it, or 1.2e+01."""
    text = plain_symbol(text)
    return int(text) if text.isdecimal() and len(text) <= _MOST_DIGITS else None


def flag(text: str) -> str | None:
    """Read a truth value as 0 or 1."""
    number = whole_number(text)
    return BOOLEANS.get(text.lower() if number is None else str(number))


def sequence_in(cell: Cell) -> bytes:
    """Read residues that are joined, spaced out or listed."""
    text = as_text(cell)
    return residues_of("".join(tokens(text) if text.startswith("[") else text.split()).encode())


def residue_in(text: str) -> str | None:
    """Read an amino acid's code of one letter or three."""
    if len(text) == 1:
        return text.upper() if text.isascii() and (text.isalpha() or text == "*") else None
    return letter_of(text.upper()) if len(text) == 3 else None


def are_sequences(cells: Sequence[Cell]) -> bool:
    """A description has letters of many kinds too, but it has blanks, and is not in one case."""
    texts = filled(cells)
    if not _mostly(
        lambda text: re.fullmatch(r"[A-Z*]+|[a-z*]{30,}|([A-Z] )+[A-Z]|([A-Z][a-z#])+", text), texts
    ):
        return False
    sequences = list(map(sequence_in, texts))
    return median(map(len, sequences)) >= _SHORTEST_TELLING and looks_like_protein(b"".join(sequences))


def are_residues(cells: Sequence[Cell]) -> bool:
    return _mostly(residue_in, cells)


def are_whole_numbers(cells: Sequence[Cell]) -> bool:
    return all(whole_number(text) is not None for text in filled(cells))


def count_with_gaps(cells: Sequence[Cell]) -> bool:
    """Tell whether whole numbers mostly go up, and not always by one, as positions may."""
    numbers = [whole_number(text) or 0 for text in filled(cells)] if are_whole_numbers(cells) else []
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    return max(steps, default=0) > 1 and sum(step > 0 for step in steps) > 0.6 * len(steps)


def are_names(cells: Sequence[Cell]) -> bool:
    """Tell words such as ids from numbers, single letters, lists and sentences."""
    are_words = _mostly(
        lambda text: re.fullmatch(r"[^\s,;]{2,40}", text) and not _NUMBER.fullmatch(text), cells
    )
    return are_words and not are_flags(cells)


def are_distinct(*columns: Sequence[Cell]) -> bool:
    """Tell whether no two rows have the same cells in these columns."""
    rows = list(zip(*(map(as_text, cells) for cells in columns), strict=True))
    return len(set(rows)) == len(rows)


def are_long(cells: Sequence[Cell], lengths: Sequence[int] | None) -> bool:
    """Tell whether cells are about as long as their rows' sequences, or without those, longer than words."""
    if lengths is None:
        return _mostly(
            lambda text: len(text) > 4 and not re.fullmatch(r"-?\d*[.,]\d+|[A-Za-z][a-z ]+", text), cells
        )
    shares = [len(cell) / max(length, 1) for cell, length in zip(cells, lengths, strict=True) if cell]
    return median(shares) >= 0.5 and not _mostly(re.compile(r"-?\d*[.,]\d+").fullmatch, cells)


def are_flags(cells: Sequence[Cell]) -> bool:
    return all(map(flag, filled(cells)))


def are_set_names(cells: Sequence[Cell]) -> bool:
    """Some cell must be one of the usual words, as an id may have "test" or "casp" in it."""
    texts = set(filled(cells))
    are_usual = [set_named(text) for text in texts if re.fullmatch(r"[A-Za-z_ -]+", text)]
    return all(set_named(text)[1] for text in texts) and any(split for split, _ in are_usual)


def are_features(cells: Sequence[Cell]) -> bool:
    """Tell UniProt's features, and DisProt's regions in JSON."""
    return _mostly(lambda text: _FEATURE.match(text) or re.match(r"\{.*'start':", text), cells)


def are_position_lists(cells: Sequence[Cell]) -> bool:
    """Tell by the cells that list several. Labels would repeat."""
    lists = [re.findall(r"\d+", text) for text in filled(cells) if _POSITION_LIST.fullmatch(text)]
    return bool(lists) and all(len(set(numbers)) == len(numbers) for numbers in lists)


def fit_lengths(cells: Sequence[Cell], lengths: Sequence[int]) -> bool:
    """Tell whether most cells have a value for each residue of their row."""
    fits = [
        length == len(cell) or (isinstance(cell, str) and length == len(tokens(cell)))
        for cell, length in zip(cells, lengths, strict=True)
        if length > 1 and not is_missing(cell)
    ]
    return 2 * sum(fits) >= len(fits) > 0
