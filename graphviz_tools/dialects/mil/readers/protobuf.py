"""Reads the ML Program in a Core ML protobuf. Field numbers are those of Apple's `MIL.proto`."""

import dataclasses

import numpy as np

from ....core.limits import limits
from ....core.numbers import round_to
from ....core.ops import Argument, Block, Literal, Op, Operand, Unreadable
from ....core.types import DTYPES, Array, Type
from .blobs import Weights, decode, stored_bytes
from .model import Function, object_type, shaped_literal, statement
from .wire import Message, WireError, named, sole_string

_ELEMENTS = {
    1: "bool",
    2: "string",
    10: "fp16",
    11: "fp32",
    12: "fp64",
    13: "bf16",
    40: "fp8e4m3",
    41: "fp8e5m2",
    21: "int8",
    22: "int16",
    23: "int32",
    24: "int64",
    25: "int4",
    31: "uint8",
    32: "uint16",
    33: "uint32",
    34: "uint64",
    35: "uint4",
    36: "uint2",
    37: "uint1",
    38: "uint6",
    39: "uint3",
}
_FLOATS, _INTS, _BOOLS, _STRINGS, _LONG_INTS, _DOUBLES, _BYTES = range(1, 8)
_STRING_TYPE = b"\x12\x04\x0a\x02\x08\x02"
"""How a Value starts if it is one string."""


def read_function(data: bytes, weights: Weights) -> Function:
    function, reader = Message(data), _Reader(weights)
    opset, blocks = function.string(2), function.entries(3)
    if opset not in blocks:
        raise WireError(f"a function has no body for its opset {opset!r}")
    body = reader.block(blocks[opset], 0)
    body.params = dict(map(reader.declaration, function.chunks(1)))
    return Function(body, opset)


class _Reader:
    """A large model repeats few types and small values, so each is decoded once, keyed by its bytes."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._types: dict[bytes, Type] = {}
        self._literals: dict[bytes, Literal] = {}

    def block(self, data: bytes, depth: int) -> Block:
        limits.check("nesting", depth, "The nesting of blocks")
        block = Message(data)
        ops = [self._op(Message(chunk), depth) for chunk in block.chunks(3)]
        return Block(dict(map(self.declaration, block.chunks(1))), ops, tuple(block.strings(2)))

    def declaration(self, data: bytes) -> tuple[str, Type]:
        name, type_ = named(data)
        return name, self._type(type_)

    def _op(self, op: Message, depth: int) -> Op:
        op_type = op.string(1)
        args = {param: self._argument(data) for param, data in op.entries(2).items()}
        attrs = {}
        for key, data in op.entries(5).items():
            if key == "name":
                attrs[key] = _label(data)
            elif op_type.startswith("const"):
                args[key] = self._literal(data)
            elif (value := self._literal(data).value) is not None:
                attrs[key] = str(value)[:1000]
        blocks = [self.block(chunk, depth + 1) for chunk in op.chunks(4)] if 4 in op else ()
        return statement(op_type, args, [self.declaration(chunk) for chunk in op.chunks(3)], attrs, blocks)

    def _argument(self, data: bytes) -> Argument:
        if name := sole_string(data, 1, 1):
            return name
        operands: list[Operand] = [
            binding.string(1) if 1 in binding else self._literal(binding.chunk(2))
            for binding in Message(data).messages(1)
        ]
        return operands[0] if len(operands) == 1 else tuple(operands)

    def _type(self, data: bytes, depth: int = 0) -> Type:
        if (known := self._types.get(data)) is None:
            limits.check("nesting", depth, "The nesting of types")
            known = self._types[data] = self._new_type(Message(data), depth + 1)
        return known

    def _new_type(self, type_: Message, depth: int) -> Type:
        if 1 in type_:
            tensor = type_.message(1)
            element = _ELEMENTS.get(tensor.integer(1), f"type{tensor.integer(1)}")
            return Type(element, None if tensor.integer(2) < 0 else tuple(map(_size, tensor.messages(3))))
        if 5 in type_:
            return dataclasses.replace(self._type(type_.message(5).chunk(1), depth), kind="state")
        if 2 in type_:
            length = _size(type_.message(2).message(2))
            item = self._type(type_.message(2).chunk(1), depth)
            return object_type(f"list<{item}, {'?' if length is None else length}>")
        parts = [*type_.message(3).chunks(1), *type_.message(4).chunks(1), *type_.message(4).chunks(2)]
        if not parts:
            raise WireError("a value has no type")
        names = ", ".join(str(self._type(part, depth)) for part in parts)
        return object_type(f"{'tuple' if 3 in type_ else 'dict'}<{names}>")

    def _literal(self, data: bytes) -> Literal:
        if (known := self._literals.get(data)) is None:
            known = self._literals[data] = self._new_literal(Message(data))
        return known

    def _new_literal(self, value: Message) -> Literal:
        type_ = self._type(value.chunk(2))
        if 5 in value:
            blob = value.message(5)
            return self._weights.literal(type_, blob.string(1), blob.integer(2) % 2**64)
        immediate = value.message(3)
        if type_.kind == "object" and 3 in immediate:
            items = [_tensor(self._type(item.chunk(2)), item.message(3)) for item in immediate.message(3).messages(1)]
            if all(item.load is None for item in items):
                return Literal(type_, [cell for item in items for cell in item.value.reshape(-1).tolist()])
        return _tensor(type_, immediate)


def _label(value: bytes) -> str:
    short = sole_string(value.removeprefix(_STRING_TYPE), 3, 1, _STRINGS, 1)
    return short or Message(value).message(3).message(1).message(_STRINGS).string(1)


def _size(dimension: Message) -> int | None:
    return dimension.message(1).integer(1) % 2**64 if 1 in dimension else None


def _tensor(type_: Type, immediate: Message) -> Literal:
    if type_.kind == "object" or type_.element not in DTYPES:
        return Literal(type_, load=Unreadable(f"A constant of type {type_} cannot be read.", "unsupported"))
    cells = _cells(immediate.message(1), type_)
    if (cells.dtype.kind == "U") != (type_.element == "string") and cells.size:
        raise WireError("a constant's values are not of its type")
    return shaped_literal(type_, cells if cells.dtype.kind == "U" else round_to(cells, type_.dtype))


def _cells(tensor: Message, type_: Type) -> Array:
    """The field that is set tells how the values are stored, whatever their type."""
    field = next(iter(tensor), _INTS)
    values = tensor.message(field)
    if field in (_INTS, _BOOLS, _LONG_INTS):
        return values.integers(1)
    if field == _STRINGS:
        return np.array(values.strings(1), np.str_)
    data = np.frombuffer(b"".join(values.chunks(1)), np.uint8)
    element = {_FLOATS: "fp32", _DOUBLES: "fp64"}.get(field, type_.element)
    if field > _BYTES or element == "string":
        raise WireError("a constant's values are not of its type")
    fits = type_.cells is not None and stored_bytes(element, type_.cells) == data.size
    return decode(data, element, type_.cells or 0 if fits else data.size * 8 // stored_bytes(element, 8))
