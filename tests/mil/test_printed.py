"""The text that coremltools prints for a program."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphviz_tools as gt
from tests.mil.samples import PRINTED, notes, problems

INPUTS = {"x": [[1, 2, 3]], "n": [2]}


def printed(*statements, out):
    body = "\n".join(statements)
    return gt.loads(f"main[CoreML7](%x: (2, 1, fp16)(Tensor)) {{\n block0() {{\n{body}\n }} -> (%{out})\n}}")


@pytest.mark.parametrize(
    "text",
    [PRINTED, " ".join(PRINTED.split()), "\r\n".join(PRINTED.split()), f">>> print(program)\n```\n{PRINTED}```\n>>>"],
    ids=["clean", "one line", "a word a line", "fenced"],
)
def test_what_has_its_constants_runs(text):
    trace = gt.run(gt.loads(text), INPUTS)
    assert trace["input.3"] == np.float16(0.5 * 2 - 2 * 3 + np.float32(np.float16(0.1)))
    assert trace["%flat"].tolist() == [2, 3]
    assert trace["loop_1"].tolist() == [[4, 8, 12]]


def test_symbolic_sizes_are_free():
    types = gt.loads(PRINTED).types
    assert [str(types[name]) for name in ("x", "n", "flat")] == ["fp32[?, 3]", "int32[1]", "fp16[?]"]


def test_a_constant_that_was_not_printed_is_a_finding_and_can_be_supplied():
    program = gt.loads(PRINTED)
    (finding,) = problems(program)
    assert (finding.kind, finding.op, finding.affects) == ("missing", "net.0.weight_to_fp16", ("deep",))
    assert program.types[finding.op].element == "fp16"
    with pytest.raises(gt.EvalError, match="does not print large constants"):
        gt.run(program, INPUTS)["deep"]
    assert gt.run(program, INPUTS, overrides={finding.op: np.ones((16, 3))})["deep"].tolist() == [[6] * 16]


def test_an_epsilon_that_fp16_cannot_hold_stays_fp32():
    program = printed('%y: (2, 1, fp16)(Tensor) = rsqrt(x=%x, epsilon=1e-08, name="y")', out="y")
    assert gt.run(program, [[0], [4]])["y"].tolist() == [[10_000], [0.5]]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("(1.0,)", [[2], [3]]),
        ("((np.float32(1.0),), (-2.0,))", [[2], [0]]),
        ("[(1.0,), (-2.0,)]", [[2], [0]]),
    ],
)
def test_a_constant_that_was_given_as_a_tuple(written, expected):
    program = printed(f'%y: (2, 1, fp16)(Tensor) = add(x=%x, y={written}, name="y")', out="y")
    assert gt.run(program, [[1], [2]])["y"].tolist() == expected


def test_a_list_of_arrays_is_not_read_since_numpy_shortens_them():
    program = printed('%y: (2, 1, fp16)(Tensor) = add(x=%x, y=[array([0.1], dtype=float16)], name="y")', out="y")
    assert [finding.kind for finding in problems(program)] == ["missing"]


@pytest.mark.parametrize("name", ["model/dense:0", "onnx::Add_5"])
def test_a_name_may_have_colons(name):
    assert list(printed(f'%{name}: (2, 1, fp16)(Tensor) = relu(x=%x, name="y")', out=name).outputs) == [name]


@pytest.mark.parametrize("rest", ["Fal", "-", "1e-", "(1,", '...\n```\nWhy does load("x") fail?'])
def test_text_cut_within_a_value(rest):
    program = gt.loads(PRINTED[: PRINTED.index("[0, np.int32(1)]")] + rest)
    assert list(program.outputs) == ["half"]


def test_packed_palette_indices_are_bytes():
    statement = '%w: (4,fp16)(Tensor) = constexpr_lut_to_dense(indices=[6], lut=[0.5, 2.0], shape=[4], name="w")'
    assert printed(statement, out="w").constant("w").tolist() == [0.5, 2, 2, 0.5]


def test_the_spelling_of_older_versions():
    program = gt.loads(
        """main(%x: (1, 2, fp32)) {
          block0() {
            %order: (2,i32)* = const(val=[1, 0])
            %y: (2, 1, fp32) = transpose(x=%x, perm=%order)
          } -> (%y)
        }"""
    )
    assert not problems(program)
    assert gt.run(program, [[1, 2]])["y"].tolist() == [[1], [2]]


@given(st.integers(PRINTED.index("%12:"), PRINTED.index("%loop_0")))
def test_text_cut_anywhere_keeps_its_whole_statements(end):
    program = gt.loads(PRINTED[:end])
    assert len(program.ops) - len(program.constants) == PRINTED[:end].count('")')
    assert "cut off" in notes(program)


def test_a_syntax_error_gives_its_place():
    with pytest.raises(gt.LoadError, match=r"line 5, column 48: expected ',' or '\)', but found 'dtype'"):
        gt.loads(PRINTED.replace("%x, dtype", "%x  dtype"))


def with_scopes(name, call, scopes):
    op, _, operands = call.partition("(")
    listed = ", ".join(f"ScopeSource.{source}: {items!r}" for source, items in scopes.items())
    return f'%{name}: (2, 1, fp16)(Tensor) = {op}[{listed}]({operands[:-1]}, name="{name}")'


def test_a_traced_op_keeps_its_module_and_the_variable_that_held_it():
    scopes = {
        "TORCHSCRIPT_MODULE_TYPE": ["Head", "ReLU", "relu"],
        "TORCHSCRIPT_MODULE_NAME": ["head", "0", "sub_score_a"],
    }
    program = printed(with_scopes("relu_0", "relu(x=%x)", scopes), out="relu_0")
    assert (program.ops["relu_0"].scope, program.ops["relu_0"].attrs["module class"]) == (("head", "0"), "ReLU")
    assert program.labels == {"relu_0": "a"}


def test_an_exported_variable_is_the_last_op_of_its_statement():
    own = 'File "/home/ranker.py", line 9, in forward\n    sub_score_fit = self.fit(x.abs())'
    library = '\n  File "/lib/torch/nn/modules/container.py", line 2, in forward\n    input = module(input)'
    program = printed(
        with_scopes("abs_1", "abs(x=%x)", {"EXIR_STACK_TRACE": [own]}),
        with_scopes("relu", "relu(x=%abs_1)", {"EXIR_STACK_TRACE": [own + library]}),
        with_scopes("exp", "exp(x=%relu)", {"EXIR_STACK_TRACE": [None]}),
        out="exp",
    )
    assert program.labels == {"relu": "fit"}
    assert program.ops["relu"].origin == "ranker.py:9: sub_score_fit = self.fit(x.abs())"


def test_a_module_list_gets_its_name_back_from_a_weights():
    def traced(name, call, *path):
        return with_scopes(name, call, {"TORCHSCRIPT_MODULE_NAME": [*path, "input.1"]})

    program = printed(
        traced("a", "linear(x=%x, weight=%net.res_blocks.3.mlp.0.weight)", "net", "3", "mlp", "0"),
        traced("b", "relu(x=%a)", "net", "3", "mlp", "1"),
        out="b",
    )
    assert [".".join(program.ops[name].scope) for name in "ab"] == ["net.res_blocks.3.mlp.0", "net.res_blocks.3.mlp.1"]
