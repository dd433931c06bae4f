"""The parser of schemas and rank profiles. It keeps what ranking needs, and passes over all other settings."""

import contextlib
import difflib
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ....core.errors import LoadError
from ....core.limits import limits
from ....core.source import Text
from ..names import PHASES
from ..tensors.tensor import Tensor
from ..tensors.types import DOUBLE, TensorType
from .features import features_in
from .literals import NUMBER, WrittenType, constant_tensor, read_literal, tensor_type
from .scanner import NAME, STRING, Place, Scanner, unquoted

FEATURE_LISTS = ("match-features", "summary-features")
_PROFILE_WORDS = (
    "function",
    "macro",
    "inputs",
    "constants",
    "rank-properties",
    "rank-profile",
    *PHASES,
    *FEATURE_LISTS,
)
_SETTING = re.compile(rf"{STRING.pattern}|[^\s{{}},#]++(?:[ \t]*+,[ \t]*+[^\s{{}},#]++)*+")
_WORD = re.compile(r"[A-Za-z_][\w.$-]*+", re.ASCII)
_BRACES = re.compile(rf"{STRING.pattern}|#[^\n]*+|[{{}}\n]")
_NEXT_SETTING = re.compile(
    r"(?<![\w-])(?:(?:function|macro|rank-profile)\s++(?!in\b)[A-Za-z_]|(?:inputs|constants)\s++\{"
    r"|(?:[a-z-]{1,40}-(?:count|limit)|(?:first|second|global)-phase|(?:match|summary|rank)-features|rank-properties)"
    r"\s*+(?:[:{]|inherits\b))"
)
"""What ends an expression or a list of features where the text has lost its line breaks."""
_ANY_SETTING = re.compile(rf"{_NEXT_SETTING.pattern}|\w++-|\w++(?:[ \t]++[\w.]++)?\s*+[:{{]")
_LINE_MARKS = re.compile(f"{_BRACES.pattern}|{_NEXT_SETTING.pattern}")
_PATH = re.compile(rf"{STRING.pattern}|[^\s}}#]++")
_FIELD_TYPE = re.compile(r"[\w.]++(?:\s*+<[^{}\n]*>)?(?:\[\])?")
_PROPERTY = re.compile(rf"""["']?(?:query\(\s*(\w+)\s*\)|\$(\w+))["']?\s*:\s*({STRING.pattern}|[^\s}}#]++)""")
_COUNT = re.compile(r"[0-9]{1,12}\b")
_NOTED_FIELD = re.compile(r"^#[ \t]*+(?=field \w+ type \w)", re.MULTILINE)
_INLINE = re.compile(r"inline\s++(?=\w)")
_INHERITS = re.compile(r"inherits\b")
_FILE = re.compile(r"(?:file|uri)\s*+:")

FieldType = TensorType | str
"""A tensor's type, or the name of another, such as "float"."""


class Body(NamedTuple):
    """An expression's text, or with `is_file` the name of the file that holds it."""

    place: Place
    is_file: bool
    is_wrapped: bool = False
    """It follows a colon, and yet goes on past the end of that line."""


class Function(NamedTuple):
    parameters: tuple[str, ...]
    body: Body
    place: Place


class Declared(NamedTuple):
    """A query input or a constant."""

    type: FieldType | None
    place: Place
    value: Tensor | str | None = None
    file: str = ""


@dataclass(eq=False)
class Profile:
    name: str
    place: Place
    parents: list[Place] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)
    phases: dict[str, Body] = field(default_factory=dict)
    rerank_counts: dict[str, int] = field(default_factory=dict)
    inputs: dict[str, Declared] = field(default_factory=dict)
    properties: dict[str, Declared] = field(default_factory=dict)
    """The defaults that rank-properties gives to query inputs."""
    constants: dict[str, Declared] = field(default_factory=dict)
    feature_lists: dict[str, list[str]] = field(default_factory=dict)
    list_parents: dict[str, list[str]] = field(default_factory=dict)


@dataclass(eq=False)
class Schema:
    """A file of profiles alone is a schema with no name."""

    text: Text
    name: str = ""
    parents: list[Place] = field(default_factory=list)
    """The schemas that it or its document inherits."""
    fields: dict[str, FieldType] = field(default_factory=dict)
    constants: dict[str, Declared] = field(default_factory=dict)
    profiles: dict[str, Profile] = field(default_factory=dict)


def parse_schemas(text: Text) -> list[Schema]:
    """Besides whole files, this reads the inside of a profile, as people paste it, as the profile `default`."""
    scanner = Scanner(Place(text, 0, len(text.content)))
    loose, schemas = Schema(text, fields=_noted_fields(text)), []
    while not scanner.at_end:
        start, word = scanner.position, scanner.sees(_WORD)
        if word in ("schema", "search"):
            scanner.take(_WORD)
            schemas.append(schema := Schema(text, scanner.take(_WORD)))
            schema.parents += _parents(scanner)
            for inner, inner_start in _items(scanner):
                _schema_item(scanner, schema, inner, inner_start)
        elif word in _PROFILE_WORDS and word != "rank-profile":
            scanner.take(_WORD)
            profile = loose.profiles.setdefault("default", Profile("default", scanner.since(start)))
            _profile_item(scanner, loose, profile, word, start)
        elif word in ("rank-profile", "document", "field", "constant", "onnx-model"):
            _schema_item(scanner, loose, scanner.take(_WORD), start)
        else:
            raise scanner.unexpected("'schema' or 'rank-profile'")
    return [*schemas, loose] if loose.profiles or not schemas else schemas


def _noted_fields(text: Text) -> dict[str, FieldType]:
    """A profile without its schema may give the fields that it reads in comments, as exported ones do."""
    fields = {}
    for comment in _NOTED_FIELD.finditer(text.content):
        scanner = Scanner(Place(text, comment.end() + len("field"), len(text.content)))
        name = scanner.take(_WORD)
        scanner.take("type")
        with contextlib.suppress(LoadError):  # It may be prose after all.
            fields[name] = _field_type(scanner)
    return fields


def _items(scanner: Scanner) -> Iterator[tuple[str, int]]:
    """The first word and the start of each item of a block, whose rest the caller reads."""
    opening = scanner.position
    scanner.expect("{")
    while not scanner.take("}"):
        if scanner.at_end:
            raise scanner.text.error(opening, "this '{' is never closed.")
        start = scanner.position
        yield scanner.expect(_WORD, "a setting or '}'"), start


def _rest_of_line(scanner: Scanner, start: int) -> Place:
    """Up to the line's end, an unmatched brace or the next setting. A block that opens on the way is part of it."""
    opened = []
    end = len(scanner.text.content)
    for mark in scanner.search(_LINE_MARKS, start):
        if mark[0] == "{":
            opened.append(mark.start())
        elif mark[0][0] not in "#\"'" and not opened:
            end = mark.start()
            break
        elif mark[0] == "}":
            opened.pop()
        elif mark[0].endswith("{"):
            opened.append(mark.end() - 1)
    if opened:
        raise scanner.text.error(opened[-1], "this '{' is never closed.")
    scanner.move_to(end)
    return Place(scanner.text, start, end)


def _braced(scanner: Scanner) -> Place:
    """The inside of the block that opens here."""
    start, depth = scanner.position, 0
    if not scanner.sees("{"):
        raise scanner.unexpected("':' or '{'")
    for mark in scanner.search(_BRACES, start):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not depth:
            scanner.move_to(mark.end())
            return Place(scanner.text, start + 1, mark.start())
    raise scanner.error("this '{' is never closed.")


def _value(scanner: Scanner) -> Place:
    return _rest_of_line(scanner, scanner.last_end) if scanner.take(":") else _braced(scanner)


def _wrapped_value(scanner: Scanner, until: re.Pattern[str]) -> tuple[Place, bool]:
    """A value with the lines that it was wrapped onto, and whether there are any."""
    has_colon = scanner.sees(":")
    place = first = _value(scanner)
    while has_colon and not (scanner.at_end or scanner.sees("}") or scanner.sees(until)):
        place = place._replace(end=_rest_of_line(scanner, scanner.position).end)
    return place, place != first


def _skip(scanner: Scanner, known: Container[str] = ()) -> None:
    """Pass over a setting: its words, and then a block or a value. Text on one line goes on with a `known` word."""
    while not scanner.on_new_line and scanner.sees(_WORD) not in known and (scanner.take(_WORD) or scanner.take(",")):
        pass
    if scanner.sees("{"):
        _braced(scanner)
    elif scanner.take(":") and not scanner.on_new_line:
        scanner.take(_SETTING)


def _parents(scanner: Scanner) -> list[Place]:
    parents: list[Place] = []
    while scanner.take("," if parents else _INHERITS):
        start = scanner.position
        scanner.expect(_WORD, "the name of what it inherits")
        parents.append(scanner.since(start))
    return parents


def _field_type(scanner: Scanner) -> FieldType:
    if scanner.sees(NAME) == "tensor":
        scanner.take(NAME)
        return tensor_type(scanner).layout
    return scanner.expect(_FIELD_TYPE, "a type")


def _schema_item(scanner: Scanner, schema: Schema, word: str, start: int) -> None:
    if word == "rank-profile":
        _profile(scanner, schema, "")
    elif word == "document":
        if not scanner.sees(_INHERITS):
            scanner.take(_WORD)
        schema.parents += _parents(scanner)
        for inner, _ in _items(scanner):
            if inner == "field":
                _field(scanner, schema)
            else:
                _skip(scanner)
    elif word == "field":
        _field(scanner, schema)
    elif word == "constant":
        name = scanner.expect(NAME, "a constant's name")
        schema.constants[name] = _constant_block(scanner, scanner.since(start))
    else:
        _refuse_misspelt(scanner, word, start, ["rank-profile"])
        _skip(scanner)


def _field(scanner: Scanner, schema: Schema) -> None:
    name = scanner.expect(_WORD, "a field's name")
    scanner.expect("type")
    schema.fields[name] = _field_type(scanner)
    _braced(scanner)


def _profile(scanner: Scanner, schema: Schema, prefix: str) -> None:
    limits.check("nesting", prefix.count("."), "The nesting of rank profiles")
    start = scanner.position
    name = prefix + scanner.expect(_WORD, "a rank profile's name")
    if name in schema.profiles:
        raise scanner.text.error(start, f"the rank profile {name} is defined twice.")
    profile = schema.profiles[name] = Profile(name, scanner.since(start), _parents(scanner))
    for word, item_start in _items(scanner):
        _profile_item(scanner, schema, profile, word, item_start)


def _profile_item(scanner: Scanner, schema: Schema, profile: Profile, word: str, start: int) -> None:
    if word in ("function", "macro"):
        _function(scanner, profile, start)
    elif word in PHASES:
        _phase(scanner, profile, word)
    elif word in FEATURE_LISTS:
        profile.list_parents.setdefault(word, []).extend(parent.content for parent in _parents(scanner))
        profile.feature_lists.setdefault(word, []).extend(features_in(_wrapped_value(scanner, _ANY_SETTING)[0]))
    elif word == "inputs":
        profile.inputs.update(_declaration(scanner, "query", *item) for item in _items(scanner))
    elif word == "constants":
        profile.constants.update(_declaration(scanner, "constant", *item) for item in _items(scanner))
    elif word == "rank-properties":
        _properties(_braced(scanner), profile)
    elif word == "rank-profile":
        _profile(scanner, schema, f"{profile.name}.")
    else:
        _refuse_misspelt(scanner, word, start, _PROFILE_WORDS)
        _skip(scanner, _PROFILE_WORDS)


def _refuse_misspelt(scanner: Scanner, word: str, start: int, known: Sequence[str]) -> None:
    """Passing over such a word would silently give another ranking."""
    if meant := difflib.get_close_matches(word, known, n=1, cutoff=0.85):
        raise scanner.text.error(start, f"there is no setting {word!r}. Did you mean {meant[0]!r}?")


def _body(scanner: Scanner) -> Body:
    place, is_wrapped = _wrapped_value(scanner, _NEXT_SETTING)
    inside = Scanner(place)
    if not inside.take(_FILE):
        return Body(place, False, is_wrapped)
    start = inside.position
    inside.expect(_PATH, "a file's name")
    inside.expect_end("'}'")
    return Body(inside.since(start), True)


def _function(scanner: Scanner, profile: Profile, start: int) -> None:
    scanner.take(_INLINE)
    name = scanner.expect(NAME, "a function's name")
    scanner.expect("(")
    parameters = tuple(scanner.expect(NAME, "a parameter's name") for _ in scanner.items(")"))
    heading = scanner.since(start)
    if name in profile.functions:
        raise heading.error(f"the function {name} is defined twice in {profile.name}.")
    scanner.expect("{")
    scanner.expect("expression")
    profile.functions[name] = Function(parameters, _body(scanner), heading)
    scanner.expect("}", f"'}}' to end the function {name}")


def _phase(scanner: Scanner, profile: Profile, phase: str) -> None:
    for word, start in _items(scanner):
        if word == "expression":
            profile.phases[phase] = _body(scanner)
        elif not word.endswith(("-count", "-limit")):
            raise scanner.text.error(start, f"{phase} has no setting {word!r}.")
        elif scanner.expect(":") and word.endswith("rerank-count"):
            profile.rerank_counts[phase] = int(scanner.expect(_COUNT, "a number of hits"))
        else:
            scanner.expect(NUMBER, "a number")


def _declaration(scanner: Scanner, wrapper: str, name: str, start: int) -> tuple[str, Declared]:
    """`name [type] [: value]`, where the name may stand in `wrapper(...)`."""
    if name == wrapper and scanner.take("("):
        name = scanner.expect(NAME, "a name")
        scanner.expect(")")
    place = scanner.since(start)
    if scanner.sees("{"):
        return name, _constant_block(scanner, place)
    written = WrittenType(DOUBLE, ())
    type_: FieldType | None = None
    if (word := scanner.sees(NAME)) == "tensor":
        scanner.take(NAME)
        written = tensor_type(scanner)
        type_ = written.layout
    elif word in ("double", "float", "long", "int", "string"):
        type_ = scanner.take(NAME)
    if not scanner.take(":"):
        return name, Declared(type_ or DOUBLE, place)
    if scanner.take(_FILE):
        return name, Declared(type_, place, file=unquoted(scanner.expect(_PATH, "a file's path")))
    if string := scanner.take(STRING):
        return name, Declared("string", place, unquoted(string))
    if scanner.take("tensor"):
        written = tensor_type(scanner)
        scanner.expect(":")
    return name, Declared(written.layout, place, constant_tensor(scanner, written))


def _constant_block(scanner: Scanner, place: Place) -> Declared:
    """The form `{ type: ... }` with a `file` or a `value`."""
    layout, file, value = None, "", None
    for word, _ in _items(scanner):
        if word == "value":
            value = _value(scanner)
        elif scanner.expect(":") and word == "type":
            scanner.expect("tensor")
            layout = tensor_type(scanner).layout
        else:
            file = unquoted(scanner.expect(_PATH, "a file's path"))
    if value is not None:
        tensor = read_literal(value, layout)
        return Declared(tensor.layout, place, tensor)
    if layout is None or not file:
        raise place.error("a constant needs a type and a file.")
    return Declared(layout, place, file=file)


def _properties(place: Place, profile: Profile) -> None:
    """`query(w): 5.5` is the older way to give an input its default."""
    for found in _PROPERTY.finditer(re.sub(r"(?m)^[ \t]*+#.*", "", place.content)):
        name, text = found[1] or found[2], unquoted(found[3])
        if NUMBER.fullmatch(text):
            profile.properties[name] = Declared(DOUBLE, place, Tensor.number(float(text)))
        elif not text.startswith(("tensor", "{", "[")):
            profile.properties[name] = Declared("string", place, text)
