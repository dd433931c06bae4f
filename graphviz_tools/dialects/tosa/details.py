"""What reading a file finds out beyond the program itself."""

from dataclasses import dataclass, field
from pathlib import Path

from ...core.findings import Finding
from ...core.ops import Block, Op, Operand
from ...core.program import Program
from ...core.source import Text


@dataclass
class Details:
    is_mlir: bool = False
    """MLIR states no version, so the program's was told from how its ops are written."""
    faults: dict[Op, list[str]] = field(default_factory=dict)
    """Broken rules that show only in the file, such as a surplus operand."""
    checked_late: set[Op] = field(default_factory=set)
    """Ops whose rules depend on sizes or operands that only a run knows."""
    tensor_names: dict[str, str] = field(default_factory=dict)
    """Value names, by the names that MLIR's attributes give to inputs and outputs."""
    test: Path | None = None
    """The `desc.json` that the program was opened through."""

    def blame(self, op: Op, message: str) -> None:
        self.faults.setdefault(op, []).append(message)


@dataclass
class Graph:
    """One function, as a reader hands it over for linking."""

    body: Block
    text: Text
    version: str
    details: Details
    findings: list[Finding]
    defaults: dict[str, Operand]
    """The first value of each variable that has one."""
    function: str = "main"
    functions: tuple[str, ...] = ("main",)


def details_of(program: Program) -> Details:
    details: Details = program.details["tosa"]
    return details
