"""Builders of formulas that several operators share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ....core.expr import Const, Expr, apply
from ....core.sites import Site
from ....core.types import integer_range

Formula = Callable[[Site], Expr]


def number(value: Any) -> Expr:
    return Const(np.asarray(value))


def named(site: Site, *params: str, **options: Any) -> Expr:
    """A call of the op by its name, with these operands or else with all of them."""
    args = (expr for param in params or site.op.args for expr in site.exprs(param))
    return apply(site.op.kind.lower(), *args, **options)


def showing(*params: str) -> Formula:
    """A named call that lists these operands and leaves out the settings."""
    return lambda site: named(site, *params)


def scalar(site: Site, param: str) -> Expr:
    """An operand of one cell, as a plain number if it is constant."""
    value = site.constant(param)
    return site.expr(param) if value is None else number(value.reshape(()))


def is_zero(site: Site, param: str) -> bool:
    value = site.constant(param)
    return value is not None and not np.any(value)


def plus(expr: Expr, offset: float) -> Expr:
    return apply("add" if offset > 0 else "sub", expr, number(abs(offset))) if offset else expr


def centred_expr(site: Site, param: str, zero_point: str) -> Expr:
    value = site.constant(zero_point)
    if value is None:
        return apply("sub", site.expr(param), site.expr(zero_point))
    return plus(site.expr(param), -value.item())


def clip_to(expr: Expr, element: str) -> Expr:
    return apply("clip", expr, *map(number, integer_range(element)))


def constant_ints(site: Site, param: str) -> tuple[int, ...] | None:
    value = site.constant(param)
    return None if value is None else tuple(int(cell) for cell in np.ravel(value))
