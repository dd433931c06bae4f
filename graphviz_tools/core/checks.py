"""Findings that need no evaluation."""

from collections.abc import Iterator

from .definitions import UNSUPPORTED, OpDef, unsupported_message
from .errors import EvalError
from .findings import Finding, Findings, brief
from .ops import Op
from .program import Program, require_program


def check(program: Program) -> Findings:
    """Repairs made while loading, ops that cannot be evaluated here, and every broken rule."""
    require_program(program)
    findings = [*program.findings, *program.dialect.check(program)]
    findings += [finding for op in program.ops.values() for finding in check_op(program, op)]
    return Findings(map(program.placed, findings))


def check_op(program: Program, op: Op) -> Iterator[Finding]:
    definition = program.definition(op)
    if definition is UNSUPPORTED:
        yield Finding("unsupported", op.name, unsupported_message(op))
    elif missing := missing_operands(op, definition):
        yield Finding("invalid", op.name, missing)
    elif definition.check is not None:
        try:
            for message in definition.check(program.site(op)):
                yield Finding("invalid", op.name, message)
        except EvalError as error:
            yield Finding(error.kind, op.name, str(error))
        except program.MALFORMED as error:
            yield Finding("invalid", op.name, f"The operands of {op.type} do not fit together: {error}")


def missing_operands(op: Op, definition: OpDef) -> str:
    """A message if the file left out operands that have no default."""
    missing = [param for param in definition.required if param not in op.args and param not in definition.variadic]
    return f"{op.type} needs {brief(missing, 8)}, which the file does not give." if missing else ""
