"""The formula of a single op, made easy to read where its family only gives a named call."""

from ...core.expr import Apply, Expr, Value, apply
from ...core.families import Family
from ...core.ops import Op, operands_of
from ...core.program import Program
from ...core.sites import Site
from .printer import constant_text

_LARGEST_SETTING = 16


def op_formula(program: Program, op: Op, result: int) -> Expr:
    """One result of a statement or a fold, over its operands. A malformed op is still a named call."""
    site = program.site(op)
    if op.state and op.state[0] == "read" and op.after:
        return apply("identity", Value(op.after[0]))
    try:
        expr = site.formula(result)
    except program.MALFORMED:
        return _named_call(site, result)
    family = site.definition.family
    is_default = family.template is None and type(family).formula is Family.formula
    return _named_call(site, result) if is_default else expr


def _named_call(site: Site, result: int) -> Expr:
    """Data by position and settings by keyword, without those that are at their default."""
    op = site.op
    params = [param for param in site.definition.parameters if param in op.args] or list(op.args)
    settings = [param for param in params[1:] if _is_setting(site, param)]
    args = [expr for param in params if param not in settings for expr in site.exprs(param)]
    args += [apply("keyword", site.expr(param), name=param) for param in settings if not _is_default(site, param)]
    args += [apply(block.label or "block", *map(Value, block.outputs)) for block in op.blocks]
    call = Apply(op.kind.lower(), tuple(args))
    return call if len(op.results) == 1 else apply("result", call, number=result)


def _is_setting(site: Site, param: str) -> bool:
    """Whether an operand is a constant that says how the op works, rather than a weight."""
    operands = operands_of(site.op.args[param])
    if len(operands) != 1 or not site.program.is_constant(operands[0]):
        return False
    type_ = site.type(param)
    return (type_.cells or 0) <= (1 if type_.is_float else _LARGEST_SETTING)


def _is_default(site: Site, param: str) -> bool:
    default = site.definition.defaults.get(param)
    return default is not None and constant_text(default) == constant_text(site.constant(param))
