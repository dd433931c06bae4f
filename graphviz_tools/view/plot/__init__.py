"""Matplotlib figures of sub-scores, values and graphs."""

from .answers import sweep, waterfall
from .errors import errors
from .graphs import graph
from .tables import scores
from .values import value

__all__ = ["errors", "graph", "scores", "sweep", "value", "waterfall"]
