"""The expansions that converters make of one operation, matched by structure."""

from .activations import GELU, SOFTMAX
from .attention import ATTENTION
from .lookups import EMBEDDING, LOOKUP
from .nonfinite import IS_NONFINITE, MASKED_FILL, NAN_TO_NUM
from .norms import COSINE_SIMILARITY, LAYER_NORM, NORMALIZE, RMS_NORM

# Of two that end in the same op the first wins, and a layer norm is also the RMS norm of a centred value.
IDIOMS = (
    NAN_TO_NUM,
    MASKED_FILL,
    IS_NONFINITE,
    EMBEDDING,
    LOOKUP,
    LAYER_NORM,
    RMS_NORM,
    COSINE_SIMILARITY,
    NORMALIZE,
    GELU,
    SOFTMAX,
    ATTENTION,
)
