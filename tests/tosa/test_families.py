"""Each family's promise: a result cell stays as it is when any input cell outside its explanation changes."""

import numpy as np
import pytest

import graphviz_tools as gt
from tests.tosa.graphs import Const, i8, one_op

RNG = np.random.default_rng(0)
ZERO = Const([0], np.float32)
WINDOW = "pad = [1, 0, 0, 1], stride = [2, 1]"


def x(*shape):
    return RNG.integers(1, 9, shape).astype(np.float32)


def conv(name, weight, channels, result, settings=f"{WINDOW}, dilation = [1, 1]"):
    return name, [x(2, 3, 3, 2), x(*weight), x(channels), ZERO, ZERO], result, f"{settings}, acc_type = f32"


RESCALE = [x(2, 3).astype(np.int8), Const([2**30] * 3, np.int32), i8(28, 29, 30), i8(1), i8(2)]
CASES = [
    (("add", [x(2, 1), x(1, 3)], "2x3xf32"), 2),
    (("select", [x(2, 3) > 4, x(2, 1), x(2, 3)], "2x3xf32"), 2),
    (("rescale", RESCALE, "2x3xi8", "scale32 = true, per_channel = true, rounding_mode = SINGLE_ROUND"), 1),
    (("reduce_max", [x(2, 3)], "2x1xf32", "axis = 1"), 3),
    (("argmax", [x(2, 3)], "3xi32", "axis = 0"), 2),
    (("matmul", [x(2, 2, 3), x(2, 3, 2), ZERO, ZERO], "2x2x2xf32"), 6),
    (conv("conv2d", (3, 2, 2, 2), 3, "2x2x3x3xf32"), 4 + 8 + 1),
    (conv("depthwise_conv2d", (2, 2, 2, 2), 4, "2x2x3x4xf32"), 2 + 4 + 1),
    (conv("transpose_conv2d", (3, 2, 2, 2), 3, "2x5x4x3xf32", "out_pad = [0, -1, 0, 0], stride = [2, 1]"), 2 + 8 + 1),
    (("max_pool2d", [x(1, 3, 3, 2)], "1x2x3x2xf32", f"{WINDOW}, kernel = [2, 2]"), 2),
    (("avg_pool2d", [x(1, 3, 3, 2), ZERO, ZERO], "1x2x3x2xf32", f"{WINDOW}, kernel = [2, 2], acc_type = f32"), 2),
    (("resize", [x(1, 2, 3, 2), (2, 1, 2, 1), (-1, 0), (-1, 0)], "1x3x5x2xf32", "mode = BILINEAR"), 2),
    (("resize", [x(1, 2, 3, 2), (2, 1, 2, 1), (-1, 0), (-1, 0)], "1x3x5x2xf32", "mode = NEAREST"), 1),
    (("concat", [x(2, 1), x(2, 2)], "2x3xf32", "axis = 1"), 1),
    (("pad", [x(2, 2), (1, 0, 0, 1), Const([5], np.float32)], "3x3xf32"), 0),
    (("reshape", [x(2, 3), (3, 2)], "3x2xf32"), 1),
    (("reverse", [x(2, 3)], "2x3xf32", "axis = 1"), 1),
    (("slice", [x(3, 3), (1, 0), (2, 2)], "2x2xf32"), 1),
    (("tile", [x(2, 2), (1, 2)], "2x4xf32"), 1),
    (("transpose", [x(2, 3)], "3x2xf32", "perms = [1, 0]"), 1),
    (("gather", [x(2, 3, 2), np.int32([[2, 0], [1, 1]])], "2x2x2xf32"), 2),
    (("scatter", [x(2, 3, 2), np.int32([[2], [0]]), x(2, 1, 2)], "2x3x2xf32"), 2),
]


@pytest.mark.parametrize(("op", "behind_last_cell"), CASES, ids=[op[0] for op, _ in CASES])
def test_explanations_are_exact_and_small(op, behind_last_cell):
    text, inputs = one_op(*op)
    program = gt.loads(text)
    trace = gt.run(program, inputs)
    assert not trace.findings
    assert str(gt.formula(program, "out"))
    for index in list(np.ndindex(trace["out"].shape))[::-5]:
        cells = gt.why(trace, "out", index=index).inputs
        if index == tuple(size - 1 for size in trace["out"].shape):
            assert len(cells) == behind_last_cell
        changed = {name: ~array if array.dtype == bool else array + 1 for name, array in trace.inputs.items()}
        for name, cell in cells:
            changed[name][cell] = trace.inputs[name][cell]
        assert gt.run(program, changed)["out"][index] == trace["out"][index]
