"""What the user has declared of a target, and labels as they read under that."""

import re
import shlex
import string
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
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
from ssp_encode.dataset.alphabet import are_labels, are_other_annotations, looks_like_protein
from ssp_encode.dataset.chain import ChainTable
from ssp_encode.dataset.target import STRUCTURE_NAME, UNKNOWN, SecondaryStructure, Target
from ssp_encode.dataset.tracks import TRACK_NAME
from ssp_encode.errors import DataError, UsageError

DERIVED_KINDS = {"rsa": "real", "disorder": "binary"}  # the targets that structures and masks give
ClassesArgument: TypeAlias = str | Mapping[str, str | Sequence[str]] | None  # such as "H=Hh" or {"H": "Hh"}

NO_VALUE = ("", "-", "?", "nan", "na", "<na>", "n/a", "#n/a", "null", "none")
BOOLEANS = {"true": "1", "yes": "1", "+1": "1", "1": "1", "false": "0", "no": "0", "0": "0"}
_IGNORED_TOKEN = "-100"  # PyTorch's losses pass over it, so Hugging Face's tables have it for no label
_NEGATIVE = "-1"  # the other class beside 1, but more likely no label beside 0 and 1
_SEPARATOR = re.compile(r"[;,\s]")
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_WORD = re.compile(r"[a-z]{3}")
_WRITTEN_AS_FLOAT = re.compile(r"-?\d{1,15}([.,]0+|([.,]\d+)?[eE]\+\d\d)")
_LETTERS_FOR_WORDS = string.ascii_letters + "!$%&()*+/<=@[]^_{}~"
_REFUSED = 0  # in a table of bytes
_FIRST_PENDING = 128  # the codes from here on stand for symbols whose meaning the whole set decides

_FEWEST_VALUES = 4  # that differ; among fewer, none stands out as a sentinel
_MANY_VALUES = 10
_NO_SENTINEL = "none"
_MOST_EXAMINED = 1_000  # labels, to word a refusal


class LabelError(ValueError):
    """A chain's labels do not fit the declared kind. The message is the cause, without the file."""


@dataclass(frozen=True)
class Declaration:
    """The target to work on. Without a ``kind`` it is one that the data holds, or that follows from it."""

    name: str
    kind: str | None = None
    unknown: tuple[str, ...] = ()  # further symbols or numbers that mean "no label"
    renames: Mapping[str, str] = field(default_factory=dict)  # the class that each symbol is read as
    # The H and h of H=Hh, each with that text. They are renamed too, unless the text is a word.
    letters: Mapping[str, str] = field(default_factory=dict)
    is_settled: bool = False  # the whole set has been seen, so every symbol has its meaning
    per_protein: bool = False
    words: Mapping[str, str] = field(default_factory=dict)  # the letter of each class that is a word
    of_predictions: bool = False  # numbers may then be a binary target's scores
    is_unused: bool = False  # labels are only to be told from residues, and then dropped

    @classmethod
    def parse(
        cls, target: str, unknown: Any, classes: ClassesArgument, *, per_protein: bool = False
    ) -> "Declaration":
        """Read ``[NAME=]KIND`` or ``NAME``, and the options that go with it."""
        name, equals, kind = (part.strip() for part in target.lower().partition("="))
        if equals and kind not in KINDS:
            raise UsageError(f"unknown kind of target {kind!r}; choose from {', '.join(KINDS)}")
        if not TRACK_NAME.fullmatch(name):
            raise UsageError(f"a target cannot be called {name!r}: use letters, digits, _ . and -")
        symbols = tuple(plain_symbol(str(value)) for value in listed(unknown) if value is not None)
        renames, letters = _renames(classes)
        return cls(
            name,
            kind or (name if name in KINDS else None),
            symbols,
            renames,
            {} if per_protein else letters,
            per_protein=per_protein,
        )

    @property
    def reads_labels(self) -> bool:
        """Whether the files' labels are read as this target, and not as secondary structure."""
        return self.kind is not None

    @property
    def needs_labels(self) -> bool:
        """Whether the files are read for a declared target's labels, or for predictions."""
        return self.of_predictions or (self.reads_labels and not self.is_unused)

    @property
    def may_be_scores(self) -> bool:
        """Whether fractions among the labels are a binary prediction's scores."""
        return self.of_predictions and self.kind == "binary"

    def read(self, labels: str | Sequence[str], length: int | None = None) -> Array:
        """Return the stored form of a line of labels, or of a label for each residue.

        `record.settle` must follow, once the whole set has been read.
        """
        if isinstance(labels, str):
            labels = labels.strip()
            is_one_number = length == 1 and len(labels) > 1
            if _SEPARATOR.search(labels) or is_one_number or (self.kind == "real" and "." in labels):
                labels = tokens(labels)
        stored, is_refused = self.stored(labels)
        if is_refused.any():
            place = int(is_refused.argmax())
            raise LabelError(f"{labels[place]!r} at position {place + 1} {self.cause(labels[place], labels)}")
        return stored

    def is_word(self, label: str) -> bool:
        """Tell whether a protein's label is a class that still needs a letter."""
        is_fraction = re.fullmatch(r"-?\d*[.,]\d+", plain_symbol(label))
        return (
            self.kind == "classes" and self._code(label) == _REFUSED and not (is_fraction or self.is_unused)
        )

    def with_words(self, words: Iterable[str], taken: Collection[str]) -> "Declaration":
        """Give each new word a letter that no other class has. Letter case does not tell words apart."""
        known = dict(self.words)
        free = (letter for letter in _LETTERS_FOR_WORDS if letter not in {*taken, *self.words.values()})
        spellings = {word.lower() for word in known}
        for word in sorted(set(words)):
            if word.lower() not in spellings:
                spellings.add(word.lower())
                known[word] = next(free, "")
        if len(known) > limits.TARGET_CLASSES + len(self.words):
            raise DataError(
                f"the target {self.name} has {len(known):,} classes ({some(known, 3)}), and the limit is "
                f"{limits.TARGET_CLASSES}; merge some with --classes"
            )
        return replace(self, words=known)

    def target(self, kind: str) -> Target:
        """Define the target that is declared, with this kind."""
        words = tuple((letter, word) for word, letter in self.words.items())
        return replace(
            Target.of(self.name, kind, renames=self.renames.items()),
            per_protein=self.per_protein,
            words=words,
        )

    def numbers(self, labels: Sequence[str]) -> Array:
        """Read a prediction's scores, with NaN for none."""
        return replace(self, kind="real").read(list(labels))

    def stored(self, labels: Sequence[str] | Array) -> tuple[Array, Array]:
        """Return the stored form of each label, and whether it is refused. Real values need not be text."""
        if self.is_unused:
            return np.full(len(labels), UNKNOWN, np.uint8), np.zeros(len(labels), bool)
        if self.kind == "real":
            values = self._numbers(labels)
            return values, np.abs(values) > limits.LARGEST_VALUE
        if isinstance(labels, str) and labels.isascii():
            codes = self._table.take(np.frombuffer(labels.encode(), np.uint8))
        else:
            by_symbol = {symbol: self._code(symbol) for symbol in set(labels)}
            codes = np.array([by_symbol[symbol] for symbol in labels], np.uint8)
        return codes, codes == _REFUSED

    def cause(self, symbol: str, beside: Sequence[str]) -> str:
        """Say why a label is refused, and what would read it. The labels beside it show what it may be."""
        symbols = list(dict.fromkeys(map(plain_symbol, beside[:_MOST_EXAMINED])))
        if (
            all(len(one) == 1 for one in symbols)
            and len(beside) > 9
            and looks_like_protein("".join(beside).encode())
        ):
            return "is a residue, and no label"
        if self.kind == "real":
            is_number = re.fullmatch(r"[-+]?(inf(inity)?|[\d.,]+(e[-+]?\d+)?)", symbol.lower())
            if is_number and symbol.count(".") + symbol.count(",") < 2:
                return f"is above the limit of {limits.LARGEST_VALUE:g}"
            return "is no number; if it means no label, give it as --unknown"
        symbol = plain_symbol(symbol)
        if re.fullmatch(r"-?\d*[.,]\d+(e[-+]?\d+)?|-?\de-\d+", symbol.lower()):
            return "is no class; real values are read with --target real"
        if re.fullmatch(r"-\d+|99+", symbol):
            return f"is no class; if it means no label, give --unknown {symbol}"
        could_be_position = re.fullmatch(r"\d\d+|\d+(-|\.\.)\d+|[A-Z]\d+", symbol) and not self.per_protein
        if could_be_position and len(symbols) == len(beside):
            return "seems to be a position; a table's positions are read with --column sites=NAME"
        found = f"the labels have {some(sorted(symbols), 8)}"
        if symbol.isdigit() and (len(symbol) > 1 or self.kind == "binary"):
            kinds = "real" if len(symbol) > 1 else "classes or real"
            return f"is no class here; {found}, so give --target {kinds}, or rename them with --classes"
        if self.kind == "binary" and {"0", "1"} < set(symbols):
            return f"is neither 0 nor 1; if it means no label, give --unknown {shlex.quote(symbol)}"
        if self.kind == "binary":
            return f"is neither 0 nor 1; {found}, so say which is which with --classes 1=POSITIVE,0=NEGATIVE"
        return f"is not one letter, digit or sign; {found}, so give each word one with --classes LETTER=WORD"

    @cached_property
    def pending(self) -> dict[int, str]:
        """The symbols whose meaning depends on the whole set, by the codes that stand for them meanwhile."""
        symbols = [*self.letters, *self.letters.values()]
        if self.kind == "binary" and _NEGATIVE not in self.renames and not self.is_settled:
            symbols.append(_NEGATIVE)
        return dict(enumerate(dict.fromkeys(symbols), _FIRST_PENDING))

    def settled(self, codes: Collection[int] = ()) -> "Declaration":
        """Give the pending symbols their meanings, for a set whose stored labels have these codes.

        A text of --classes is a word if it is a label. One such as "helix" is a word even in a set that has
        no helix, unless each of its letters is a label.
        """
        met = {self.pending.get(code, chr(code)) for code in codes}
        words = {
            text for text in self.letters.values() if text in met or (_WORD.search(text) and set(text) - met)
        }
        renames = {letter: self.renames[text] for letter, text in self.letters.items() if text not in words}
        if _NEGATIVE in met and "0" not in met:
            renames[_NEGATIVE] = "0"
        return replace(self, renames={**renames, **self.renames}, letters={}, is_settled=True)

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

    def _numbers(self, labels: Sequence[str] | Array) -> Array:
        """Read real values, with NaN for no label and infinity for what is no number."""
        try:
            values = np.array(list(labels) if isinstance(labels, str) else labels, np.float64)
        except ValueError:
            values = np.array([self._number(text) for text in labels])
        for number in self._unknown_numbers:
            values[values == number] = np.nan
        return values

    def _number(self, text: str) -> float:
        if text.lower() in NO_VALUE or text in self.unknown:
            return np.nan
        try:
            return float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            return np.inf

    @cached_property
    def _unknown_numbers(self) -> list[float]:
        numbers = []
        for text in self.unknown:
            with suppress(ValueError):
                numbers.append(float(text))
        return numbers

    @cached_property
    def _table(self) -> Array:
        return np.array([self._code(chr(code)) for code in range(128)], np.uint8)

    def _code(self, symbol: str) -> int:
        symbol = plain_symbol(symbol)
        if symbol in self.unknown:
            return UNKNOWN
        if symbol in self._pending_codes:
            return self._pending_codes[symbol]
        if symbol in self.renames:
            symbol = self.renames[symbol]
        elif symbol.lower() in NO_VALUE or symbol == _IGNORED_TOKEN:
            return UNKNOWN
        elif self.kind == "binary":
            symbol = BOOLEANS.get(symbol.lower(), symbol)
        return ord(symbol) if _is_class(symbol) and (self.kind != "binary" or symbol in "01") else _REFUSED

    @cached_property
    def _pending_codes(self) -> dict[str, int]:
        return {symbol: code for code, symbol in self.pending.items()}


STRUCTURE_DECLARATION = Declaration(STRUCTURE_NAME)


def unused_labels(like: Target | None = None) -> Declaration:
    """Declare labels that do not matter, but must be told from sequences. They are likely of this target."""
    if isinstance(like, SecondaryStructure):  # its files have rules of their own, as for blanks
        return Declaration(STRUCTURE_NAME, is_unused=True)
    return Declaration("unused", "classes", per_protein=bool(like and like.per_protein), is_unused=True)


def tokens(line: str) -> list[str]:
    """Split a list of labels. Beside semicolons or blanks, a comma is a decimal mark.

    >>> tokens("1,5;;2;"), tokens("[np.float32(1.5), 2]"), tokens("1,5 2")
    (['1,5', '', '2'], ['1.5', '2'], ['1,5', '2'])
    """
    line = _NUMPY_SCALAR.sub(r"\1", line).strip().strip("[]()").strip()
    separator = ";" if ";" in line else None if re.search(r"\s", line) else ","
    line = line.removesuffix(";").removesuffix(",")
    items = (
        line.replace(", ", " ").replace(",\n", " ").split() if separator is None else line.split(separator)
    )
    return [item.strip(" \t\n'\"") for item in items]


def other_kind(labels: bytes) -> str | None:
    """Name the kind that would read labels which are no secondary structure. This serves only a message."""
    letters = labels.upper()
    if not labels or (are_labels(letters) and not (are_other_annotations(letters) or labels.isdigit())):
        return None
    if re.search(rb"\d[.,]\d", labels):
        return "real"
    return "classes" if labels.translate(None, b"01-?;, ") else "binary"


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


def plain_symbol(symbol: str) -> str:
    """Write a whole number in digits alone. Spreadsheets and pandas write 1 as 1.0 or 1E+00.

    >>> plain_symbol("1,0"), plain_symbol("−1.2E+01"), plain_symbol("1.25e+01")
    ('1', '-12', '1.25e+01')
    """
    symbol = symbol.strip().replace("−", "-")
    if _WRITTEN_AS_FLOAT.fullmatch(symbol) and (number := float(symbol.replace(",", "."))).is_integer():
        return str(int(number))
    return symbol


def _is_class(symbol: str) -> bool:
    return len(symbol) == 1 and symbol.isascii() and symbol.isprintable() and symbol not in " ?-;,>#"


def _renames(classes: ClassesArgument) -> tuple[dict[str, str], dict[str, str]]:
    """Read ``H=Hh,B=Bb`` or ``M=membrane|loop``, as a `Declaration`'s renames and letters."""
    pairs: Iterable[tuple[str, str | Sequence[str]]]
    if isinstance(classes, str):
        parts = [part.strip().partition("=") for part in classes.split(",") if part.strip()]
        pairs = [(read_as, symbols.split("|")) for read_as, _, symbols in parts]
    else:
        pairs = (classes or {}).items()
    renames: dict[str, str] = {}
    lists = []  # the texts that may be lists of letters
    for read_as, symbols in ((str(read_as), list(map(str, listed(given)))) for read_as, given in pairs):
        if not _is_class(read_as) or not all(symbols):
            raise UsageError(
                f"write --classes like H=Hh,B=Bb, with one letter, digit or sign for a class; not {read_as!r}"
            )
        for symbol in map(plain_symbol, symbols):
            if renames.setdefault(symbol, read_as) != read_as:
                raise UsageError(f"--classes gives {symbol!r} to both {renames[symbol]} and {read_as}")
            if len(symbols) == 1 and not re.fullmatch(r"-?\d\d+|-\d", symbol):
                lists.append(symbol)
    counts = Counter(letter for text in lists for letter in set(text))
    letters = {
        letter: text for text in lists for letter in text if counts[letter] == 1 and letter not in renames
    }
    return renames, letters
