"""Labels that are given as sites and ranges. They become a label for each residue once the chain is known."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ssp_encode.dataset.target import UNKNOWN

if TYPE_CHECKING:
    from ssp_encode.dataset.record import Record

_ELSEWHERE = ord("0")  # the class of the residues that lie in no site


class Site(NamedTuple):
    """Residues from ``first`` to ``last``, both included and counted from 1. An unknown end is None."""

    code: int  # its class, as it is stored
    first: int | None
    last: int | None
    residues: str = ""  # those that the file expects from ``first`` on


def mark_sites(record: "Record", chain: "Record") -> None:
    """Turn a record's sites into the labels of this chain's residues, or mark the record as damaged.

    A residue has no label where sites of two classes overlap, or where a site with an unknown end may lie.
    """
    sites = record.sites or []
    record.sites = None
    length = len(chain)
    labels = np.zeros(length, np.uint8)
    is_doubtful = np.zeros(length, bool)
    is_disputed = np.zeros(length, bool)
    for site in sites:
        if fault := _fault(site, chain):
            record.refuse(fault)
            break
        span = slice((site.first or 1) - 1, site.last or length)
        if site.code == UNKNOWN or site.first is None or site.last is None:
            is_doubtful[span] = True
            known_end = site.first or site.last or 0
            span = slice(0) if site.code == UNKNOWN or not known_end else slice(known_end - 1, known_end)
        is_disputed[span] |= (labels[span] != 0) & (labels[span] != site.code)
        labels[span] = site.code
    if is_disputed.any():
        record.warnings += ("with residues in sites of two classes, which get no label",)
    if any(site.first is None or site.last is None for site in sites):
        record.warnings += ("with a site whose end is unknown; the residues that it may cover get no label",)
    labels[is_disputed | (is_doubtful & (labels == 0))] = UNKNOWN
    labels[labels == 0] = _ELSEWHERE
    record.targets = dict.fromkeys(record.targets or (), labels)


def _fault(site: Site, chain: "Record") -> str | None:
    for position in (site.first, site.last):
        if position == 0:
            return "there is a position 0, but positions count from 1"
        if position and position > len(chain):
            return f"position {position:,} lies outside the chain, which has {len(chain):,} residues"
    if site.first and site.last and site.first > site.last:
        return f"the range {site.first}-{site.last} runs backwards"
    first = site.first or 1
    there = (chain.sequence or b"")[first - 1 : first - 1 + len(site.residues)].decode(errors="replace")
    for position, (expected, found) in enumerate(zip(site.residues, there, strict=False), first):
        if expected != found and "X" not in (expected, found):
            return f"it has {expected} at position {position:,}, where the sequence has {found}"
    return None
