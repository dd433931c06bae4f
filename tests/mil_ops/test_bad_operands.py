"""A bad operand ends in a finding that says what is wrong: no crash, no hang and no huge allocation."""

import tracemalloc

import numpy as np
import pytest

import graphviz_tools as gt
from graphviz_tools.core.types import Type
from tests.mil_ops.building import array, call_of, run
from tests.mil_ops.examples import EXAMPLES, operands_for

IMAGES = np.zeros((1, 3, 4, 4))
HUGE = 2**31 - 1


def spoilt(value):
    """Ways in which a damaged or hand-edited file could have an operand."""
    if isinstance(value, tuple):
        return [value[:-1], (*value, np.zeros((2, 3)))]
    cells = array(value)
    if cells.dtype.kind == "U":
        return ["nonsense", 3]
    numbers = [np.full_like(cells, number) for number in (HUGE, 2**14, 0, -7)] if cells.dtype == np.int32 else []
    numbers += [np.full_like(cells, number) for number in (1e30, np.nan)] if cells.dtype == np.float32 else []
    return [*numbers, cells[None, None], cells.ravel()[1:], "text"]


@pytest.mark.parametrize("kind", EXAMPLES)
def test_any_spoilt_operand_gives_a_result_or_a_finding_in_little_memory(kind, limits):
    limits.tensor_cells = 2**16
    operands = operands_for(kind, 3)
    types = [Type(each.element, None, inferred=True) for each in call_of(kind, operands).op.types]
    tracemalloc.start()
    try:
        for param, value in operands.items():
            for bad in spoilt(value):
                trace = run(kind, operands | {param: bad}, types)
                try:
                    trace["out0"]
                except gt.EvalError as error:
                    assert error.op == "out0"
                    assert "out of memory" not in str(error)
                assert tracemalloc.get_traced_memory()[1] < 2**24, (param, bad)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("kind", "operands", "message"),
    [
        ("add", {"x": np.zeros((2**16, 1)), "y": np.zeros(2**16)}, "past the limit"),
        ("matmul", {"x": np.zeros((2**16, 1)), "y": np.zeros((1, 2**16))}, "past the limit"),
        (
            "einsum",
            {"values": (np.zeros((2**16, 1, 1)), np.zeros((1, 1, 2**16))), "equation": "chw,whr->chr"},
            "past the limit",
        ),
        ("fill", {"shape": [2**20, 2**20]}, "past the limit"),
        ("conv", {"x": np.zeros((1, 1, 1, 2**17)), "weight": np.zeros((1, 1, 1, 2**16))}, "past the limit"),
        ("prelu", {"x": np.zeros((2**16, 1, 1)), "alpha": np.zeros(2**16)}, "alpha has 65536 cells"),
        ("l2_norm", {"x": np.zeros((2**16, 1, 1, 1)), "epsilon": np.zeros(2**16)}, "must be one cell"),
        ("tile", {"x": [1.0], "reps": [HUGE]}, "past the limit"),
        ("range_1d", {"start": 0, "end": 5, "step": 0}, "never ends"),
        ("reshape", {"x": IMAGES, "shape": [5, -1]}, r"48 cells and cannot become \[5, -1\]"),
        ("transpose", {"x": IMAGES, "perm": [0, 1, 2]}, "each of the 4 axes of x once"),
        ("reduce_sum", {"x": IMAGES, "axes": [3, -1]}, "name one axis twice"),
        ("exp", {"x": "text"}, "x of exp must be numbers"),
        ("softmax", {"x": IMAGES, "axis": 4}, "Axis 4 does not exist"),
        ("pixel_shuffle", {"x": IMAGES[0], "upscale_factor": 2}, "x of pixel_shuffle must have rank 4"),
        ("pixel_shuffle", {"x": IMAGES, "upscale_factor": 2}, "channels do not split into blocks of 2 by 2"),
        ("slice_by_size", {"x": [1.0, 2], "begin": [1], "size": [2]}, "does not lie within x"),
        ("pad", {"x": [1.0, 2], "pad": [2, 0], "mode": "reflect"}, "reflection must be shorter"),
        ("pad", {"x": [1.0, 2], "pad": [1, 0], "mode": "wrap"}, "must be one of constant, reflect, replicate"),
        ("conv", {"x": IMAGES, "weight": np.zeros((1, 2, 1, 1))}, "x has 3 channels, but weight reads 2"),
        ("conv", {"x": IMAGES, "weight": np.zeros((1, 3, 5, 5))}, "does not fit in the padded input"),
        ("linear", {"x": IMAGES, "weight": np.zeros((2, 3))}, "rows of x have 4 cells"),
        ("layer_norm", {"x": IMAGES, "axes": [-1], "gamma": [1.0, 2]}, "gamma has 2 cells, but x needs 4"),
        ("topk", {"x": IMAGES, "k": 5}, "k is 5"),
        ("scatter", {"data": [1.0, 2], "indices": [0], "updates": [1.0, 2]}, r"need \[1\]"),
        ("gather", {"x": [1.0], "indices": [0.0]}, "indices must be integers"),
        ("gather", {"x": [1.0], "indices": [1], "validate_indices": True}, r"indices\[0\] is 1, which is outside"),
    ],
)
def test_the_finding_names_the_cause(kind, operands, message):
    trace = run(kind, operands)
    with pytest.raises(gt.EvalError, match=message):
        trace["out0"]
    assert [(finding.op, finding.severity) for finding in trace.findings] == [("out0", "error")]


def test_a_wrong_rank_is_found_without_running():
    (finding,) = gt.check(run("softmax", {"x": IMAGES, "axis": [0, 1]}).program)
    assert finding.message == "The operand axis of softmax must be one cell, but is int32[2]."
