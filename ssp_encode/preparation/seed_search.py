"""The built-in homology search, which needs no outside program.

1. Common tags and protease sites are masked, and so is each window of 12 in which over 16 pairs of residues
   are equal. Masked residues score −1, and do not count towards a chain's length.
2. Each position gives a seed of eight letters, in Murphy et al.'s alphabet of ten, for each of eight spaced
   patterns. The seeds are sorted, and each is compared with the 32 that follow it. So the time grows only
   with the number of residues.
3. Two seeds make a candidate if 13 of the 32 letters around them agree (a peptide's padding does not count),
   and a stretch without gaps has half of the score that the E-value needs.
4. For each pattern, a chain's two best candidates in other groups are aligned locally in a band, under
   BLOSUM62 with gap costs of 11 and 1.
"""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ssp_encode import limits
from ssp_encode._util.arrays import Array
from ssp_encode._util.memory import collector_paused
from ssp_encode._util.messages import progress
from ssp_encode._util.threads import thread_count, thread_map
from ssp_encode.dataset import alphabet
from ssp_encode.dataset.folds import components
from ssp_encode.errors import DataError
from ssp_encode.preparation import alignment
from ssp_encode.preparation.alignment import BLOCK, MASKED, NO_LETTER, PADDING, Chains, Criteria

_REDUCED_ALPHABET = ("LVIM", "C", "A", "G", "ST", "P", "FYW", "EDNQ", "KR", "H")  # Murphy et al. 2000
_PATTERNS = (
    "11111111",
    "1101101111",
    "110010110111",
    "1011000101111",
    "11100100101011",
    "100110010011011",
    "1010100110010101",
    "11000101001001101",
)
_NEIGHBOURS = 32
_MOST_CANDIDATES = 2  # that are aligned for a chain in one round
# The first round is cheap and joins most of a large family, whose pairs the other rounds then pass over.
_ROUNDS = [(_PATTERNS[0], 1), *((pattern, _NEIGHBOURS) for pattern in _PATTERNS)]

# Karlin and Altschul's parameters for BLOSUM62 with gap costs of 11 and 1, as BLAST has them.
_LAMBDA = 0.267
_K = 0.041

_COMPLEXITY_WINDOW = 12
_MOST_EQUAL_PAIRS = 16  # of the window's 66; an ordinary stretch has 4
_TAGS = re.compile(
    "M?G?S{0,2}H{5,}(?:S{1,2}G)?"  # polyhistidine
    "|LVPRGS(?:HM)?|ENLYFQ[GS]?|LEVLFQGP|DDDDK"  # sites for thrombin, TEV, 3C protease and enterokinase
    "|M?ASMTGGQQMG(?:RGS|RDLY)?|M?(?:DYKDHD[GI]){0,2}DYKDDDDK"  # T7 and FLAG
    "|WSHPQFEK|YPYDVPDYA|EQKLISEEDL"  # Strep, HA and Myc
    "|GKPIPNPLLGLDST|KETAAAKFERQHMDS|GLNDIFEAQKIEWHE"  # V5, S and Avi
)
_MUTANT_IDENTITY = 0.8


@dataclass(frozen=True)
class SeedSearch:
    """What makes two chains homologues, and the means to find them."""

    identity: float
    coverage: float
    evalue: float
    threads: int | None

    def groups(self, sequences: Sequence[str]) -> Array:
        """Number the connected sets of homologues among distinct sequences."""
        chains = _laid_out(sequences, self.evalue)
        everything = range(len(sequences))
        group = np.arange(len(sequences))
        group = _joined(group, self._point_mutants(sequences, everything, everything))
        tried = np.empty(0, np.int64)
        for pattern, neighbours in _rounds():
            search = partial(self._candidates_within, chains, group, pattern, neighbours)
            candidates = self._shortlist(search, tried, len(sequences))
            tried = np.append(tried, candidates)
            group = _joined(group, self._confirmed(chains, candidates, group, joins=True))
        return group

    def closest(self, queries: Sequence[str], targets: Sequence[str]) -> dict[int, tuple[int, float]]:
        """Map each query that has a homologue to a target and its identity.

        That is the closest target of the first round that finds any. Among equals, the first target wins.
        """
        sequences = [*queries, *targets]
        chains = _laid_out(sequences, self.evalue)
        apart = np.arange(len(sequences))
        mutants = self._point_mutants(sequences, range(len(queries)), range(len(queries), len(sequences)))
        closest = _closest_of(mutants, len(queries))
        tried = np.empty(0, np.int64)
        for pattern, neighbours in _rounds():
            is_asked = apart < len(queries)
            is_asked[list(closest)] = False
            search = partial(self._candidates_between, chains, is_asked, len(queries), pattern, neighbours)
            candidates = self._shortlist(search, tried, len(sequences))
            tried = np.append(tried, candidates)
            closest |= _closest_of(self._confirmed(chains, candidates, apart, joins=False), len(queries))
        return closest

    @cached_property
    def _criteria(self) -> Criteria:
        scores = np.full((PADDING + 1, PADDING + 1), -1)
        scores[:MASKED, :MASKED] = alphabet.blosum62()
        scores[PADDING] = scores[:, PADDING] = -100
        is_identical = np.diag(np.arange(PADDING + 1) < MASKED)
        steps = scores * alignment.POINT + is_identical * alignment.IDENTICAL + alignment.COLUMN
        return Criteria(scores, steps, self.identity, self.coverage)

    def _shortlist(self, search: Callable[[int], Array], tried: Array, chains: int) -> Array:
        """Search the seeds of each first letter, and return each chain's best new candidates, sorted."""
        found = _distinct(np.concatenate(list(thread_map(search, range(NO_LETTER), self.threads))))
        found = found[~np.isin(found[:, 0], tried, assume_unique=True)]
        best_first = found[np.argsort(-found[:, 1], kind="stable"), 0]
        return np.sort(best_first[alignment.among_best(best_first, chains, _MOST_CANDIDATES)])

    def _candidates_within(
        self, chains: Chains, group: Array, pattern: str, neighbours: int, letter: int
    ) -> Array:
        seeds = _sorted_seeds(chains, np.flatnonzero(chains.reduced == letter), pattern)
        return _distinct(
            alignment.find_candidates(chains, self._criteria, group, seeds, seeds, 0, neighbours)
        )

    def _candidates_between(
        self, chains: Chains, is_asked: Array, first_target: int, pattern: str, neighbours: int, letter: int
    ) -> Array:
        positions = np.flatnonzero(chains.reduced == letter)
        chain = chains.chain_of_block[positions // BLOCK]
        asked = _sorted_seeds(chains, positions[is_asked[chain]], pattern)
        offered = _sorted_seeds(chains, positions[chain >= first_target], pattern)
        apart = np.arange(len(is_asked))
        return _distinct(
            alignment.find_candidates(chains, self._criteria, apart, asked, offered, neighbours, neighbours)
        )

    def _confirmed(self, chains: Chains, candidates: Array, group: Array, *, joins: bool) -> Array:
        """Which pairs are aligned depends on the threads, but the groups that they form do not."""
        parts = np.array_split(candidates, 4 * thread_count(self.threads))
        confirm = partial(alignment.confirm, chains, self._criteria, group=group, joins=joins)
        return np.concatenate(list(thread_map(confirm, parts, self.threads)))

    @collector_paused()
    def _point_mutants(self, sequences: Sequence[str], queries: range, targets: range) -> Array:
        """Pair sequences of one length that hardly differ, in rows as those of `alignment.confirm`.

        This holds for peptides and for repeats too, whose alignments are never significant. Two changes
        leave a third of a sequence as it was, so only sequences that share a third are compared.
        """
        with_third = defaultdict(list)
        for target in targets:
            for third in _thirds(sequences[target]):
                with_third[third].append(target)
        rows = []
        for query in queries:
            sequence = sequences[query]
            others = {target for third in _thirds(sequence) for target in with_third[third][:2]}
            for target in others - {query}:
                identities = sum(map(operator.eq, sequence, sequences[target]))
                if identities >= max(_MUTANT_IDENTITY, self.identity) * len(sequence):
                    rows.append((query, target, identities, len(sequence)))
        return np.array(rows, np.int64).reshape(-1, 4)


def _thirds(sequence: str) -> list[tuple[int, int, str]]:
    length = len(sequence)
    return [(length, part, sequence[part * length // 3 : (part + 1) * length // 3]) for part in range(3)]


def _rounds() -> Iterator[tuple[str, int]]:
    with progress("Searching for homologues", len(_ROUNDS)) as advance:
        for this_round in _ROUNDS:
            yield this_round
            advance(1)


def _laid_out(sequences: Sequence[str], evalue: float) -> Chains:
    """Put the sequences into one array, with their tags and their stretches of low complexity masked."""
    if len(sequences) > limits.SEARCHED_CHAINS:
        raise DataError(
            f"{len(sequences):,} sequences are too many to search for homologues; the limit is "
            f"{limits.SEARCHED_CHAINS:,}, so take a sample of them"
        )
    lengths = np.array([len(sequence) for sequence in sequences])
    blocks = lengths // BLOCK + 2
    text = " " * BLOCK + "".join(
        _TAGS.sub(lambda tag: "X" * len(tag[0]), sequence).ljust(BLOCK * count)
        for sequence, count in zip(sequences, blocks.tolist(), strict=True)
    )
    codes = alphabet.COLUMN.copy()
    codes[ord(" ")] = PADDING
    residues = np.frombuffer(text.encode().translate(codes.tobytes()), np.uint8)
    residues = alignment.mask_low_complexity(residues, _COMPLEXITY_WINDOW, _MOST_EQUAL_PAIRS)
    letters = np.full(256, NO_LETTER, np.uint8)
    for letter, members in enumerate(_REDUCED_ALPHABET):
        letters[codes[list(members.encode())]] = letter
    first_blocks = 1 + np.cumsum(blocks) - blocks
    unmasked = np.add.reduceat((residues < MASKED).reshape(-1, BLOCK).sum(axis=1), first_blocks)
    return Chains(
        residues=residues,
        reduced=np.frombuffer(residues.tobytes().translate(letters.tobytes()), np.uint8),
        starts=BLOCK * first_blocks,
        lengths=lengths,
        unmasked=unmasked,
        chain_of_block=np.append(0, np.repeat(np.arange(len(sequences)), blocks)).astype(np.int32),
        least_scores=np.ceil(np.log(_K * lengths * lengths.sum() / evalue) / _LAMBDA).astype(np.int64),
    )


def _sorted_seeds(chains: Chains, positions: Array, pattern: str) -> Array:
    """The positions all have one letter, so a seed holds only the seven that follow it."""
    offsets = np.array([offset for offset, mark in enumerate(pattern) if mark == "1"])
    seeds = alignment.spell_seeds(chains.reduced, positions, offsets[1:])
    seeds.sort()
    return seeds


def _distinct(rows: Array) -> Array:
    """Sort rows of a candidate and a score, and keep each candidate's best."""
    rows = rows[np.argsort(rows[:, 0])]
    firsts = np.flatnonzero(np.diff(rows[:, 0], prepend=-1))
    return np.column_stack([rows[firsts, 0], np.maximum.reduceat(rows[:, 1], firsts)])


def _joined(group: Array, pairs: Array) -> Array:
    return np.asarray(components(group.max() + 1, group[pairs[:, 0]], group[pairs[:, 1]])[group])


def _closest_of(pairs: Array, first_target: int) -> dict[int, tuple[int, float]]:
    best_last = sorted(pairs.tolist(), key=lambda pair: (pair[2] / pair[3], -pair[1]))
    return {
        query: (target - first_target, identities / columns)
        for query, target, identities, columns in best_last
    }
