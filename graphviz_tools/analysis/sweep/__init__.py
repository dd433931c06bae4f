"""Sweeps: a value against one feature of one candidate, with the exact points at which something flips."""

from .result import Flip, Sweep
from .search import sweep

__all__ = ["Flip", "Sweep", "sweep"]
