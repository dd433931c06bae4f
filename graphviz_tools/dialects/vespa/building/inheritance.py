"""A rank profile with all that it inherits."""

from dataclasses import dataclass, field

from ....core.errors import did_you_mean
from ....core.findings import Finding
from ....core.limits import limits
from ..syntax.scanner import Place
from ..syntax.schemas import FEATURE_LISTS, Body, Declared, FieldType, Function, Profile, Schema
from ..tensors.types import DOUBLE
from .application import Application
from .features import type_of_field


@dataclass
class Ranking:
    name: str = "default"
    fields: dict[str, FieldType] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)
    phases: dict[str, Body] = field(default_factory=dict)
    rerank_counts: dict[str, int] = field(default_factory=dict)
    inputs: dict[str, Declared] = field(default_factory=dict)
    properties: dict[str, Declared] = field(default_factory=dict)
    constants: dict[str, Declared] = field(default_factory=dict)
    feature_lists: dict[str, list[str]] = field(default_factory=dict)
    match_features_from: tuple[str, ...] = ()
    """The parents whose match-features a new block in this profile would hide."""
    findings: list[Finding] = field(default_factory=list)

    def take(self, other: "Ranking | Profile") -> None:
        self.functions |= other.functions
        self.phases |= other.phases
        self.rerank_counts |= other.rerank_counts
        self.inputs |= other.inputs
        self.properties |= other.properties
        self.constants |= other.constants
        for name, default in self.properties.items():
            declared = self.inputs.get(name)
            if declared and type_of_field(declared.type) not in (None, DOUBLE):
                continue
            if not declared or declared.value is None or (name in other.properties and name not in other.inputs):
                self.inputs[name] = default


def ranking_of(application: Application, schema: Schema, profile: Profile | None) -> Ranking:
    """With no profile, the `default` that every schema has."""
    resolver = _Resolver(application)
    lineage = resolver.lineage(schema)
    profile = profile or next((each.profiles["default"] for each in lineage if "default" in each.profiles), None)
    ranking = resolver.resolve(schema, profile, ()) if profile else Ranking()
    for each in lineage:
        ranking.fields = each.fields | ranking.fields
        ranking.constants = each.constants | ranking.constants
    ranking.findings += resolver.findings
    return ranking


class _Resolver:
    def __init__(self, application: Application) -> None:
        self._application = application
        self._resolved: dict[Profile, Ranking] = {}
        self._absent: dict[str, Place] = {}

    @property
    def findings(self) -> list[Finding]:
        message = "The schema {}, which {} inherits, was not found, so its fields and rank profiles are not known."
        return [
            Finding("missing", None, message.format(name, place.text.name), "warning")
            for name, place in self._absent.items()
        ]

    def lineage(self, schema: Schema) -> list[Schema]:
        """A schema and then those that it inherits, nearest first."""
        found = [schema]
        for each in found:
            for place in each.parents:
                if (parent := self._application.schema(place.content)) is None:
                    self._absent[place.content] = place
                elif parent not in found:
                    found.append(parent)
        return found

    def resolve(self, schema: Schema, profile: Profile, heirs: tuple[Profile, ...]) -> Ranking:
        if profile in heirs:
            chain = " inherits ".join(each.name for each in (*heirs[heirs.index(profile) :], profile))
            raise profile.place.error(f"these rank profiles form a cycle: {chain}.")
        limits.check("nesting", len(heirs), f"The depth of the inheritance of {profile.name}")
        if profile not in self._resolved:
            found = (self._parent(schema, profile, place) for place in profile.parents)
            parents = [self.resolve(*each, (*heirs, profile)) for each in found if each]
            self._resolved[profile] = _merged(profile, parents)
        return self._resolved[profile]

    def _parent(self, schema: Schema, child: Profile, place: Place) -> tuple[Schema, Profile] | None:
        """A profile that inherits its own name means that of an inherited schema."""
        name, scopes = place.content, child.name.split(".")[:-1]
        spellings = [".".join([*scopes[:depth], name]) for depth in range(len(scopes), -1, -1)]
        lineage = self.lineage(schema)
        for spelling in spellings:
            for each in lineage:
                if each.profiles.get(spelling, child) is not child:
                    return each, each.profiles[spelling]
        if name in ("default", "unranked"):
            return None
        hint = did_you_mean(name, (known for each in lineage for known in each.profiles if known != child.name))
        advice = hint or " Open the application's folder, or the schema that holds both."
        raise place.error(f"the rank profile {child.name} inherits {name}, which was not found.{advice}")


def _merged(profile: Profile, parents: list[Ranking]) -> Ranking:
    ranking = Ranking(profile.name)
    for parent in parents:
        earlier, own = ranking.functions | ranking.phases, profile.functions | profile.phases
        offered = parent.functions | parent.phases
        clashes = [name for name in offered if earlier.get(name, offered[name]) != offered[name] and name not in own]
        message = f"{profile.name} inherits {{}} from two parents, which Vespa rejects. That of {parent.name} is used."
        ranking.findings += [*parent.findings, *(Finding("invalid", None, message.format(each)) for each in clashes)]
        ranking.findings = list(dict.fromkeys(ranking.findings))
        ranking.take(parent)
    ranking.take(profile)
    for kind in FEATURE_LISTS:
        is_own = kind in profile.feature_lists
        sources = [parent for parent in parents if not is_own or parent.name in profile.list_parents[kind]]
        inherited = [name for parent in sources for name in parent.feature_lists.get(kind, ())]
        ranking.feature_lists[kind] = list(dict.fromkeys([*inherited, *profile.feature_lists.get(kind, ())]))
    if "match-features" not in profile.feature_lists:
        ranking.match_features_from = tuple(each.name for each in parents if each.feature_lists["match-features"])
    return ranking
