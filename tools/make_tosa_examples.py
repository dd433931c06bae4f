"""Writes the two TOSA examples. All their weights and data are made up.

The ranker orders recipes for a search. The network is a small image classifier whose second RESCALE has a shift that
is too short by 3; its folder holds each layer's right values, which are worked out here in plain NumPy.
"""

import json
import math
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parent.parent / "graphviz_tools" / "examples"
CANDIDATES = """\
recipe,title_match,ingredient_match,saves,rating,minutes,available
lemon_risotto,0.96,0.88,0.62,0.92,0.35,1
pea_and_mint_risotto,0.81,0.74,0.35,0.86,0.3,1
mushroom_risotto,0.78,0.41,0.94,0.94,0.4,1
baked_lemon_rice,0.55,0.83,0.18,0.78,0.5,1
saffron_risotto,0.8,0.38,0.47,0.9,0.38,0
lemon_orzo,0.52,0.69,0.55,0.84,0.15,1
barley_risotto,0.74,0.33,0.12,0.7,0.65,1
lemon_chicken,0.49,0.45,0.99,0.88,0.45,1
arancini,0.21,0.58,0.41,0.9,0.9,1
seafood_risotto,0.77,0.52,0.29,0.82,0.55,1
rice_pudding,0.12,0.36,0.33,0.76,0.75,1
lemon_tart,0.47,0.19,0.71,0.96,0.95,1
microwave_risotto,0.79,0.4,0.08,0.48,0.1,1
asparagus_risotto,0.83,0.79,0.26,0.88,0.33,0
greek_lemon_soup,0.45,0.72,0.22,0.8,0.4,1
fried_rice,0.08,0.22,0.88,0.82,0.12,1
"""
MLIR_TYPES = {"float32": "f32", "int8": "i8", "int32": "i32"}


class Function:
    """MLIR in the generic spelling of TOSA 1.0. Values are known by name, without their %."""

    def __init__(self, **inputs: str) -> None:
        self.inputs, self.types, self.lines = list(inputs), dict(inputs), []

    def op(self, name, type_, kind, *operands, **attributes):
        settings = ", ".join(f"{key} = {value}" for key, value in attributes.items())
        call = f'"tosa.{kind}"({", ".join(f"%{each}" for each in operands)}){settings and f" <{{{settings}}}>"}'
        self.lines.append(f"%{name} = {call} : ({', '.join(map(self.types.get, operands))}) -> {type_}")
        self.types[name] = type_
        return name

    def const(self, name, values, dtype, element=None):
        if name not in self.types:
            array = np.array(values, dtype)
            cells = np.array2string(array, 10**6, separator=",", threshold=10**6, formatter={"all": cell_text})
            dense = f"dense<{''.join(cells.split()).replace(',', ', ')}> : {tensor(array.shape, MLIR_TYPES[dtype])}"
            self.op(name, tensor(array.shape, element or MLIR_TYPES[dtype]), "const", values=dense)
        return name

    def shape(self, *sizes):
        name = "shape_" + "_".join(map(str, sizes))
        if name not in self.types:
            dense = f"dense<{list(sizes)}> : tensor<{len(sizes)}xindex>"
            self.op(name, f"!tosa.shape<{len(sizes)}>", "const_shape", values=dense)
        return name

    def zero_point(self, value, dtype="int8"):
        return self.const(f"zp_{MLIR_TYPES[dtype]}_{value}".replace("-", "minus_"), [value], dtype)

    def rescale(self, name, type_, value, scale, zero_point=0, shift_error=0):
        multiplier, shift = fixed_point(scale)
        given, result = ("int32" if "xi32" in each else "int8" for each in (self.types[value], type_))
        stem = name.removeprefix("sub_score_").removesuffix("_scaled")
        return self.op(
            *(name, type_, "rescale", value),
            self.const(f"{stem}_multiplier", [multiplier], "int32"),
            self.const(f"{stem}_shift", [shift + shift_error], "int8"),
            self.zero_point(0, given),
            self.zero_point(zero_point, result),
            input_unsigned="false",
            output_unsigned="false",
            per_channel="false",
            rounding_mode="#tosa.rounding_mode<SINGLE_ROUND>",
            scale32="true",
        )

    def conv(self, name, shape, value, weight, bias, zero_point=0, pad=0, weight_element=None):
        stem = name.removesuffix("_sum")
        return self.op(
            *(name, tensor(shape, "i32"), "conv2d", value),
            self.const(f"{stem}_weight", weight, "int8", weight_element),
            self.const(f"{stem}_bias", bias, "int32"),
            self.zero_point(zero_point),
            self.zero_point(0),
            acc_type="i32",
            dilation="array<i64: 1, 1>",
            pad=f"array<i64: {pad}, {pad}, {pad}, {pad}>",
            stride="array<i64: 1, 1>",
        )

    def text(self, comment, output):
        inputs = ", ".join(f"%{name}: {self.types[name]}" for name in self.inputs)
        body = "".join(f"    {line}\n" for line in [*self.lines, f"return %{output} : {self.types[output]}"])
        return f"// {comment}\nmodule {{\n  func.func @main({inputs}) -> {self.types[output]} {{\n{body}  }}\n}}\n"


def cell_text(cell):
    return f"{cell:.8e}" if isinstance(cell, np.floating) else str(cell)


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def fixed_point(scale):
    fraction, exponent = math.frexp(scale)
    return round(fraction * 2**31), 31 - exponent


def ranker():
    """Features lie from 0 to 1 and are quantised in hundredths. Sub-scores count in thousandths of a point."""
    header, *rows = CANDIDATES.splitlines()
    features, count = header.split(",")[1:], len(rows)
    graph = Function(features=tensor((count, len(features)), "f32"))
    narrow, wide, real = (tensor((count, 1), element) for element in ("i8", "i32", "f32"))
    no_shift, cell = graph.const("no_shift", [0], "int8"), np.arange(-128, 128).clip(0, 100) / 100
    hundred = graph.const("hundred", [[100]], "float32")
    graph.op("scaled", graph.types["features"], "mul", "features", hundred, no_shift)
    graph.op("quantised", tensor((count, len(features)), "i8"), "cast", "scaled")

    def column(name):
        start = graph.shape(0, features.index(name))
        return graph.op(f"{name}_int8", narrow, "slice", "quantised", start, graph.shape(count, 1))

    def curve(name, feature, values):
        table = graph.const(f"{name}_table", np.rint(127 * values), "int8")
        return graph.op(f"{name}_curve", narrow, "table", column(feature), table)

    graph.op("matches", tensor((count, 2), "i8"), "slice", "quantised", graph.shape(0, 0), graph.shape(count, 2))
    graph.op("match_pixels", tensor((count, 1, 1, 2), "i8"), "reshape", "matches", graph.shape(count, 1, 1, 2))
    hidden = np.reshape([[100, 10], [15, 95], [70, 70], [-80, -80]], (4, 1, 1, 2))
    graph.conv("hidden_sum", (count, 1, 1, 4), "match_pixels", hidden, [-1500, -1000, -8000, 7000])
    graph.rescale("hidden_scaled", tensor((count, 1, 1, 4), "i8"), "hidden_sum", 1 / 85)
    graph.op("hidden", graph.types["hidden_scaled"], "clamp", "hidden_scaled", max_val="127 : i8", min_val="0 : i8")
    graph.conv("relevance_sum", (count, 1, 1, 1), "hidden", np.reshape([90, 60, 110, -70], (1, 1, 1, 4)), [0])
    graph.op("relevance_column", wide, "reshape", "relevance_sum", graph.shape(count, 1))
    parts = [
        graph.rescale("sub_score_relevance", wide, "relevance_column", 0.2),
        graph.rescale("sub_score_popularity", wide, curve("popularity", "saves", np.sqrt(cell)), 1500 / 127),
        graph.rescale("sub_score_quality", wide, column("rating"), 20),
        graph.rescale("sub_score_speed", wide, curve("speed", "minutes", 1 / (1 + np.exp(9 * cell - 4))), 1000 / 127),
    ]
    graph.op("available_int32", wide, "cast", column("available"))
    zero = graph.const("zero", [[0]], "int32")
    graph.op("sub_score_is_available", tensor((count, 1), "i1"), "greater", "available_int32", zero)
    total = parts[0]
    for name, part in zip(("with_popularity", "with_quality", "total"), parts[1:], strict=True):
        total = graph.op(name, wide, "add", total, part)
    graph.op("filtered", wide, "select", "sub_score_is_available", total, zero)
    graph.op("thousandths", real, "cast", "filtered")
    graph.op("score", real, "mul", "thousandths", graph.const("thousandth", [[0.001]], "float32"), no_shift)
    comment = "An int8 ranker of recipes. Its weights are made up."
    (EXAMPLES / "tosa_ranker.mlir").write_text(graph.text(comment, "score"))
    (EXAMPLES / "tosa_candidates.csv").write_text(CANDIDATES)


def quantised(scale, zero_point=0):
    return f"!quant.uniform<i8:f32, {scale:.6e}{f':{zero_point}' if zero_point else ''}>"


def convolved(x, weight, bias):
    padded = np.pad(x[0], [(weight.shape[1] // 2,) * 2] * 2 + [(0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, weight.shape[1:3], (0, 1))
    return (np.einsum("hwcyx,oyxc->hwo", windows, weight) + bias)[None]


def network():
    rng, weight_scale = np.random.default_rng(5), 0.01
    y, x = np.mgrid[-1:1:12j, -1:1:12j]
    image = np.rint(120 * np.exp(-30 * (np.hypot(x, y) - 0.6) ** 2) + rng.uniform(0, 7, x.shape)).astype(np.int8)
    value, scale, zero_point, name = image.reshape(1, 12, 12, 1).astype(int), 0.008, 0, "image"
    graph = Function(image=tensor(value.shape, quantised(scale)))
    right = {}
    for layer, channels, kernel in (("conv1", 4, 3), ("conv2", 6, 3), ("logits", 5, 1)):
        weight = rng.integers(-100, 101, (channels, kernel, kernel, value.shape[3]))
        bias = rng.integers(-2000, 2000, channels)
        total = convolved(value - zero_point, weight, bias)
        graph.conv(f"{layer}_sum", total.shape, name, weight, bias, zero_point, kernel // 2, quantised(weight_scale))
        is_last = layer == "logits"
        zero_point, room = (0, 120 / abs(total).max()) if is_last else (-128, 250 / total.max())
        result_scale = float(f"{scale * weight_scale / room:.2g}")
        factor, scale = scale * weight_scale / result_scale, result_scale
        multiplier, shift = fixed_point(factor)
        value = (((total * multiplier + 2 ** (shift - 1)) >> shift) + zero_point).clip(-128, 127)
        type_ = tensor(value.shape, quantised(scale, zero_point))
        name = layer if is_last else f"{layer}_scaled"
        graph.rescale(name, type_, f"{layer}_sum", factor, zero_point, shift_error=-3 if layer == "conv2" else 0)
        if not is_last:
            graph.op(layer, type_, "clamp", name, max_val="127 : i8", min_val="-128 : i8")
            right[layer], size = value, 2 if layer == "conv1" else 6
            value = value.reshape(1, -1, size, value.shape[2] // size, size, channels).max((2, 4))
            sizes, type_ = f"array<i64: {size}, {size}>", tensor(value.shape, quantised(scale, zero_point))
            name = f"pool{layer[-1]}"
            graph.op(name, type_, "max_pool2d", layer, kernel=sizes, pad="array<i64: 0, 0, 0, 0>", stride=sizes)
        right[name] = value
    folder = EXAMPLES / "tosa_network"
    folder.mkdir(exist_ok=True)
    comment = "An int8 image classifier with one wrong RESCALE. Its weights are made up."
    (folder / "network.mlir").write_text(graph.text(comment, "logits"))
    for name, array in {"image": image.reshape(1, 12, 12, 1), **right}.items():
        np.save(folder / f"{name}.npy", array.astype(np.int8))
    files = {"ifm_name": ["image"], "ifm_file": ["image.npy"], "ofm_name": ["logits"], "ofm_file": ["logits.npy"]}
    (folder / "desc.json").write_text(json.dumps({"tosa_file": "network.mlir", **files}, indent=2) + "\n")


if __name__ == "__main__":
    ranker()
    network()
