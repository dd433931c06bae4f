"""Branches, loops, states and lists."""

from typing import Any

import numpy as np

from ....core.definitions import Flow, Handle
from ....core.errors import EvalError
from ....core.families import Movement
from ....core.limits import limits
from ....core.ops import Block
from ....core.sites import Call
from ....core.types import Array
from .operands import Number, Scalar, Vector
from .table import ints, op, whole

Items = list[Array | None]
"""A MIL list. None is a place that was never written. Ops copy a list rather than change it."""


def _two_blocks(call: Call) -> tuple[Block, ...]:
    if len(call.op.blocks) != 2:
        raise EvalError(f"{call.op.type} needs 2 blocks, but has {len(call.op.blocks)}.")
    return call.op.blocks


def _is_true(condition: Handle) -> bool:
    value = np.asarray(condition.read())
    if value.size != 1:
        raise EvalError(f"The condition {condition.name} must be one cell, but has shape {list(value.shape)}.")
    return bool(value.item())


@op("cond")
def cond(call: Call, pred: Handle) -> Flow:
    if_true, if_false = _two_blocks(call)
    return (yield if_true if _is_true(pred) else if_false, ())


@op("while_loop", variadic=("loop_vars",))
def while_loop(call: Call, loop_vars: tuple[Handle, ...]) -> Flow:
    condition, body = _two_blocks(call)
    while _is_true((yield condition, loop_vars)[0]):
        loop_vars = yield body, loop_vars
    return loop_vars


@op("read_state", Movement("identity(input)", data=("input",)))
def read_state(input: Array) -> Array:
    return input


@op("write_state", Movement("identity(data)", data=("data",)))
def write_state(data: Array) -> Array:
    return data


@op("make_list")
def make_list(init_length: Number = 1) -> Items:
    limits.check_shape([whole(init_length)])
    return [None] * whole(init_length)


@op("list_length")
def list_length(ls: Items) -> Array:
    return np.array(len(ls), np.int32)


def _written(ls: Items, indices: list[int], values: Any) -> Items:
    """A list grows to hold the last index."""
    if min(indices, default=0) < 0:
        raise EvalError(f"A list has no index {min(indices)}.")
    length = max(indices, default=-1) + 1
    limits.check_shape([length])
    items: Items = [*ls, *[None] * (length - len(ls))]
    for index, value in zip(indices, values, strict=True):
        items[index] = np.asarray(value)
    return items


@op("list_write")
def list_write(ls: Items, index: Scalar, value: Array) -> Items:
    return _written(ls, [whole(index)], [value])


@op("list_scatter")
def list_scatter(ls: Items, indices: Vector, value: Array) -> Items:
    return _written(ls, ints(indices), value)


def _item(call: Call, ls: Items, index: int, shape: tuple[int | None, ...]) -> Array:
    if not 0 <= index < len(ls):
        raise EvalError(f"Index {index} is outside the list, which has {len(ls)} items.")
    if (item := ls[index]) is not None:
        return item
    problem = f"Item {index} of the list was never written, so its value is undefined."
    if None in shape:
        raise EvalError(problem, "unpredictable")
    call.report("unpredictable", f"{problem} Zeros are used here.")
    return np.zeros([size or 0 for size in shape], call.result.dtype)


@op("list_read")
def list_read(call: Call, ls: Items, index: Scalar) -> Array:
    return _item(call, ls, whole(index), (None,) if call.result.shape is None else call.result.shape)


@op("list_gather")
def list_gather(call: Call, ls: Items, indices: Vector) -> Array:
    shape = call.result.shape[1:] if call.result.shape else (None,)
    if not indices.size:
        return np.zeros([0, *(size or 0 for size in shape)], call.result.dtype)
    items = {index: _item(call, ls, index, shape) for index in dict.fromkeys(ints(indices))}
    limits.check_shape([indices.size, max(item.size for item in items.values())])
    return np.stack([items[index] for index in ints(indices)])
