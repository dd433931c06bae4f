"""Opening a program: each dialect is asked in turn whether the source is its own."""

import dataclasses
import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .collector import collector_paused
from .dialect import Dialect
from .errors import LoadError
from .labels import SubScores
from .program import Program
from .source import Source

_dialects: dict[str, Dialect] = {}


def register(dialect: Dialect) -> None:
    _dialects[dialect.name] = dialect


def dialects() -> Mapping[str, Dialect]:
    return _dialects


def dialect_named(name: str) -> Dialect:
    if name.lower() not in dialects():
        raise LoadError(f"There is no dialect {name!r}. Choose from {', '.join(dialects())}.")
    return dialects()[name.lower()]


def load(
    source: str | os.PathLike[str] | Any,
    *,
    function: str | None = None,
    dialect: str | None = None,
    sub_scores: SubScores = None,
    score: str | None = None,
) -> Program:
    """Open a model's file or folder, or a coremltools object. The format is told from the content.

    `function` chooses among a file's functions or rank profiles. `sub_scores` adds sub-scores by name, by glob or as
    {label: name}. `score` is the value that ranks.
    """
    if isinstance(source, Program):
        if function not in (None, source.function):
            source = source.reopen(function)
        program: Program = source
        return program.choose(sub_scores, score)
    if not isinstance(source, str | os.PathLike):
        opened = Source(content=source) if isinstance(source, bytes) else Source(model=source)
    elif os.path.exists(path := Path(source).expanduser()):  # noqa: PTH110 (Path.exists raises on a very long name)
        opened = Source(path=path)
    elif any(mark in str(source) for mark in "\n{("):
        raise LoadError("gt.load takes a path, and this looks like a program's text. Open text with gt.loads.")
    else:
        raise LoadError(f"There is no file or folder {path}. The current folder is {Path.cwd()}.")
    return _read(opened, dialect, function).choose(sub_scores, score)


def loads(
    text: str | bytes,
    *,
    function: str | None = None,
    dialect: str | None = None,
    sub_scores: SubScores = None,
    score: str | None = None,
) -> Program:
    """Open pasted text, or a file's bytes. The options are those of `load`."""
    if not isinstance(text, str | bytes):
        raise LoadError(f"gt.loads takes text, not {type(text).__name__}. Open files and objects with gt.load.")
    content = text.encode(errors="replace") if isinstance(text, str) else text
    return _read(Source(content=content), dialect, function).choose(sub_scores, score)


@collector_paused()
def _read(source: Source, dialect: str | None, function: str | None) -> Program:
    try:
        if source.is_blank:
            raise LoadError(f"{source.name} is empty.")
        chosen = _recognise(source) if dialect is None else dialect_named(dialect)
        program = chosen.read(source, function)
    except OSError as error:
        raise LoadError(f"{error.filename or source.name} cannot be read: {error.strerror or error}.") from error
    except RecursionError:
        raise LoadError(f"{source.name} is nested too deeply to read.") from None
    if len(program.functions) < 2:
        return dataclasses.replace(program, reopen=functools.partial(_no_other, program.name, program.function))
    fresh = Source(source.path and source.path.absolute(), source.content, source.model)
    return dataclasses.replace(program, reopen=functools.partial(_read, fresh, chosen.name))


def _no_other(name: str, only: str, function: str) -> Program:
    raise LoadError(f"{name} has no function {function!r}. Its only one is {only!r}.")


def _recognise(source: Source) -> Dialect:
    for dialect in dialects().values():
        if dialect.recognises(source):
            return dialect
    known = "; ".join(f"{dialect.title} ({dialect.forms})" for dialect in dialects().values())
    if source.head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise LoadError(f"{source.name} is UTF-16 text. Save it as UTF-8.")
    if source.head.startswith(b"version https://git-lfs"):
        raise LoadError(f"{source.name} is a Git LFS pointer, not the model itself. Fetch it with `git lfs pull`.")
    raise LoadError(f"{source.name} is not in a format that can be opened. These can: {known}.")
