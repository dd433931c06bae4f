"""Opens an expression, a profile, a schema or an application, and chooses the rank profile."""

import dataclasses
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ....core.dialect import Dialect
from ....core.errors import LoadError, did_you_mean
from ....core.findings import brief
from ....core.program import Program
from ....core.source import Source, Text
from ..recognition import SCHEMA_FOLDERS, is_structured, schema_folder
from ..syntax.schemas import Profile, Schema, parse_schemas
from .application import Application
from .assembling import expression_program, profile_program
from .inheritance import ranking_of


class _Choice(NamedTuple):
    schema: Schema
    profile: Profile | None


def read(dialect: Dialect, source: Source, function: str | None) -> Program:
    if source.model is not None:
        raise LoadError(f"A {source.name} cannot be opened as Vespa. Give a file, a folder or text.")
    path = source.path and source.path.absolute()
    if path and path.is_dir():
        application, choices = _application(path)
    elif is_structured(source):
        application, choices = _file(path, source.text)
    else:
        if function not in (None, "main"):
            raise LoadError(f"{source.name} is a lone expression, so it has no rank profile {function!r}.")
        return expression_program(dialect, Application(path and _folder_around(path)), source.text)
    named = _by_name(choices)
    name = _chosen(named, function, source.name)
    schema, profile = named.get(name) or _Choice(choices[0].schema, None)
    ranking = ranking_of(application, schema, profile)
    text = profile.place.text if profile else schema.text
    program = profile_program(dialect, application, ranking, text, source.name)
    return dataclasses.replace(program, function=name, functions=tuple(dict.fromkeys([*named, name])))


def _choices(schemas: list[Schema]) -> list[_Choice]:
    declared = [_Choice(schema, profile) for schema in schemas for profile in schema.profiles.values()]
    return declared or [_Choice(schema, None) for schema in schemas[:1]]


def _application(path: Path) -> tuple[Application, list[_Choice]]:
    if (folder := schema_folder(path)) is None:
        raise LoadError(f"{path.name} holds no schemas. An application keeps its .sd files in a folder named schemas.")
    application = Application(folder)
    files = sorted(file for file in folder.glob("*.sd") if file.is_file())
    return application, _choices([schema for file in files for schema in application.add(application.parsed(file))])


def _folder_around(path: Path) -> Path:
    """The folder of schemas that a file belongs to."""
    folders = (each.parent for each in path.parents if (each.parent / f"{each.name}.sd").is_file())
    return next(folders, None) or next((each for each in path.parents[:3] if each.name in SCHEMA_FOLDERS), path.parent)


def _file(path: Path | None, text: Text) -> tuple[Application, list[_Choice]]:
    application = Application(path and _folder_around(path))
    schemas = application.parsed(path) if path else parse_schemas(text)
    if path is None or application.folder is None or any(schema.name for schema in schemas):
        *named, last = application.add(schemas)
        if named and not last.name:
            # Profiles that were pasted below their schema belong to it.
            named[-1].profiles |= last.profiles
            schemas = named
        return application, _choices(schemas)
    owner = application.schema(path.relative_to(application.folder).parts[0])
    if owner is None:
        owner = _with_siblings(application, schemas[0], path)
    return application, [_Choice(owner, profile) for profile in schemas[0].profiles.values()] or _choices([owner])


def _with_siblings(application: Application, loose: Schema, path: Path) -> Schema:
    """Without a schema, a parent is looked for in the file of its name beside the profile."""
    schema = dataclasses.replace(loose, profiles=dict(loose.profiles))
    wanted = [parent.content for profile in loose.profiles.values() for parent in profile.parents]
    for name in wanted:
        if name not in schema.profiles and (file := application.inside(path.parent, f"{name}.profile")):
            application.add_profiles(schema, file)
            parents = schema.profiles[name].parents if name in schema.profiles else []
            wanted += [parent.content for parent in parents]
    return schema


def _by_name(choices: list[_Choice]) -> dict[str, _Choice]:
    """A name that several schemas use gets its schema's in front."""
    names = [profile.name if profile else "default" for _, profile in choices]
    uses = Counter(names)
    return {
        name if uses[name] == 1 else f"{choice.schema.name}/{name}": choice
        for name, choice in zip(names, choices, strict=True)
    }


def _chosen(named: dict[str, _Choice], function: str | None, source: str) -> str:
    if function is None:
        return next((name for name in named if name.rpartition("/")[2] == "default"), next(iter(named)))
    spellings = {f"{choice.schema.name}/{name}": name for name, choice in named.items()} | {
        name: name for name in named
    }
    if function in spellings:
        return spellings[function]
    if alike := [name for name in named if name.endswith(f"/{function}")]:
        raise LoadError(
            f"Several schemas of {source} have a rank profile {function!r}. Choose from {brief(alike, 12)}."
        )
    if function == "default":
        return function
    hint = did_you_mean(function, named)
    raise LoadError(f"{source} has no rank profile {function!r}.{hint} It has {brief(named, 12)}.")
