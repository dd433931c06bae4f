"""Builds blocks from a serialised graph, and writes the listing that is shown in place of the file."""

import dataclasses
from collections import ChainMap
from collections.abc import Iterable

from ....core.errors import LoadError, did_you_mean
from ....core.findings import Finding, brief, repaired
from ....core.limits import limits
from ....core.ops import Block, Op, Operand, Span
from ....core.source import Text
from ....core.types import Type
from ..details import Details, Graph
from ..elements import UNKNOWN, unreadable
from ..ops import OPS
from ..statements import GRAPH_LABELS, Statement, attribute_text, make_op, unused_results
from .flatbuffer import Table
from .schema import Schema
from .tensors import decoded, tensor_data, tensor_type

_INDENT = "  "
_COPIES = ("IDENTITY", "VARIABLE_READ", "VARIABLE_WRITE")


def build(schema: Schema, graph: Table, name: str, function: str | None, findings: list[Finding]) -> Graph:
    return _Builder(schema.version, graph, name, findings).build(function)


@dataclasses.dataclass
class _Scope:
    tensors: ChainMap[str, Table]
    defined: ChainMap[str, None]
    open_blocks: tuple[int, ...] = ()
    """The blocks that are being built, outermost first, by identity."""
    types: dict[str, Type] = dataclasses.field(default_factory=dict)

    def type(self, name: str) -> Type:
        if name not in self.types:
            self.types[name] = tensor_type(self.tensors[name]) if name in self.tensors else UNKNOWN
        return self.types[name]


class _Builder:
    def __init__(self, version: str, graph: Table, name: str, findings: list[Finding]) -> None:
        self.version, self.name, self.findings = version, name, findings
        self.details = Details()
        regions = [region for region in graph["regions"] if region["blocks"]]
        self.entries = {region["name"] or "main": region["blocks"][0] for region in regions}
        blocks = [block for region in regions for block in region["blocks"]]
        # A branch names a region from 0.70 on, and a block before that.
        self.graphs = {block["name"]: block for block in blocks} | self.entries
        self.variables = {each["name"]: each for block in blocks for each in block["tensors"] if each["variable"]}
        self.called = {
            value
            for block in blocks
            for operator in block["operators"]
            for key, value in operator["attribute"].items()
            if key.endswith(("_graph", "_branch"))
        }
        self.defaults: dict[str, Operand] = {}
        self.listing: list[str] = []
        self.length = self.statements = 0

    def build(self, function: str | None) -> Graph:
        functions = tuple(name for name in self.entries if name == "main" or name not in self.called)
        if not functions:
            raise LoadError(f"{self.name} has no graph to run: it needs a region named main, with a block in it.")
        function = function or ("main" if "main" in functions else functions[0])
        if function not in functions:
            hint = did_you_mean(function, functions)
            raise LoadError(f"{self.name} has no region {function!r}.{hint} It has {brief(functions, 12)}.")
        entry = self.entries[function]
        if not entry["outputs"]:
            entry = self.with_interface(entry)
        self.write(f"TOSA {self.version}\n")
        states = self.states()
        body = self.block(entry, _Scope(ChainMap(self.variables), ChainMap(dict.fromkeys(states))), function, "")
        body.params |= states
        text = Text("".join(self.listing), self.name, generated=True)
        return Graph(body, text, self.version, self.details, self.findings, self.defaults, function, functions)

    def with_interface(self, block: Table) -> Table:
        """A block that lists no inputs or outputs, as at the end of a cut-off text, with the likely ones."""
        made = {name for operator in block["operators"] for name in operator["outputs"]} | set(self.variables)
        read = dict.fromkeys(name for operator in block["operators"] for name in operator["inputs"])
        self.findings.append(repaired("The graph lists no outputs, so the values that nothing reads are its outputs."))
        return block | {"inputs": block["inputs"] or [name for name in read if name not in made]}

    def states(self) -> dict[str, Type]:
        states = {}
        for name, tensor in self.variables.items():
            states[name] = dataclasses.replace(tensor_type(tensor), kind="state")
            self.write(f"variable {name}: {tensor_type(tensor)}\n")
            if len(tensor["data"]):
                self.defaults[name], fault = tensor_data(tensor, self.version)
                self.findings += [Finding("invalid", name, fault)] * bool(fault)
        return states

    def write(self, text: str) -> None:
        self.listing.append(text)
        self.length += len(text)
        limits.check("text_bytes", self.length, f"The length of the listing of {self.name}")

    def block(self, block: Table, outer: _Scope, label: str, indent: str) -> Block:
        limits.check("nesting", len(outer.open_blocks), f"The nesting of the graphs of {self.name}")
        self.count(len(block["tensors"]) // 4 if outer.open_blocks else 0)
        tensors = {tensor["name"]: tensor for tensor in (*block["tensors"], *block["shapes"])}
        made = [name for operator in block["operators"] for name in operator["outputs"]]
        defined = dict.fromkeys([*block["inputs"], *made])
        scope = _Scope(
            outer.tensors.new_child(tensors), outer.defined.new_child(defined), (*outer.open_blocks, id(block))
        )
        params = {name: scope.type(name) for name in block["inputs"]}
        self.write(f"{indent}{label}({_declared(params, params.values())}) {{\n")
        ops: list[Op] = []
        assigned = set(params)
        for operator in block["operators"]:
            self.count(bool(outer.open_blocks))
            self.add(operator, scope, ops, assigned, indent + _INDENT)
        outputs = tuple(block["outputs"]) or (() if outer.open_blocks else unused_results(ops))
        for name in outputs:
            self.provide(name, scope, ops, indent + _INDENT)
        self.write(f"{indent}}} -> ({', '.join(outputs)})\n")
        return Block(params, ops, outputs, label if outer.open_blocks else "", "input_list")

    def count(self, more: int) -> None:
        """A graph is built again for each op that names it, which could otherwise multiply without end."""
        self.statements += more
        limits.check("expanded_ops", self.statements, f"The number of ops in the branches and loops of {self.name}")

    def provide(self, name: str, scope: _Scope, ops: list[Op], indent: str, is_copied: bool = False) -> None:
        """Add the op that a use of `name` takes for granted, if there is one."""
        type_ = scope.type(name)
        if name in self.variables:
            # Only a read knows what a branch or loop has written.
            if self.called and not is_copied:
                statement = Statement("VARIABLE_READ", "VARIABLE_READ", [name], {}, (name,), (type_,))
                ops.append(self.written(statement, scope, indent))
        elif name not in scope.defined:
            scope.defined[name] = None
            if name in scope.tensors and len(scope.tensors[name]["data"]):
                ops.append(self.constant("CONST", name, scope, indent))
                return
            fault = f"{name} is used, but it is no input and no op makes it."
            statement = Statement("undefined", "CONST", [], {"values": unreadable(type_, fault)}, (name,), (type_,))
            ops.append(self.written(statement, scope, indent))
            self.details.blame(ops[-1], fault)

    def add(self, operator: Table, scope: _Scope, ops: list[Op], assigned: set[str], indent: str) -> None:
        kind, inputs, outputs = operator["op"], operator["inputs"], operator["outputs"]
        if kind == "VARIABLE":
            return  # Its tensor says all that it does.
        is_write = len(outputs) == 1 and outputs[0] in self.variables
        for name in inputs:
            self.provide(name, scope, ops, indent, is_copied=kind in _COPIES and not is_write)
        if kind in ("CONST", "CONST_SHAPE") and len(outputs) == 1 and outputs[0] in scope.tensors and not inputs:
            op = self.constant(kind, outputs[0], scope, indent)
        else:
            attributes = decoded(operator["attribute"], scope.type(inputs[0]) if inputs else UNKNOWN)
            statement = Statement(kind, kind, inputs, attributes, tuple(outputs), tuple(map(scope.type, outputs)))
            if kind in _COPIES:
                is_read = len(inputs) == 1 and inputs[0] in self.variables
                statement.kind = "VARIABLE_WRITE" if is_write else "VARIABLE_READ" if is_read else "IDENTITY"
            op = self.written(statement, scope, indent)
        if is_write and not (op.kind in OPS and OPS[op.kind].constant):
            op.state = ("write", outputs[0])
        op.origin = operator["location"].get("text", "").removeprefix("loc(unknown)")
        for name in outputs:
            if name not in scope.tensors:
                self.details.blame(op, f"Its output {name} is not among the graph's tensors, so it has no type.")
            elif name in assigned and name not in self.variables:
                self.details.blame(op, f"{name} already has a value, but a tensor may be written only once.")
        assigned.update(outputs)
        ops.append(op)

    def constant(self, kind: str, name: str, scope: _Scope, indent: str) -> Op:
        values, fault = tensor_data(scope.tensors[name], self.version)
        op = self.written(Statement(kind, kind, [], {"values": values}, (name,), (values.type,)), scope, indent)
        if fault:
            self.details.blame(op, fault)
        return op

    def written(self, statement: Statement, scope: _Scope, indent: str) -> Op:
        """The op for a statement, which is added to the listing."""
        start = self.length + len(indent)
        settings = [f"{name}={attribute_text(value)}" for name, value in statement.attributes.items()]
        results = f"{_declared(statement.results, statement.types)} = " if statement.results else ""
        self.write(f"{indent}{results}{statement.type}({', '.join([*statement.operands, *settings])})\n")
        first = scope.type(statement.operands[0]) if statement.operands else UNKNOWN
        op = make_op(statement, first, self.version < "1.0", self.details)
        op.blocks = tuple(self.called_graph(op, label, scope, indent) for label in GRAPH_LABELS.get(op.kind, ()))
        if op.kind == "VARIABLE_READ":
            op.state = ("read", statement.operands[0])
        op.span = Span(start, self.length - 1)
        return op

    def called_graph(self, op: Op, label: str, scope: _Scope, indent: str) -> Block:
        name = op.attrs.get(f"{label}_graph") or op.attrs.get(f"{label}_branch", "")
        if name not in self.graphs:
            known = brief(self.graphs, 8)
            self.details.blame(op, f"Its {label} graph is {name!r}, which the file does not have. It has {known}.")
        elif id(self.graphs[name]) in scope.open_blocks:
            self.details.blame(
                op, f"Its {label} graph is {name!r}, which contains this op. A graph cannot call itself."
            )
        else:
            return self.block(self.graphs[name], scope, label, indent + _INDENT)
        return Block({}, [], (), label)


def _declared(names: Iterable[str], types: Iterable[Type]) -> str:
    return ", ".join(f"{name}: {type_}" for name, type_ in zip(names, types, strict=True))
