"""Made-up inputs, for opening a program without any."""

from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.findings import Finding
from ..core.inputs import Inputs
from ..core.limits import limits
from ..core.program import Program
from ..core.types import Array, Type, integer_range
from .binding import read_inputs, required_inputs
from .shapes import batched_inputs, count_rows, nearest_shape

_ROWS = 16
_FREE_SIZE = 8


def inputs_or_samples(program: Program, given: Any, seed: int = 0) -> Inputs:
    """The user's inputs, or else those that came with the program, or else samples."""
    given = program.dialect.read_inputs(program, None) if given is None else given
    return sample_inputs(program, seed) if given is None else read_inputs(program, given)


def sample_inputs(program: Program, seed: int = 0, rows: int | None = None) -> Inputs:
    """Seeded random inputs of allowed shapes. `rows` sets the number of candidates, allowed or not."""
    if (own := program.dialect.sample_inputs(program, seed)) is not None:
        return own
    types = {name: program.types[name] for name in required_inputs(program)}
    shapes = {name: _sample_shape(type_) for name, type_ in types.items()}
    usual = count_rows(program, shapes, ())
    if rows is not None:
        shapes = {name: (rows, *shape[1:]) if shape[:1] == (usual,) else shape for name, shape in shapes.items()}
    rng = np.random.default_rng(seed)
    arrays = {name: sample_array(type_, shapes[name], rng) for name, type_ in types.items()}
    note = Finding(
        "sampled", None, f"The inputs are random samples (seed {seed}). Pass your own to see real values.", "note"
    )
    count = rows if rows is not None and usual is not None else usual
    return Inputs(arrays, count, batched=batched_inputs(program, shapes), sampled=True, findings=(note,))


def sample_array(type_: Type, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    limits.check_shape(shape, InputError)
    if type_.element == "string":
        return np.full(shape, "")
    if type_.element == "bool":
        return np.asarray(rng.random(shape) < 0.5)
    if type_.is_integer:
        low, high = integer_range(type_.element)
        # Narrow integers are quantised data. Wide ones are mostly indices, masks and lengths: 0 and 1 are safe.
        low, high = (low, high) if high < 2**16 else (0, 1)
        return np.asarray(rng.integers(low, high, shape, endpoint=True)).astype(type_.dtype)
    return np.asarray(rng.standard_normal(shape, np.float32).round(3))


def _sample_shape(type_: Type) -> tuple[int, ...]:
    declared = (None,) if type_.shape is None else type_.shape
    default = type_.flexible.default if type_.flexible else None
    if default is None or len(default) != len(declared):
        default = tuple(size if size is not None else _FREE_SIZE for size in declared)
    is_table = len(declared) in (1, 2) and declared[0] is None and None not in declared[1:] and default[0] <= _FREE_SIZE
    return nearest_shape(type_, (_ROWS, *default[1:]) if is_table else default)
