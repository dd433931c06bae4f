"""Values worked out by hand from the ops' definitions, mostly where torch has no such op or means something else."""

import math

import ml_dtypes
import numpy as np
import pytest

import graphviz_tools as gt
from graphviz_tools.core.types import Type
from tests.mil_ops.building import assert_gives, one_op, run

INF, NAN = np.inf, np.nan
ROW = [10.0, 20, 30, 40]
RAMP = np.array([[[[0.0, 1]]]])
SQUARE = np.arange(9.0).reshape(1, 1, 3, 3)


def u8(cells):
    return np.array(cells, np.uint8)


def line(*cells):
    """[1, 1, n], for convolutions and pools."""
    return np.array([[cells]], float)


def cases(*rows):
    return pytest.mark.parametrize(("kind", "operands", "expected"), rows, ids=[row[0] for row in rows])


@cases(
    ("log", {"x": [0.0], "epsilon": 1.0}, [0.0]),
    ("inverse", {"x": [0.0]}, [1e4]),
    ("rsqrt", {"x": [0.0]}, [1e6]),
    ("round", {"x": [0.5, 1.5, -2.5]}, [0.0, 2, -2]),
    ("floor_div", {"x": [7, -7], "y": 2}, [3, -4]),
    ("real_div", {"x": [7, -7], "y": 2}, [3, -3]),
    ("pow", {"x": [2, -1, 1], "y": -3}, [0, -1, 1]),
    ("cast", {"x": [1.9, -1.9], "dtype": "int32"}, [1, -1]),
    ("cast", {"x": [0.0, -0.5, NAN], "dtype": "bool"}, [False, True, True]),
    ("cast", {"x": [2049, 65519, 65520], "dtype": "fp16"}, np.float16([2048, 65504, INF])),
    ("select", {"cond": [True, False], "a": [1.0, NAN], "b": [INF, 2]}, [1.0, 2]),
    ("maximum", {"x": [NAN, 1], "y": [1, NAN]}, [NAN, NAN]),
    ("relu", {"x": [NAN, -INF, INF]}, [NAN, 0, INF]),
    ("thresholded_relu", {"x": [1.0, 2], "alpha": 2.0}, [0.0, 2]),
    ("sigmoid", {"x": [-1e3, 1e3]}, [0.0, 1]),
    ("softplus", {"x": [-1e3, 1e3]}, [0.0, 1e3]),
    ("gelu", {"x": [-1e30, 1e30, NAN]}, [0, 1e30, NAN]),
    ("softmax", {"x": [[1e3, 1e3], [0, -INF], [-INF, -INF]]}, [[0.5, 0.5], [1, 0], [NAN, NAN]]),
    ("reduce_log_sum_exp", {"x": [[1e3, 1e3], [-INF, -INF]], "axes": [1]}, [1e3 + math.log(2), -INF]),
    ("reduce_mean", {"x": [1, 2]}, 1),
    ("reduce_sum", {"x": [2**31 - 1, 1]}, -(2**31)),
    ("reduce_max", {"x": np.zeros((0, 2)), "axes": [0]}, [-INF, -INF]),
    ("reduce_argmax", {"x": [1.0, 3, 3], "output_dtype": "uint16"}, np.uint16(1)),
    ("cumsum", {"x": [1, INF, 2], "exclusive": True}, [0, 1, INF]),
    ("argsort", {"x": [1, 3, 1, 3]}, [1, 3, 0, 2]),
    ("topk", {"x": ROW, "k": 2, "return_indices": False}, [40.0, 30]),
    ("range_1d", {"start": 1.0, "end": 0.0, "step": -0.375}, [1, 0.625, 0.25]),
    ("range_1d", {"start": 0.0, "end": 0.3, "step": 0.1}, [0, 0.1, 0.2]),
    ("one_hot", {"indices": [1, -1, 2], "one_hot_vector_size": 2}, [[0, 1], [0, 0], [0, 0]]),
    ("non_zero", {"x": np.zeros((2, 3))}, np.zeros((0, 2), int)),
)
def test_arithmetic(kind, operands, expected):
    assert_gives(kind, operands, expected)


def test_an_op_computes_in_fp32_and_rounds_once():
    """Summed in fp16, each 1 would be lost."""
    assert_gives("reduce_sum", {"x": np.float16([2048, 1, 1])}, np.float16(2050), tolerance=0)


@cases(
    ("slice_by_index", {"x": ROW, "begin": [-1], "end": [0], "stride": [-2], "end_mask": [True]}, [40.0, 20]),
    ("slice_by_index", {"x": ROW, "begin": [-1], "end": [0], "squeeze_mask": [True]}, 40.0),
    ("slice_by_size", {"x": ROW, "begin": [-2], "size": [2]}, [30.0, 40]),
    ("concat", {"values": ([1, 2], [3, 4]), "axis": 0, "interleave": True}, [1, 3, 2, 4]),
    ("concat", {"values": (1, [2, 3]), "axis": 0}, [1, 2, 3]),
    ("pad", {"x": [[1.0, 2, 3]], "pad": [2, 1], "mode": "reflect"}, [[3.0, 2, 1, 2, 3, 2]]),
    ("pad", {"x": [[1.0]], "pad": [1, 0, 0, 1], "constant_val": 9.0}, [[9.0, 9], [1, 9]]),
    ("reshape", {"x": np.zeros((2, 50)), "shape": [1, 0, -1, 0]}, np.zeros((1, 1, 2, 50))),
    ("reshape", {"x": np.zeros((0, 6)), "shape": [0, 2, 3]}, np.zeros((0, 2, 3))),
    ("expand_dims", {"x": [1, 2], "axes": [-1, 0]}, [[[1], [2]]]),
    (
        "depth_to_space",
        {"x": np.arange(8).reshape(1, 8, 1, 1), "block_size": 2},
        [[[[0, 2], [4, 6]], [[1, 3], [5, 7]]]],
    ),
    ("scatter", {"data": [1.0, 1], "indices": [0, 0], "updates": [2.0, 3]}, [6.0, 1]),
    ("scatter_nd", {"data": ROW, "indices": np.zeros((0, 1), int), "updates": np.zeros(0), "mode": "update"}, ROW),
)
def test_movement(kind, operands, expected):
    assert_gives(kind, operands, expected)


def test_before_ios17_a_zero_in_a_shape_needs_equal_ranks():
    assert_gives("reshape", {"x": np.zeros((2, 6)), "shape": [0, -1]}, np.zeros((2, 6)), "ios16")
    with pytest.raises(gt.EvalError, match="Before ios17"):
        run("reshape", {"x": np.zeros((2, 6)), "shape": [0, 2, 3]}, opset="ios16")["out0"]


@cases(
    ("gather", {"x": ROW, "indices": [-1]}, [40.0]),
    ("gather_along_axis", {"x": ROW, "indices": [-4]}, [10.0]),
    ("gather_nd", {"x": ROW, "indices": [[-2]]}, [30.0]),
    ("scatter", {"data": ROW, "indices": [-1], "updates": [1.0]}, [10.0, 20, 30, 41]),
    ("scatter_along_axis", {"data": ROW, "indices": [-1], "updates": [1.0]}, [10.0, 20, 30, 41]),
    ("scatter_nd", {"data": ROW, "indices": [[-1]], "updates": [1.0]}, [10.0, 20, 30, 41]),
)
def test_a_negative_index_wraps_up_to_ios16_and_is_undefined_after(kind, operands, expected):
    assert_gives(kind, operands, expected, "ios16")
    (finding,) = run(kind, operands, opset="ios17").findings
    assert finding.kind == "unpredictable"
    assert "cannot be negative" in finding.message


@pytest.mark.parametrize(
    ("kind", "operands", "message"),
    [
        ("cast", {"x": [1, 40000], "dtype": "int16"}, "x[1] is 40000, which int16 cannot hold"),
        ("cast", {"x": [NAN], "dtype": "int32"}, "x[0] is NaN"),
        ("mod", {"x": [1, 1], "y": [1, 0]}, "y[1] is 0"),
        ("quantize", {"input": [1.0], "scale": NAN, "output_dtype": "int8"}, "no integer stands for"),
    ],
)
def test_what_a_device_may_do_otherwise_is_reported(kind, operands, message):
    (finding,) = run(kind, operands).findings
    assert finding.kind == "unpredictable"
    assert message in finding.message


@cases(
    ("conv", {"x": line(1, 2, 3), "weight": line(10, 1), "pad_type": "same"}, line(12, 23, 30)),
    ("conv", {"x": line(1, 2, 3), "weight": line(10, 1), "pad_type": "same_lower"}, line(1, 12, 23)),
    ("conv", {"x": line(1, 2, 3), "weight": line(10, 1), "pad": [5, 5]}, line(12, 23)),
    ("conv", {"x": np.zeros((0, 1, 3)), "weight": line(10, 1)}, np.zeros((0, 1, 2))),
    (
        "conv_transpose",
        {"x": line(1, 2), "weight": line(10, 1), "strides": [2], "output_shape": [1, 1, 5]},
        line(10, 1, 20, 2, 0),
    ),
    ("max_pool", {"x": line(-1, -2, -3), "kernel_sizes": [2], "pad_type": "same"}, line(-1, -2, -3)),
    ("avg_pool", {"x": line(2, 4, 6), "kernel_sizes": [2], "pad_type": "same"}, line(3, 5, 3)),
    ("avg_pool", {"x": line(2, 4, 6), "kernel_sizes": [2], "strides": [2], "ceil_mode": True}, line(3, 6)),
    ("l2_pool", {"x": line(3, 4), "kernel_sizes": [2]}, line(5)),
)
def test_windows(kind, operands, expected):
    assert_gives(kind, operands, expected)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("DEFAULT", [0, 0.4, 0.8, 1, 1]),
        ("STRICT_ALIGN_CORNERS", [0, 0.25, 0.5, 0.75, 1]),
        ("ALIGN_CORNERS", [0.5]),
        ("OFFSET_CORNERS", [0.1, 0.3, 0.5, 0.7, 0.9]),
        ("UNALIGN_CORNERS", [0, 0.1, 0.5, 0.9, 1]),
    ],
)
def test_sampling_modes(mode, expected):
    operands = {"x": RAMP, "target_size_width": len(expected), "sampling_mode": mode}
    assert_gives("resize_bilinear", operands, [[[expected]]])


BOX = {"x": SQUARE, "target_width": 2, "target_height": 2, "sampling_mode": "ALIGN_CORNERS"}


@cases(
    (
        "upsample_bilinear",
        {"x": RAMP, "scale_factor_width": 2, "align_corners": False, "half_pixel_centers": False},
        [[[[0, 0.5, 1, 1]]]],
    ),
    (
        "resize",
        {"x": [[1, 2]], "shape": [4], "resized_dims": 1, "interpolation_mode": "NEAREST_NEIGHBOR"},
        [[1, 1, 2, 2]],
    ),
    ("crop_resize", BOX | {"boxes": [[0.0, 1, 1, 2]]}, [[[[1.0, 2], [4, 5]]]]),
    (
        "crop_resize",
        BOX | {"boxes": [[0.0, 1, 1, 2]], "box_coordinate_mode": "CORNERS_WIDTH_FIRST"},
        [[[[3.0, 4], [6, 7]]]],
    ),
    (
        "crop_resize",
        BOX | {"boxes": [[1.0, 1, 2, 1]], "box_coordinate_mode": "CENTER_SIZE_HEIGHT_FIRST"},
        [[[[0.5, 1.5], [6.5, 7.5]]]],
    ),
    (
        "crop_resize",
        BOX | {"boxes": [[0.0, 0, 4, 5]], "spatial_scale": 0.5, "pad_value": -1.0},
        [[[[0.0, -1], [6, -1]]]],
    ),
)
def test_resizing(kind, operands, expected):
    assert_gives(kind, operands, expected)


def test_a_point_between_two_cells_is_mirrored_before_it_is_rounded():
    # Both -1.5 and 2.5 are images of 0.5, which rounds to the even cell.
    points = {"x": [[[[10.0, 20]]]], "coordinates": [[[[0.5, 0], [-1.5, 0], [2.5, 0]]]], "padding_value": 0.0}
    modes = {"sampling_mode": "nearest", "padding_mode": "symmetric", "coordinates_mode": "unnormalized"}
    assert_gives("resample", points | modes | {"align_corners": False}, [[[[10.0, 10, 10]]]])


@pytest.mark.parametrize(("opset", "kinds"), [("ios15", ["unpredictable"]), ("ios16", [])])
def test_a_box_may_leave_its_image_only_from_ios16(opset, kinds):
    operands = {"x": np.ones((1, 1, 2, 2)), "roi": np.reshape([3.0, 3, 4, 4], (1, 1, 4, 1, 1))}
    assert [finding.kind for finding in run("crop_resize", operands, opset=opset).findings] == kinds


def test_a_gru_resets_the_hidden_state_before_its_weights_and_bias():
    """The reset gate is 0.5 and the update gate 0.25: h = 0.75 * (1 + 3 * (0.5 * 2) + 4) + 0.25 * 2."""
    layer = {"weight_ih": [[0.5], [1], [0.25]], "weight_hh": [[0.0], [3], [0]], "bias": [0.0, 4, 0]}
    linear = {"activation": "linear", "recurrent_activation": "linear"}
    assert_gives("gru", {"x": line(1), "initial_h": [[2.0]]} | layer | linear, (line(6.5), [[6.5]]))


def test_an_lstm_peeps_at_the_old_cell_to_fill_it_and_at_the_clipped_one_to_show_it():
    """i = 1 + 2, f = 2 + 4, c = min(6 * 2 + 3 * 4, 10), o = 3 + 0.5 * 10."""
    layer = {"weight_ih": [[1.0], [2], [3], [4]], "weight_hh": np.zeros((4, 1)), "peephole": [1, 2, 0.5], "clip": 10.0}
    linear = dict.fromkeys(("activation", "cell_activation", "recurrent_activation"), "linear")
    state = {"initial_h": [[0.0]], "initial_c": [[2.0]]}
    assert_gives("lstm", {"x": line(1)} | state | layer | linear, (line(80), [[80.0]], [[10.0]]))


# The first two overlap by 0.6 of their union, and are of different classes.
BOXES = np.array([[[0.0, 0, 4, 4], [1, 0, 4, 4], [9, 9, 1, 1]]])
SCORES = np.array([[[0.8, 0], [0, 0.9], [0.1, 0]]])


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({}, [1, 2, -1]),
        ({"iou_threshold": 0.7}, [1, 0, 2]),
        ({"per_class_suppression": True}, [1, 0, 2]),
        ({"score_threshold": 0.2}, [1, -1, -1]),
        ({"score_threshold": 0.95}, [1, -1, -1]),
    ],
)
def test_suppression_in_the_layouts_of_ios15_and_ios17(settings, kept):
    is_kept, operands = np.array(kept) >= 0, {"iou_threshold": 0.5, "max_boxes": 3} | settings
    boxes, scores = (table[:, kept] * is_kept[:, None] for table in (BOXES, SCORES))
    old = {"boxes": BOXES, "scores": SCORES, "score_threshold": 0.0} | operands
    assert_gives("non_maximum_suppression", old, (boxes, scores, [kept], [is_kept.sum()]), "ios15")
    if "score_threshold" not in settings:
        new = {"boxes": BOXES.mT, "scores": SCORES.mT} | operands
        assert_gives("non_maximum_suppression", new, (boxes.mT, scores.mT, [kept]), "ios17")


def test_classify_gives_the_best_label_and_all_probabilities():
    types = [Type("string"), Type("dict", kind="object")]
    trace = run("classify", {"probabilities": [[0.25, 0.75]], "classes": ["cat", "dog"]}, types)
    assert (trace["out0"], trace["out1"]) == ("dog", {"cat": 0.25, "dog": 0.75})


MASK = u8([[1, 0], [1, 1]])


@cases(
    (
        "quantize",
        {"input": [-9.0, 1.25, 900], "scale": 0.5, "zero_point": u8(3), "output_dtype": "uint8"},
        u8([0, 5, 255]),
    ),
    ("dequantize", {"input": np.int8([-128]), "scale": 2.0, "zero_point": np.int8(127)}, [-510.0]),
    (
        "constexpr_blockwise_shift_scale",
        {
            "data": np.array([-8, 7, 1, 2], ml_dtypes.int4),
            "scale": [1.0, 10],
            "offset": np.array([7, 0], ml_dtypes.int4),
        },
        [-15.0, 0, 10, 20],
    ),
    # Entries of 2 bits and of 6, lowest bit first.
    ("constexpr_lut_to_dense", {"indices": u8([0b00_10_01_11, 1]), "lut": ROW, "shape": [5]}, [40.0, 20, 30, 10, 20]),
    ("constexpr_lut_to_dense", {"indices": u8([0b01_000011, 0b1000]), "lut": np.arange(64.0), "shape": [2]}, [3.0, 33]),
    (
        "constexpr_sparse_to_dense",
        {"nonzero_data": [7.0, 8], "mask": u8([0b1001]), "shape": [2, 2]},
        [[7.0, 0], [0, 8]],
    ),
)
def test_compressed_weights(kind, operands, expected):
    assert_gives(kind, operands, expected)


@cases(
    (
        "constexpr_lut_to_sparse",
        {"indices_mask": MASK, "indices_nonzero_data": u8([1, 0, 1]), "lut": np.reshape(ROW, (2, 1, 2, 1))},
        (MASK, [20, 30, 40]),
    ),
    (
        "constexpr_lut_to_sparse",
        {"indices_mask": MASK, "indices_nonzero_data": u8([1, 0, 1]), "lut": [[[ROW[:2], ROW[2:]]]], "vector_axis": 0},
        ([[1, 0], [1, 0], [1, 1], [1, 1]], [30, 40, 10, 30, 20, 40]),
    ),
    (
        "constexpr_sparse_blockwise_shift_scale",
        {"data_mask": MASK, "nonzero_data": u8([1, 2, 3]), "scale": [[1.0, 10]], "offset": u8([[2, 1]])},
        (MASK, [-1, 0, 20]),
    ),
)
def test_compressed_weights_that_stay_sparse(kind, operands, expected):
    trace = run(kind, operands, [Type("uint1", None), Type("fp32", None)])
    assert [trace[name].tolist() for name in ("out0", "out1")] == [np.asarray(each).tolist() for each in expected]


@pytest.mark.parametrize(
    ("kind", "operands", "mean", "deviation"),
    [
        ("random_uniform", {"shape": [9999], "low": 2.0, "high": 5.0}, 3.5, 3 / math.sqrt(12)),
        ("random_normal", {"shape": [9999], "mean": -1.0, "stddev": 0.5}, -1, 0.5),
        ("random_bernoulli", {"shape": [9999], "prob": 0.2}, 0.2, 0.4),
        ("random_categorical", {"x": [0.2, 0, 0.8], "mode": "probs", "size": 9999}, 1.6, 0.8),
        ("random_categorical", {"x": [0, -INF, math.log(4)], "size": 9999}, 1.6, 0.8),
    ],
)
def test_random_numbers_follow_their_distribution_and_their_seeds(kind, operands, mean, deviation):
    def draw(own_seed, **settings):
        return gt.run(*one_op(kind, operands | {"seed": own_seed}, [Type("fp32", (9999,))]), **settings)["out0"]

    assert (draw(1).mean(), draw(1).std()) == pytest.approx((mean, deviation), abs=0.03)
    assert (draw(1) == draw(1)).all()
    assert (draw(1) != draw(2)).any()
    assert (draw(1) != draw(1, seed=5)).any()
