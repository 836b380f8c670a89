"""Every reader, in the order in which they are asked whether a file is theirs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ssp_encode import limits
from ssp_encode.dataset.alphabet import GENE_FAULT, LABEL_LETTERS, is_gene, stray
from ssp_encode.dataset.record import PER_PROTEIN_HINT, ReadOptions, Record
from ssp_encode.errors import NotDataError, ParseError, SspEncodeError
from ssp_encode.io.formats.alignments import (
    detect_alignment,
    detect_stockholm,
    read_alignment,
    read_stockholm,
)
from ssp_encode.io.formats.barton import detect_barton, detect_jpred, read_barton, read_jpred
from ssp_encode.io.formats.dssp import detect_dssp, detect_stride, read_dssp, read_stride
from ssp_encode.io.formats.fasta import detect_sequences, read_sequences
from ssp_encode.io.formats.labels import (
    detect_labels,
    detect_mask,
    detect_rcsb,
    detect_three_line,
    read_labels,
    read_mask,
    read_rcsb,
    read_three_line,
    spell,
)
from ssp_encode.io.formats.numpy_files import (
    detect_cullpdb,
    detect_netsurfp,
    detect_npz,
    read_cullpdb,
    read_netsurfp,
    read_npz,
)
from ssp_encode.io.formats.predictions import detect_horiz, detect_ss2, read_horiz, read_ss2
from ssp_encode.io.formats.profiles import detect_hhm, detect_mtx, read_hhm, read_mtx
from ssp_encode.io.formats.pssm import detect_pssm, read_pssm
from ssp_encode.io.formats.source import NOT_TEXT, Source
from ssp_encode.io.formats.structures import detect_mmcif, read_mmcif
from ssp_encode.io.formats.tables.reader import columns_of, open_table, read_table_records
from ssp_encode.io.formats.tables.table import Table
from ssp_encode.io.formats.target_labels import (
    detect_caid,
    detect_labelled_rows,
    detect_target_labels,
    detect_target_mask,
    detect_target_three_line,
    read_caid,
    read_capitals,
    read_labelled_rows,
    read_target_labels,
    read_target_three_line,
    suggested_kind,
)
from ssp_encode.io.merging import fit_to

_DECIMALS = r"\s*(?:-?\d*\.\d+\s+){%d}-?\d*\.\d+\s*$"
_USE_PROFILE = "not a PSI-BLAST PSSM; JPred keeps that as .profile"
# How each kind of file starts, and what it is.
_KNOWN = {
    _DECIMALS % 19: f"JPred's .pssm (20 logistic values per row, with no header or residues), {_USE_PROFILE}",
    _DECIMALS % 23: f"JPred's .hmm (24 values per row), {_USE_PROFILE}",
    "PssmWithParameters": "an ASN.1 checkpoint from -out_pssm; run psiblast with -out_ascii_pssm",
    r"Query profile of sequence|\s*Pos\s+Cns\s": "an MMseqs2 profile, which holds a consensus, not the query",
    "%%": "a Matrix Market file, not a PSIPRED .mtx",
    r"Query\s+\S": "an HH-suite hit list (.hhr), not a profile (.hhm)",
    "HMMER[23]": "a HMMER model, not an HH-suite profile; give its alignment instead",
    "#DeepConCNF_SAS": "RaptorX's accessibility (.acc), whose B, M and E are no secondary structure",
    "CLUSTAL": "a Clustal alignment; save it as aligned FASTA or Stockholm",
}

Reader = Callable[[Source, ReadOptions], Iterable[Record]]


def _cause(source: Source) -> str | None:
    first_line = source.opening[0][:2000]
    return next((f"this is {what}" for start, what in _KNOWN.items() if re.match(start, first_line)), None)


def detect_foreign(source: Source) -> bool:
    return _cause(source) is not None


def read_foreign(source: Source, options: ReadOptions) -> Iterator[Record]:
    raise NotDataError(source.path, 1, str(_cause(source)))


@dataclass(frozen=True)
class Format:
    name: str
    detect: Callable[[Source], bool]
    read: Reader


_FASTA_LIKE = (
    Format("ss.txt", detect_rcsb, read_rcsb),
    Format("three-line", detect_three_line, read_three_line),
    Format("mask", detect_mask, read_mask),
    Format("labels", detect_labels, read_labels),
    Format("alignment", detect_alignment, read_alignment),
    Format("sequences", detect_sequences, read_sequences),
)
_OTHERS = (
    Format("pssm", detect_pssm, read_pssm),
    Format("labels", detect_labels, read_labels),
    Format("cullpdb", detect_cullpdb, read_cullpdb),
    Format("netsurfp", detect_netsurfp, read_netsurfp),
    Format("npz", detect_npz, read_npz),
    Format("hhm", detect_hhm, read_hhm),
    Format("stockholm", detect_stockholm, read_stockholm),
    Format("mmcif", detect_mmcif, read_mmcif),
    Format("dssp", detect_dssp, read_dssp),
    Format("stride", detect_stride, read_stride),
    Format("horiz", detect_horiz, read_horiz),
    Format("jpred", detect_jpred, read_jpred),
    Format("barton", detect_barton, read_barton),
    Format("mtx", detect_mtx, read_mtx),
    Format("foreign", detect_foreign, read_foreign),
    Format("ss2", detect_ss2, read_ss2),
)
ROLES = {known.name: known for known in _FASTA_LIKE if known.name != "ss.txt"}
ROLES["capitals"] = Format("capitals", lambda _: False, read_capitals)
_CAID = Format("caid", detect_caid, read_caid)
# With a declared target, these are asked first.
_TARGET_FASTA = (
    Format("rows", detect_labelled_rows, read_labelled_rows),
    _CAID,
    Format("three-line", detect_target_three_line, read_target_three_line),
    Format("mask", detect_target_mask, read_mask),
    Format("labels", detect_target_labels, read_target_labels),
)
PROFILE_FORMATS = ("pssm", "hhm", "mtx", "alignment", "stockholm")
PROFILE_ENDINGS = {".a3m", ".hhm", ".mtx", ".profile", ".pssm", ".sto"}
# A file with one of these endings is meant as data, so it is damaged if no reader knows it.
_DATA_ENDINGS = {
    ".a3m", ".dssp", ".fa", ".faa", ".fasta", ".hhm", ".horiz", ".jnet", ".profile", ".pssm", ".ss2", ".sto",
    ".spd33", ".ssd", ".stride",
}  # fmt: skip


def recognise(source: Source, options: ReadOptions) -> Format | None:
    """Find a file's format by its content, unless it is a structure or a table.

    A role applies to FASTA-like files, which alone can mislead.
    """
    is_fasta_like = bool(source.entries.headers)
    formats: Sequence[Format] = _FASTA_LIKE if is_fasta_like else _OTHERS
    if options.target.reads_labels and is_fasta_like:
        formats = (_FASTA_LIKE[0], *_TARGET_FASTA, ROLES["alignment"], ROLES["sequences"])
    elif (
        options.target.name == "rsa" and not options.target.reads_labels
    ):  # ranges of states come without areas
        formats = [known for known in formats if known.name != "mmcif"]
    if is_fasta_like and options.role:
        return next((known for known in formats if known.name == options.role), ROLES[options.role])
    return next((known for known in formats if known.detect(source)), None)


def table_format(source: Source, options: ReadOptions) -> Format:
    """Return the reader of a table. Raise the error for a file that has no format, or lacks a column."""
    refusal = None
    try:
        if table := open_table(source, options):
            columns = columns_of(table, options)
            return Format("table", lambda _: True, lambda *_: read_table_records(columns))
    except NotDataError as error:
        refusal = None if source.has_ending(_DATA_ENDINGS) else error
    if options.target.reads_labels and detect_caid(source):
        return _CAID
    raise other_target(source, options) or refusal or unrecognised(source)


def is_readable(source: Source, options: ReadOptions) -> bool:
    """Tell whether a workbook's sheet holds data."""
    with suppress(ParseError):
        return bool(recognise(source, options) or table_format(source, options))
    return False


def other_target(source: Source, options: ReadOptions) -> ParseError | None:
    """Make the error for a file that could not be read, if it seems to hold an undeclared target."""
    if options.target.reads_labels or options.label_order or not source.is_text:
        return None
    kind = suggested_kind(source) if source.entries.headers or detect_caid(source) else None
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
    return checked_records(source, file_format.name, file_format.read(source, options), options, on_tracks)


def checked_records(
    source: Source | Table,
    format_name: str,
    unchecked: Iterable[Record],
    options: ReadOptions,
    on_tracks: Callable[[Record], None] | None = None,
) -> list[Record]:
    """As `read_records`, for the records that a reader yields."""
    records: list[Record] = []
    by_id: dict[tuple[str | None, int], Record] = {}  # a program may predict three states and eight
    try:
        for record in unchecked:
            record.format = record.format or format_name
            first = by_id.setdefault((record.id, record.states if record.predicted else 0), record)
            if first is not record and record.id:
                record.refuse(f"duplicate id: {record.id} is also on line {first.line}")
            if record.labels:
                spell(record, options.label_order)
            if record.sequence and not options.role and record.format != "store" and is_gene(record.sequence):
                record.refuse(f"{GENE_FAULT}, or say that it is a protein with --role FILE=sequences")
            if record.of_protein is not None and record.sequence:
                fit_to(record, record)
            _check(record)
            if on_tracks and record.tracks:
                on_tracks(record)
            records.append(record)
    except SspEncodeError:
        raise
    except (ValueError, OverflowError) as error:  # a number or a text that cannot be converted
        raise source.error(None, f"damaged {format_name} data ({error})") from None
    if not records:
        raise source.error(None, "the file holds no chains")
    if len(records) == 1 or (len(records) == 2 and records[0].predicted and records[0].id == records[1].id):
        for record in records:
            record.stem = source.stem
    return records


def _check(record: Record) -> None:
    """Refuse what no format allows."""
    length = len(record)
    if record.sites is None and not 0 < length <= limits.CHAIN_LENGTH:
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
            hint = f"; {PER_PROTEIN_HINT}" if 4 * len(values) < length else ""
            record.refuse(f"{length} residues but {len(values)} labels{hint}")
    if record.mask is not None:
        if found := stray(record.mask, b"01"):
            record.refuse(f"the mask holds {found}, not 0 or 1")
        if len(record.mask) != length:
            record.refuse(f"{length} residues but a mask of {len(record.mask)}")
    if record.breaks and not 0 < min(record.breaks) <= max(record.breaks) < length:
        record.refuse("a break lies outside the chain")
