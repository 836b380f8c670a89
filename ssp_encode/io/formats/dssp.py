"""The output of the programs that assign secondary structure: classic DSSP files, and STRIDE."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ssp_encode._util.messages import some
from ssp_encode.dataset.chain import Numbering
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.io.formats.polymers import letter_of, standard_name
from ssp_encode.io.formats.source import Source

_DSSP_HEADER = "  #  RESIDUE"

_STRIDE_RECORD = re.compile(r"(REM|HDR|CMP|SRC|AUT|CHN|SEQ|STR|LOC|ASG)\s")
_STRIDE_ASSIGNMENT = re.compile(
    r"ASG\s+(\w{1,4})\s+(\S)\s*(-?\d+)[A-Za-z]?\s+(\d+)\s+([HGIETCBb])\s+[A-Za-z3]"
)
_STRIDE_SEQUENCE_END = re.compile(r"SEQ\s+\d+\s+[A-Z]+\s+(\d+)")


# DSSP


class DsspResidue(NamedTuple):
    line: int
    chain: str
    number: str  # with its insertion code
    letter: str
    state: str
    after_break: bool
    accessibility: float  # Å²


def detect_dssp(source: Source) -> bool:
    return source.opening[0].startswith("==== Secondary Structure") or any(
        line.startswith(_DSSP_HEADER) for line in source.opening
    )


def dssp_residues(source: Source) -> Iterator[DsspResidue]:
    """Yield the rows, by their fixed columns."""
    lines = source.numbered()
    declared = 0
    for _, line in lines:
        if "TOTAL NUMBER OF RESIDUES" in line and line[:5].strip().isdecimal():
            declared = int(line[:5])
        if line.startswith(_DSSP_HEADER):
            break
    count = 0
    after_break = False
    for number, line in lines:
        if line[13:14] == "!":
            after_break = True
            continue
        if len(line) < 17 or not line[5:10].strip().lstrip("-").isdecimal():
            raise source.error(number, "the row is cut short or out of its columns")
        if line[11] == ">":
            raise source.error(number, "the chain id is too long for this format; use the mmCIF file")
        letter = "C" if line[13].islower() else line[13]  # lower case marks a disulphide
        yield DsspResidue(
            number, line[11].strip(), line[5:11].strip(), letter, line[16], after_break, _area(line)
        )
        after_break = False
        count += 1
    if 0 < count < declared:
        raise source.error(
            None, f"the header counts {declared} residues, but {count} rows follow; the file is truncated"
        )


def _area(line: str) -> float:
    return float(line[34:38]) if line[34:38].strip().isdecimal() else math.nan


def read_dssp(source: Source, options: ReadOptions) -> Iterator[Record]:
    chains: dict[str, list[DsspResidue]] = {}
    for residue in dssp_residues(source):
        chains.setdefault(residue.chain, []).append(residue)
    if not chains:
        raise source.error(None, "the DSSP file has no residue rows")
    for name in chosen_chains(source, chains, options):
        rows = chains[name]
        record = Record(
            source.path,
            line=rows[0].line,
            id=chain_id(source, name),
            has_made_up_id=True,
            labels="".join(row.state for row in rows).encode(),
            accessibility=np.array([row.accessibility for row in rows]),
            numbering=Numbering(name, tuple(sys.intern(row.number) for row in rows)),
            states=8,
            breaks=tuple(place for place, row in enumerate(rows) if place and row.after_break),
            hint="DSSP lists only residues with a full backbone; the structure file gives the whole sequence",
        )
        yield record.with_sequence("".join(row.letter for row in rows).encode())


def chain_id(source: Source, chain: str) -> str:
    """Name a chain of a structure."""
    return f"{source.stem}:{chain}" if chain else source.stem


def chosen_chains(source: Source, present: Iterable[str], options: ReadOptions) -> list[str]:
    """Return the chain that the user asked for, or all."""
    names = list(present)
    if options.chain is not None and options.chain not in names:
        raise source.error(None, f"there is no chain {options.chain}; the file has {some(names, 30)}")
    return names if options.chain is None else [options.chain]


# STRIDE


class _StrideRow(NamedTuple):
    line: int
    letter: str
    number: int  # the author's
    state: str


def detect_stride(source: Source) -> bool:
    opens_so = any(_STRIDE_RECORD.match(line) for line in source.opening[:3])
    return opens_so and re.search(rb"^ASG\s", source.data, re.MULTILINE) is not None


def read_stride(source: Source, options: ReadOptions) -> Iterator[Record]:
    chains = _stride_chains(source)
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


def _stride_chains(source: Source) -> dict[str, list[_StrideRow]]:
    chains: dict[str, list[_StrideRow]] = {}
    longest_listed = 0
    for number, line in source.numbered():
        if listed := _STRIDE_SEQUENCE_END.match(line):
            longest_listed = max(longest_listed, int(listed[1]))
        if not line.startswith("ASG"):
            continue
        found = _STRIDE_ASSIGNMENT.match(line)
        if found is None:
            raise source.error(number, "expected a residue, a chain, two numbers and a state after ASG")
        name, chain, author_number, ordinal, state = found.groups()
        rows = chains.setdefault(chain.strip("-"), [])
        if int(ordinal) != len(rows) + 1:
            raise source.error(number, f"residue {ordinal} follows {len(rows)}; rows are missing or repeated")
        rows.append(_StrideRow(number, letter_of(standard_name(name)) or "X", int(author_number), state))
    if longest_listed > max(map(len, chains.values())):
        raise source.error(
            None, f"a chain has {longest_listed} residues but fewer rows; the file is truncated"
        )
    return chains
