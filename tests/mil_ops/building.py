"""Programs of one op or a few, built from arrays without going through a file."""

import numpy as np

import graphviz_tools as gt
from graphviz_tools.core.linking import link
from graphviz_tools.core.numbers import widen
from graphviz_tools.core.ops import Block, Literal, Op
from graphviz_tools.core.program import Program
from graphviz_tools.core.sites import Call
from graphviz_tools.core.source import Text
from graphviz_tools.core.types import Type
from graphviz_tools.dialects.mil import DIALECT

DATA = {"x", "y", "data", "updates", "input", "query", "key", "value", "a", "b", "cond", "scores"}
"""The operands that a program of one op takes as inputs. The others are literals."""


def array(value):
    """In MIL's own widths, unless it has a narrower type already."""
    cells = np.asarray(value)
    return cells.astype({"float64": np.float32, "int64": np.int32}.get(cells.dtype.name, cells.dtype))


def arrays(operands):
    return {
        param: tuple(map(array, each)) if isinstance(each, tuple) else array(each) for param, each in operands.items()
    }


def program_of(inputs, ops, outputs, opset="ios18"):
    body, text = Block({name: Type.of(value) for name, value in inputs.items()}, ops, tuple(outputs)), Text("")
    link(body, text)
    return Program(DIALECT, body, text, version=opset)


def one_op(kind, operands, types, opset="ios18"):
    """A program whose outputs are out0, out1..., and its inputs."""
    values = arrays(operands)
    inputs = {} if DIALECT.ops[kind].constant else {param: values[param] for param in values if param in DATA}
    args = {
        param: tuple(map(Literal.of, each))
        if isinstance(each, tuple)
        else param
        if param in inputs
        else Literal.of(each)
        for param, each in values.items()
    }
    results = tuple(f"out{index}" for index in range(len(types)))
    return program_of(inputs, [Op(kind, args, results, tuple(types))], results, opset), inputs


def run(kind, operands, types=None, opset="ios18"):
    """With no `types` there is one result, of any type."""
    return gt.run(*one_op(kind, operands, types or [Type("any", None, inferred=True)], opset))


def assert_gives(kind, operands, expected, opset="ios18", tolerance=2e-5):
    """The op, declared with the types of the expected results, gives them with nothing found invalid."""
    wanted = [array(each) for each in (expected if isinstance(expected, tuple) else (expected,))]
    trace = run(kind, operands, [Type.of(each) for each in wanted], opset)
    findings = [*trace.findings, *gt.check(trace.program)]
    assert [each.message for each in findings if each.kind not in ("nan", "overflow")] == []
    for value, each in zip(trace.outputs.values(), wanted, strict=True):
        assert (value.shape, value.dtype) == (each.shape, each.dtype)
        if each.dtype.kind == "f":
            np.testing.assert_allclose(value, each, tolerance, tolerance)
        else:
            np.testing.assert_array_equal(value, each)


def call_of(kind, operands, opset="ios18"):
    """The op's call, in a program that declares what the op gives."""
    args = {param: widen(value) for param, value in arrays(operands).items()}

    def declaring(types):
        program = one_op(kind, operands, types, opset)[0]
        return Call(program, program.ops["out0"], DIALECT.ops[kind], args)

    parts = len(operands["split_sizes"]) if "split_sizes" in operands else operands.get("num_splits", 1)
    args = {param: value for param, value in args.items() if DIALECT.ops[kind].accepts(param)}
    return declaring([Type.of(array(each)) for each in declaring([Type("fp32", None)] * parts).evaluate()])


class Name(str):
    """A value of a Builder's program, as opposed to a string operand."""


class Builder:
    """Writes a program op by op, as in `b.add(x=b.x, y=1.0)`. Each result is declared as what it gives."""

    def __init__(self, **inputs):
        self.inputs, self.ops = arrays(inputs), []
        self.values = dict(self.inputs)

    def __getattr__(self, kind):
        return Name(kind) if kind in self.inputs else lambda name="", **operands: self._add(kind, name, operands)

    def _add(self, kind, name, operands):
        def value(operand):
            if isinstance(operand, tuple):
                return tuple(map(value, operand))
            return self.values[operand] if isinstance(operand, Name) else operand

        def argument(operand):
            if isinstance(operand, tuple):
                return tuple(map(argument, operand))
            return str(operand) if isinstance(operand, Name) else Literal.of(array(operand))

        name = name or f"v{len(self.ops)}"
        given = {param: value(each) for param, each in operands.items()}
        result = array(call_of(kind, given).evaluate()[0])
        self.values[name] = (
            result.astype(np.int32) if kind == "real_div" and array(given["x"]).dtype.kind == "i" else result
        )
        self.ops.append(
            Op(
                kind,
                {param: argument(each) for param, each in operands.items()},
                (name,),
                (Type.of(self.values[name]),),
            )
        )
        return Name(name)

    def program(self, *outputs):
        return program_of(self.inputs, self.ops, map(str, outputs))
