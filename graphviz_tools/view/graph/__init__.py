"""The graph pane: which boxes are drawn where, and what is painted on them."""

from .model import GraphModel
from .shapes import Overlay

__all__ = ["GraphModel", "Overlay"]
