"""Writes the rank profile."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from ....core.errors import InputError
from ....core.findings import brief
from ....core.inputs import Inputs
from ....core.ops import Op
from ....core.program import Program
from .lowering import Lowering, Refused
from .values import Lowered, identifier

_PHASE = "first-phase"
_WIDTH = 116
_INDENT = "    "
_BREAK = re.compile(r"(?<= [-+]) |(?<=,) ")


def rank_profile(program: Program, inputs: Inputs | None) -> str:
    """With `inputs` whose columns have names, each is an attribute. Otherwise each input is one."""
    ranks = _score_of(program)
    functions = program.sub_scores or [name for name in dict.fromkeys(program.outputs) if name != ranks]
    lowering = Lowering(program, inputs.features if inputs else {}, functions)
    values = {name: lowering.value(name) for name in (*functions, *filter(None, [ranks]))}
    if reasons := {
        op: why for each in values.values() if isinstance(each, Refused) for op, why in each.reasons.items()
    }:
        raise InputError(_refusal(program, reasons))
    score = values.get(ranks or "")
    if isinstance(score, Lowered) and score.size != 1:
        raise InputError(f"The score {ranks} has {score.size:,} numbers for each candidate. Choose one with one.")
    lowering.sheet.define(_PHASE, score if isinstance(score, Lowered) else Lowered.of(0))
    lowering.sheet.prune([_PHASE, *lowering.names.values()])
    name = identifier(program.name.partition(".")[0]) if program.name != "<text>" else "ranker"
    lines = [*_header(program, lowering, functions), *_block(f"rank-profile {name}", _body(program, lowering))]
    return "\n".join(lines) + "\n"


def _score_of(program: Program) -> str | None:
    """A ranker that takes one candidate at a time may give its score with no axis for them."""
    outputs = [name for name in dict.fromkeys(program.outputs) if name not in program.sub_scores] or program.outputs
    return program.score or (outputs[0] if len(outputs) == 1 and program.types[outputs[0]].shape == () else None)


def _refusal(program: Program, reasons: dict[Op, str]) -> str:
    alike: dict[tuple[str, str], list[str]] = {}
    for op in sorted(reasons, key=lambda op: program.order[op.name]):
        alike.setdefault((op.type, reasons[op]), []).append(op.name)
    listed = "".join(f"\n  {kind} ({brief(names, 3)}) {why}." for (kind, why), names in list(alike.items())[:12])
    return f"{program.name} cannot be lowered to a rank profile:{listed}"


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(text, _WIDTH - 6)]


def _block(heading: str, lines: Sequence[str]) -> list[str]:
    return [f"{heading} {{", *(_INDENT + line if line else "" for line in lines), "}"]


def _header(program: Program, lowering: Lowering, functions: Sequence[str]) -> Iterator[str]:
    yield from _comment(f"Lowered from the {program.dialect.title} program {program.name} by graphviz_tools.")
    if left_out := [name for name in program.outputs if name not in functions and name != _score_of(program)]:
        yield from _comment(f"Outputs that are not sub-scores are left out: {brief(left_out, 8)}.")
    used = lowering.sheet.reads("attribute")
    if fields := {name: type_ for name, type_ in lowering.fields.items() if name in used}:
        yield from ("#", "# The schema needs these fields:")
        yield from (f"# field {name} type {type_} {{ indexing: attribute }}" for name, type_ in fields.items())


def _body(program: Program, lowering: Lowering) -> list[str]:
    sheet, lines = lowering.sheet, []
    for heading, wrapper, declared in (
        ("inputs", "query", lowering.queries),
        ("constants", "constant", sheet.constants),
    ):
        used = sheet.reads(wrapper)
        if entries := [f"{wrapper}({name}) {text}" for name, text in declared.items() if name in used]:
            lines += [*_block(heading, entries), ""]
    sources = {function: name for name, function in lowering.names.items()}
    for function, text in sheet.functions.items():
        if function != _PHASE:
            lines += _wider(program, sources[function], lowering) if function in sources else []
            lines += [*_block(f"function {function}()", _expression(text)), ""]
    if (score := _score_of(program)) is None:
        lines += _comment("The program has no single score, so all hits tie. Choose one with score= when loading it.")
    elif score not in lowering.names:
        lines += _wider(program, score, lowering)
    lines += _block(_PHASE, _expression(sheet.functions[_PHASE]))
    return lines + (["", *_block("match-features", list(sources))] if sources else [])


def _expression(text: str) -> list[str]:
    text = _bare(text)
    if len(text) <= _WIDTH - 20:
        return [f"expression: {text}"]
    lines = [""]
    for piece in _BREAK.split(text):
        if lines[-1] and len(lines[-1]) + len(piece) > _WIDTH - 12:
            lines.append("")
        lines[-1] = f"{lines[-1]} {piece}".strip()
    return _block("expression", lines)


def _bare(text: str) -> str:
    """Without brackets around the whole."""
    depth = 0
    for character in text[:-1]:
        depth += (character == "(") - (character == ")")
        if not depth:
            return text
    return text[1:-1] or text


def _wider(program: Program, name: str, lowering: Lowering) -> list[str]:
    """Says which of the values behind one function Vespa will not round or wrap as they are declared."""
    behind = [name]
    seen = {name}
    for each in behind:
        op = program.producers.get(each)
        fresh = [read for _, read in op.reads() if read not in seen and read not in lowering.names] if op else []
        seen.update(fresh)
        behind += dict.fromkeys(fresh)
    narrow: dict[str, list[str]] = {}
    for each in sorted(behind, key=lambda each: program.order[program.node(each)]):
        type_ = program.types[each]
        is_computed = each in program.producers and each not in program.constants
        is_hidden = program.node(each) in program.fold_of and program.node(each) not in program.folds
        if is_computed and not is_hidden and type_.element not in ("bool", "fp64"):
            narrow.setdefault(type_.element, []).append(program.shown[each])
    listed = "; ".join(f"{element} at {brief(names, 5)}" for element, names in narrow.items())
    return _comment(f"Wider than declared: Vespa computes in float or double, not {listed}.") if narrow else []
