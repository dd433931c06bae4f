"""The program at a glance: its title, its timeline, and searching its values and candidates."""

import heapq
import itertools
import re
from collections.abc import Sequence
from typing import Any

from ...core.findings import counted
from ...core.numbers import NARROW_FLOATS
from ..grids import cut_end
from ..registry import command, query, state_part, trait
from ..session import Session
from .cursor import goto, seek

_MOST_NAMED_SLOTS = 400
_MOST_MATCHES = 50


class Slots:
    """The timeline has a slot for each op that is a step. A loop's ops have one each, however often they run."""

    def __init__(self, session: Session) -> None:
        program = session.program
        self.ops = [op for op in program.ops.values() if op.name not in program.constants]
        self.of = {op.name: slot for slot, op in enumerate(self.ops)}


@trait("outline")
def outline(session: Session) -> dict[str, Any]:
    return session.memo("outline", (session.inputs,), lambda: _outline(session))


def _outline(session: Session) -> dict[str, Any]:
    program, inputs, slots = session.program, session.inputs, session.part(Slots)

    def listed(names: list[str]) -> list[list[str]]:
        return [[name, program.shown[name], str(program.types[name])] for name in names[:_MOST_MATCHES]]

    return {
        "name": program.name,
        "about": " · ".join([program.dialect.title, *([counted(inputs.rows, "row")] if inputs.rows else [])]),
        "rows": inputs.rows or 0,
        "narrow": any(type_.dtype in NARROW_FLOATS for type_ in program.types.values()),
        "blocks": bool(program.owners),
        "idPrefix": _shared_prefix(inputs.ids or ()),
        "sampled": inputs.sampled,
        "function": program.function,
        "functions": program.functions,
        "inputs": listed(list(program.inputs)),
        "outputs": listed(program.outputs),
        "slots": len(slots.ops),
        "names": [session.graph.title(op.name) for op in slots.ops] if len(slots.ops) <= _MOST_NAMED_SLOTS else [],
        "bars": _runs([session.graph.group_of(op.name) for op in slots.ops]),
        "scores": sorted(slots.of[node] for node in map(program.node, program.watched) if node in slots.of),
    }


def _shared_prefix(ids: Sequence[Any]) -> int:
    """The length of a long path, such as "id:shop:item::", with which all ids begin, and which a view leaves out."""
    path = re.match(r".{8,}[:/](?=.)", str(ids[0])) if len(ids) > 1 else None
    return path.end() if path and all(str(each).startswith(path[0]) for each in ids) else 0


@trait("lit")
def lit_slots(session: Session) -> list[Any]:
    """The stretches of the timeline that an overlay lights."""
    lit = session.overlay and session.overlay.lit
    ops = session.part(Slots).ops
    return session.memo("lit", (lit,), lambda: _runs([op.name in lit for op in ops]) if lit else [])


@state_part("slot")
def cursor_slot(session: Session) -> int:
    return session.part(Slots).of.get(session.current or "", -1)


@command("slot")
def seek_slot(session: Session, slot: int) -> None:
    """To an op on the timeline: within a loop, to its nearest execution."""
    if slot < 0 or not session.program.owners:
        seek(session, slot + 1)
        return
    stepper, node = session.stepper, session.part(Slots).ops[slot].name
    known = stepper.execution.record.positions.get(node, [])
    if slot <= cursor_slot(session):
        seek(session, max((at for at in known if at <= stepper.position), default=stepper.position))
    else:
        goto(session, node)


def search_index(session: Session) -> list[dict[str, str]]:
    """Every node, with all the words that find it. Sub-scores and outputs come first, and constants last."""
    program = session.program
    entries = []
    for node in sorted(program.order, key=lambda node: (node not in program.watched, node in program.constants)):
        op = program.ops.get(node)
        kind, title = op.type if op else "input", program.shown.get(node, node)
        place = (*op.results, ".".join(op.scope), op.origin) if op else session.inputs.features.get(node, ())
        words = " ".join([title, node, kind, *place]).lower()
        entries.append({"key": node, "title": title, "note": kind, "words": words})
    return entries


@query("search")
def search(session: Session, text: str) -> dict[str, Any]:
    wanted = text.lower().split()
    found = [entry for entry in session.part(search_index) if all(word in entry["words"] for word in wanted)]
    exact = text.strip()
    best = heapq.nsmallest(_MOST_MATCHES, found, key=lambda entry: exact not in (entry["key"], entry["title"]))
    return {"matches": best, "count": len(found)}


@query("candidates")
def candidates(session: Session, text: str) -> dict[str, Any]:
    inputs, wanted = session.inputs, text.strip().lower()
    rows = [row for row in range(inputs.rows or 0) if wanted == str(row) or wanted in inputs.row_name(row).lower()]
    best = heapq.nsmallest(_MOST_MATCHES, rows, key=lambda row: wanted != str(row))
    return {
        "matches": [{"key": row, "title": cut_end(inputs.row_name(row), 80), "note": f"row {row}"} for row in best],
        "count": len(rows),
    }


def _runs(keys: list[Any]) -> list[list[Any]]:
    """The [start, length, key] of each stretch of equal keys, other than None and False."""
    runs, start = [], 0
    for key, members in itertools.groupby(keys):
        length = sum(1 for _ in members)
        if key:
            runs.append([start, length, key])
        start += length
    return runs
