"""How a program is run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.numbers import FP32, NARROW_FLOATS
from ..core.program import Program, require_program
from .overrides import Override, read_override

PRECISIONS = ("declared", "fp32")


@dataclass(frozen=True, eq=False)
class Settings:
    precision: str = "declared"
    overrides: Mapping[str, Override] = field(default_factory=dict)
    """By value name."""
    keep_fp32: frozenset[str] = frozenset()
    """Nodes whose results are not rounded. An op that is not kept rounds them as it reads them, as a device would."""
    seed: int = 0

    @classmethod
    def read(
        cls,
        program: Program,
        precision: str = "declared",
        overrides: Mapping[str, Any] | None = None,
        keep_fp32: Iterable[str] = (),
        seed: int = 0,
    ) -> "Settings":
        """Settings from a user's arguments, checked."""
        require_program(program)
        if precision not in PRECISIONS:
            raise InputError(f'precision is "declared" or "fp32", not {precision!r}.')
        if not isinstance(overrides, Mapping | None):
            raise InputError(f"overrides is a mapping from names to values, not {type(overrides).__name__}.")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed is a whole number from 0 up, not {seed!r}.")
        named = {program.resolve(name): value for name, value in (overrides or {}).items()}
        checked = {name: read_override(program, name, value) for name, value in named.items()}
        kept = frozenset(map(program.node, [keep_fp32] if isinstance(keep_fp32, str) else keep_fp32))
        return cls(precision, checked, kept, int(seed))

    def overriding(self, overrides: Mapping[str, Override]) -> "Settings":
        """With these overrides too. Each takes the place of an earlier one of the same value."""
        return replace(self, overrides={**self.overrides, **overrides})

    def dtype(self, program: Program, name: str) -> np.dtype[Any]:
        """The type in which this run holds a value."""
        dtype = program.types[name].dtype
        if dtype in NARROW_FLOATS and (self.precision == "fp32" or program.node(name) in self.keep_fp32):
            return FP32
        return dtype
