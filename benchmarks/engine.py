"""The interpreter's own cost, its growth with ops and rows, and its memory budget."""

from collections.abc import Iterator

import numpy as np

import graphviz_tools as gt
from tests.programs import mil

from .harness import Row, growth, peak_mb, side_by_side

CYCLE = [("add", np.add), ("mul", np.multiply), ("sub", np.subtract), ("maximum", np.maximum)]


def chain(ops: int, shape: str) -> gt.Program:
    """Each op takes the last one's result, and an operand that leaves it about as large."""
    statements = (f"v{at + 1}: fp32[{shape}] = {CYCLE[at % 4][0]}(x=v{at}, y=y)" for at in range(ops))
    return mil(f"v0: fp32[{shape}], y: fp32[{shape}]", *statements, out=f"v{ops}")


def ones(*shape: int) -> dict[str, np.ndarray]:
    return dict.fromkeys(["v0", "y"], np.ones(shape, np.float32))


def plain_loop(ops: int, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    values, y = [inputs["v0"]], inputs["y"]
    for _, function in CYCLE * (ops // 4):
        values.append(function(values[-1], y))
    return values


def overhead() -> Iterator[Row]:
    program, inputs = chain(10_000, "16, 16"), ones(16, 16)
    assert np.array_equal(gt.run(program, inputs)["v10000"], plain_loop(10_000, inputs)[-1])
    fresh = [gt.loads(program.text.content) for _ in range(8)]
    again, first, theirs = side_by_side(
        lambda: gt.run(program, inputs), lambda: gt.run(fresh.pop(), inputs), lambda: plain_loop(10_000, inputs)
    )
    peak, peer = peak_mb(lambda: gt.run(program, inputs)), "the same NumPy calls in a loop"
    yield Row("run a chain of 10,000 ops on 16×16 cells", peer, again, theirs, 5, peak_mb=peak)
    yield Row("the same, a program's first run", peer, first, theirs, 5, peak_mb=peak)


def scaling() -> Iterator[Row]:
    long, short = chain(20_000, "16, 16"), chain(2_000, "16, 16")
    ranker = gt.load(gt.examples.ranker)
    many, few = (np.random.default_rng(0).random((rows, 10), np.float32) for rows in (100_000, 10_000))
    cases = [
        ("20,000 ops", "2,000", lambda: gt.run(long, ones(16, 16)), lambda: gt.run(short, ones(16, 16))),
        ("100,000 rows", "10,000", lambda: gt.run(ranker, many), lambda: gt.run(ranker, few)),
    ]
    for size, tenth, large, small in cases:
        yield from growth(f"run {size}", tenth, large, small, repeats=7)


def budget() -> Iterator[Row]:
    program, inputs, usual = chain(400, "1024, 1024"), ones(1024, 1024), gt.limits.memory_bytes
    gt.limits.memory_bytes = 200 * 2**20

    def there_and_back() -> None:
        trace = gt.run(program, inputs)
        for at in range(400, 0, -1):
            trace.value(f"v{at}")

    peak = peak_mb(there_and_back)
    gt.limits.memory_bytes = usual
    yield Row("run 1,600 MB of values, then read them backwards", "a budget of 200 MB", peak, 200, 1.25, "MB", peak)


def measure() -> Iterator[Row]:
    yield from overhead()
    yield from scaling()
    yield from budget()
