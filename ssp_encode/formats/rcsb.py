"""The RCSB's ss.txt and ss_dis.txt."""

from collections.abc import Iterator

from ssp_encode.formats.labels import BLANKS_HINT
from ssp_encode.formats.letters import sequence_fault, stray
from ssp_encode.formats.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_KINDS = ("sequence", "secstr", "disorder")
_RESOLVED = bytes.maketrans(b"-X", b"10")


def detect(source: Source) -> bool:
    return any(header.rstrip().endswith((":sequence", ":secstr")) for header in source.entries.headers[:1])


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    entries = source.entries
    chains: dict[str, tuple[Record, dict[str, bytes]]] = {}
    for line, header, body in zip(entries.lines, entries.ids, entries.bodies, strict=True):
        name, _, kind = header.rpartition(":")
        if kind not in _KINDS or not name:
            raise source.error(line, f"the header {header!r} does not end in :sequence, :secstr or :disorder")
        record, parts = chains.setdefault(
            name, (Record(source.path, line, name, states=8, hint=BLANKS_HINT), {})
        )
        if kind in parts:
            record.refuse(f"duplicate id: {header} appears again on line {line}")
        parts[kind] = body.translate(None, b"\n" if kind == "secstr" else b"\n \t").upper()
    with_disorder = any("disorder" in parts for _, parts in chains.values())
    for record, parts in chains.values():
        if missing := [kind for kind in _KINDS[: 2 + with_disorder] if kind not in parts]:
            yield record.refuse(f"the chain has no {missing[0]} record")
            continue
        record.sequence, record.labels = parts["sequence"], parts["secstr"]
        if not with_disorder:
            record.warnings = (
                "from ss.txt, which cannot tell unresolved residues from coil (ss_dis.txt can)",
            )
        elif found := stray(parts["disorder"], b"-X"):
            record.refuse(f"the disorder record holds {found}")
        else:
            record.mask = parts["disorder"].translate(_RESOLVED)
        yield record.refuse(fault) if (fault := sequence_fault(record.sequence)) else record
