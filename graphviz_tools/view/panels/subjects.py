"""What the inspector and the table both need to know about the op behind a value."""

from ...analysis.formulas.writing import Writer
from ...core.dialect import Description
from ...core.ops import Op, Operand, operands_of
from ..grids import cut_end
from ..session import Session

QUICK_CELLS = 2**16
"""Past this size, work on a value's cells waits for a query, so that a step is never slow."""
_FORMULA_LINES = 4
_DEEP_OPS, _DEEP_FORMULA_NODES = 1000, 40
_LONGEST_LINE = 240


def op_of(session: Session, name: str) -> Op | None:
    """The op behind a value. A closed idiom counts as one op."""
    program = session.program
    node = program.node(name)
    is_folded = node in program.folds and session.graph.closed_box(node) is not None
    return program.folds[node].op if is_folded else program.ops.get(node)


def operands(op: Op) -> list[tuple[str, Operand]]:
    return [(param, operand) for param, argument in op.args.items() for operand in operands_of(argument)]


def description(session: Session, op: Op | None) -> Description:
    """What the dialect says of an op: with its operands' values if it has run and they are small."""
    program, trace = session.program, session.trace
    if op is None:
        return Description()
    try:
        is_light = all((program.type_of(operand).cells or 0) <= QUICK_CELLS for _, operand in operands(op))
        has_run = bool(trace.born(op.name)) and is_light and trace.failure(op.name) is None
        site = trace.call(op.name, op is not program.ops[op.name]) if has_run else program.site(op)
        return program.dialect.describe(site, session.row)
    except program.MALFORMED:
        return Description()


def formula_lines(session: Session, name: str, column: int | None = None) -> list[str]:
    program, execution = session.program, session.stepper.execution
    written = session.memo("formula lines", execution, dict[tuple[str, int | None], list[str]])
    if (name, column) not in written:
        writer = session.memo("formula writer", execution, lambda: _writer(session))
        lines = (
            writer.formula(name, column).lines if name in program.producers and name not in program.constants else []
        )
        kept = [cut_end(line, _LONGEST_LINE) for line in lines[:_FORMULA_LINES]]
        written[name, column] = [*kept, "…"] if len(lines) > len(kept) else kept
    return written[name, column]


def _writer(session: Session) -> Writer:
    """In a deep network a formula could always go further back, and only its first lines are shown."""
    is_deep = len(session.program.ops) > _DEEP_OPS
    return Writer(session.trace, most_nodes=_DEEP_FORMULA_NODES) if is_deep else Writer(session.trace)
