import sys
from types import SimpleNamespace

import numpy as np
import pytest

import graphviz_tools as gt
from tests.programs import mil

LARGE = {"x": [300.0, 1.0]}


def length(padding=2):
    """sqrt(x * x), between ops that change nothing. Only the square can pass fp16's 65,504."""
    steps = [
        *((f"before_{at}", "abs(x={0})") for at in range(padding)),
        ("input_5", "mul(x={0}, y={0})"),
        ("op_68", "sqrt(x={0})"),
        *((f"after_{at}", "relu(x={0})") for at in range(padding)),
    ]
    lines, last = ["x_to_fp16: fp16[2] = cast(x=x, dtype='fp16')"], "x_to_fp16"
    for name, call in steps:
        lines.append(f"{name}_cast_fp16: fp16[2] = {call.format(last)}")
        last = f"{name}_cast_fp16"
    return mil("x: fp32[2]", *lines, f"y: fp32[2] = cast(x={last}, dtype='fp32')", out="y")


def test_the_remedy_is_the_square_and_its_reader():
    program = length()
    remedy = gt.remedy(program, LARGE)
    assert remedy.ops == ["input_5_cast_fp16", "op_68_cast_fp16"]
    assert remedy.is_minimal
    assert gt.run(program, LARGE, keep_fp32=remedy.ops)["y"].tolist() == [300, 1]
    assert "from inf to 0" in remedy.summary


@pytest.mark.parametrize("atol", [0.01, 0.001])
def test_no_op_can_be_dropped_from_the_remedy_for_the_encoder(atol):
    program = gt.load(gt.examples.encoder)
    inputs = {"input_ids": [[3, 17, 9, 28, 0, 0]], "attention_mask": [[1, 1, 1, 1, 0, 0]]}
    remedy = gt.remedy(program, inputs, atol=atol)
    in_torch = np.load(gt.examples.encoder_torch_outputs)["embedding"]
    wide = gt.run(program, inputs, precision="fp32", overrides=remedy.overrides)["embedding"]

    def embedding(ops):
        return gt.run(program, inputs, keep_fp32=ops, overrides=remedy.overrides)["embedding"]

    np.testing.assert_allclose(embedding(remedy.ops), wide, rtol=0, atol=atol)
    np.testing.assert_allclose(embedding(remedy.ops), in_torch, rtol=0, atol=0.01)
    # An op that reads a stand-in stays, since only then does the converter store the constant in fp32.
    readers = {node for name in remedy.overrides for node in program.graph.successors(name)}
    for node in set(remedy.ops) - readers:
        assert not np.allclose(embedding(set(remedy.ops) - {node}), wide, rtol=0, atol=atol), node


@pytest.mark.parametrize("runs", [2, 3, 5])
def test_a_spent_budget_still_gives_a_set_that_works(runs):
    program = length(padding=8)
    remedy = gt.remedy(program, LARGE, runs=runs)
    assert remedy.runs <= runs
    assert gt.run(program, LARGE, keep_fp32=remedy.ops)["y"].tolist() == [300, 1]
    assert remedy.is_minimal == (runs == 5) == ("ran out" not in remedy.summary)


def test_a_sound_run_needs_no_remedy():
    remedy = gt.remedy(length(), {"x": [3, 4]})
    assert (remedy.ops, remedy.recipe) == ([], "")
    assert "No remedy is needed" in str(remedy)


def test_there_is_none_for_what_an_input_has_lost():
    remedy = gt.remedy(mil("x: fp16[1]", "y: fp16[1] = sqrt(x=x)", out="y"), {"x": [1e5]})
    assert remedy.ops is None
    assert "There is no remedy" in str(remedy)
    assert "convert with fp32 inputs" in remedy._repr_html_()


def test_the_printed_function_knows_the_converters_names(monkeypatch):
    remedy, scope = gt.remedy(length(), LARGE), {}
    assert remedy.recipe in str(remedy)
    monkeypatch.setitem(sys.modules, "coremltools", SimpleNamespace(transform=SimpleNamespace(FP16ComputePrecision=id)))
    exec(remedy.recipe, scope)
    names = ["input.5", "68", "input.50", "680", "input", "after_0"]
    assert [name for name in names if not scope["op_selector"](SimpleNamespace(name=name))] == ["input.5", "68"]


def test_ops_that_the_converter_cannot_address_are_listed():
    program = mil(
        "x: fp32[2]",
        "half: fp16[2] = cast(x=x, dtype='fp16')",
        "late: fp16[2] = mul(x=half, y=half)",
        "y_cast_fp16: fp16[2] = sqrt(x=late)",
        out="y_cast_fp16",
    )
    remedy = gt.remedy(program, LARGE)
    assert remedy.unaddressable == ["late"]
    assert "cannot be told about late" in remedy.summary


def test_bad_arguments():
    with pytest.raises(gt.InputError, match="runs is a whole number"):
        gt.remedy(length(), LARGE, runs=1)
    with pytest.raises(gt.InputError, match=r"gt\.load"):
        gt.remedy("model.mlpackage")
