"""Integer operators against the specification's formulas, written out with Python's exact integers."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.tosa.graphs import Const, i8, messages, run_op, value_of

INT8 = st.integers(-128, 127)
WINDOW = "pad = [{0}, {0}, {0}, {0}], stride = [1, 1]"


def scale32(value, multiplier, shift, double_round=False):
    rounding = 1 << (shift - 1)
    if double_round and shift > 31:
        rounding += 2**30 if value >= 0 else -(2**30)
    return (value * multiplier + rounding) >> shift


def clip8(value):
    return max(-128, min(127, value))


def rescale(x, multiplier, shift, zero_points, result, mode="SINGLE_ROUND", extra="", run=value_of):
    wide = x.dtype != np.int64
    constants = [Const(multiplier, np.int32 if wide else np.int16), i8(*shift), *zero_points]
    settings = f"scale32 = {wide}, per_channel = {len(shift) > 1}".lower()
    return run("rescale", [x, *constants], result, f"{settings}, rounding_mode = {mode}{extra}")


@given(
    arrays(np.int32, (4, 3), elements=st.integers(-(2**19), 2**19 - 1)),
    st.lists(st.tuples(st.integers(0, 2**31 - 1), st.integers(20, 62)), min_size=3, max_size=3),
    INT8,
    st.booleans(),
)
def test_rescale_per_channel(x, channels, zero_point, double_round):
    mode = "DOUBLE_ROUND" if double_round else "SINGLE_ROUND"
    got = rescale(x, *zip(*channels, strict=True), [Const([0], np.int32), i8(zero_point)], "4x3xi8", mode)
    for (row, channel), cell in np.ndenumerate(x):
        assert got[row, channel] == clip8(scale32(int(cell), *channels[channel], double_round) + zero_point)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("SINGLE_ROUND", [0, 1, 2, 0, -1]), ("DOUBLE_ROUND", [1, 1, 2, -1, -2]), ("INEXACT_ROUND", [0, 0, 2, 0, -2])],
)
def test_rescale_rounds_quarters_and_halves_by_its_mode(mode, expected):
    x = np.array([1, 2, 6, -2, -6], np.int32)
    assert rescale(x, [2**30], [32], [Const([0], np.int32), i8(0)], "5xi8", mode).tolist() == expected


def test_rescale_reads_unsigned_data_and_zero_point():
    x = np.array([0, -128, -1], np.int8)
    got = rescale(x, [2**30], [30], [i8(-128), i8(0)], "3xi8", extra=", input_unsigned = true")
    assert got.tolist() == [-128, 0, 127]
    back = rescale(got, [2**30], [30], [i8(0), i8(-128)], "3xi8", extra=", output_unsigned = true")
    assert back.tolist() == x.tolist()


@given(arrays(np.int8, (2, 4, 5, 3)), arrays(np.int8, (2, 2, 3, 3)), INT8, INT8, st.integers(0, 1), st.integers(1, 2))
def test_conv2d_subtracts_zero_points_before_padding(x, weight, x_zero, weight_zero, pad, gap):
    height, width = 4 + 2 * pad - gap, 5 + 2 * pad - 2 * gap
    operands = [x, Const(weight, np.int8), Const([7, -9], np.int32), i8(x_zero), i8(weight_zero)]
    settings = f"{WINDOW.format(pad)}, dilation = [{gap}, {gap}], acc_type = i32"
    got = value_of("conv2d", operands, f"2x{height}x{width}x2xi32", settings)
    for (image, row, column, channel), cell in np.ndenumerate(got):
        total = (7, -9)[channel]
        for (down, across, depth), tap in np.ndenumerate(weight[channel]):
            y, at = row - pad + down * gap, column - pad + across * gap
            if 0 <= y < 4 and 0 <= at < 5:
                total += (int(x[image, y, at, depth]) - x_zero) * (int(tap) - weight_zero)
        assert cell == total


@given(arrays(np.int8, (1, 3, 3, 2)), arrays(np.int8, (2, 2, 2, 3)), INT8)
def test_depthwise_output_channels_follow_their_input_channel(x, weight, zero):
    operands = [x, Const(weight, np.int8), Const([0], np.int32), i8(zero), i8(0)]
    got = value_of(
        "depthwise_conv2d", operands, "1x2x2x6xi32", f"{WINDOW.format(0)}, dilation = [1, 1], acc_type = i32"
    )
    for (_, row, column, out), cell in np.ndenumerate(got):
        under = x[0, row : row + 2, column : column + 2, out // 3].astype(int) - zero
        assert cell == (under * weight[:, :, out // 3, out % 3]).sum()


def test_transpose_conv2d_scatters_without_flipping_and_crops():
    x, weight = np.array([1, 10], np.int8).reshape(1, 1, 2, 1), Const(np.reshape([1, 2, 3], (1, 1, 3, 1)), np.int8)
    settings = "out_pad = [0, 0, -1, 1], stride = [1, 2], acc_type = i32"
    got = value_of("transpose_conv2d", [x, weight, Const([100], np.int32), i8(0), i8(0)], "1x1x5x1xi32", settings)
    assert got.ravel().tolist() == [102, 113, 120, 130, 100]


@pytest.mark.parametrize("depth", [257, 259, 5000])
def test_long_sums_of_the_largest_int8_products_are_exact(depth):
    a, b = np.full((1, 1, depth), -128, np.int8), np.full((1, depth, 1), -128, np.int8)
    assert value_of("matmul", [a, b, i8(127), i8(127)], "1x1x1xi32").item() == depth * 255 * 255


def test_int16_products_pass_32_bits():
    a, zero = np.full((1, 1, 1001), 32767, np.int16), Const([0], np.int16)
    assert value_of("matmul", [a, a.reshape(1, -1, 1), zero, zero], "1x1x1xi48").item() == 1001 * 32767**2


@given(arrays(np.int8, (1, 3, 4, 1)), INT8, INT8)
def test_average_divides_by_the_real_cells_with_a_multiplier(x, x_zero, result_zero):
    settings = f"{WINDOW.format(1)}, kernel = [3, 3], acc_type = i32"
    got = value_of("avg_pool2d", [x, i8(x_zero), i8(result_zero)], "1x3x4x1xi8", settings)
    for (_, row, column, _), cell in np.ndenumerate(got):
        under = x[0, max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].astype(int) - x_zero
        bits = (under.size - 1).bit_length()
        assert cell == clip8(scale32(int(under.sum()), ((2**30 + 1) << bits) // under.size, 30 + bits) + result_zero)


@given(arrays(np.int8, (1, 2, 3, 1)), st.integers(1, 4), st.integers(-1, 0))
def test_resize(x, up, offset):
    height, width = up - offset + 1, 2 * up - offset + 1
    operands, size = [x, (up, 1, up, 1), (offset, offset), (0, 0)], f"1x{height}x{width}x1"
    smooth = value_of("resize", operands, f"{size}xi32", "mode = BILINEAR")
    nearest = value_of("resize", operands, f"{size}xi8", "mode = NEAREST_NEIGHBOR")

    def at(row, column):
        return int(x[0, min(max(row, 0), 1), min(max(column, 0), 2), 0])

    for row, column in np.ndindex(height, width):
        (y, dy), (at_x, dx) = divmod(row + offset, up), divmod(column + offset, up)
        corners = itertools.product(((y, up - dy), (y + 1, dy)), ((at_x, up - dx), (at_x + 1, dx)))
        assert smooth[0, row, column, 0] == sum(at(a, b) * u * v for (a, u), (b, v) in corners)
        assert nearest[0, row, column, 0] == at(y + (2 * dy >= up), at_x + (2 * dx >= up))


@given(arrays(np.int16, 6))
def test_int16_table_interpolates(x):
    table = [round(30000 * math.sin(index / 40)) for index in range(513)]
    for cell, got in zip(x.tolist(), value_of("table", [x, Const(table, np.int16)], "6xi32"), strict=True):
        index = (cell + 32768) >> 7
        assert got == (table[index] << 7) + (table[index + 1] - table[index]) * (cell & 127)


def ints(*cells, dtype=np.int32):
    return np.array(cells, dtype)


def bytes_(*cells):
    return ints(*cells, dtype=np.int8)


@pytest.mark.parametrize(
    ("name", "operands", "result", "attributes", "expected"),
    [
        ("intdiv", [ints(7, -7, 7, -7), ints(2, 2, -2, -2)], "4xi32", "", [3, -3, -3, 3]),
        ("mul", [ints(2**30, 3), ints(4, 5), i8(0)], "2xi32", "", [0, 15]),
        ("mul", [ints(3, -3, 5), ints(1, 1, 1), i8(1)], "3xi32", "", [2, -1, 3]),
        ("mul", [ints(-(2**31)), ints(-(2**31)), i8(63)], "1xi32", "", [1]),
        ("logical_right_shift", [bytes_(-1, -128), bytes_(1, 7)], "2xi8", "", [127, 1]),
        ("logical_left_shift", [bytes_(3, 1), bytes_(7, 0)], "2xi8", "", [-128, 1]),
        ("arithmetic_right_shift", [bytes_(5, -5, 127), bytes_(1, 1, 0)], "3xi8", "round = true", [3, -2, 127]),
        ("arithmetic_right_shift", [bytes_(5, -5), bytes_(1, 1)], "2xi8", "round = false", [2, -3]),
        ("clz", [ints(0, 1, -1, 2**30, 255)], "5xi32", "", [32, 31, 0, 1, 24]),
        ("negate", [bytes_(-128, 5), i8(0), i8(3)], "2xi8", "", [127, -2]),
        ("cast", [ints(300, -129)], "2xi8", "", [44, 127]),
        ("cast", [np.float32([0.5, 1.5, -2.5, 1e10, -np.inf])], "5xi32", "", [0, 2, -2, 2**31 - 1, -(2**31)]),
        ("cast", [ints(0, 256)], "2xi1", "", [False, True]),
        ("table", [bytes_(-128, 0, 127), i8(*range(127, -129, -1))], "3xi8", "", [127, -1, -128]),
    ],
)
def test_by_hand(name, operands, result, attributes, expected):
    assert value_of(name, operands, result, attributes).tolist() == expected


CUBE = np.zeros((1, 3, 1), np.int8)


@pytest.mark.parametrize(
    ("name", "operands", "result", "attributes", "words"),
    [
        ("add", [ints(1, 2**31 - 1), ints(1, 1)], "2xi32", "", "it is 2147483648 at [1]"),
        ("abs", [ints(-(2**31))], "1xi32", "", "fit int32"),
        ("intdiv", [ints(1, 1), ints(1, 0)], "2xi32", "", "input2 is 0 at [1]"),
        ("logical_left_shift", [bytes_(1, 1), bytes_(7, 8)], "2xi8", "", "from 0 to 7, but it is 8 at [1]"),
        ("mul", [bytes_(1), bytes_(1), i8(1)], "1xi32", "", "a shift of 0"),
        ("reduce_sum", [ints(2**31 - 1, 1, -5)], "1xi32", "axis = 0", "running sum"),
        ("gather", [CUBE, ints([0, 3])], "1x2x1xi8", "", "it is 3 at [0, 1]"),
        ("scatter", [CUBE, ints([2, 0, 2]), CUBE], "1x3x1xi8", "", "a repeated one is 2 at [0, 2]"),
        ("cast", [np.float32([1, np.nan])], "2xi8", "", "NaN at [1]"),
        ("pow", [np.float32([0]), np.float32([0])], "1xf32", "", "a positive exponent"),
        ("table", [ints(0, dtype=np.int16), Const([-30000, 30000] * 256 + [0], np.int16)], "1xi32", "", "60000"),
        (
            "matmul",
            [np.full((1, 1, 40000), 127, np.int8), np.full((1, 40000, 1), 127, np.int8), i8(-128), i8(-128)],
            "1x1x1xi32",
            "",
            "the accumulator to fit int32 without overflow, but it is 2601000000",
        ),
    ],
)
def test_a_failed_require_names_its_cell(name, operands, result, attributes, words):
    trace = run_op(name, operands, result, attributes)
    (finding,) = trace.findings
    assert (finding.kind, finding.op) == ("unpredictable", "%out")
    assert words in finding.message


def test_a_value_must_leave_room_for_its_shift():
    def findings(cell):
        trace = rescale(ints(cell), [1], [10], [Const([0], np.int32), i8(0)], "1xi8", run=run_op)
        return messages(trace.findings, "unpredictable")

    assert [len(findings(cell)) for cell in (511, -512, 512, -513)] == [0, 0, 1, 1]
