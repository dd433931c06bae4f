"""A loaded program, and the facts that follow from its structure."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from .definitions import UNSUPPORTED, OpDef
from .dialect import Dialect
from .errors import EvalError, InputError, UnknownNameError, did_you_mean
from .findings import Finding, brief, counted, html_table
from .idioms import Fold, find_folds
from .labels import SubScores, shown_names, sub_score_labels
from .numbers import round_to, widen
from .ops import Block, Literal, Op, Operand, operands_of
from .sites import Call, Site
from .source import Text
from .types import OBJECT, Type

if TYPE_CHECKING:
    import networkx as nx

SMALL_CELLS = 4096


class Edge(NamedTuple):
    source: str
    target: str
    value: str
    arg: str
    """The target's parameter, the label of the block that returns the value, or "after" for the order of a state."""


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """One function of a model. Readers build it from a linked block; nothing changes it afterwards."""

    # What checks, patterns and formulas raise when an op lacks an operand or has one of the wrong form.
    MALFORMED: ClassVar = (EvalError, LookupError, ValueError, TypeError, ArithmeticError, AttributeError)

    dialect: Dialect
    body: Block
    text: Text
    """Each op's `span` points into it."""
    name: str = "program"
    version: str = ""
    """The opset or schema version whose rules apply."""
    function: str = "main"
    functions: tuple[str, ...] = ("main",)
    """All the functions of its file."""
    findings: tuple[Finding, ...] = ()
    """Those made while loading."""
    defaults: Mapping[str, Operand] = field(default_factory=dict)
    """Values of inputs that may be left out. A state that has none starts as zeros."""
    declared_sub_scores: Mapping[str, str | None] = field(default_factory=dict)
    """Value names, each with its label, or None for the usual one."""
    declared_score: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the dialect's own hooks need. It must pickle."""
    reopen: Any = None
    """A function from another of `functions` to its Program. Loading sets it."""

    def choose(self, sub_scores: SubScores = None, score: str | None = None) -> Program:
        """The same program with more sub-scores, or another score."""
        labelled = self
        if sub_scores is not None:
            labels = sub_score_labels(self, self.declared_sub_scores, sub_scores)
            labelled = dataclasses.replace(self, declared_sub_scores=labels)
        if score is None:
            return labelled
        type_ = self.types.get(name := labelled.resolve(score))
        if type_ is None or any((size or 1) > 1 for size in (type_.shape or ())[1:]):
            raise InputError(f"score= needs a value with one number a candidate, but {name} is {type_ or 'no value'}.")
        return dataclasses.replace(labelled, declared_score=name)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}

    @property
    def inputs(self) -> dict[str, Type]:
        return dict(self.body.params)

    @property
    def outputs(self) -> list[str]:
        return list(self.body.outputs)

    @property
    def sub_scores(self) -> list[str]:
        return list(self.labels)

    @cached_property
    def score(self) -> str | None:
        """The value that ranks: the one chosen, or else the only output with one number a candidate."""
        if self.declared_score is not None:
            return self.declared_score

        def ranks(type_: Type) -> bool:
            numbers = type_.is_float or type_.is_integer
            return numbers and bool(type_.shape) and all(size == 1 for size in (type_.shape or ())[1:])

        found = [name for name in dict.fromkeys(self.body.outputs) if ranks(self.types[name])]
        # Where a cut-off file's leftovers became outputs, a lone numeric sub-score is not the final score.
        lone_part = len(found) == 1 and found[0] in self.labels and len(self.body.outputs) > 1
        return found[0] if len(found) == 1 and not lone_part else None

    @cached_property
    def graph(self) -> nx.MultiDiGraph[str]:
        from .graph import build_graph

        return build_graph(self)

    @cached_property
    def ops(self) -> dict[str, Op]:
        """Every statement by node, each after all that it depends on."""
        return {op.name: op for op in self.body.walk()}

    @cached_property
    def producers(self) -> dict[str, Op]:
        """The op behind each value that is not an input or a block's argument."""
        return {name: op for op in self.ops.values() for name in op.results}

    @cached_property
    def owners(self) -> dict[str, tuple[Op, Block]]:
        """For each nested node, the block that holds it and that block's op."""
        return {
            node: (op, block)
            for op in self.ops.values()
            for block in op.blocks
            for node in (*block.params, *(inner.name for inner in block.ops))
        }

    @cached_property
    def order(self) -> dict[str, int]:
        """Every node's place in a topological order that follows the file."""

        def nodes(block: Block) -> Iterable[str]:
            yield from block.params
            for op in block.ops:
                for inner in op.blocks:
                    yield from nodes(inner)
                yield op.name

        return {node: index for index, node in enumerate(nodes(self.body))}

    @cached_property
    def types(self) -> dict[str, Type]:
        """Every value's declared type, in the order of `order`."""
        types: dict[str, Type] = {}
        for node in self.order:
            if op := self.ops.get(node):
                types.update(zip(op.results, op.types, strict=True))
            else:
                types[node] = (self.owners[node][1] if node in self.owners else self.body).params[node]
        return types

    @cached_property
    def edges(self) -> list[Edge]:
        edges = []
        for op in self.ops.values():
            edges += [Edge(self.node(name), op.name, name, param) for param, name in op.reads()]
            edges += [Edge(node, op.name, op.state[1], "after") for node in op.after if op.state]
            for block in op.blocks:
                fed = zip(operands_of(op.args.get(block.fed_by, ())), block.params, strict=False)
                edges += [
                    Edge(self.node(name), param, name, block.fed_by) for name, param in fed if isinstance(name, str)
                ]
                edges += [Edge(self.node(name), op.name, name, block.label) for name in block.outputs]
        return edges

    @cached_property
    def consumers(self) -> dict[str, list[Op]]:
        """The ops that read each value, or whose blocks return it."""
        consumers: dict[str, list[Op]] = {}
        for edge in self.edges:
            if edge.arg != "after" and edge.target in self.ops:
                consumers.setdefault(edge.value, []).append(self.ops[edge.target])
        return consumers

    @cached_property
    def labels(self) -> dict[str, str]:
        """Each sub-score's label, by value name."""
        return sub_score_labels(self, self.declared_sub_scores, None)

    @cached_property
    def shown(self) -> dict[str, str]:
        """What each value is called in tables, formulas and pictures. No two are alike."""
        return shown_names(self)

    @cached_property
    def watched(self) -> dict[str, int]:
        """The sub-scores, outputs and score, each with a bit of its own."""
        names = dict.fromkeys([*self.labels, *self.body.outputs, *filter(None, [self.declared_score])])
        return {name: 1 << index for index, name in enumerate(names)}

    @cached_property
    def folds(self) -> dict[str, Fold]:
        """Idiom matches, by the node of their last op."""
        return {fold.op.name: fold for fold in find_folds(self)}

    @cached_property
    def fold_of(self) -> dict[str, Fold]:
        """The fold that each member belongs to, by node."""
        return {member.name: fold for fold in self.folds.values() for member in fold.members}

    @cached_property
    def constants(self) -> frozenset[str]:
        """The names of constant values. Their ops are not steps."""
        return frozenset(name for name, op in self.producers.items() if self.definition(op).constant)

    @cached_property
    def lifetimes(self) -> dict[str, int]:
        """For each computed value, how many steps lie between its op and its last reader, if no loop repeats them."""
        step = {op: index for index, op in enumerate(op for op in self.ops.values() if op.name not in self.constants)}
        return {
            name: max((step.get(user, 0) - step[op] for user in self.consumers.get(name, ())), default=0)
            for name, op in self.producers.items()
            if op in step
        }

    def steps_of(self, block: Block) -> list[Op]:
        """A block's own ops, without its constants."""
        if block not in self._steps:
            self._steps[block] = [op for op in block.ops if op.name not in self.constants]
        return self._steps[block]

    def definition(self, op: Op) -> OpDef:
        return self._definitions.get(op.kind, UNSUPPORTED)

    def site(self, op: Op) -> Site:
        """`op` is a statement, or a fold's stand-in."""
        is_fold = op.name in self.ops and self.ops[op.name] is not op
        return Site(self, op, self.folds[op.name].definition if is_fold else self.definition(op))

    def knows(self, name: str) -> bool:
        return self._find(name) is not None

    def resolve(self, name: str) -> str:
        """The value (or the node of an op with no result) that a user means by a name, a label or a shown name."""
        if (found := self._find(name)) is not None:
            return found
        hint = did_you_mean(name, [*self.labels.values(), *self.types])
        raise UnknownNameError(f"{self.name} has no value named {name!r}.{hint}")

    def _find(self, name: str) -> str | None:
        if name in self.types or name in self.ops:
            return name
        unspaced = "".join(name.split()) if isinstance(name, str) else name
        return self._aliases.get(name) or (unspaced if unspaced in self.types else None)

    def is_authored(self, name: str) -> bool:
        """Whether a person chose a value's name, and not a compiler."""
        op = self.producers.get(name)
        return name in self.labels or bool(op and op.variable) or not self.dialect.is_generated(name)

    def node(self, name: str) -> str:
        """The node that a value belongs to."""
        op = self.producers.get(name := self.resolve(name))
        return name if op is None else op.name

    def type_of(self, operand: Operand) -> Type:
        return operand.type if isinstance(operand, Literal) else self.types[operand]

    def is_constant(self, operand: Operand) -> bool:
        return isinstance(operand, Literal) or operand in self.constants

    def constant(self, operand: Operand) -> Any:
        """A constant's value in its declared type, read now; None if it is not constant or cannot be read."""
        try:
            if isinstance(operand, Literal):
                return operand.read()
            if operand not in self.constants:
                return None
            op = self.producers[operand]
            args = {param: widen(self.constant(arg)) for param, arg in op.args.items() if not isinstance(arg, tuple)}
            if any(value is None for value in args.values()):
                return None
            value = Call(self, op, self.definition(op), args).evaluate()[op.results.index(operand)]
            dtype = self.types[operand].dtype
            return value if dtype == OBJECT or dtype.kind == "U" else round_to(np.asarray(value), dtype)
        except self.MALFORMED:
            return None

    def small_constant(self, operand: Operand) -> Any:
        """As `constant`, but widened, and None for a large weight, which stays unread."""
        return widen(self.constant(operand)) if (self.type_of(operand).cells or 0) <= SMALL_CELLS else None

    def downstream(self, nodes: Iterable[str]) -> set[str]:
        """`nodes` and every node whose value they can change, in any turn of a loop."""
        reached = set(nodes)
        stack = list(reached)
        while stack:
            fresh = [node for node in self._successors.get(stack.pop(), ()) if node not in reached]
            reached.update(fresh)
            stack += fresh
        return reached

    def affects(self, node: str | None) -> tuple[str, ...]:
        """The sub-scores and outputs that a node reaches."""
        bits = self._reach.get(node, 0) if node else 0
        return tuple(name for name, bit in self.watched.items() if bits & bit)

    def placed(self, finding: Finding) -> Finding:
        """`finding` with `affects` filled in from the graph if it has none yet, and with its op's source."""
        op = self.ops.get(finding.op or "")
        source = ", ".join(filter(None, [".".join(op.scope), op.origin])) if op else ""
        return dataclasses.replace(finding, affects=finding.affects or self.affects(finding.op), source=source)

    @cached_property
    def _definitions(self) -> dict[str, OpDef]:
        return dict(self.dialect.ops)

    @cached_property
    def _steps(self) -> dict[Block, list[Op]]:
        return {}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        respelled = {name[1:] if name.startswith("%") else f"%{name}": name for name in self.types}
        return respelled | {shown: name for name, shown in self.shown.items()}

    @cached_property
    def _successors(self) -> dict[str, set[str]]:
        successors: dict[str, set[str]] = {}
        for edge in self.edges:
            successors.setdefault(edge.source, set()).add(edge.target)
        # The graph is acyclic, but what a loop returns comes round again, and a branch decides what runs inside it.
        for node, (owner, _) in self.owners.items():
            successors.setdefault(owner.name, set()).add(node)
            successors.setdefault(node, set()).add(owner.name)
        return successors

    @cached_property
    def _reach(self) -> dict[str, int]:
        reach = dict.fromkeys(self.order, 0)
        for name, bit in self.watched.items():
            reach[self.node(name)] |= bit
        changed = True
        while changed:
            changed = False
            for node in reversed(self.order):
                before = reach[node]
                for successor in self._successors.get(node, ()):
                    reach[node] |= reach[successor]
                changed |= bool(self.owners) and reach[node] != before
        return reach

    def _summary(self) -> list[tuple[str, str]]:
        steps = sum(op.name not in self.constants for op in self.ops.values())
        form = " ".join(filter(None, [self.dialect.title, self.version]))
        rows = [
            (self.name, f"{form}, {counted(steps, 'op')} and {counted(len(self.ops) - steps, 'constant')}"),
            ("function", f"{self.function} (of {brief(self.functions, 8)})" if len(self.functions) > 1 else ""),
            ("inputs", brief((f"{name}: {type_}" for name, type_ in self.inputs.items()), 8)),
            ("outputs", brief((f"{self.shown[name]}: {self.types[name]}" for name in self.outputs), 8)),
            ("sub-scores", brief(self.labels.values(), 16)),
            ("findings", f"{len(self.findings)} from loading; see gt.check(program)" if self.findings else ""),
        ]
        return [row for row in rows if row[1]]

    def __repr__(self) -> str:
        return "\n  ".join(f"{key}: {text}" for key, text in self._summary())

    def _repr_html_(self) -> str:
        title, *rows = self._summary()
        return html_table(title, rows)


def require_program(given: object, opening: str = "Expected") -> None:
    if not isinstance(given, Program):
        raise InputError(f"{opening} a Program, not {type(given).__name__}. Open the model with gt.load first.")
