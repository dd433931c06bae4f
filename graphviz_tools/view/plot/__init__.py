"""Matplotlib figures of sub-scores, values and graphs."""

from .answers import sweep as sweep
from .answers import waterfall as waterfall
from .errors import errors as errors
from .graphs import graph as graph
from .tables import scores as scores
from .values import value as value
