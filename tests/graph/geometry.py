"""What must hold of any scene, checked by plain geometry."""

import itertools

import numpy as np


def check_scene(model, program):
    scene = model.scene()
    boxes = {box["id"]: box for box in scene["boxes"]}
    closed = [box for box in boxes.values() if not box.get("open")]
    _check_boxes(scene, boxes)
    corners = np.array([_corners(box) for box in closed]).reshape(-1, 4)
    for source, target, flat, _ in scene["wires"]:
        points = list(zip(flat[::2], flat[1::2], strict=True))
        assert _touches(boxes[source], points[0]), f"the wire from {source} starts off its box"
        assert _touches(boxes[target], points[-1]), f"the wire to {target} ends off its box"
        for (x, y), (to_x, to_y) in itertools.pairwise(points):
            assert x == to_x or y == to_y, f"the wire from {source} to {target} is slanted"
            low, high = (min(x, to_x), min(y, to_y)), (max(x, to_x), max(y, to_y))
            crossed = ((corners[:, :2] + 1 < high) & (corners[:, 2:] - 1 > low)).all(axis=1)
            assert not crossed.any(), f"the wire from {source} to {target} crosses {closed[crossed.argmax()]['id']}"
    _check_edges(model, program, scene, closed)
    return scene


def _check_boxes(scene, boxes):
    families = {}
    for box in boxes.values():
        families.setdefault(box.get("parent"), []).append(box)
    for parent, children in families.items():
        outer = np.array(_corners(boxes[parent]) if parent else (0, 0, scene["width"], scene["height"]))
        corners = np.array([_corners(box) for box in children])
        assert (corners[:, :2] >= outer[:2]).all() and (corners[:, 2:] <= outer[2:]).all(), f"{parent} overflows"
        ahead = (corners[:, None, :2] < corners[None, :, 2:]).all(axis=2)
        assert (ahead & ahead.T).sum() == len(children), f"boxes overlap in {parent}"


def _check_edges(model, program, scene, closed):
    """Every op is in one box, and every value that passes between two boxes has a wire or a stub."""
    placed = [(node, box) for box in closed for node in model.nodes_of(box["id"])]
    box_of = dict(placed)
    assert len(box_of) == len(placed)
    assert set(program.order) - program.constants <= box_of.keys()
    wired = {(source, target) for source, target, *_ in scene["wires"]}
    for edge in program.edges:
        has_blocks = edge.target in program.ops and program.ops[edge.target].blocks
        if edge.source in box_of and edge.target in box_of and not has_blocks:
            source, target = box_of[edge.source], box_of[edge.target]
            assert source is target or (source["id"], target["id"]) in wired or "stub" in target, f"{edge} is not drawn"


def _corners(box):
    return box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]


def _touches(box, point):
    left, top, right, bottom = _corners(box)
    x, y = point
    return left <= x <= right and top <= y <= bottom and (x in (left, right) or y in (top, bottom))
