"""A gather with the casts around its indices, and the guard against negative ones that ios17 needs."""

from dataclasses import dataclass

from ....core.definitions import OpDef
from ....core.expr import Expr, apply
from ....core.families import Movement
from ....core.idioms import Capture, Constant, Either, Idiom, Made, Pattern
from ....core.sites import Site
from ..ops.table import axis_in, rank_of, whole
from .patterns import MaybeShared, repeated, scalar, wrapped
from .replay import Composition, replay


def _integer_cast(inner: Pattern) -> Pattern:
    return Made("cast", lambda site: site.type("x").is_integer and site.result.is_integer, x=inner)


def _wraps_round(site: Site) -> bool:
    """Whether what the guard adds to a negative index is the size of the axis."""
    program, axis = site.program, whole(site.constant("axis"))
    op = program.producers.get(str(site.op.args["indices"]))
    while op is not None and op.kind in ("cast", "select"):
        op = program.producers.get(str(op.args["x" if op.kind == "cast" else "b"]))
    added = program.site(op).constant("y") if op is not None and op.kind == "add" else None
    return added is None or bool(added == (site.type("x").shape or ())[axis])


def _is_plain(site: Site) -> bool:
    return not site.constant("batch_dims") and rank_of(site) is not None and site.constant("axis") is not None


_INDICES = repeated(_integer_cast, Capture("indices"), 3)
_SIZE = Either(scalar(), MaybeShared(Made("slice_by_index", x=Made("shape", x=Capture("x"))), "size"))
_GUARDED = repeated(_integer_cast, wrapped(_INDICES, _SIZE), 2)


def _guarded_gather(table: Pattern) -> Pattern:
    return Made("gather", lambda site: _is_plain(site) and _wraps_round(site), x=table, indices=_GUARDED)


def _formula(site: Site) -> Expr:
    gather = site.program.site(site.program.ops[site.op.name])
    axis = axis_in(gather.constant("axis"), rank_of(gather) or 0)
    return apply("gather", site.expr("x"), site.expr("indices"), axis=axis)


@dataclass(frozen=True)
class Lookup(Composition, Movement):
    """A movement, followed through its members."""

    name = "movement"
    widens = False


_TABLE = Constant(param="x")
_DEFINITION = OpDef(replay, Lookup(_formula))

EMBEDDING = Idiom(
    "embedding",
    ("gather",),
    Either(_guarded_gather(_TABLE), Made("gather", _is_plain, x=_TABLE, indices=_INDICES)),
    _DEFINITION,
)
LOOKUP = Idiom("lookup", ("gather",), _guarded_gather(Capture("x")), _DEFINITION)
