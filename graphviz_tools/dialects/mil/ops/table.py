"""The table that the other modules fill in, and the readers of operands and builders of formulas that they share."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from ....core.definitions import OpTable
from ....core.errors import EvalError
from ....core.expr import Const, Expr, apply, from_template
from ....core.families import Family
from ....core.sites import Site
from ....core.types import Array
from .operands import Word, broken_rules

OPS = OpTable()
op = functools.partial(OPS.define, check=broken_rules)

Formula = Callable[[Site], Expr | Sequence[Expr]]


def ints(vector: Any) -> list[int]:
    return vector.ravel().tolist() if isinstance(vector, np.ndarray) else list(vector)


def single(scalar: Any) -> Any:
    """A scalar operand as a Python number. Converters also write one as a vector of one cell."""
    return scalar.item() if isinstance(scalar, np.ndarray) else scalar


def whole(scalar: Any) -> int:
    return int(single(scalar))


def at_least(least: int, scalar: Any, param: str) -> int:
    if (number := whole(scalar)) < least:
        raise EvalError(f"{param} is {number}, but must be at least {least}.")
    return number


def axis_in(axis: Any, rank: int) -> int:
    """`axis` counted from the front."""
    axis = whole(axis)
    if not -rank <= axis < rank:
        raise EvalError(f"Axis {axis} does not exist in a tensor of rank {rank}.")
    return int(axis % rank)


def axes_in(axes: Any, rank: int) -> tuple[int, ...]:
    """`axes` counted from the front; all of them for None."""
    counted = tuple(range(rank)) if axes is None else tuple(axis_in(axis, rank) for axis in ints(axes))
    if len(set(counted)) < len(counted):
        raise EvalError(f"The axes {ints(axes)} name one axis twice.")
    return counted


def along(vector: Array, x: Array, axis: int, param: str) -> Array:
    """The operand `param`, shaped to broadcast along an axis of `x`."""
    if vector.size not in (1, x.shape[axis]):
        raise EvalError(f"{param} has {vector.size} cells, but the axis that it lies along has {x.shape[axis]}.")
    return vector.reshape(-1, *[1] * (x.ndim - 1 - axis))


def laid_along(site: Site, param: str, shape: Sequence[int]) -> Expr:
    """A constant operand in a shape in which it broadcasts, for an expansion."""
    if (value := site.constant(param)) is None:
        raise EvalError(f"{param} is not a constant that can be read.")
    return Const(np.reshape(value, shape if np.size(value) > 1 else ()))


def by_channel(template: str) -> Callable[[Site], Expr]:
    """The expansion of an op whose vectors lie along axis 1 of x."""

    def expansion(site: Site) -> Expr:
        shape = (-1, *[1] * ((rank_of(site) or 2) - 2))
        return from_template(
            template, lambda param: site.expr(param) if param == "x" else laid_along(site, param, shape)
        )

    return expansion


def one_of(word: Word, choices: Collection[str], param: str) -> str:
    """The choice that a string operand names, in any letter case."""
    text = str(word).lower()
    for choice in choices:
        if choice.lower() == text:
            return choice
    raise EvalError(f"{param} is {str(word)!r}, but must be one of {', '.join(choices)}.")


def is_from(site: Site, opset: str) -> bool:
    """Whether the program's opset is `opset` or a later one."""
    return site.program.version >= opset


def first_cell(mask: Array) -> tuple[int, ...]:
    return tuple(int(at) for at in np.unravel_index(np.argmax(mask), mask.shape))


def cell_text(param: str, cell: tuple[int, ...]) -> str:
    return f"{param}{list(cell)}" if cell else param


def named(site: Site) -> list[Expr]:
    """The formula that is just a call of the op by its name."""
    return [Family().formula(site, result) for result in range(len(site.op.results))]


def with_constants(build: Callable[..., Expr | Sequence[Expr] | None]) -> Formula:
    """A formula from `build(site, **operands)`. If an operand is computed, or it gives None, a named call."""
    params = list(inspect.signature(build).parameters)[1:]

    def formula(site: Site) -> Expr | Sequence[Expr]:
        values = {param: site.constant(param) for param in params}
        is_known = all(value is not None or param not in site.op.args for param, value in values.items())
        return (build(site, **values) if is_known else None) or named(site)

    return formula


def rank_of(site: Site, param: str = "x") -> int | None:
    shape = site.type(param).shape
    return None if shape is None else len(shape)


def showing(*params: str) -> Formula:
    """A named call that lists these operands and any computed ones, and leaves out the settings."""

    def formula(site: Site) -> list[Expr]:
        computed = [param for param, name in site.op.reads() if not site.program.is_constant(name)]
        args = [expr for param in dict.fromkeys([*params, *computed]) for expr in site.exprs(param)]
        count = len(site.op.results)
        return [apply(site.op.kind, *args, **({"result": index} if count > 1 else {})) for index in range(count)]

    return formula
