"""What every benchmark shares: a row of the table, timing, and peak memory."""

import importlib
import json
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    """One figure beside a peer's from the same run. It meets its target if ours / theirs is at most `target`."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None
    unit: str = "s"
    peak_mb: float | None = None
    """Our peak memory."""

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def is_met(self) -> bool:
        return self.target is None or self.ratio <= self.target


def rows_of(topic: str) -> list[Row]:
    return list(importlib.import_module(f"benchmarks.{topic}").measure())


def side_by_side(*works: Callable[[], Any], repeats: int = 7) -> list[float]:
    """The median seconds of each, after a warm-up. They take turns, so that a busy spell slows all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(repeats + 1):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def peak_mb(work: Callable[[], Any]) -> float:
    """The most that Python and NumPy had allocated at once during `work`."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def growth(
    work: str, tenth: str, large: Callable[[], object], small: Callable[[], object], repeats: int = 3
) -> Iterator[Row]:
    """Time and memory beside those of the same work at a tenth of the size."""
    times = side_by_side(large, small, repeats=repeats)
    peak = peak_mb(large)
    yield Row(work, f"ours at {tenth}", *times, 12, peak_mb=peak)
    yield Row(f"memory to {work}", f"ours at {tenth}", peak, peak_mb(small), 12, "MB", peak)


_REPORT = """
import json as _json, re as _re, time as _time
_peak = int(_re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(_json.dumps([_time.perf_counter() - _start, _peak]))
"""


def in_fresh_process(
    code: str, python: str = sys.executable, env: Mapping[str, str] | None = None
) -> tuple[float, float]:
    """The seconds that `code` takes in a new interpreter, and that process's peak resident MB (Linux)."""
    script = f"import time as _time\n_start = _time.perf_counter()\n{code}\n{_REPORT}"
    done = subprocess.run([python, "-c", script], capture_output=True, text=True, env=env, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, peak = json.loads(done.stdout.splitlines()[-1])
    return seconds, peak
