"""The quick conversions between fp32 and fp16 give the same bits as NumPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphviz_tools.core.halves import FEW_CELLS
from graphviz_tools.core.numbers import FP16, round_to, widen

pytestmark = pytest.mark.filterwarnings("error")


def assert_rounds_as_numpy(cells):
    with np.errstate(all="ignore"):
        expected = cells.astype(np.float16)
    rounded = round_to(cells, FP16)
    assert rounded.dtype == FP16
    assert np.array_equal(rounded.view(np.uint16), expected.view(np.uint16))


def test_every_fp16_widens_to_the_same_bits():
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    assert np.array_equal(widen(every).view(np.uint32), every.astype(np.float32).view(np.uint32))


@pytest.mark.parametrize("low_bits", [0, 1, 0x7FF, 0xFFF])
def test_every_sign_exponent_and_leading_eleven_bits_round_to_the_same_bits(low_bits):
    # Rounding tells the last twelve bits apart only by whether any is set.
    assert_rounds_as_numpy((np.arange(2**20, dtype=np.uint32) << 12 | low_bits).view(np.float32))


@given(st.integers(0, 2**32), st.integers(-30, 17), st.lists(st.floats(width=32), max_size=2))
def test_blocks_of_mixed_sizes_round_to_the_same_bits(seed, exponent, odd_cells):
    rng = np.random.default_rng(seed)
    count = rng.integers(FEW_CELLS, 4 * FEW_CELLS)
    cells = np.ldexp(rng.uniform(-1, 1, count), rng.integers(exponent - 8, exponent, count)).astype(np.float32)
    cells[rng.integers(count, size=len(odd_cells))] = odd_cells
    assert_rounds_as_numpy(cells)


@pytest.mark.parametrize(
    "view",
    [
        lambda cells: cells.transpose(2, 0, 1),
        lambda cells: cells[::-1, :, ::2],
        lambda cells: np.broadcast_to(cells[:, :1], cells.shape),
    ],
    ids=["transposed", "sliced", "broadcast"],
)
def test_cells_stay_in_their_places_in_any_layout(view):
    cells = np.random.default_rng(0).normal(size=(30, 40, 50)).astype(np.float32)
    assert_rounds_as_numpy(view(cells))
    halves = view(cells.astype(np.float16))
    assert np.array_equal(widen(halves), halves.astype(np.float32))


def test_unknown_cells_stay_unknown():
    cells = np.ma.masked_less(np.arange(FEW_CELLS, dtype=np.float32), 3)
    assert widen(round_to(cells, FP16)).mask.sum() == 3
