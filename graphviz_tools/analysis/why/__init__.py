"""Why a cell has its value, and why one candidate beat another."""

from .explanation import Explanation, why
from .gap import Gap

__all__ = ["Explanation", "Gap", "why"]
