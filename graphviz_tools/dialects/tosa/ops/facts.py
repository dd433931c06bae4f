"""What a rule may ask about an op. Before a run that is what the file declares; during one, the operands themselves."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....core.sites import Call, Site
from ....core.types import Shape, Type, shape_text
from ..details import details_of
from ..elements import element_name
from .signatures import Signature


class NotKnownError(Exception):
    """A rule cannot be judged: a fact comes only with a run, or another rule has already reported it as malformed."""


class Facts:
    def __init__(self, site: Site, signature: Signature) -> None:
        self.site, self.signature = site, signature
        self.op, self.version = site.op, site.program.version
        self.is_mlir = details_of(site.program).is_mlir
        self._results = {port.name: index for index, port in enumerate(signature.results)}

    def types(self, name: str) -> tuple[Type, ...]:
        if name not in self._results:
            return self.site.types(name)
        index = self._results[name]
        return self.op.types if self.signature.ports[name].is_list else self.op.types[index : index + 1]

    def element(self, name: str) -> str:
        types = self.types(name)
        if not types or types[0].inferred:
            raise NotKnownError
        return element_name(types[0])

    def shapes(self, name: str) -> list[Shape | None]:
        if isinstance(self.site, Call) and name in self.site.args:
            value = self.site.args[name]
            return [np.shape(each) for each in (value if isinstance(value, tuple) else (value,))]
        return [type_.shape for type_ in self.types(name)]

    def shape(self, name: str) -> Shape:
        """A tensor's shape, if its rank is known and is that of the signature."""
        shapes, sizes = self.shapes(name), self.signature.ports[name].sizes
        if not shapes or shapes[0] is None or (sizes is not None and len(sizes) != len(shapes[0])):
            raise NotKnownError
        return shapes[0]

    def value(self, name: str) -> Any:
        is_run = isinstance(self.site, Call) and name in self.site.args
        value = self.site.args[name] if isinstance(self.site, Call) and is_run else self.site.constant(name)
        if value is None:
            raise NotKnownError
        return value

    def ints(self, name: str) -> list[int]:
        """A vector's cells, if it has the length that the signature asks for."""
        cells = [int(cell) for cell in np.ravel(self.value(name))]
        port = self.signature.ports.get(name)
        if port and port.sizes and port.sizes[0].isdigit() and int(port.sizes[0]) != len(cells):
            raise NotKnownError
        return cells

    def number(self, name: str) -> Any:
        """A value of one cell, as a Python number, boolean or string."""
        value = np.asarray(self.value(name))
        if value.size != 1:
            raise NotKnownError
        return value.item()

    def expect_shape(self, expected: Sequence[int | None], because: str, name: str = "output") -> Iterator[str]:
        declared = self.shape(name)
        if not agree(declared, expected):
            yield f"The {name} has shape {shape_text(declared)}, but must have {shape_text(expected)}: {because}."


def agree(one: Sequence[int | None] | None, other: Sequence[int | None] | None) -> bool:
    """Whether two shapes can be the same, once their free sizes are known."""
    if one is None or other is None:
        return True
    return len(one) == len(other) and all(None in pair or pair[0] == pair[1] for pair in zip(one, other, strict=True))
