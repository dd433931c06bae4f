"""MIL's ops. Importing a module adds its ops to the table."""

from . import (  # noqa: F401
    activations,
    control,
    creation,
    detection,
    elementwise,
    indexing,
    matrices,
    norms,
    quantisation,
    recurrent,
    reductions,
    reshaping,
    resizing,
    sampling,
    slicing,
    windowed,
)
from .table import OPS

__all__ = ["OPS"]
