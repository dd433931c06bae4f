"""Every TOSA operator, in the form of 1.0: its evaluation, its rules and its family."""

from . import control, conversion, data, elementwise, images, movement, products, reductions, shapes
from .table import OPS

__all__ = [
    "OPS",
    "control",
    "conversion",
    "data",
    "elementwise",
    "images",
    "movement",
    "products",
    "reductions",
    "shapes",
]
