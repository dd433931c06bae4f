"""Reading images at computed positions."""

from collections.abc import Callable

import numpy as np

from ....core.errors import EvalError
from ....core.families import Family
from ....core.limits import limits
from ....core.types import Array
from ....kernels.resizing import sample
from .resizing import positions
from .table import Number, Word, cell_text, first_cell, one_of, op, showing, whole


def _mirrored(cells: Array, period: int, turn: int) -> Array:
    within = cells % max(period, 1)
    return np.minimum(within, turn - within)


_PADDING: dict[str, Callable[[Array, int], Array]] = {
    "constant": lambda cells, size: cells,
    "border": lambda cells, size: cells.clip(0, size - 1),
    "reflection": lambda cells, size: _mirrored(cells, 2 * size - 2, 2 * size - 2),
    "symmetric": lambda cells, size: _mirrored(cells, 2 * size, 2 * size - 1),
}
_COORDINATE_MODES = ("unnormalized", "normalized_minus_one_to_one", "normalized_zero_to_one")
_BOX_MODES = ("CORNERS_HEIGHT_FIRST", "CORNERS_WIDTH_FIRST", "CENTER_SIZE_HEIGHT_FIRST", "CENTER_SIZE_WIDTH_FIRST")
# How far past the image's edge rounding may put a box's corner, in cells.
_EDGE_SLACK = 1e-4


@op("resample", Family(showing("x", "coordinates")))
def resample(
    x: Array,
    coordinates: Array,
    sampling_mode: Word,
    padding_mode: Word,
    padding_value: Number,
    coordinates_mode: Word,
    align_corners: Number,
) -> Array:
    limits.check_shape([*x.shape[:2], *coordinates.shape[1:3]])
    at, sizes = coordinates.astype(np.float64), np.array([x.shape[3], x.shape[2]])
    if (mode := one_of(coordinates_mode, _COORDINATE_MODES, "coordinates_mode")) != "unnormalized":
        share = (at + 1) / 2 if mode == "normalized_minus_one_to_one" else at
        at = share * (sizes - 1) if align_corners else share * sizes - 0.5
    if one_of(sampling_mode, ("bilinear", "nearest"), "sampling_mode") == "nearest":
        at = at.round()
    cell = _PADDING[one_of(padding_mode, _PADDING, "padding_mode")]
    images = np.arange(len(x))[:, None, None]
    return np.moveaxis(sample(x, images, at[..., 1], at[..., 0], cell, float(padding_value)), -1, 1)


@op("affine", Family(showing("x", "transform_matrix")))
def affine(
    x: Array,
    transform_matrix: Array,
    output_height: Array,
    output_width: Array,
    sampling_mode: Word,
    padding_mode: Word,
    padding_value: Number,
    coordinates_mode: Word,
    align_corners: Number,
) -> Array:
    sizes = whole(output_width), whole(output_height)
    limits.check_shape([*x.shape[:2], *sizes])
    # The result's own cells, from -1 to 1.
    steps = [(2 * np.arange(size) + 1 - size) / (max(size - 1, 1) if align_corners else size) for size in sizes]
    points = np.stack([*np.meshgrid(*steps), np.ones(sizes[::-1])], -1)
    coordinates = points @ transform_matrix.reshape(-1, 1, 2, 3).mT
    return resample(x, coordinates, sampling_mode, padding_mode, padding_value, coordinates_mode, align_corners)


def _corners(boxes: Array, box_coordinate_mode: Word) -> Array:
    """[box, first or last corner, row or column]."""
    mode, pairs = one_of(box_coordinate_mode, _BOX_MODES, "box_coordinate_mode"), boxes.reshape(-1, 2, 2)
    if mode.startswith("CENTER"):
        pairs = pairs[:, :1] + pairs[:, 1:] * np.array([[-0.5], [0.5]])
    return pairs[..., ::-1] if mode.endswith("WIDTH_FIRST") else pairs


def _box_positions(corners: Array, count: int, sampling_mode: Word) -> Array:
    """[box, count]. A box whose corners are swapped is read backwards."""
    first, extent = corners[:, :1], corners[:, 1:] - corners[:, :1]
    return first + np.sign(extent) * positions(abs(extent) + 1, count, sampling_mode).clip(0, abs(extent))


def _crops(x: Array, images: Array, rows: Array, columns: Array, pad_value: float) -> Array:
    """`images` is [box, image of that box], and the result [box, image, channel, row, column]."""
    if (outside := (images < 0) | (images >= len(x))).any():
        box = first_cell(outside)
        raise EvalError(f"{cell_text('boxes', box[:1])} is in image {images[box]}, but x has {len(x)} images.")
    rows, columns = rows[:, None, :, None], columns[:, None, None, :]
    values = sample(x, images[..., None, None], rows, columns, _PADDING["border"], pad_value)
    for at, size in zip((rows, columns), x.shape[2:], strict=True):
        values = np.where(((at < -_EDGE_SLACK) | (at > size - 1 + _EDGE_SLACK))[..., None], pad_value, values)
    return np.moveaxis(values, -1, 2)


@op("crop_resize", Family(showing("x", "roi", "boxes")))
def crop_resize(
    x: Array,
    roi: Array | None = None,
    boxes: Array | None = None,
    box_indices: Array | None = None,
    target_height: Number = 1,
    target_width: Number = 1,
    normalized_coordinates: Number = False,
    spatial_scale: Number = 1.0,
    box_coordinate_mode: Word = "CORNERS_HEIGHT_FIRST",
    sampling_mode: Word = "DEFAULT",
    pad_value: Number = 0.0,
) -> Array:
    """A row of `roi` is a box in every image, or an image's index and a box. From ios17 `boxes` replaces it."""
    if boxes is not None:
        images = (np.arange(len(boxes)) if box_indices is None else box_indices)[:, None]
    elif roi is not None:
        table = roi.reshape(len(roi), roi.shape[2])
        boxes, images = table[:, -4:], table[:, :1] if table.shape[1] == 5 else np.arange(len(x))[None]
    else:
        raise EvalError("crop_resize needs boxes (roi before ios17), which the file does not give.")
    counts = whole(target_height), whole(target_width)
    limits.check_shape([len(boxes), images.shape[1], x.shape[1], *counts])
    corners = _corners(boxes.astype(np.float64), box_coordinate_mode) * spatial_scale
    if normalized_coordinates:
        corners = corners * (np.array(x.shape[2:]) - 1)
    rows, columns = (_box_positions(corners[..., axis], count, sampling_mode) for axis, count in enumerate(counts))
    crops = _crops(x, images.astype(np.intp), rows, columns, float(pad_value))
    return crops[:, 0] if roi is None else crops
