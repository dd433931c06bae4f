"""The files around what was opened: schemas, profiles, expressions, models and constants."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from ....core.errors import LoadError
from ....core.source import Source, Text
from ..recognition import SCHEMA_FOLDERS
from ..syntax.literals import read_type
from ..syntax.schemas import Schema, parse_schemas
from ..tensors.types import TensorType

_QUERY_FIELD = re.compile(r"""name=["']ranking\.features\.query\((\w+)\)["']\s+type=["'](tensor[^"']*)""")


def read_json(path: Path) -> Any:
    text = Source(path=path).text
    try:
        return json.loads(text.content)
    except json.JSONDecodeError as error:
        raise text.error(error.pos, f"this is not JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise LoadError(f"{path.name} is nested too deeply, or holds too long a number.") from None


class Application:
    """`folder` holds the schemas. It is None for pasted text, which has no files around it."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.root = folder.parent if folder and folder.name in SCHEMA_FOLDERS else folder
        self.schemas: dict[str, Schema] = {}
        self._parsed: dict[Path, list[Schema]] = {}
        self._paths: dict[Text, Path] = {}

    def text(self, path: Path) -> Text:
        name = path.relative_to(self.root).as_posix() if self.root and path.is_relative_to(self.root) else path.name
        text = Text(Source(path=path).text.content, name)
        self._paths[text] = path
        return text

    def parsed(self, path: Path) -> list[Schema]:
        if path not in self._parsed:
            self._parsed[path] = parse_schemas(self.text(path))
        return self._parsed[path]

    def add(self, schemas: list[Schema]) -> list[Schema]:
        """Make schemas known, each with the profiles that are kept in files of their own."""
        for schema in schemas:
            self.schemas[schema.name] = schema
            own_folder = self.inside(self.folder, schema.name) if schema.name else None
            for path in sorted(own_folder.rglob("*.profile")) if own_folder else ():
                self.add_profiles(schema, path)
        return schemas

    def add_profiles(self, schema: Schema, path: Path) -> None:
        for loose in self.parsed(path):
            schema.fields = loose.fields | schema.fields
            for name, profile in loose.profiles.items():
                if schema.profiles.setdefault(name, profile) is not profile:
                    raise profile.place.error(f"the rank profile {name} is defined twice.")

    def schema(self, name: str) -> Schema | None:
        if name not in self.schemas and (path := self.inside(self.folder, f"{name}.sd")):
            self.add(self.parsed(path))
        return self.schemas.get(name)

    def inside(self, folder: Path | None, name: str) -> Path | None:
        """A path that a file gave, if it exists and does not lead out of the application."""
        if folder is None or self.root is None:
            return None
        try:
            path = folder / name
            return path if path.exists() and path.resolve().is_relative_to(self.root.resolve()) else None
        except (OSError, ValueError):
            return None

    def file(self, name: str, named_in: Text) -> Path | None:
        """A file that `named_in` refers to: beside it, among the schemas, or from the application's root."""
        beside = self._paths.get(named_in)
        found = (self.inside(folder, name) for folder in (beside and beside.parent, self.folder, self.root))
        return next((path for path in found if path and path.is_file()), None)

    def model(self, name: str) -> Path | None:
        """A file in `models/`, by its path or by the name that Vespa derives from that."""
        if self.root is None:
            return None
        if (path := self.inside(self.root / "models", name)) and path.is_file():
            return path
        for path in sorted((self.root / "models").rglob("*")):
            stem = path.relative_to(self.root / "models").with_suffix("").as_posix()
            if name in (stem, re.sub(r"[./]", "_", stem)) and path.is_file():
                return self.inside(self.root, path.relative_to(self.root).as_posix())
        return None

    @cached_property
    def query_types(self) -> dict[str, TensorType]:
        """Older applications declare their query tensors in query profile types."""
        paths = sorted(self.root.glob("search/query-profiles/types/*.xml")) if self.root else []
        return {
            name: read_type(declared.replace("&lt;", "<").replace("&gt;", ">"), path.name)
            for path in paths
            for name, declared in _QUERY_FIELD.findall(Source(path=path).text.content)
        }
