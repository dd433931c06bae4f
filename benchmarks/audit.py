"""How the audit grows with ops and rows."""

import functools
from collections.abc import Iterator

import graphviz_tools as gt

from .harness import Row, growth
from .why import network, ranker


def measure() -> Iterator[Row]:
    networks, tables = [network(2_000), network(200)], [ranker(100_000), ranker(10_000)]
    deep = (functools.partial(gt.audit, trace.program, trace.inputs) for trace in networks)
    yield from growth("audit a 2,000-op transformer", "200 ops", *deep)
    long = (functools.partial(gt.audit, trace.program, trace.inputs) for trace in tables)
    yield from growth("audit 100,000 rows", "10,000", *long)
    searches = (functools.partial(gt.audit, trace.program) for trace in (network(500), network(50)))
    yield from growth("search a 500-op transformer for faults", "50 ops", *searches)
