"""The order in which ops run: straight through a block, and into the blocks that control-flow ops ask for."""

from __future__ import annotations

import functools
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

from ..core.checks import missing_operands
from ..core.definitions import Flow, Handle
from ..core.errors import EvalError
from ..core.limits import limits
from ..core.ops import Block, Literal, Op, Operand, operands_of
from ..core.sites import Call

if TYPE_CHECKING:
    from .execution import Execution

Turn = tuple[int, ...]
Visit = tuple[Op, Turn]


class Schedule:
    """Yields each op to run, with its turn. It evaluates nothing, so it can be replayed after an interrupt."""

    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._record = execution.record
        self._position = 0
        self._turns = 0
        self._state: dict[str, tuple[str, int]] = {}

    def __iter__(self) -> Iterator[Visit]:
        return self._block(self._execution.program.body, ())

    def _block(self, block: Block, turn: Turn) -> Iterator[Visit]:
        program = self._execution.program
        for op in program.steps_of(block):
            if op.blocks and program.definition(op).is_control_flow:
                yield from self._control(op, turn)
            self._position += 1
            if op.state is not None:
                self._touch_state(op, *op.state)
            yield op, turn

    def _touch_state(self, op: Op, access: str, state: str) -> None:
        if access == "write":
            self._state[state] = (op.name, self._position)
        else:
            self._record.pass_on(op.name, self._position, self._state.get(state, (state, 0)))

    def _control(self, op: Op, turn: Turn) -> Iterator[Visit]:
        if not turn:
            self._turns = 0
        conditions: list[tuple[str, int]] = []
        try:
            results = yield from self._drive(op, turn, conditions)
            if len(results) != len(op.results):
                raise EvalError(f"{op.type} declares {len(op.results)} results, but its block gives {len(results)}.")
        except self._execution.program.MALFORMED as error:
            self._execution.fail(op, self._position + 1, error)
            return
        for name, handle in zip(op.results, results, strict=True):
            self._record.pass_on(name, self._position + 1, handle[:2], tuple(conditions))

    def _drive(
        self, op: Op, turn: Turn, conditions: list[tuple[str, int]]
    ) -> Generator[Visit, None, tuple[Handle, ...]]:
        def read(place: tuple[str, int]) -> Any:
            conditions.append(place)
            return self._execution.value(*place)

        def handle(operand: Operand) -> Handle:
            if isinstance(operand, Literal):
                place = self._record.keep_literal(op, operand)
            else:
                place = self._record.origin(operand, self._position + 1)
            return Handle(*place, functools.partial(read, place))

        definition = self._execution.program.definition(op)
        if problem := missing_operands(op, definition):
            raise EvalError(problem)
        args: dict[str, Any] = dict.fromkeys(definition.variadic, ())
        for param, argument in op.args.items():
            if definition.accepts(param):
                handles = tuple(map(handle, operands_of(argument)))
                args[param] = handles if param in definition.variadic else handles[0]
        flow: Flow = definition.apply(Call(self._execution.program, op, definition, args, turn))[0]
        entered: dict[Block, int] = {}
        try:
            block, arguments = next(flow)
            while True:
                entered[block] = entered.get(block, -1) + 1
                if entered[block] and block is op.blocks[-1]:
                    self._turns += 1
                    limits.check(
                        "loop_turns", self._turns + 1, "The loop may never end: its number of turns", EvalError
                    )
                if len(arguments) != len(block.params):
                    raise EvalError(f"Block {block.label} takes {len(block.params)} values, but gets {len(arguments)}.")
                for name, argument_handle in zip(block.params, arguments, strict=True):
                    self._execution.bind(name, self._position + 1, argument_handle[:2])
                yield from self._block(block, (*turn, entered[block]))
                block, arguments = flow.send(tuple(map(handle, block.outputs)))
        except StopIteration as end:
            return tuple(end.value)
