"""Formulas: the ops behind a value as one readable expression."""

from .writing import Formula, formula

__all__ = ["Formula", "formula"]
