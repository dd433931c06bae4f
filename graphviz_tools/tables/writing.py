"""Writes tables of scores, whole or a piece at a time."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    """Write CSV, Parquet or .npz, by the suffix, with the ids first. A failure leaves an existing file as it was."""
    writers = {".csv": _write_csv_file, ".parquet": _write_parquet, ".npz": _write_npz}
    if path.suffix.lower() not in writers:
        raise InputError(f"Scores are written as .csv, .parquet or .npz, so {path.name} needs one of those suffixes.")
    with replacing(path) as partial:
        writers[path.suffix.lower()](pieces, partial)


def write_csv(pieces: Iterable[pd.DataFrame], file: IO[str]) -> None:
    for number, piece in enumerate(map(_with_ids, pieces)):
        if number == 0:
            csv.writer(file, lineterminator="\n").writerow(map(_as_text, piece.columns))
        for name, column in piece.items():
            if column.dtype.kind not in "biuf":
                piece[name] = column.map(_as_text)
        piece.to_csv(file, header=False, index=False, lineterminator="\n", na_rep="NaN")


def read_csv(path: Path, like: pd.DataFrame) -> pd.DataFrame:
    """Read back what `write_csv` made of tables like this one. Text such as 007 or NA stays text."""

    def text(cell: str) -> str:
        return cell[1:] if _as_text(cell[1:]) == cell else cell

    flat = _with_ids(like)
    converters = {at: text for at, dtype in enumerate(flat.dtypes) if dtype.kind not in "biuf"}
    table = pd.read_csv(path, converters=converters, keep_default_na=False, na_values=["NaN"])
    return table.set_axis(flat.columns, axis=1)


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. An apostrophe in front keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _with_ids(table: pd.DataFrame) -> pd.DataFrame:
    name = str(table.index.name or "id")
    while name in table.columns:
        name += "_"
    flat = table.rename_axis(name).reset_index()
    for label, column in flat.items():
        if column.dtype == object:
            flat[label] = column.astype("string")
    return flat


def _write_csv_file(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(pieces, file)


def _write_parquet(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet

    tables = (pyarrow.Table.from_pandas(_with_ids(piece), preserve_index=False) for piece in pieces)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            try:
                writer.write_table(table.cast(first.schema))
            except ValueError as error:
                raise InputError(
                    f"The ids or groups start as numbers and go on as text ({error}), which one Parquet column cannot "
                    "hold. Write the scores to a .csv file."
                ) from None


def _write_npz(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    import zipfile

    # np.savez takes names as keywords, and a sub-score may be called "file".
    with zipfile.ZipFile(path, "w") as archive:
        for name, column in pd.concat(map(_with_ids, pieces)).items():
            is_number = column.dtype.kind in "biuf"
            has_gaps = is_number and not isinstance(column.dtype, np.dtype)
            array = column.to_numpy(float, na_value=np.nan) if has_gaps else column.to_numpy(None if is_number else str)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)
