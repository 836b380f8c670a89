import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ssp_encode.dataset.folds import components


@pytest.mark.parametrize("edges", [0, 100, 500, 3000])
def test_random_graphs_are_numbered_as_scipy_does(edges):
    left, right = np.random.default_rng(edges).integers(1000, size=(2, edges))
    graph = coo_array((np.ones(edges), (left, right)), shape=(1000, 1000))
    assert components(1000, left, right).tolist() == connected_components(graph, directed=False)[1].tolist()


def test_a_long_shuffled_path_is_one_component():
    path = np.random.default_rng(0).permutation(100_000)
    assert not components(len(path), path[1:], path[:-1]).any()
