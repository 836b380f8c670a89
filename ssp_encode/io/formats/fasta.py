"""FASTA sequences, with the attributes that FLIP and biotrainer put in headers."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from urllib.parse import quote, unquote

from ssp_encode.dataset.alphabet import (
    RESIDUE_LETTERS,
    are_labels,
    are_other_annotations,
    are_stops,
    could_be_residues,
    residues_of,
)
from ssp_encode.dataset.record import PER_PROTEIN_HINT, FileNotes, ReadOptions, Record
from ssp_encode.io.formats.alignments import chain_name
from ssp_encode.io.formats.source import Source

_ATTRIBUTE = re.compile(r"\s(SET|VALIDATION|TARGET|MASK|RENAMED)=(\S*)")
# The usual words for each set. A number or the word "set" may follow.
_SETS = {
    "train": r"train(ing)?|trn",
    "validation": r"val|valid|validation|validate|dev|devel|development|tune|tuning",
    "test": r"test(ing)?|tst|hold[-_ ]?out|held[-_ ]?out|blind",
    None: r"pred|predict|prediction|na|nan|none",
}
_FURTHER_TEST_SET = re.compile(r"(?<![a-z])test|casp|cameo|cb513|ts115|rs126|new(pisces)?364", re.IGNORECASE)
_SHORTEST_ANNOTATION = 15
_RECORDS_EXAMINED = 200
OTHER_ANNOTATION = (
    "a line marks the residues with letters that are neither sequence nor secondary structure states, "
    "such as membrane topology or accessibility; --target classes reads them"
)


def detect_sequences(source: Source) -> bool:
    return bool(source.entries.headers)


def read_sequences(source: Source, options: ReadOptions) -> Iterator[Record]:
    entries = source.entries
    all_are_residues = not entries.text.translate(None, RESIDUE_LETTERS)  # one check serves the whole file
    notes = _notes_on_case(source)
    for record, body, letters in zip(
        headed_records(source, options), entries.bodies, entries.letters, strict=True
    ):
        record.sequence = _with_stops(residues_of(letters)).removesuffix(b"*")
        record.file_notes = notes
        if len(body) > len(letters) + 1 or b"\n" in body[:-1]:
            _check_second_half(record, body, options)
        if all_are_residues and record.sequence:
            yield record
        elif b":" in letters and not record.has_labels:
            yield from _complex_chains(record, source)
        else:
            yield record.with_sequence(record.sequence)


def _notes_on_case(source: Source) -> FileNotes | None:
    """Letter case makes no difference to a sequence, but some programs give it a meaning."""
    first = [letters for letters in source.entries.letters[:_RECORDS_EXAMINED] if not letters.isupper()]
    if any(len(residues_of(letters)) < len(letters) for letters in first):
        return FileNotes(source.path, ("the 3Di letter after each residue, as SaProt has it, is left out",))
    if all(letters.islower() for letters in first):
        return None
    role = shlex.quote(f"{source.path}=capitals")
    advice = f"{source.path} mixes letter case; if capitals are the positive residues, give --role {role}"
    return FileNotes(source.path, advice=advice)


def _with_stops(sequence: bytes) -> bytes:
    return sequence.replace(b".", b"*") if b"." in sequence and are_stops(sequence) else sequence


def _check_second_half(record: Record, body: bytes, options: ReadOptions) -> None:
    """Refuse a line of labels below a sequence, whose letters would pass for more residues."""
    lines = body.strip()
    middle = len(lines) // 2
    if options.role or middle < _SHORTEST_ANNOTATION or lines[middle : middle + 1] != b"\n":
        return
    first, second = (half.replace(b"\n", b"").upper() for half in (lines[:middle], lines[middle:]))
    is_annotation = (are_labels(second) and not could_be_residues(second)) or are_other_annotations(second)
    if is_annotation and not (are_labels(first) or are_other_annotations(first)):
        record.refuse("the second line, or half, is labels and no sequence; give every record three lines")


def _complex_chains(joined: Record, source: Source) -> Iterator[Record]:
    """ColabFold's input joins the chains of a complex with colons."""
    for number, sequence in enumerate((joined.sequence or b"").split(b":")):
        chain = replace(joined, id=f"{joined.id or source.stem}:{chain_name(number)}")
        yield chain.with_sequence(sequence)


def headed_records(source: Source, options: ReadOptions) -> list[Record]:
    """Make a record of each header, with its id and attributes."""
    entries = source.entries
    records = [
        Record(source.path, line, name or None) for line, name in zip(entries.lines, entries.ids, strict=True)
    ]
    for record, header, letters in zip(records, entries.headers, entries.letters, strict=True):
        if "=" in header and (attributes := dict(_ATTRIBUTE.findall(header))):
            _apply(record, attributes, len(letters), options)
        if record.id is None and len(records) > 1:
            record.refuse("the header has no id")
    return records


def set_split(record: Record, name: str) -> None:
    """Mark a record with the set that a file names. An unknown name may mean a test set, or none at all."""
    record.split, is_known = set_named(name)
    if not is_known:
        record.refuse(
            f"the set {name!r} is unknown; call it train, validation or test, "
            f"or test_{name} for a further test set"
        )


@cache
def set_named(name: str) -> tuple[str | None, bool]:
    """Return the set that a name stands for, and whether the name is known."""
    for split, words in _SETS.items():
        if re.fullmatch(rf"({words})([-_ ]?set)?[-_ ]?\d*", name.strip().lower()):
            return split, True
    return "test", bool(_FURTHER_TEST_SET.search(name))


def _apply(record: Record, attributes: dict[str, str], length: int, options: ReadOptions) -> None:
    if "SET" in attributes:
        set_split(record, attributes["SET"])
    validation = attributes.get("VALIDATION", "false").lower()
    if validation == "true" and record.split != "test":
        record.split = "validation"
    elif validation not in ("true", "false"):
        record.refuse(f"VALIDATION={attributes['VALIDATION']} is neither True nor False")
    if options.target.is_unused:
        attributes.pop("TARGET", None)
    label = attributes.get("TARGET", "")
    if options.target.needs_labels and not options.target.per_protein and 0 < 4 * len(label) < length:
        record.refuse(f"TARGET={label} is far shorter than the sequence; {PER_PROTEIN_HINT}")
    elif "TARGET" in attributes and options.target.reads_labels:
        record.with_target(options.target, unquote(label) if options.target.per_protein else label)
    elif "TARGET" in attributes:
        record.labels = attributes["TARGET"].encode().upper()
    record.is_renamed = "RENAMED" in attributes
    if "MASK" in attributes:
        record.mask = record.resolved = attributes["MASK"].replace(";", "").encode()


def fasta_header(
    chain_id: str, split: str | None = None, *, is_renamed: bool = False, label: str | None = None
) -> str:
    """Write a FASTA header. White space would end the id, so it is percent-encoded."""
    name = re.sub(r"\s", lambda found: quote(found[0]), chain_id)
    attribute = f" SET={split.replace('validation', 'val')}" if split else ""
    attribute += "" if label is None else f" TARGET={quote(label, safe='/+')}"
    return f">{name}{attribute}{' RENAMED=True' * is_renamed}\n"
