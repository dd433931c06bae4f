"""A quantised layer, which TOSA spells as a convolution or matrix product, a RESCALE and perhaps a CLAMP."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.definitions import OpDef
from ...core.expr import Apply, Expr, Value
from ...core.families import Family, Masks, Terms, all_cells
from ...core.idioms import Idiom, Match
from ...core.numbers import round_to
from ...core.ops import Op
from ...core.program import Program
from ...core.sites import Call, Site
from ...core.types import Array
from .ops import OPS
from .ops.conversion import scaling_of
from .quantisation import PRODUCTS


def _prefix(op: Op) -> str:
    """The layer has the product's operands under their own names, and those of the other members behind a prefix."""
    return "" if op.kind in PRODUCTS else f"{op.kind.lower()}_"


def _sites(site: Site) -> list[Site]:
    return [site.program.site(member) for member in site.program.folds[site.op.name].members]


def _steps(call: Call) -> Iterator[Call]:
    """Each member with its operands. It is evaluated only if the next one is asked for."""
    previous: dict[str, Any] = {}
    for site in _sites(call):
        prefix = _prefix(site.op)
        own = {param: call.args[prefix + param] for param in site.op.args if prefix + param in call.args}
        yield (step := Call(site.program, site.op, site.definition, own | previous, call.turn, inputs=call.inputs))
        if site.op.name != call.op.name:
            previous = {"input": round_to(np.asarray(step.evaluate()[0]), site.result.dtype)}


def members_of(site: Site) -> list[Site]:
    """The ops of a layer, or else the op itself."""
    is_layer = site.op.kind not in OPS and site.op.name in site.program.folds
    return _sites(site) if is_layer else [site]


def _evaluate(call: Call, **operands: Any) -> Any:
    *_, last = _steps(call)
    return last.evaluate()[0]


def _inlined(expr: Expr, name: str, inner: Expr) -> Expr:
    if isinstance(expr, Apply):
        return dataclasses.replace(expr, args=tuple(_inlined(arg, name, inner) for arg in expr.args))
    return inner if expr == Value(name) else expr


def _composed(site: Site, is_expanded: bool) -> Expr:
    def own(member: Site) -> Expr:
        expansion = member.definition.family.expansion
        return expansion(member) if is_expanded and expansion else member.formula()

    first, *rest = _sites(site)
    expr = own(first)
    for member in rest:
        expr = _inlined(own(member), str(member.op.args["input"]), expr)
    return expr


@dataclass(frozen=True)
class Layer(Family):
    """Cells depend on the product's operands as its own do, and its terms count at the RESCALE's real scale."""

    name = "contraction"
    exact = True

    def depends(self, call: Call, cells: Array, result: int = 0) -> Masks:
        return all_cells(call, bool(cells.any())) | next(_steps(call)).depends(cells)

    def terms(self, call: Call, index: tuple[int, ...], result: int = 0) -> list[Terms]:
        if (scaling := scaling_of(_sites(call)[1])) is None:
            return []
        scale = scaling.scale.flat[index[-1] % scaling.scale.size]
        return [dataclasses.replace(each, values=each.values * scale) for each in next(_steps(call)).terms(index)]


_LAYER = OpDef(_evaluate, Layer(lambda site: _composed(site, False), expansion=lambda site: _composed(site, True)))


def _layer(*kinds: str) -> Idiom:
    def match(program: Program, last: Op) -> Iterator[Match]:
        members = [last]
        for kind in kinds[-2::-1]:
            producer = program.producers.get(str(members[0].args["input"]))
            if producer is None or producer.kind != kind:
                return
            members.insert(0, producer)
        args = {
            _prefix(member) + param: argument
            for member in members
            for param, argument in member.args.items()
            if OPS[member.kind].accepts(param) and (member is members[0] or param != "input")
        }
        yield Match(tuple(members), args)

    return Idiom("_".join(kinds).lower(), kinds[-1:], match, _LAYER)


IDIOMS = tuple(_layer(kind, *ending) for ending in (("RESCALE", "CLAMP"), ("RESCALE",)) for kind in PRODUCTS)
