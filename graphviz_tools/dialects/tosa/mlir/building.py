"""Builds blocks from parsed MLIR."""

import dataclasses
import re
from collections import ChainMap
from collections.abc import Iterator

from ....core.errors import LoadError, did_you_mean
from ....core.findings import Finding, brief, counted, repaired
from ....core.ops import Block, Literal, Op, Operand, Unreadable
from ....core.source import Text
from ....core.types import Type
from ..details import Details, Graph
from ..elements import UNKNOWN, ShapeType, element_name
from ..ops import OPS
from ..ops.facts import agree
from ..statements import GRAPH_LABELS, Statement, make_op, unused_results
from .locations import resolve
from .module import Function, Module, parse
from .operations import Operation, Region

_FORMER_NAMES = {"DIV": "INTDIV", "INT_DIV": "INTDIV", "REDUCE_PROD": "REDUCE_PRODUCT"}
_OLD_ATTRIBUTES = {
    *("value", "quantization_info", "new_shape", "multiples", "start", "min_int", "min_fp"),
    *("multiplier", "shift", "scale", "double_round", "input_zp"),
}
_OLD_OPERAND_COUNTS = {
    **dict.fromkeys(("CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D", "FULLY_CONNECTED"), 3),
    **dict.fromkeys(("MATMUL", "MUL", "PAD", "TRANSPOSE"), 2),
    **dict.fromkeys(("AVG_POOL2D", "NEGATE"), 1),
}
_DECLARED_VERSION = re.compile(r'(?:tosa\.fbs_version|specification_version)\s*=\s*"(1\.[01])\b')


def read_mlir(text: Text, name: str | None) -> Graph:
    module = parse(text)
    fragment = [each for each in module.loose.operations if _kind(each) != "VARIABLE"]
    functions = {key: each for key, each in module.functions.items() if each.body.operations or each.body.outputs}
    if not functions and fragment:
        functions = {"main": Function(Region({}, fragment, module.loose.outputs), is_whole=False)}
    if not any(each.name.startswith("tosa.") for function in functions.values() for each in _walk(function.body)):
        raise LoadError(f"{text.name} has no TOSA operation. Of MLIR's dialects, only TOSA can be opened.")
    names = tuple(functions)
    name = name or ("main" if "main" in names else names[0])
    if name not in names:
        raise LoadError(f"{text.name} has no function {name!r}.{did_you_mean(name, names)} It has {brief(names, 12)}.")
    builder = _Builder(module, functions[name], text)
    body = builder.build()
    return Graph(body, text, builder.version, builder.details, builder.findings, builder.defaults, name, names)


def _kind(operation: Operation) -> str:
    if not operation.name.startswith("tosa."):
        return operation.name
    kind = operation.name.removeprefix("tosa.").replace(".", "_").upper()
    return _FORMER_NAMES.get(kind, kind)


def _walk(region: Region) -> Iterator[Operation]:
    for operation in region.operations:
        yield operation
        for inner in operation.regions:
            yield from _walk(inner)


def _is_old(operation: Operation, kind: str) -> bool:
    padding = operation.operand_types[1:2] if kind == "PAD" else []
    return (
        not _OLD_ATTRIBUTES.isdisjoint(operation.attributes)
        or _OLD_OPERAND_COUNTS.get(kind) == len(operation.operands)
        or any(not isinstance(type_, ShapeType) for type_ in padding)
    )


def _version(text: Text, operations: list[Operation]) -> str:
    """What the module declares, or else the version whose spellings it uses. All before 1.0 count as 0.80."""
    known = [(each, _kind(each)) for each in operations if _kind(each) in OPS]
    declared = _DECLARED_VERSION.search(text.content)
    if not declared and any(_is_old(each, kind) for each, kind in known):
        return "0.80"
    is_draft = any(OPS[kind].extension == "EXT-SHAPE" or OPS[kind].versions[0] == "1.1" for _, kind in known)
    return "1.1" if is_draft else declared[1] if declared else "1.0"


class _Builder:
    def __init__(self, module: Module, function: Function, text: Text) -> None:
        self.module, self.function, self.text = module, function, text
        operations = list(_walk(function.body))
        self.version = _version(text, operations)
        self.details = Details(is_mlir=True)
        self.findings: list[Finding] = []
        self.defaults: dict[str, Operand] = {}
        self.states: dict[str, Type] = {}
        self.undefined: dict[str, Type] = {}
        self.elided: list[str] = []
        self.used_as = {
            name: type_ for each in operations for name, type_ in zip(each.operands, each.operand_types, strict=False)
        }

    def build(self) -> Block:
        variables = [each for each in self.module.loose.operations if _kind(each) == "VARIABLE"]
        region = dataclasses.replace(self.function.body, operations=[*variables, *self.function.body.operations])
        body = self.block(region, ChainMap(), "")
        names = zip(self.function.tensor_names, (*body.params, *body.outputs), strict=False)
        self.details.tensor_names = {given: name for given, name in names if isinstance(given, str)}
        if not self.function.is_whole and self.undefined:
            body.params |= self.undefined
            self.findings.append(repaired(f"Values that the text does not define are inputs: {brief(self.undefined)}."))
        body.params |= {name: dataclasses.replace(type_, kind="state") for name, type_ in self.states.items()}
        if self.module.is_cut_off:
            self.findings.append(
                repaired(f"The text is cut off at {self.text.place(len(self.text.content.rstrip()))}.")
            )
        if region.outputs is None:
            body.outputs = unused_results(body.ops)
            self.findings.append(repaired(f"Values that nothing reads are the outputs: {brief(body.outputs)}."))
        if self.elided:
            count = counted(len(self.elided), "constant")
            message = f"The text leaves out the values of {count}: {brief(self.elided)}. Supply them with overrides=."
            first = next((name for op in body.ops for name in op.results if name == self.elided[0]), None)
            self.findings.append(Finding("missing", first, message))
        return body

    def block(self, region: Region, outer: ChainMap[str, Type], label: str) -> Block:
        scope = outer.new_child(dict(region.params))
        for operation in region.operations:
            self.complete(operation)
            scope.update(zip(operation.results, operation.result_types, strict=True))
        ops = [op for operation in region.operations if (op := self.op(operation, scope))]
        for name in region.outputs or ():
            self.type_of(name, scope)
        return Block(dict(region.params), ops, tuple(region.outputs or ()), label, "input_list")

    def complete(self, operation: Operation) -> None:
        """Give an op as many results as types, and take a type that it does not state from the value's uses."""
        if not operation.results:
            stem = f"%{operation.name.rpartition('.')[2]}"
            operation.results = [stem] * len(operation.result_types)
        if len(operation.results) != len(operation.result_types):
            named, typed = counted(len(operation.results), "result"), counted(len(operation.result_types), "type")
            raise self.text.error(operation.span.start, f"{operation.name} has {named}, but gives them {typed}.")
        operation.result_types = [
            self.used_as.get(name, type_) if type_.inferred else type_
            for name, type_ in zip(operation.results, operation.result_types, strict=True)
        ]

    def type_of(self, name: str, scope: ChainMap[str, Type]) -> Type:
        return scope[name] if name in scope else self.undefined.setdefault(name, self.used_as.get(name, UNKNOWN))

    def op(self, operation: Operation, scope: ChainMap[str, Type]) -> Op | None:
        kind, operands = _kind(operation), operation.operands
        if not operation.name.startswith("tosa."):
            # The other names belong to its own regions.
            outer = (name for name in operation.mentioned if name in scope and name not in operation.results)
            operands = list(dict.fromkeys([*(() if self.function.is_whole else operands), *outer]))
        types = [self.type_of(name, scope) for name in operands]
        results, result_types = tuple(operation.results), tuple(operation.result_types)
        statement = Statement(operation.name, kind, operands, operation.attributes, results, result_types)
        if kind == "RESIZE" and str(statement.attributes.get("mode")) == "NEAREST_NEIGHBOR":
            statement.attributes["mode"] = "NEAREST"  # The specification's word for it.
        state = self.variable(statement, operation) if kind.startswith("VARIABLE") and kind in OPS else None
        if kind == "VARIABLE" and not statement.results:
            return None
        op = make_op(statement, types[0] if types else UNKNOWN, self.version < "1.0", self.details)
        if state and kind != "VARIABLE":
            op.state = ("read" if kind == "VARIABLE_READ" else "write", state)
        op.blocks = self.graphs(op, operation, scope)
        op.span = operation.span
        op.origin, op.scope = resolve(operation.location, self.module.locations)
        if operation.name.startswith("tosa."):
            self.review(op, operation, types)
        return op

    def graphs(self, op: Op, operation: Operation, scope: ChainMap[str, Type]) -> tuple[Block, ...]:
        labels = GRAPH_LABELS.get(op.kind, ())
        if labels and len(operation.regions) != len(labels) and op.results:
            self.details.blame(op, f"It has {counted(len(operation.regions), 'region')}, but needs {len(labels)}.")
        regions = [*operation.regions, Region(), Region()]
        return tuple(self.block(region, scope, label) for label, region in zip(labels, regions, strict=False))

    def variable(self, statement: Statement, operation: Operation) -> str:
        """Make a statement declare, read or write a state, and give the state's name."""
        attributes = statement.attributes
        name = str(attributes.get("sym_name") or attributes.get("name")).removeprefix("@")
        initial = attributes.get("initial_value")
        stated = [*operation.operand_types, *operation.result_types, _declared_type(operation)]
        type_ = self.states.setdefault(name, initial.type if isinstance(initial, Literal) else stated[0])
        if statement.kind == "VARIABLE_READ":
            statement.operands = [name, *statement.operands]
        elif statement.kind == "VARIABLE_WRITE":
            statement.results, statement.types = (name,), (type_,)
        elif isinstance(initial, Literal):
            self.defaults[name] = f"{name}.initial"
            statement.results, statement.types = (f"{name}.initial",), (type_,)
        return name

    def review(self, op: Op, operation: Operation, types: list[Type]) -> None:
        for name, defined, stated in zip(operation.operands, types, operation.operand_types, strict=False):
            if not defined.inferred and not _is_same(defined, stated):
                self.details.blame(op, f"Its signature says that {name} is {stated}, but it is defined as {defined}.")
        for argument in op.args.values():
            if isinstance(argument, Literal) and isinstance(problem := argument.load, Unreadable):
                if problem.kind == "missing":
                    self.elided += op.results
                elif problem.kind == "invalid":
                    self.details.blame(op, problem.message)
        values = op.args.get("values")
        if (
            op.kind == "CONST"
            and isinstance(values, Literal)
            and op.types
            and _width(values.type) != _width(op.types[0])
        ):
            self.details.blame(op, f"The values are {values.type}, but the output is declared as {op.types[0]}.")


def _width(type_: Type) -> str:
    """A quantised constant's values are written in the signless type of its width."""
    return type_.element.removeprefix("u")


def _is_same(one: Type, other: Type) -> bool:
    return element_name(one) == element_name(other) and agree(one.shape, other.shape)


def _declared_type(operation: Operation) -> Type:
    """A variable's type in the generic spelling: whole, or as an element type and a shape."""
    type_, sizes = operation.attributes.get("type"), operation.attributes.get("var_shape")
    if isinstance(type_, str) and isinstance(sizes, Literal) and sizes.load is None and sizes.type.is_integer:
        return Type(type_, tuple(None if size < 0 else size for size in sizes.value.ravel().tolist()))
    return type_ if isinstance(type_, Type) else UNKNOWN
