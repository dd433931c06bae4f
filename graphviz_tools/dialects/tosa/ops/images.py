"""Pools, RESIZE and the Fourier transforms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.expr import Expr
from ....core.families import Family, Masks
from ....core.limits import limits
from ....core.sites import Call, Site
from ....core.types import Array
from ....kernels.pooling import Pooling, cell_counts, pool
from ....kernels.resizing import Grid, Resizing
from ....kernels.windows import Window
from .arithmetic import centred, clipped, fitted, ignores_nan, ints, is_clipped, is_integer, scaled, whole, wide
from .facts import Facts, NotKnownError
from .formulas import named, showing
from .rules import at_least, divides_exactly, zero_point
from .signatures import FLOATS, FP8, Row, rows, same
from .table import op
from .windows import AXES, over_channels, paired, window_count, window_of

_LARGEST_IMAGE = 16383
_LARGEST_NUMERATOR = 2048


def _pad_below_kernel(facts: Facts) -> Iterator[str]:
    for axis, taps, pad in zip(AXES[1:], facts.ints("kernel"), paired(facts.ints("pad")), strict=True):
        if max(pad) >= taps > 0:
            yield f"In {axis}, pad is {list(pad)}, but each must be below the kernel's size, {taps}."


_POOL_RULES = (
    at_least("kernel", 1),
    at_least("stride", 1),
    at_least("pad", 0),
    _pad_below_kernel,
    lambda facts: window_count(facts, facts.ints("kernel")),
)
_POOL_RESULT = "output: T[N,OH,OW,C]; kernel[2] stride[2] pad[4]"


def _window(call: Call) -> Window:
    return window_of(call, ints(call["kernel"]))


def _pooled(call: Call, x: Array, combine: np.ufunc, fill: Any) -> Array:
    window = _window(call)
    limits.check_shape([len(x), *window.counts(x.shape[1:3]), x.shape[3]])
    return pool(x[:, None], over_channels(window, 1), combine, fill)[:, 0]


@op(
    "MAX_POOL2D",
    f"input: T[N,IH,IW,C] -> {_POOL_RESULT}",
    same("int8", "int16", *FP8, *FLOATS),
    Pooling(showing("input"), window=_window, data="input", channels_last=True),
    *_POOL_RULES,
    int16_is_extension=True,
)
def max_pool2d(
    call: Call, input: Array, kernel: Array, stride: Array, pad: Array, nan_mode: Any = "PROPAGATE"
) -> Array:
    if is_integer(input):
        return _pooled(call, input, np.maximum, np.iinfo(input.dtype).min)
    return _pooled(call, input, np.fmax, np.nan) if ignores_nan(nan_mode) else _pooled(call, input, np.maximum, -np.inf)


def _average(call: Call) -> Array:
    """The average before it is clipped. Integers are divided by a multiplier and a shift, as in RESCALE."""
    x = call["input"]
    total = _pooled(call, centred(x, call["input_zp"], np.int64 if is_integer(x) else x.dtype), np.add, 0)
    counts = cell_counts(_window(call), x.shape[1:3])[0, 0, :, :, None]
    if not is_integer(x):
        return np.asarray(total / counts.astype(x.dtype))
    fitted(call, total, "the accumulator", "int32")
    bits = np.frexp(counts - 1)[1].astype(np.int64)
    return scaled(total, ((2**30 + 1) << bits) // counts, 30 + bits) + whole(call["output_zp"])


@op(
    "AVG_POOL2D",
    f"input: T[N,IH,IW,C], const input_zp: T[1], const output_zp: T[1] -> {_POOL_RESULT} acc_type: acc",
    rows(
        "T acc",
        *("int8 int32", "int16 int32", "fp8e4m3 fp16", "fp8e5m2 fp16"),
        *("fp16 fp16", "fp16 fp32", "bf16 fp32", "fp32 fp32"),
    ),
    Pooling(
        showing("input"),
        window=_window,
        data="input",
        channels_last=True,
        contribution=lambda call, cells, place: (cells - call["input_zp"].item()) / len(cells),
    ),
    *_POOL_RULES,
    zero_point("input_zp", "input"),
    zero_point("output_zp", "input"),
    int16_is_extension=True,
    saturation=lambda call: is_clipped(_average(call), call.result.element),
)
def avg_pool2d(
    call: Call,
    input: Array,
    input_zp: Array,
    output_zp: Array,
    kernel: Array,
    stride: Array,
    pad: Array,
    acc_type: Any = None,
) -> Array:
    return clipped(_average(call), call.type("input").element) if is_integer(input) else _average(call)


def _resize_types(facts: Facts) -> Sequence[Row]:
    integers = ("int8 int32", "int16 int48") if facts.number("mode") == "BILINEAR" else ("int8 int8", "int16 int16")
    floats = (*FP8, *FLOATS) if facts.version >= "1.1" else FLOATS
    return rows("in out", *integers, *(f"{element} {element}" for element in floats))


def _image_size(facts: Facts) -> Iterator[str]:
    for name in ("input", "output"):
        if max(size or 0 for size in facts.shape(name)[1:3]) > _LARGEST_IMAGE:
            height, width = facts.shape(name)[1:3]
            yield f"The {name} is {height} × {width}, but neither may be above {_LARGEST_IMAGE}."


def _resize_axes(facts: Facts) -> Iterator[tuple[str, tuple[int, int], int, int]]:
    if min(scale := facts.ints("scale")) < 1:
        raise NotKnownError
    return zip(AXES[1:], paired(scale), facts.ints("offset"), facts.ints("border"), strict=True)


def _resize_ranges(facts: Facts) -> Iterator[str]:
    for axis, (up, down), offset, border in _resize_axes(facts):
        if up > _LARGEST_NUMERATOR:
            yield f"In {axis}, the scale is {up}/{down}, but its numerator must be at most {_LARGEST_NUMERATOR}."
        if down >= 16 * up:
            yield f"In {axis}, the scale is {up}/{down}, but must be more than 1/16."
        for name, value, low, high in (("offset", offset, -up, 16 * up - 1), ("border", border, -16 * up, up - 1)):
            if not low <= value <= high:
                yield f"In {axis}, {name} is {value}, but with a numerator of {up} it must be from {low} to {high}."


def _resized_sizes(facts: Facts) -> Iterator[str]:
    sizes = zip(facts.shape("input")[1:3], facts.shape("output")[1:3], strict=True)
    for (axis, (up, down), offset, border), (size, found) in zip(_resize_axes(facts), sizes, strict=True):
        if size is not None:
            span = (size - 1) * up - offset + border
            formula = f"((input {size} - 1) × {up} - offset {offset} + border {border}) / {down}"
            yield from divides_exactly(f"In {axis}, {formula}", span, down)
            if found not in (None, span // down + 1):
                yield f"The output's {axis} is {found}, but must be {formula} + 1 = {span // down + 1}."


def _positions(call: Call) -> dict[int, tuple[Array, int]]:
    """For axes 1 and 2, where each result cell lies in the input, as numerators and their denominator."""
    shape, scale = call["input"].shape, ints(call["scale"])
    if min(scale) < 1:
        raise EvalError(f"scale is {scale}, but each value must be at least 1.")
    settings = list(zip((1, 2), paired(scale), ints(call["offset"]), ints(call["border"]), strict=True))
    counts = [((shape[axis] - 1) * up - offset + border) // down + 1 for axis, (up, down), offset, border in settings]
    limits.check_shape([shape[0], *map(max, counts, shape[1:3]), shape[3]])
    return {
        axis: (np.arange(count) * down + offset, up)
        for (axis, (up, down), offset, _), count in zip(settings, counts, strict=True)
    }


def _grid(call: Call) -> Grid:
    is_nearest = call["mode"] == "NEAREST"
    return {axis: (2 * at + up) // (2 * up) if is_nearest else at / up for axis, (at, up) in _positions(call).items()}


@op(
    "RESIZE",
    "input: in[N,IH,IW,C], const scale: shape[4], const offset: shape[2], const border: shape[2]"
    " -> output: out[N,OH,OW,C]",
    _resize_types,
    Resizing(lambda site: named(site, "input", mode=str(site.constant("mode"))), grid=_grid, data="input"),
    _image_size,
    at_least("scale", 1),
    _resize_ranges,
    _resized_sizes,
    int16_is_extension=True,
)
def resize(call: Call, input: Array, scale: Array, offset: Array, border: Array, mode: Array) -> Array:
    x = input
    if mode == "NEAREST":
        for axis, cells in _grid(call).items():
            x = x.take(cells, axis, mode="clip")
        return x
    for axis, (at, up) in _positions(call).items():
        cells, remainder = np.divmod(at, up)
        # An integer result is not divided back: it is the true one times both numerators.
        share, unit = (remainder, up) if is_integer(x) else ((remainder / up).astype(x.dtype), 1)
        share = share.reshape(-1, *[1] * (3 - axis))
        x = wide(x.take(cells, axis, mode="clip")) * (unit - share) + x.take(cells + 1, axis, mode="clip") * share
    return x


@dataclass(frozen=True)
class Spectrum(Family):
    """A result cell depends on its whole image."""

    name = "reduction"
    exact = True

    def formula(self, site: Site, result: int = 0) -> Expr:
        return named(site, *(param for param, _ in site.op.reads()), part=("real", "imaginary")[result])

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        images = np.broadcast_to(cells.any((1, 2), keepdims=True), call["input_real"].shape)
        return super().depends(call, cells) | {param: images for param in call.args if param.startswith("input")}


def _powers_of_two(facts: Facts) -> Iterator[str]:
    for axis, size in zip(AXES[1:], facts.shape("input_real")[1:], strict=True):
        if size is not None and size & (size - 1):
            yield f"The input's {axis} is {size}, but must be a power of two, such as {1 << size.bit_length()}."


def _half_width(facts: Facts) -> Iterator[str]:
    images, height, width = facts.shape("input_real")
    expected = (images, height, width and width // 2 + 1)
    return facts.expect_shape(expected, "half the input's width, plus 1", "output_real")


@op(
    "FFT2D",
    "input_real: T[N,H,W], input_imag: T[N,H,W] -> output_real: T[N,H,W], output_imag: T[N,H,W]",
    same("fp32"),
    Spectrum(),
    _powers_of_two,
    extension="EXT-FFT",
)
def fft2d(input_real: Array, input_imag: Array, inverse: Array) -> tuple[Array, Array]:
    signal = input_real.astype(np.complex128)
    signal.imag = input_imag
    spectrum = np.fft.ifft2(signal, norm="forward") if inverse else np.fft.fft2(signal)
    return spectrum.real, spectrum.imag


@op(
    "RFFT2D",
    "input_real: T[N,H,W] -> output_real: T[N,H,OW], output_imag: T[N,H,OW]",
    same("fp32"),
    Spectrum(),
    _powers_of_two,
    _half_width,
    extension="EXT-FFT",
)
def rfft2d(input_real: Array) -> tuple[Array, Array]:
    spectrum = np.fft.rfft2(input_real.astype(np.float64))
    return spectrum.real, spectrum.imag
