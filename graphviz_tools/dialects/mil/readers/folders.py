"""A model's folder, on disk or inside a zip file."""

import io
import mmap
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from ....core.errors import LoadError
from ....core.limits import limits
from ....core.source import Source

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)


def _leaves(relative: str) -> bool:
    path = PureWindowsPath(relative)
    return bool(path.anchor) or ".." in path.parts or "\0" in relative


@dataclass(frozen=True)
class DiskFolder:
    path: Path
    is_temporary: bool = False
    """It may go when the object that it belongs to does, so a pickle must carry its weights."""

    @property
    def name(self) -> str:
        return self.path.name

    def contains(self, relative: str) -> bool:
        """Whether a path from a model's file stays inside this folder, through any links."""
        if _leaves(relative):
            return False
        try:
            target = (self.path / relative).resolve()
        except (OSError, RuntimeError, ValueError):  # Such as a loop of links.
            return False
        # Hugging Face's cache keeps a snapshot's files as links into the `blobs` folder of the same repository.
        stores = [parent.parent / "blobs" for parent in self.path.resolve().parents if parent.name == "snapshots"]
        return target.is_relative_to(self.path.resolve()) or target.parent in stores

    def sub(self, relative: str) -> "DiskFolder":
        return DiskFolder(self.path / relative)

    def size(self, relative: str) -> int | None:
        """None if there is no such file."""
        try:
            file = self.path / relative
            return file.stat().st_size if file.is_file() else None
        except OSError:
            return None

    def read(self, relative: str, limit: str = "file_bytes") -> bytes:
        return Source(self.path / relative).data(limit)

    def head(self, relative: str, count: int) -> bytes:
        with (self.path / relative).open("rb") as file:
            return file.read(count)

    def map(self, relative: str) -> mmap.mmap:
        with (self.path / relative).open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


@dataclass(frozen=True)
class ZipFolder:
    """Members are read into memory when first needed, and nothing is unpacked to disk."""

    archive: Path | bytes
    name: str
    prefix: str = ""

    @contextmanager
    def _open(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(
                self.archive if isinstance(self.archive, Path) else io.BytesIO(self.archive)
            ) as opened:
                yield opened
        except _ZIP_FAULTS as error:
            raise LoadError(f"{self.name} is a damaged or locked zip file ({error}). Get a fresh copy.") from error

    def _member(self, relative: str) -> str:
        return posixpath.normpath(posixpath.join(self.prefix, relative))

    def members(self) -> list[str]:
        with self._open() as archive:
            return archive.namelist()

    def contains(self, relative: str) -> bool:
        return not _leaves(relative)

    def sub(self, relative: str) -> "ZipFolder":
        return ZipFolder(self.archive, self.name, self._member(relative))

    def size(self, relative: str) -> int | None:
        with self._open() as archive:
            member = self._member(relative)
            return archive.getinfo(member).file_size if member in archive.namelist() else None

    def read(self, relative: str, limit: str = "file_bytes") -> bytes:
        size = self.size(relative) or 0
        limits.check(limit, size, f"The unpacked size of {relative} in bytes")
        return self.head(relative, size)

    def head(self, relative: str, count: int) -> bytes:
        with self._open() as archive, archive.open(self._member(relative)) as file:
            return file.read(count)

    map = read


Folder = DiskFolder | ZipFolder
