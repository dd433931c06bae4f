"""Choosing among boxes and among classes."""

from typing import Any

import numpy as np

from ....core.errors import EvalError
from ....core.families import Family
from ....core.limits import limits
from ....core.sites import Call
from ....core.types import Array
from .operands import Number, Rank3, Scalar
from .table import is_from, op, showing, single, whole


def _survivors(boxes: Array, order: Array, groups: Array, iou_threshold: float, most: int) -> list[int]:
    """Best first, the boxes of `order` that no better box of their group overlaps too much."""
    low, high = boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2
    areas = boxes[:, 2] * boxes[:, 3]
    kept: list[int] = []
    while len(order) and len(kept) < most:
        best, order = order[0], order[1:]
        kept.append(best)
        shared = (np.minimum(high[best], high[order]) - np.maximum(low[best], low[order])).clip(0).prod(1)
        overlaps = shared / (areas[best] + areas[order] - shared) > iou_threshold
        order = order[~(overlaps & (groups[order] == groups[best]))]
    return kept


@op("non_maximum_suppression", Family(showing("boxes", "scores", "iou_threshold")))
def non_maximum_suppression(
    call: Call,
    boxes: Rank3,
    scores: Rank3,
    iou_threshold: Scalar,
    max_boxes: Scalar,
    score_threshold: Scalar | None = None,
    per_class_suppression: Number = False,
) -> tuple[Array, ...]:
    """A box is (centre x, centre y, width, height). Unused places hold zeros and the index -1."""
    boxes_last = is_from(call, "ios17")
    if boxes_last:
        boxes, scores = boxes.mT, scores.mT
    limits.check_shape([len(boxes), whole(max_boxes), max(4, scores.shape[2])])
    indices = np.full((len(boxes), whole(max_boxes)), -1)
    for chosen, image_boxes, image_scores in zip(indices, boxes, scores, strict=True):
        best = image_scores.max(1)
        order = np.argsort(-best, kind="stable")
        if score_threshold is not None:
            # Core ML keeps the best box even if it is under the threshold.
            order = order[: max(1, np.count_nonzero(best >= single(score_threshold)))]
        groups = image_scores.argmax(1) if per_class_suppression else np.zeros(len(best))
        kept = _survivors(image_boxes, order, groups, single(iou_threshold), len(chosen))
        chosen[: len(kept)] = kept
    # The index -1 picks a row of zeros that is added at the end.
    padded = (np.pad(table, [(0, 0), (0, 1), (0, 0)]) for table in (boxes, scores))
    picked = [np.take_along_axis(table, indices[..., None], 1) for table in padded]
    if boxes_last:
        return picked[0].mT, picked[1].mT, indices
    return *picked, indices, (indices >= 0).sum(1)


@op("classify")
def classify(probabilities: Array, classes: Any) -> tuple[Array, dict[Any, float]]:
    """The most probable label, and each label's probability."""
    labels = np.ravel(classes)
    if len(labels) != probabilities.size:
        raise EvalError(f"There are {len(labels)} classes, but {probabilities.size} probabilities.")
    by_label = dict(zip(labels.tolist(), probabilities.ravel().tolist(), strict=True))
    return np.asarray(labels[probabilities.argmax()]), by_label
