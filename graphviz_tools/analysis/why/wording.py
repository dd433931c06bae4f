"""An inquiry in words, for the notebook, the terminal and the widget alike."""

import itertools

import numpy as np

from ...core.findings import brief, counted
from ...engine.overrides import Index
from ..cells import differ, read, value_text
from ..scores import candidate_count
from ..sheets import Code, Sheet, Table, signed_text
from .inquiry import Inquiry

_LONGEST_CHAIN = 20
_LISTED_INPUTS = 64


def subject(inquiry: Inquiry) -> str:
    names = inquiry.writer.names
    is_table = sum(size != 1 for size in inquiry.shape) <= 1 + (inquiry.part.column is not None)
    if inquiry.row is None or not is_table or candidate_count(inquiry.trace) == 1:
        return names.value(inquiry.name) if set(inquiry.shape) <= {1} else names.cell(inquiry.name, inquiry.cell.at)
    return f"{names.part(inquiry.part)} for {inquiry.trace.inputs.row_name(inquiry.row)}"


def filter_names(inquiry: Inquiry) -> list[str]:
    if not inquiry.filters or inquiry.breakdown is None:
        return []
    return [inquiry.breakdown.label(each.part) + " being false" * (not each.removes_when) for each in inquiry.filters]


def answer(inquiry: Inquiry) -> str:
    if not inquiry.has_cell:
        return "Not computed" if inquiry.problem else "It has no cells"
    text, rank = value_text(inquiry.value), inquiry.rank
    beside = f", but {value_text(inquiry.fp32)} in fp32" * differ(inquiry.value, inquiry.fp32)
    if filters := " and ".join(filter_names(inquiry)):
        is_boost = rank is not None and rank[0] == 1 < rank[1]
        return (f"Set to {text} by {filters}" if is_boost else f"Filtered out by {filters}") + beside
    if rank is not None and not beside:
        return f"{text}, which ranks {rank[0]:,} of {candidate_count(inquiry.trace):,}"
    return (text.capitalize() if text in ("true", "false", "unknown") else text) + beside


def chain(inquiry: Inquiry) -> str:
    """The main path in brief, such as "86400 → inf → inf >= 691200 → true", where it tells the whole story."""
    if not 1 < len(inquiry.main) <= _LONGEST_CHAIN or not (inquiry.faults or inquiry.cone.input_count == 1):
        return ""
    texts = [value_text(read(inquiry.trace.execution, cell)) for cell in inquiry.main]
    last = inquiry.steps[-1]
    if isinstance(last.value, np.bool_) and " " in last.text:
        texts.insert(-1, last.text)
    texts = [text for text, _ in itertools.groupby(texts)]
    return " → ".join(texts) if len(texts) > 1 else ""


def sources(inquiry: Inquiry) -> str:
    """The input cells behind it, in a sentence."""
    cone, names = inquiry.cone, inquiry.writer.names
    if not cone.input_count:
        return "It depends on no input cell." if inquiry.has_cell else ""
    if cone.input_count > _LISTED_INPUTS:
        listed = brief(f"{np.count_nonzero(mask):,} of {names.value(name)}" for name, mask in cone.inputs.items())
    else:
        listed = brief((input_name(inquiry, name, index, inquiry.row) for name, index in cone.input_cells()), 10)
    vague = brief(dict.fromkeys(op.type for op in cone.inexact.values()), 3)
    caveat = f" That may be too many: every operand cell of {vague} is counted." if vague else ""
    return f"It depends on {counted(cone.input_count, 'input cell')}: {listed}.{caveat}"


def input_name(inquiry: Inquiry, name: str, index: Index, row: int | None) -> str:
    """A cell of the candidate in `row` goes by its feature alone."""
    names, inputs = inquiry.writer.names, inquiry.trace.inputs
    is_own = index[:1] == (row,) or candidate_count(inquiry.trace) == 1
    if len(index) == 2 and (feature := names.feature(name, index[1])):
        return feature if is_own else f"{feature} of {inputs.row_name(index[0])}"
    is_only_cell = is_own and np.size(inquiry.trace.peek(name)) == inputs.rows
    return names.value(name) if is_only_cell else names.cell(name, index)


def way_title(inquiry: Inquiry) -> str:
    return "on the way" if inquiry.is_small else "on the main path"


def sheet(inquiry: Inquiry, footnote: str = "") -> Sheet:
    code = repr(inquiry.formula).splitlines()
    if not inquiry.has_cell:
        return Sheet(subject(inquiry), answer(inquiry), [inquiry.problem, Code(code)])
    code += [f"= {inquiry.filled}"] * (inquiry.filled != inquiry.formula.expression)
    sections: list[str | Code | Table] = [
        inquiry.problem,
        Code([*code, *filter(None, [chain(inquiry)])]),
        *(f"▲ Step {step.position}: {step.cause}" if step.position else f"▲ {step.cause}" for step in inquiry.faults),
        *(f"▲ {finding.op}: {finding.message}" for finding in inquiry.findings[:3]),
        _contribution_table(inquiry),
        _step_table(inquiry),
        sources(inquiry),
        footnote,
    ]
    return Sheet(subject(inquiry), answer(inquiry), sections)


def _contribution_table(inquiry: Inquiry) -> str | Table:
    if (found := inquiry.contributions) is None:
        return ""
    rows = [(term.label, term.text, signed_text(term.amount)) for term in found.terms]
    return Table((f"terms of {found.to}", "", "gives"), rows, 1, [(0, term.amount) for term in found.terms])


def _step_table(inquiry: Inquiry) -> Table:
    has_twin = inquiry.fp32 is not None
    rows = [
        (
            str(step.position or ""),
            inquiry.writer.names.value(step.name) if step.position else "",
            step.text,
            value_text(step.value),
            *["" if step.fp32 is None else value_text(step.fp32)] * has_twin,
        )
        for step in inquiry.steps
    ]
    return Table(("step", "value", way_title(inquiry), inquiry.trace.precision, *["fp32"] * has_twin), rows, 3)
