"""Lays terms out as the ops of a Program."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from ....core.dialect import Dialect
from ....core.findings import Finding, brief
from ....core.ops import Block, Literal, Op, Operand, Span
from ....core.program import Program
from ....core.source import Text
from ....core.types import Type
from ..names import PHASES, generated_name
from ..ops.columns import UNKNOWN, Column, as_column
from ..ops.options import arguments
from ..ops.scalars import SCALARS, string_hash
from ..ops.trees import Split
from ..results.facts import Facts
from ..syntax.features import parts_of
from ..syntax.scanner import Place
from ..syntax.schemas import Body
from ..tensors.tensor import Tensor
from ..tensors.types import DOUBLE, TensorType
from .application import Application
from .inheritance import Ranking
from .resolving import RERANK_COUNT, Resolver
from .terms import Term, in_order, settle_numbers

_NUMBER = Type("fp64", text="double")
_NATIVE_RANK = Body(Place.whole("nativeRank", "Vespa's default first phase"), False)


def profile_program(dialect: Dialect, application: Application, ranking: Ranking, text: Text, name: str) -> Program:
    ranking.phases.setdefault(PHASES[0], _NATIVE_RANK)
    resolver = Resolver(application, ranking, is_profile=True)
    phases = [resolver.named(phase) for phase in PHASES if phase in ranking.phases]
    functions = [resolver.named(each) for each, function in ranking.functions.items() if not function.parameters]
    for function in ranking.functions.values():
        resolver.parsed(function.body)  # One that nothing calls may still hold a syntax error.
    terms = in_order([*phases, *functions])
    settle_numbers(terms, phases)
    for phase in phases:
        if phase.type not in (None, DOUBLE):
            phase.problem = f"{phase.name} must give a number, not {phase.type}. Reduce it, as with sum(...)."
    findings = [*ranking.findings, *_wrapped(ranking), *resolver.leaves.findings]
    return _program(dialect, ranking, terms, phases, findings, text, name)


def _wrapped(ranking: Ranking) -> list[Finding]:
    bodies = {name: function.body for name, function in ranking.functions.items()} | ranking.phases
    names = [name for name, body in bodies.items() if body.is_wrapped]
    message = (
        f"In {brief(names)}, the lines after expression: were joined. "
        "Vespa needs an expression of several lines in expression { ... }."
    )
    return [Finding("repaired", None, message, "note")] if names else []


def expression_program(dialect: Dialect, application: Application, text: Text) -> Program:
    ranking = Ranking("main", phases={"": Body(Place(text, 0, len(text.content)), False)})
    resolver = Resolver(application, ranking, is_profile=False)
    terms = in_order([output := resolver.named("")])
    taken = {term.name for term in terms}
    output.name = next(name for count in itertools.count() if (name := "score" + "_" * count) not in taken)
    return _program(dialect, ranking, terms, [output], resolver.leaves.findings, text, text.name)


def _program(
    dialect: Dialect,
    ranking: Ranking,
    terms: Sequence[Term],
    outputs: Sequence[Term],
    findings: Sequence[Finding],
    text: Text,
    name: str,
) -> Program:
    statements = [term for term in terms if term.kind not in ("number", "string", "input")]
    for number, term in enumerate((term for term in statements if not term.name), 1):
        stem = SCALARS[term.kind].name if term.kind in SCALARS else term.spelling or term.kind
        term.name = generated_name(stem, number)
    listing = _Listing([text, *(term.place.text for term in statements if term.place is not _NATIVE_RANK.place)])
    inputs = {term.name: _declared(term.type) for term in terms if term.kind == "input"}
    assumed = {name: value for name in inputs if (value := _default(name, ranking)) is not None}
    problems = [Finding("invalid", term.name, term.problem) for term in statements if term.problem]
    facts = Facts(
        types={term.name: term.type for term in terms if term.name},
        fields=ranking.fields,
        strings=_holding_strings(terms, ranking),
        assumed=assumed,
        listed=frozenset(name for names in ranking.feature_lists.values() for name in names),
        match_features_from=ranking.match_features_from,
        rerank_counts={phase: ranking.rerank_counts.get(phase, RERANK_COUNT) for phase in PHASES[1:]},
    )
    return Program(
        dialect,
        Block(inputs, [_op(term, listing) for term in statements], tuple(term.name for term in outputs)),
        listing.text,
        name,
        function=ranking.name,
        functions=(ranking.name,),
        findings=(*(each for each in findings if each.op in (None, *inputs)), *problems),
        defaults={name: Literal(type_, assumed.get(name, UNKNOWN)) for name, type_ in inputs.items()},
        declared_sub_scores=dict.fromkeys(term.name for term in statements if term.spelling == "function"),
        declared_score=outputs[-1].name,
        details={"facts": facts},
    )


@functools.cache
def _declared(layout: TensorType | None) -> Type:
    """The rank is left open: a value has an entry for each hit, or is one alone."""
    if layout is None:
        return Type("any", None, text="any")
    if layout == DOUBLE:
        return Type("fp64", None, text="double")
    return Type(layout.cell, None, "object", str(layout))


def _operand(term: Term) -> Operand:
    if term.kind not in ("number", "string"):
        return term.name
    return Literal(_NUMBER if term.kind == "number" else Type("string"), np.asarray(term.options["value"]))


def _op(term: Term, listing: "_Listing") -> Op:
    type_ = _declared(term.type)
    if term.kind == "constant":
        type_ = _NUMBER if term.type == DOUBLE else type_
        args = arguments(term.kind, [Literal(type_, load=term.options["read"])], {})
    else:
        args = arguments(term.kind, list(map(_operand, term.operands)), term.options)
    op = Op(term.spelling or term.kind, args, (term.name,), (type_,), term.kind, term.name, scope=term.scope)
    op.span = listing.span(term.place)
    op.origin = term.place.text.place(term.place.start) if op.span else ""
    return op


def _default(name: str, ranking: Ranking) -> Column | None:
    base, arguments_, output = parts_of(name)
    declared = ranking.inputs.get(arguments_[0]) if base == "query" and arguments_ and not output else None
    if declared is None or declared.value is None:
        return None
    return as_column(declared.value) if isinstance(declared.value, Tensor) else np.asarray(string_hash(declared.value))


def _holding_strings(terms: Sequence[Term], ranking: Ranking) -> frozenset[str]:
    """The features that are declared as strings, or compared with one."""
    compared: set[Term] = set()
    for term in reversed(terms):
        if term.kind == "tree":
            splits = (node for node in term.options["tree"].nodes if isinstance(node, Split))
            named = (each for each in splits if isinstance(each.test, tuple) and isinstance(each.test[0], str))
            compared.update(term.operands[each.feature] for each in named)
        elif any(each.kind == "string" for each in term.operands) or (term in compared and term.kind == "function"):
            compared.update(term.operands)
    declared = [f"attribute({name})" for name, type_ in ranking.fields.items() if type_ == "string"]
    declared += [f"query({name})" for name, each in ranking.inputs.items() if each.type == "string"]
    return frozenset([*declared, *(term.name for term in compared if term.name)])


class _Listing:
    """The files that a program comes from, one after another."""

    def __init__(self, texts: Sequence[Text]) -> None:
        files = list(dict.fromkeys(texts))
        self._starts: dict[Text, int] = {}
        content = ""
        for file in files:
            # The first has no heading, so that its lines keep their numbers.
            content += f"\n\n# {file.name}\n" if self._starts else ""
            self._starts[file] = len(content)
            content += file.content
        self.text = Text(content, files[0].name, generated=True) if len(files) > 1 else files[0]

    def span(self, place: Place) -> Span | None:
        if (start := self._starts.get(place.text)) is None:
            return None
        content = place.content
        lead = len(content) - len(content.lstrip())
        return Span(start + place.start + lead, start + place.start + max(lead, len(content.rstrip())))
