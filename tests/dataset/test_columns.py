"""Chains are read from a column in any order, with few reads and in bounded memory."""

import numpy as np
import pytest

from ssp_encode.dataset.columns import gather, gather_later


class Recorded:
    """A column that is not in memory, and notes the bytes of each read."""

    def __init__(self, values):
        self.values = values
        self.shape = values.shape
        self.dtype = values.dtype
        self.reads = []

    def __getitem__(self, rows):
        self.reads.append(self.values[rows].nbytes)
        return self.values[rows].copy()


def chain_by_chain(values, starts, lengths):
    return np.concatenate([values[start : start + size] for start, size in zip(starts, lengths, strict=True)])


@pytest.mark.parametrize("read", [gather, lambda *chains: gather_later(*chains)[:]], ids=["now", "later"])
@pytest.mark.parametrize("shape", [(200_000,), (200_000, 3)])
def test_shuffled_chains_take_one_read(read, shape):
    random = np.random.default_rng(0)
    column = Recorded(random.integers(256, size=shape, dtype=np.uint8))
    starts = random.integers(199_000, size=300).repeat(2)  # chains overlap, and each comes twice
    lengths = random.integers(1, 1000, size=600)
    assert np.array_equal(read(column, starts, lengths), chain_by_chain(column.values, starts, lengths))
    assert len(column.reads) == 1


def test_a_part_of_a_later_read_may_cut_through_chains():
    column = Recorded(np.arange(100))
    later = gather_later(column, np.array([50, 10, 80]), np.array([5, 4, 6]))
    assert later[3:11].tolist() == [53, 54, 10, 11, 12, 13, 80, 81]
    assert later[6:8].tolist() == [11, 12]


def test_the_gaps_of_a_wide_track_are_not_read():
    column = Recorded(np.arange(10_000 * 1280, dtype=np.int32).reshape(-1, 1280))
    starts = np.array([9000, 0, 3000])
    lengths = np.array([10, 20, 30])
    gathered = gather(column, starts, lengths)
    assert np.array_equal(gathered, chain_by_chain(column.values, starts, lengths))
    assert sum(column.reads) == gathered.nbytes


def test_a_thin_sample_of_a_large_column_is_read_in_parts():
    column = Recorded(np.arange(5_000_000))
    starts = np.arange(0, 5_000_000, 10_000)
    assert np.array_equal(gather(column, starts, np.ones_like(starts)), starts)
    assert max(column.reads) < column.values.nbytes / 4
