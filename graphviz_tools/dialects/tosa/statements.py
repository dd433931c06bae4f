"""Brings an op, as any version or form writes it, to the operands and attributes of 1.0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.findings import brief, counted
from ...core.numbers import number_text
from ...core.ops import Argument, Block, Literal, Op
from ...core.types import Type
from .details import Details
from .ops import OPS

_SHOWN_CELLS = 8
_RENAMED = {"new_shape": "shape", "accum_dtype": "acc_type", "value": "values"}
_ZERO_IF_ABSENT = ("input_zp", "input1_zp", "weight_zp", "output_zp", "a_zp", "b_zp", "pad_const")
GRAPH_LABELS = {"COND_IF": ("then", "else"), "WHILE_LOOP": ("cond", "body")}


@dataclass
class Statement:
    """An op as the file has it. Attributes are numbers, strings, arrays or literals."""

    type: str
    kind: str
    operands: Sequence[str]
    attributes: dict[str, Any]
    results: tuple[str, ...]
    types: tuple[Type, ...]
    blocks: tuple[Block, ...] = ()


def make_op(statement: Statement, first: Type, is_old: bool, details: Details) -> Op:
    """`first` is the type of the first operand. `is_old` allows the spellings from before 1.0."""
    operator = OPS.get(statement.kind)
    op = Op(statement.type, {}, statement.results, statement.types, statement.kind, blocks=statement.blocks)
    if operator is None:
        op.args = {"inputs": tuple(statement.operands)}
        op.attrs = {name: attribute_text(value) for name, value in statement.attributes.items()}
        return op
    op.args = _bound(statement, is_old, op, details)
    attributes = _upgraded(statement.kind, statement.attributes, first) if is_old else statement.attributes
    for name, value in attributes.items():
        if name in operator.parameters and name != "call" and name not in op.args:
            op.args[name] = value if isinstance(value, Literal) else Literal.of(value)
    op.attrs = {
        name: attribute_text(value)
        for name, value in statement.attributes.items()
        if name not in op.args and _RENAMED.get(name) != "values"
    }
    return op


def _bound(statement: Statement, is_old: bool, op: Op, details: Details) -> dict[str, Argument]:
    ports = OPS[statement.kind].signature.operands
    names = [port.name for port in ports] + ["perms"] * (is_old and statement.kind == "TRANSPOSE")
    operands = statement.operands
    if ports and ports[-1].is_list:
        return {**dict(zip(names[:-1], operands, strict=False)), names[-1]: tuple(operands[len(names) - 1 :])}
    args: dict[str, Argument] = dict(zip(names, operands, strict=False))
    if len(operands) > len(names):
        args["surplus"] = tuple(operands[len(names) :])
        takes = f"{counted(len(names), 'input')}{f' ({brief(names, 8)})' if names else ''}"
        details.blame(op, f"{op.type} takes {takes}, but the file gives {len(operands)}.")
    return args


def _upgraded(kind: str, attributes: dict[str, Any], first: Type) -> dict[str, Any]:
    """1.0's names for what older versions kept in attributes."""
    quantisation = attributes.get("quantization_info")
    given = attributes | (quantisation if isinstance(quantisation, dict) else {})
    upgraded = dict.fromkeys(_ZERO_IF_ABSENT, 0) | {_RENAMED.get(name, name): value for name, value in given.items()}
    suffix = "fp" if first.is_float else "int"
    sources = {
        "CLAMP": {"min_val": f"min_{suffix}", "max_val": f"max_{suffix}"},
        "PAD": {"pad_const": "input_zp" if "input_zp" in given else f"pad_const_{suffix}"},
        "NEGATE": {"input1_zp": "input_zp"},
    }.get(kind, {})
    upgraded |= {name: given[source] for name, source in sources.items() if source in given}
    if kind == "MUL":
        upgraded.setdefault("shift", 0)
    if kind == "RESCALE":
        upgraded.setdefault("rounding_mode", "DOUBLE_ROUND" if given.get("double_round") is True else "SINGLE_ROUND")
    return upgraded


def attribute_text(value: Any) -> str:
    if isinstance(value, Literal):
        return str(value.type) if value.load is not None else attribute_text(value.value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {attribute_text(each)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        words = [attribute_text(item) for item in value[: _SHOWN_CELLS + 1]]
    elif isinstance(value, np.ndarray) and value.ndim:
        words = [str(cell).lower() for cell in value.flat[: _SHOWN_CELLS + 1]]
    else:
        return number_text(value)
    return f"[{', '.join(words if len(words) <= _SHOWN_CELLS else [*words[:-1], '…'])}]"


def unused_results(ops: Sequence[Op]) -> tuple[str, ...]:
    """The computed values that nothing reads, which stand in for the outputs of a program that does not list them."""
    nested = [inner for op in ops for block in op.blocks for inner in block.walk()]
    used = {name for op in (*ops, *nested) for _, name in op.reads()}
    used.update(name for op in (*ops, *nested) for block in op.blocks for name in block.outputs)
    computed = [op for op in ops if not (op.kind in OPS and OPS[op.kind].constant) and op.kind != "VARIABLE_WRITE"]
    return tuple(dict.fromkeys(name for op in computed or ops for name in op.results if name not in used))
