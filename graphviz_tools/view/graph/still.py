"""The graph of a whole program or run, for a file or a figure."""

from typing import Any

from ...core.checks import check
from ...core.loading import load
from ...core.program import Program
from ...engine.trace import Trace
from .drawing import Drawing
from .model import GraphModel

_MOST_OPS_UNFOLDED = 400


def program_or_trace(source: Any) -> Program | Trace:
    """A debugger stands for its trace, and anything but a trace is loaded."""
    trace = getattr(source, "trace", source)
    return trace if isinstance(trace, Trace) else load(source)


def still_model(subject: Program | Trace) -> GraphModel:
    """A picture has no tooltips, so it gives names in full."""
    if isinstance(subject, Trace):
        return GraphModel(subject.program, subject.inputs.features, cut=False)
    return GraphModel(subject, cut=False)


def still_drawing(subject: Program | Trace, row: int = 0, expand: bool = False) -> Drawing:
    """Layers and blocks are open unless that makes very many boxes. `expand` opens every box, folds too."""
    model, trace = still_model(subject), subject if isinstance(subject, Trace) else None
    program = subject.program if isinstance(subject, Trace) else subject
    if expand or len(program.ops) - len(program.constants) <= _MOST_OPS_UNFOLDED:
        model.open_all(folds=expand)
    return model.drawing(trace, [*check(program), *(() if trace is None else trace.findings)], row)
