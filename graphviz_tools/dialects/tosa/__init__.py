"""TOSA, Arm's Tensor Operator Set Architecture."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...core.dialect import Dialect
from .recognition import form_of

if TYPE_CHECKING:
    from ...core.definitions import OpDef
    from ...core.program import Program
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

    def tidy(self, name: str) -> str:
        # Without its % a name such as %3 would read as a number in a formula.
        return name[1:] if name.startswith("%") and name[1:2].isalpha() else name

    def is_generated(self, name: str) -> bool:
        return _GENERATED.fullmatch(name) is not None


DIALECT = Tosa()
