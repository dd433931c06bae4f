"""XGBoost and LightGBM models, read as Vespa's importers read them."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....core.errors import LoadError
from ....core.limits import limits
from ....core.source import Source
from ..ops.trees import Split, Tree
from .application import read_json
from .ubjson import read_ubjson


class Model(NamedTuple):
    trees: list[tuple[Tree, list[str]]]
    """Each with the features that it reads."""
    link: str = ""
    """The function that is applied to their sum."""
    offset: float = 0.0


class _Fork(NamedTuple):
    feature: str
    test: float | tuple[float | str, ...]
    missing_left: bool
    left: Any
    right: Any


def read_model(path: Path, kind: str) -> Model:
    """`kind` is "xgboost" or "lightgbm"."""
    try:
        data = read_ubjson(Source(path=path).data()) if path.suffix == ".ubj" else read_json(path)
        if kind == "lightgbm":
            return _lightgbm(data)
        is_dump = isinstance(data, list) and not any("left_children" in tree for tree in data)
        return Model([_tree(root, _dumped_node) for root in data]) if is_dump else _saved(data, path)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        form = "Booster.dump_model()" if kind == "lightgbm" else "Booster.dump_model(..., dump_format='json')"
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise LoadError(f"{path.name} is not a model for {kind}(...): {cause}. Save one with {form}.") from None


def _tree(root: Any, read_node: Callable[[Any], _Fork | float]) -> tuple[Tree, list[str]]:
    waiting = [root]
    features: dict[str, int] = {}
    nodes: list[Split | float] = []
    for each in waiting:
        limits.check("expanded_ops", len(nodes), "The number of nodes in a tree")
        node = read_node(each)
        if isinstance(node, _Fork):
            place = features.setdefault(node.feature, len(features))
            nodes.append(Split(place, node.test, node.missing_left, len(waiting), len(waiting) + 1))
            waiting += [node.left, node.right]
        else:
            nodes.append(node)
    return Tree(tuple(nodes)), list(features)


def _xgboost_feature(split: object) -> str:
    return f"xgboost_input_{split}" if str(split).isdigit() else str(split)


def _float32(threshold: Any) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(float(threshold)))


def _dumped_node(node: Mapping[str, Any]) -> _Fork | float:
    if "children" not in node:
        return float(node["leaf"])
    first, second = node["children"]
    yes, no = (first, second) if first["nodeid"] == node["yes"] else (second, first)
    missing_left = node.get("missing") == node["yes"]
    return _Fork(_xgboost_feature(node["split"]), _float32(node["split_condition"]), missing_left, yes, no)


def _saved(data: Any, path: Path) -> Model:
    """XGBoost's own format, in which a tree is a set of arrays and the model has a base score."""
    learner: Any = data["learner"] if isinstance(data, Mapping) else {"gradient_booster": {"model": {"trees": data}}}
    names: Sequence[str] = learner.get("feature_names") or ()
    if (listing := path.with_name(f"{path.stem}-features.txt")).is_file():
        lines = map(str.strip, Source(path=listing).text.content.splitlines())
        names = [line for line in lines if line and not line.startswith("#")] or names

    def read_tree(arrays: Mapping[str, Any]) -> tuple[Tree, list[str]]:
        def read_node(at: int) -> _Fork | float:
            if arrays["left_children"][at] == -1:
                return float(arrays["base_weights"][at])
            index = arrays["split_indices"][at]
            feature = str(names[index]) if names else _xgboost_feature(index)
            children = (arrays[side][at] for side in ("left_children", "right_children"))
            return _Fork(feature, _float32(arrays["split_conditions"][at]), bool(arrays["default_left"][at]), *children)

        return _tree(0, read_node)

    base = float(str(learner.get("learner_model_param", {}).get("base_score", 0.5)).strip("[]"))
    if learner.get("objective", {}).get("name", "").endswith(":logistic"):
        base = math.log(base / (1 - base))
    return Model(list(map(read_tree, learner["gradient_booster"]["model"]["trees"])), offset=base)


def _lightgbm(data: Mapping[str, Any]) -> Model:
    names, roots = list(map(str, data["feature_names"])), [each["tree_structure"] for each in data["tree_info"]]
    categories = dict(zip(_categorical(data, roots), data.get("pandas_categorical") or (), strict=False))

    def members(feature: int, codes: list[str]) -> tuple[float | str, ...]:
        """Vespa compares with strings, unless pandas knew the categories as integers."""
        if feature not in categories:
            return tuple(codes)
        are_integers = all(type(each) is int for each in categories[feature])
        found = [categories[feature][int(code)] for code in codes]
        if are_integers:
            return tuple(map(float, found))
        return tuple(each if isinstance(each, str) else json.dumps(each) for each in found)

    def read_node(node: Mapping[str, Any]) -> _Fork | float:
        if "left_child" not in node:
            return float(node["leaf_value"])
        feature, threshold = node["split_feature"], node["threshold"]
        test = members(feature, str(threshold).split("||")) if node["decision_type"] == "==" else float(threshold)
        return _Fork(names[feature], test, bool(node.get("default_left")), node["left_child"], node["right_child"])

    objective = data.get("objective", "regression")
    is_binary = objective.startswith("binary") or objective == "cross_entropy"
    link = "sigmoid" if is_binary else "exp" if objective in ("poisson", "gamma", "tweedie") else ""
    return Model([_tree(root, read_node) for root in roots], link)


def _categorical(data: Mapping[str, Any], roots: list[Any]) -> list[int]:
    """The features that `pandas_categorical` has an entry for, in its order."""
    if isinstance(infos := data.get("feature_infos"), Mapping):
        return [at for at, name in enumerate(data["feature_names"]) if infos.get(name, {}).get("values")]
    nodes = list(roots)
    for node in nodes:
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    return sorted({node["split_feature"] for node in nodes if node.get("decision_type") == "=="})
