"""COND_IF and WHILE_LOOP."""

from collections.abc import Iterator, Sequence

import numpy as np

from ....core.definitions import Flow, Handle
from ....core.errors import EvalError
from ....core.findings import brief
from ....core.ops import Block
from ....core.sites import Call
from ....core.types import Type
from ..details import details_of
from .facts import Facts, NotKnownError, agree
from .table import op


def _graphs(facts: Facts) -> tuple[Block, ...]:
    """The op's two graphs, unless reading it has already found fault with them."""
    if facts.op in details_of(facts.site.program).faults:
        raise NotKnownError
    return facts.op.blocks


def _outputs(facts: Facts, block: Block) -> list[Type]:
    return [facts.site.program.types[name] for name in block.outputs]


def _is_match(found: Sequence[Type], wanted: Sequence[Type]) -> bool:
    def fits(one: Type, other: Type) -> bool:
        return one.inferred or other.inferred or (one.element == other.element and agree(one.shape, other.shape))

    return len(found) == len(wanted) and all(map(fits, found, wanted))


def _matching(what: str, found: Sequence[Type], source: str, wanted: Sequence[Type]) -> Iterator[str]:
    if not _is_match(found, wanted):
        yield f"{what} are ({brief(found, 8)}), but must match {source}, which are ({brief(wanted, 8)})."


def _one_bool(what: str, types: Sequence[Type]) -> Iterator[str]:
    if [type_.element for type_ in types] != ["bool"] or types[0].cells not in (None, 1):
        yield f"{what} is {brief(types) or 'missing'}, but must be a bool tensor of one cell."


def _branches(facts: Facts) -> Iterator[str]:
    yield from _one_bool("The condition", facts.types("condition"))
    for block in _graphs(facts):
        graph = f"the {block.label} graph"
        yield from _matching(f"The inputs of {graph}", [*block.params.values()], "the op's", facts.types("input_list"))
        yield from _matching(f"The outputs of {graph}", _outputs(facts, block), "the op's", facts.op.types)


def _loop(facts: Facts) -> Iterator[str]:
    carried, source = facts.types("input_list"), "the loop's inputs"
    yield from _matching("The loop's outputs", facts.op.types, "its inputs", carried)
    condition, body = _graphs(facts)
    for block in (condition, body):
        yield from _matching(f"The inputs of the {block.label} graph", [*block.params.values()], source, carried)
    yield from _matching("The outputs of the body graph", _outputs(facts, body), source, carried)
    yield from _one_bool("The output of the cond graph", _outputs(facts, condition))


def _is_true(condition: Handle) -> bool:
    value = np.asarray(condition.read())
    if value.size != 1:
        raise EvalError(f"The condition {condition.name} must be one cell, but has shape {list(value.shape)}.")
    return bool(value.item())


def _entering(call: Call, block: Block, arguments: tuple[Handle, ...]) -> tuple[Block, tuple[Handle, ...]]:
    """A graph is not run on the wrong values, since its ops would then be blamed."""
    if not _is_match([call.program.types[each.name] for each in arguments], [*block.params.values()]):
        raise EvalError(f"The {block.label} graph does not take the values that {call.op.type} has for it.")
    return block, arguments


@op("COND_IF", "condition, input_list... -> output_list...", (), None, _branches, extension="EXT-CONTROLFLOW")
def cond_if(call: Call, condition: Handle, input_list: tuple[Handle, ...]) -> Flow:
    then_graph, else_graph = call.op.blocks
    return (yield _entering(call, then_graph if _is_true(condition) else else_graph, input_list))


@op("WHILE_LOOP", "input_list... -> output_list...", (), None, _loop, extension="EXT-CONTROLFLOW")
def while_loop(call: Call, input_list: tuple[Handle, ...]) -> Flow:
    condition, body = call.op.blocks
    while _is_true((yield _entering(call, condition, input_list))[0]):
        input_list = yield _entering(call, body, input_list)
    return input_list
