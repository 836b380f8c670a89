"""Classic DSSP output."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ssp_encode._util.messages import some
from ssp_encode.dataset.record import ReadOptions, Record
from ssp_encode.formats.source import Source

_HEADER = "  #  RESIDUE"


class Residue(NamedTuple):
    line: int
    chain: str
    number: str  # with its insertion code
    letter: str
    state: str
    after_break: bool
    accessibility: float  # Å²


def detect(source: Source) -> bool:
    return source.opening[0].startswith("==== Secondary Structure") or any(
        line.startswith(_HEADER) for line in source.opening
    )


def residues(source: Source) -> Iterator[Residue]:
    """Yield the rows, by their fixed columns."""
    lines = source.numbered()
    declared = 0
    for _, line in lines:
        if "TOTAL NUMBER OF RESIDUES" in line and line[:5].strip().isdecimal():
            declared = int(line[:5])
        if line.startswith(_HEADER):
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
        yield Residue(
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


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    chains: dict[str, list[Residue]] = {}
    for residue in residues(source):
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
