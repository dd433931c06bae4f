"""Inputs once they are read and checked."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .findings import Finding


@dataclass(frozen=True, eq=False)
class Inputs(Mapping[str, Any]):
    """Values by input name, with the names that the user's table gave to rows and columns."""

    arrays: Mapping[str, Any]
    """As the user gave them, before they are rounded to the type that a run uses."""
    rows: int | None = None
    """How many candidates lie along axis 0."""
    ids: tuple[Hashable, ...] | None = None
    id_name: str | None = None
    features: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For an input of shape [rows, k], the names of its k columns."""
    batched: tuple[str, ...] = ()
    """Inputs whose number of rows the program does not accept as it is."""
    sampled: bool = False
    """They were made up, because the user gave none."""
    findings: tuple[Finding, ...] = ()
    reported: Mapping[str, Any] = field(default_factory=dict)
    """What came with the inputs for the dialect's `review` to check a run against."""

    def __getitem__(self, name: str) -> Any:
        return self.arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def row_name(self, row: int) -> str:
        return f"row {row}" if self.ids is None or row >= len(self.ids) else str(self.ids[row])
