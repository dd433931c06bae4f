"""Finds the program in a package, a compiled model's folder, or a zip file of either."""

import itertools
import json
import posixpath
from typing import Any

from ....core.errors import LoadError
from ....core.findings import brief
from ....core.limits import limits
from ....core.source import Source, Text
from ..recognition import MODEL_FILES
from .blobs import Weights
from .compiled import parse_compiled
from .folders import Folder, ZipFolder
from .model import Model, colour_layout, pipeline
from .specification import GET_A_PROGRAM, read_specification

_USUAL_MODEL = "Data/com.apple.CoreML/model.mlmodel"


def read_compiled(text: Text, folder: Folder | None) -> Model:
    with Weights(folder) as weights:
        functions = parse_compiled(text, weights)
    metadata = _json(folder, "metadata.json") if folder else None
    facts = next(iter(_records(metadata)), {})
    images = {
        str(feature.get("name")): colour_layout(str(feature.get("colorspace")))
        for feature in _records(facts.get("inputSchema"))
        if feature.get("type") == "Image"
    }
    for function in functions.values():
        function.images = {name: layout for name, layout in images.items() if name in function.body.params}
    return Model.of(functions, str(facts.get("defaultFunctionName", "")))


def read_folder(folder: Folder) -> Model:
    if folder.size("Manifest.json") is not None:
        return _read_model_file(folder, _root_model(folder))
    for path in (_USUAL_MODEL, "model.mlmodel"):
        if folder.size(path) is not None:
            return _read_model_file(folder, path)
    if model := _read_compiled_folder(folder, 0):
        return model
    if folder.size("coremldata.bin") is not None:
        is_network = any(folder.size(f"{member}model.espresso.net") is not None for member in ("", "model0/"))
        kind = "a compiled NeuralNetwork model" if is_network else "a compiled model of an older kind than ML Program"
        raise LoadError(f"{folder.name} has no model.mil: it is {kind}, which holds no MIL. {GET_A_PROGRAM}")
    raise LoadError(f"{folder.name} has neither a Manifest.json nor a model.mil. Check that it was copied whole.")


def read_zip(archive: ZipFolder) -> Model:
    members = [name for name in archive.members() if "__MACOSX" not in name and archive.contains(name)]
    roots = {posixpath.dirname(name) for name in members if posixpath.basename(name) in MODEL_FILES}
    outermost = sorted(root for root in roots if not any(parent in roots for parent in _parents(root)))
    found = outermost or [name for name in members if name.endswith(".mlmodel")]
    if len(found) != 1:
        holds = f"several models ({brief(found)})" if found else "no Core ML model"
        raise LoadError(f"{archive.name} holds {holds}. Unpack it, and open the model itself.")
    return read_folder(archive.sub(found[0])) if outermost else _read_model_file(archive, found[0])


def _parents(path: str) -> list[str]:
    parts = path.split("/") if path else []
    return ["/".join(parts[:count]) for count in range(len(parts))]


def _read(folder: Folder, path: str, limit: str = "file_bytes") -> bytes:
    if not folder.contains(path):
        raise LoadError(f"{folder.name}: the path {path!r} leads outside the model's folder, so it is not read.")
    if folder.size(path) is None:
        raise LoadError(f"{folder.name} has no {path}. Check that it was copied whole.")
    data = folder.read(path, limit)
    if data.startswith(b"version https://git-lfs"):
        raise LoadError(f"{path} in {folder.name} is only a Git LFS pointer. Fetch it with `git lfs pull`.")
    return data


def _read_model_file(folder: Folder, path: str) -> Model:
    return read_specification(_read(folder, path), folder.name, folder.sub(posixpath.dirname(path)))


def _read_compiled_folder(folder: Folder, depth: int) -> Model | None:
    limits.check("nesting", depth, "The nesting of pipelines")
    if folder.size("model.mil") is not None:
        text = Source(content=_read(folder, "model.mil", "text_bytes")).text
        return read_compiled(Text(text.content, f"{folder.name}/model.mil"), folder)

    def is_member(name: str) -> bool:
        files = ("model.mil", "coremldata.bin")
        return folder.contains(name) and any(folder.size(f"{name}/{file}") is not None for file in files)

    names = itertools.takewhile(is_member, (f"model{index}" for index in itertools.count()))
    return pipeline([_read_compiled_folder(folder.sub(name), depth + 1) for name in names])


def _root_model(folder: Folder) -> str:
    manifest = _json(folder, "Manifest.json")
    try:
        return posixpath.join("Data", manifest["itemInfoEntries"][manifest["rootModelIdentifier"]]["path"])
    except (LookupError, TypeError):
        raise LoadError(f"Manifest.json in {folder.name} is damaged: it names no model. Get a fresh copy.") from None


def _json(folder: Folder, path: str) -> Any:
    """None if the file is missing or is no JSON."""
    try:
        return json.loads(_read(folder, path, "text_bytes"))
    except (LoadError, ValueError):
        return None


def _records(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
