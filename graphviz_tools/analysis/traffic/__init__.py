"""Scores and audits logged candidates of any number, a piece at a time."""

from __future__ import annotations

import functools
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.errors import InputError
from ...core.program import Program, require_program
from ...tables import table_chunks
from ...tables.writing import read_csv, write_table
from .groups import whole_groups
from .pieces import Job
from .result import Scan
from .tally import Tally

__all__ = ["Scan", "scan"]


def scan(
    program: Program,
    table: Any,
    *,
    group: str | None = None,
    output: str | os.PathLike[str] | None = None,
    precision: str = "declared",
    audit: bool = True,
    worst: int = 20,
    batch_rows: int = 50_000,
    progress: Callable[[int], Any] | None = None,
) -> Scan:
    """Score and audit a CSV or Parquet file in constant memory, or a pandas or Dask DataFrame.

    `group` names the column whose equal values are ranked, and run, together: a program whose rows interact needs it.
    `output` is a .csv or .parquet file for the scores. `progress` is told the number of rows done so far.
    """
    require_program(program)
    if batch_rows < 1 or worst < 0:
        raise InputError("batch_rows must be 1 or more, and worst 0 or more.")
    job = Job(program, group, precision, audit, worst)
    if hasattr(table, "to_delayed"):
        return _scan_partitions(job, table, batch_rows, output)
    if isinstance(table, str | os.PathLike) and output is not None and Path(output).resolve() == Path(table).resolve():
        raise InputError(f"output= would overwrite the table {Path(table).name}. Choose another file.")
    total = Tally(worst)

    def scored() -> Iterator[pd.DataFrame]:
        for scores, tally in job.scored(_pieces(table, group, batch_rows)):
            total.add(tally)
            if progress is not None:
                progress(total.rows)
            yield scores

    path = Path(tempfile.mkdtemp(prefix="graphviz-tools-"), "scores.parquet") if output is None else Path(output)
    result = Scan(total, functools.partial(_read_scores, path, total))
    if output is None:
        weakref.finalize(result, shutil.rmtree, path.parent, ignore_errors=True)
    write_table(scored(), path)
    return result


def _pieces(table: Any, group: str | None, rows: int) -> Iterator[pd.DataFrame]:
    chunks: Iterator[pd.DataFrame]
    if isinstance(table, pd.DataFrame):
        if table.empty:
            raise InputError("The table has no rows.")
        if group in table.columns:
            table = table.iloc[pd.factorize(table[group])[0].argsort(kind="stable")]
        chunks = (table.iloc[start : start + rows] for start in range(0, len(table), rows))
    elif isinstance(table, str | os.PathLike):
        chunks = _read_ahead(_numbered(table_chunks(Path(table), rows)))
    else:
        raise InputError(f"gt.scan takes a CSV or Parquet file or a DataFrame, not {type(table).__name__}.")
    return chunks if group is None else whole_groups(chunks, group)


def _read_ahead(chunks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Arrow parses the next chunk on another core while this one is scored."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = reader.submit(next, chunks, None)
            yield chunk


def _numbered(chunks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Rows keep their number in the file, which is their id if they have no other."""
    start = 0
    for chunk in chunks:
        if isinstance(chunk.index, pd.RangeIndex) and chunk.index.name is None:
            chunk.index = pd.RangeIndex(start, start + len(chunk))
        start += len(chunk)
        yield chunk


def _read_scores(path: Path, total: Tally) -> pd.DataFrame:
    suffix = path.suffix.lower()
    if suffix == ".npz":
        raise InputError(f"The scores are in {path}. Read them with numpy.load.")
    table = read_csv(path, total.empty) if suffix == ".csv" and total.empty is not None else pd.read_parquet(path)
    return table.set_index(table.columns[0])


def _scan_partition(job: Job, rows: int, partition: pd.DataFrame) -> tuple[list[pd.DataFrame], Tally]:
    total, pieces = Tally(job.worst), []
    for scores, tally in job.scored(_pieces(partition, job.group, rows) if len(partition) else ()):
        total.add(tally)
        pieces.append(scores)
    return pieces, total


def _scan_partitions(job: Job, table: Any, rows: int, output: str | os.PathLike[str] | None) -> Scan:
    import dask

    if output is not None:
        raise InputError("With a Dask DataFrame, scan.scores is a Dask DataFrame: write it with its own to_parquet.")
    table = table if job.group is None else table.shuffle(on=job.group)
    total = Tally(job.worst)
    scanned = [dask.delayed(_scan_partition)(job, rows, partition) for partition in table.to_delayed()]
    for tally in dask.compute(*(each[1] for each in scanned)):
        total.add(tally)
    if total.empty is None:
        raise InputError("The table has no rows.")
    empty, quick = total.empty, Job(job.program, job.group, job.precision, audit=False, worst=0)

    def scores_of(partition: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([empty, *_scan_partition(quick, rows, partition)[0]])

    return Scan(total, lambda: table.map_partitions(scores_of, meta=empty, clear_divisions=True))
