"""How explanations grow with ops and rows, and what an edit saves against a whole run."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import graphviz_tools as gt
from graphviz_tools.engine.settings import Settings
from graphviz_tools.tables import sample_inputs

from .harness import Row, growth, side_by_side
from .models import transformer

SCALES = np.array([1, 0.4, 5, 9000, 300, 0.5, 400, 9, 900, 0.2], np.float32)
"""The largest value of each of the example ranker's features."""


def explain(trace: gt.Trace, name: str) -> str:
    """All that is printed, on a run of its own, so that the fp32 run beside it is not left over from last time."""
    return str(gt.why(trace.rerun(Settings()), name))


def network(ops: int) -> gt.Trace:
    with tempfile.TemporaryDirectory() as folder:
        program = gt.load(transformer(Path(folder, "model.mlpackage"), ops))
        return gt.run(program, sample_inputs(program, 0))


def ranker(rows: int) -> gt.Trace:
    return gt.run(gt.load(gt.examples.ranker), np.random.default_rng(0).random((rows, 10), np.float32) * SCALES)


def edit_against_run(trace: gt.Trace) -> Row:
    edited = Settings.read(trace.program, overrides={"bargain": {(3, 0): 0.5}})
    times = side_by_side(lambda: trace.rerun(edited), lambda: gt.run(trace.program, trace.inputs))
    return Row("edit a sub-score, 100,000 rows", "a whole run", *times, None)


def measure() -> Iterator[Row]:
    networks, tables = [network(5_000), network(500)], [ranker(100_000), ranker(10_000)]
    deep = (functools.partial(explain, trace, trace.program.outputs[0]) for trace in networks)
    yield from growth("explain a cell of a 5,000-op transformer", "500 ops", *deep)
    long = (functools.partial(explain, trace, "score") for trace in tables)
    yield from growth("explain a score among 100,000 rows", "10,000", *long)
    yield edit_against_run(tables[0])
