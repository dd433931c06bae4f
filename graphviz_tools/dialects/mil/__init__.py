"""MIL, the language of Core ML's ML Programs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...core.dialect import Description, Dialect
from . import names
from .recognition import form_of

if TYPE_CHECKING:
    from ...core.definitions import OpDef
    from ...core.findings import Finding
    from ...core.idioms import Idiom
    from ...core.program import Program
    from ...core.sites import Site
    from ...core.source import Source


class Mil(Dialect):
    name = "mil"
    title = "MIL"
    forms = "model.mil, .mlpackage, .mlmodelc, .mlmodel, a zip of one, a coremltools model or its printed program"

    def recognises(self, source: Source) -> bool:
        return form_of(source) is not None

    def read(self, source: Source, function: str | None) -> Program:
        from .readers import read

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
        return names.tidy(name)

    def is_generated(self, name: str) -> bool:
        return names.is_generated(name, self.ops)

    def check(self, program: Program) -> Iterable[Finding]:
        from .elements import check_elements

        return check_elements(program)

    def describe(self, site: Site, row: int | None = None) -> Description:
        from .descriptions import describe

        return describe(site)

    def read_inputs(self, program: Program, given: Any) -> Any:
        from .images import read_images

        return read_images(program, given)

    def fp32_recipe(self, program: Program, nodes: Sequence[str]) -> tuple[str, Sequence[str]]:
        from .recipe import fp32_recipe

        return fp32_recipe(program, nodes)


DIALECT = Mil()
