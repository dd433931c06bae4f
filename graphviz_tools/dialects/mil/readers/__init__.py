"""Opens any form of MIL, and makes one of its functions a Program."""

from collections.abc import Iterator

from ....core.dialect import Dialect
from ....core.errors import LoadError, did_you_mean
from ....core.findings import Finding, brief, counted
from ....core.linking import link
from ....core.ops import Block, Unreadable
from ....core.program import Program
from ....core.source import Source
from ..recognition import form_of
from .bundles import read_compiled, read_folder, read_zip
from .folders import DiskFolder, ZipFolder
from .inference import infer_opset, infer_types
from .listing import write_listing
from .model import OPSETS, Model, literals_of, mark_states
from .objects import read_object
from .printed import parse_printed
from .specification import read_specification


def read(dialect: Dialect, source: Source, name: str | None) -> Program:
    model = _open(source)
    names = tuple(model.functions)
    if name is None:
        name = next(candidate for candidate in (model.default, "main", *names) if candidate in names)
    elif name not in names:
        raise LoadError(
            f"{source.name} has no function {name!r}.{did_you_mean(name, names)} It has {brief(names, 12)}."
        )
    function = model.functions[name]()
    body, findings = function.body, [*model.findings, *function.findings]
    version = _version(function.opset, body, findings)
    text = function.text or write_listing(source.name, name, version, body)
    mark_states(body)
    link(body, text)
    if not text.generated:
        findings += infer_types(body, function.lost)
    findings += _unreadable_constants(body)
    details = {"images": function.images}
    return Program(dialect, body, text, source.name, version, name, names, tuple(findings), details=details)


def _open(source: Source) -> Model:
    path = source.path and source.path.absolute()
    beside = DiskFolder(path.parent) if path else None
    match form_of(source):
        case "zip":
            return read_zip(ZipFolder(path or source.data(), source.name))
        case "protobuf":
            return read_specification(source.data(), source.name, beside)
        case "printed":
            return Model.of(parse_printed(source.text))
        case _ if path and path.is_dir():
            return read_folder(DiskFolder(path))
        case _ if source.model is not None:
            return read_object(source.model)
    return read_compiled(source.text, beside)


def _version(opset: str, body: Block, findings: list[Finding]) -> str:
    if not opset:
        opset, note = infer_opset(body)
        findings.append(note)
    elif opset not in OPSETS:
        message = f"The opset {opset} is not known here, so the rules of ios18 are used."
        findings.append(Finding("repaired", None, message, "warning"))
    return OPSETS.get(opset, "ios18")


def _unreadable_constants(body: Block) -> Iterator[Finding]:
    """One finding for each cause, at the first op that it strikes."""
    struck: dict[Unreadable, dict[str, None]] = {}
    for op in body.walk():
        for literal in literals_of(op):
            if isinstance(literal.load, Unreadable):
                struck.setdefault(literal.load, {})[op.name] = None
    for cause, nodes in struck.items():
        count = f" It concerns {counted(len(nodes), 'constant')}." if len(nodes) > 1 else ""
        yield Finding(cause.kind, next(iter(nodes)), cause.message + count)
