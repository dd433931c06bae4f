"""The errors that users see. A message says what is wrong, where, and what to do."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """Base of every error that graphviz_tools raises on purpose."""


class LoadError(Error):
    """A program could not be opened."""


class InputError(Error):
    """An input or argument does not fit the program."""


class EvalError(Error):
    """A value could not be computed. `kind` is that of the finding it leads to; `op` is the node at its root."""

    def __init__(self, message: str, kind: str = "invalid", op: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.op = op


class UnknownNameError(InputError, KeyError):
    """A name is not in the program. It is a KeyError too, so that traces behave as mappings."""

    __str__ = Exception.__str__


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known names; empty if none is near."""
    nearest = difflib.get_close_matches(str(name), list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
