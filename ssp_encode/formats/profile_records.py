"""Records from profiles that come without log-odds."""

from collections.abc import Sequence

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode.dataset.origin import Origin
from ssp_encode.dataset.profiles import DERIVED, alignment_frequencies, frequencies, log_odds
from ssp_encode.dataset.record import Record


def set_frequencies(record: Record, weights: Array, program: str) -> Record:
    """Give a record, which has its sequence, the tracks ``freq`` and ``pssm``."""
    profile = frequencies(weights, np.frombuffer(record.sequence or b"", np.uint8))
    record.tracks = {"pssm": log_odds(profile).astype(np.float32), "freq": profile.astype(np.float32)}
    record.origins = {"pssm": Origin(program, log_odds=DERIVED), "freq": Origin(program)}
    return record


def set_alignment(record: Record, rows: Sequence[bytes]) -> Record:
    """Give a record the profile of upper-case rows that are as long as its sequence, the query first."""
    aligned = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
    return set_frequencies(record, alignment_frequencies(aligned), "alignment")
