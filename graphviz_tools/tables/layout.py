"""Works out how a delimited file is laid out: its separator, its header and its decimal mark."""

import csv
import itertools
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError
from .cells import decimal_evidence, is_missing, is_number
from .ids import is_plain_id

_SAMPLE_LINES = 300
_LONGEST_LINE = 2**22
# A comma comes last because it may be the decimal mark of a file that has another separator.
_SEPARATORS = "\t;|,"


class Row(NamedTuple):
    line: int
    """The number of its last line."""
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def names_ids(self) -> bool:
        return is_plain_id(self.cells[0].strip())


@dataclass(frozen=True)
class Layout:
    separator: str
    skipped_lines: int
    """Those above the first row of data."""
    width: int
    header: list[str] | None
    decimal: str | None
    """None if the first rows do not tell."""
    text_columns: frozenset[int]
    notes: tuple[str, ...]


def find_layout(path: Path) -> Layout:
    lines = _first_lines(path)
    separator, rows = _split(path, lines)
    if not rows:
        raise InputError(f"{path.name} is empty.")
    width = _usual_width(rows)
    header, first_data = _find_header(path, rows, width)
    columns = [[row.cells[index] for row in rows[first_data:] if index < len(row.cells)] for index in range(width)]
    text_columns = frozenset(index for index, cells in enumerate(columns) if _is_text(cells))
    numbers = (cell for index, cells in enumerate(columns) if index not in text_columns for cell in cells)
    titles = rows[: first_data - bool(header)]
    notes = []
    if titles and not lines[0].lower().startswith("sep="):
        notes.append(f"{path.name}: the text above the table was skipped ({titles[-1].cells[0][:40]!r}).")
    return Layout(
        separator,
        skipped_lines=rows[first_data - 1].line if first_data else 0,
        width=width,
        header=_column_names(path, header, columns) if header else None,
        decimal=choose_decimal(path, decimal_evidence(numbers), separator),
        text_columns=text_columns,
        notes=tuple(notes),
    )


def _first_lines(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = list(itertools.islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _SAMPLE_LINES))
    if any("\0" in line for line in lines):
        raise InputError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8, or as Parquet, .npy or .npz.")
    if lines and lines[0].lstrip().startswith(("{", "[{", "[[", "<")):
        raise InputError(f"{path.name} looks like JSON or markup. Give a CSV, Parquet, .npy or .npz file.")
    return lines


def _find_header(path: Path, rows: list[Row], width: int) -> tuple[Row | None, int]:
    """The header, if there is one, and the index of the row after it or of the first row of data."""
    start = next((at for at, row in enumerate(rows) if len(row.cells) >= width and _is_data(row.cells)), None)
    if start is not None and _is_numbered_header(path, rows[start:]):
        return rows[start], start + 1
    # R leaves out the header's first cell when it writes row names.
    above = [row for row in rows[:start] if len(row.cells) >= width - 1]
    if above:
        header = above[0] if start is None else max(reversed(above), key=lambda row: (row.filled, row.names_ids))
        if width <= 2 or header.filled >= 2:
            return header, rows.index(header) + 1
    if start is not None and _has_names(rows[start], rows[start + 1 :]):
        return rows[start], start + 1
    return None, start or 0


def _column_names(path: Path, header: Row, columns: list[list[str]]) -> list[str]:
    names, width = [name.strip() for name in header.cells], len(columns)
    if len(names) >= width and not any(names[width:]):
        return names[:width]
    if len(names) < width and not any(map(str.strip, columns[-1])):
        return [*names, ""]
    if len(names) < width and (_is_text(columns[0]) or len(set(columns[0])) == len(columns[0])):
        return ["", *names]
    raise InputError(f"{path.name}, line {header.line}: the header has {len(names)} cells, but the rows have {width}.")


def choose_decimal(path: Path, evidence: dict[str, str], separator: str) -> str | None:
    marks = [mark for mark in ".," if mark in evidence]
    if len(marks) == 2:
        both = f"decimal points ({evidence['.']}) and decimal commas ({evidence[',']})"
        raise InputError(f"{path.name} has both {both}. Save it with one kind.")
    if marks or "?" not in evidence:
        return marks[0] if marks else None
    if "," not in evidence["?"] and separator != ";":
        return "."
    raise InputError(
        f"{path.name}: {evidence['?']} could have a decimal mark or a thousands separator, and no other cell tells. "
        "Save the file with commas between cells, decimal points and no thousands separators."
    )


def _split(path: Path, lines: list[str]) -> tuple[str, list[Row]]:
    def rows_by(separator: str) -> list[Row]:
        reader = csv.reader(lines, delimiter=separator)
        try:
            return [Row(reader.line_num, cells) for cells in reader if any(map(str.strip, cells))]
        except csv.Error as error:
            raise InputError(f"{path.name}, line {reader.line_num}: {error}. Is a quote left open?") from None

    def agreement(rows: list[Row]) -> float:
        width = _usual_width(rows)
        return sum(len(cells) == width for _, cells in rows) / len(rows) if width > 1 else 0

    splits = {separator: rows for separator in _SEPARATORS if (rows := rows_by(separator))}
    if len(splits) < len(_SEPARATORS):
        return ",", []
    best = max(splits, key=lambda separator: agreement(splits[separator]))
    if not agreement(splits[best]) and re.search(r"\d[ ]+[-+.\d]", lines[-1]) and not is_number(lines[-1]):
        raise InputError(f"{path.name} has spaces between its cells. Separate them with commas, semicolons or tabs.")
    rows = splits[best]
    # One column of decimal commas splits in two under a header that does not.
    is_one_column = best == "," and len(rows[0][1]) == 1 and _usual_width(rows) == 2
    if not agreement(rows) or (is_one_column and all(is_number(",".join(cells)) for _, cells in rows[1:])):
        return "\t", splits["\t"]
    return best, rows


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _is_data(cells: list[str]) -> bool:
    """Whether a row holds numbers or vectors, and is no title with a year or a count in it."""
    filled = [cell for cell in cells if cell.strip()]
    numbers = sum(is_number(cell) or is_missing(cell) or cell.lstrip().startswith("[") for cell in filled)
    return numbers > 0 and (2 * len(filled) > len(cells) or numbers == len(filled))


def _has_names(first: Row, later: list[Row]) -> bool:
    """Whether a row is a header although some of its names read as numbers, such as 2025, `no` or `inf`."""
    columns = zip(first.cells, zip(*(row.cells for row in later), strict=False), strict=False)
    names = [name for name, cells in columns if any(map(is_number, cells)) and not _is_text(list(cells))]
    return first.names_ids or 2 * sum(not is_number(name) and not is_missing(name) for name in names) > len(names)


def _is_numbered_header(path: Path, rows: list[Row]) -> bool:
    """Whether the first row is 0, 1, 2 and so on, as pandas names the columns of a bare array."""
    line, cells = rows[0]
    has_corner = not is_number(cells[0])
    numbers = [cell.strip() for cell in cells[has_corner:]]
    if line > 1 or len(numbers) < 2 or numbers != [str(index) for index in range(len(numbers))]:
        return False
    if not cells[0].strip() or any("." in cell for _, later in rows[1:] for cell in later[has_corner:]):
        return True
    raise InputError(f"{path.name}, line 1: 0, 1, … could be a header or a row of data. Put a header of names on top.")


def _is_text(cells: list[str]) -> bool:
    """Whether a column is mostly text, or digits that would lose a leading zero as numbers."""
    filled = [cell.strip() for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, filled)) < len(filled) or any(re.fullmatch(r"0\d+", cell) for cell in filled)
