"""Joining the formulas of many ops into one that stays short."""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ...core.errors import InputError
from ...core.expr import Apply, Const, Expr, Value, walk
from ...core.program import Program
from ...engine.trace import Trace
from ..sheets import Code
from .names import Names, split_label, value_named
from .parts import Part, Parts, parts_in, substituted
from .printer import Text, signed, write

_LETTERS_A_NODE = 6
"""The long names of weights count towards a formula's size."""
_LONGEST_INLINE = 72
_LONGEST_NAME = 24


@dataclass(frozen=True, repr=False)
class Formula:
    """How a value is computed. `str()` gives it on one line."""

    name: str
    expression: str
    where: Mapping[str, str] = field(default_factory=dict)
    """The terms that `expression` uses by name, outermost first."""

    @property
    def lines(self) -> list[str]:
        return [self.expression, *(f"{name} = {text}" for name, text in self.where.items())]

    def __str__(self) -> str:
        return self.expression + (f" where {', '.join(self.lines[1:])}" if self.where else "")

    @property
    def _block(self) -> list[str]:
        """As an equation, with a line for each term."""
        terms = [f"{'  where' if at == 0 else '':7} {line}" for at, line in enumerate(self.lines[1:])]
        return [f"{self.name} = {self.expression}", *terms]

    def __repr__(self) -> str:
        return "\n".join(self._block)

    def _repr_html_(self) -> str:
        return Code(self._block).html()


class Writer:
    """Writes the formulas of one program. A trace supplies feature names and edited constants."""

    def __init__(self, source: Program | Trace, most_nodes: int = 160) -> None:
        """At a tree of `most_nodes`, a formula stops going back and gives the remaining values by name."""
        self._most_nodes = most_nodes
        self.program = source.program if isinstance(source, Trace) else source
        self._features = source.inputs.features if isinstance(source, Trace) else {}
        self.parts = Parts(self.program, self._features, edited_constants(source))
        self.names = Names(self.program, self._features)
        self._followed: dict[Part, Part] = {}
        self._authored: dict[Part, str] = {}
        """The name that the program gives to a part, under one of its aliases."""

    def formula(self, name: str, column: int | None = None) -> Formula:
        root, trees = self._expand(Part(name, column))
        uses = Counter(part for tree in trees.values() for part in parts_in(tree))
        texts: dict[Part, Text] = {}
        where: dict[str, str] = {}
        variables = self._loop_variables(trees)

        def leaf(part: Value) -> Text:
            assert isinstance(part, Part)
            return texts.get(part) or Text(self.names.part(part, variables.get(part.name)))

        for part in reversed(trees):
            text = texts[part] = write(trees[part], leaf)
            if part != root and (short := self._short_name(part, trees[part], text, uses[part], where)):
                where[short], texts[part] = text.text, Text(short)
        return Formula(self.names.part(Part(name, column)), leaf(root).text, dict(reversed(where.items())))

    def filled(self, name: str, column: int | None, value_of: Callable[[Part], str | None]) -> str:
        """The formula with numbers in place of its features, sub-scores and shared terms, where `value_of` has them."""
        root, trees = self._expand(Part(name, column))
        uses = Counter(part for tree in trees.values() for part in parts_in(tree))
        values = {part: value_of(part) for part in (root, *uses)}
        texts: dict[Part, Text] = {}
        has_names = {part for part, value in values.items() if value is None and part not in trees}

        def leaf(part: Value) -> Text:
            assert isinstance(part, Part)
            value = values[part]
            return texts.get(part) or (Text(self.names.part(part)) if value is None else signed(value))

        for part in reversed(trees):
            tree, is_named = trees[part], not has_names.isdisjoint(parts_in(trees[part]))
            if isinstance(tree, Apply) and tree.function == "slice" and not is_named:
                tree = tree.args[0]  # Its number is that of the cell which the slice takes.
            text = write(tree, leaf)
            is_short = uses[part] == 1 and len(text.text) <= _LONGEST_INLINE
            if part == root or (is_short and not (is_named and values[part])):
                texts[part] = text
            if values[part] is None and (is_named or part not in texts):
                has_names.add(part)
        return leaf(root).text

    def _expand(self, start: Part) -> tuple[Part, dict[Part, Expr]]:
        """The part that `start` stands for, and the trees of the parts nearest to it, each before its operands."""
        root = start
        # A converter hands a sub-score out through a cast that bears the same name.
        while isinstance(alias := self.parts.define(root), Part) and not self._is_other(alias, start):
            root = alias
        trees: dict[Part, Expr] = {}
        constants = self.program.constants
        waiting, seen, size = [(0, 0, "", root)], {root}, 0
        while waiting and size < self._most_nodes:
            part = heapq.heappop(waiting)[-1]
            if (part != root and self._stays_named(part)) or (tree := self.parts.define(part)) is None:
                continue
            trees[part] = substituted(tree, self.follow)
            letters = sum(len(self.program.shown[each.name]) for each in parts_in(tree) if each.name in constants)
            size += sum(1 for _ in walk(tree)) + letters // _LETTERS_A_NODE
            for operand in parts_in(trees[part]):
                if operand not in seen:
                    seen.add(operand)
                    order, column, name = self.parts.depth(operand)
                    heapq.heappush(waiting, (-order, -column, name, operand))
        return root, trees

    def _loop_variables(self, trees: Mapping[Part, Expr]) -> dict[str, str]:
        """Short names for the arguments of the loops that are written out: v0, v1 and so on, alike in all blocks."""
        loops = dict.fromkeys(op for part in trees if (op := self.program.producers.get(part.name)) and op.blocks)
        free = (name for count in itertools.count() if self.names.is_free(name := f"v{count}"))
        variables: dict[str, str] = {}
        for op in reversed(loops):
            for params in itertools.zip_longest(*(block.params for block in op.blocks)):
                variables |= dict.fromkeys(params, next(free))
        return variables

    def _is_other(self, part: Part, start: Part) -> bool:
        tidy = self.program.dialect.tidy
        return self._stays_named(part) and tidy(part.name) != tidy(start.name)

    def _stays_named(self, part: Part) -> bool:
        return part.name in self.program.watched and self.program.is_authored(part.name)

    def follow(self, leaf: Expr) -> Expr:
        """Past the ops that change no number."""
        if not isinstance(leaf, Part):
            return leaf
        chain, part = [], leaf
        while part not in self._followed and not self._stays_named(part):
            chain.append(part)
            if not isinstance(alias := self.parts.define(part), Part):
                break
            part = alias
        end = self._followed.get(part, part)
        self._followed.update(dict.fromkeys(chain, end))
        for each in chain:
            if each.column is None and each.name in self.program.producers and self.program.is_authored(each.name):
                self._authored.setdefault(end, each.name)
        tree = None if self._stays_named(end) else self.parts.define(end)
        return tree if isinstance(tree, Const) else end

    def _short_name(self, part: Part, tree: Expr, text: Text, uses: int, taken: Mapping[str, str]) -> str | None:
        """A name for a term that is shared, long, or a column which only the program has a name for."""
        authored = self._authored.get(part)
        operands = list(parts_in(tree))
        is_feature = isinstance(tree, Apply) and tree.function == "cast" and len(operands) == 1
        has_header = is_feature and operands[0].name in self._features
        own = self.names.value(authored) if authored and not has_header else ""
        own = own if len(own) <= _LONGEST_NAME else ""
        if uses > 1 or len(text.text) > _LONGEST_INLINE or (own and is_feature and part.column is not None):
            return own or self.names.fresh(
                text.text if has_header else self.program.dialect.tidy(authored or ""), taken
            )
        return None


def edited_constants(source: Program | Trace) -> dict[str, object]:
    if not isinstance(source, Trace):
        return {}
    return {name: source.peek(name) for name in source.execution.settings.overrides if name in source.program.constants}


def formula(source: Program | Trace, name: str | None = None) -> Formula:
    """The ops behind a value as one expression; by default, the score's. A trace supplies the feature names."""
    source = getattr(source, "trace", source)
    if not isinstance(source, Program | Trace):
        raise InputError(f"gt.formula takes a program or a trace, not {type(source).__name__}. Use gt.load or gt.run.")
    writer = Writer(source)
    label, index = split_label(writer.program, name)
    name = value_named(writer.program, label)
    if index is None:
        return writer.formula(name)
    if len(index) > 1 or index[0] >= (writer.parts.width(name) or 0):
        raise InputError(f"{name} is {writer.program.types[name]}, so it has no column {list(index)}.")
    return writer.formula(name, index[0])
