"""Turns the syntax of a profile's expressions into terms, with functions, parameters and models filled in."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ....core.findings import counted
from ....core.limits import limits
from ..names import PHASE_FEATURES, PHASES
from ..syntax.expressions import Node, parse_expression
from ..syntax.features import compact, parts_of, substituted
from ..syntax.literals import NUMBER
from ..syntax.nesting import Nested, finish
from ..syntax.scanner import NAME, Place, unquoted
from ..syntax.schemas import Body
from ..tensors.algebra import AGGREGATORS
from ..tensors.types import DOUBLE
from .application import Application
from .features import NUMBER_FEATURES
from .inheritance import Ranking
from .leaves import Leaves
from .models import read_model
from .terms import Term, Terms, lifted

RERANK_COUNT = 100
_RECIPROCAL_RANK_K = 60.0
_LONGEST_FEATURE = 10_000
_TYPED_FEATURE = re.compile(r"\b(?:query|attribute|constant)\s*\(")


@dataclass
class _Argument:
    """What a call gave for a parameter. It is resolved only if it is used as a value, and not just as a name."""

    node: Node
    scope: "_Scope"
    term: Term | None = None


@dataclass(frozen=True)
class _Scope:
    owner: str
    """The function or phase that the terms are shown in."""
    calls: tuple[str, ...] = ()
    names: Mapping[str, _Argument | Term] = field(default_factory=dict)
    is_inlined: bool = False
    lambdas: int = 0


class Resolver:
    def __init__(self, application: Application, ranking: Ranking, is_profile: bool) -> None:
        self._application, self._ranking, self._is_profile = application, ranking, is_profile
        self._arities = {name: len(function.parameters) for name, function in ranking.functions.items()}
        self._terms, self.leaves = Terms(), Leaves(application, ranking)
        self._named: dict[str, Term] = {}
        self._parsed: dict[Body, Node | None] = {}
        self._inlined = 0

    def named(self, name: str) -> Term:
        """A phase, or a function without arguments."""
        return finish(self._name(name, _Scope("")))

    def parsed(self, body: Body) -> Node | None:
        """None if its file is missing."""
        if body not in self._parsed:
            place: Place | None = body.place
            if body.is_file:
                path = self._application.file(_expression_file(body), body.place.text)
                text = path and self._application.text(path)
                place = Place(text, 0, len(text.content)) if text else None
            self._parsed[body] = place and parse_expression(place, self._arities)
        return self._parsed[body]

    def _name(self, name: str, caller: _Scope) -> Nested[Term]:
        if name not in self._named:
            function = self._ranking.functions.get(name)
            body = function.body if function else self._ranking.phases[name]
            place = function.place if function else body.place
            value = yield self._body(body, _Scope(name, _entered(caller, name, place)), name)
            spelling = "function" if function else "phase" if self._is_profile else "expression"
            self._named[name] = self._terms.add(Term("function", place, (value,), name=name, spelling=spelling))
        return self._named[name]

    def _body(self, body: Body, scope: _Scope, name: str) -> Nested[Term]:
        if node := self.parsed(body):
            term: Term = yield self._term(node, scope)
            return term
        cause = f"The file {_expression_file(body)} was not found"
        return self.leaves.stand_in(f"rankingExpression({name})", body.place, cause)

    def _term(self, node: Node, scope: _Scope) -> Nested[Term]:
        self._inlined += scope.is_inlined
        if self._inlined > limits.expanded_ops:
            limits.check("expanded_ops", self._inlined, f"What the functions in {scope.owner} expand to")
        return {"feature": self._feature, "call": self._call}.get(node.kind, self._operation)(node, scope)

    def _operation(self, node: Node, scope: _Scope) -> Nested[Term]:
        operands: list[Term] = []
        options = dict(node.options)
        for operand in node.operands:
            if operand.kind == "lambda":
                options["function"], outer = yield self._lambda(operand, scope)
                operands += outer
            elif node.kind in ("max", "min") and operands and (reduced := self._extreme(node, operands[0], scope)):
                return reduced
            else:
                operands.append((yield self._term(operand, scope)))
        return self._built_in(node, scope, operands, options)

    def _op(self, kind: str, node: Node, scope: _Scope, operands: Sequence[Term], /, **options: Any) -> Term:
        spelling = {"neg": "-", "literal": "tensor", "generate": "tensor"}.get(kind, options.get("aggregator", ""))
        spelling = "reduce" if node.kind == "reduce" else spelling
        owner = (scope.owner,) if self._is_profile else ()
        return self._terms.add(Term(kind, node.place, tuple(operands), options, spelling=spelling, scope=owner))

    def _built_in(self, node: Node, scope: _Scope, operands: list[Term], options: dict[str, Any]) -> Term:
        kind = node.kind
        if kind in AGGREGATORS and "dimensions" in options:
            return self._op("reduce", node, scope, operands, aggregator=kind, **options)
        if kind == "/" and all(each.kind == "number" for each in operands) and not operands[1].options["value"]:
            # This is how an expression spells inf and NaN, so it is no fault.
            value = operands[0].options["value"] * math.copysign(math.inf, operands[1].options["value"])
            return self._op("number", node, scope, (), value=value)
        if kind in ("matmul", "xw_plus_b"):
            products = self._op("*", node, scope, operands[:2])
            total = self._op("reduce", node, scope, [products], aggregator="sum", dimensions=(options["dimension"],))
            return total if kind == "matmul" else self._op("+", node, scope, [total, operands[2]])
        if kind in ("normalize_linear", "reciprocal_rank", "reciprocal_rank_fusion"):
            return self._normalizer(node, scope, operands)
        return self._op(kind, node, scope, operands, **options)

    def _normalizer(self, node: Node, scope: _Scope, operands: list[Term]) -> Term:
        options: dict[str, Any] = {"hits": self._ranking.rerank_counts.get("global-phase", RERANK_COUNT)}
        if node.kind == "reciprocal_rank" and len(operands) == 2 and operands[1].kind == "number":
            options["k"] = operands.pop().options["value"]
        if any(operand.parameters for operand in operands):
            raise node.place.error(f"{node.kind} works across hits, so it cannot read a lambda's parameter.")
        if len(operands) != 1 and not (operands and node.kind == "reciprocal_rank_fusion"):
            raise node.place.error(f"{node.kind} takes one feature{' and a number k' * ('rank' in node.kind)}.")
        if node.kind == "normalize_linear":
            return self._op(node.kind, node, scope, operands, **options)
        options.setdefault("k", _RECIPROCAL_RANK_K)
        total, *rest = (self._op("reciprocal_rank", node, scope, [each], **options) for each in operands)
        for each in rest:
            total = self._op("+", node, scope, [total, each])
        return total

    def _extreme(self, node: Node, x: Term, scope: _Scope) -> Term | None:
        """`max(t, x)` as a reduction, if `x` may be a dimension."""
        word, ranking = node.operands[1].options.get("name", ""), self._ranking
        if node.operands[1].kind != "feature" or not NAME.fullmatch(word) or word in scope.names:
            return None
        if x.type is None:
            if word in (*ranking.functions, *ranking.constants) or word in NUMBER_FEATURES:
                return None
            looks_like_one = len(word) <= 2 and _TYPED_FEATURE.search(node.operands[0].place.content)
            if not (self._is_profile or looks_like_one or x.parameters):
                y = self.leaves.feature(word, node.operands[1].place)
                return self._op("extreme", node, scope, [x, y], aggregator=node.kind, dimension=word)
        elif word not in x.type.sizes:
            return None
        return self._op("reduce", node, scope, [x], aggregator=node.kind, dimensions=(word,))

    def _lambda(self, node: Node, scope: _Scope) -> Nested[Any]:
        limits.check("nesting", scope.lambdas, "The nesting of lambdas")
        parameters = {name: Term("parameter", node.place) for name in node.options["parameters"]}
        for parameter in parameters.values():
            parameter.parameters = frozenset([parameter])
        inner = _Scope(scope.owner, scope.calls, {**scope.names, **parameters}, scope.is_inlined, scope.lambdas + 1)
        body = yield self._term(node.operands[0], inner)
        return lifted(list(parameters.values()), body, " ".join(node.place.content.split()))

    def _call(self, node: Node, scope: _Scope) -> Nested[Term]:
        name = node.options["name"]
        function = self._ranking.functions[name]
        if len(node.operands) != len(function.parameters):
            wanted = counted(len(function.parameters), "argument")
            raise node.place.error(f"the function {name} takes {wanted}, not {len(node.operands)}.")
        names = {param: _Argument(each, scope) for param, each in zip(function.parameters, node.operands, strict=True)}
        inner = _Scope(scope.owner, _entered(scope, name, function.place), names, True, scope.lambdas)
        if self.parsed(function.body) is None:
            name += f"({','.join(_spelled(each.place, scope) for each in node.operands)})"
        term: Term = yield self._body(function.body, inner, name)
        return term

    def _feature(self, node: Node, scope: _Scope) -> Nested[Term]:
        name = node.options["name"]
        if isinstance(bound := scope.names.get(name), _Argument):
            term: Term = bound.term or (yield self._term(bound.node, bound.scope))
            bound.term = term
            return term
        if bound is not None:
            return bound
        if scope.names and "(" in name:
            name = substituted(name, lambda word: _word(word, scope))
        if self._arities.get(name):
            return (yield from self._call(Node("call", node.place, options={"name": name}), scope))
        if target := name if name in self._arities else self._phase_behind(name):
            return (yield from self._name(target, scope))
        match parts_of(name):
            case (("xgboost" | "lightgbm") as kind, [file], ""):
                return (yield from self._model(kind, file, node, scope))
            case "value", [number], "" if NUMBER.fullmatch(number):
                return self._op("number", node, scope, (), value=float(number))
        return self.leaves.feature(name, node.place)

    def _phase_behind(self, feature: str) -> str | None:
        phases = [phase for phase in PHASES[:2] if phase in self._ranking.phases]
        if feature == "relevanceScore" and phases:
            return phases[-1]
        return next((phase for phase in phases if PHASE_FEATURES[phase] == feature), None)

    def _model(self, kind: str, file: str, node: Node, scope: _Scope) -> Nested[Term]:
        name = f'{kind}("{file}")'
        if (path := self._application.model(file)) is None:
            return self.leaves.stand_in(name, node.place, f"The model models/{file} was not found", DOUBLE)
        if name in self._named:
            return self._named[name]
        model, inner = read_model(path, kind), _Scope(scope.owner, _entered(scope, name, node.place))
        features: dict[str, Term] = {}
        for text in dict.fromkeys(feature for _, read in model.trees for feature in read):
            feature = parse_expression(Place.whole(text, f"the feature {text!r} of {path.name}"), self._arities)
            features[text] = yield self._term(feature, inner)
        group = (scope.owner, kind) if self._is_profile else (kind,)
        addends = []
        for at, (tree, read) in enumerate(model.trees):
            operands = tuple(features[text] for text in read)
            term = Term("tree", node.place, operands, {"tree": tree}, name=f"{file}:tree{at}", scope=group)
            addends.append(self._terms.add(term))
        if model.offset:
            addends.append(self._op("number", node, scope, (), value=model.offset))
        total = self._terms.add(Term("trees", node.place, tuple(addends), spelling=kind, scope=group))
        self._named[name] = self._op(model.link, node, scope, [total]) if model.link else total
        return self._named[name]


def _expression_file(body: Body) -> str:
    return unquoted(body.place.content).removesuffix(".expression") + ".expression"


def _entered(scope: _Scope, name: str, place: Place) -> tuple[str, ...]:
    if name in scope.calls:
        chain = " calls ".join((*scope.calls[scope.calls.index(name) :], name))
        raise place.error(f"{name} is recursive: {chain}. A function cannot depend on itself.")
    limits.check("expression_depth", len(scope.calls), f"The depth of the calls that lead to {name}")
    return (*scope.calls, name)


def _word(word: str, scope: _Scope) -> str:
    argument = scope.names.get(word)
    return _spelled(argument.node.place, argument.scope) if isinstance(argument, _Argument) else word


def _spelled(place: Place, scope: _Scope) -> str:
    """An argument as it stands in a feature's name."""
    text = substituted(f"({compact(place.content)})", lambda word: _word(word, scope))[1:-1]
    if len(text) > _LONGEST_FEATURE:
        raise place.error("this argument makes a feature's name far too long.")
    return text
