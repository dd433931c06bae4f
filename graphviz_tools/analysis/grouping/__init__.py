"""A program as a tree of groups that a reader can open one at a time: idioms, blocks, layers and plain stretches."""

from .groups import Group, Item
from .outline import Outline

__all__ = ["Group", "Item", "Outline"]
