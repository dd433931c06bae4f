"""Convolutions and pooling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.families import Terms
from ....core.sites import Call
from ....core.types import Array
from ....kernels.convolution import Convolution, convolve, convolve_transposed
from ....kernels.pooling import Pooling, cell_counts, pool
from ....kernels.windows import Window
from .operands import Number, Spatial, Vector, Word
from .table import along, at_least, ints, one_of, op, showing, whole

_PAD_TYPES = ("valid", "custom", "same", "same_lower")
_FILTERING: dict[str, Any] = {"template": showing("x", "weight", "bias"), "factors": ("x", "weight"), "bias": "bias"}


def _per_axis(call: Call, param: str, default: list[int]) -> list[int]:
    values = ints(call.args[param]) if param in call.args else default
    if len(values) != len(default):
        raise EvalError(f"{param} is {values}, but an input of rank {call['x'].ndim} needs {len(default)} numbers.")
    return values


def _unpadded(call: Call, kernel: Sequence[int]) -> Window:
    ones = [1] * (call["x"].ndim - 2)
    if len(kernel) != len(ones) or not ones:
        raise EvalError(f"A kernel of {list(kernel)} does not fit x, which has shape {list(call['x'].shape)}.")
    return Window(kernel, _per_axis(call, "strides", ones), _per_axis(call, "dilations", ones), ())


def _padding(call: Call, same_totals: Sequence[int]) -> list[tuple[int, int]]:
    """`same_totals` is how many cells each axis needs in all for the two kinds of same padding."""
    match one_of(call["pad_type"], _PAD_TYPES, "pad_type"):
        case "valid":
            return [(0, 0)] * len(same_totals)
        case "custom":
            pad = _per_axis(call, "pad", [0, 0] * len(same_totals))
            return list(zip(pad[::2], pad[1::2], strict=True))
        case "same":
            return [(total // 2, total - total // 2) for total in same_totals]
    return [(total - total // 2, total // 2) for total in same_totals]


def _window(call: Call, kernel: Sequence[int]) -> Window:
    window = _unpadded(call, kernel)
    axes = zip(call["x"].shape[2:], window.spans, window.strides, strict=True)
    totals = [max(0, -size % max(stride, 1) + span - stride) for size, span, stride in axes]
    return window._replace(padding=_padding(call, totals))


def _conv_window(call: Call) -> Window:
    return _window(call, call["weight"].shape[2:])


def _biased(result: Array, bias: Array | None) -> Array:
    if bias is not None:
        result += along(bias, result, 1, "bias")
    return result


@op("conv", Convolution(**_FILTERING, window=_conv_window))
def conv(
    call: Call,
    x: Spatial,
    weight: Spatial,
    bias: Vector | None = None,
    strides: Vector | None = None,
    pad_type: Word = "valid",
    pad: Vector | None = None,
    dilations: Vector | None = None,
    groups: Number = 1,
) -> Array:
    window = _conv_window(call)
    if x.shape[1] != weight.shape[1] * whole(groups):
        raise EvalError(f"x has {x.shape[1]} channels, but weight reads {weight.shape[1]} in each of {groups} groups.")
    return _biased(convolve(x, weight, window), bias)


def _real_weight(call: Call) -> Array:
    scale, shift = (along(call[param], call["weight"], 0, param) for param in ("quant_scale", "quant_bias"))
    return np.asarray(call["weight"] * scale + shift)


@dataclass(frozen=True)
class QuantisedConvolution(Convolution):
    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        return super().terms(replace(call, args=call.args | {"weight": _real_weight(call)}), index)


@op("conv_quantized", QuantisedConvolution(**_FILTERING, window=_conv_window))
def conv_quantized(
    call: Call,
    x: Spatial,
    weight: Spatial,
    quantization_type: Word,
    quant_scale: Array,
    quant_bias: Array,
    bias: Vector | None = None,
    strides: Vector | None = None,
    pad_type: Word = "valid",
    pad: Vector | None = None,
    dilations: Vector | None = None,
    groups: Number = 1,
) -> Array:
    if one_of(quantization_type, ("linear", "lut"), "quantization_type") == "lut":
        raise EvalError("conv_quantized has no operand for a table, so its type lut has no meaning.", "unsupported")
    return conv(call, x, _real_weight(call), bias, groups=groups)


def _transposed_geometry(call: Call) -> tuple[Window, list[int]]:
    """The window, whose padding crops the result, and the result's spatial sizes."""
    window, given = _unpadded(call, call["weight"].shape[2:]), call["x"].shape[2:]
    if min(*window.strides, *window.dilations) < 1:
        raise EvalError("Strides and dilations must be at least 1.")
    full = (np.array(given) - 1) * window.strides + window.spans
    asked = None if call["output_shape"] is None else np.array(ints(call["output_shape"])[-len(given) :])
    same = np.array(given) * window.strides if asked is None else asked
    before, after = np.array(_padding(call, np.maximum(full - same, 0).tolist())).T
    sizes = same if asked is not None or str(call["pad_type"]).lower().startswith("same") else full - before - after
    padding = list(zip(before.tolist(), (full - before - sizes).tolist(), strict=True))
    return window._replace(padding=padding), sizes.tolist()


def _transposed_filters(call: Call, weight: Array) -> Array:
    """From [in, out of its group, *kernel] to [out, in of its group, *kernel]."""
    groups = at_least(1, call["groups"], "groups")
    if len(weight) % groups:
        raise EvalError(f"weight has filters for {len(weight)} channels, which do not split into {groups} groups.")
    by_group = weight.reshape(groups, len(weight) // groups, *weight.shape[1:]).swapaxes(1, 2)
    return by_group.reshape(-1, *by_group.shape[2:])


_TRANSPOSED = Convolution(
    **_FILTERING,
    window=lambda call: _transposed_geometry(call)[0],
    filters=_transposed_filters,
    transposed=True,
)


@op("conv_transpose", _TRANSPOSED)
def conv_transpose(
    call: Call,
    x: Spatial,
    weight: Spatial,
    bias: Vector | None = None,
    pad: Vector | None = None,
    output_shape: Vector | None = None,
    pad_type: Word = "valid",
    strides: Vector | None = None,
    dilations: Vector | None = None,
    groups: Number = 1,
) -> Array:
    window, sizes = _transposed_geometry(call)
    if x.shape[1] != len(weight):
        raise EvalError(f"x has {x.shape[1]} channels, but weight has filters for {len(weight)}.")
    return _biased(convolve_transposed(x, _transposed_filters(call, weight), window, sizes), bias)


def _pool_window(call: Call) -> Window:
    """With `ceil_mode` the padding grows at the end, to hold a last window that hangs over."""
    window = _window(call, ints(call["kernel_sizes"]))
    if not call["ceil_mode"]:
        return window
    padding = []
    for size, span, stride, (before, after) in zip(
        call["x"].shape[2:], window.kernel, window.strides, window.padding, strict=True
    ):
        overhang = (span - size - before - after) % max(stride, 1)
        last_start, margin = size + before + after + overhang - span, (before + after) / 2
        # coremltools drops a last window that starts in the padding, and takes that to be even on both sides.
        is_dropped = margin > 0 and last_start >= size + margin
        padding.append((before, after + overhang - stride * is_dropped))
    return window._replace(padding=padding)


def _divisors(call: Call) -> Array:
    """How many cells each window averages over. What hangs over never counts."""
    window, sizes = _pool_window(call), call["x"].shape[2:]
    if call["exclude_padding_from_average"]:
        return cell_counts(window, sizes)
    declared = _window(call, window.kernel)
    overhang = [(0, grown[1] - given[1]) for grown, given in zip(window.padding, declared.padding, strict=True)]
    return cell_counts(window._replace(padding=overhang), declared.padded_sizes(sizes))


_POOL_FORMULA = showing("x", "kernel_sizes")


@op("max_pool", Pooling(_POOL_FORMULA, window=_pool_window))
def max_pool(
    call: Call,
    x: Spatial,
    kernel_sizes: Vector,
    strides: Vector | None = None,
    pad_type: Word = "valid",
    pad: Vector | None = None,
    ceil_mode: Number = False,
) -> Array:
    return pool(x, _pool_window(call), np.maximum, -np.inf)


@op(
    "avg_pool",
    Pooling(
        _POOL_FORMULA, window=_pool_window, contribution=lambda call, cells, at: cells / _divisors(call)[0, 0, *at]
    ),
)
def avg_pool(
    call: Call,
    x: Spatial,
    kernel_sizes: Vector,
    strides: Vector | None = None,
    pad_type: Word = "valid",
    pad: Vector | None = None,
    ceil_mode: Number = False,
    exclude_padding_from_average: Number = False,
) -> Array:
    return np.asarray(pool(x, _pool_window(call), np.add, 0) / _divisors(call).astype(x.dtype))


@op("l2_pool", Pooling(_POOL_FORMULA, window=_pool_window, contribution=lambda call, cells, at: cells * cells))
def l2_pool(
    call: Call,
    x: Spatial,
    kernel_sizes: Vector,
    strides: Vector | None = None,
    pad_type: Word = "valid",
    pad: Vector | None = None,
    ceil_mode: Number = False,
) -> Array:
    return np.sqrt(pool(x * x, _pool_window(call), np.add, 0))
