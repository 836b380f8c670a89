"""Properties of the moments, on drawn chains: any lengths, windows, masks and ways to cut them up."""

from typing import NamedTuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from ssp_encode.metrics.lags import expand, lag_sums
from ssp_encode.metrics.plain import plain_windows

CLASSES = 3
WINDOWS = st.sampled_from([1, 3, 5, 9, 21])


class Batch(NamedTuple):
    features: np.ndarray
    classes: np.ndarray
    segments: np.ndarray


@st.composite
def batches(draw):
    segments = np.array(draw(st.lists(st.integers(1, 30), min_size=2, max_size=6)))
    residues = int(segments.sum())
    features = draw(
        arrays(float, (residues, draw(st.integers(1, 4))), elements=st.floats(-10, 10), fill=st.nothing())
    )
    classes = draw(arrays(np.int64, residues, elements=st.integers(-1, CLASSES - 1)))
    return Batch(features, classes, segments)


def assert_same(ours, gram, sums, counts):
    assert_allclose(ours.gram[0], gram, rtol=0, atol=1e-8)
    assert_allclose(ours.sums[0], sums, rtol=0, atol=1e-9)
    assert ours.counts[0].tolist() == counts.tolist()


def explicit_moments(batch, window):
    """Build every window, with its positions from the centre outward, and multiply."""
    table = plain_windows(batch.features, batch.segments, window).reshape(len(batch.classes), window, -1)
    centre_outward = sorted(range(window), key=lambda position: abs(position - window // 2))
    table = table[:, centre_outward].reshape(len(table), -1)[batch.classes >= 0]
    indicators = np.eye(CLASSES)[batch.classes[batch.classes >= 0]]
    return table.T @ table, table.T @ indicators, indicators.sum(axis=0)


@given(batches(), WINDOWS)
def test_lag_products_equal_the_products_of_explicit_windows(batch, window):
    assert_same(expand([lag_sums(*batch, window, CLASSES)]), *explicit_moments(batch, window))


@given(batches(), WINDOWS, st.data())
def test_moments_add_up_wherever_the_chains_are_cut_apart(batch, window, data):
    cut = data.draw(st.integers(1, len(batch.segments) - 1))
    row = batch.segments[:cut].sum()
    first = lag_sums(batch.features[:row], batch.classes[:row], batch.segments[:cut], window, CLASSES)
    second = lag_sums(batch.features[row:], batch.classes[row:], batch.segments[cut:], window, CLASSES)
    assert_same(expand([first + second]), *explicit_moments(batch, window))


@given(batches(), WINDOWS, st.data())
def test_counts_of_pairs_serve_for_rows_of_a_table(batch, window, data):
    table = batch.features[:5]
    codes = data.draw(arrays(np.uint8, len(batch.classes), elements=st.integers(0, len(table) - 1)))
    ours = expand([lag_sums(codes, batch.classes, batch.segments, window, CLASSES, table)])
    assert_same(ours, *explicit_moments(batch._replace(features=table[codes]), window))
