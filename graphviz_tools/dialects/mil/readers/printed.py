"""Parses the text that coremltools prints for a program. It has small constants inline, and large ones not at all."""

import re
from collections.abc import Sequence

import numpy as np

from ....core.findings import repaired
from ....core.numbers import round_to
from ....core.ops import Argument, Block, Literal, Op, Span, Unreadable
from ....core.scanner import STRING, Scanner, UnexpectedTextError
from ....core.source import Text
from ....core.types import DTYPES, Type
from ..recognition import PRINTED_START
from .literals import read_literal
from .model import UNKNOWN, Function, mend_cut, object_type, shaped_literal, statement
from .scopes import Scopes, add_scopes

# A colon may be part of a name, as in TensorFlow's dense:0 and torch's onnx::Add_5.
_NAME = r"(?:[^\s,:()%=]++|:(?![\s(]|List\[))++"
_QUOTED = rf"{STRING}|'(?:[^'\\]++|\\.)*+'"
# Parentheses nest in a tuple of tuples, and in a size such as floor(is0/2).
_BRACKETED = r"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
_TYPE = rf"(List\[[^\]]*+\]|{_BRACKETED})\s*[*^]?\s*(?:\(\s*(Tensor|Scalar|State|List)\s*\)\s*)?"

_FUNCTION = re.compile(r"([\w.-]++)\s*(?:\[\s*(\w+)\s*\]\s*)?\(\s*")
_BLOCK = re.compile(rf"{_NAME}\s*\(\s*")
_DECLARATION = re.compile(rf"%({_NAME})\s*:\s*{_TYPE}")
_REFERENCE = re.compile(rf"%({_NAME})\s*")
_CALL = re.compile(rf"(\w++)\s*(?:\[((?:{_QUOTED}|[^\"'()])*+)\s*)?\(\s*")
_KEY = re.compile(r"(\w++)\s*=\s*")
_SEQUENCE = rf"{_BRACKETED}|\[(?:{_QUOTED}|[^\"'=()%]|{_BRACKETED})*\]"
_VALUE = re.compile(rf"({_QUOTED}|<[^<>]*+>|{_SEQUENCE}|[\w.+-]++(?:\([^()]*+\))?)\s*")
_REFERENCES = re.compile(r"\(\s*(?=%)")
_SCOPE = re.compile(rf"ScopeSource\.(\w+):\s*(\[(?:{_QUOTED}|[^\"'\[\]])*+\])")
_NUMPY_SCALAR = re.compile(r"np\.(?:(True|False)_|(\w+)\(([^()]*)\))")
_STATEMENT_END = re.compile(r'"\s*\)|\}')
_OLD_ELEMENTS = {"i32": "int32", "i64": "int64", "int": "int32", "f32": "fp32", "float": "fp32", "str": "string"}
_TWO_BLOCKS = ("cond", "while_loop")
_NOT_PRINTED = Unreadable(
    "coremltools does not print large constants, or those in lists. Open the Program or the saved model to have "
    "them, or supply them with overrides=. What does not need them still runs.",
    "missing",
)


def parse_printed(text: Text) -> dict[str, Function]:
    start = PRINTED_START.search(text.content)
    return _Parser(text, start.start() if start else 0).program()


def printed_type(sizes: str, kind: str | None) -> Type:
    """The type that is printed as `(is0, 4, fp32)(Tensor)`, from its two parts. A symbolic size is a free one."""
    if sizes.startswith("List"):
        length, _, item = (part.strip() for part in sizes[len("List[") : -1].partition(","))
        return object_type(f"list<{printed_type(item, None) if item.startswith('(') else item}, {length}>")
    *words, element = (word.strip() for word in _flatten(sizes[1:-1]).split(","))
    if element in ("dict", ""):
        return object_type(element or "unknown")
    shape = tuple(int(word) if word.isdecimal() and len(word) < 19 else None for word in words if word)
    has_rank = not any(word.startswith("*") for word in words)
    element = _OLD_ELEMENTS.get(element, element)
    return Type(element, shape if has_rank else None, "state" if kind == "State" else "tensor")


def _flatten(sizes: str) -> str:
    """`sizes` without the arguments of functions, whose commas part no axes."""
    count = 1
    while count:
        sizes, count = re.subn(r"\([^()]*\)", "~", sizes)
    return sizes


class _Parser(Scanner):
    def __init__(self, text: Text, start: int) -> None:
        super().__init__(text, start)
        self.functions: dict[str, Function] = {}
        self._types: dict[str, Type] = {}
        self._scopes: dict[str, Scopes] = {}

    def program(self) -> dict[str, Function]:
        notes = self.skipped_before()
        try:
            while not self.functions or PRINTED_START.match(self.content, self.at):
                self._function()
            notes += self.skipped_after()
        except UnexpectedTextError as error:
            if not self.functions or not self.is_cut(error, _STATEMENT_END):
                raise
            notes += mend_cut(next(reversed(self.functions.values())), self.end_place())
        for function in self.functions.values():
            function.findings += notes
            _define_unprinted(function.body)
            add_scopes(function.body, self._scopes)
        return self.functions

    def _function(self) -> None:
        start = self.at
        name, opset = self.need(_FUNCTION, "a function, such as main[CoreML8](").groups("")
        if name in self.functions:
            raise self.text.error(start, f"the function {name!r} is defined twice.")
        body = Block(self.parameters(self._declaration), [], ())
        self.functions[name] = Function(body, opset, self.text, lost="The text does not declare its large constants")
        self.functions[name].findings.append(repaired("Printed constants have no types, so each takes its op's."))
        self.expect("{")
        self.need(_BLOCK, "a block, such as block0(")
        self.expect(")")
        self._body(body)
        self.expect("}")

    def _body(self, block: Block) -> Block:
        self.expect("{")
        while not self.take("}"):
            block.ops.append(self._statement())
        self.expect("->")
        self.expect("(")
        block.outputs = tuple(self.items(self._reference, ")"))
        return block

    def _block(self) -> Block:
        self.need(_BLOCK, "a block")
        return self._body(Block(self.parameters(self._declaration), [], ()))

    def _reference(self) -> str:
        return self.need(_REFERENCE, "a value's name, such as %x")[1]

    def _declaration(self) -> tuple[str, Type]:
        name, sizes, kind = self.need(_DECLARATION, "a value and its type, such as %x: (1, 8, fp32)").groups()
        self._types[name] = printed_type(sizes, kind)
        return name, self._types[name]

    def _statement(self) -> Op:
        start = self.at
        results = self.items(self._declaration, "=")
        op_type, scopes = self.need(_CALL, "an op and its operands").groups()
        args = dict(self.items(self._binding, ")"))
        end = start + len(self.content[start : self.at].rstrip())
        label = args.pop("name", None)
        attrs = {"name": str(label.value)} if isinstance(label, Literal) else {}
        blocks = [self.nested(self._block) for _ in range(2 if op_type in _TWO_BLOCKS else 0)]
        op = statement(op_type, args, results, attrs, blocks)
        op.span = Span(start, end)
        self._type_literals(op)
        if scopes and results:
            self._scopes[op.results[0]] = _scopes(scopes)
        return op

    def _binding(self) -> tuple[str, Argument]:
        key = self.need(_KEY, "'name=value'")[1]
        if self.sees("%"):
            return key, self._reference()
        if self.match(_REFERENCES):
            return key, tuple(self.items(self._reference, ")"))
        written = self.need(_VALUE, "a value")
        try:
            return key, _literal(written[1])
        except ValueError as error:
            # The text may be cut in the middle of the value.
            message = f"{self.text.place(written.start())}: this value cannot be read: {error}."
            raise UnexpectedTextError(message, written.start()) from None

    def _type_literals(self, op: Op) -> None:
        types = [*(self._types.get(name, UNKNOWN) for _, name in op.reads()), *op.types]
        for param, literal in op.args.items():
            if isinstance(literal, Literal) and literal.load is None:
                element = _element(op, param, literal, [type_.element for type_ in types])
                cells = literal.value if element == literal.type.element else round_to(literal.value, DTYPES[element])
                op.args[param] = shaped_literal(Type(element, cells.shape, inferred=True), cells)


def _element(op: Op, param: str, literal: Literal, nearby: Sequence[str]) -> str:
    """A float is printed with all its digits, so one that fp16 cannot hold is fp32 whatever its op's type."""
    if not literal.type.element:
        is_half = np.array_equal(round_to(literal.value, DTYPES["fp16"]), literal.value, equal_nan=True)
        return "fp16" if is_half and "fp16" in nearby else "fp32"
    is_packed = op.type.startswith("constexpr_") and "shape" in op.args and param in ("indices", "mask")
    return "uint8" if is_packed and literal.type.is_integer else literal.type.element


def _literal(written: str) -> Literal:
    """A constant is printed as Python prints what the author gave, so a tensor may be a list or a tuple."""
    if written.startswith("<"):
        return Literal(object_type("list"), load=_NOT_PRINTED)
    if written.startswith('"'):
        return read_literal(UNKNOWN, written)
    if "array(" in written:  # NumPy leaves out digits and cells.
        return Literal(UNKNOWN, load=_NOT_PRINTED)
    plain = _NUMPY_SCALAR.sub(_plain_number, written)
    return read_literal(UNKNOWN, re.sub(rf"{_QUOTED}|[()]", _as_in_a_list, plain))


def _as_in_a_list(found: re.Match[str]) -> str:
    return {"(": "[", ")": "]"}.get(found[0]) or f'"{found[0][1:-1]}"'


def _plain_number(found: re.Match[str]) -> str:
    truth, dtype, number = found.groups()
    with np.errstate(over="ignore"):
        return truth or (repr(float(np.float16(number))) if dtype == "float16" else number)


def _scopes(written: str) -> Scopes:
    """What `print_attr=True` adds after an op's type."""
    return {
        source: [_unescaped(item) for item in re.findall(_QUOTED, items)] for source, items in _SCOPE.findall(written)
    }


def _unescaped(quoted: str) -> str:
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], quoted[1:-1])


def _define_unprinted(body: Block) -> None:
    """Give each value that is used and never defined a constant's statement, which overrides can fill."""
    ops = list(body.walk())
    blocks = [body, *(block for op in ops for block in op.blocks)]
    defined = {name for block in blocks for name in block.params} | {name for op in ops for name in op.results}
    used = [*(name for op in ops for _, name in op.reads()), *(name for block in blocks for name in block.outputs)]
    body.ops[:0] = [
        statement("const", {"val": Literal(UNKNOWN, load=_NOT_PRINTED)}, [(name, UNKNOWN)], {})
        for name in dict.fromkeys(used)
        if name not in defined
    ]
