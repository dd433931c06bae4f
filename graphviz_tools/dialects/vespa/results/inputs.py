"""A program's inputs from a query's result, a dict or a table. What they lack is unknown, never 0."""

import contextlib
import dataclasses
import difflib
import functools
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....core.errors import InputError, LoadError, did_you_mean
from ....core.findings import Finding, brief, counted
from ....core.inputs import Inputs
from ....core.numbers import number_text
from ....core.program import Program
from ..ops.columns import UNKNOWN, Column, column_of, data_of, filled, shape_of, unknown_in, with_unknown
from ..syntax.features import features_in
from ..syntax.scanner import Place
from ..tensors.types import DOUBLE, stored_as
from .facts import RESULT, Result, facts_of
from .hits import Response, json_in, response_in
from .values import read_column, read_entry

_ID_COLUMNS = ("id", "documentid", "doc_id")
_RELEVANCE = "the relevance"
_IGNORED = "vespa.summaryFeatures.cached"


def read_inputs(program: Program, given: Any) -> Any:
    """None, and a path that is not JSON, are given back for `tables` to deal with."""
    data = json_in(given)
    if isinstance(data, str | os.PathLike | None):
        return data
    if (response := response_in(data)) is not None:
        return _from_response(program, response)
    if hasattr(data, "columns"):
        return _from_table(program, data)
    if isinstance(data, Mapping):
        return _from_mapping(program, data)
    names = list(program.inputs)
    if isinstance(data, list | tuple) and data and all(isinstance(each, Mapping) for each in data):
        keys = dict.fromkeys(key for each in data for key in each)
        return _from_mapping(program, {key: [each.get(key) for each in data] for key in keys})
    if isinstance(data, list | tuple) and len(data) == len(names):
        return _from_mapping(program, dict(zip(names, data, strict=True)))
    if isinstance(data, list | tuple) and not data:
        raise InputError("The result has no hits.")
    if len(names) == 1:
        return _from_mapping(program, {names[0]: data})
    raise InputError(f"Give a query's result, a table, or a dict by feature name. {_wants(program)}")


def _wants(program: Program) -> str:
    return f"The program reads {brief(program.inputs, 12) or 'no features'}."


@functools.lru_cache(4096)
def _spelling(key: str) -> str:
    with contextlib.suppress(LoadError):
        if len(found := features_in(Place.whole(key, "a feature"))) == 1:
            return found[0]
    return key


def _value_named(program: Program, key: str) -> str | None:
    """The input, function or phase that a key spells."""
    for each in (key, f"rankingExpression({_spelling(key)})", _spelling(key)):
        if program.knows(each):
            op = program.producers.get(name := program.resolve(each))
            if op is None or op.kind == "function":
                return name
    return None


def _field_named(program: Program, key: str) -> str | None:
    """The input that a bare name stands for, as `price` does for `attribute(price)`."""
    wrapped = (f"{wrapper}({key})" for wrapper in ("attribute", "query", "constant"))
    return next((name for name in wrapped if name in program.body.params), None)


def _from_response(program: Program, response: Response) -> Inputs:
    facts, hits = facts_of(program), response.hits
    if not hits:
        raise InputError(
            " ".join(["The result has no hits.", *(f"Vespa says: {each}" for each in response.errors[:3])])
        )
    findings = [Finding("reported", None, f"The result holds an error: {each}", "note") for each in response.errors]
    entries: dict[str, list[Any]] = {}
    nulls = {}
    for row, hit in enumerate(hits):
        for key, value in hit.features.items():
            if name := _value_named(program, str(key)):
                if value is None:
                    nulls[name] = value = np.nan
                entries.setdefault(name, [None] * len(hits))[row] = read_entry(facts, name, value)
    if read_as_nan := [name for name in nulls if name in program.body.params]:
        message = f"Vespa writes null for a number that is not finite. In {brief(read_as_nan)} it is read as NaN."
        findings.append(Finding("assumed", read_as_nan[0], message, "note"))
    findings += _wrong_profile(program, {_spelling(str(key)) for hit in hits for key in hit.features})
    columns = {name: column_of(each, (len(hits),)) for name, each in entries.items()}
    relevance = column_of([read_entry(facts, _RELEVANCE, hit.relevance) for hit in hits], (len(hits),))
    inputs = _assembled(program, columns, findings, len(hits), Result(relevance, response.total_count))
    return dataclasses.replace(inputs, ids=_distinct([hit.id for hit in hits]), id_name="id")


def _wrong_profile(program: Program, reported: set[str]) -> list[Finding]:
    """A result does not name its profile, but what it reports gives a wrong choice away."""
    listed = facts_of(program).listed
    strangers = [name for name in sorted(reported - listed - {_IGNORED}) if name.isidentifier() and "_" in name]
    strangers = [name for name in strangers if not program.knows(name)]
    if len(program.functions) < 2 or not (strangers or (reported and listed and reported.isdisjoint(listed))):
        return []
    message = (
        f"The result reports {brief(strangers or sorted(reported))}, which the rank profile {program.function} does "
        f"not list. If another profile made it, choose that with function=: {brief(program.functions, 8)}."
    )
    return [Finding("mismatch", None, message, "warning")]


def _distinct(ids: Sequence[str]) -> tuple[str, ...]:
    """A hit may appear in several groups."""
    seen: Counter[str] = Counter()
    distinct = []
    for each in ids:
        seen[each] += 1
        distinct.append(each if seen[each] == 1 else f"{each} ({seen[each]})")
    return tuple(distinct)


def _from_mapping(program: Program, given: Mapping[Any, Any]) -> Inputs:
    columns, extra = _columns(program, [(str(key), value) for key, value in given.items()])
    absent = [name for name in program.inputs if name not in columns]
    for key in extra:
        if not columns or difflib.get_close_matches(key, absent, cutoff=0.85):
            raise InputError(f"There is no input {key!r}.{did_you_mean(key, absent)} {_wants(program)}")
    return _assembled(program, columns, _unused(extra))


def _from_table(program: Program, frame: Any) -> Inputs:
    if not len(frame):
        raise InputError("The table has no rows.")
    facts = facts_of(program)
    named = [(str(key), frame.iloc[:, at]) for at, key in enumerate(frame.columns)]
    columns, extra = _columns(program, named)
    spare = {key: series for key, series in named if key in extra}
    texts = [key for key, series in spare.items() if all(isinstance(cell, str) for cell in series)]
    id_name = next((key for key in spare if key.lower() in _ID_COLUMNS), next(iter(texts), None))
    ids = tuple(frame.index.tolist() if id_name is None else spare.pop(id_name).tolist())
    if not columns and len(program.inputs) == 1:
        columns = _cells_in_order(program, [spare.pop(key) for key in list(spare) if key not in texts])
    if not columns and program.inputs:
        raise InputError(f"No column of the table ({brief(key for key, _ in named)}) is a feature. {_wants(program)}")
    result = Result(read_column(facts, _RELEVANCE, spare.pop("relevance")), None) if "relevance" in spare else None
    inputs = _assembled(program, columns, _unused(list(spare)), len(frame), result)
    is_numbered = ids == tuple(range(len(frame)))
    return inputs if is_numbered else dataclasses.replace(inputs, ids=ids, id_name=id_name or frame.index.name)


def _cells_in_order(program: Program, series: Sequence[Any]) -> dict[str, Column]:
    """A program's only input, from as many columns as it has cells."""
    facts, (name,) = facts_of(program), program.inputs
    layout = facts.types[name]
    if layout is None or len(layout.indexed) != 1 or layout.mapped or layout.block_cells != len(series):
        return {}
    return {name: read_column(facts, name, list(zip(*series, strict=True)))}


def _columns(program: Program, given: Sequence[tuple[str, Any]]) -> tuple[dict[str, Column], list[str]]:
    """The values that the program reads or computes, and the keys that it has no use for."""
    facts = facts_of(program)
    meanings = [(_value_named(program, key), _field_named(program, key)) for key, _ in given]
    # A function may have the name of a field. The key means the field, unless the others look like Vespa's report.
    is_report = any(value and not field for value, field in meanings) or any(key == "relevance" for key, _ in given)
    lists_fields = not is_report or any(field and not value for value, field in meanings)
    columns: dict[str, Column] = {}
    extra = []
    for (key, cells), (value, field) in zip(given, meanings, strict=True):
        if (name := field if field and lists_fields else value) is None:
            if program.knows(key):
                raise InputError(f"{key} is not an input. To change it, use overrides=.")
            if _spelling(key) not in (*facts.listed, _IGNORED):
                extra.append(key)
            continue
        if name in columns:
            raise InputError(f"{name} is given twice, the second time as {key!r}.")
        columns[name] = column = read_column(facts, name, cells)
        if name == f"attribute({key})" and facts.fields.get(key) == "float":
            # A document's field, unlike a feature's value, has yet to be stored in the field's type.
            columns[name] = with_unknown(stored_as("float", data_of(column)), unknown_in(column))
    return columns, extra


def _unused(keys: Sequence[str]) -> list[Finding]:
    message = f"The program has no input for {brief(keys)}, so it is not used."
    return [Finding("ignored", None, message, "note")] if keys else []


def _assembled(
    program: Program,
    columns: Mapping[str, Column],
    findings: Sequence[Finding],
    rows: int | None = None,
    result: Result | None = None,
) -> Inputs:
    lengths = {shape_of(column)[0]: name for name, column in columns.items() if shape_of(column)}
    if len(lengths) > 1:
        listed = brief(f"{counted(length, 'value')} for {name}" for length, name in lengths.items())
        raise InputError(f"Each feature needs one value, or one for each hit, but there are {listed}.")
    if (rows := next(iter(lengths), rows)) == 0:
        raise InputError("There are no hits.")
    defaults = facts_of(program).assumed
    given = {name: columns.get(name, UNKNOWN) for name in program.inputs}
    arrays = {name: filled(column, defaults.get(name, UNKNOWN), rows) for name, column in given.items()}
    assumed = [_assumed(program, name) for name in defaults if unknown_in(given[name]).any()]
    reported: dict[str, Any] = {name: column for name, column in columns.items() if name not in arrays}
    if result is not None:
        reported[RESULT] = result
    return Inputs(arrays, rows, findings=(*findings, *assumed), reported=reported)


def _assumed(program: Program, name: str) -> Finding:
    facts = facts_of(program)
    is_number = facts.types[name] == DOUBLE and name not in facts.strings
    default = f"default {number_text(facts.assumed[name])}" if is_number else "default"
    message = f"{name} is not given, so its declared {default} is assumed. The query may have set another."
    return Finding("assumed", name, message, "note")
