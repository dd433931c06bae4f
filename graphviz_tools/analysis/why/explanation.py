"""Why a cell is what it is: the answer, the formula, the values on the way and the input cells behind it."""

import itertools
import math
from functools import cached_property
from typing import Any

import numpy as np

from ...core.errors import EvalError, InputError
from ...core.findings import Findings, brief, counted
from ...core.numbers import is_numeric
from ...engine.overrides import Index
from ...engine.trace import Trace
from ..cells import (
    Cell,
    as_trace,
    cell_text,
    chosen_cells,
    notable_cell,
    read,
    real,
    row_axis,
    row_position,
    shape_of,
    split_label,
)
from ..formulas.parts import Part
from ..formulas.writing import Formula, Writer, value_named
from ..scores import ranks
from ..sheets import Code, Sheet, Table, signed_text
from ..terms import Breakdown, by_candidate, fired
from .cone import Cone
from .contributions import Contributions, of_nearest_op, of_score
from .gap import Gap, gap_between
from .path import Path, Step, differ

_MOST_STEPS = 20
_LAST_STEPS = 8


class Explanation:
    """What `gt.why` found. Each part is worked out when it is first read."""

    def __init__(self, trace: Trace, name: str, start: Index | None) -> None:
        """`start` begins the indices of the cells to explain; None leaves the choice of one."""
        self._trace, self._writer = trace, Writer(trace)
        self._whole = trace.peek(name)
        self._has_cell = self._whole is not None and 0 not in shape_of(self._whole)
        self.name = name
        self.index: Index = notable_cell(self._whole, start or ()) if self._has_cell else ()
        self._start = self.index if start is None else start
        self._cell = Cell(name, trace.born(name) or 0, self.index)
        self.value: Any = read(trace.execution, self._cell) if self._has_cell else None
        axis = row_axis(trace, shape_of(self._whole)) if self._has_cell else None
        self.row: int | None = None if axis is None else self.index[axis]

    @cached_property
    def inputs(self) -> list[tuple[str, Index]]:
        """The (input name, index) of each input cell behind it."""
        masks = self._cone.inputs
        return [
            (name, tuple(index))
            for name in self._trace.program.body.params
            if name in masks
            for index in np.argwhere(masks[name]).tolist()
        ]

    @property
    def input_count(self) -> int:
        return sum(int(np.count_nonzero(mask)) for mask in self._cone.inputs.values())

    @property
    def exact(self) -> bool:
        """False if an op on the way does not say which cells it reads, so that all of them are counted."""
        return self._whole is not None and not self._cone.inexact

    @property
    def nodes(self) -> frozenset[str]:
        """The nodes of the graph that lie on the way."""
        return frozenset(self._cone.nodes)

    @cached_property
    def formula(self) -> Formula:
        return self._writer.formula(self.name, self._column)

    @cached_property
    def filled(self) -> str:
        """The formula with this cell's numbers in it."""
        latest = dict(sorted(self._cone.reached, key=lambda place: place[1]))

        def value_of(part: Part) -> str | None:
            place = (part.name, latest.get(part.name, -1))
            reach = self._cone.reached.get(place)
            cells = [at for at in (reach.first if reach else ()) if part.column is None or at[-1:] == (part.column,)]
            if reach and reach.cells == len(reach.first) and len(cells) == 1:
                value = read(self._trace.execution, Cell(*place, cells[0]))
                return cell_text(value) if value is np.ma.masked or real(value) is not None else None
            column = None if reach or self.row is None else by_candidate(self._trace, part)
            return None if column is None else cell_text(column[self.row])

        return self._writer.filled(self.name, self._column, value_of)

    @cached_property
    def steps(self) -> list[Step]:
        """The values on the way: all of them if they are few, and else the ends and faults of the main path."""
        if self._is_small:
            reached = sorted(self._cone.reached.items(), key=lambda each: (each[0][1], self._order(each[0][0])))
            return [self._path.step(Cell(*place, at)) for place, reach in reached for at in reach.first]
        cells = self._main
        if len(cells) <= _MOST_STEPS:
            return list(map(self._path.step, cells))
        states = [self._state(cell) for cell in cells]
        turns = [at for at in range(1, len(cells)) if states[at] > states[at - 1]]
        nonfinite = [at for at in turns if states[at] > 1]
        around = {near for at in (nonfinite or turns)[-2:] for near in range(max(at - 2, 0), min(at + 2, len(cells)))}
        return [self._path.step(cells[at]) for at in sorted({0, 1, *around, *range(len(cells))[-_LAST_STEPS:]})]

    @cached_property
    def faults(self) -> list[Step]:
        """The steps at which this cell went wrong, the first cause first; none if it is sound."""
        if not self._has_cell or not self._state(self._cell):
            return []
        spoiled = list(itertools.takewhile(self._state, reversed(self._main)))
        on_path = {cell[:2] for cell in spoiled}
        return [step for step in self.steps if step.fault and (step.name, step.position) in on_path]

    @cached_property
    def findings(self) -> Findings:
        """The run's findings at the ops on the way that touch this candidate."""
        return Findings(
            finding
            for position in sorted(
                {position for name, position in self._cone.reached if name in self._producers and position}
            )
            for finding in self._trace.findings_at(position)
            if finding.kind not in ("nan", "overflow") and (not finding.rows or self.row in finding.rows)
        )

    @cached_property
    def contributions(self) -> Contributions | None:
        if self._breakdown and self.row is not None and (found := of_score(self._trace, self._breakdown, self.row)):
            return found
        return of_nearest_op(self._trace, self._writer, self._path, self._main)

    @cached_property
    def removed_by(self) -> list[str]:
        """The filters that removed this candidate."""
        if self._breakdown is None or self.row is None or self.name != self._trace.program.score:
            return []
        return [
            self._breakdown.label(each.part) + ("" if each.removes_when else " being false")
            for each in fired(self._trace, self._breakdown.filters, self.row)
        ]

    @property
    def fp32(self) -> Any:
        """The cell in an fp32 run; None if the program has no narrower floats."""
        return self._path.wide(self._cell) if self._has_cell else None

    @property
    def subject(self) -> str:
        names = self._writer.names
        if self.row is None or sum(size != 1 for size in shape_of(self._whole)) > 2 or len(self._whole) == 1:
            return names.cell(self.name, self.index)
        return f"{names.part(Part(self.name, self._column))} for {self._trace.inputs.row_name(self.row)}"

    @property
    def answer(self) -> str:
        if not self._has_cell:
            return "Not computed" if self._whole is None else "It has no cells"
        text = cell_text(self.value)
        text = text.capitalize() if text in ("true", "false", "unknown") else text
        if self.removed_by:
            return f"Filtered out by {' and '.join(self.removed_by)}"
        if differ(self.value, self.fp32):
            return f"{text}, but {cell_text(self.fp32)} in fp32"
        scores = by_candidate(self._trace, Part(self.name)) if self.name == self._trace.program.score else None
        if scores is not None and len(scores) > 1 and self.row is not None and self.value is not np.ma.masked:
            return f"{text}, which ranks {ranks(scores)[self.row]} of {len(scores):,}"
        return text

    @property
    def problem(self) -> str:
        """Why there is no number, if there is none."""
        if self._whole is None or self.value is np.ma.masked:
            try:
                self._trace[self.name]
            except EvalError as error:
                return str(error)
        return ""

    @property
    def chain(self) -> str:
        """The main path in brief, such as "86400 → inf → inf >= 691200 → true"."""
        if not 1 < len(self._main) <= _MOST_STEPS:
            return ""
        values = [
            text
            for text, _ in itertools.groupby(cell_text(read(self._trace.execution, cell)) for cell in self._main[:-1])
        ]
        last = self._path.step(self._cell)
        is_test = isinstance(last.value, np.bool_) and " " in last.text
        ends = [last.text] * is_test + [cell_text(last.value)] * (is_test or cell_text(last.value) != values[-1])
        return " → ".join([*values, *ends]) if is_numeric(self._whole) and len(values) + len(ends) > 1 else ""

    @property
    def sources(self) -> str:
        """The input cells behind it, in a sentence."""
        count, names = self.input_count, self._writer.names
        if not count:
            return "It depends on no input cell." if self._has_cell else ""
        if count > 64:
            listed = brief(
                f"{np.count_nonzero(mask):,} of {names.value(name)}" for name, mask in self._cone.inputs.items()
            )
        else:
            listed = brief((self._input_name(name, index) for name, index in self.inputs), 8)
        vague = brief(dict.fromkeys(op.type for op in self._cone.inexact.values()), 3)
        caveat = f" That may be too many: every operand cell of {vague} is counted." if vague else ""
        return f"It depends on {counted(count, 'input cell')}: {listed}.{caveat}"

    @cached_property
    def _cone(self) -> Cone:
        cells = np.zeros(shape_of(self._whole), bool)
        cells[self._start] = self._has_cell
        return Cone(self._trace, self.name, cells)

    @cached_property
    def _path(self) -> Path:
        return Path(self._trace, self._writer)

    @cached_property
    def _main(self) -> list[Cell]:
        return self._path.main(self._cell) if self._has_cell else []

    @cached_property
    def _breakdown(self) -> Breakdown | None:
        is_number = self._has_cell and is_numeric(self._whole) and self._whole.dtype != bool
        ranked = is_number and by_candidate(self._trace, Part(self.name, self._column)) is not None
        return Breakdown(self._trace, self.name, self._column) if ranked else None

    @property
    def _producers(self) -> Any:
        return self._trace.program.producers

    @property
    def _column(self) -> int | None:
        return self.index[-1] if self.index and (self._writer.parts.width(self.name) or 0) > 1 else None

    @property
    def _is_small(self) -> bool:
        return self._has_cell and sum(reach.cells for reach in self._cone.reached.values()) <= _MOST_STEPS

    def _order(self, name: str) -> int:
        return self._trace.program.order[self._trace.program.node(name)]

    def _state(self, cell: Cell) -> int:
        """0 for a sound cell, 1 if it is far from fp32, 2 for inf and 3 for NaN."""
        value = read(self._trace.execution, cell)
        number = real(value) or 0.0
        return 3 if math.isnan(number) else 2 if math.isinf(number) else int(differ(value, self._path.wide(cell)))

    def _input_name(self, name: str, index: Index) -> str:
        label = self._writer.names.cell(name, index)
        is_other_row = len(index) == 2 and index[0] != self.row and self._writer.names.feature(name, index[1])
        return f"{label} of {self._trace.inputs.row_name(index[0])}" if is_other_row else label

    def _sheet(self) -> Sheet:
        sections: list[str | Code | Table] = [self.problem, Code(repr(self.formula).splitlines())]
        if self._has_cell:
            sections[-1] = Code([*repr(self.formula).splitlines(), *filter(None, [f"= {self.filled}", self.chain])])
            sections += [
                f"▲ Step {step.position}: {step.cause}" if step.position else f"▲ {step.cause}" for step in self.faults
            ]
            sections += [f"▲ {finding.op}: {finding.message}" for finding in self.findings[:3]]
            sections += [self._contribution_table(), self._step_table(), self.sources]
        return Sheet(self.subject, self.answer, sections)

    def _contribution_table(self) -> str | Table:
        if self.contributions is None:
            return ""
        terms = self.contributions.terms
        rows = [(term.label, term.text, signed_text(term.amount)) for term in terms]
        return Table((f"terms of {self.contributions.to}", "", "gives"), rows, 1, [(0, term.amount) for term in terms])

    def _step_table(self) -> Table:
        has_twin = self.fp32 is not None
        rows = [
            (
                str(step.position or ""),
                self._writer.names.value(step.name) if step.position else "",
                step.text,
                cell_text(step.value),
                *["" if step.fp32 is None else cell_text(step.fp32)] * has_twin,
            )
            for step in self.steps
        ]
        return Table(("step", "value", "on the way", self._trace.precision, *["fp32"] * has_twin), rows, 3)

    def __repr__(self) -> str:
        return self._sheet().text()

    def _repr_html_(self) -> str:
        return self._sheet().html()


def why(trace: Trace, name: str | None = None, row: Any = None, index: Any = None, versus: Any = None) -> Any:
    """Follow a cell back to the input cells that it came from. `name` is the score by default.

    `row` is a candidate's position or id. `index` is any cell, or with `row` a cell of that candidate. With another
    candidate as `versus`, the answer is instead which sub-scores account for the gap between the two.
    """
    trace = as_trace(trace, "gt.why")
    name, within = split_label(trace.program, name)
    name = value_named(trace.program, name)
    if within is not None:
        row, index = 0 if row is None else row, within
    if versus is not None:
        return _gap(trace, name, row, index, versus)
    if trace.reached(name) and (trace.peek(name) is None or 0 in shape_of(trace.peek(name))):
        return Explanation(trace, name, None)
    start = chosen_cells(trace, name, row, index)
    return Explanation(trace, name, None if row is None and index is None else start)


def _gap(trace: Trace, name: str, row: Any, index: Any, versus: Any) -> Gap:
    if row is None:
        raise InputError("versus= compares two candidates, so give row= too.")
    cell = chosen_cells(trace, name, row, index)
    column = cell[-1] if index is not None and shape_of(trace.value(name))[-1:] != (1,) and len(cell) > 1 else None
    return gap_between(trace, name, column, (row_position(trace, row), row_position(trace, versus)))
