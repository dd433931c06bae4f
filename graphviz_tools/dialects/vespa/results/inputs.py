"""A program's inputs from a query's result, a dict or a table. What they lack is unknown, never 0."""

import contextlib
import difflib
import functools
import os
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ....core.errors import InputError, LoadError, did_you_mean
from ....core.findings import Finding, brief, counted
from ....core.inputs import Inputs
from ....core.program import Program
from ..ops.columns import Column, chosen, column_of, data_of, holds_numbers, shape_of, unknown_in, with_unknown
from ..syntax.features import features_in, parts_of
from ..syntax.scanner import Place
from ..tensors.types import DOUBLE, stored_as
from .facts import RESULT, Result, facts_of
from .hits import Response, json_in, response_in
from .values import read_column, read_entry

_ID_COLUMNS = ("id", "documentid", "doc_id")
_IGNORED = "vespa.summaryFeatures.cached"


def read_inputs(program: Program, given: Any) -> Any:
    """A path that is not JSON is given back, for `tables` to read."""
    data = json_in(given)
    if isinstance(data, str | os.PathLike):
        return data
    if (response := response_in(data)) is not None:
        return _from_response(program, response)
    if hasattr(data, "columns"):
        return _from_table(program, data)
    if data is None or isinstance(data, Mapping):
        return _from_mapping(program, data or {})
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


def _value_named(program: Program, key: object, by_field: bool = True) -> str | None:
    """The input, function or phase that a key means. With `by_field`, `price` may stand for `attribute(price)`."""
    name = _spelling(str(key))
    wrapped = [f"{wrapper}({name})" for wrapper in ("attribute", "query", "constant")] if by_field else []
    for each in (str(key), f"rankingExpression({name})", name, *wrapped):
        if program.knows(each):
            op = program.producers.get(found := program.resolve(each))
            if op is None or op.kind == "function":
                return found
    return None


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
            if name := _value_named(program, key, by_field=False):
                if value is None:
                    nulls[name] = value = np.nan
                entries.setdefault(name, [None] * len(hits))[row] = read_entry(facts, name, value)
    if read_as_nan := [name for name in nulls if name in program.body.params]:
        message = f"Vespa writes null for a number that is not finite. In {brief(read_as_nan)} it is read as NaN."
        findings.append(Finding("assumed", read_as_nan[0], message, "note"))
    findings += _wrong_profile(program, {_spelling(str(key)) for hit in hits for key in hit.features})
    columns = {name: column_of(each, (len(hits),)) for name, each in entries.items()}
    relevance = column_of([read_entry(facts, "relevance#", hit.relevance) for hit in hits], (len(hits),))
    ids = _distinct([hit.id for hit in hits])
    return _assembled(program, columns, findings, ids, "id", Result(relevance, response.total_count))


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
    columns, extra = _columns(program, list(given.items()))
    absent = [name for name in program.inputs if name not in columns]
    for key in extra:
        if not columns or difflib.get_close_matches(key, absent, cutoff=0.85):
            raise InputError(f"There is no input {key!r}.{did_you_mean(key, absent)} {_wants(program)}")
    return _assembled(program, columns, _unused(extra))


def _from_table(program: Program, frame: Any) -> Inputs:
    if not len(frame):
        raise InputError("The table has no rows.")
    named = [(str(key), frame.iloc[:, at]) for at, key in enumerate(frame.columns)]
    columns, extra = _columns(program, named)
    spare = {key: series for key, series in named if key in extra}
    texts = [key for key, series in spare.items() if series.dtype.kind in "OU" and series.map(type).eq(str).all()]
    id_name = next((key for key in spare if key.lower() in _ID_COLUMNS), next(iter(texts), None))
    ids = tuple(frame.index.tolist() if id_name is None else spare.pop(id_name).tolist())
    result = None
    if "relevance" in spare:
        result = Result(read_column(facts_of(program), "relevance#", spare.pop("relevance")), None)
    if not columns and len(program.inputs) == 1 and facts_of(program).types[name := next(iter(program.inputs))]:
        # The columns are the cells of the only input, in order.
        numeric = [spare.pop(key) for key in list(spare) if key not in texts]
        columns = {
            name: read_column(
                facts_of(program), name, np.squeeze(np.array(numeric, float).T, () if len(numeric) != 1 else 1)
            )
        }
    if not columns and program.inputs:
        raise InputError(f"No column of the table ({brief(key for key, _ in named)}) is a feature. {_wants(program)}")
    is_numbered = ids == tuple(range(len(frame)))
    name = id_name or frame.index.name
    return _assembled(program, columns, _unused(list(spare)), None if is_numbered else ids, name, result, len(frame))


def _columns(program: Program, given: Sequence[tuple[Any, Any]]) -> tuple[dict[str, Column], list[str]]:
    """The values that the program reads or computes, and the keys that it has no use for."""
    facts = facts_of(program)
    columns: dict[str, Column] = {}
    extra = []
    for key, value in given:
        if (name := _value_named(program, key)) is None:
            if program.knows(str(key)):
                raise InputError(f"{key} is not an input. To change it, use overrides=.")
            extra += [str(key)] * (_spelling(str(key)) not in (*facts.listed, _IGNORED))
        elif name in columns:
            raise InputError(f"{name} is given twice, the second time as {key!r}.")
        else:
            columns[name] = column = read_column(facts, name, value)
            # A document's field, unlike a feature's value, has yet to be stored in the field's type.
            if (
                parts_of(name)[:2] == ("attribute", [key])
                and facts.fields.get(key) == "float"
                and holds_numbers(column)
            ):
                columns[name] = with_unknown(stored_as("float", data_of(column)), unknown_in(column))
    return columns, extra


def _unused(keys: Sequence[str]) -> list[Finding]:
    message = f"The program has no input for {brief(keys)}, so it is not used."
    return [Finding("ignored", None, message, "note")] if keys else []


def _assembled(
    program: Program,
    columns: Mapping[str, Column],
    findings: list[Finding],
    ids: tuple[Hashable, ...] | None = None,
    id_name: str | None = None,
    result: Result | None = None,
    rows: int | None = None,
) -> Inputs:
    lengths = {shape_of(column)[0]: name for name, column in columns.items() if shape_of(column)}
    if len(lengths) > 1:
        listed = brief(f"{counted(length, 'value')} for {name}" for length, name in lengths.items())
        raise InputError(f"Each feature needs one value, or one for each hit, but there are {listed}.")
    rows = len(ids) if ids else next(iter(lengths), rows)
    if rows == 0:
        raise InputError("There are no hits.")
    nowhere, nothing = np.zeros(rows or (), bool), column_of([None], ())
    defaults, arrays, assumed = facts_of(program).assumed, {}, []
    for name in program.inputs:
        column = columns.get(name, nothing)
        arrays[name] = chosen(nowhere | unknown_in(column), defaults.get(name, nothing), column, nowhere)
        if name in defaults and unknown_in(column).any():
            assumed.append(name)
    findings = [*findings, *(_assumed(program, name) for name in assumed)]
    reported: dict[str, Any] = {name: column for name, column in columns.items() if name not in arrays}
    if result is not None:
        reported[RESULT] = result
    return Inputs(arrays, rows, ids, id_name, findings=tuple(findings), reported=reported)


def _assumed(program: Program, name: str) -> Finding:
    facts = facts_of(program)
    value = (
        f" {float(data_of(facts.assumed[name])):g}" if facts.types[name] == DOUBLE and name not in facts.strings else ""
    )
    message = f"{name} is not given, so its declared default{value} is assumed. The query may have set another."
    return Finding("assumed", name, message, "note")
