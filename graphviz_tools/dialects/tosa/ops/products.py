"""Convolutions and matrix products. Integers are multiplied by BLAS, in floats that hold every partial sum exactly."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr, apply
from ....core.families import Contraction
from ....core.limits import limits
from ....core.sites import Call, Site
from ....core.types import Array
from ....kernels.convolution import Convolution, convolve_transposed
from ....kernels.windows import Window
from .arithmetic import centred, exact_float, exact_product, fitted, ints, is_integer, magnitude, peak, wide
from .facts import Facts
from .formulas import centred_expr, is_zero, showing
from .rules import Rule, at_least, zero_point
from .signatures import FP8, Row, pairs, rows
from .table import op
from .windows import AXES, over_channels, paired, window_count, window_of

# The most cells that are unfolded for one matrix product.
_UNFOLDED_CELLS = 2**20

_INTEGER_ROWS = ("int8 int8 int32", "int8 int4 int32", "int16 int8 int48")
_ROWS_BEFORE_1_0 = rows(
    "in weight out", *_INTEGER_ROWS, "fp16 fp16 fp16", "fp16 fp16 fp32", "bf16 bf16 fp32", "fp32 fp32 fp32"
)
_ROWS = rows(
    "in weight out acc",
    *(f"{row} {row.split()[-1]}" for row in _INTEGER_ROWS),
    *(f"{fp8} {fp8} fp16 fp16" for fp8 in FP8),
    *("fp16 fp16 fp16 fp16", "fp16 fp16 fp16 fp32", "bf16 bf16 bf16 fp32", "fp32 fp32 fp32 fp32"),
)
_DRAFT_ROWS = rows("in weight out acc", *(f"{fp8} {fp8} fp32 fp32" for fp8 in FP8))
_BIAS_AND_ZERO_POINTS = "bias: out[BC], const input_zp: in[1], const weight_zp: weight[1]"


def _convolution_types(facts: Facts) -> Sequence[Row]:
    if facts.version < "1.0" and "acc_type" not in facts.op.args:
        return _ROWS_BEFORE_1_0
    return _ROWS + _DRAFT_ROWS if facts.version >= "1.1" else _ROWS


def _has_accumulator(facts: Facts) -> Iterator[str]:
    if facts.version >= "1.0" and "acc_type" not in facts.op.args:
        yield f"{facts.op.type} needs acc_type from TOSA 1.0 on, which the file does not give."


def _bias_length(facts: Facts) -> Iterator[str]:
    (length,), channels = facts.shape("bias"), facts.shape("output")[-1]
    may_be_one = facts.version >= "0.80"
    if None not in (length, channels) and length != channels and not (may_be_one and length == 1):
        yield f"bias has {length} values, but must have {channels}, one for each output channel{', or 1' * may_be_one}."


def _depthwise_channels(facts: Facts) -> Iterator[str]:
    (*_, channels, multiplier), found = facts.shape("weight"), facts.shape("output")[-1]
    if channels is not None and multiplier is not None and found not in (None, channels * multiplier):
        yield f"The output has {found} channels, but must have C × M = {channels} × {multiplier}."


def _transposed_sizes(facts: Facts) -> Iterator[str]:
    sizes = zip(*(facts.shape(name)[1:3] for name in ("input", "weight", "output")), strict=True)
    for axis, (size, taps, found), stride, pad in zip(
        AXES[1:], sizes, facts.ints("stride"), paired(facts.ints("out_pad")), strict=True
    ):
        if taps is not None and min(pad) <= -taps:
            yield f"In {axis}, out_pad is {list(pad)}, but each must be above minus the kernel's size, -{taps}."
        if size is not None and taps is not None and found not in (None, (size - 1) * stride + sum(pad) + taps):
            yield (
                f"The output's {axis} is {found}, but must be (input {size} - 1) × stride {stride} "
                f"+ out_pad {sum(pad)} + kernel {taps} = {(size - 1) * stride + sum(pad) + taps}."
            )


_SHARED_RULES = (zero_point("input_zp", "input"), zero_point("weight_zp", "weight"), _bias_length)


def _sliding_rules(kernel: slice) -> tuple[Rule, ...]:
    def count(facts: Facts) -> Iterator[str]:
        return window_count(facts, facts.shape("weight")[kernel])

    return at_least("pad", 0), at_least("stride", 1), at_least("dilation", 1), count


def _product(a: Array, a_zp: Array, b: Array, b_zp: Array, unfold: Callable[[Array], Iterator[Array]]) -> Array:
    """The product with `b` of each matrix that `unfold` makes of the centred `a`, one below the other."""
    if is_integer(a) and is_integer(b):
        largest = peak(a, a_zp) * peak(b, b_zp)
        parts = [exact_product(matrix, b, b_zp, largest) for matrix in unfold(centred(a, a_zp, exact_float(largest)))]
    else:
        right = centred(b, b_zp, np.float32)
        parts = [matrix @ right for matrix in unfold(centred(a, a_zp, np.float32))]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _matrix_product(a: Array, a_zp: Array, b: Array, b_zp: Array) -> Array:
    limits.check_shape([*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]])
    return _product(a, a_zp, b, b_zp, lambda left: iter([left]))


def _with_bias(call: Call, total: Array, bias: Array) -> Array:
    if not is_integer(total) or magnitude(total) + magnitude(bias) < 2**31:
        total += bias
        return total
    total = fitted(call, wide(total), "the accumulator") + bias
    return total if call.reports else fitted(call, total, "the accumulator plus the bias")


def _unfolded(x: Array, window: Window) -> Iterator[Array]:
    """Matrices with a row for each window of a channels-last `x`, a few rows of the result at a time."""
    rank = x.ndim - 1
    under = over_channels(window, x.shape[-1]).view(x[:, None])[:, 0, ..., 0]
    under = np.moveaxis(under, range(1, 1 + rank), range(-rank, 0))
    depth = math.prod(under.shape[-rank:])
    lines = max(1, _UNFOLDED_CELLS // math.prod(under.shape[2:]))
    images = max(1, lines // under.shape[1])
    for image in range(0, len(x), images):
        for top in range(0, under.shape[1], lines):
            yield under[image : image + images, top : top + lines].reshape(-1, depth)


def _pointwise_expansion(site: Site) -> Expr:
    """From 1.0 a dense layer is written as a convolution with a kernel of one cell."""
    kernel = (site.type("weight").shape or ())[1:-1]
    is_pointwise = site.op.kind in ("CONV2D", "CONV3D") and set(kernel) == {1}
    if not is_pointwise or set(ints(site.constant("stride"))) != {1} or not is_zero(site, "pad"):
        return site.formula()
    matrix = apply("slice", centred_expr(site, "weight", "weight_zp"), index=(slice(None), *[0] * len(kernel)))
    return apply("linear", centred_expr(site, "input", "input_zp"), matrix, site.expr("bias"))


def _convolution(
    window: Callable[[Call], Window], filters: Callable[[Array], Array], transposed: bool = False
) -> Convolution:
    return Convolution(
        showing("input", "weight", "bias"),
        expansion=_pointwise_expansion,
        factors=("input", "weight"),
        bias="bias",
        zero_points=("input_zp", "weight_zp"),
        window=window,
        filters=lambda call, weight: filters(weight),
        channels_last=True,
        transposed=transposed,
    )


def _window(call: Call) -> Window:
    return window_of(call, call["weight"].shape[1:-1])


def _channels_first(x: Array) -> Array:
    return np.moveaxis(x, -1, 1)


def _define_convolution(kind: str, letters: str) -> None:
    def axes(prefix: str) -> str:
        return ",".join(prefix + letter for letter in letters)

    rank = len(letters)

    @op(
        kind,
        f"input: in[N,{axes('I')},IC], weight: weight[OC,{axes('K')},IC], {_BIAS_AND_ZERO_POINTS}"
        f" -> output: out[N,{axes('O')},OC]; pad[{2 * rank}] stride[{rank}] dilation[{rank}] acc_type: acc",
        _convolution_types,
        _convolution(_window, _channels_first),
        *_SHARED_RULES,
        *_sliding_rules(slice(1, -1)),
        _has_accumulator,
    )
    def evaluate(
        call: Call,
        input: Array,
        weight: Array,
        bias: Array,
        input_zp: Array,
        weight_zp: Array,
        pad: Array,
        stride: Array,
        dilation: Array,
        acc_type: Any = None,
    ) -> Array:
        window = _window(call)
        shape = (len(input), *window.counts(input.shape[1:-1]), len(weight))
        limits.check_shape(shape)
        total = _product(input, input_zp, weight.reshape(len(weight), -1).T, weight_zp, lambda x: _unfolded(x, window))
        return _with_bias(call, total.reshape(shape), bias)


_define_convolution("CONV2D", "HW")
_define_convolution("CONV3D", "DHW")


def _depthwise_window(call: Call) -> Window:
    return window_of(call, call["weight"].shape[:2])


@op(
    "DEPTHWISE_CONV2D",
    f"input: in[N,IH,IW,C], weight: weight[KH,KW,C,M], {_BIAS_AND_ZERO_POINTS}"
    " -> output: out[N,OH,OW,OC]; pad[4] stride[2] dilation[2] acc_type: acc",
    _convolution_types,
    _convolution(_depthwise_window, lambda weight: np.moveaxis(weight.reshape(*weight.shape[:2], -1), -1, 0)[:, None]),
    *_SHARED_RULES,
    *_sliding_rules(slice(2)),
    _depthwise_channels,
    _has_accumulator,
)
def depthwise_conv2d(
    call: Call,
    input: Array,
    weight: Array,
    bias: Array,
    input_zp: Array,
    weight_zp: Array,
    pad: Array,
    stride: Array,
    dilation: Array,
    acc_type: Any = None,
) -> Array:
    if input.shape[3:] != weight.shape[2:3]:
        raise EvalError(f"An input of shape {list(input.shape)} does not fit weights of shape {list(weight.shape)}.")
    window, dtype = _depthwise_window(call), np.float32
    limits.check_shape([len(input), *window.counts(input.shape[1:3]), *weight.shape[2:]])
    if is_integer(input):
        largest = peak(input, input_zp) * peak(weight, weight_zp) * math.prod(window.kernel)
        dtype = np.float32 if largest <= 2**24 else np.float64  # type: ignore[assignment]
    under = over_channels(window, 1).view(centred(input, input_zp, dtype)[:, None])[:, 0, :, :, 0]
    total = np.einsum("nyxhwc,yxcm->nhwcm", under, centred(weight, weight_zp, dtype))
    total = total.reshape(*total.shape[:3], -1)
    return _with_bias(call, total.astype(np.int64) if is_integer(input) else total, bias)


def _transposed_window(call: Call) -> Window:
    cropped = paired([-each for each in ints(call["out_pad"])])
    return Window(call["weight"].shape[1:3], ints(call["stride"]), [1, 1], cropped)


@op(
    "TRANSPOSE_CONV2D",
    f"input: in[N,IH,IW,IC], weight: weight[OC,KH,KW,IC], {_BIAS_AND_ZERO_POINTS}"
    " -> output: out[N,OH,OW,OC]; out_pad[4] stride[2] acc_type: acc",
    _convolution_types,
    _convolution(_transposed_window, _channels_first, transposed=True),
    *_SHARED_RULES,
    at_least("stride", 1),
    _transposed_sizes,
    _has_accumulator,
)
def transpose_conv2d(
    call: Call,
    input: Array,
    weight: Array,
    bias: Array,
    input_zp: Array,
    weight_zp: Array,
    out_pad: Array,
    stride: Array,
    acc_type: Any = None,
) -> Array:
    window, dtype = _transposed_window(call), np.float64 if is_integer(input) else np.float32
    sizes = [
        (size - 1) * step + taps - sum(cropped)
        for size, taps, step, cropped in zip(input.shape[1:3], *window[:2], window.padding, strict=True)
    ]
    x, filters = _channels_first(centred(input, input_zp, dtype)), _channels_first(centred(weight, weight_zp, dtype))
    total = np.moveaxis(convolve_transposed(x, filters, window, sizes), 1, -1)
    return _with_bias(call, total.astype(np.int64 if is_integer(input) else dtype, order="C"), bias)


def _linear_formula(site: Site) -> Expr:
    factors = (centred_expr(site, name, f"{name}_zp") for name in ("input", "weight"))
    return apply("linear", *factors, site.expr("bias"))


@op(
    "FULLY_CONNECTED",
    f"input: in[N,IC], weight: weight[OC,IC], {_BIAS_AND_ZERO_POINTS} -> output: out[N,OC]",
    _ROWS_BEFORE_1_0,
    Contraction(_linear_formula, "ik,jk->ij", ("input", "weight"), "bias", ("input_zp", "weight_zp")),
    *_SHARED_RULES,
    versions=("0.60", "0.90"),
)
def fully_connected(call: Call, input: Array, weight: Array, bias: Array, input_zp: Array, weight_zp: Array) -> Array:
    return _with_bias(call, _matrix_product(input, input_zp, weight.T, weight_zp), bias)


def _matmul_types(facts: Facts) -> Sequence[Row]:
    table = (
        *rows("in out", "int8 int32", "int16 int48"),
        *pairs((*FP8, "fp16"), "fp16"),
        *pairs(("fp16", "bf16", "fp32"), "fp32"),
    )
    mixed = rows("in other out", *(f"{a} {b} {out}" for a in FP8 for b in FP8 for out in ("fp16", "fp32")))
    return [*({"in": row["in"], "other": row["in"], **row} for row in table), *mixed * (facts.version >= "1.1")]


def _matmul_batches(facts: Facts) -> Iterator[str]:
    a, b, output = (facts.shape(name)[0] for name in ("a", "b", "output"))
    broadcasts = facts.version >= "1.1"
    given = {a, b} - {1} or {1} if broadcasts else {a, b}
    if len({*given, output} - {None}) > 1:
        rule = "equal, or 1 in a or b" if broadcasts else "equal"
        yield f"The batch sizes of a, b and the output are {a}, {b} and {output}, but they must be {rule}."


def _matmul_formula(site: Site) -> Expr:
    return apply("matmul", centred_expr(site, "a", "a_zp"), centred_expr(site, "b", "b_zp"))


@op(
    "MATMUL",
    "a: in[NA,H,C], b: other[NB,C,W], const a_zp: in[1], const b_zp: other[1] -> output: out[N,H,W]",
    _matmul_types,
    Contraction(_matmul_formula, "...ik,...kj->...ij", ("a", "b"), zero_points=("a_zp", "b_zp")),
    _matmul_batches,
    zero_point("a_zp", "a"),
    zero_point("b_zp", "b"),
)
def matmul(call: Call, a: Array, b: Array, a_zp: Array, b_zp: Array) -> Array:
    return fitted(call, _matrix_product(a, a_zp, b, b_zp), "the accumulator")
