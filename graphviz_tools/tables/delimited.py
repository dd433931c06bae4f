"""Reads CSV and its kin as people and spreadsheets save them."""

import dataclasses
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..core.errors import InputError
from .cells import decimal_evidence, parse_cell
from .ids import may_be_id
from .layout import Layout, choose_decimal, find_layout

_BLOCK_BYTES = 2**22
_COMMENT = re.compile(r"#(?!\d)|```")
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


def delimited_chunks(path: Path, rows: int | None) -> Iterator[pd.DataFrame]:
    layout = find_layout(path)
    sums = None
    for table in _text_chunks(path, layout, rows):
        _check_last_quote(path, table, layout)
        table = _without_empty_rows(table, layout)
        if table.num_rows:
            if layout.decimal is None:
                layout = dataclasses.replace(layout, decimal=_late_decimal(path, table, layout))
            frame = _frame(table, layout)
            with np.errstate(all="ignore"):
                added = frame.select_dtypes("number").sum()
            sums = added if sums is None or not added.index.equals(sums.index) else sums + added
            if len(frame := _without_total(frame, sums)):
                yield frame
    if sums is None:
        raise InputError(f"{path.name} has a header but no rows of numbers.")


def _text_chunks(path: Path, layout: Layout, rows: int | None) -> Iterator[Any]:
    ragged: list[Any] = []

    def on_ragged_row(row: Any) -> str:
        if not row.text.strip(f' \t"{layout.separator}') or _COMMENT.match(row.text):
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(index) for index in range(layout.width)]
    held: list[Any] = []
    try:
        with pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=_BLOCK_BYTES, skip_rows=layout.skipped_lines, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=on_ragged_row
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ) as reader:
            for batch in reader:
                held.append(batch)
                while rows is not None and sum(map(len, held)) >= rows:
                    table = pa.Table.from_batches(held)
                    yield table.slice(0, rows)
                    held = table.slice(rows).to_batches()
    except pa.ArrowInvalid as error:
        if ragged:
            raise InputError(
                f"{path.name}: the row {ragged[0].text[:60]!r} has {ragged[0].actual_columns} cells, but the others "
                f"have {layout.width}. Give every row the same number of cells, or remove it."
            ) from None
        if "UTF8" in str(error):
            raise InputError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8.") from None
        if "Empty CSV" not in str(error) and "Could not skip" not in str(error):
            raise
    if held:
        yield pa.Table.from_batches(held)


def _check_last_quote(path: Path, table: Any, layout: Layout) -> None:
    """A quote that is left open in the last column swallows the rest of the file, and leaves no row ragged."""
    lines = [line for line in table.columns[-1][-1].as_py().splitlines() if line] if table.num_rows else []
    if layout.width > 1 and {line.count(layout.separator) for line in lines[1:]} == {layout.width - 1}:
        raise InputError(f"{path.name}: the quote before {lines[0][:40]!r} is never closed. Close it, or remove it.")


def _without_empty_rows(table: Any, layout: Layout) -> Any:
    """Drops rows of nothing but separators, and repeats of the header where files were joined."""
    columns = [pc.utf8_trim_whitespace(column) for column in table.columns]
    table = pa.table(columns, names=table.column_names)
    # In a single column, a quoted empty cell is how a missing value is written.
    empty = [""] * layout.width if layout.width > 1 else None
    for cells in filter(None, [empty, layout.header]):
        if pc.any(pc.equal(table.column(0), cells[0])).as_py():
            same = (pc.equal(column, cell) for column, cell in zip(table.columns, cells, strict=True))
            table = table.filter(pc.invert(functools.reduce(pc.and_, same)))
    return table


def _without_total(frame: pd.DataFrame, sums: pd.Series) -> pd.DataFrame:
    """Drops a spreadsheet's row of totals. `sums` include that row, which so holds half of each."""
    label, last = str(frame.iloc[-1, 0]), frame.iloc[-1:].select_dtypes("number").iloc[0].to_numpy(float)
    given = ~np.isnan(last)
    if not _TOTAL.fullmatch(label) or not np.allclose(2 * last[given], sums.to_numpy(float)[given], rtol=1e-3):
        return frame
    frame.attrs["notes"] += (f"The last row, {label}, holds the sums of the others, and was skipped.",)
    return frame.iloc[:-1]


def _late_decimal(path: Path, table: Any, layout: Layout) -> str | None:
    columns = (column for index, column in enumerate(table.columns) if index not in layout.text_columns)
    marked = (column.filter(pc.match_substring_regex(column, "[.,]")).slice(0, 1000).to_pylist() for column in columns)
    return choose_decimal(path, decimal_evidence(cell for cells in marked for cell in cells), layout.separator)


def _frame(table: Any, layout: Layout) -> pd.DataFrame:
    def cells(index: int, column: Any) -> Any:
        if index in layout.text_columns:
            return column.to_pandas()
        numbers = _numbers(column, layout.decimal or ".")
        is_id = layout.header is not None and may_be_id(layout.header[index])
        return column.to_pandas() if is_id and _are_codes(column, numbers) else numbers

    frame = pd.DataFrame({index: cells(index, column) for index, column in enumerate(table.columns)}, copy=False)
    if layout.header:
        frame.columns = pd.Index(layout.header)
    frame.attrs["notes"] = layout.notes
    return frame


def _are_codes(column: Any, numbers: Any) -> bool:
    """Whether reading ids as numbers would change them, as it does 007, 1e5 and a hash of 20 digits."""
    if numbers.dtype.kind == "i":
        return not pc.all(pc.equal(pa.array(numbers).cast(pa.string()), column)).as_py()
    return not pc.any(pc.match_substring_regex(column, "[.,]")).as_py()


def _numbers(column: Any, decimal: str) -> Any:
    """The column as numbers. Cells that are none stay text, for the caller to name."""
    present = pc.if_else(pc.equal(column, ""), None, column)
    if decimal == "," and not pc.any(pc.match_substring(column, ".")).as_py():
        present, decimal = pc.replace_substring(present, ",", "."), ""
    for number_type in (pa.int64(), pa.float64()) if decimal != "," else ():
        try:
            # Trying a few cells first is much quicker than failing on a long column.
            present.slice(0, 64).cast(number_type)
            return present.cast(number_type).to_numpy()
        except pa.ArrowInvalid:
            continue
    coded = column.combine_chunks().dictionary_encode()
    texts = coded.dictionary.to_pylist()
    parsed = [parse_cell(text, decimal or ",") for text in texts]
    cells = [text if number is None else number for text, number in zip(texts, parsed, strict=True)]
    return np.array(cells, object if None in parsed else np.float64)[coded.indices.to_numpy()]
