import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphviz_tools.core.numbers import number_text, round_to, widen

EVERY_HALF = np.arange(2**16, dtype=np.uint16).view(np.float16)


def same_bits(a, b):
    """NaNs may differ in their payload."""
    return (
        a.dtype == b.dtype and np.array_equal(a, b, equal_nan=True) and (np.signbit(a) == np.signbit(b))[a == a].all()
    )


def test_widening_every_fp16_agrees_with_numpy():
    assert same_bits(widen(EVERY_HALF), EVERY_HALF.astype(np.float32))
    finite = EVERY_HALF[np.isfinite(EVERY_HALF)]
    assert same_bits(widen(finite), finite.astype(np.float32))


@pytest.mark.parametrize("bound", [65504, np.inf])
def test_rounding_at_and_beside_every_tie_agrees_with_numpy(bound):
    halves = np.unique(EVERY_HALF[np.isfinite(EVERY_HALF)].astype(np.float32))
    ties = np.concatenate([(halves[1:] + halves[:-1]) / 2, np.float32([65520, -65520, 1e-45, -0.0, np.inf, 3e38])])
    cases = np.concatenate(
        [halves, ties, np.nextafter(ties, np.float32(np.inf)), np.nextafter(ties, np.float32(-np.inf))]
    )
    cases = np.append(cases, np.float32(np.nan)) if bound == np.inf else cases[np.abs(cases) <= bound]
    with np.errstate(over="ignore"):
        assert same_bits(round_to(cases, np.dtype(np.float16)), cases.astype(np.float16))


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (np.float16(0.001), "0.001"),
        (np.float32(691200), "691200"),
        (-0.0, "-0"),
        (np.nan, "NaN"),
        (-np.inf, "-inf"),
        (True, "true"),
    ],
)
def test_numbers_print_in_decimal(number, text):
    assert number_text(number) == text


@given(st.floats(width=32, allow_nan=False))
def test_a_printed_number_reads_back(number):
    assert np.float32(number_text(np.float32(number))) == np.float32(number)
