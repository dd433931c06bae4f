"""A cursor over a program's text, for the dialects' parsers."""

import re
from collections.abc import Callable
from typing import TypeVar

from .errors import LoadError
from .findings import Finding, repaired
from .limits import limits
from .source import Text
from .types import Type

Item = TypeVar("Item")
STRING = r'"(?:[^"\\]++|\\.)*+"'
_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"\w{1,30}|\S")


class UnexpectedTextError(LoadError):
    """The text does not go on as its grammar asks. Near the end, that means it was cut off."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


class Scanner:
    """The cursor never rests on white space, so every pattern takes the space that follows it."""

    def __init__(self, text: Text, start: int) -> None:
        self.text, self.content = text, text.content
        self.at = self.start = start
        self.depth = 0

    def move(self, offset: int) -> None:
        space = _SPACE.match(self.content, offset)
        self.at = space.end() if space else offset

    def sees(self, mark: str) -> bool:
        return self.content.startswith(mark, self.at)

    def take(self, mark: str) -> bool:
        if not self.content.startswith(mark, self.at):
            return False
        self.move(self.at + len(mark))
        return True

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise self.unexpected(repr(mark))

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.content, self.at):
            self.at = found.end()
        return found

    def need(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if not (found := pattern.match(self.content, self.at)):
            raise self.unexpected(what)
        self.at = found.end()
        return found

    def items(self, item: Callable[[], Item], closer: str) -> list[Item]:
        """Items with commas between them, and the mark that closes their list."""
        found: list[Item] = []
        while not self.take(closer):
            if found and not self.take(","):
                raise self.unexpected(f"',' or {closer!r}")
            found.append(item())
        return found

    def parameters(self, declaration: Callable[[], tuple[str, Type]]) -> dict[str, Type]:
        """A function's or a block's inputs, and the bracket that closes them."""
        start = self.at
        declared = self.items(declaration, ")")
        if len(params := dict(declared)) < len(declared):
            raise self.text.error(start, "two inputs have the same name.")
        return params

    def skipped_before(self) -> list[Finding]:
        return [repaired("The text before the program is left out.")] if self.content[: self.at].strip() else []

    def skipped_after(self) -> list[Finding]:
        is_left = self.content[self.at :].strip()
        return [repaired(f"The text after the program ({self.text.place(self.at)}) is left out.")] if is_left else []

    def _end(self) -> int:
        """Where the program must stop: at the code fence that closes it, else with the text."""
        fence = next((offset for offset in self.text.fences if offset > self.start), None)
        return len(self.content[:fence].rstrip())

    def is_cut(self, error: UnexpectedTextError, statement_end: re.Pattern[str]) -> bool:
        """Whether no statement ends after the error, so that the text stops early rather than goes wrong."""
        return not statement_end.search(self.content, error.offset, self._end())

    def end_place(self) -> str:
        return self.text.place(self._end())

    def nested(self, part: Callable[[], Item]) -> Item:
        self.depth += 1
        if self.depth > limits.nesting:
            limits.check("nesting", self.depth, f"{self.text.place(self.at)}: the nesting")
        try:
            return part()
        finally:
            self.depth -= 1

    def unexpected(self, what: str) -> UnexpectedTextError:
        word = _WORD.match(self.content, self.at)
        found = f"found {word[0]!r}" if word else "the text ends"
        return UnexpectedTextError(f"{self.text.place(self.at)}: expected {what}, but {found}.", self.at)
