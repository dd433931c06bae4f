"""Reads input files: CSV and its kin, Parquet, .npy and .npz. The kind is told from the content."""

from __future__ import annotations

import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from ..core.errors import InputError
from ..core.limits import limits
from ..core.types import Array

if TYPE_CHECKING:
    import pandas as pd

_KINDS = {b"\x93NUMPY": "npy", b"PK": "zip", b"PAR1": "parquet", b"\xd0\xcf\x11\xe0": "workbook"}


def read_file(path: Path) -> Any:
    """An array, a dict of arrays or a DataFrame."""
    path = path.expanduser()
    with _reading(path):
        kind = _kind(path)
        limits.check("file_bytes", path.stat().st_size, f"The size of {path.name} in bytes", InputError)
        if kind == "npy":
            with path.open("rb") as file:
                return _read_npy(file)
        if kind == "zip":
            return _read_npz(path)
    return read_table(path)


def read_table(path: Path) -> pd.DataFrame:
    return next(table_chunks(path, None))


def table_chunks(path: Path, rows: int | None) -> Iterator[pd.DataFrame]:
    """A table in pieces of at most `rows` rows, or in one piece. Reading notes are in each piece's `attrs["notes"]`."""
    from .delimited import delimited_chunks

    path = Path(path).expanduser()
    with _reading(path):
        kind = _kind(path)
        if kind == "parquet":
            yield from _parquet_chunks(path, rows)
        elif kind == "text":
            yield from delimited_chunks(path, rows)
        else:
            raise InputError(f"{path.name} is not a table that can be read here. Save it as CSV or Parquet.")


def _kind(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(8)
    kind = next((kind for magic, kind in _KINDS.items() if head.startswith(magic)), "text")
    return "text" if kind == "zip" and head[2:4] not in (b"\x03\x04", b"\x05\x06") else kind


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no input file {path}. The current folder is {Path.cwd()}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8, or as Parquet, .npy or .npz.") from None
    except (zipfile.BadZipFile, zlib.error, tokenize.TokenError):
        raise InputError(f"{path.name} cannot be read: it is damaged. Save it again.") from None
    except (OSError, ValueError, EOFError, SyntaxError, NotImplementedError) as error:
        raise InputError(f"{path.name} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _read_npy(file: IO[bytes]) -> Array:
    # The header is read first, so that a small file cannot ask for a huge array.
    major, _ = np.lib.format.read_magic(file)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(file)
    limits.check("file_bytes", math.prod(shape) * dtype.itemsize, "The array's size in bytes", InputError)
    if dtype.hasobject:
        raise ValueError("it holds pickled Python objects, which are never loaded. Save an array of numbers.")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def _read_npz(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise InputError(f"{path.name} is a workbook or an archive. Save the table as CSV or Parquet.")
        size = sum(member.file_size for member in archive.infolist())
        limits.check("file_bytes", size, f"The unpacked size of {path.name} in bytes", InputError)
        arrays = {}
        for name in archive.namelist():
            with archive.open(name) as file:
                arrays[name.removesuffix(".npy")] = _read_npy(file)
    is_unnamed = list(arrays) == [f"arr_{index}" for index in range(len(arrays))]
    return list(arrays.values()) if is_unnamed and arrays else arrays


def _parquet_chunks(path: Path, rows: int | None) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        if rows is None or not file.metadata.num_rows:
            cells = (file.metadata.num_rows, file.metadata.num_columns)
            limits.check_shape(cells, InputError)
            yield file.read().to_pandas()
        else:
            yield from (batch.to_pandas() for batch in file.iter_batches(rows))
