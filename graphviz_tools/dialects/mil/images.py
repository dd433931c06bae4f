"""Turns PIL images and image files into the arrays that a model's image inputs take."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.limits import limits
from ...core.program import Program
from ...core.types import Array

_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm", ".avif", ".heic"}


def read_images(program: Program, given: Any) -> Any:
    """`given` with each image in it replaced by its pixels. A list of images is one a candidate."""
    names = [name for name, type_ in program.inputs.items() if type_.kind != "state"]
    if isinstance(given, Mapping):
        found = {key: _pixels(program, key, given[key]) for key in names if key in given and _is_images(given[key])}
        return {**given, **found} if found else given
    if len(names) == 1 and _is_images(given):
        return {names[0]: _pixels(program, names[0], given)}
    if isinstance(given, list | tuple) and len(given) in (len(names), len(program.inputs)):
        pairs = zip(names if len(given) == len(names) else program.inputs, given, strict=True)
        return [_pixels(program, name, value) if _is_images(value) else value for name, value in pairs]
    if _is_images(given):
        raise InputError(f"The program has several inputs. Give them as a dict by name: {', '.join(names)}.")
    return given


def _is_image(value: Any) -> bool:
    if isinstance(value, str | os.PathLike):
        return Path(value).suffix.lower() in _SUFFIXES
    return "PIL.Image" in sys.modules and isinstance(value, sys.modules["PIL.Image"].Image)


def _is_images(value: Any) -> bool:
    return _is_image(value) or (isinstance(value, list | tuple) and bool(value) and all(map(_is_image, value)))


def _pixels(program: Program, name: str, images: Any) -> Any:
    type_ = program.types[name]
    if type_.element == "string":
        return images
    if name not in program.details["images"]:
        raise InputError(
            f"The input {name} is not declared as an image, so its colour layout and scaling are not known. "
            f"Prepare the image as the source model expects it, and give it as an array of {type_}."
        )
    planes = [_planes(program, name, image) for image in (images if isinstance(images, list | tuple) else [images])]
    if len({each.shape for each in planes}) > 1:
        raise InputError(f"The images for the input {name} must all be of one size.")
    has_batch_axis = len(planes) > 1 or type_.shape is None or len(type_.shape) != 3
    return np.stack(planes) if has_batch_axis else planes[0]


def _planes(program: Program, name: str, image: Any) -> Array:
    """[channel, height, width], from 0 to 255, in the model's colour layout."""
    from PIL import Image

    if not isinstance(image, Image.Image):
        try:
            with Image.open(Path(image).expanduser()) as opened:
                return _planes(program, name, opened)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(f"The image {image} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    size = (program.types[name].shape or ())[:-3:-1]
    if len(size) == 2 and None not in size and image.size != size:
        raise InputError(
            f"The input {name} is {program.types[name]}, an image {size[0]} wide and {size[1]} high, but this one is "
            f"{image.width} by {image.height}. Crop it, or scale it with image.resize({size})."
        )
    limits.check_shape((3, *image.size), InputError)
    layout = program.details["images"][name]
    if layout == "grayscale":
        # Core ML takes floats for a GRAYSCALE_FLOAT16 image, and PIL holds those in mode F.
        return np.asarray(image if image.mode == "F" else image.convert("L"), np.float32)[None]
    planes = np.asarray(image.convert("RGB"), np.float32).transpose(2, 0, 1)
    return planes[::-1] if layout == "BGR" else planes
