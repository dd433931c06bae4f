"""Expressions with their names resolved: a graph in which each distinct computation appears once."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ....core.errors import EvalError
from ..ops.lambdas import Lambda, Step
from ..ops.operations import result_type
from ..ops.scalars import SCALARS, string_hash
from ..syntax.scanner import Place
from ..tensors.types import DOUBLE, TensorType

_GIVE_NUMBERS = ("number", "string", "tree", "trees", "normalize_linear", "reciprocal_rank")


@dataclass(eq=False, slots=True)
class Term:
    kind: str
    """An op's, or else "number", "string", "input" or "parameter"."""
    place: Place
    operands: tuple["Term", ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    type: TensorType | None = None
    """None if only the data can tell."""
    name: str = ""
    """Empty if the text gives it none."""
    spelling: str = ""
    """What the text calls the op, where that is not its kind."""
    scope: tuple[str, ...] = ()
    parameters: frozenset["Term"] = frozenset()
    """The lambda parameters that it depends on."""
    problem: str = ""
    """Why its operands do not fit together."""


class Terms:
    def __init__(self) -> None:
        self._made: dict[Hashable, Term] = {}

    def add(self, term: Term) -> Term:
        """`term` with its type, or an earlier one that computes the same."""
        key = (term.kind, term.name, term.operands, repr(term.options) if term.kind == "number" else _key(term))
        if key not in self._made:
            term.parameters = frozenset().union(*(operand.parameters for operand in term.operands))
            infer(term)
            self._made[key] = term
        return self._made[key]


def _key(term: Term) -> Hashable:
    return term if term.kind in ("literal", "random") else tuple(term.options.items())


def infer(term: Term) -> None:
    try:
        term.type = term.type or _type_of(term)
    except EvalError as error:
        term.problem = str(error)


def _type_of(term: Term) -> TensorType | None:
    kind, options, types = term.kind, term.options, [operand.type for operand in term.operands]
    if kind in _GIVE_NUMBERS or (kind == "reduce" and not options["dimensions"]):
        return DOUBLE
    if "layout" in options or kind == "literal":
        layout: TensorType = options["placement"].layout if kind == "literal" else options["layout"]
        return layout
    if kind == "function":
        return types[0]
    if kind == "if":
        if types[1] and types[2] and types[1] != types[2]:
            raise EvalError(f"The branches of if must have one type, not {types[1]} and {types[2]}.")
        return types[1] if types[2] else None
    known = [each for each in types if each is not None]
    if len(known) < len(types) or not known:
        return None
    return DOUBLE if kind in SCALARS and set(known) == {DOUBLE} else result_type(kind, known, options)


def in_order(roots: Iterable[Term], goes_into: Callable[[Term], bool] = lambda term: True) -> list[Term]:
    """The terms behind `roots`, each after its operands."""
    done: dict[Term, None] = {}
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        term, is_ready = stack.pop()
        if is_ready or not goes_into(term):
            done[term] = None
        elif term not in done:
            stack += [(term, True), *((operand, False) for operand in reversed(term.operands))]
    return list(done)


def settle_numbers(terms: Sequence[Term], phases: Iterable[Term]) -> None:
    """A phase gives a number, so what reaches it by arithmetic alone is one too, even if nothing declares that."""
    numbers = set(phases)
    for term in reversed(terms):
        is_cellwise = term.kind in SCALARS or term.kind in ("function", "if", "in")
        if term.kind in _GIVE_NUMBERS or (is_cellwise and term in numbers):
            numbers.update(term.operands)
    for term in terms:
        if term.type is None and not term.problem:
            infer(term)
        if term.type is None and not term.problem and term in numbers:
            term.type = DOUBLE


def lifted(parameters: Sequence[Term], body: Term, text: str) -> tuple[Lambda, list[Term]]:
    """A lambda, and the values from outside that it reads."""
    own = set(parameters)

    def is_step(term: Term) -> bool:
        return term not in own and (term.kind in ("number", "string") or not own.isdisjoint(term.parameters))

    found = in_order([body], is_step)
    inner = list(filter(is_step, found))
    outer = [term for term in found if term not in own and not is_step(term)]
    slots = {term: at for at, term in enumerate([*parameters, *outer, *inner])}
    steps = (
        Step("number", (), {"value": string_hash(term.options["value"])})
        if term.kind == "string"
        else Step(term.kind, tuple(slots[operand] for operand in term.operands), term.options)
        for term in inner
    )
    return Lambda(tuple(steps), slots[body], text), outer
