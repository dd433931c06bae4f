import math

import numpy as np

from graphviz_tools.kernels.special import erf, gelu

POINTS = np.linspace(-9, 9, 60_001, dtype=np.float32)


def test_erf_is_within_three_fp32_steps_of_the_standard_librarys():
    points = np.concatenate([POINTS, np.geomspace(1e-30, 1, 999, dtype=np.float32)])
    np.testing.assert_allclose(erf(points), [math.erf(x) for x in points.tolist()], rtol=3 * 2**-23)


def test_erf_reaches_its_limits_and_keeps_nan():
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(erf(np.float32([-np.inf, -1e30, 5, np.nan])), [-1, -1, 1, np.nan])


def test_erf_of_fp64_has_its_precision():
    assert erf(np.array(0.3)) == math.erf(0.3)


def test_gelu_is_x_times_the_normal_distribution_in_any_layout():
    points = POINTS[1:].reshape(200, 300).T
    expected = [[x * math.erfc(-x / math.sqrt(2)) / 2 for x in row] for row in points.tolist()]
    # Rounding (1 + erf) / 2 and its product with x to fp32 would cost as much.
    assert (abs(gelu(points) - expected) <= abs(points) * 2**-22).all()
