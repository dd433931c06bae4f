"""The terms that read nothing else: rank features, query inputs and constants."""

import functools
from pathlib import Path

import numpy as np

from ....core.errors import EvalError, LoadError
from ....core.findings import Finding
from ..ops.columns import Column, as_column
from ..syntax.features import parts_of
from ..syntax.scanner import Place
from ..tensors.forms import from_json
from ..tensors.tensor import Tensor
from ..tensors.types import DOUBLE, TensorType
from .application import Application, read_json
from .features import feature_type, type_of_field
from .inheritance import Ranking
from .terms import Term


class Leaves:
    def __init__(self, application: Application, ranking: Ranking) -> None:
        self._application, self._ranking = application, ranking
        self._terms: dict[str, Term] = {}
        self.findings: list[Finding] = []

    def feature(self, name: str, place: Place) -> Term:
        name = f"constant({name})" if name in self._ranking.constants else name
        if name not in self._terms:
            self._terms[name] = self._leaf(name, place)
        return self._terms[name]

    def stand_in(self, name: str, place: Place, cause: str, type_: TensorType | None = None) -> Term:
        """An input in place of what cannot be read."""
        if name not in self._terms:
            self._terms[name] = Term("input", place, type=type_, name=name)
            message = f"{cause}, so {name} is an input, which the results may supply."
            self.findings.append(Finding("missing", name, message, "warning"))
        return self._terms[name]

    def _leaf(self, name: str, place: Place) -> Term:
        ranking = self._ranking
        match parts_of(name):
            case "constant", [key], "" if key in ranking.constants:
                return self._constant(name, key)
            case "query", [key], "" if key in ranking.inputs:
                type_ = type_of_field(ranking.inputs[key].type)
            case "query", [key], "":
                type_ = self._application.query_types.get(key)
            case _:
                type_ = feature_type(name, ranking.fields)
        return Term("input", place, type=type_, name=name)

    def _constant(self, name: str, key: str) -> Term:
        declared = self._ranking.constants[key]
        type_ = type_of_field(declared.type) or DOUBLE
        if isinstance(declared.value, str):
            return Term("string", declared.place, options={"value": declared.value}, type=DOUBLE)
        if isinstance(declared.value, Tensor):
            read = functools.partial(as_column, declared.value)
        elif (path := self._application.file(declared.file, declared.place.text)) and path.suffix == ".json":
            read = functools.partial(_read_constant, path.absolute(), type_)
        else:
            cause = f"{declared.file} is not plain JSON" if path else f"The file {declared.file} was not found"
            return self.stand_in(name, declared.place, cause if declared.file else f"{key} has no value", type_)
        return Term("constant", declared.place, options={"read": read}, type=type_, name=name)


def _read_constant(path: Path, layout: TensorType) -> Column:
    try:
        data = read_json(path)
        return np.asarray(data, np.float64) if isinstance(data, int | float) else as_column(from_json(data, layout, ""))
    except (EvalError, LoadError, OSError) as error:
        raise EvalError(f"The constant in {path.name} cannot be read. {error}") from None
