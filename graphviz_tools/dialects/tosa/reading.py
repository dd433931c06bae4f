"""Opens any form of TOSA as a Program."""

from ...core.dialect import Dialect
from ...core.errors import LoadError
from ...core.findings import Finding
from ...core.linking import link
from ...core.ops import Op
from ...core.program import Program
from ...core.source import Source
from .conformance import Test
from .details import Graph
from .mlir.building import read_mlir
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
        case "test":
            return _open_test(source, function)
    if source.model is not None or (source.path is not None and source.path.is_dir()):
        raise LoadError(f"{source.name} is no TOSA program. Give a file, or a test's folder with its desc.json.")
    return read_mlir(source.text, function)


def _open_test(source: Source, function: str | None) -> Graph:
    assert source.path is not None
    test = Test.at(source.path.absolute())
    model = Source(test.model())
    if form_of(model) == "test":
        raise LoadError(f"{test.path} names {model.name} as its tosa_file, which is no graph.")
    graph = _open(model, function)
    graph.details.test = test.path
    return graph


def _is_open(program: Program, op: Op) -> bool:
    """Whether some of an op's rules can be judged only once it has its operands."""
    ports = OPS[op.kind].signature.ports if op.kind in OPS else {}
    return any(
        program.types[name].static_shape is None
        or (param in ports and ports[param].is_constant and name not in program.constants)
        for param, name in op.reads()
    )
