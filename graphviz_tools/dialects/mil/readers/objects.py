"""Reads coremltools' objects in memory, through their attributes alone, so that it is never imported."""

import functools
import linecache
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ....core.errors import LoadError
from ....core.numbers import round_to
from ....core.ops import Argument, Block, Literal, Op, Unreadable
from ....core.types import DTYPES, FlexibleShape, Type
from .folders import DiskFolder
from .model import Function, Model, colour_layout, shaped_literal, statement, with_shapes
from .printed import printed_type
from .scopes import Scopes, add_scopes
from .specification import read_specification


def read_object(model: Any) -> Model:
    """An MLModel, its protobuf, a Program or one of a Program's functions."""
    name = type(model).__name__
    if hasattr(model, "get_spec"):
        return _converted_model(model, name)
    if hasattr(model, "specificationVersion"):
        return read_specification(model.SerializeToString(), name, None)
    if hasattr(model, "opset_version") and hasattr(model, "operations"):
        return Model({"main": functools.partial(_function, model)})
    if functions := getattr(model, "functions", None):
        readers = {key: functools.partial(_function, function) for key, function in functions.items()}
        return Model(readers, getattr(model, "default_function_name", ""))
    raise LoadError(f"A {name} holds no MIL program. Pass a path, or a coremltools MLModel or Program.")


def _converted_model(model: Any, name: str) -> Model:
    """The protobuf says what is run. Only the Program that it was written from knows where each op came from."""
    weights = model.weights_dir and DiskFolder(Path(model.weights_dir).absolute().parent, is_temporary=True)
    opened = read_specification(model.get_spec().SerializeToString(), name, weights or None)
    sources = getattr(getattr(model, "_mil_program", None), "functions", {})

    def with_scopes(key: str) -> Function:
        function = opened.functions[key]()
        if key in sources:
            _add_scopes(function.body, sources[key])
        return function

    readers = {key: functools.partial(with_scopes, key) for key in opened.functions}
    return Model(readers, getattr(model, "function_name", None) or opened.default, opened.findings)


def _operations(block: Any) -> Iterator[Any]:
    for operation in block.operations:
        yield operation
        for inner in operation.blocks:
            yield from _operations(inner)


def _add_scopes(body: Block, source: Any) -> None:
    scopes: dict[str, Scopes] = {
        operation.outputs[0].name: {kind.name: items for kind, items in getattr(operation, "scopes", {}).items()}
        for operation in _operations(source)
        if operation.outputs
    }
    add_scopes(body, scopes, linecache.getlines)


def _function(source: Any) -> Function:
    body = _block(source, source.inputs.values())
    # A deployment target's number is that of the specification, which is one ahead of the opset's.
    function = Function(body, f"CoreML{int(source.opset_version) - 1}" if source.opset_version else "")
    for declared in getattr(source, "input_types", None) or ():
        if (name := getattr(declared, "name", None)) in body.params and getattr(declared, "shape", None):
            body.params[name] = with_shapes(body.params[name], _flexible(declared.shape))
            if hasattr(declared, "color_layout") and _takes_pixels(declared, body):
                function.images[name] = colour_layout(declared.color_layout.name)
    _add_scopes(body, source)
    return function


def _takes_pixels(image: Any, body: Block) -> bool:
    """An image's scale and bias become ops only at the end of a conversion. Until then it takes scaled values."""
    is_unscaled = image.scale == 1 and not np.any(image.bias)
    steps = (f"{image.name}__scaled__", f"{image.name}__biased__")
    return is_unscaled or any(name.startswith(steps) for op in body.ops for name in op.results)


def _flexible(shape: Any) -> FlexibleShape:
    default = tuple(map(int, shape.default))
    if hasattr(shape, "shapes"):
        return FlexibleShape(default, choices=tuple(tuple(map(int, choice.shape)) for choice in shape.shapes))
    bounds = [(getattr(size, "lower_bound", size), getattr(size, "upper_bound", size)) for size in shape.shape]
    return FlexibleShape(default, tuple((int(low), None if high < 0 else int(high)) for low, high in bounds))


def _block(block: Any, inputs: Any) -> Block:
    ops = [_op(operation) for operation in block.operations]
    return Block(dict(map(_declared, inputs)), ops, tuple(variable.name for variable in block.outputs))


def _declared(variable: Any) -> tuple[str, Type]:
    return variable.name, printed_type(variable.shape_str().rstrip("*^"), variable.type_str().strip("()"))


def _op(operation: Any) -> Op:
    results = [_declared(variable) for variable in operation.outputs or ()]
    args: dict[str, Argument]
    if operation.op_type == "const":
        args = {"val": _literal(results[0][1], operation.outputs[0].val)}
    else:
        args = {
            param: tuple(each.name for each in given) if isinstance(given, list | tuple) else given.name
            for param, given in operation.inputs.items()
        }
    blocks = [_block(inner, inner.inputs) for inner in operation.blocks]
    return statement(operation.op_type, args, results, {"name": str(operation.name)}, blocks)


def _literal(type_: Type, value: Any) -> Literal:
    if value is None or (type_.kind != "object" and type_.element not in DTYPES):
        return Literal(type_, load=Unreadable(f"A constant of type {type_} cannot be read.", "unsupported"))
    if type_.kind == "object":
        return Literal(type_, np.asarray(value).tolist())
    cells = np.asarray(value)
    return shaped_literal(type_, cells if type_.element == "string" else round_to(cells, type_.dtype))
