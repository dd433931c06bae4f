"""An inquiry in words, for the notebook, the terminal and the widget alike."""

import itertools

import numpy as np

from ...core.findings import brief, counted
from ..cells import Spot, differ, read, value_text
from ..scores import candidate_count
from ..sheets import Code, Sheet, Table, signed_text
from .contributions import Contribution
from .inquiry import Inquiry
from .steps import Step

FAULT_TITLES = {"overflow": "Overflow", "nan": "NaN", "underflow": "Underflow", "precision": "Rounding"}
_LONGEST_CHAIN = 20
_LISTED_INPUTS = 64


def subject(inquiry: Inquiry) -> tuple[str, str]:
    """What the cell is called, and its candidate if it goes by one."""
    names = inquiry.writer.names
    is_table = sum(size != 1 for size in inquiry.shape) <= 1 + (inquiry.part.column is not None)
    if inquiry.row is not None and is_table and candidate_count(inquiry.trace) > 1:
        return names.part(inquiry.part), inquiry.trace.inputs.row_name(inquiry.row)
    return names.value(inquiry.name) if set(inquiry.shape) <= {1} else names.cell(inquiry.name, inquiry.cell.at), ""


def place(inquiry: Inquiry, step: Step) -> str:
    """Where a fault is."""
    name = inquiry.writer.names.value(step.name)
    return f"at step {step.position}, {name}" if step.position else f"in {name}"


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
        listed = brief((inquiry.label(Spot(*each)) for each in cone.input_cells()), 10)
    vague = brief(dict.fromkeys(op.type for op in cone.inexact.values()), 3)
    caveat = f" That may be too many: every operand cell of {vague} is counted." if vague else ""
    return f"It depends on {counted(cone.input_count, 'input cell')}: {listed}.{caveat}"


def way_title(inquiry: Inquiry) -> str:
    return "on the way" if inquiry.is_small else "on the main path"


def value_titles(inquiry: Inquiry) -> list[str]:
    return ["value"] if inquiry.fp32 is None else ["declared", "fp32"]


def step_values(inquiry: Inquiry, step: Step) -> list[str]:
    wide = "" if step.fp32 is None else value_text(step.fp32)
    return [value_text(step.value), wide][: len(value_titles(inquiry))]


def sheet(inquiry: Inquiry, footnote: str = "") -> Sheet:
    title, code = " for ".join(filter(None, subject(inquiry))), repr(inquiry.formula).splitlines()
    if not inquiry.has_cell:
        return Sheet(title, answer(inquiry), [inquiry.problem, Code(code)])
    code += [f"= {inquiry.filled}"] * (inquiry.filled != inquiry.formula.expression)
    sections: list[str | Code | Table] = [
        inquiry.problem,
        Code([*code, *filter(None, [chain(inquiry)])]),
        *(f"▲ {FAULT_TITLES[step.fault]} {place(inquiry, step)}: {step.cause}" for step in inquiry.faults),
        *(f"▲ {finding.message}" for finding in inquiry.findings[:3]),
        _contribution_table(inquiry),
        _step_table(inquiry),
        sources(inquiry),
        footnote,
    ]
    return Sheet(title, answer(inquiry), sections)


def amount_text(term: Contribution) -> str:
    return "unknown" if term.text.endswith("unknown") else signed_text(term.amount)


def _contribution_table(inquiry: Inquiry) -> str | Table:
    if (found := inquiry.contributions) is None:
        return ""
    rows = [(term.label, term.text, amount_text(term)) for term in found.terms]
    return Table((f"terms of {found.to}", "", "gives"), rows, 1, [(0, term.amount) for term in found.terms])


def _step_table(inquiry: Inquiry) -> Table:
    header, rows = ("step", "name", way_title(inquiry), *value_titles(inquiry)), []
    for at, step in enumerate(inquiry.steps):
        if at in inquiry.skips:
            rows.append(["⋮", *[""] * (len(header) - 1)])
        name = inquiry.writer.names.value(step.name) if step.position else ""
        rows.append([str(step.position or ""), name, step.text, *step_values(inquiry, step)])
    return Table(header, rows, 3)
