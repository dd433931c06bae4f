"""Inputs from arrays, mappings, DataFrames and files. pandas is imported only when a table is given."""

from .binding import read_inputs
from .files import read_table, table_chunks
from .samples import sample_inputs

__all__ = ["read_inputs", "read_table", "sample_inputs", "table_chunks"]
