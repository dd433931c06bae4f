"""A cursor over part of a text, with the small pieces that all of Vespa's languages share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ....core.errors import EvalError, LoadError
from ....core.source import Text

STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
NAME = re.compile(r"[A-Za-z_@][\w@$]*+", re.ASCII)
_SPACE = re.compile(r"(?:\s++|#[^\n]*+)*+")
_LABEL = re.compile(r"[\w@$.-]++")
_NEXT = re.compile(r"[\w.-]{1,30}|.", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "f": "\f"}


class Place(NamedTuple):
    """A stretch of one file's text."""

    text: Text
    start: int
    end: int

    @classmethod
    def whole(cls, content: str, name: str) -> "Place":
        return cls(Text(content, name), 0, len(content))

    @property
    def content(self) -> str:
        return self.text.content[self.start : self.end]

    def error(self, message: str) -> LoadError:
        return self.text.error(self.start, message)


class Scanner:
    """Always stands at the start of a token, past spaces and comments."""

    def __init__(self, place: Place) -> None:
        self.text, self._content, self._end = place.text, place.text.content, place.end
        self.position = self.last_end = place.start
        self.move_to(place.start)

    @property
    def at_end(self) -> bool:
        return self.position >= self._end

    @property
    def on_new_line(self) -> bool:
        return "\n" in self._content[self.last_end : self.position]

    def move_to(self, position: int) -> None:
        space = _SPACE.match(self._content, position, self._end)
        self.last_end, self.position = position, space.end() if space else position

    def since(self, start: int) -> Place:
        return Place(self.text, start, self.last_end)

    def sees(self, wanted: str | re.Pattern[str]) -> str:
        """The text that is next, if it is `wanted`; else empty."""
        if isinstance(wanted, str):
            return wanted if self._content.startswith(wanted, self.position, self._end) else ""
        found = wanted.match(self._content, self.position, self._end)
        return found[0] if found else ""

    def take(self, wanted: str | re.Pattern[str]) -> str:
        if found := self.sees(wanted):
            self.move_to(self.position + len(found))
        return found

    def expect(self, wanted: str | re.Pattern[str], what: str = "") -> str:
        if found := self.take(wanted):
            return found
        raise self.unexpected(what or repr(wanted))

    def expect_end(self, what: str) -> None:
        if not self.at_end:
            raise self.unexpected(what)

    def items(self, closing: str) -> Iterator[None]:
        """Stops before each item of a list with commas, and then passes its closing bracket."""
        is_first = True
        while not self.take(closing):
            if not is_first:
                self.expect(",", f"',' or {closing!r}")
            is_first = False
            yield

    def search(self, pattern: re.Pattern[str], start: int) -> Iterator[re.Match[str]]:
        return pattern.finditer(self._content, start, self._end)

    def label(self) -> str:
        return unquoted(self.take(STRING) or self.expect(_LABEL, "a label"))

    def unexpected(self, what: str) -> LoadError:
        if self.at_end:
            return self.text.error(self.last_end, f"expected {what}, but the text ends here.")
        return self.error(f"expected {what}, not {self.sees(_NEXT)!r}.")

    def error(self, message: str) -> LoadError:
        return self.text.error(self.position, message)

    @contextmanager
    def blaming(self, start: int) -> Iterator[None]:
        """Give a place to what the tensor functions find wrong with a piece of the text."""
        try:
            yield
        except EvalError as error:
            raise self.text.error(start, str(error)) from None


def unquoted(word: str) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)

    return _ESCAPE.sub(unescaped, word[1:-1]) if STRING.fullmatch(word) else word
