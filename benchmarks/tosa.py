"""Loading and running a ResNet-18-shaped TOSA graph with random weights, on one thread, against Arm's reference model.

The reference model runs in its own environment, which `make reference` builds. Arm's translator writes the flatbuffer.
"""

import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .harness import Row, in_fresh_process

TOOLS = Path(__file__).parents[1] / ".venv-tosa" / ("Scripts" if os.name == "nt" else "bin")
ONE_THREAD = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
TARGETS = {"fp32": 1 / 10, "int8": 1 / 4}
ROUNDS = 3

# Each side reads the file and runs it. The first time, which also imports, is not counted.
TIMED = """
import time, numpy as np
{imports}
def work():
    {work}
times = []
for _ in range(4):
    start = time.process_time()
    result = work()
    times.append(time.process_time() - start)
np.savez({saved!r}, result=result, seconds=times[1:])
"""
OURS = {
    "imports": "import graphviz_tools as gt",
    "work": "return next(iter(gt.run(gt.load({model!r}), np.load({image!r})).outputs.values()))",
}
THEIRS = {
    "imports": "from tosa_tools import tosa_reference_model as model",
    "work": "return model.run(open({model!r}, 'rb').read(), [np.load({image!r})])[0][0].view('{dtype}')",
}


class ResNet:
    """MLIR for the network. A value is a (name, shape) pair, and holds int8 or fp32 unless it says otherwise."""

    def __init__(self, form: str) -> None:
        self.is_int8 = form == "int8"
        self.element, self.accumulator = ("i8", "i32") if self.is_int8 else ("f32", "f32")
        self.dtype = np.dtype(np.int8 if self.is_int8 else np.float32)
        self.rng = np.random.default_rng(0)
        self.lines: list[str] = []
        self.shapes: dict[str, tuple[int, ...]] = {"%image": (1, 224, 224, 3)}
        self.types = {"%image": f"tensor<1x224x224x3x{self.element}>"}

    def op(self, kind: str, operands: list[str], shape: tuple[int, ...], element: str = "", settings: str = "") -> str:
        name = f"%{len(self.lines)}"
        self.shapes[name] = shape
        self.types[name] = f"tensor<{''.join(f'{size}x' for size in shape)}{element or self.element}>"
        signature = f"({', '.join(self.types[each] for each in operands)}) -> {self.types[name]}"
        self.lines.append(f'{name} = "tosa.{kind}"({", ".join(operands)}) {{{settings}}} : {signature}')
        return name

    def const(self, values: np.ndarray) -> str:
        element = f"{values.dtype.kind}{8 * values.itemsize}"
        type_ = f"tensor<{''.join(f'{size}x' for size in values.shape)}{element}>"
        return self.op("const", [], values.shape, element, f'values = dense<"0x{values.tobytes().hex()}"> : {type_}')

    def zero_point(self, element: str) -> str:
        return self.const(np.array([-100 * (element == "i8")], {"i8": "i1", "i32": "i4", "f32": "f4"}[element]))

    def rescale(self, x: str, given: str, result: str, scales: np.ndarray) -> str:
        fractions, exponents = np.frexp(scales)
        constants = [self.const((fractions * 2**31).astype("i4")), self.const((31 - exponents).astype("i1"))]
        settings = (
            f"scale32 = true, rounding_mode = #tosa.rounding_mode<DOUBLE_ROUND>, input_unsigned = false, "
            f"output_unsigned = false, per_channel = {str(len(scales) > 1).lower()}"
        )
        operands = [x, *constants, self.zero_point(given), self.zero_point(result)]
        return self.op("rescale", operands, self.shapes[x], result, settings)

    def window(self, x: str, kernel: int, stride: int) -> tuple[int, str]:
        size = self.shapes[x][1] // stride
        padding = max((size - 1) * stride + kernel - self.shapes[x][1], 0)
        pad = f"{padding // 2}, {padding - padding // 2}"
        return size, f"pad = array<i64: {pad}, {pad}>, stride = array<i64: {stride}, {stride}>"

    def conv(self, x: str, channels: int, kernel: int, stride: int = 1) -> str:
        shape = (channels, kernel, kernel, self.shapes[x][3])
        size, settings = self.window(x, kernel, stride)
        gain = 1 / math.sqrt(math.prod(shape[1:]))
        if self.is_int8:
            weight, bias = self.rng.integers(-127, 128, shape, "i1"), self.rng.integers(-999, 999, channels, "i4")
        else:
            weight, bias = self.rng.standard_normal(shape, "f4") * gain, self.rng.standard_normal(channels, "f4")
        constants = [self.const(weight), self.const(bias), self.zero_point(self.element)]
        operands = [x, *constants, self.const(np.zeros(1, self.dtype))]
        settings += f", dilation = array<i64: 1, 1>, acc_type = {self.accumulator}"
        total = self.op("conv2d", operands, (1, size, size, channels), self.accumulator, settings)
        scales = self.rng.uniform(0.8, 1.2, channels) * gain / 80
        return self.rescale(total, "i32", "i8", scales) if self.is_int8 else total

    def relu(self, x: str) -> str:
        low, high = ("-100", "127") if self.is_int8 else ("0.0", "3.0e38")
        return self.op(
            "clamp", [x], self.shapes[x], "", f"min_val = {low} : {self.element}, max_val = {high} : {self.element}"
        )

    def add(self, *terms: str) -> str:
        if not self.is_int8:
            return self.op("add", list(terms), self.shapes[terms[0]])
        wide = [self.rescale(term, "i8", "i32", np.array([2.0**19])) for term in terms]
        return self.rescale(self.op("add", wide, self.shapes[terms[0]], "i32"), "i32", "i8", np.array([2.0**-19.3]))

    def text(self) -> str:
        x = self.relu(self.conv("%image", 64, 7, 2))
        size, settings = self.window(x, 3, 2)
        x = self.op("max_pool2d", [x], (1, size, size, 64), "", f"{settings}, kernel = array<i64: 3, 3>")
        for channels in (64, 64, 128, 128, 256, 256, 512, 512):
            stride = channels // self.shapes[x][3]
            # A stride must divide exactly, which a 1x1 kernel's cannot here, so the shortcut's kernel is 2x2.
            shortcut = x if stride == 1 else self.conv(x, channels, 2, stride)
            x = self.relu(self.add(self.conv(self.relu(self.conv(x, channels, 3, stride)), channels, 3), shortcut))
        settings = f"{self.window(x, 7, 7)[1]}, kernel = array<i64: 7, 7>, acc_type = {self.accumulator}"
        zero_point = self.zero_point(self.element)
        x = self.conv(self.op("avg_pool2d", [x, zero_point, zero_point], (1, 1, 1, 512), "", settings), 1000, 1)
        body = "\n".join([*self.lines, f"return {x} : {self.types[x]}"])
        return f"func.func @main(%image: {self.types['%image']}) -> {self.types[x]} {{\n{body}\n}}\n"


def write_network(form: str, folder: Path) -> dict[str, str]:
    network = ResNet(form)
    source, model, image = (folder / f"{form}.{suffix}" for suffix in ("mlir", "tosa", "npy"))
    source.write_text(network.text())
    np.save(
        image, (network.rng.uniform(-1, 1, (1, 224, 224, 3)) * (127 if network.is_int8 else 1)).astype(network.dtype)
    )
    subprocess.run([TOOLS / "tosa-translate", "--serialize", source, "-o", model], check=True)
    return {"model": str(model), "image": str(image), "dtype": network.dtype.name}


def timed(
    side: dict[str, str], python: str, files: dict[str, str], saved: Path
) -> tuple[list[float], np.ndarray, float]:
    code = TIMED.format(imports=side["imports"], work=side["work"].format(**files), saved=str(saved))
    _, peak = in_fresh_process(code, python, ONE_THREAD)
    with np.load(saved) as record:
        return list(record["seconds"]), record["result"].ravel(), peak


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        for form, target in TARGETS.items():
            files, saved = write_network(form, Path(name)), Path(name) / "run.npz"
            ours, theirs = [], []
            for _ in range(ROUNDS):
                seconds, result, peak = timed(OURS, sys.executable, files, saved)
                ours += seconds
                seconds, expected, _ = timed(THEIRS, str(TOOLS / "python"), files, saved)
                theirs += seconds
                np.testing.assert_allclose(result, expected, rtol=0, atol=1e-3)
            work = f"load and run a ResNet-18-shaped TOSA graph, {form}, one thread"
            yield Row(
                work, "Arm's reference model", statistics.median(ours), statistics.median(theirs), target, "s", peak
            )
