"""Which missing features make a value unknown, and the match-features block that would supply them."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.findings import Finding, Severity, brief, counted
from ....core.inputs import Inputs
from ....core.ops import Op, Operand
from ....core.program import Program
from ....core.sites import Call
from ....core.types import Array
from ..ops.columns import unknown_in
from .facts import facts_of, result_of

Reader = Callable[[str], Any]
_NOT_REPORTABLE = ("constant(", "xgboost(", "lightgbm(", "onnx_vespa(", "tokenInputIds(", "customTokenInputIds(",
                   "tokenTypeIds(", "tokenAttentionMask(")  # fmt: skip
"""These are rewritten at deployment or too large, so a function that holds one is reported in its place."""


def unknown_hits(value: Reader, name: str) -> Array:
    try:
        return unknown_in(value(name))
    except EvalError:
        return np.zeros((), bool)


def missing_behind(program: Program, inputs: Inputs, value: Reader, names: Sequence[str]) -> list[str]:
    """The inputs for want of which `names` are unknown."""
    needed: dict[str, Array] = {name: unknown_hits(value, name) for name in names}
    for op in reversed(program.ops.values()):
        if op.name in needed and needed[op.name].any():
            with contextlib.suppress(EvalError):
                call = _call(program, inputs, op, value)
                for _, operand, hits in call.operands(call.depends(needed[op.name])):
                    if isinstance(operand, str):
                        needed[operand] = needed.get(operand, False) | (hits & unknown_hits(value, operand))
    return [name for name in program.inputs if name in needed and needed[name].any()]


def _call(program: Program, inputs: Inputs, op: Op, value: Reader) -> Call:
    def read(operand: Operand) -> Any:
        return value(operand) if isinstance(operand, str) else operand.read()

    args = {param: tuple(map(read, each)) if isinstance(each, tuple) else read(each) for param, each in op.args.items()}
    return Call(program, op, program.definition(op), args, inputs=inputs)


def why_unknown(program: Program, inputs: Inputs, name: str, value: Reader) -> str:
    missing = missing_behind(program, inputs, value, [name])
    if not missing:
        return "It compares the hits that the global phase reranks, and some of these hits lie past its rerank-count."
    return _lacking(program, inputs, missing, {name: unknown_hits(value, name)})


def missing_findings(program: Program, inputs: Inputs, value: Reader) -> list[Finding]:
    """A warning for what the phases lack, and a note for what only other sub-scores do."""
    findings, named = [], set()
    groups: dict[Severity, list[str]] = {"warning": program.outputs, "note": program.sub_scores}
    for severity, names in groups.items():
        unknown = {name: hits for name in names if (hits := unknown_hits(value, name)).any()}
        missing = [name for name in missing_behind(program, inputs, value, list(unknown)) if name not in named]
        if missing:
            named.update(missing)
            reached = program.downstream(missing)
            unknown = {name: hits for name, hits in unknown.items() if name in reached}
            subject = (
                f"{brief(program.shown[name] for name in unknown)} {'is' if len(unknown) == 1 else 'are'} unknown."
            )
            affects = tuple(name for name in program.watched if name in reached and unknown_hits(value, name).any())
            message = f"{subject} {_lacking(program, inputs, missing, unknown)}"
            findings.append(Finding("unknown", missing[0], message, severity, affects, rows=_rows(inputs, unknown)))
    return findings


def _rows(inputs: Inputs, unknown: Mapping[str, Array]) -> tuple[int, ...]:
    hits = np.zeros(inputs.rows or 1, bool)
    for each in unknown.values():
        hits |= each
    return tuple(np.flatnonzero(hits).tolist())


def _lacking(program: Program, inputs: Inputs, missing: Sequence[str], unknown: Mapping[str, Array]) -> str:
    rows = _rows(inputs, unknown)
    which = f" for {counted(len(rows), 'hit')} of {inputs.rows}" if inputs.rows and len(rows) < inputs.rows else ""
    source = "The result lacks" if result_of(inputs) else "The inputs lack"
    return (
        f"{source} {brief(missing, 8)}{which}. To have Vespa report {'it' if len(missing) == 1 else 'them'}, add this "
        f"to the rank profile:\n{match_features_block(program, missing)}"
    )


def match_features_block(program: Program, missing: Sequence[str]) -> str:
    """Vespa adds up the blocks of one profile, but a child's block hides its parents' unless it inherits them."""
    parents = facts_of(program).match_features_from
    lines = dict.fromkeys(each for name in missing for each in _reportable(program, name))
    heading = f"match-features inherits {', '.join(parents)} {{" if parents else "match-features {"
    return "\n".join([heading, *(f"    {line}" for line in lines), "}"])


def _reportable(program: Program, name: str) -> list[str]:
    if not name.startswith(_NOT_REPORTABLE):
        return [name]
    holders, reached = [], [name]
    for each in reached:
        for user in program.consumers.get(each, ()):
            if user.kind == "function":
                holders += [program.shown[user.name] if user.type == "phase" else user.name]
            elif user.name not in reached:
                reached.append(user.name)
    return [each for each in holders if each in program.labels or each in ("firstPhase", "secondPhase")] or [name]
