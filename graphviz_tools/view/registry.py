"""What a view may ask of a session. Each function takes the session, then the view's arguments by name."""

from collections.abc import Callable
from typing import Any, TypeVar

Handler = TypeVar("Handler", bound=Callable[..., Any])

COMMANDS: dict[str, Callable[..., Any]] = {}
QUERIES: dict[str, Callable[..., Any]] = {}
STATE_PARTS: dict[str, Callable[..., Any]] = {}
TRAITS: dict[str, Callable[..., Any]] = {}
RECORDED: set[str] = set()


def command(name: str) -> Callable[[Handler], Handler]:
    """Registers a change to the session. Every view then gets the new state."""
    return _registrar(COMMANDS, name)


def query(kind: str, recorded: bool = False) -> Callable[[Handler], Handler]:
    """Registers a question with a JSON answer. A report holds what a `recorded` one answers to no arguments."""
    if recorded:
        RECORDED.add(kind)
    return _registrar(QUERIES, kind)


def state_part(key: str) -> Callable[[Handler], Handler]:
    """Registers a key of the `state` trait. It is computed and sent at every step, so it must be small and quick."""
    return _registrar(STATE_PARTS, key)


def trait(name: str) -> Callable[[Handler], Handler]:
    """Registers a larger piece of data. It is asked for at every step, but sent only when it has changed."""
    return _registrar(TRAITS, name)


def _registrar(table: dict[str, Callable[..., Any]], name: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        if name in table:
            raise ValueError(f"{name!r} is registered twice.")
        table[name] = handler
        return handler

    return register
