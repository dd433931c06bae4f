"""What the Debugger's Python methods are built on. Each panel with methods of its own has a subclass."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from .session import Session

P = ParamSpec("P")
T = TypeVar("T")


class Controls:
    @property
    def _session(self) -> Session:
        raise NotImplementedError

    def _do(self, change: Callable[Concatenate[Session, P], T], *args: P.args, **options: P.kwargs) -> T:
        """Apply a change to the session, finish whatever long work it starts, and tell every view."""
        raise NotImplementedError
