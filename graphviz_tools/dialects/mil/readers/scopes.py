"""Where a converted op came from: its module, its source line, and the variable that the author kept it in."""

import ast
import functools
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from ....core.limits import limits
from ....core.ops import Block, Op
from ..names import is_placeholder, tidy
from .model import is_constant

Scopes = Mapping[str, Sequence[Any]]
"""An op's `scopes`, by the names of coremltools' ScopeSource."""
SourceReader = Callable[[str], Sequence[str]]
"""Gives the lines of a source file, or none."""

_FRAME = re.compile(r'File "([^"\n]+)", line (\d{1,9}), in [^\n]*\n([^\n]*)')
_IN_TORCH = re.compile(r"[/\\]torch[/\\](?:nn|_\w+|fx|export)[/\\]")
_ASSIGNMENT = re.compile(r"(?:self\.)?(\w+)\s(?:[-+*/]?=)(?!=)")


class _Frame(NamedTuple):
    file: str
    line: int
    code: str


def add_scopes(body: Block, scopes: Mapping[str, Scopes], read: SourceReader = lambda file: ()) -> None:
    """`scopes` is keyed by each op's first result. `read` helps with statements of several lines."""
    assignments = functools.cache(lambda file: _assignments("".join(read(file))))
    groups: dict[tuple[Hashable, str], list[Op]] = {}
    for op in body.walk():
        known = scopes.get(op.results[0], {}) if op.results else {}
        variables = [*_from_trace(op, known), *_from_export(op, known, assignments)]
        for variable in () if is_constant(op) else variables:
            groups.setdefault(variable, []).append(op)
    _name_variables(body, groups)
    _name_module_lists(body)


def _from_trace(op: Op, scopes: Scopes) -> Iterator[tuple[Hashable, str]]:
    """torch.jit.trace gives the path of modules, and then its own name for the value."""
    path, classes = ([str(part) for part in scopes.get(f"TORCHSCRIPT_MODULE_{key}", ())] for key in ("NAME", "TYPE"))
    if not path:
        return
    op.scope = tuple(path[:-1])
    if len(classes) > 1:
        op.attrs["module class"] = classes[-2]
    if (variable := path[-1].replace(".", "_")).isidentifier():
        yield op.scope, variable


def _from_export(
    op: Op, scopes: Scopes, assignments: Callable[[str], Mapping[int, str]]
) -> Iterator[tuple[Hashable, str]]:
    """torch.export gives a stack. Each statement in it that assigns is a variable, told apart by who called it."""
    stack = "\n".join(str(part) for part in scopes.get("EXIR_STACK_TRACE", ()) if part)
    frames = [_Frame(file, int(line), code.strip()) for file, line, code in _FRAME.findall(stack)[: limits.nesting]]
    for depth, frame in enumerate(frames):
        if _IN_TORCH.search(frame.file):
            continue
        op.origin = f"{PureWindowsPath(frame.file).name}:{frame.line}: {frame.code}"
        assigned = _ASSIGNMENT.match(frame.code)
        if variable := assigned[1] if assigned else assignments(frame.file).get(frame.line):
            yield tuple(frames[:depth]), variable


def _assignments(source: str) -> dict[int, str]:
    """For each line of an assignment to one name, that name."""
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return {}
    return {
        line: target.id
        for node in nodes
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)
        and isinstance(target := node.targets[0] if isinstance(node, ast.Assign) else node.target, ast.Name)
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    }


def _name_variables(body: Block, groups: Mapping[tuple[Hashable, str], list[Op]]) -> None:
    """A variable holds the result of the last op that went into it. Sub-scores have first choice of ops."""
    taken = {form for op in body.walk() for name in op.results for form in (name, tidy(name))} | set(body.params)
    uses: Counter[str] = Counter()
    for (_, variable), ops in sorted(groups.items(), key=lambda group: "sub_score" not in group[0][1]):
        last, is_sub_score = ops[-1], "sub_score" in variable
        is_named = any(tidy(op.results[0]) == variable for op in ops) or "sub_score" in last.results[0]
        if (
            is_named
            or is_placeholder(variable)
            or last.variable
            or len(last.results) > 1
            or (last.results[0] in body.outputs and not is_sub_score)
        ):
            continue
        name = variable
        while name in taken:
            uses[variable] += 1
            name = f"{variable}_{uses[variable]}"
        taken.add(name)
        last.variable = name


def _name_module_lists(body: Block) -> None:
    """A ModuleList is never called, so a trace says `encoder.0` for `encoder.layer.0`. The weights' names have both."""
    indexed = [op for op in body.walk() if any(map(str.isdigit, op.scope))]
    own = {op: dict(_list_names(op)) for op in indexed}
    seen: dict[tuple[str, ...], set[str]] = {}
    for names in own.values():
        for item, name in names.items():
            seen.setdefault(item, set()).add(name)
    agreed = {item: names.pop() for item, names in seen.items() if len(names) == 1}
    for op in indexed:
        items = [op.scope[: depth + 1] for depth in range(len(op.scope))]
        op.scope = tuple(part for item in items for part in (own[op].get(item, agreed.get(item)), item[-1]) if part)


def _list_names(op: Op) -> Iterator[tuple[tuple[str, ...], str]]:
    """For each numbered module on the op's path, the word before its number in the name of the op's weight, if any."""
    for _, weight in op.reads():
        rest, found = weight.replace(".", "_"), []
        for depth, part in enumerate(op.scope):
            before, separator, rest = f"_{rest}".partition(f"_{part}_")
            if not separator or (before and not part.isdigit()):
                break
            found.append((op.scope[: depth + 1], before[1:]))
        else:
            yield from found
