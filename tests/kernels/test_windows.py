"""Convolution and pooling against their definitions, written as loops."""

import itertools
from unittest import mock

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from graphviz_tools.kernels import convolution
from graphviz_tools.kernels.convolution import convolve, convolve_transposed
from graphviz_tools.kernels.pooling import pool
from graphviz_tools.kernels.windows import Window

SMALL = st.integers(1, 3)


@st.composite
def windows(draw):
    """A window and spatial sizes that it fits. Padding may crop."""
    rank = draw(st.integers(1, 2))

    def each_axis(numbers):
        return [draw(numbers) for _ in range(rank)]

    margins = st.tuples(st.integers(-1, 3), st.integers(-1, 3))
    window = Window(each_axis(SMALL), each_axis(SMALL), each_axis(SMALL), each_axis(margins))
    sizes = each_axis(st.integers(3, 7))
    assume(all(size >= span for size, span in zip(window.padded_sizes(sizes), window.spans, strict=True)))
    return window, sizes


def meetings(window, sizes):
    """Each window's place, with a tap of it and the cell under that."""
    for place in itertools.product(*map(range, window.counts(sizes))):
        for tap in window.taps():
            cell = (
                np.multiply(place, window.strides) + np.multiply(tap, window.dilations) - np.array(window.padding)[:, 0]
            )
            if ((cell >= 0) & (cell < sizes)).all():
                yield place, tap, tuple(cell)


def whole_numbers(*shape):
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(float)


@given(windows(), SMALL, st.sampled_from([1, 50, 2**20]), st.booleans())
def test_convolution_in_pieces_of_any_size_and_with_filters_in_either_order(geometry, groups, piece, channels_last):
    window, sizes = geometry
    x, filters = whole_numbers(2, 2 * groups, *sizes), whole_numbers(3 * groups, 2, *window.kernel)
    expected = np.zeros((2, 3 * groups, *window.counts(sizes)))
    for place, tap, cell in meetings(window, sizes):
        read = x[:, :, *cell].reshape(2, groups, 2).repeat(3, 1)
        expected[:, :, *place] += (read * filters[:, :, *tap]).sum(-1)
    if channels_last:
        filters = np.moveaxis(np.moveaxis(filters, 1, -1).copy(), -1, 1)
    with mock.patch.object(convolution, "_UNFOLDED_CELLS", piece):
        np.testing.assert_array_equal(convolve(x, filters, window), expected)


@given(windows())
def test_transposed_convolution_adds_each_cells_filter(geometry):
    window, sizes = geometry
    x, filters = whole_numbers(1, 2, *window.counts(sizes)), whole_numbers(3, 2, *window.kernel)
    expected = np.zeros((1, 3, *sizes))
    for place, tap, cell in meetings(window, sizes):
        expected[:, :, *cell] += x[:, :, *place] @ filters[:, :, *tap].T
    np.testing.assert_array_equal(convolve_transposed(x, filters, window, sizes), expected)


@given(windows(), st.sampled_from([(np.add, 0.0), (np.maximum, -np.inf)]))
def test_pooling_joins_the_cells_under_each_window(geometry, joining):
    (window, sizes), (combine, fill) = geometry, joining
    x, expected = whole_numbers(1, 2, *sizes), np.full((1, 2, *window.counts(sizes)), fill)
    for place, _, cell in meetings(window, sizes):
        expected[:, :, *place] = combine(expected[:, :, *place], x[:, :, *cell])
    np.testing.assert_array_equal(pool(x, window, combine, fill), expected)
