"""`gt.export`: a program as a picture, a graph file, a report, or another dialect's text."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx

from ..core.dialect import Dialect
from ..core.errors import InputError
from ..core.files import replacing
from ..core.loading import dialects
from ..core.program import Program
from ..engine.trace import Trace, run
from ..tables import inputs_or_samples, read_inputs
from .graph.still import program_or_trace, still_drawing, still_model
from .graph.svg import to_svg
from .graph.text import printable

Subject = Program | Trace


def export(
    source: Any,
    path: str | os.PathLike[str],
    *,
    inputs: Any = None,
    format: str | None = None,
    expand: bool = False,
    op: str | None = None,
) -> Path:
    """Write a Program, a Trace, a debugger's trace or anything that `gt.load` opens, and give the path.

    The suffix, or else `format`, chooses what is written: .svg or .png for a picture, .dot or .graphml for the graph,
    .html for a report, or a dialect's own suffix for its text. With `inputs` the program is run first, so a picture
    shows values. `expand` opens every box of a picture. `op` cuts one op out as a reproducer, into the folder `path`.
    A failure leaves an existing file as it was.
    """
    subject, path = program_or_trace(source), Path(path).expanduser()
    if op is not None:
        _write_reproducer(_traced(subject, inputs), op, path)
        return path
    kind = _kind(path, format)
    with replacing(path) as partial:
        if isinstance(kind, Dialect):
            partial.write_bytes(_lowered(kind, subject, inputs).encode())
        else:
            _WRITERS[kind](subject if inputs is None else _traced(subject, inputs), partial, expand)
    return path


def _kind(path: Path, format: str | None) -> str | Dialect:
    asked = (path.suffix if format is None else format).lower().removeprefix(".")
    asked = {"report": "html", "htm": "html", "gv": "dot"}.get(asked, asked)
    exporters = [dialect for dialect in dialects().values() if dialect.export_suffix]
    if asked in _WRITERS:
        return asked
    for dialect in exporters:
        if asked in (dialect.name, dialect.export_suffix.removeprefix(".")):
            return dialect
    known = ", ".join([*(f".{suffix}" for suffix in _WRITERS), *(dialect.export_suffix for dialect in exporters)])
    problem = f"The suffix of {path.name} names no format" if format is None else f"There is no format {format!r}"
    raise InputError(f"{problem} to export. Choose from {known}.")


def _traced(subject: Subject, inputs: Any) -> Trace:
    """With no inputs, a program runs on samples."""
    if isinstance(subject, Trace):
        return subject if inputs is None else run(subject.program, inputs, precision=subject.precision)
    return run(subject, inputs_or_samples(subject, inputs))


def _lowered(dialect: Dialect, subject: Subject, inputs: Any) -> str:
    program, known = (subject.program, subject.inputs) if isinstance(subject, Trace) else (subject, None)
    return dialect.export(program, known if inputs is None else read_inputs(program, inputs))


def _write_reproducer(trace: Trace, name: str, folder: Path) -> None:
    program = trace.program
    if (op := program.ops.get(program.node(name))) is None or op.name in program.constants:
        raise InputError(f"{name} is an input or a constant. Name an op to cut out.")
    if (position := trace.born(op.name)) is None:
        raise InputError(f"{name} has not been evaluated in this run, so it has no inputs to cut out with it.")
    try:
        program.dialect.reproducer(program, op, trace.at(position).value, folder)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror or error}.") from None


def _write_svg(subject: Subject, path: Path, expand: bool) -> None:
    path.write_bytes(to_svg(still_drawing(subject, expand=expand)).encode())


def _write_png(subject: Subject, path: Path, expand: bool) -> None:
    from .plot.graphs import write_png

    write_png(still_drawing(subject, expand=expand), path)


def _write_dot(subject: Subject, path: Path, _: bool) -> None:
    path.write_bytes(still_model(subject).dot().encode())


def _write_graphml(subject: Subject, path: Path, _: bool) -> None:
    graph = (subject.program if isinstance(subject, Trace) else subject).graph
    # networkx escapes markup, but passes on the control characters that XML forbids.
    path.write_bytes("\n".join(map(printable, nx.generate_graphml(graph))).encode("ascii", "xmlcharrefreplace"))


def _write_report(subject: Subject, path: Path, _: bool) -> None:
    from .report import write_report

    write_report(_traced(subject, None), path)


_WRITERS: dict[str, Callable[[Subject, Path, bool], None]] = {
    "svg": _write_svg,
    "png": _write_png,
    "dot": _write_dot,
    "graphml": _write_graphml,
    "html": _write_report,
}
