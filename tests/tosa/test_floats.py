"""Float operators: rounding to declared types, NaN modes, and the transforms."""

import numpy as np
import pytest

import graphviz_tools as gt
from tests.tosa.graphs import bf16, one_op, value_of

NAN = np.nan


def floats(*cells):
    return np.array(cells, np.float32)


POOL = "kernel = [1, 2], stride = [1, 2], pad = [0, 0, 0, 0]"


@pytest.mark.parametrize(
    ("name", "operands", "result", "attributes", "propagated", "ignored"),
    [
        ("maximum", [floats(NAN, 1), floats(2, 3)], "2xf32", "", [NAN, 3], [2, 3]),
        ("minimum", [floats(NAN, NAN), floats(2, NAN)], "2xf32", "", [NAN, NAN], [2, NAN]),
        ("clamp", [floats(NAN, 9)], "2xf32", "min_val = 1.0 : f32, max_val = 2.0 : f32", [NAN, 2], [1, 2]),
        ("reduce_max", [floats(1, NAN, 2)], "1xf32", "axis = 0", [NAN], [2]),
        ("argmax", [floats([1, NAN, 2], [NAN, -np.inf, NAN], [NAN] * 3)], "3xi32", "axis = 1", [1, 0, 0], [2, 1, 0]),
        ("max_pool2d", [floats(1, NAN, NAN, NAN).reshape(1, 1, 4, 1)], "1x1x2x1xf32", POOL, [NAN, NAN], [1, NAN]),
    ],
)
def test_nan_modes(name, operands, result, attributes, propagated, ignored):
    for mode, expected in (("PROPAGATE", propagated), ("IGNORE", ignored)):
        settings = ", ".join(filter(None, [attributes, f"nan_mode = {mode}"]))
        np.testing.assert_array_equal(value_of(name, operands, result, settings).ravel(), expected)


def test_each_result_is_rounded_to_its_type_unless_the_run_is_in_fp32():
    text, inputs = one_op("add", [np.array([256], bf16), np.array([1], bf16)], "1xbf16")
    assert gt.run(gt.loads(text), inputs)["out"].item() == 256
    assert gt.run(gt.loads(text), inputs, precision="fp32")["out"].item() == 257


def test_fp8e4m3_has_no_infinity():
    np.testing.assert_array_equal(value_of("cast", [floats(448, 500)], "2xf8E4M3FN").astype(float), [448, NAN])


def test_the_inverse_transform_is_not_normalised():
    program = gt.loads("""
        %f:2 = tosa.fft2d %re, %im {inverse = false} : (tensor<1x1x4xf32>, tensor<1x1x4xf32>)
            -> (tensor<1x1x4xf32>, tensor<1x1x4xf32>)
        %b:2 = tosa.fft2d %f#0, %f#1 {inverse = true} : (tensor<1x1x4xf32>, tensor<1x1x4xf32>)
            -> (tensor<1x1x4xf32>, tensor<1x1x4xf32>)
        %h:2 = tosa.rfft2d %re : (tensor<1x1x4xf32>) -> (tensor<1x1x3xf32>, tensor<1x1x3xf32>)""")
    trace = gt.run(program, {"re": [[[0, 1, 0, 0]]], "im": [[[0, 0, 0, 0]]]})
    expected = {"f#0": [1, 0, -1, 0], "f#1": [0, -1, 0, 1], "b#0": [0, 4, 0, 0], "h#0": [1, 0, -1], "h#1": [0, -1, 0]}
    for name, cells in expected.items():
        np.testing.assert_allclose(trace[name].ravel(), cells, atol=1e-6)
