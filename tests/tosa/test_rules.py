"""What gt.check says about a graph: broken rules by version, and the profiles, extensions and level that it needs."""

import numpy as np
import pytest

import graphviz_tools as gt
from tests.tosa.graphs import Const, bf16, block, document, i8, load_json, messages, one_op, operator, run_op, tensor


def x(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


ZERO = Const([0], np.float32)
CONV = "pad = [0, 0, 0, 0], stride = [{0}, {0}], dilation = [1, 1], acc_type = f32"
POOL = "kernel = [2, 2], stride = [1, 1], pad = [{0}, 0, 0, 0]"
RESCALE = "scale32 = {0}, per_channel = false, rounding_mode = {1}"


def conv(size, bias=1, zero=ZERO):
    return [x(1, size, size, 2), x(3, 2, 2, 2), x(bias), zero, ZERO]


def rescaled(dtype, multiplier=np.int32, zero=0):
    return [x(2, dtype=dtype), Const([1], multiplier), i8(30), Const([zero], dtype), i8(0)]


def checked(*op):
    return gt.check(gt.loads(one_op(*op)[0]))


@pytest.mark.parametrize(
    ("op", "words"),
    [
        (("add", [x(2, dtype=np.int8)] * 2, "2xi8"), "does not support int8 for input1. TOSA 1.0 allows int32, fp16"),
        (("add", [x(2), x(2, dtype=np.float16)], "2xf32"), "input2 is fp16, but must have the type of input1"),
        (("add", [x(2, 3), x(3)], "2x3xf32"), "only between equal ranks"),
        (("add", [x(2), x(3)], "3xf32"), "do not broadcast"),
        (("add", [x(2)] * 3, "2xf32"), "takes 2 inputs (input1, input2), but the file gives 3"),
        (("add", [x(2)], "2xf32"), "needs input2"),
        (("abs", [x(2)], "3xf32"), "has shape [3], but must have [2]"),
        (("abs", [x(0)], "?xf32"), "every size must be at least 1"),
        (("greater", [x(2), x(2)], "2xf32"), "output is fp32, but must be bool"),
        (("cast", [x(2, dtype=bf16)], "2xf16"), "does not support (bf16, fp16)"),
        (("maximum", [x(2), x(2)], "2xf32", "nan_mode = SKIP"), "must be PROPAGATE or IGNORE"),
        (("clamp", [x(2)], "2xf32", "min_val = 2.0 : f32, max_val = 1.0 : f32"), "max_val is 1, but must not be below"),
        (("clamp", [x(2)], "2xf32", "min_val = 0x7FC00000 : f32, max_val = 1.0 : f32"), "min_val is NaN"),
        (("argmax", [x(2, 3)], "2xi32", "axis = 2"), "it must be from 0 to 1"),
        (("reduce_sum", [x(2, 3)], "2xf32", "axis = 1"), "must have [2, 1]"),
        (("conv2d", conv(3, bias=2), "1x2x2x3xf32", CONV.format(1)), "bias has 2 values, but must have 3"),
        (("conv2d", conv(3), "1x2x3x3xf32", CONV.format(1)), "width is 3, but must be"),
        (("conv2d", conv(3), "2x2x2x3xf32", CONV.format(1)), "N is 2, but in input it is 1"),
        (("conv2d", conv(3), "1x2x2x3xf32", CONV.format(0)), "stride is [0, 0]"),
        (("conv2d", conv(3, zero=Const([1], np.float32)), "1x2x2x3xf32", CONV.format(1)), "only int8 has a zero point"),
        (("conv2d", conv(3), "1x2x2x3xf32", CONV.format(1).replace("f32", "f16")), "(fp32, fp32, fp32, fp16)"),
        (("conv2d", conv(3), "1x2x2x3xf32", CONV.format(1).replace("0, 0, 0, 0", "0, 0")), "pad has 2 values"),
        (("max_pool2d", [x(1, 2, 2, 1)], "1x3x1x1xf32", POOL.format(2)), "below the kernel's size, 2"),
        (("matmul", [x(1, 2, 3), x(1, 4, 2), ZERO, ZERO], "1x2x2xf32"), "C is 4, but in a it is 3"),
        (("matmul", [x(2, 2, 3), x(1, 3, 2), ZERO, ZERO], "2x2x2xf32"), "are 2, 1 and 2, but they must be equal"),
        (("concat", [x(2, 3), x(2, 4)], "4x3xf32", "axis = 0"), "differ only along axis 0"),
        (("pad", [x(2), (1, 1, 0), ZERO], "4xf32"), "padding has 3 values"),
        (("reshape", [x(6), (3, 2)], "2x3xf32"), "what the shape operand says"),
        (("slice", [x(4), (2,), (3,)], "3xf32"), "start 2 + size 3 must be at most"),
        (("tile", [x(2), (3,)], "5xf32"), "must have [6]"),
        (("transpose", [x(2, 3)], "3x2xf32", "perms = [1, 1]"), "exactly once"),
        (("table", [x(2, dtype=np.int8), i8(1, 2)], "2xi8"), "must have 256"),
        (
            ("resize", [x(1, 17, 1, 1), (1, 16, 1, 1), (0, 0), (0, 0)], "1x2x1x1xf32", "mode = NEAREST"),
            "more than 1/16",
        ),
        (("rescale", rescaled(np.int16, zero=4), "2xi8", RESCALE.format("true", "SINGLE_ROUND")), "input_zp is 4"),
        (("rescale", rescaled(np.int8, np.int16), "2xi8", RESCALE.format("false", "DOUBLE_ROUND")), "Double rounding"),
        (
            ("rescale", rescaled(np.int8, np.int16), "2xi8", RESCALE.format("true", "SINGLE_ROUND")),
            "must be int32 when",
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_one_broken_rule_gives_one_finding(op, words):
    (finding,) = [each for each in checked(*op) if each.kind == "invalid"]
    assert (finding.op, finding.severity) == ("%out", "error")
    assert words in finding.message


def test_all_broken_rules_are_reported():
    found = messages(checked("conv2d", conv(3, 2, Const([1], np.float32)), "1x5x2x3xf32", CONV.format(1)), "invalid")
    assert [message.split()[0] for message in found] == ["input_zp", "bias", "The"]


def test_an_op_whose_meaning_is_plain_is_evaluated_beside_its_finding():
    trace = run_op("conv2d", conv(5), "1x2x2x3xf32", CONV.format(2))
    assert "is 3 / 2, which must be a whole number" in messages(trace.findings, "invalid")[0]
    np.testing.assert_array_equal(trace["out"], np.full((1, 2, 2, 3), 9))


def test_an_operand_that_only_a_run_knows_is_judged_then():
    text, inputs = one_op("negate", [x(2), x(1), ZERO], "2xf32")
    assert messages(gt.check(gt.loads(text)), "invalid") == []
    assert "EXT-DYNAMIC" in messages(gt.check(gt.loads(text)), "profile")[0]
    assert "input1_zp is 1, but must be 0" in messages(gt.run(gt.loads(text), inputs).findings, "invalid")[0]


def serialised(version, op, tensors, tag=None, **attribute):
    *inputs, output = (each["name"] for each in tensors)
    names = " ".join(inputs)
    return load_json(document(version, block([operator(op, names, output, tag, **attribute)], tensors, names, output)))


def convolution(element, result, bias):
    shapes = {"x": (element, [1] * 4), "w": (element, [2, 1, 1, 1]), "b": (result, [bias]), "y": (result, [1, 1, 1, 2])}
    settings = {"pad": [0] * 4, "stride": [1, 1], "dilation": [1, 1]}
    return ("CONV2D", [tensor(name, *type_) for name, type_ in shapes.items()], "Conv"), settings


@pytest.mark.parametrize(
    ("op", "attribute", "invalid_in", "valid_in"),
    [
        (*convolution("FP32", "FP32", 1), "0.70", "0.80"),
        (("MUL", [tensor(name, "INT8") for name in "ab"] + [tensor("y", "INT32")]), {"shift": 2}, "0.60", "0.70"),
        (("ERF", [tensor(name, "FP32") for name in "xy"]), {}, "0.70", "0.80"),
        (("SIN", [tensor(name, "FP32") for name in "xy"]), {}, "0.80", "1.0"),
        (("CAST", [tensor("x", "BOOL"), tensor("y", "FP32")]), {}, "1.0", "1.1"),
        (
            ("ARGMAX", [tensor("x", "FP32", [1] * 5), tensor("y", "INT32", [1] * 4)], "Axis"),
            {"axis": 0},
            "0.60",
            "0.70",
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_a_graph_is_judged_by_its_own_version(op, attribute, invalid_in, valid_in):
    assert len(messages(gt.check(serialised(invalid_in, *op, **attribute)), "invalid")) == 1
    assert messages(gt.check(serialised(valid_in, *op, **attribute)), "invalid") == []


@pytest.mark.parametrize(
    ("op", "attribute", "words"),
    [
        ("PAD", {"padding": [0, 0], "pad_const_int": 300}, "pad_const holds 300, but must be int8"),
        ("TABLE", {"table": [0] * 255 + [128]}, "table holds 128, but must be int8"),
        ("RESCALE", {"multiplier": [2**15], "shift": [15]}, "multiplier holds 32768, but must be int16"),
        ("TILE", {"multiples": [-1]}, "times the multiples"),
    ],
)
def test_an_old_attribute_out_of_range_is_invalid(op, attribute, words):
    program = serialised("0.80", op, [tensor(name, "INT8", [1]) for name in "xy"], **attribute)
    (message,) = messages(gt.check(program), "invalid")
    assert words in message


def test_bf16_convolutions_gave_fp32_before_1_0():
    for result, count in (("FP32", 0), ("BF16", 1)):
        op, attribute = convolution("BF16", result, 2)
        assert len(messages(gt.check(serialised("0.80", *op, **attribute)), "invalid")) == count


@pytest.mark.parametrize(
    ("op", "words"),
    [
        (("add", [x(2, dtype=np.int32)] * 2, "2xi32"), "PRO-INT or PRO-FP, with no extension. It fits level 8K."),
        (("abs", [x(2, dtype=np.int32)], "2xi32"), "the profile PRO-INT, with no"),
        (("exp", [x(2, dtype=bf16)], "2xbf16"), "the profile PRO-FP, with EXT-BF16 (first at %out)"),
        (("argmax", [x(2, dtype=np.int16)], "i32", "axis = 0"), "EXT-INT16"),
        (("rescale", rescaled(np.int8), "2xi8", RESCALE.format("true", "DOUBLE_ROUND")), "EXT-DOUBLEROUND"),
        (("exp", [x(*[1] * 7)], "1x1x1x1x1x1x1xf32"), "needs level none: at %out the rank is 7, and 8K allows 6."),
        (("resize", [x(1, 1, 1, 1), (300, 1, 1, 1), (0, 0), (0, 0)], "1x1x1x1xf32", "mode = NEAREST"), "scale is 300"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_what_a_valid_graph_needs(op, words):
    (finding,) = checked(*op)
    assert (finding.kind, finding.severity) == ("profile", "note")
    assert words in finding.message


def test_a_shape_of_terabytes_is_refused_before_it_is_made():
    trace = run_op("tile", [x(1, 1), (10**7, 10**7)], "?x?xf32")
    assert "tensor_cells" in trace.findings[0].message
    assert "tensor_cells" in checked("tile", [x(1, 1), (10**7, 10**7)], "10000000x10000000xf32")[0].message


def test_a_valid_graph_that_is_too_large_is_not_invalid():
    sizes = [2**30, 2**20]
    program = serialised("0.80", "TILE", [tensor("x", "INT8", [1, 1]), tensor("y", "INT8", sizes)], multiples=sizes)
    assert {finding.kind for finding in gt.run(program, [[1]]).findings} == {"unsupported"}
