"""The RCSB's ss.txt and ss_dis.txt."""

from collections.abc import Iterator

from ssp_encode.dataset.alphabet import stray
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.labels import BLANKS_HINT
from ssp_encode.formats.source import Source

_KINDS = ("sequence", "secstr", "disorder")
_RESOLVED = bytes.maketrans(b"-X", b"10")


def detect(source: Source) -> bool:
    return source.entries.headers[0].rstrip().endswith((":sequence", ":secstr"))


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    entries = source.entries
    records: dict[str, Record] = {}
    bodies: dict[str, dict[str, bytes]] = {}  # by chain, then by kind
    for line, header, body in zip(entries.lines, entries.ids, entries.bodies, strict=True):
        name, _, kind = header.rpartition(":")
        if kind not in _KINDS or not name:
            raise source.error(line, f"the header {header!r} does not end in :sequence, :secstr or :disorder")
        if name not in records:
            records[name] = Record(source.path, line, name, states=8, hint=BLANKS_HINT)
            bodies[name] = {}
        if kind in bodies[name]:
            records[name].refuse(f"duplicate id: {header} appears again on line {line}")
        bodies[name][kind] = body.translate(None, b"\n" if kind == "secstr" else b"\n \t").upper()
    with_disorder = any("disorder" in kinds for kinds in bodies.values())
    for name, record in records.items():
        yield _fill(record, bodies[name], with_disorder=with_disorder)


def _fill(record: Record, bodies: dict[str, bytes], *, with_disorder: bool) -> Record:
    needed = _KINDS if with_disorder else _KINDS[:2]
    if missing := [kind for kind in needed if kind not in bodies]:
        return record.refuse(f"the chain has no {missing[0]} record")
    record.labels = bodies["secstr"]
    if not with_disorder:
        record.warnings = ("from ss.txt, which cannot tell unresolved residues from coil (ss_dis.txt can)",)
    elif found := stray(bodies["disorder"], b"-X"):
        record.refuse(f"the disorder record holds {found}")
    else:
        record.mask = record.resolved = bodies["disorder"].translate(_RESOLVED)
    return record.with_sequence(bodies["sequence"])
