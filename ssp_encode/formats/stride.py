"""STRIDE's output."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.dssp import chain_id, chosen_chains
from ssp_encode.formats.residue_names import letter_of, standard_name
from ssp_encode.formats.source import Source

_RECORD = re.compile(r"(REM|HDR|CMP|SRC|AUT|CHN|SEQ|STR|LOC|ASG)\s")
_ASSIGNMENT = re.compile(r"ASG\s+(\w{1,4})\s+(\S)\s*(-?\d+)[A-Za-z]?\s+(\d+)\s+([HGIETCBb])\s+[A-Za-z3]")
_SEQUENCE_END = re.compile(r"SEQ\s+\d+\s+[A-Z]+\s+(\d+)")


class _Row(NamedTuple):
    line: int
    letter: str
    number: int  # the author's
    state: str


def detect(source: Source) -> bool:
    opens_so = any(_RECORD.match(line) for line in source.opening[:3])
    return opens_so and re.search(rb"^ASG\s", source.data, re.MULTILINE) is not None


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    chains = _chains(source)
    for name in chosen_chains(source, chains, options):
        rows = chains[name]
        steps = enumerate(pairwise(rows), 1)
        yield Record(
            source.path,
            line=rows[0].line,
            id=chain_id(source, name),
            has_made_up_id=True,
            sequence="".join(row.letter for row in rows).encode(),
            labels="".join(row.state for row in rows).upper().encode(),
            states=8,
            breaks=tuple(place for place, (before, after) in steps if after.number - before.number > 1),
            hint="STRIDE lists only residues with atoms; the structure file gives the whole sequence",
        )


def _chains(source: Source) -> dict[str, list[_Row]]:
    chains: dict[str, list[_Row]] = {}
    longest_listed = 0
    for number, line in source.numbered():
        if listed := _SEQUENCE_END.match(line):
            longest_listed = max(longest_listed, int(listed[1]))
        if not line.startswith("ASG"):
            continue
        found = _ASSIGNMENT.match(line)
        if found is None:
            raise source.error(number, "expected a residue, a chain, two numbers and a state after ASG")
        name, chain, author_number, ordinal, state = found.groups()
        rows = chains.setdefault(chain.strip("-"), [])
        if int(ordinal) != len(rows) + 1:
            raise source.error(number, f"residue {ordinal} follows {len(rows)}; rows are missing or repeated")
        rows.append(_Row(number, letter_of(standard_name(name)) or "X", int(author_number), state))
    if longest_listed > max(map(len, chains.values())):
        raise source.error(
            None, f"a chain has {longest_listed} residues but fewer rows; the file is truncated"
        )
    return chains
