"""The compiled loops of the built-in homology search: finding seeds, and aligning the pairs that share one.

All chains lie in one array, with padding around each. Scores are whole numbers, so that every machine gets
the same result.
"""

from typing import NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.compiled import kernel

BLOCK = 32  # a chain starts at a multiple of this, after at least this much padding
MASKED = 20  # the code of a residue that is unknown, or that must not count as evidence
PADDING = 21
NO_LETTER = 10  # what both become in the reduced alphabet

# A seed is one number: four bits for each of its letters, and then its position.
_POSITION_BITS = 35
_POSITION = (1 << _POSITION_BITS) - 1
# Two seeds must agree above these bits, which is in their first four letters.
_SHARED_BITS = _POSITION_BITS + 16

# A candidate is one number too: its two chains, and its band of diagonals.
_CHAIN_BITS = 25
_BAND_BITS = 13
_MIDDLE_BAND = 1 << (_BAND_BITS - 1)
_BAND = 32
_NARROW_MARGIN = 8
_WIDE_BAND = 128

_MOST_DIFFERENCES = 19  # among the 32 reduced letters around two seeds; chance gives 23
_SHORTEST_PROTEIN = 32  # residues
_NO_LETTERS = int(np.uint64(NO_LETTER * 0x1111111111111111).view(np.int64))  # 16 of them, packed
_GAP_OPENING = 11
_GAP_EXTENSION = 1

# An alignment is one number as well, so that taking the larger score carries its two counts along.
_COUNT_BITS = 20
_COUNT = (1 << _COUNT_BITS) - 1
POINT = 1 << (2 * _COUNT_BITS)
IDENTICAL = 1 << _COUNT_BITS
COLUMN = 1


class Chains(NamedTuple):
    """The sequences of one search."""

    residues: Array  # columns of BLOSUM62, MASKED and PADDING
    reduced: Array  # the same in ten letters, and NO_LETTER
    starts: Array
    lengths: Array
    unmasked: Array  # how many of each chain's residues count
    chain_of_block: Array
    least_scores: Array  # what an alignment of each chain must reach


class Criteria(NamedTuple):
    """How alignments are scored, and which of them show homology."""

    scores: Array  # for each two codes
    steps: Array  # the same as what a column adds to an alignment
    identity: float
    coverage: float


@kernel
def mask_low_complexity(residues: Array, window: int, most_pairs: int) -> Array:
    """Mask each window in which more than so many pairs of residues are equal."""
    masked = residues.copy()
    counts = np.zeros(PADDING + 1, np.int64)
    pairs = 0
    for end in range(len(residues)):
        if end >= window and residues[end - window] < MASKED:
            counts[residues[end - window]] -= 1
            pairs -= counts[residues[end - window]]
        if residues[end] < MASKED:
            pairs += counts[residues[end]]
            counts[residues[end]] += 1
        if pairs > most_pairs:
            for position in range(end - window + 1, end + 1):
                masked[position] = max(masked[position], MASKED)
    return masked


@kernel
def spell_seeds(reduced: Array, positions: Array, offsets: Array) -> Array:
    """Turn positions into seeds, in place. Those with a masked residue among their first four are dropped."""
    count = 0
    for position in positions:
        letters = 0
        for offset in offsets:
            letters = letters << 4 | reduced[position + offset]
        positions[count] = letters << _POSITION_BITS | position
        count += max(letters >> 24, letters >> 20 & 15, letters >> 16 & 15) < NO_LETTER
    return positions[:count]


@kernel
def find_candidates(
    chains: Chains, criteria: Criteria, group: Array, asked: Array, offered: Array, before: int, after: int
) -> Array:
    """Compare each seed with so many of the offered ones that sort before it and after it.

    Both arrays are sorted, so those are the seeds that agree with it furthest. Each row of the result is a
    candidate and its score without gaps.
    """
    residues, reduced, starts, lengths, _, chain_of_block, least_scores = chains
    scores = criteria.scores
    around_offered = _surroundings(reduced, offered)
    around_asked = around_offered if asked is offered else _surroundings(reduced, asked)
    found = [0] * 0
    place = 0
    for number, seed in enumerate(asked):
        left, right = around_asked[number, 0], around_asked[number, 1]
        while place < len(offered) and offered[place] <= seed:
            place += 1
        ours = seed & _POSITION
        first = chain_of_block[ours // BLOCK]
        is_peptide = lengths[first] < _SHORTEST_PROTEIN
        for index in range(max(place - before, 0), min(place + after, len(offered))):
            differences = _differences(left ^ around_offered[index, 0]) + _differences(
                right ^ around_offered[index, 1]
            )
            if differences > _MOST_DIFFERENCES or (offered[index] ^ seed) >> _SHARED_BITS:
                continue
            if is_peptide:  # all of them would look alike by their padding
                shared = _shared_padding(left, around_offered[index, 0])
                if (
                    differences + shared + _shared_padding(right, around_offered[index, 1])
                    > _MOST_DIFFERENCES
                ):
                    continue
            theirs = offered[index] & _POSITION
            second = chain_of_block[theirs // BLOCK]
            if group[first] == group[second]:
                continue
            score = _ungapped_score(residues, scores, ours, theirs)
            if 2 * score < min(least_scores[first], least_scores[second]):
                continue
            diagonal = theirs - starts[second] - (ours - starts[first])
            found.append(
                _candidate(first, second, diagonal)
                if first < second
                else _candidate(second, first, -diagonal)
            )
            found.append(score)
    return np.array(found).reshape(-1, 2)


@kernel
def _candidate(first: int, second: int, diagonal: int) -> int:
    return (first << _CHAIN_BITS | second) << _BAND_BITS | (diagonal // _BAND + _MIDDLE_BAND)


@kernel
def _parts(candidate: int) -> tuple[int, int, int]:
    """Return a candidate's two chains, and the lowest diagonal of its band."""
    pair, band = divmod(candidate, 1 << _BAND_BITS)
    first, second = divmod(pair, 1 << _CHAIN_BITS)
    return first, second, (band - _MIDDLE_BAND) * _BAND


@kernel
def among_best(best_first: Array, chains: int, most: int) -> Array:
    """Tell which candidates are among so many best of either of their chains."""
    counts = np.zeros(chains, np.int64)
    is_kept = np.zeros(len(best_first), np.bool_)
    for index, candidate in enumerate(best_first):
        first, second, _ = _parts(candidate)
        is_kept[index] = min(counts[first], counts[second]) < most
        counts[first] += 1
        counts[second] += 1
    return is_kept


@kernel
def _surroundings(reduced: Array, seeds: Array) -> Array:
    """Pack the 32 reduced letters around each seed into two numbers, so that they are compared at once."""
    packed = np.empty((len(seeds), 2), np.int64)
    for index, seed in enumerate(seeds):
        for half in range(2):
            start = (seed & _POSITION) - 12 + 16 * half
            letters = 0
            for step in range(16):
                letters = letters << 4 | reduced[np.uint64(start + step)]
            packed[index, half] = letters
    return packed


@kernel
def _differences(bits: int) -> int:
    """Count the letters that differ, given the bits that do."""
    bits |= bits >> 1
    bits = (bits | bits >> 2) & 0x1111111111111111
    return (bits + (bits >> 4) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@kernel
def _shared_padding(ours: int, theirs: int) -> int:
    """Count the places at which neither of two packed stretches has a letter."""
    return 16 - _differences((ours ^ _NO_LETTERS) | (theirs ^ _NO_LETTERS))


@kernel
def _ungapped_score(residues: Array, scores: Array, ours: int, theirs: int) -> int:
    """Return the best score of a stretch without gaps around two seeds."""
    best = 0
    score = 0
    for step in range(-24, 32):
        score = max(score + scores[residues[np.uint64(ours + step)], residues[np.uint64(theirs + step)]], 0)
        best = max(best, score)
    return best


@kernel
def align(first: Array, second: Array, steps: Array, lowest: int, highest: int) -> tuple[int, int, int]:
    """Return the score, the identities and the length of the best local alignment (Gotoh 1982).

    Only the diagonals from ``lowest`` to ``highest`` are filled. A diagonal is a place in ``second`` less
    that in ``first``.
    """
    opening = (_GAP_OPENING + _GAP_EXTENSION) * POINT - COLUMN
    extension = _GAP_EXTENSION * POINT - COLUMN
    ending = np.zeros(highest - lowest + 2, np.int64)  # the best that ends in each cell of the row above
    in_gap = np.zeros_like(ending)  # and the best that goes on from there with a gap in the second chain
    best = 0
    for row in range(max(-highest, 0), min(len(second) - lowest, len(first))):
        gains = steps[first[row]]
        across = 0
        for column in range(max(row + lowest, 0), min(row + highest + 1, len(second))):
            cell = np.uint64(column - row - lowest)
            down = in_gap[cell + np.uint64(1)]
            paired = max(ending[cell] + gains[second[np.uint64(column)]], 0)
            best = max(best, paired)
            ending[cell] = max(paired, down, across)
            in_gap[cell] = max(paired - opening, down - extension)
            across = max(paired - opening, across - extension)
    return best // POINT, best // IDENTICAL & _COUNT, best & _COUNT


@kernel
def confirm(chains: Chains, criteria: Criteria, candidates: Array, group: Array, joins: bool) -> Array:
    """Align sorted candidates, and return the homologues as rows: two chains, identities and columns.

    If it ``joins`` their groups as it goes, most pairs of a family need no alignment.
    """
    parents = np.arange(len(group))
    rows = np.empty((len(candidates), 4), np.int64)
    count = 0
    last_widened = -1
    for candidate in candidates:
        first, second, lowest = _parts(candidate)
        widened = _candidate(first, second, lowest - lowest % _WIDE_BAND)
        our_root = _root(parents, group[first])
        their_root = _root(parents, group[second])
        if our_root == their_root or widened == last_widened:
            continue
        ours = chains.residues[chains.starts[first] :][: chains.lengths[first]]
        theirs = chains.residues[chains.starts[second] :][: chains.lengths[second]]
        least = min(chains.least_scores[first], chains.least_scores[second])
        narrow, _, _ = align(
            ours, theirs, criteria.steps, lowest - _NARROW_MARGIN, lowest + _BAND + _NARROW_MARGIN
        )
        if 4 * narrow < 3 * least:
            continue
        last_widened = widened
        lowest -= lowest % _WIDE_BAND
        highest = lowest + _WIDE_BAND
        score, identities, columns = align(
            ours, theirs, criteria.steps, lowest - _WIDE_BAND, highest + _WIDE_BAND
        )
        shorter = min(chains.unmasked[first], chains.unmasked[second])
        if score < least or identities < criteria.identity * columns or columns < criteria.coverage * shorter:
            continue
        rows[count] = first, second, identities, columns
        count += 1
        if joins:
            parents[our_root] = their_root
    return rows[:count]


@kernel
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
