"""`gt.why` and its answer."""

from functools import cached_property
from typing import Any, overload

from ...core.errors import InputError
from ...core.findings import counted
from ...engine.overrides import Index
from ...engine.trace import Trace
from ..cells import as_trace, chosen_cells, notable_cell, row_position, shape_of
from ..formulas.names import split_label, value_named
from ..formulas.writing import Formula
from ..sheets import Displayed, Sheet
from . import wording
from .cone import Cone
from .contributions import Contribution
from .gap import Gap, gap_between
from .inquiry import Inquiry
from .steps import Step


class Explanation(Displayed):
    """Why a cell is what it is."""

    def __init__(self, inquiry: Inquiry, asked: Index | None = None) -> None:
        """`asked` begins the indices of all the cells that the user asked about, if there may be more than one."""
        self._inquiry, self._asked = inquiry, asked
        self.name = inquiry.name
        self.index = inquiry.cell.at
        self.value = inquiry.value

    @property
    def answer(self) -> str:
        return wording.answer(self._inquiry)

    @property
    def fp32(self) -> Any:
        """The cell in an fp32 run; None if the program has no narrower floats."""
        return self._inquiry.fp32

    @cached_property
    def inputs(self) -> list[tuple[str, Index]]:
        """The (input name, index) of each input cell behind it. Changing any other leaves it as it is."""
        return self._cone.input_cells()

    @property
    def exact(self) -> bool:
        """False if an op on the way does not say which cells it reads, so that all of them are counted."""
        return not self._inquiry.problem and not self._cone.inexact

    @property
    def nodes(self) -> frozenset[str]:
        """The nodes of the graph that lie on the way."""
        return frozenset(self._cone.nodes)

    @property
    def formula(self) -> Formula:
        return self._inquiry.formula

    @property
    def filled(self) -> str:
        """The formula with this cell's numbers in it."""
        return self._inquiry.filled

    @property
    def steps(self) -> list[Step]:
        """The values on the way: all of them if they are few, and else the ends and faults of the main path."""
        return list(self._inquiry.steps)

    @property
    def faults(self) -> list[Step]:
        """The steps at which this cell went wrong, the first cause first; none if it is sound."""
        return list(self._inquiry.faults)

    @property
    def contributions(self) -> list[Contribution]:
        """The terms of a score, or of the nearest sum or matrix product, largest first."""
        return list(self._inquiry.contributions.terms) if self._inquiry.contributions else []

    @property
    def removed_by(self) -> list[str]:
        """The filters that replaced this candidate's score."""
        return wording.filter_names(self._inquiry)

    @property
    def _is_one_cell(self) -> bool:
        return self._asked is None or set(self._inquiry.shape[len(self._asked) :]) <= {1}

    @cached_property
    def _cone(self) -> Cone:
        return self._inquiry.cone if self._is_one_cell else Cone.of(self._inquiry.trace, self.name, self._asked)

    def _sheet(self) -> Sheet:
        if self._is_one_cell:
            return wording.sheet(self._inquiry)
        count = counted(self._cone.input_count, "input cell")
        return wording.sheet(self._inquiry, f"Choose another cell with index=. All that you asked about need {count}.")


@overload
def why(trace: Trace, name: str | None = None, row: Any = None, index: Any = None) -> Explanation: ...
@overload
def why(trace: Trace, name: str | None = None, row: Any = None, index: Any = None, *, versus: Any) -> Gap: ...
def why(
    trace: Trace, name: str | None = None, row: Any = None, index: Any = None, *, versus: Any = None
) -> Explanation | Gap:
    """Follow a cell back to the input cells that it came from. `name` is the score by default.

    `row` is a candidate's position or id. `index` is any cell, or with `row` a cell of that candidate. With neither,
    it is the first NaN or inf, or else the first cell. With another candidate as `versus`, the answer is instead which
    sub-scores account for the gap between the two.
    """
    trace = as_trace(trace, "gt.why")
    if versus is None:
        return Explanation(*inquire(trace, name, row, index))
    if row is None:
        raise InputError("versus= compares two candidates, so give row= too.")
    inquiry, asked = inquire(trace, name, row, index)
    column = inquiry.part.column if asked == inquiry.cell.at else None
    return gap_between(trace, inquiry.name, column, (row_position(trace, row), row_position(trace, versus)))


def inquire(trace: Trace, label: str | None, row: Any, index: Any) -> tuple[Inquiry, Index | None]:
    """About the cell that a user means, and how the indices of all those that they asked about begin."""
    label, within = split_label(trace.program, label)
    name = value_named(trace.program, label)
    if within is not None:
        row, index = 0 if row is None and len(within) == 1 else row, within
    if trace.reached(name) and (trace.peek(name) is None or 0 in shape_of(trace.peek(name))):
        return Inquiry(trace, name, None), None
    asked = chosen_cells(trace, name, row, index)
    inquiry = Inquiry(trace, name, notable_cell(trace.value(name), asked))
    return inquiry, None if row is None and index is None else asked
