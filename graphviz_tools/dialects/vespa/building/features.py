"""What is known about Vespa's built-in rank features: their types. Their values are always inputs."""

from collections.abc import Mapping

from ..syntax.features import parts_of
from ..syntax.schemas import FieldType
from ..tensors.types import CELL_TYPES, DOUBLE, TensorType

NUMBER_FEATURES = frozenset(
    """age attributeMatch averageFieldLength bm25 closeness distance distanceToPath dotProduct elementCompleteness
    elementSimilarity euclideanDistance fieldInfo fieldLength fieldMatch fieldTermMatch firstPhase firstPhaseMax
    firstPhaseRank flowCompleteness foreach freshness globalSequence great_circle_distance itemRawScore
    jaroWinklerDistance lightgbm match matchCount matches nativeAttributeMatch nativeDotProduct nativeFieldMatch
    nativeProximity nativeRank now num_docs_indexed proximity queryCompleteness queryTermCount random randomNormal
    randomNormalStable rawScore relevanceScore reverseProximity secondPhase subqueries term termDistance
    termEditDistance termFieldMd termInfo textSimilarity xgboost""".split()  # noqa: SIM905
)


def type_of_field(declared: FieldType | None) -> TensorType | None:
    return DOUBLE if isinstance(declared, str) else declared


def feature_type(name: str, fields: Mapping[str, FieldType]) -> TensorType | None:
    """None if only the data can tell."""
    base, arguments, output = parts_of(name)
    if base in NUMBER_FEATURES:
        return DOUBLE
    match base, arguments:
        case "attribute", [field] if not output:
            return type_of_field(fields.get(field))
        case "attribute", _:
            return DOUBLE
        case "closest", [field, *_] if isinstance(layout := fields.get(field), TensorType):
            return TensorType.of(layout.cell, dict.fromkeys(layout.mapped))
        case "elementwise", [_, dimension, *cell] if set(cell) <= set(CELL_TYPES):
            return TensorType.of(next(iter(cell), "double"), {dimension: None})
        case (("tensorFromLabels" | "tensorFromWeightedSet"), [source, *dimension]):
            return TensorType.of("double", dict.fromkeys((dimension or parts_of(source)[1])[:1]))
        case "queryTermDocumentFrequency", _:
            return TensorType.of("double", {"term": None})
        case (("tokenInputIds" | "tokenTypeIds" | "tokenAttentionMask"), [length, *_]) if _is_size(length):
            return TensorType.of("float", {"d0": 1, "d1": int(length)})
    return None


def _is_size(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 8 and int(text) > 0
