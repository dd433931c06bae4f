"""Works out the types and the opset of a text that lost its `<...>`."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ....core.findings import Finding, counted, repaired
from ....core.numbers import round_to
from ....core.ops import Block, Literal, Op, Operand, operands_of
from ....core.types import Shape, Type
from ..elements import data_operands, fixed_element
from .model import literals_of
from .shapes import result_shapes

# Operands that are not of the type of an op's data.
_INDEX_PARAMS = frozenset({"indices", "shape", "reps", "begin", "size", "axis", "axes", "index", "lengths"})
_PACKED_PARAMS = frozenset({"indices", "mask", "quantized_data", "data", "zero_point", "indices_mask", "data_mask"})
_SAME_TYPE_PARAMS = ("x", "y", "a", "b", "values", "data", "updates", "update", "key", "value", "start", "end", "step")
_FP16_NAME = re.compile(r"_(?:to|cast)_fp16(?:_[a-z]+ized|_sparsified|_\d+)*$")
_SINCE = {
    "ios18": {"read_state", "write_state", "slice_update", "scaled_dot_product_attention"}
    | {"constexpr_blockwise_shift_scale", "constexpr_lut_to_sparse", "constexpr_sparse_blockwise_shift_scale"},
    "ios17": {"quantize", "dequantize", "resize"},
}


def infer_opset(body: Block) -> tuple[str, Finding]:
    """The ops that a program uses, and their operands, tell the opsets apart wherever those differ in meaning."""
    ops = list(body.walk())
    kinds = {op.kind for op in ops}
    indexing = [op for op in ops if op.kind.startswith(("gather", "scatter"))]
    is_old_style = (
        any("validate_indices" not in op.args for op in indexing)
        or any(op.kind == "crop_resize" and "roi" in op.args for op in ops)
        or any(op.kind == "non_maximum_suppression" and len(op.results) == 4 for op in ops)
    )
    has_typed_indices = any(op.kind.endswith("_to_dense") and "shape" not in op.args for op in ops)
    if kinds & _SINCE["ios18"] or has_typed_indices or any("reset_after" in op.args for op in ops):
        opset = "ios18"
    else:
        opset = "ios16" if is_old_style and not kinds & _SINCE["ios17"] else "ios17"
    return opset, repaired(f"The opset is lost. The ops and their operands fit {opset}, so its rules are used.")


def infer_types(body: Block, cause: str) -> Iterator[Finding]:
    """Fill in what is unknown of every type of a linked block."""
    ops = list(body.walk())
    types = {
        name: type_
        for block in (body, *(block for op in ops for block in op.blocks))
        for name, type_ in block.params.items()
    }
    types |= {name: type_ for op in ops for name, type_ in zip(op.results, op.types, strict=True)}
    lost = sum(type_.inferred for type_ in types.values())
    if not lost and all(literal.type.element for op in ops for literal in literals_of(op)):
        return
    inference = _Inference(body, types)
    inference.settle(body)
    yield repaired(
        f"{cause}, so the types of {counted(lost, 'value')} are inferred: a float constant's "
        "from its consumers, else from its name's suffix, else fp32."
    )
    for name, type_ in body.params.items():
        if type_.inferred:
            yield repaired(f"The type of the input {name} is lost, and is taken to be {type_}.", name)


class _Inference:
    """Operands that must have the same element type form a group, and one member that is known settles them all."""

    def __init__(self, body: Block, types: dict[str, Type]) -> None:
        self.types = types
        self.constants = {op.name: op.args.get("val") for op in body.walk() if op.kind == "const"}
        self.leaders: dict[Operand, Operand] = {}
        self.elements: dict[Operand, str] = {name: type_.element for name, type_ in types.items() if type_.element}
        ops = list(body.walk())
        for op in ops:
            self._relate(op)
        for op in ops:
            self._relate_parameters(op)
        for name in types:
            if _FP16_NAME.search(name):
                self._suggest(name, "fp16")
        for op in ops:
            self._suggest_integers(op)

    def constant(self, operand: Operand) -> Any:
        literal = self.constants.get(operand) if isinstance(operand, str) else operand
        return literal.value if isinstance(literal, Literal) else None

    def _leader(self, member: Operand) -> Operand:
        path = []
        while member in self.leaders:
            path.append(member)
            member = self.leaders[member]
        self.leaders.update(dict.fromkeys(path, member))
        if isinstance(member, Literal) and member.type.element:
            self.elements.setdefault(member, member.type.element)
        return member

    def _element(self, member: Operand) -> str | None:
        return self.elements.get(self._leader(member))

    def _suggest(self, member: Operand, element: str) -> None:
        self.elements.setdefault(self._leader(member), element)

    def _is_float_constant(self, member: Operand) -> bool:
        value = self.constant(member)
        return isinstance(value, np.ndarray) and value.dtype.kind == "f"

    def _join(self, *members: Operand) -> None:
        for member in members[1:]:
            first, second = self._leader(members[0]), self._leader(member)
            if first in self.elements:
                first, second = second, first
            known = self.elements.get(second, "fp32")
            would_truncate = not known.startswith("fp") and any(map(self._is_float_constant, (members[0], member)))
            if first != second and first not in self.elements and not would_truncate:
                self.leaders[first] = second

    def _relate(self, op: Op) -> None:
        data = data_operands(op)[:1]
        for index, name in enumerate(op.results):
            if (fixed := fixed_element(op, index, self.constant)) is None:
                self._join(name, *data)
            elif fixed:
                self._suggest(name, fixed)
        if not op.kind.startswith(("constexpr_", "slice_by", "list_")):
            params = [param for param in _SAME_TYPE_PARAMS if param != "end" or op.kind == "range_1d"]
            self._join(*(operand for param in params for operand in operands_of(op.args.get(param, ()))))
        if op.kind == "write_state":
            self._join(*op.results, *operands_of(op.args.get("input", ())))
        for block in op.blocks:
            for name, operand in zip(block.params, operands_of(op.args.get(block.fed_by, ())), strict=False):
                self._join(name, operand)
            if block.label != "cond":
                for name, output in zip(op.results, block.outputs, strict=False):
                    self._join(name, output)

    def _relate_parameters(self, op: Op) -> None:
        """Weights, epsilons and the like have the type of their op's data, if that is a float."""
        data = data_operands(op)[:1]
        if not data or op.kind.startswith("const") or not (self._element(data[0]) or "fp").startswith("fp"):
            return
        for param, argument in op.args.items():
            for operand in operands_of(argument):
                if self._is_float_constant(operand) or param.startswith(("weight", "bias", "gamma", "beta")):
                    self._join(data[0], operand)

    def _suggest_integers(self, op: Op) -> None:
        is_packed = op.kind.startswith("constexpr_")
        for param, argument in op.args.items():
            for operand in operands_of(argument):
                if is_packed and param in _PACKED_PARAMS:
                    self._suggest(operand, "uint8")
                elif param in _INDEX_PARAMS or (op.kind == "cast" and op.name.endswith(("_to_int16", "_to_uint16"))):
                    self._suggest(operand, "int32")

    def _typed(self, member: Operand, type_: Type, shape: Shape | None) -> Type:
        if type_.element:
            return type_
        shape = shape if type_.shape is None else type_.shape
        return dataclasses.replace(type_, element=self._element(member) or "fp32", shape=shape)

    def _shape(self, operand: Operand) -> Shape | None:
        return (operand.type if isinstance(operand, Literal) else self.types[operand]).shape

    def settle(self, block: Block) -> None:
        block.params = {name: self._typed(name, type_, None) for name, type_ in block.params.items()}
        self.types |= block.params
        for op in block.ops:
            for literal in literals_of(op):
                if not literal.type.element:
                    literal.type = self._typed(literal, literal.type, None)
                    if literal.value is not None:
                        literal.value = round_to(literal.value, literal.type.dtype)
            for inner in op.blocks:
                self.settle(inner)
            shapes = result_shapes(op, self._shape, self.constant)
            op.types = tuple(map(self._typed, op.results, op.types, shapes))
            self.types.update(zip(op.results, op.types, strict=True))
