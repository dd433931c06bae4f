"""Scoring and auditing logged candidates, against what pandas takes only to read them."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import graphviz_tools as gt
from tests.corpus import CORPUS

from .harness import Row, in_fresh_process, side_by_side

ROWS = 1_000_000


def write_log(candidates: Path, rows: int, path: Path) -> None:
    """The candidates over and over, in random order and with ids of their own."""
    table = pd.read_csv(candidates)
    log = table.iloc[np.random.default_rng(0).integers(len(table), size=rows)]
    log.assign(**{table.columns[0]: [f"c{row}" for row in range(rows)]}).to_csv(path, index=False)


def scan_peak_mb(model: Path, log: Path) -> float:
    return in_fresh_process(f"import graphviz_tools as gt; gt.scan(gt.load({str(model)!r}), {str(log)!r})")[1]


def measure() -> Iterator[Row]:
    name, model = "sample", CORPUS / "samples" / "ranker_stripped.mil.txt"
    candidates = model.with_name("ranker_candidates.csv")
    if not model.exists():
        name, model, candidates = "example", gt.examples.ranker, gt.examples.ranker_candidates
    program = gt.load(model)
    with tempfile.TemporaryDirectory() as folder:
        log, tenth = Path(folder, "log.csv"), Path(folder, "tenth.csv")
        write_log(candidates, ROWS, log)
        write_log(candidates, ROWS // 10, tenth)
        ours, theirs = side_by_side(lambda: gt.scan(program, log), lambda: pd.read_csv(log), repeats=3)
        peak = scan_peak_mb(model, log)
        work = f"score and audit a million rows of the {name} ranker"
        yield Row(work, "pandas reading the CSV file", ours, theirs, 10, peak_mb=peak)
        yield Row("memory for that", "ours at 100,000 rows", peak, scan_peak_mb(model, tenth), None, "MB", peak)
