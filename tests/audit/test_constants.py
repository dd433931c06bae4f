"""Constants that were stored as inf or NaN, which spoil the fp32 run too."""

import numpy as np
import pytest

import graphviz_tools as gt
from tests.audit.zoo import clipped, constant, half, reproduces, serious, the

TEXT = """program(1.0) { func main<ios16>(tensor<fp16, [?, 1]> x) {
    tensor<fp16, []> scale = const()[val = tensor<fp16, []>(%s)];
    tensor<fp16, [?, 1]> zero = sub(x = x, y = x);
    tensor<fp16, [?, 1]> spoiled = mul(x = zero, y = scale);
    tensor<fp16, [?, 1]> shifted = add(x = x, y = spoiled);
    tensor<fp16, [?, 1]> y = exp(x = shifted);
} -> (y); }"""


@pytest.mark.parametrize("inputs", [None, np.array([[1.0], [12.0]])], ids=["search", "given"])
@pytest.mark.parametrize(("stored", "op"), [("inf", "spoiled"), ("-inf", "spoiled"), ("nan", "scale")])
def test_the_constant_is_named_and_the_audit_goes_on_past_it(stored, op, inputs):
    program = gt.loads(TEXT % stored)
    findings = gt.audit(program, inputs)
    assert serious(findings) == [("nan", op), ("overflow", "y")]

    first, later = findings[:2]
    assert "scale" in first.message
    assert gt.run(program, np.zeros((1, 1)), overrides=first.overrides)["y"] == 1
    assert later.message.startswith("With scale overridden")
    assert reproduces(program, later)


def test_a_fault_in_a_constant_needs_no_weights():
    blob = 'BLOBFILE(path = tensor<string, []>("@model_path/weights/weight.bin"), offset = tensor<uint64, []>(64))'
    weight = f"tensor<fp16, [1]> w = const()[val = tensor<fp16, [1]>({blob})];"
    text = TEXT.replace("x) {", f"x) {{ {weight}").replace("sub(x = x, y = x)", "mul(x = x, y = w)") % "-inf"
    findings = gt.audit(gt.loads(text))
    assert serious(findings) == [("nan", "spoiled")]
    assert the(findings, "incomplete", "w").severity == "note"


@pytest.mark.parametrize("inputs", [None, np.zeros((1, 3))], ids=["search", "given"])
@pytest.mark.parametrize(("least", "severity"), [(0, "warning"), (1, "note")])
def test_a_lost_epsilon_before_a_log_is_a_warning_if_0_gets_there(least, severity, inputs):
    program = half(clipped("k", "a", least, 100), constant("eps", 1e-10), "d = add(x=k, y=eps)", "y = log(x=d)")
    assert the(gt.audit(program, inputs), "underflow", "eps").severity == severity
