"""What adds up to a cell: the terms of a score, or of the nearest sum or matrix product."""

import math
from dataclasses import dataclass

import numpy as np

from ...core.expr import Apply
from ...core.families import Movement, Terms
from ...core.numbers import number_text
from ...core.sites import Call
from ...engine.trace import Trace
from ..cells import Cell, value_text
from ..formulas.writing import Writer
from ..terms import Breakdown, by_candidate, is_supplied, number_of
from .path import Path

_MOST_TERMS = 16
_MOST_CELLS = 8
_MOST_HOPS = 6


@dataclass(frozen=True)
class Contribution:
    label: str
    name: str | None
    """The value that it comes from."""
    text: str
    """Its factors."""
    amount: float


@dataclass(frozen=True)
class Contributions:
    to: str
    """What they are the terms of."""
    terms: tuple[Contribution, ...]
    """Largest first."""


def of_score(trace: Trace, breakdown: Breakdown, row: int) -> Contributions | None:
    addends, found = breakdown.addends(lambda part: is_supplied(trace, part, breakdown.rules[part], [row])), []
    for part, weight in addends.weights.items():
        cells, number = by_candidate(trace, part), number_of(trace, part, row)
        if cells is None or number is None:
            return None
        text = value_text(cells[row]) if weight == 1 else f"{number_text(weight, 4)} × {value_text(cells[row])}"
        found.append((weight * number, text, part))
    if len(found) < 2:
        return None
    found.sort(key=lambda each: _size(each[0]), reverse=True)
    terms = [Contribution(breakdown.label(part), part.name, text, amount) for amount, text, part in found[:_MOST_TERMS]]
    terms += _others([amount for amount, _, _ in found[_MOST_TERMS:]])
    terms += [Contribution("constant", None, "", addends.offset)] * bool(addends.offset)
    is_named = trace.program.is_authored(breakdown.total.name)
    return Contributions(breakdown.writer.names.part(breakdown.total) if is_named else "the sum", tuple(terms))


def of_nearest_op(trace: Trace, writer: Writer, path: Path, cells: list[Cell]) -> Contributions | None:
    """`cells` lead to the explained cell."""
    for cell in reversed(cells):
        if (made := path.call(cell)) is None:
            continue
        call, result = made
        try:
            groups = call.terms(cell.at, result)
        except trace.program.MALFORMED:
            continue
        amounts = np.concatenate([np.ma.filled(group.values, np.nan) for group in groups] or [np.empty(0)])
        if len(amounts) > 1:
            places = [(group, at) for group in groups for at in range(len(group.values))]
            order = np.argsort(-np.nan_to_num(np.abs(amounts), nan=np.inf, posinf=np.inf), kind="stable")
            terms = [_term(trace, writer, path, cell, call, *places[at]) for at in order[:_MOST_CELLS]]
            tree = writer.parts.formula(cell.name)
            is_sum = len(groups[0].cells) > 1 or (isinstance(tree, Apply) and tree.function == "sum")
            terms += _others(amounts[order[_MOST_CELLS:]].tolist()) if is_sum else []
            return Contributions(f"{call.op.type} at step {cell.position}", tuple(terms))
    return None


def _term(trace: Trace, writer: Writer, path: Path, cell: Cell, call: Call, terms: Terms, at: int) -> Contribution:
    factors, named, amount = [], [], float(terms.values[at])
    for param, flat in terms.cells.items():
        factors.append(value_text(np.ravel(call[param])[flat[at]]))
        if isinstance(operand := call.op.args.get(param), str):
            named.append(path.operand(cell, operand, flat[at]))
    computed = [each for each in named if each.name not in trace.program.constants] or named
    text = value_text(amount) if terms.labels else " × ".join(factors)
    if not computed:
        return Contribution("constant", None, text, amount)
    sources = [_source(trace, writer, path, each) for each in computed]
    if terms.labels:
        return Contribution(terms.labels[at], sources[0].name, text, amount)
    label = " × ".join(writer.names.cell(each.name, each.at) for each in sources)
    return Contribution(label, sources[0].name, text, amount)


def _source(trace: Trace, writer: Writer, path: Path, cell: Cell) -> Cell:
    """The input or sub-score that a cell is a copy of, or else the cell itself."""
    source: Cell | None = cell
    for _ in range(_MOST_HOPS):
        if source is None:
            break
        if source.name in trace.program.labels or source.name in trace.program.body.params:
            return source
        made, tree = path.call(source), writer.parts.formula(source.name)
        is_cast = isinstance(tree, Apply) and tree.function == "cast"
        if made is None or not (is_cast or isinstance(made[0].definition.family, Movement)):
            break
        source = path.chief_operand(source)
    return cell


def _size(amount: float) -> float:
    return math.inf if math.isnan(amount) else abs(amount)


def _others(amounts: list[float]) -> list[Contribution]:
    return [Contribution(f"{len(amounts):,} others", None, "", sum(amounts))] if amounts else []
