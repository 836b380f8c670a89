"""Which chains must stay together."""

import numpy as np
import pytest

from ssp_encode import Chain, Dataset
from ssp_encode.dataset.folds import group_numbers


def grouped(sequences, groups):
    chains = [Chain(str(number), sequence) for number, sequence in enumerate(sequences)]
    return Dataset.from_chains(chains).with_chains(group=np.array(groups))


@pytest.mark.parametrize(("distinct", "groups"), [(8, 30), (40, 30), (40, 3), (4000, 10), (4000, 0)])
def test_chains_share_a_group_if_a_path_of_homologues_and_copies_joins_them(distinct, groups):
    random = np.random.default_rng(distinct)
    sequences = np.array(["M" + "K" * length for length in random.integers(distinct, size=40)])
    given = random.integers(-1, groups, 40)
    is_joined = (sequences[:, None] == sequences) | ((given[:, None] == given) & (given >= 0))
    for _ in range(6):  # each squaring doubles the length of the paths
        is_joined = is_joined @ is_joined

    numbers = group_numbers(grouped(sequences.tolist(), given))
    assert np.array_equal(numbers[:, None] == numbers, is_joined)
    assert set(numbers) == set(range(numbers.max() + 1))
    assert np.array_equal(group_numbers(grouped(sequences[::-1].tolist(), given[::-1]))[::-1], numbers)
