"""What a user asked to open, and the text that the debugger shows for it."""

import bisect
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .errors import LoadError
from .limits import limits

_HEAD_BYTES = 2**16
_CODE_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[\w+-]*|(?:```|~~~)[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class Text:
    """A program's text, or the listing that was generated for a binary one."""

    content: str
    name: str = "<text>"
    generated: bool = False
    fences: tuple[int, ...] = ()
    """The offsets at which code fences were blanked."""

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.content))]

    def place(self, offset: int) -> str:
        line = bisect.bisect_right(self.line_starts, offset)
        return f"{self.name}, line {line}, column {offset - self.line_starts[line - 1] + 1}"

    def error(self, offset: int, message: str) -> LoadError:
        return LoadError(f"{self.place(offset)}: {message}")


@dataclass(frozen=True)
class Source:
    """A file or folder, pasted content, or another library's object. Exactly one is set."""

    path: Path | None = None
    content: bytes | None = None
    model: Any = None

    @property
    def name(self) -> str:
        if self.path is not None:
            return self.path.absolute().name
        return "<text>" if self.content is not None else type(self.model).__name__

    @cached_property
    def head(self) -> bytes:
        """The first bytes, enough to tell the format. Empty for a folder or an object."""
        if self.path is not None and self.path.is_file():
            with self.path.open("rb") as file:
                return file.read(_HEAD_BYTES)
        return (self.content or b"")[:_HEAD_BYTES]

    @property
    def is_blank(self) -> bool:
        has_content = self.content is not None or (self.path is not None and not self.path.is_dir())
        return has_content and len(self.head) < _HEAD_BYTES and not self.head.decode("utf-8-sig", "replace").strip()

    def data(self, limit: str = "file_bytes") -> bytes:
        size = len(self.content or b"") if self.path is None else self.path.stat().st_size
        limits.check(limit, size, f"The size of {self.name} in bytes")
        return self.content or b"" if self.path is None else self.path.read_bytes()

    @cached_property
    def text(self) -> Text:
        """The content as text. A code fence around it is blanked, so that lines and columns stay true."""
        content = self.data("text_bytes").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        fences: tuple[int, ...] = ()
        if "```" in content or "~~~" in content:
            fences = tuple(fence.start() for fence in _CODE_FENCE.finditer(content))
            content = _CODE_FENCE.sub(lambda fence: " " * len(fence[0]), content)
        return Text(content.replace("\xa0", " "), self.name, fences=fences)
