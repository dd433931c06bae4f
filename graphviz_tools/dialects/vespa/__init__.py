"""Vespa's ranking expressions and rank profiles."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ...core.dialect import Description, Dialect
from ...core.errors import InputError
from . import names, recognition

if TYPE_CHECKING:
    from ...core.definitions import OpDef
    from ...core.findings import Finding
    from ...core.inputs import Inputs
    from ...core.program import Program
    from ...core.sites import Site
    from ...core.source import Source


class Vespa(Dialect):
    name = "vespa"
    title = "Vespa"
    forms = 'an application folder, .sd, .profile or .expression, or an expression with dialect="vespa"'
    export_suffix = ".profile"

    def recognises(self, source: Source) -> bool:
        return recognition.recognises(source)

    def read(self, source: Source, function: str | None) -> Program:
        from .building.reading import read

        return read(self, source, function)

    @property
    def ops(self) -> Mapping[str, OpDef]:
        from .ops.table import OPS

        return OPS

    def tidy(self, name: str) -> str:
        return names.PHASE_FEATURES.get(name, name)

    def is_generated(self, name: str) -> bool:
        return names.is_generated(name)

    def describe(self, site: Site, row: int | None = None) -> Description:
        from .describing import describe

        return describe(site, row)

    def read_inputs(self, program: Program, given: Any) -> Any:
        from .results.inputs import read_inputs

        return read_inputs(program, given)

    def sample_inputs(self, program: Program, seed: int) -> Inputs:
        from .results.samples import sample_inputs

        return sample_inputs(program, seed)

    def read_value(self, program: Program, name: str, given: Any) -> Any:
        from .results.facts import facts_of
        from .results.values import read_column

        return read_column(facts_of(program), name, given)

    def review(
        self, program: Program, inputs: Inputs, value: Callable[[str], Any], edited: Collection[str]
    ) -> Iterable[Finding]:
        from .results.review import Review

        return Review(program, inputs, value, edited).findings()

    def why_unknown(self, program: Program, inputs: Inputs, name: str, value: Callable[[str], Any]) -> str:
        from .results.unknown import why_unknown

        return why_unknown(program, inputs, name, value)

    def export(self, program: Program, inputs: Inputs | None) -> str:
        from .export.profile import rank_profile

        if program.dialect.name == self.name:
            raise InputError(f"{program.name} is already written for Vespa.")
        return rank_profile(program, inputs)


DIALECT = Vespa()
