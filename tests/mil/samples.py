"""One small model, y = relu(x·Wᵀ) beside z = -x, in each of MIL's forms, and programs that use the whole grammar."""

import numpy as np

import graphviz_tools as gt
from tests.mil.packages import Package

WEIGHT = np.arange(-6, 6, dtype=np.float32).reshape(4, 3)
X = np.array([[1.0, 2.0, 3.0]])
Y = [[0, 0, 8, 26]]

COMPILED = """program(1.3)
[buildInfo = dict<string, string>({{"coremlc-version", "3600.25.1"}})]
{
    func main<ios18>(tensor<fp32, [1, 3]> x) {
        tensor<fp32, [4, 3]> w = const()[name = string("w"), val = tensor<fp32, [4, 3]>(BLOBFILE(path = string("@model_path/weights/weight.bin"), offset = uint64(64)))];
        tensor<fp32, [1, 4]> h = linear(weight = w, x = x)[name = string("h")];
        tensor<fp32, [1, 4]> y = relu(x = h)[name = string("y")];
        tensor<fp32, [1, 3]> z = mul(x = x, y = fp32(-0x1p+0));
    } -> (y, z);
}
"""  # noqa: E501

LOOP = """program(1.0)
{
    func main<ios18>(state<tensor<fp16, [2]>> total, tensor<fp16, [2]> x) {
        tensor<int32, []> zero = const()[val = tensor<int32, []>(0)];
        int32 turns, tensor<fp16, [2]> y = while_loop(loop_vars = (zero, x))[name = string("loop")]
            (int32 i, tensor<fp16, [2]> v) {
                bool more = less(x = i, y = int32(3));
            } -> (more)
            (int32 i, tensor<fp16, [2]> v) {
                int32 next = add(x = i, y = int32(1));
                tensor<fp16, [2]> grown = add(x = v, y = x);
            } -> (next, grown);
        tensor<fp16, [2]> before = read_state(input = total);
        tensor<fp16, [2]> after = add(x = before, y = y);
        write_state(data = after, input = total);
    } -> (y);
}
"""

PRINTED = """
main[CoreML8](%x: (is0, 3, fp32)(Tensor),
              %n: (1,int32)(Tensor)) {
  block0() {
    %half: (is0, 3, fp16)(Tensor) = cast(x=%x, dtype="fp16", name="cast_1")
    %12: (is0, 2, fp16)(Tensor) = slice_by_index(x=%half, begin=[0, np.int32(1)], end=[0, np.int32(3)], end_mask=[True, np.False_], name="12")
    %input.3: (is0, 1, fp16)(Tensor) = linear(x=%12, weight=[[0.5, -2.0]], bias=[0.0999755859375], name="input.3")
    %deep: (is0, 16, fp16)(Tensor) = linear(x=%half, weight=%net.0.weight_to_fp16, name="deep")
    %flat: (2*floor(is0/2) + Max(1, is0),fp16)(Tensor) = reshape(x=%12, shape=[-1], name="flat")
    %zero: (1,int32)(Tensor) = sub(x=%n, y=%n, name="zero")
    %loop_0: (1,int32)(Tensor), %loop_1: (is0, 3, fp32)(Tensor) = while_loop(loop_vars=(%zero, %x), name="loop")
      loop_cond_block(%i: (1,int32)(Tensor), %v: (is0, 3, fp32)(Tensor)) {
        %more: (1,bool)(Tensor) = less(x=%i, y=%n, name="more")
      } -> (%more)
      loop_body_block(%i: (1,int32)(Tensor), %v: (is0, 3, fp32)(Tensor)) {
        %next: (1,int32)(Tensor) = add(x=%i, y=1, name="next")
        %twice: (is0, 3, fp32)(Tensor) = mul(x=%v, y=2.0, name="twice")
      } -> (%next, %twice)
  } -> (%input.3, %deep, %flat, %loop_1)
}
"""  # noqa: E501


def package():
    """Its outputs are y and z."""
    written = Package()
    x = written.input("x", "fp32", (1, 3))
    h = written.op("linear", "h", "fp32", (1, 4), x=x, weight=written.const("w", WEIGHT))
    written.op("relu", "y", "fp32", (1, 4), x=h)
    written.op("mul", "z", "fp32", (1, 3), x=x, y=-1.0)
    return written


def problems(program):
    return [finding for finding in gt.check(program) if finding.severity != "note"]


def notes(program):
    return " ".join(finding.message for finding in gt.check(program) if finding.kind == "repaired")
