"""Matplotlib figures of sub-scores, values and graphs."""

from .graphs import graph as graph
from .tables import scores as scores
from .values import value as value
