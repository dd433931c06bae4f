"""MIL's ops. Importing a module adds its ops to the table."""

from . import activations, creation, elementwise, indexing, matrices, reductions, reshaping, slicing  # noqa: F401
from .table import OPS

__all__ = ["OPS"]
