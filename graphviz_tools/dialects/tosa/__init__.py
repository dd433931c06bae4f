"""TOSA, Arm's Tensor Operator Set Architecture."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...core.dialect import Description, Dialect
from .recognition import form_of

if TYPE_CHECKING:
    from pathlib import Path

    from ...core.definitions import OpDef
    from ...core.findings import Finding
    from ...core.idioms import Idiom
    from ...core.inputs import Inputs
    from ...core.ops import Op
    from ...core.program import Program
    from ...core.sites import Site
    from ...core.source import Source

_GENERATED = re.compile(
    r"(?:.*/)?%?(?:\d+(?:#\d+)?|(?:arg|cst|const|input|layer|result|TosaInput|TosaOutput)[-_]?\d*)(?:@\d+)?"
)


class Tosa(Dialect):
    name = "tosa"
    title = "TOSA"
    forms = ".tosa, flatc's JSON, MLIR text, a test folder with desc.json"

    def recognises(self, source: Source) -> bool:
        return form_of(source) is not None

    def read(self, source: Source, function: str | None) -> Program:
        from .reading import read

        return read(self, source, function)

    @property
    def ops(self) -> Mapping[str, OpDef]:
        from .ops import OPS

        return OPS

    @property
    def idioms(self) -> Sequence[Idiom]:
        from .idioms import IDIOMS

        return IDIOMS

    def tidy(self, name: str) -> str:
        # Without its % a name such as %3 would read as a number in a formula.
        return name[1:] if name.startswith("%") and name[1:2].isalpha() else name

    def is_generated(self, name: str) -> bool:
        return _GENERATED.fullmatch(name) is not None

    def check(self, program: Program) -> Iterable[Finding]:
        from .reviewing import check

        return check(program)

    def review(
        self, program: Program, inputs: Inputs, value: Callable[[str], Any], edited: Collection[str]
    ) -> Iterable[Finding]:
        from .reviewing import unwritten_variables

        return unwritten_variables(program, inputs)

    def describe(self, site: Site, row: int | None = None) -> Description:
        from .describing import describe

        return describe(site)

    def read_inputs(self, program: Program, given: Any) -> Any:
        from .conformance import read_inputs

        return read_inputs(program, given)

    def read_dump(self, program: Program, path: Path) -> Mapping[str, Any] | None:
        from .conformance import read_dump

        return read_dump(program, path)

    def reproducer(self, program: Program, op: Op, value: Callable[[str], Any], folder: Path) -> None:
        from .mlir.reproducer import write_reproducer

        write_reproducer(program, op, value, folder)


DIALECT = Tosa()
