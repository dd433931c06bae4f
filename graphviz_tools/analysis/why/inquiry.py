"""All that can be found out about one cell. Each part is worked out when it is first read."""

import itertools
import math
from functools import cached_property
from typing import Any

import numpy as np

from ...core.errors import EvalError
from ...core.findings import Findings
from ...engine.overrides import Index
from ...engine.trace import Trace
from ..cells import Cell, Spot, cell_label, read, real, row_axis, shape_of, value_text
from ..formulas.parts import Part
from ..formulas.writing import Formula, Writer
from ..scores import candidate_count, ranks
from ..terms import Breakdown, Filter, by_candidate, fired
from .caveats import caveats
from .cone import Cone
from .contributions import Contributions, of_nearest_op, of_score
from .path import Path
from .steps import Step, Steps

_MOST_STEPS = 20
_LAST_STEPS = 8


class Inquiry:
    def __init__(self, trace: Trace, name: str, index: Index | None) -> None:
        """`index` is None if the value failed or is empty."""
        self.trace, self.name, self.writer = trace, name, Writer(trace)
        self.has_cell = index is not None
        self.shape = shape_of(trace.peek(name))
        self.cell = Cell(name, trace.born(name) or 0, index or ())
        self.value: Any = read(trace.execution, self.cell) if self.has_cell else None
        axis = None if name in trace.program.constants else row_axis(trace, self.shape)
        self.row = None if axis is None or not index else index[axis]
        is_table = bool(index) and (self.writer.parts.width(name) or 0) > 1
        self.part = Part(name, self.cell.at[-1] if is_table else None)

    @property
    def has_others(self) -> bool:
        """Whether the candidate has more cells in this value."""
        return self.has_cell and math.prod(self.shape) > (1 if self.row is None else candidate_count(self.trace))

    def label(self, spot: Spot) -> str:
        return cell_label(self.trace, self.writer.names, spot, self.row)

    @cached_property
    def cone(self) -> Cone:
        return Cone.of(self.trace, self.name, self.cell.at if self.has_cell else None)

    @cached_property
    def path(self) -> Path:
        return Path(self.trace)

    @cached_property
    def main(self) -> list[Cell]:
        return self.path.main(self.cell) if self.has_cell else []

    @property
    def fp32(self) -> Any:
        return self.path.wide(self.cell) if self.has_cell else None

    @cached_property
    def formula(self) -> Formula:
        return self.writer.formula(self.name, self._written_column)

    @cached_property
    def filled(self) -> str:
        latest = dict(sorted(self.cone.reached, key=lambda place: place[1]))

        def value_of(part: Part) -> str | None:
            place = (part.name, latest.get(part.name, -1))
            if (reach := self.cone.reached.get(place)) is None:
                column = None if self.row is None else by_candidate(self.trace, part)
                return None if column is None else value_text(column[self.row])
            cells = [at for at in reach.first if part.column is None or at[-1:] == (part.column,)]
            if not cells and reach.cells == len(reach.first) and len(shape_of(self.trace.peek(part.name))) == 2:
                # A column that only a branch not taken reads.
                cells = [(row, part.column or 0) for row in {at[0] for at in reach.first}]
            if reach.cells > len(reach.first) or len(cells) != 1:
                return None
            value = read(self.trace.execution, Cell(*place, cells[0]))
            return value_text(value) if value is np.ma.masked or real(value) is not None else None

        return self.writer.filled(self.name, self._written_column, value_of)

    @property
    def is_small(self) -> bool:
        """Whether `steps` has every cell on the way."""
        return sum(reach.cells for reach in self.cone.reached.values()) <= _MOST_STEPS

    @cached_property
    def steps(self) -> list[Step]:
        """The values on the way: all of them if they are few, and else the ends and faults of the main path."""
        return list(map(Steps(self.path, self.writer, self.label).at, self._shown_cells())) if self.has_cell else []

    @cached_property
    def skips(self) -> set[int]:
        """The places in `steps` before which some are left out."""
        if self.is_small or not self.steps:
            return set()
        places = {cell: at for at, cell in enumerate(self.main)}
        shown = [places[Cell(step.name, step.position, step.index)] for step in self.steps]
        start = {0} if self.path.chief_operand(self.main[shown[0]]) else set()
        return start | {at for at in range(1, len(shown)) if shown[at] > shown[at - 1] + 1}

    @cached_property
    def faults(self) -> list[Step]:
        """The steps at which this cell went wrong, the first cause first; none if it is sound."""
        spoiled = set(itertools.takewhile(self.path.spoilage, reversed(self.main)))
        return [step for step in self.steps if step.fault and (step.name, step.position, step.index) in spoiled]

    @cached_property
    def findings(self) -> Findings:
        """The run's findings at the ops on the way that touch this candidate. `faults` has those about NaN and inf."""
        positions = {position for name, position in self.cone.reached if name in self.trace.program.producers}
        at_steps = (
            finding
            for position in sorted(positions - {0})
            for finding in self.trace.findings_at(position)
            if finding.kind not in ("nan", "overflow") and (not finding.rows or self.row in finding.rows)
        )
        return Findings([*at_steps, *caveats(self.trace, self.name, {self.row})])

    @cached_property
    def breakdown(self) -> Breakdown | None:
        """None unless the value is one number for each candidate."""
        numbers = by_candidate(self.trace, self.part) if self.has_cell else None
        if numbers is None or numbers.dtype == bool:
            return None
        return Breakdown(self.trace, self.name, self.part.column)

    @cached_property
    def contributions(self) -> Contributions | None:
        found = of_score(self.trace, self.breakdown, self.row or 0) if self.breakdown else None
        return found or of_nearest_op(self.trace, self.writer, self.path, self.main)

    @cached_property
    def filters(self) -> list[Filter]:
        """Those that replaced this candidate's score."""
        if self.name != self.trace.program.score or self.breakdown is None:
            return []
        return fired(self.trace, self.breakdown.filters, self.row or 0)

    @property
    def rank(self) -> tuple[int, int] | None:
        """The candidate's rank and the worst rank that there is, if the cell is a score among others."""
        scores = by_candidate(self.trace, self.part) if self.name == self.trace.program.score else None
        if scores is None or self.row is None or self.value is np.ma.masked:
            return None
        ranked = ranks(scores)
        return (int(ranked[self.row]), int(ranked.max())) if len(scores) > 1 else None

    @property
    def problem(self) -> str:
        """Why there is no number, if there is none."""
        if self.value is None or self.value is np.ma.masked:
            try:
                self.trace[self.name]
            except EvalError as error:
                return str(error)
        return ""

    @property
    def _written_column(self) -> int | None:
        return self.part.column if self.writer.parts.stands_apart(self.part) else None

    def _shown_cells(self) -> list[Cell]:
        if self.is_small:
            program = self.trace.program
            cells = [Cell(*place, at) for place, reach in self.cone.reached.items() for at in reach.first]
            if self.value is not np.ma.masked:
                cells = [cell for cell in cells if read(self.trace.execution, cell) is not np.ma.masked]
            # Unlike the cone, the main path enters an idiom or a constant that is to blame.
            return sorted({*cells, *self.main}, key=lambda at: (at.position, program.order[program.node(at.name)], at))
        if len(self.main) <= _MOST_STEPS:
            return self.main
        states = list(map(self.path.spoilage, self.main))
        worsened = [at for at in range(1, len(states)) if states[at] > states[at - 1]]
        worst = ([at for at in worsened if states[at] > 1] or worsened)[-2:]
        around = {near for at in worst for near in range(max(at - 2, 0), min(at + 2, len(states)))}
        start = (0, 1) if self.path.chief_operand(self.main[0]) is None else ()
        return [self.main[at] for at in sorted({*start, *around, *range(len(states))[-_LAST_STEPS:]})]
