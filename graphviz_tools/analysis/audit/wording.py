"""Faults in words: what the op did to which numbers, what led to that, and what came of it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np

from ...core.families import Elementwise, Movement
from ...core.findings import brief, counted
from ...core.numbers import number_text
from ...core.types import Array, element_of
from ...engine.record import Place
from ..differences import distance, first_cell
from ..formulas.names import Names
from ..formulas.parts import Part
from .blame import Hit
from .faults import Fault, Harm, is_entry
from .meaning import functions, main_function
from .ranges import Column, own_names
from .runs import Operand, Runs

_MOST_FEATURE_STEPS = 64
# Functions that pass the end of fp32 from modest operands. Any other needs operands near its square root.
_GROWING = frozenset({"exp", "pow", "sinh", "cosh", "prod"})
_HUGE = 1e12
_OUT_OF_DOMAIN = {
    "log": "log of a negative",
    "sqrt": "square root of a negative",
    "pow": "fractional power of a negative",
}


def overflow_limit(dtype: np.dtype[Any]) -> float:
    """The least number that rounds to inf."""
    info = ml_dtypes.finfo(dtype)
    return float(info.max) + 2.0 ** (info.maxexp - 2) * float(info.eps)


def candidates(runs: Runs, rows: Array | None) -> str:
    """The words " for 2 candidates (a, b)", or none."""
    if rows is None or not rows.any() or (len(rows) == 1 and runs.inputs.ids is None):
        return ""
    chosen = np.flatnonzero(rows)
    names = ", ".join(map(runs.inputs.row_name, chosen[:5])) + ", …" * (len(chosen) > 5)
    return f" for {counted(len(chosen), 'candidate')} ({names})"


def is_pole(runs: Runs, hit: Hit) -> bool:
    """Whether an inf comes from a zero, as in 1 / 0 and log(0), rather than from large numbers."""
    if hit.kind != "overflow" or hit.place[0] not in runs.program.producers:
        return False
    step, cell = runs.step(hit.place), first_cell(hit.cells)
    if np.isfinite(step.exact[cell]) or not _GROWING.isdisjoint(functions(runs.program, step.op)):
        return False
    return all(np.abs(each.declared[used]).max(initial=0) < _HUGE for each, used in step.behind(_only(hit.cells)))


def _operands_at(runs: Runs, hit: Hit) -> list[tuple[Operand, tuple[int, ...]]]:
    """The float operands of an elementwise op, each with its cell behind the hit's first."""
    step = runs.step(hit.place)
    used = step.behind(_only(hit.cells)) if isinstance(step.family, Elementwise) and not step.is_opaque else ()
    found = {each.name or each.param: (each, first_cell(cells)) for each, cells in used if cells.sum() == 1}
    return [(each, cell) for each, cell in found.values() if each.declared.dtype.kind == "f"]


def _only(cells: Array) -> Array:
    one = np.zeros(cells.shape, bool)
    one[first_cell(cells)] = True
    return one


def _text(number: Any) -> str:
    return number_text(number, 6)


class Wording:
    def __init__(self, runs: Runs, names_rows: bool = True) -> None:
        self._runs, self._program = runs, runs.program
        self._names = Names(runs.program, runs.inputs.features)
        self._names_rows = names_rows

    def message(self, fault: Fault, others: Sequence[str] = ()) -> str:
        """`others` are features that do the same."""
        hit = fault.hit
        sources = {source.place[0]: source for source in reversed(fault.sources)}
        sentences = [
            self._cause(hit),
            *map(self._source, list(sources.values())[::-1][:2]),
            self._effect(fault),
            f"So it is with {brief(others, 6)}." if others else "",
        ]
        return " ".join(filter(None, sentences))

    def features(self, hit: Hit) -> list[str]:
        """The input features behind a hit's first cell, by the names that the table or the program gives them."""
        return [self._own_name(part) or self._names.part(part) for part in self._columns(hit)]

    def _own_name(self, part: Part) -> str | None:
        return None if self._names.feature(part.name, part.column) else self._own_names.get((part.name, part.column))

    @cached_property
    def _own_names(self) -> dict[Column, str]:
        return own_names(self._program)

    def _columns(self, hit: Hit) -> list[Part]:
        """Those behind a hit's first cell, as far as cell-by-cell ops lead back to any."""
        runs = self._runs
        found: dict[tuple[str, int], Part] = {}
        stack: list[tuple[Place | None, Array]] = [(hit.place, _only(hit.cells))]
        for _ in range(_MOST_FEATURE_STEPS):
            if not stack:
                return [found[key] for key in sorted(found)]
            place, cells = stack.pop()
            if place is None or place[0] in self._program.constants or not cells.any():
                continue
            name = (place := runs.declared.execution.record.root(place))[0]
            if name in self._program.body.params:
                column = first_cell(cells)[1] if cells.ndim == 2 and cells.shape[1] > 1 else None
                found[name, column or 0] = Part(name, column)
            elif name in self._program.producers:
                step = runs.idiom(place) or runs.step(place)
                if step.is_opaque or not isinstance(step.family, Elementwise | Movement):
                    break
                stack += [(runs.place(each.name, place[1]), used) for each, used in step.behind(cells) if each.name]
        return []

    def _cause(self, hit: Hit) -> str:
        name, cell = hit.place[0], first_cell(hit.cells)
        declared, wide = self._values(hit.place, cell)
        if hit.kind == "constant":
            return f"The constant {name} is stored as {_text(declared)}{self._in_cells(hit)}."
        if is_entry(self._runs, name):
            part = next(iter(self._columns(hit)), Part(name, None))
            subject = self._names.part(part) + (f" ({own})" if (own := self._own_name(part)) else "")
            return f"{subject} = {_text(wide)} {self._becomes(hit, declared)}."
        op, step = self._program.producers[name], self._runs.step(hit.place)
        # An operator's sign makes a poor start to a sentence.
        title, where = op.type if op.type[:1].isalpha() else main_function(self._program, op), self._where(hit)
        if hit.kind == "nan" and step.is_opaque:
            return f"{title} makes NaN from operands that have none."
        if hit.kind == "nan":
            return f"{title} makes NaN from {self._nan_reason(hit)}{where}."
        if hit.kind == "flip":
            return f"Ordinary rounding flips {title}{where}."
        if is_pole(self._runs, hit):
            reason = "the log of 0" if "log" in op.kind.lower() else "a division by 0"
            return f"{title} makes {_text(declared)} from {reason}{where}."
        exact = step.exact[cell]
        if hit.kind == "precision":
            return f"{title} adds the most error of its own{where}: {_text(exact)} {self._becomes(hit, declared)}."
        result = f"its result, {_text(exact)}," if np.isfinite(exact) else "its result"
        return f"{title} {hit.kind}s{where}: {result} {self._becomes(hit, declared)}."

    def _becomes(self, hit: Hit, declared: Any) -> str:
        dtype = self._runs.dtype(hit.place[0])
        element = element_of(dtype)
        if hit.kind == "overflow":
            limit = _text(overflow_limit(dtype))
            return f"becomes {_text(declared)} in {element}, which overflows from {limit}"
        if hit.kind == "underflow":
            least = number_text(float(ml_dtypes.finfo(dtype).smallest_subnormal), 2)
            return f"becomes {_text(declared)} in {element}, which has nothing between 0 and {least}"
        return f"is rounded to {_text(declared)} in {element}" if hit.kind == "precision" else f"is NaN in {element}"

    def _where(self, hit: Hit) -> str:
        """The operands of the hit's first cell, and the features that they come from."""
        texts = {}
        for operand, cell in _operands_at(self._runs, hit):
            declared, wide = operand.declared[cell], operand.wide[cell]
            name = self._program.shown[operand.name] if operand.name and operand.is_data else None
            if hit.kind == "flip" and name and declared != wide:
                texts[name] = f"{name} = {number_text(wide)} becomes {number_text(declared)}"
            elif hit.kind != "flip":
                constant = "the constant" if len(operand.param) == 1 else operand.param
                texts[name or operand.param] = (
                    f"{name} = {_text(declared)}" if name else f"{constant} is {_text(declared)}"
                )
        features = [name for name in self.features(hit) if name not in texts]
        origin = f" (from {brief(features, 3)})" if features and hit.kind != "nan" else ""
        return f", where {' and '.join(list(texts.values())[:3])}{origin}" if texts else origin

    def _nan_reason(self, hit: Hit) -> str:
        step = self._runs.step(hit.place)
        used = [each.declared[cells] for each, cells in step.behind(_only(hit.cells))]
        cells = np.concatenate([each for each in used if each.dtype.kind == "f"] or [np.zeros(0)])
        infs, named = cells[np.isinf(cells)], functions(self._program, step.op)
        if "softmax" in named:
            return "a row that is all -inf" if len(infs) == len(cells) and (infs < 0).all() else "inf − inf"
        if not len(infs):
            outside = (reason for function, reason in _OUT_OF_DOMAIN.items() if function in named and cells.min() < 0)
            return next(outside, "0 / 0" if (cells == 0).any() else "an operand outside its domain")
        if named[:1] == ["div"]:
            return "inf / inf"
        if named[:1] == ["mul"] or (step.family.name == "contraction" and len(infs) == 1):
            return "0 × inf"
        is_sum = step.family.name in ("reduction", "contraction") or named[:1] in (["add"], ["sub"])
        return "inf − inf" if is_sum else "an infinite operand"

    def _source(self, hit: Hit) -> str:
        name = hit.place[0]
        declared, wide = self._values(hit.place, first_cell(hit.cells))
        if hit.kind == "constant":
            return f"The {_text(declared)} is the constant {name}, which was stored that way."
        if hit.kind in ("flip", "decision"):
            return f"{name} went another way than in fp32."
        if is_entry(self._runs, name):
            return f"At {name}, {self._cause(hit)}"
        if hit.kind == "precision":
            return f"It starts with rounding: {name} is {_text(declared)}, but {_text(wide)} in fp32."
        return f"The {_text(declared)} comes from {name}" + (
            f", which is {_text(wide)} in fp32." if wide != declared else "."
        )

    def _effect(self, fault: Fault) -> str:
        symptom, shown = fault.hit.symptom, self._program.shown
        name, cells = symptom.place[0], symptom.cells
        own_rows = self._runs.rows(fault.hit.cells)
        if own_rows is not None and self._runs.rows(cells) is not None:
            in_row = cells & (np.arange(len(cells)) == np.argmax(own_rows)).reshape(-1, *[1] * (cells.ndim - 1))
            cells = in_row if in_row.any() else cells
        if fault.key.harm == Harm.NAN and (pair := self._runs.pair(symptom.place)):
            cells = is_nan if (is_nan := cells & np.isnan(pair.declared)).any() else cells
        declared, wide = self._values(symptom.place, first_cell(cells))
        rows = candidates(self._runs, fault.rows) if self._names_rows and symptom.grade != "largest" else ""
        if symptom.grade == "swallowed":
            return f"{shown[name]} compares the NaN, and so is {_text(declared)}{rows}."
        if not distance(np.asarray(declared), np.asarray(wide)):
            both = ", in fp32 too" * (self._runs.wide is not self._runs.declared)
            return f"{shown[name]} is {_text(declared)}{rows}{both}."
        flipped = [shown[each] for each in sorted(fault.through) if each != name]
        flips = f"That flips {brief(flipped, 2)}. " if flipped and fault.key.harm == Harm.FLIPS else ""
        values = f"{_text(declared)} under the declared types, but {_text(wide)} in fp32"
        return f"{flips}{shown[name]} is {values}." + (f" This happens{rows}." if rows else "")

    def _in_cells(self, hit: Hit) -> str:
        return f" in {counted(int(hit.cells.sum()), 'cell')}" if hit.cells.size > 1 else ""

    def _values(self, place: Place, cell: tuple[int, ...]) -> tuple[Any, Any]:
        pair = self._runs.pair(place)
        assert pair is not None
        return pair.declared[cell], pair.wide[cell]
