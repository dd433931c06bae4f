"""All the cells that some cells of a value came from."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.families import Contraction, Elementwise, Movement, Reduction, ShapeOnly
from ...core.ops import Op
from ...core.sites import Call
from ...core.types import Array
from ...engine.execution import Execution
from ...engine.overrides import Index
from ...engine.record import Place
from ...engine.trace import Trace
from ..cells import shape_of

_KEPT_CELLS = 64
_LARGEST_SIZE_OPERAND = 16


class Reach(NamedTuple):
    """The cells of one value that lie in a cone."""

    cells: int
    first: tuple[Index, ...]
    """The first few."""


def op_behind(execution: Execution, name: str) -> Op:
    """A value's op, or the idiom that ends in it, unless an edit has changed what that idiom does."""
    program, overrides = execution.program, execution.settings.overrides
    op = program.producers[name]
    if (fold := program.folds.get(op.name)) is None:
        return op
    operands = {operand for _, operand in fold.op.reads()}
    inner = (operand for member in fold.members for _, operand in member.reads() if operand not in operands)
    return op if overrides and any(operand in overrides for operand in inner) else fold.op


def unedited(execution: Execution, name: str, cells: Array) -> Array:
    """Those of `cells` that no override replaced."""
    if (override := execution.settings.overrides.get(name)) is None:
        return cells
    cells = np.array(cells & (override.whole is None))
    for index in override.cells:
        cells[index] = False
    return cells


def operand_cells(call: Call, cells: Array, result: int) -> Iterator[tuple[str, str, Array]]:
    """The parameter, name and cells of each named operand that `cells` of a result depend on."""
    for param, operand, mask in call.operands(call.depends(cells, result)):
        if isinstance(operand, str) and mask.any():
            yield param, operand, mask


class Cone:
    """Follows cells back, latest value first.

    A cell also depends on the shapes that it passed through, and a shape may depend on cells, as after `non_zero`. So
    a value is visited either for some of its cells or for its shape alone.
    """

    def __init__(self, trace: Trace, name: str, cells: Array) -> None:
        self._execution, self._program, self._record = trace.execution, trace.program, trace.execution.record
        self.reached: dict[Place, Reach] = {}
        self.inputs: dict[str, Array] = {}
        self.nodes: set[str] = set()
        """The nodes on the way, with every member of an idiom."""
        self.inexact: dict[str, Op] = {}
        """The ops on the way that do not say which cells they read."""
        self._wanted: dict[Place, Array | None] = {}
        self._waiting: list[tuple[int, int, Place]] = []
        self._shaped: set[Place] = set()
        self._want((name, trace.born(name) or 0), cells)
        self._want_enclosing_conditions(trace, name)
        while self._waiting:
            place = heapq.heappop(self._waiting)[-1]
            self._visit(place, self._wanted.pop(place))

    @classmethod
    def of(cls, trace: Trace, name: str, start: Index | None) -> "Cone":
        """The cone of the cells whose indices begin with `start`; with None, of no cell."""
        cells = np.zeros(shape_of(trace.peek(name)), bool)
        cells[start or ()] = start is not None
        return cls(trace, name, cells)

    @property
    def input_count(self) -> int:
        return sum(int(np.count_nonzero(mask)) for mask in self.inputs.values())

    def input_cells(self) -> list[tuple[str, Index]]:
        """In the order of the program's inputs."""
        names = [name for name in self._program.body.params if name in self.inputs]
        return [(name, tuple(index)) for name in names for index in np.argwhere(self.inputs[name]).tolist()]

    def _want(self, place: Place | None, cells: Array | None) -> None:
        """Ask for some cells of a value, or with None for its shape."""
        if place is None or place[0] not in self._program.types:
            return
        if cells is None and (place in self._shaped or self._program.types[place[0]].static_shape is not None):
            return
        if place not in self._wanted:
            order = self._program.order[self._program.node(place[0])]
            heapq.heappush(self._waiting, (-place[1], -order, place))
        earlier = self._wanted.get(place)
        self._wanted[place] = earlier if cells is None else cells if earlier is None else earlier | cells

    def _want_whole(self, place: Place | None) -> None:
        if place is not None and self._record.root(place) not in self._record.failures:
            self._want(place, np.broadcast_to(True, shape_of(self._execution.value(*place))))

    def _want_enclosing_conditions(self, trace: Trace, name: str) -> None:
        """Which turn of a loop was the last is decided by its conditions."""
        node = self._program.node(name)
        while node in self._program.owners:
            node = self._program.owners[node][0].name
            passed = trace.passed(node)
            for condition in passed.conditions if passed else ():
                self._want_whole(condition)

    def _visit(self, place: Place, cells: Array | None) -> None:
        name, position = place
        self._shaped.add(place)
        if cells is not None:
            self._note(place, cells)
            if name in self._program.body.params:
                self.inputs[name] = self.inputs.get(name, False) | cells
            cells = unedited(self._execution, name, cells)
            cells = cells if cells.any() else None
        override = self._execution.settings.overrides.get(name)
        if override is not None and override.stands_alone(self._program.types[name]):
            return
        if (passed := self._record.passed.get(place)) is not None:
            self._want(passed.source, cells)
            for condition in passed.conditions:
                self._want_whole(condition)
        elif override is not None and self._is_handed_on(name):
            self._want_all_before(place)
        elif name in self._program.producers and name not in self._program.constants:
            self._visit_op(op_behind(self._execution, name), name, position, cells)

    def _is_handed_on(self, name: str) -> bool:
        op = self._program.producers.get(name)
        return name in self._program.owners if op is None else bool(op.blocks or (op.state and op.state[0] == "read"))

    def _want_all_before(self, place: Place) -> None:
        """A run does not record where an edited result of a branch, loop or state came from."""
        node = self._program.node(place[0])
        self.inexact[node] = self._program.ops.get(node) or self._program.owners[node][0]
        for name in self._program.body.params:
            self._want_whole((name, 0))

    def _visit_op(self, op: Op, name: str, position: int, cells: Array | None) -> None:
        definition = self._program.site(op).definition
        for param, operand in op.reads():
            source = self._record.place(operand, position)
            gives_size = self._program.types[name].static_shape is None and self._may_give_size(op, param, operand)
            if definition.sized_by_data or gives_size:
                self._want_whole(source)
            else:
                self._want(source, None)
        if cells is None:
            return
        if op is not self._program.ops[op.name]:
            self.nodes.update(member.name for member in self._program.folds[op.name].members)
        try:
            used = list(operand_cells(self._execution.call(op, position), cells, op.results.index(name)))
        except self._program.MALFORMED:
            self.inexact[op.name] = op
            for _, operand in op.reads():
                self._want_whole(self._record.place(operand, position))
            return
        computed = [(operand, mask) for _, operand, mask in used if operand not in self._program.constants]
        if not definition.family.exact and computed:
            self.inexact[op.name] = op
        for _, operand, mask in used:
            if operand not in self._program.constants or operand in self._execution.settings.overrides:
                self._want(self._record.place(operand, position), mask)

    def _may_give_size(self, op: Op, param: str, operand: str) -> bool:
        """Whether an operand's cells may set the result's shape, as the bounds of a slice do."""
        family, type_ = self._program.site(op).definition.family, self._program.types[operand]
        if isinstance(family, Elementwise | Contraction) or operand in self._program.constants:
            return False
        data = family.measured if isinstance(family, ShapeOnly) else ()
        if isinstance(family, Movement | Reduction):
            data = (family.data,) if isinstance(family.data, str) else family.data
        if param in data or type_.kind == "object":
            return False
        if type_.is_float:
            return type_.cells == 1
        return type_.shape is None or (type_.cells is not None and type_.cells <= _LARGEST_SIZE_OPERAND)

    def _note(self, place: Place, cells: Array) -> None:
        self.nodes.add(self._program.node(place[0]))
        count = int(np.count_nonzero(cells))
        flat = np.flatnonzero(cells) if count <= _KEPT_CELLS else [np.argmax(cells)]
        first = tuple(tuple(map(int, np.unravel_index(at, cells.shape))) for at in flat)
        if earlier := self.reached.get(place):
            first = tuple(dict.fromkeys((*earlier.first, *first)))
            count = max(count, earlier.cells, len(first))
        self.reached[place] = Reach(count, first)
