"""Pairs the outputs of a torch module's parts with a run's values.

Pairs come from structure alone: scopes, the names and shapes of weights, and what follows what. What a value holds
is never used, since that is just what differs when a conversion is broken.
"""

import re
from collections.abc import Container, Iterator, Mapping
from functools import cached_property

import numpy as np

from ...core.errors import UnknownNameError, did_you_mean
from ...core.families import Contraction, Movement
from ...core.ops import Op
from ...core.types import Array
from ...engine.trace import Trace
from .hooks import ModuleCall, Output
from .measures import same_layout

# Far above what storing a weight in a narrow type does to it, and far below what folding another op into it does.
_SAME_WEIGHT = 2e-3
# nn.MultiheadAttention ends with this weight, but never calls the module that holds it.
_PROJECTION = "out_proj.weight"

Words = tuple[str, ...]


def _words(name: str) -> Words:
    return tuple(re.findall(r"[a-z0-9]+", name.lower()))


class Pairing:
    def __init__(self, trace: Trace, calls: list[ModuleCall]) -> None:
        self._trace, self._program = trace, trace.program
        self._calls = [call for call in calls if call.outputs and not call.is_identity]
        self.values: dict[Output, str] = {}
        self.fused: set[Output] = set()
        """Outputs that the converter left no value for."""
        self._taken: set[str] = set()
        self._ops: dict[ModuleCall, Op] = {}
        self._by_weight_name()
        self._by_scope()
        self._by_projection()
        self._by_weight_shape()
        self._by_successor()
        for call in self._calls:
            self._by_predecessor(call)
        self._model_outputs()
        self._mark_fused()

    def choose(self, chosen: Mapping[str, str]) -> None:
        by_path = {call.path or call.class_name: call for call in reversed(self._calls)}
        for name, path in chosen.items():
            if path not in by_path:
                raise UnknownNameError(
                    f"pairs= has {path!r}, which is no module that ran.{did_you_mean(path, by_path)}"
                )
            self.values[by_path[path].outputs[0]] = name
            self.fused.discard(by_path[path].outputs[0])

    def _pair(self, call: ModuleCall, op: Op) -> bool:
        """Pair a call's output with the result of `op`, or of the idiom that `op` is part of, if the shapes agree."""
        output, fold = call.outputs[0], self._program.fold_of.get(op.name)
        for name in (*(fold.op.results if fold else ()), *op.results):
            value = self._trace.peek(name)
            if isinstance(value, np.ndarray) and same_layout(value.shape, output.array.shape):
                self.values[output], self._ops[call] = name, op
                self._taken.add(op.name)
                return True
        return False

    def _unpaired(self) -> Iterator[ModuleCall]:
        return (call for call in self._calls if call.path and call.outputs[0] not in self.values)

    @cached_property
    def _readers(self) -> dict[str, list[Op]]:
        """The steps that read each constant, directly or through the ops that expand a compressed one."""
        program = self._program
        readers: dict[str, list[Op]] = {}
        for name in reversed(program.producers):
            if name in program.constants:
                users = dict.fromkeys(program.consumers.get(name, ()))
                readers[name] = [step for user in users for step in readers.get(user.name, [user])]
        return readers

    @cached_property
    def _weights(self) -> dict[Words, str]:
        """Constants by path. A weight's name ends in its path, after a wrapper's words, which are the same for all."""
        paths = {_words(f"{call.path}.{weight}") for call in self._calls for weight in (*call.weights, _PROJECTION)}
        found: dict[Words, dict[Words, str]] = {}
        for name in self._readers:
            words = _words(self._program.dialect.tidy(name))
            for start in range(len(words)):
                if words[start:] in paths:
                    found.setdefault(words[:start], {}).setdefault(words[start:], name)
        prefix = max(found, key=lambda each: (len(found[each]), -len(each)), default=())
        return found.get(prefix, {})

    def _by_weight_name(self) -> None:
        for call in self._unpaired():
            named = [self._weights.get(_words(f"{call.path}.{weight}")) for weight in call.weights]
            # Equal weights are stored once, under the first one's name, so later readers may be other modules.
            free = ([op for op in self._readers[name] if op.name not in self._taken] for name in named if name)
            ops = sorted((each[0] for each in free if each), key=lambda op: self._program.order[op.name])
            if (
                call.is_leaf
                and ops
                and not self._absorbs_next(call, ops[0])
                and self._has_own_bias(call, ops[0], named)
            ):
                self._pair(call, ops[-1] if self._feeds(ops[0], ops[-1]) else ops[0])

    def _has_own_bias(self, call: ModuleCall, op: Op, own: Container[str | None] = ()) -> bool:
        """A constant that is added after a module may have been folded into its bias, which then loses its name."""
        family = self._program.definition(op).family
        bias = op.args.get(family.bias) if isinstance(family, Contraction) else None
        if not isinstance(bias, str) or bias in own:
            return True
        stored = self._trace.peek(bias)
        return _is_unchanged(call.weights.get("bias", np.zeros(np.shape(stored))), stored)

    def _feeds(self, first: Op, second: Op) -> bool:
        return second in self._program.consumers.get(first.name, ())

    def _absorbs_next(self, call: ModuleCall, op: Op) -> bool:
        """Whether the batch norm after a module has no op of its own, and so was folded into that module's `op`."""
        norm = self._followers.get(call.outputs[0])
        if norm is None or "batchnorm" not in norm.class_name.lower() or "conv" not in call.class_name.lower():
            return False
        if any("norm" in user.type.lower() for user in self._program.consumers.get(op.name, ())):
            return False
        if self._pair(norm, op):
            self._ops[call] = self._ops.pop(norm)
            self.fused.add(call.outputs[0])
        return True

    @cached_property
    def _followers(self) -> dict[Output, ModuleCall]:
        return {call.source: call for call in reversed(self._calls) if call.is_leaf and call.source}

    @cached_property
    def _stretches(self) -> dict[Words, list[Op]]:
        """For each stack of calls, the last op of each unbroken stretch of its ops."""
        # An op's scope may be spelled as a module's path, or as the calls that it is inside.
        spellings = {_words(text): call.stack for call in self._calls for text in (call.path, ".".join(call.stack))}
        stretches: dict[Words, list[Op]] = {}
        before: set[Words] = set()
        for op in self._program.steps_of(self._program.body):
            starts = (_words(".".join(op.scope[: depth + 1])) for depth in range(len(op.scope)))
            scopes = {spellings[start] for start in starts if start in spellings}
            for scope in scopes:
                ends = stretches.setdefault(scope, [])
                ends[len(ends) - (scope in before) :] = [op]
            before = scopes or before
        return stretches

    def _by_scope(self) -> None:
        """A module's output is the last value that its ops make. A module that is called twice has two stretches."""
        by_scope: dict[Words, list[ModuleCall]] = {}
        for call in self._calls:
            if call.stack in self._stretches:
                by_scope.setdefault(call.stack, []).append(call)
        # A module whose last part was fused into what follows it has its last op in the middle of its work.
        of_leaves = {call.outputs[0] for call in self._calls if call.is_leaf}
        for scope, calls in by_scope.items():
            ends = self._stretches[scope][-1:] if len(calls) == 1 else self._stretches[scope]
            for call, op in zip(calls, ends, strict=True) if len(calls) == len(ends) else ():
                is_open = call.outputs[0] not in self.values and (call.is_leaf or call.outputs[0] not in of_leaves)
                if is_open and call.outputs[0] not in self.fused and not self._absorbs_next(call, op):
                    self._pair(call, op)

    def _by_projection(self) -> None:
        """Attention gives its last projection, after the reshapes and transposes that put the batch back in place."""
        for call in self._unpaired():
            name = self._weights.get(_words(f"{call.path}.{_PROJECTION}"), "")
            if call.class_name != "MultiheadAttention" or call.turn or len(self._readers.get(name, ())) != 1:
                continue
            chain = list(self._readers[name])
            while len(users := self._program.consumers.get(chain[-1].name, [])) == 1 and self._only_moves(users[0]):
                chain += users
            for op in reversed(chain):
                if self._pair(call, op):
                    break

    def _only_moves(self, op: Op) -> bool:
        return isinstance(self._program.definition(op).family, Movement)

    def _by_weight_shape(self) -> None:
        """Folding and storing once both lose a weight's name. Modules and ops with weights of one shape go in order."""
        ops: dict[tuple[int | None, ...] | None, dict[Op, str]] = {}
        for name, readers in self._readers.items():
            for op in readers:
                if op.name not in self._taken and name in dict(op.reads()).values():
                    ops.setdefault(self._program.types[name].shape, {}).setdefault(op, name)
        calls: dict[tuple[int, ...], list[ModuleCall]] = {}
        for call in self._unpaired():
            if call.is_leaf and "weight" in call.weights and call.outputs[0] not in self.fused:
                calls.setdefault(call.weights["weight"].shape, []).append(call)
        # Convolutions go first, since they take the batch norms that follow them.
        for shape in sorted(calls, key=len, reverse=True):
            waiting = [call for call in calls[shape] if call.outputs[0] not in self.values]
            free = [op for op in ops.get(shape, {}) if op.name not in self._taken]
            free.sort(key=lambda op: self._program.order[op.name])
            if len(shape) > 1 and len(free) == len(waiting):
                for call, op in zip(waiting, free, strict=True):
                    stored = self._trace.peek(ops[shape][op])
                    is_intact = _is_unchanged(call.weights["weight"], stored) and self._has_own_bias(call, op)
                    if not self._absorbs_next(call, op) and is_intact:
                        self._pair(call, op)
            elif len(free := [op for op in free if any(_is_kind(call, op.type) for call in waiting)]) == len(waiting):
                for call, op in zip(waiting, free, strict=True):
                    self._pair(call, op)

    def _by_predecessor(self, call: ModuleCall) -> None:
        """A module with no weights, such as a ReLU, is the op of its kind that reads its argument."""
        source = self.values.get(call.source) if call.source else None
        if source is None or not call.is_leaf or call.outputs[0] in self.values or call.outputs[0] in self.fused:
            return
        for op in self._program.consumers.get(source, ()):
            fold = self._program.fold_of.get(op.name)
            is_kind = _is_kind(call, op.type) or (fold is not None and _is_kind(call, fold.op.type))
            if is_kind and op.name not in self._taken and self._pair(call, op):
                return

    def _model_outputs(self) -> None:
        names = [name for name in self._program.outputs if isinstance(self._trace.peek(name), np.ndarray)]
        for output in self._calls[-1].outputs if self._calls and not self._calls[-1].path else ():
            fitting = (name for name in names if same_layout(self._trace.value(name).shape, output.array.shape))
            if name := next(fitting, None):
                names.remove(name)
                self.values.setdefault(output, name)

    def _by_successor(self) -> None:
        """What a paired module with weights was given is what its op reads, as after a residual sum."""
        for call, op in self._ops.items():
            reads = {name for _, name in op.reads() if name not in self._program.constants}
            if call.source and call.source not in self.values and call.weights and call.is_leaf and len(reads) == 1:
                (name,) = reads
                is_whole = _is_kind(call, op.type) and op.name not in self._program.fold_of
                if is_whole and np.shape(self._trace.peek(name)) == call.source.array.shape:
                    self.values[call.source] = name

    def _mark_fused(self) -> None:
        """A module with weights but no op was folded into another. So was one that no scope names, if ops have any."""
        for call in self._unpaired():
            has_vanished = call.stack not in self._stretches if self._stretches else bool(call.weights and self._taken)
            if call.is_leaf and has_vanished:
                self.fused.add(call.outputs[0])


def _is_kind(call: ModuleCall, op_type: str) -> bool:
    return re.sub(r"\dd$", "", call.class_name.lower()) == "".join(_words(op_type))


def _is_unchanged(weight: Array, stored: Array | None) -> bool:
    """A weight that lost its name and its numbers has had another op folded into it."""
    if stored is None or stored.shape != weight.shape:
        return False
    return bool(np.abs(weight - stored.astype(np.float32)).max() <= _SAME_WEIGHT * np.abs(weight).max())
