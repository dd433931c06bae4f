"""The table of operators that the other modules fill in."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ....core.definitions import Function, OpDef
from ....core.errors import EvalError
from ....core.families import Family
from ....core.sites import Call, Site
from ..details import details_of
from .facts import Facts, NotKnownError
from .rules import Rule, known_choices, positive_sizes, ranks_and_sizes, result_count, supported_types
from .signatures import FP8, Row, Signature

Table = Sequence[Row] | Callable[[Facts], Sequence[Row]]
"""The supported types, or a function that gives them where they depend on the version or an attribute."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Operator(OpDef):
    signature: Signature
    types: Table
    rules: Sequence[Rule] = ()
    versions: tuple[str, str] = ("0.60", "1.1")
    """The first and last version that has it."""
    extension: str = ""
    """The extension that it needs, whatever its types."""
    int16_is_extension: bool = False
    in_both_profiles: Sequence[str] = field(default=("bool",))
    """Integer and boolean types with which PRO-FP has it too."""

    def rows(self, facts: Facts) -> Sequence[Row]:
        table = self.types(facts) if callable(self.types) else self.types
        # MLIR took up fp8 before it dropped the spellings of 0.80.
        return [row for row in table if facts.version >= "1.0" or facts.is_mlir or set(FP8).isdisjoint(row.values())]

    def apply(self, call: Call) -> tuple[Any, ...]:
        is_batched = call.inputs is not None and call.inputs.batched
        if call.op not in details_of(call.program).checked_late or is_batched or self.is_control_flow:
            return super().apply(call)
        broken = list(_broken(Facts(call, self.signature), (ranks_and_sizes, *self.rules)))
        call.reports += [("invalid", message) for message in broken]
        try:
            return super().apply(call)
        except call.program.MALFORMED as error:
            raise (EvalError(" ".join(broken)) if broken else error) from None


OPS: dict[str, Operator] = {}


def op(
    kind: str, signature: str, types: Table, family: Family | None = None, *rules: Rule, **traits: Any
) -> Callable[[Function], Function]:
    """A decorator that makes a function the operator `kind`. `traits` are the other fields of Operator."""

    def register(evaluate: Function) -> Function:
        if kind in OPS:
            raise ValueError(f"the op {kind} is defined twice")
        parsed = Signature.parse(signature)
        variadic = tuple(port.name for port in parsed.operands if port.is_list)
        OPS[kind] = Operator(
            evaluate,
            family or Family(),
            _check,
            variadic=variadic,
            signature=parsed,
            types=types,
            rules=rules,
            **traits,
        )
        return evaluate

    return register


def facts_of(site: Site) -> Facts:
    return Facts(site, OPS[site.op.kind].signature)


def _check(site: Site) -> Iterator[str]:
    operator, facts, details = OPS[site.op.kind], facts_of(site), details_of(site.program)
    first, last = operator.versions
    if not first <= facts.version <= last and not facts.is_mlir:
        when = f"came in {first}" if facts.version < first else f"was removed after {last}"
        yield f"TOSA {facts.version} has no {site.op.type}: it {when}."

    def types(facts: Facts) -> Iterator[str]:
        return supported_types(facts, operator.rows(facts))

    yield from details.faults.get(site.op, ())
    yield from _broken(facts, (result_count, types, known_choices, positive_sizes, ranks_and_sizes, *operator.rules))


def _broken(facts: Facts, rules: Sequence[Rule]) -> Iterator[str]:
    for rule in rules:
        with contextlib.suppress(NotKnownError):
            yield from rule(facts)
