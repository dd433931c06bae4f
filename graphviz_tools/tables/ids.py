"""Tells the columns of a table that label its rows from those that hold numbers for the program."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..core.errors import InputError
from ..core.findings import Finding, brief
from ..core.inputs import Inputs
from .columns import Column

_ID_WORDS = "id|key|name|candidate|cand|item|doc|document|docid|itemid|uid|uuid|sku|row|index|no|nr|#"
_PLAIN_ID = re.compile(rf"({_ID_WORDS})|(candidate|cand|item|doc|row)[ _-]?(id|no|number)", re.IGNORECASE)
_ANY_ID = re.compile(rf"(?i:{_PLAIN_ID.pattern}|.*[ _.-](id|key)|id[ _.-].*)|.*[a-z](Id|ID)")
_UNNAMED = re.compile(r"|Unnamed: \d+|index|level_0")


def is_plain_id(name: str) -> bool:
    """Whether a column's name can mean nothing but an id. `user_id`, say, may be a feature."""
    return bool(_PLAIN_ID.fullmatch(name))


def may_be_id(name: str) -> bool:
    return bool(_ANY_ID.fullmatch(name))


def _is_unnamed(column: Column) -> bool:
    return bool(_UNNAMED.fullmatch(column.name))


@dataclass
class Table:
    """A frame's columns that no one has claimed yet, and its ids."""

    columns: list[Column]
    rows: int
    ids: Column | None
    notes: list[str]

    @classmethod
    def of(cls, frame: pd.DataFrame | pd.Series) -> "Table":
        notes = list(frame.attrs.get("notes", ()))
        frame = frame.to_frame(frame.name) if isinstance(frame, pd.Series) else frame
        if frame.empty:
            raise InputError(f"The table has no {'columns' if len(frame) else 'rows'}.")
        columns = [Column(name, frame.iloc[:, index]) for index, name in enumerate(frame.columns)]
        columns = [column for column in columns if not (_is_unnamed(column) and column.is_empty)] or columns
        index = frame.index
        is_default = index.name is None and index.equals(pd.RangeIndex(len(index)))
        ids = None if is_default else Column(index.name or "", pd.Series(index.to_flat_index()))
        return cls(columns, len(frame), ids, notes)

    def take_ids(self, spare: int | None) -> None:
        """Set aside the columns that label rows. `spare` is how many numbers a row has beyond those needed."""
        index = [self.ids] if self.ids else []
        found = [*index, *(column for column in self.columns if column.is_text), *self._numbered_ids(spare)]
        has_plain_id = any(is_plain_id(column.name) for column in found)

        def preference(column: Column) -> tuple[bool, ...]:
            # Row numbers left over from filtering or saving say less than a column that someone named.
            is_row_number = not column.is_text and _is_unnamed(column)
            is_named = column in index or may_be_id(column.name)
            return is_row_number and has_plain_id, not column.is_unique, is_row_number, not is_named

        choices = sorted(found, key=preference)
        self.ids = choices[0] if choices else None
        self.columns = [column for column in self.columns if column not in choices]
        self.ignore([column for column in choices[1:] if column not in index and not _is_unnamed(column)])

    def drop_blank_columns(self, width: int | None) -> None:
        """An empty column is a feature of NaNs, unless the ids are known and the row has its `width` without it."""
        filled = [column for column in self.columns if not column.is_empty]
        if self.ids is not None and sum(column.width for column in filled) == width:
            self.ignore([column for column in self.columns if column.is_empty])
            self.columns = filled

    def ignore(self, columns: list[Column]) -> None:
        if columns:
            self.notes.append(f"No input takes the {'column' if len(columns) == 1 else 'columns'} {brief(columns)}.")

    def inputs(self, arrays: dict[str, Any], features: dict[str, tuple[str, ...]]) -> Inputs:
        ids = None if self.ids is None else tuple(self.ids.series.tolist())
        id_name = None if self.ids is None or _is_unnamed(self.ids) or not self.ids.has_header else self.ids.name
        notes = tuple(Finding("ignored", None, note, "note") for note in self.notes)
        return Inputs(arrays, self.rows, ids, id_name, features, findings=notes)

    def _numbered_ids(self, spare: int | None) -> list[Column]:
        found: list[Column] = []
        for column in self.columns:
            is_index = column is self.columns[0] and _is_unnamed(column) and column.has_header
            is_id = is_plain_id(column.name) if spare is None else spare > len(found) and may_be_id(column.name)
            if (is_index or is_id) and not column.is_text and column.may_label:
                found.append(column)
        return found
