"""Opens any form of TOSA as a Program."""

from ...core.dialect import Dialect
from ...core.errors import LoadError
from ...core.findings import Finding
from ...core.linking import link
from ...core.ops import Op
from ...core.program import Program
from ...core.source import Source
from .details import Graph
from .ops import OPS
from .recognition import form_of
from .serialised.building import build
from .serialised.flatbuffer import read_flatbuffer
from .serialised.flatc import read_json


def read(dialect: Dialect, source: Source, function: str | None) -> Program:
    graph = _open(source, function)
    link(graph.body, graph.text)
    program = Program(
        dialect,
        graph.body,
        graph.text,
        graph.text.name,
        graph.version,
        graph.function,
        graph.functions,
        tuple(graph.findings),
        graph.defaults,
        details={"tosa": graph.details},
    )
    graph.details.checked_late.update(op for op in program.ops.values() if _is_open(program, op))
    return program


def _open(source: Source, function: str | None) -> Graph:
    findings: list[Finding] = []
    match form_of(source):
        case "flatbuffer":
            return build(*read_flatbuffer(source), source.name, function, findings)
        case "json":
            return build(*read_json(source.text, findings), source.name, function, findings)
        case "bytecode":
            raise LoadError(
                f"{source.name} is MLIR bytecode. Print it as text first, with `tosa-opt` or `mlir-opt` and no passes."
            )
    raise LoadError(f"{source.name} is not TOSA.")


def _is_open(program: Program, op: Op) -> bool:
    """Whether some of an op's rules can be judged only once it has its operands."""
    ports = OPS[op.kind].signature.ports if op.kind in OPS else {}
    return any(
        program.types[name].static_shape is None
        or (param in ports and ports[param].is_constant and name not in program.constants)
        for param, name in op.reads()
    )
