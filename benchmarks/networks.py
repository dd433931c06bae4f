"""ResNet-18 and MiniLM as MIL, with every intermediate value kept, against the torch modules that they came from.

The timing runs in the environment that has coremltools and transformers, which `make networks` builds.
"""

import dataclasses
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import graphviz_tools as gt

from .harness import Row, peak_mb, side_by_side

ROOT = Path(__file__).parents[1]
PYTHON = ROOT / ".venv-coreml" / ("Scripts" if os.name == "nt" else "bin") / "python"
TITLES = {"resnet18": "ResNet-18", "minilm": "MiniLM (128 tokens)"}
TARGETS = {"fp32": 2, "fp16": 3}
# Each library's idle threads spin for a while and slow the other's first run, so each has several runs in a row.
RUNS_IN_A_ROW = 4


def measure() -> Iterator[Row]:
    for threads in sorted({1, os.cpu_count() or 1}):
        counts = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
        command = [str(PYTHON), "-m", __name__]
        done = subprocess.run(command, cwd=ROOT, env=os.environ | counts, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        yield from (Row(**fields) for fields in json.loads(done.stdout.splitlines()[-1]))


def _finite_masks(program: gt.Program) -> dict[str, float]:
    """In fp16 MiniLM's mask constant is -inf, which turns every value to NaN. That would be no fair work to time."""
    numbers = (name for name in program.constants if program.types[name].is_float and program.types[name].cells == 1)
    return {name: -10_000.0 for name in numbers if program.constant(name) == -np.inf}


def _repeated(work: Callable[[], Any]) -> Callable[[], None]:
    def runs() -> None:
        for _ in range(RUNS_IN_A_ROW):
            work()

    return runs


def _row(name: str, form: str) -> Row:
    import torch

    from tests.networks.conversions import converted
    from tests.networks.sources import NETWORKS

    module, inputs = NETWORKS[name]()
    program = gt.load(converted(name, form))
    arrays, overrides = {key: value.numpy() for key, value in inputs.items()}, _finite_masks(program)

    def ours() -> Any:
        return gt.run(program, arrays, overrides=overrides)["output"]

    def eager() -> Any:
        with torch.inference_mode():
            return module(**inputs)

    np.testing.assert_allclose(ours(), eager(), atol=0.1 if form == "fp16" else 1e-3)
    seconds = [each / RUNS_IN_A_ROW for each in side_by_side(_repeated(ours), _repeated(eager), repeats=5)]
    threads = torch.get_num_threads()
    work = f"{TITLES[name]} as MIL, {form}, every value kept, {threads} thread{'s' * (threads > 1)}"
    return Row(work, "torch eager, fp32", *seconds, TARGETS[form], peak_mb=peak_mb(ours))


if __name__ == "__main__":
    json.dump([dataclasses.asdict(_row(name, form)) for name in TITLES for form in TARGETS], sys.stdout)
