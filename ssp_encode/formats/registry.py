"""Every reader, in the order in which they are asked whether a file is theirs."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ssp_encode import limits
from ssp_encode.dataset.alphabet import LABEL_LETTERS, stray
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.errors import NotDataError, ParseError, SspEncodeError
from ssp_encode.formats import (
    alignment,
    chain_csv,
    cullpdb,
    dssp,
    fasta,
    foreign,
    hhm,
    jsonl,
    keyed,
    labels,
    masks,
    mmcif,
    mtx,
    netsurfp,
    npz,
    predictions,
    psipred,
    pssm,
    rcsb,
    residue_table,
    stockholm,
    stride,
    target_fasta,
    three_line,
)
from ssp_encode.formats.numbered_labels import spell
from ssp_encode.formats.source import NOT_TEXT, Source

Reader = Callable[[Source, ReadOptions], Iterable[Record]]


@dataclass(frozen=True)
class Format:
    name: str
    detect: Callable[[Source], bool]
    read: Reader


_FASTA_LIKE = (
    Format("ss.txt", rcsb.detect, rcsb.read),
    Format("three-line", three_line.detect, three_line.read),
    Format("mask", masks.detect, masks.read),
    Format("labels", labels.detect, labels.read),
    Format("alignment", alignment.detect, alignment.read),
    Format("sequences", fasta.detect, fasta.read),
)
_OTHERS = (
    Format("pssm", pssm.detect, pssm.read),
    Format("labels", labels.detect, labels.read),
    Format("cullpdb", cullpdb.detect, cullpdb.read),
    Format("netsurfp", netsurfp.detect, netsurfp.read),
    Format("npz", npz.detect, npz.read),
    Format("hhm", hhm.detect, hhm.read),
    Format("stockholm", stockholm.detect, stockholm.read),
    Format("mmcif", mmcif.detect, mmcif.read),
    Format("dssp", dssp.detect, dssp.read),
    Format("stride", stride.detect, stride.read),
    Format("horiz", psipred.detect_horiz, psipred.read_horiz),
    Format("jpred", keyed.detect_jpred, keyed.read_jpred),
    Format("barton", keyed.detect_barton, keyed.read_barton),
    Format("mtx", mtx.detect, mtx.read),
    Format("jsonl", jsonl.detect, jsonl.read),
    Format("foreign", foreign.detect, foreign.read),
    Format("ss2", predictions.detect, predictions.read),
    Format("csv", chain_csv.detect, chain_csv.read),
)
ROLES = {known.name: known for known in _FASTA_LIKE if known.name != "ss.txt"}
# With a declared target, these are asked first.
_TARGET_FASTA = (
    Format("caid", target_fasta.detect_caid, target_fasta.read_caid),
    Format("three-line", target_fasta.detect_three_line, target_fasta.read_three_line),
    Format("mask", target_fasta.detect_mask, masks.read),
    Format("labels", target_fasta.detect_labels, target_fasta.read_labels),
)
_TARGET_TABLES = (
    Format("residue table", residue_table.detect, residue_table.read),
    Format("csv", chain_csv.detect_with_target, chain_csv.read),
)
PROFILE_FORMATS = ("pssm", "hhm", "mtx", "alignment", "stockholm")
PROFILE_ENDINGS = {".a3m", ".hhm", ".mtx", ".profile", ".pssm", ".sto"}
# A file with one of these endings is meant as data, so it is damaged if no reader knows it.
_DATA_ENDINGS = {
    ".a3m", ".dssp", ".fa", ".faa", ".fasta", ".hhm", ".horiz", ".jnet", ".profile", ".pssm", ".ss2", ".sto",
    ".spd33", ".ssd", ".stride",
}  # fmt: skip


def recognise(source: Source, options: ReadOptions) -> Format | None:
    """Find a file's format by its content. A role applies to FASTA-like files, which alone can mislead."""
    is_fasta_like = bool(source.entries.headers)
    formats: Sequence[Format] = _FASTA_LIKE if is_fasta_like else _OTHERS
    if options.target.reads_labels:
        formats = (
            (*_TARGET_FASTA, ROLES["alignment"], ROLES["sequences"])
            if is_fasta_like
            else (*_TARGET_TABLES, *formats)
        )
        formats = (_FASTA_LIKE[0], *formats) if is_fasta_like else formats
    elif options.target.name == "rsa":  # ranges of states come without areas
        formats = [known for known in formats if known.name != "mmcif"]
    if is_fasta_like and options.role:
        return next(known for known in formats if known.name == options.role)
    return next((known for known in formats if known.detect(source)), None)


def other_target(source: Source, options: ReadOptions) -> ParseError | None:
    """Make the error for a file that could not be read, if it seems to hold an undeclared target."""
    if options.target.reads_labels or options.label_order or not source.is_text:
        return None
    if source.entries.headers:
        kind = target_fasta.suggested_kind(source)
    else:
        is_table = not predictions.detect(source) and residue_table.detect(source)
        kind = "binary, classes or real" if is_table else None
    if kind is None:
        return None
    what = "another target, such as topology or binding"
    numbered = (
        ", or if they stand for states, give their order with --label-order"
        if kind == "classes" and re.search(rb"^\d+$", source.head, re.MULTILINE)
        else ""
    )
    return source.error(
        None, f"the labels are no secondary structure, but {what}; read them with --target {kind}{numbered}"
    )


def unrecognised(source: Source) -> SspEncodeError:
    """Make the error for a file that no reader knows."""
    is_binary = not source.is_text
    cause = (
        "its content is in no format that is read"
        if is_binary or source.head.strip()
        else "the file is empty"
    )
    if not source.has_ending(_DATA_ENDINGS):
        return NotDataError(source.path, None, cause)
    return source.error(1, NOT_TEXT if is_binary else f"{cause}; it may be truncated or damaged")


def read_records(
    source: Source,
    file_format: Format,
    options: ReadOptions,
    on_tracks: Callable[[Record], None] | None = None,
) -> list[Record]:
    """Read and check a file's records. ``on_tracks`` sees each record with tracks as soon as it is read."""
    records: list[Record] = []
    by_id: dict[tuple[str | None, int], Record] = {}  # a program may predict three states and eight
    try:
        for record in file_format.read(source, options):
            record.format = record.format or file_format.name
            first = by_id.setdefault((record.id, record.states if record.predicted else 0), record)
            if first is not record and record.id:
                record.refuse(f"duplicate id: {record.id} is also on line {first.line}")
            if record.labels:
                spell(record, options.label_order)
            _check(record)
            if on_tracks and record.tracks:
                on_tracks(record)
            records.append(record)
    except SspEncodeError:
        raise
    except (ValueError, OverflowError) as error:  # a number or a text that cannot be converted
        raise source.error(None, f"damaged {file_format.name} data ({error})") from None
    if not records:
        raise source.error(None, "the file holds no chains")
    if len(records) == 1 or (len(records) == 2 and records[0].predicted and records[0].id == records[1].id):
        for record in records:
            record.stem = source.stem
    return records


def _check(record: Record) -> None:
    """Refuse what no format allows."""
    length = len(record)
    if not 0 < length <= limits.CHAIN_LENGTH:
        record.refuse(f"the chain has {length:,} residues; the limit is 1 to {limits.CHAIN_LENGTH:,}")
    if record.id and len(record.id) > limits.ID_LENGTH:
        record.id = record.id[:40]
        record.refuse(f"the id is longer than the limit of {limits.ID_LENGTH:,} characters")
    if record.labels is not None:
        if found := stray(record.labels, LABEL_LETTERS):
            record.refuse(
                f"unknown state {found}; expected H, G, I, E, B, T, S, P, ? or coil (C, L, -, _, "
                "~ or a blank)"
            )
        if len(record.labels) != length:
            hint = f"; {record.hint}" if record.hint else ""
            record.refuse(f"{length} residues but {len(record.labels)} labels{hint}")
    for values in (record.targets or {}).values():
        if len(values) != length:
            record.refuse(f"{length} residues but {len(values)} labels")
    if record.mask is not None:
        if found := stray(record.mask, b"01"):
            record.refuse(f"the mask holds {found}, not 0 or 1")
        if len(record.mask) != length:
            record.refuse(f"{length} residues but a mask of {len(record.mask)}")
    if record.breaks and not 0 < min(record.breaks) <= max(record.breaks) < length:
        record.refuse("a break lies outside the chain")
