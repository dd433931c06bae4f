"""Notices a table whose columns are in another order than the program's own names for them say."""

from collections.abc import Iterator

import numpy as np

from ..core.families import Elementwise, Family, Movement
from ..core.findings import Finding, brief
from ..core.ops import Op
from .execution import Execution


def misplaced_columns(execution: Execution, position: int) -> Iterator[Finding]:
    """Columns feed an input in order, whatever the header says, so only a warning can show a mix-up."""
    program = execution.program
    for source, features in execution.inputs.features.items():
        places = {feature.casefold(): index for index, feature in enumerate(features)}
        misplaced = {}
        for name, column in _named_columns(execution, position, source):
            meant = places.get(program.dialect.tidy(name).casefold(), column)
            if meant != column:
                misplaced[name] = f"{features[meant]} from the column {features[column]}"
        if misplaced:
            message = (
                f"The table's columns seem out of order: the program reads {brief(misplaced.values(), 3)}. "
                f"Columns feed {source} in their order, not by name."
            )
            yield Finding("order", program.node(next(iter(misplaced))), message, "warning")


def _named_columns(execution: Execution, position: int, source: str) -> Iterator[tuple[str, int]]:
    """Values that a header names and that are one column of the input `source` or of its cast, with that column."""
    program, record = execution.program, execution.record
    headers = {feature.casefold() for feature in execution.inputs.features[source]}

    def readers(name: str, family: type[Family]) -> list[Op]:
        return [op for op in program.consumers.get(name, ()) if isinstance(program.definition(op).family, family)]

    for whole in (source, *(op.name for op in readers(source, Elementwise))):
        for op in readers(whole, Movement):
            place = record.place(op.name, position)
            if program.dialect.tidy(op.name).casefold() not in headers or place is None or place in record.failures:
                continue
            call, cells = execution.call(op, place[1]), np.ones(execution.value(*place).shape, bool)
            for _, operand, used in call.operands(call.depends(cells)):
                if operand == whole and len(columns := np.flatnonzero(used.any(axis=0))) == 1:
                    yield op.name, int(columns[0])
