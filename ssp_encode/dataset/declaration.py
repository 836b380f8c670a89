"""What the user has declared of a target, and labels as they read under that."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.messages import counted, some
from ssp_encode._util.types import listed
from ssp_encode.choices import KINDS
from ssp_encode.dataset.chain import ChainTable
from ssp_encode.dataset.target import STRUCTURE_NAME, UNKNOWN, Target
from ssp_encode.dataset.tracks import TRACK_NAME
from ssp_encode.errors import DataError, UsageError

DERIVED_KINDS = {"rsa": "real", "disorder": "binary"}  # the targets that structures and masks give
ClassesArgument: TypeAlias = str | Mapping[str, str | Sequence[str]] | None  # such as "H=Hh" or {"H": "Hh"}

_NO_LABEL = ("", "-", "?", "nan", "na", "n/a", "#n/a", "null", "none")
_SEPARATOR = re.compile(r"[;,\s]")
_REFUSED = 0  # in a table of bytes

_FEWEST_VALUES = 4  # that differ; among fewer, none stands out as a sentinel
_MANY_VALUES = 10
_NO_SENTINEL = "none"


class LabelError(ValueError):
    """A chain's labels do not fit the declared kind. The message is the cause, without the place."""


@dataclass(frozen=True)
class Declaration:
    """The target to work on. Without a ``kind`` it is one that the data holds, or that follows from it."""

    name: str
    kind: str | None = None
    unknown: tuple[str, ...] = ()  # further symbols or numbers that mean "no label"
    renames: Mapping[str, str] = field(default_factory=dict)  # the class that each symbol is read as
    of_predictions: bool = False  # numbers may then be a binary target's scores
    is_unused: bool = False  # labels are only to be told from residues, and then dropped

    @classmethod
    def parse(cls, target: str, unknown: Any, classes: ClassesArgument) -> "Declaration":
        """Read ``[NAME=]KIND`` or ``NAME``, and the options that go with it."""
        name, equals, kind = (part.strip() for part in target.lower().partition("="))
        if equals and kind not in KINDS:
            raise UsageError(f"unknown kind of target {kind!r}; choose from {', '.join(KINDS)}")
        if not TRACK_NAME.fullmatch(name):
            raise UsageError(f"a target cannot be called {name!r}: use letters, digits, _ . and -")
        symbols = tuple(_plain(str(value)) for value in listed(unknown) if value is not None)
        return cls(name, kind or (name if name in KINDS else None), symbols, _renames(classes))

    @property
    def reads_labels(self) -> bool:
        """Whether the files' labels are read as this target, and not as secondary structure."""
        return self.kind is not None

    @property
    def may_be_scores(self) -> bool:
        """Whether fractions among the labels are a binary prediction's scores."""
        return self.of_predictions and self.kind == "binary"

    def read(self, labels: str | Sequence[str], length: int | None = None) -> Array:
        """Return the stored form of a line of labels, or of a label for each residue."""
        if isinstance(labels, str):
            labels = labels.strip()
            is_one_number = length == 1 and len(labels) > 1
            if _SEPARATOR.search(labels) or is_one_number or (self.kind == "real" and "." in labels):
                labels = tokens(labels)
        if self.is_unused:
            return np.full(len(labels), UNKNOWN, np.uint8)
        return self.numbers(labels) if self.kind == "real" else self._classes(labels)

    def check_sentinels(self, labels: Array, chains: ChainTable) -> None:
        """Refuse a value such as 999, further from the others than those span, until it is declared."""
        if self.kind != "real" or _NO_SENTINEL in map(str.lower, self.unknown):
            return
        distinct = np.unique(labels[~np.isnan(labels)])
        for ordered in (distinct, distinct[::-1]) if len(distinct) >= _FEWEST_VALUES else ():
            extreme = ordered[-1]
            others = ordered[int(len(ordered) > _MANY_VALUES) : -1]  # the other end may be a sentinel too
            if abs(extreme - others[-1]) < abs(others[-1] - others[0]):
                continue
            places = np.repeat(np.arange(len(chains.ids)), chains.lengths)[labels == extreme]
            if len(places) > 1 or extreme.is_integer() or "999" in f"{extreme:g}":
                raise DataError(
                    f"{counted(len(places), 'residue')} of {some(chains.ids[np.unique(places)], 3)} have the "
                    f"value {extreme:.15g}, far from all others; give --unknown {extreme:.15g} if it means "
                    f"no label, or --unknown {_NO_SENTINEL} if it is real"
                )

    def numbers(self, labels: Sequence[str]) -> Array:
        """Read real values, with NaN for no label."""
        try:
            values = np.array(list(labels), np.float64)
        except ValueError:
            values = np.array([self._number(text, place) for place, text in enumerate(labels, 1)])
        values[np.isin(values, self._unknown_numbers)] = np.nan
        if (is_huge := np.abs(values) > limits.LARGEST_VALUE).any():
            place = int(is_huge.argmax())
            raise LabelError(
                f"{labels[place]!r} at position {place + 1} is above the limit of {limits.LARGEST_VALUE:g}"
            )
        return values

    def _number(self, text: str, place: int) -> float:
        if text.lower() in _NO_LABEL or text in self.unknown:
            return np.nan
        try:
            return float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            raise LabelError(
                f"{text!r} at position {place} is no number; is it meant as --unknown?"
            ) from None

    @cached_property
    def _unknown_numbers(self) -> list[float]:
        numbers = []
        for text in self.unknown:
            with suppress(ValueError):
                numbers.append(float(text))
        return numbers

    def _classes(self, labels: Sequence[str]) -> Array:
        if isinstance(labels, str) and labels.isascii():
            stored = self._table.take(np.frombuffer(labels.encode(), np.uint8))
        else:
            codes = {symbol: self._code(symbol) for symbol in set(labels)}
            stored = np.array([codes[symbol] for symbol in labels], np.uint8)
        if not stored.all():
            place = int(stored.argmin())
            raise LabelError(f"{labels[place]!r} at position {place + 1} {self._advice(labels[place])}")
        return stored

    @cached_property
    def _table(self) -> Array:
        return np.array([self._code(chr(code)) for code in range(128)], np.uint8)

    def _code(self, symbol: str) -> int:
        symbol = _plain(symbol)
        if symbol in self.unknown or (symbol.lower() in _NO_LABEL and symbol not in self.renames):
            return UNKNOWN
        symbol = self.renames.get(symbol, symbol)
        return ord(symbol) if _is_class(symbol) and (self.kind != "binary" or symbol in "01") else _REFUSED

    def _advice(self, symbol: str) -> str:
        if re.fullmatch(r"-?\d*[.,]\d+", symbol):
            return "is no class; real values are read with --target real"
        if self.kind == "binary":
            return f"is neither 0 nor 1; name it, as in --classes 1={symbol}, or give it as --unknown"
        return f"is not one letter, digit or sign; give its class one, as in --classes X={symbol}"


STRUCTURE_DECLARATION = Declaration(STRUCTURE_NAME)


def tokens(line: str) -> list[str]:
    """Split a list of labels. Beside semicolons or blanks, a comma is a decimal mark.

    >>> tokens("1,5;;2;"), tokens("[1.5, 2]"), tokens("1,5 2")
    (['1,5', '', '2'], ['1.5', '2'], ['1,5', '2'])
    """
    line = line.strip().strip("[]()").strip()
    separator = r"\s*;\s*" if ";" in line else r",?\s+" if re.search(r"\s", line) else ","
    return [token.strip("'\"") for token in re.split(separator, line.removesuffix(";").removesuffix(","))]


def with_classes(target: Target, stored: Array, chains: ChainTable) -> Target:
    """Give a target of the kind ``classes`` the symbols that occur among its stored labels."""
    if target.kind != "classes":
        return target
    symbols = [code for code in np.flatnonzero(np.bincount(stored)).tolist() if code != UNKNOWN]
    if len(symbols) > limits.TARGET_CLASSES:
        firsts = sorted(int(np.argmax(stored == code)) for code in symbols)
        chain = np.searchsorted(chains.starts, firsts[limits.TARGET_CLASSES], "right") - 1
        raise DataError(
            f"chain {chains.ids[chain]}: the target {target.name} passes the limit of "
            f"{limits.TARGET_CLASSES} classes here, and has {len(symbols)} in all; merge some with --classes"
        )
    return replace(target, classes=bytes(symbols).decode())


def _plain(symbol: str) -> str:
    """Spreadsheets and pandas write the class 1 as 1.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", symbol.strip())


def _is_class(symbol: str) -> bool:
    return len(symbol) == 1 and symbol.isascii() and symbol.isprintable() and symbol not in " ?-;,>#"


def _renames(classes: ClassesArgument) -> dict[str, str]:
    """Read ``H=Hh,B=Bb`` or ``M=membrane|loop``. A text names both itself and each of its letters."""
    pairs: Iterable[tuple[str, str | Sequence[str]]]
    if isinstance(classes, str):
        parts = [part.strip().partition("=") for part in classes.split(",") if part.strip()]
        pairs = [(read_as, symbols.split("|")) for read_as, _, symbols in parts]
    else:
        pairs = (classes or {}).items()
    words: dict[str, str] = {}
    for read_as, symbols in ((str(read_as), list(map(str, listed(given)))) for read_as, given in pairs):
        if not _is_class(read_as) or not all(symbols):
            raise UsageError(
                f"write --classes like H=Hh,B=Bb, with one letter, digit or sign for a class; not {read_as!r}"
            )
        for symbol in map(_plain, symbols):
            if words.setdefault(symbol, read_as) != read_as:
                raise UsageError(f"--classes gives {symbol!r} to both {words[symbol]} and {read_as}")
    letters = Counter(letter for word in words for letter in set(word))
    return {
        letter: read_as
        for word, read_as in words.items()
        for letter in word
        if letters[letter] == 1 and not re.fullmatch(r"-?\d\d+|-\d", word)
    } | words
