"""Inputs from arrays, mappings, DataFrames and files. pandas is imported only when a table is given."""

from .binding import read_inputs
from .files import read_table, table_chunks
from .samples import inputs_or_samples, sample_inputs

__all__ = ["inputs_or_samples", "read_inputs", "read_table", "sample_inputs", "table_chunks"]
