"""What every reader of MIL builds: functions of statements, before one of them becomes a Program."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ....core.findings import Finding, brief, counted, repaired
from ....core.ops import Argument, Block, Literal, Op, Unreadable, operands_of
from ....core.source import Text
from ....core.types import Array, FlexibleShape, Type

UNKNOWN = Type("", None, inferred=True)
"""The type of a value whose declaration was lost."""
OPSETS = {
    **{f"CoreML{number}": f"ios{number + 10}" for number in range(5, 9)},
    **{f"ios{number}": f"ios{number}" for number in range(15, 19)},
    # iOS 26 redefines no op, and coremltools prints the oldest opset for a program that names none.
    **dict.fromkeys(["CoreML9", "ios19", "ios26"], "ios18"),
    **dict.fromkeys(["CoreML3", "CoreML4"], "ios15"),
}
_BLOCK_LABELS = {"while_loop": ("cond", "body"), "cond": ("true", "false")}


@dataclass
class Function:
    body: Block
    opset: str
    """As the file spells it; empty if that was lost."""
    text: Text | None = None
    """None for a binary form, which gets a listing."""
    findings: list[Finding] = field(default_factory=list)
    images: dict[str, str] = field(default_factory=dict)
    """The colour layout of each input that is an image: "RGB", "BGR" or "grayscale"."""
    lost: str = "The text has lost its <...>"
    """Why types are unknown, if any are."""


@dataclass
class Model:
    functions: Mapping[str, Callable[[], Function]]
    """Each is decoded only if it is chosen."""
    default: str = ""
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def of(cls, functions: Mapping[str, Function], default: str = "") -> "Model":
        return cls({name: functools.partial(functions.__getitem__, name) for name in functions}, default)


def colour_layout(word: str) -> str:
    return word if word in ("RGB", "BGR") else "grayscale"


def object_type(text: str) -> Type:
    """A list, tuple or dictionary."""
    return Type(text.partition("<")[0], None, "object", text)


def shaped_literal(type_: Type, cells: Array) -> Literal:
    """A literal from its cells in row-major order, or an unreadable one if they do not fill its type."""
    shape = type_.static_shape
    if shape is None and type_.shape is not None and len(type_.shape) == 1:
        shape = (cells.size,)
    try:
        array = cells.reshape(shape if shape is not None else cells.shape)
    except ValueError:
        return Literal(type_, load=Unreadable(f"A constant of type {type_} is written with {cells.size:,} values."))
    array.flags.writeable = False
    return Literal(type_, array)


def is_constant(op: Op) -> bool:
    return op.type == "const" or op.type.startswith("constexpr_")


def literals_of(op: Op) -> Iterator[Literal]:
    for argument in op.args.values():
        for operand in operands_of(argument):
            if isinstance(operand, Literal):
                yield operand


def statement(
    op_type: str,
    args: dict[str, Argument],
    results: Sequence[tuple[str, Type]],
    attrs: dict[str, str],
    blocks: Sequence[Block] = (),
) -> Op:
    names, types = zip(*results, strict=True) if results else ((), ())
    for block, label in zip(blocks, _BLOCK_LABELS.get(op_type, ()), strict=False):
        block.label, block.fed_by = label, "loop_vars" if op_type == "while_loop" else ""
    return Op(op_type, args, names, types, attrs=attrs, blocks=tuple(blocks))


def mark_states(body: Block) -> None:
    """Say which state each op touches, and give a write the new value as its result."""
    writes = 0
    for op in body.walk():
        if op.type == "coreml_update_state":
            op.kind = "write_state"
            op.args = {{"state": "input", "value": "data"}.get(key, key): value for key, value in op.args.items()}
        state = op.args.get("input") if op.kind in ("read_state", "write_state") else None
        if not isinstance(state, str) or state not in body.params:
            continue
        op.state = ("read" if op.kind == "read_state" else "write", state)
        if op.kind == "write_state" and not op.results:
            writes += 1
            op.results = (f"write_state@{writes}",)
            op.types = (dataclasses.replace(body.params[state], kind="tensor", text="", flexible=None),)


def with_shapes(type_: Type, flexible: FlexibleShape) -> Type:
    """An input's type with the shapes that it accepts, which also tell its shape if that was lost."""
    shape = type_.shape
    if shape is None and flexible.choices:
        same_rank = len({len(choice) for choice in flexible.choices}) == 1
        axes = zip(*flexible.choices, strict=False)
        shape = tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in axes) if same_rank else None
    elif shape is None and flexible.ranges:
        shape = tuple(low if low == high else None for low, high in flexible.ranges)
    elif shape is None:
        shape = flexible.default
    is_fixed = shape is not None and None not in shape
    is_sound = shape is None or len(flexible.ranges) in (0, len(shape))
    return dataclasses.replace(type_, shape=shape, flexible=flexible if is_sound and not is_fixed else None)


def mend_cut(function: Function, end: str) -> list[Finding]:
    """Keep the whole statements of the function in which a text stops. Gives the notes that concern every function."""
    body = function.body
    if body.outputs:
        return [repaired(f"The text is cut off ({end}), after a whole function. Others may be lost.")]
    body.outputs = _unused_values(body)
    function.findings += [
        repaired(
            f"The text is cut off ({end}). What comes before is kept: {counted(len(body.ops), 'whole statement')}."
        ),
        repaired(f"The outputs are lost, so the values that nothing uses stand in: {brief(body.outputs) or 'none'}."),
    ]
    return []


def _unused_values(body: Block) -> tuple[str, ...]:
    """The computed values that nothing reads, which stand in for outputs that were cut off."""
    read = {name for op in body.walk() for _, name in op.reads()}
    read.update(name for op in body.walk() for block in op.blocks for name in block.outputs)
    computed = (op for op in body.ops if not is_constant(op) and op.type != "coreml_update_state")
    return tuple(dict.fromkeys(name for op in computed for name in op.results if name not in read))


def pipeline(members: Sequence[Model | None]) -> Model | None:
    """A pipeline's ML Programs as the functions `model0`, `model1`...; None stands for a member of another kind."""
    functions = {
        f"model{index}" if len(member.functions) == 1 else f"model{index}/{key}": function
        for index, member in enumerate(members)
        if member is not None
        for key, function in member.functions.items()
    }
    message = (
        f"This is one member of a pipeline of {counted(len(members), 'model')}, and is run alone. "
        f"Choose among its ML Programs with function=: {brief(functions, 8)}."
    )
    return Model(functions, findings=[Finding("pipeline", None, message, "note")]) if functions else None
