"""The graph pane's side in Python: which groups are open, and all that the browser needs to draw them."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from ...analysis.grouping import Group, Outline
from ...core.collector import collector_paused
from ...core.errors import InputError
from ...core.findings import Finding
from ...core.ops import Op
from ...core.program import Program
from ...engine.stepper import Stepper
from ...engine.trace import Trace
from ..grids import cut_end
from .dot import to_dot
from .drawing import Drawing, draw
from .faces import Faces
from .layout import Layout, runs_downward
from .paint import Paint, drawn_in, run_key
from .shapes import Label, Overlay
from .stubs import stubbed_edges
from .svg import to_svg
from .table import with_table

_LABELS_IN_STATE = 64
"""A scene with no more boxes than this gets all its labels with each step. A larger one asks for those in view."""


class GraphModel:
    def __init__(
        self, program: Program, features: Mapping[str, tuple[str, ...]] | None = None, cut: bool = True
    ) -> None:
        """Without `cut`, boxes are as wide as their names."""
        self._program = program
        self._outline = Outline(program)
        self._downward = runs_downward(self._outline)
        self._faces = Faces(self._outline, features or {}, self._downward, cut)
        self._stubbed = stubbed_edges(self._outline) if self._downward else set()
        self._groups = self._outline.groups
        # A loop's or branch's own blocks open with it.
        self._bodies = {
            child
            for group in self._groups.values()
            if group.kind == "block" and self._owns_blocks(group)
            for child in group.children
            if isinstance(child, Group)
        }
        self._open = set(self._bodies)
        self._focus: str | None = None
        self._kept: set[str] | None = None
        self.epoch = 0
        """Changes whenever the labels that a view holds are out of date."""
        self._reveals = 0
        """Counted, so that a view pans to a value even if it was already selected."""
        self._run: object = None

    @collector_paused()
    def scene(self) -> dict[str, Any]:
        scene = self._paint.scene
        return {
            "name": self._program.function,
            "width": scene.width,
            "height": scene.height,
            "downward": scene.downward,
            "ops": len(self._outline.steps),
            "focus": self._focus and self.title(self._focus),
            "boxes": [box.to_json() for box in scene.boxes.values()],
            "wires": [
                [wire.source, wire.target, [at for point in wire.points for at in point], wire.order]
                for wire in scene.wires
            ],
        }

    def state(
        self,
        stepper: Stepper,
        row: int,
        selected: str | None,
        overlay: Overlay | None,
        baseline: Trace | None,
        findings: Sequence[Finding],
    ) -> dict[str, Any]:
        """All that a step's repaint needs."""
        paint, trace, op = self._paint, stepper.trace, stepper.op
        current = None if op is None else paint.box_of.get(op.name)
        # In a loop the same box has another value in each turn.
        run = run_key(trace, row, baseline), trace.position if self._program.owners else None
        self.epoch += run != self._run
        self._run = run
        has_all = len(paint.closed) <= _LABELS_IN_STATE
        labelled = [box.id for box in paint.closed] if has_all else filter(None, [current])
        return {
            "epoch": self.epoch,
            "at": len(self._program.body.params) - 1 if op is None else self._program.order[op.name],
            "current": current,
            "tag": self._tag(stepper, current),
            "selected": paint.box_for(selected),
            "reveals": self._reveals,
            "row": trace.inputs.row_name(row) if (trace.inputs.rows or 0) > max(row, 1) else None,
            "ran": paint.ran(trace),
            "labels": paint.labels(trace, row, labelled, baseline),
            "allLabels": has_all,
            "marks": paint.marks(findings),
            "breakpoints": paint.breakpoints(stepper.breakpoints),
            "overlay": paint.overlay(overlay),
        }

    def labels(self, trace: Trace, row: int, boxes: Iterable[str], baseline: Trace | None = None) -> dict[str, Label]:
        return self._paint.labels(trace, row, boxes, baseline)

    def toggle(self, box: str) -> bool:
        """Open or close a group. This and the methods that follow give whether the scene changed."""
        return box in self._groups and self._set_open(self._open ^ {self._groups[box]})

    def close_within(self, box: str | None) -> bool:
        """Close all that is open inside a group, or with None in the whole picture."""
        around = () if box is None else self._outline.parents[self.node_of(box)]
        outer = set(around[: around.index(self._groups[box]) + 1]) if box else set()
        inside = set(self._outline.nodes if box is None else self.nodes_of(box))
        closing = {group for group in self._open if group.nodes[-1] in inside} - outer - self._bodies
        return self._set_open(self._open - closing)

    def open_all(self, folds: bool = True) -> bool:
        return self._set_open({each for each in self._groups.values() if folds or each.kind not in ("fold", "shape")})

    def reveal(self, node: str) -> bool:
        """Open whatever hides a node. A fold's or a loop's own box already shows its result."""
        node = drawn_in(self._program, node)
        self._reveals += 1
        around = [group for group in self._outline.parents.get(node, ()) if not self._stands_for(group, node)]
        is_left_out = self._kept is not None and node in self._outline.parents and node not in self._kept
        return (is_left_out and self.focus(None)) | self._set_open(self._open | set(around))

    def focus(self, node: str | None) -> bool:
        """Draw only what feeds a node, or with None everything."""
        if node is not None and node not in self._outline.sources:
            raise InputError(f"{node} is a constant, so nothing feeds it. Select an op.")
        if node == self._focus:
            return False
        self._focus, self._kept = node, None if node is None else self._feeding(node)
        return self._changed()

    def closed_box(self, node: str) -> str | None:
        """The outermost closed box that hides a node."""
        return next((group.id for group in self._outline.parents.get(node, ()) if group not in self._open), None)

    def nodes_of(self, box: str) -> tuple[str, ...]:
        return self._groups[box].nodes if box in self._groups else (box,)

    def node_of(self, box: str) -> str:
        """The node whose value a box shows."""
        return self.nodes_of(box)[-1]

    def passes(self, op: Op) -> bool:
        """Whether stepping over goes on after an op: it is in a closed box, or one layer of it, and is not the last."""
        group = self._stride(op.name)
        return group is not None and group.nodes[-1] != op.name

    def group_of(self, node: str) -> tuple[str, str] | None:
        """The id and title of the outermost fold, layer or section around a node, open or not."""
        around = self._outline.parents.get(node, ())
        return next(((group.id, group.title) for group in around if group.kind != "run"), None)

    def title(self, node: str) -> str:
        """What a node is called on its box, uncut."""
        return self._faces.name(node) or (self._program.ops[node].type if node in self._program.ops else node)

    def svg(self, trace: Trace, row: int = 0, overlay: Overlay | None = None) -> str:
        """The scene and the top of the sub-score table, for a reader with no kernel."""
        return to_svg(with_table(self.drawing(trace, trace.findings, row, overlay), trace))

    def drawing(
        self, trace: Trace | None, findings: Sequence[Finding], row: int = 0, overlay: Overlay | None = None
    ) -> Drawing:
        """The scene as plain shapes, with the values of a trace if one is given."""
        paint = self._paint
        labels = {} if trace is None else paint.labels(trace, row, (box.id for box in paint.closed), None)
        pending = {box.id for box in paint.closed if trace is not None and not trace.reached(box.face.node)}
        return draw(paint.scene, labels, paint.marks(findings), pending, paint.overlay(overlay) or {})

    def dot(self) -> str:
        """Every op in Graphviz's language, with a cluster for each group."""
        return to_dot(self._outline, self._faces, self._downward)

    @cached_property
    def _paint(self) -> Paint:
        is_open = self._open.__contains__
        layout = Layout(self._outline, self._faces, self._downward, self._stubbed, is_open, self._kept)
        return Paint(self._outline, *layout.scene())

    def _stride(self, node: str) -> Group | None:
        closed = itertools.dropwhile(self._open.__contains__, self._outline.parents.get(node, ()))
        return next((group for group in closed if group.kind != "run"), None)

    def _tag(self, stepper: Stepper, box: str | None) -> str:
        """Where the cursor stands, and at what if its box does not say."""
        words = [f"step {stepper.position}"]
        if stepper.turn and stepper.turn[-1]:
            words.append(f"turn {stepper.turn[-1] + 1}")
        if stepper.op is not None and box is not None and self.node_of(box) != (node := stepper.op.name):
            group = self._stride(node)
            words.append(cut_end(group.title if group and group.nodes[-1] == node else stepper.op.type, 24))
        return " · ".join(words)

    def _set_open(self, groups: set[Group]) -> bool:
        changed, self._open = groups != self._open, groups
        return changed and self._changed()

    def _changed(self) -> bool:
        self.epoch += 1
        vars(self).pop("_paint", None)
        return True

    def _owns_blocks(self, group: Group) -> bool:
        last = group.children[-1]
        return last in self._program.ops and bool(self._program.ops[str(last)].blocks)

    def _stands_for(self, group: Group, node: str) -> bool:
        return group.children[-1] == node and (group.kind == "fold" or self._owns_blocks(group))

    def _feeding(self, node: str) -> set[str]:
        reached, stack = {node}, [node]
        while stack:
            fresh = set(self._outline.sources[stack.pop()]) - reached
            reached |= fresh
            stack += fresh
        return reached
