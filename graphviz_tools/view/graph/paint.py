"""What a run, its findings, the breakpoints and an overlay paint on one scene. A step's share does not grow with it."""

import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...analysis.grouping import Outline
from ...core.findings import SEVERITIES, Finding
from ...core.program import Program
from ...engine.stepper import Breakpoint
from ...engine.trace import Trace
from ..grids import cut_end
from .labels import label_of
from .shapes import Label, Overlay, Scene

_LONGEST_MESSAGE = 200
_MOST_MARKS = 200


class Paint:
    def __init__(self, outline: Outline, scene: Scene, box_of: Mapping[str, str]) -> None:
        self._program, self._sizes = outline.program, outline.sizes
        self.scene, self.box_of = scene, box_of
        self.closed = [box for box in scene.boxes.values() if not box.open]
        self._nested = [box for box in self.closed if box.face.node in self._program.owners]
        self._labels: dict[str, tuple[object, Label]] = {}
        self._breakpoints: tuple[Sequence[Breakpoint], list[str]] = ((), [])
        self._overlay: tuple[Overlay | None, dict[str, Any] | None] = (None, None)
        self._marks: tuple[object, dict[str, tuple[str, str]]] = (None, {})

    def box_for(self, name: str | None) -> str | None:
        """The box in which a value is drawn, if it is in the scene."""
        return self.box_of.get(drawn_in(self._program, name)) if name and self._program.knows(name) else None

    def labels(self, trace: Trace, row: int, boxes: Iterable[str], baseline: Trace | None) -> dict[str, Label]:
        labels = {}
        for box in boxes:
            if box not in self.scene.boxes:
                continue
            node = self.scene.boxes[box].face.node
            key = run_key(trace, row, baseline), trace.born(node), baseline is not None and baseline.born(node)
            if box not in self._labels or self._labels[box][0] != key:
                self._labels[box] = key, label_of(trace, node, None if node in self._sizes else row, baseline)
            if label := self._labels[box][1]:
                labels[box] = label
        return labels

    def ran(self, trace: Trace) -> dict[str, bool]:
        """For boxes inside loops and branches, whose place in the program does not say whether they have run."""
        return {box.id: trace.reached(box.face.node) for box in self._nested}

    def breakpoints(self, breakpoints: Sequence[Breakpoint]) -> list[str]:
        if self._breakpoints[0] != tuple(breakpoints):
            placed = [each for each in breakpoints if each.node or each.op_type]
            ops = (op for op in self._program.ops.values() if any(each.covers(op) for each in placed))
            self._breakpoints = tuple(breakpoints), list(self._boxes({op.name: True for op in ops}))
        return self._breakpoints[1]

    def overlay(self, overlay: Overlay | None) -> dict[str, Any] | None:
        if overlay is None:
            return None
        if self._overlay[0] is not overlay:
            hottest_last = sorted(overlay.heat.items(), key=lambda each: each[1])
            painted = {
                "lit": None if overlay.lit is None else list(self._boxes(dict.fromkeys(overlay.lit))),
                "litOps": sum(node in self._program.ops and node in self.box_of for node in overlay.lit or ()),
                "heat": self._boxes({node: round(float(heat), 2) for node, heat in hottest_last if heat > 0}),
                "notes": self._boxes(overlay.notes),
            }
            self._overlay = overlay, painted
        return self._overlay[1]

    def marks(self, findings: Sequence[Finding]) -> dict[str, tuple[str, str]]:
        """The worst finding in each box: its mark ("error", "nan" or "warning") and its message."""
        if self._marks[0] != findings:
            marks: dict[str, tuple[str, str]] = {}
            found = (each for each in findings if each.severity != "note")
            for finding in sorted(found, key=lambda each: (SEVERITIES.index(each.severity), each.kind != "nan")):
                mark = "nan" if finding.kind == "nan" else finding.severity
                if (box := self.box_for(finding.op)) and len(marks) < _MOST_MARKS:
                    marks.setdefault(box, (mark, cut_end(finding.message, _LONGEST_MESSAGE)))
            self._marks = findings, marks
        return self._marks[1]

    def _boxes(self, by_node: Mapping[str, Any]) -> dict[str, Any]:
        return {self.box_of[node]: value for node, value in by_node.items() if node in self.box_of}


def drawn_in(program: Program, name: str) -> str:
    """A value's node. A constant is drawn inside its first user."""
    node = program.node(name)
    while node in program.constants and node not in program.watched and node in program.consumers:
        node = program.consumers[node][0].name
    return node


def run_key(trace: Trace, row: int, baseline: Trace | None) -> object:
    """Changes when labels do, other than by stepping. It keeps no run alive."""
    return weakref.ref(trace.execution), row, None if baseline is None else weakref.ref(baseline.execution)
