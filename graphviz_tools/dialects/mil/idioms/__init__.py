"""The expansions that converters make of one operation, matched by structure."""

from .nonfinite import NAN_TO_NUM

IDIOMS = (NAN_TO_NUM,)
