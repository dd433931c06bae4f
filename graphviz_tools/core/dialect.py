"""What a dialect tells the rest of the debugger, so that nothing else has to know it by name."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .findings import Finding
from .source import Source
from .types import Array

if TYPE_CHECKING:
    from .definitions import OpDef
    from .idioms import Idiom
    from .inputs import Inputs
    from .ops import Op
    from .program import Program
    from .sites import Site


@dataclass(frozen=True)
class Description:
    """More about one op than its operands say, as plain data for the inspector."""

    caption: str = ""
    """Replaces the second line of its box."""
    facts: Mapping[str, str] = field(default_factory=dict)
    curve: tuple[Array, Array] | None = None
    """The x and y of a function that the op looks up."""
    quantisation: tuple[float, float] | None = None
    """The scale and zero point that turn the result's integers into real values."""


class Dialect:
    """A folder under `dialects/` exports one instance of a subclass as `DIALECT`. It holds no state, so it pickles.

    Every dialect is imported to tell a file's format, so a subclass imports its readers and ops on first use.
    """

    name: str
    """For `dialect=`."""
    title: str
    forms: str
    """The kinds of file that it opens, for error messages."""
    export_suffix = ""
    """The suffix of the files that `export` writes, if it can."""

    def recognises(self, source: Source) -> bool:
        """Whether `source` is this dialect's, if only to say why it cannot be opened. It looks at little."""
        raise NotImplementedError

    def read(self, source: Source, function: str | None) -> Program:
        raise NotImplementedError

    @property
    def ops(self) -> Mapping[str, OpDef]:
        raise NotImplementedError

    @property
    def idioms(self) -> Sequence[Idiom]:
        return ()

    def tidy(self, name: str) -> str:
        """A value's name without the compiler's affixes."""
        return name

    def is_generated(self, name: str) -> bool:
        """Whether a compiler made this name up, so that the op's type says more."""
        return False

    def check(self, program: Program) -> Iterable[Finding]:
        """Findings about the whole program. Each op's own checks are in its definition."""
        return ()

    def describe(self, site: Site, row: int | None = None) -> Description:
        """`site` is a Call once the op has run, and `row` the chosen candidate."""
        return Description()

    def read_inputs(self, program: Program, given: Any) -> Any:
        """Turn the dialect's own kinds of input into finished Inputs, or into anything that `tables` reads.

        `given` is None if the user gave none: a test case may bring its own.
        """
        return given

    def sample_inputs(self, program: Program, seed: int) -> Inputs | None:
        """Made-up inputs, if the declared types are not enough to make them from."""
        return None

    def read_dump(self, program: Program, path: Path) -> Mapping[str, Any] | None:
        """Values by name from the dialect's own kind of dump; None if `path` is not one."""
        return None

    def read_value(self, program: Program, name: str, given: Any) -> Any:
        """What a user gave in place of a value that is no array, such as a literal's text, as the dialect's object."""
        return given

    def review(
        self, program: Program, inputs: Inputs, value: Callable[[str], Any], edited: Collection[str]
    ) -> Iterable[Finding]:
        """Findings about a run as a whole.

        `value` gives a value with unknown cells masked, or raises EvalError. `edited` has the nodes that edits reach.
        """
        return ()

    def why_unknown(self, program: Program, inputs: Inputs, name: str, value: Callable[[str], Any]) -> str:
        """Why a value has unknown cells, and how to supply them."""
        return "An input that it needs was not given."

    def export(self, program: Program, inputs: Inputs | None) -> str:
        """Another dialect's program, lowered to this dialect's text."""
        raise InputError(f"Programs cannot be exported as {self.title}.")

    def reproducer(self, program: Program, op: Op, value: Callable[[str], Any], folder: Path) -> None:
        """Write one op as a program of its own, with the inputs and expected outputs that `value` gives."""
        raise InputError(f"An op of a {self.title} program cannot be cut out as a reproducer.")

    def fp32_recipe(self, program: Program, nodes: Sequence[str]) -> tuple[str, Sequence[str]]:
        """Code that makes the dialect's converter keep `nodes` in fp32, and those of them that it cannot address."""
        return "", nodes
