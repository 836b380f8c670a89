"""Every reader, in the order in which they are asked whether a file is theirs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ssp_encode import limits
from ssp_encode.errors import NotDataError, SspEncodeError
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
    stockholm,
    stride,
    three_line,
)
from ssp_encode.formats.letters import LABEL_LETTERS, stray
from ssp_encode.formats.numbered_labels import spell
from ssp_encode.formats.record import ReadOptions, Record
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
PROFILE_FORMATS = ("pssm", "hhm", "mtx", "alignment", "stockholm")
PROFILE_ENDINGS = {".a3m", ".hhm", ".mtx", ".profile", ".pssm", ".sto"}
# A file with one of these endings is meant as data, so it is damaged if no reader knows it.
_DATA_ENDINGS = {
    ".a3m", ".dssp", ".fa", ".faa", ".fasta", ".hhm", ".horiz", ".jnet", ".profile", ".pssm", ".ss2", ".sto",
    ".spd33", ".ssd", ".stride",
}  # fmt: skip


def recognise(source: Source, options: ReadOptions) -> Format | None:
    """Find a file's format by its content. A role applies to FASTA-like files, which alone can mislead."""
    if source.entries.headers and options.role:
        return ROLES[options.role]
    for file_format in _FASTA_LIKE if source.entries.headers else _OTHERS:
        if file_format.detect(source):
            return file_format
    return None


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
    if record.mask is not None:
        if found := stray(record.mask, b"01"):
            record.refuse(f"the mask holds {found}, not 0 or 1")
        if len(record.mask) != length:
            record.refuse(f"{length} residues but a mask of {len(record.mask)}")
    if record.breaks and not 0 < min(record.breaks) <= max(record.breaks) < length:
        record.refuse("a break lies outside the chain")
