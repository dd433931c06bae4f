"""Sweeps: a value against one feature of one candidate, with the exact points at which something flips."""

from .search import Flip, Sweep, sweep

__all__ = ["Flip", "Sweep", "sweep"]
