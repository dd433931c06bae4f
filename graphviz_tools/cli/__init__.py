"""The command line, `graphviz-tools`: a thin layer over the library."""

import io
import os
import sys
from collections.abc import Sequence

from ..core.errors import Error
from .parser import make_parser
from .printing import printable

BAD_INPUT = 2


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    parser = make_parser()
    options, extra = parser.parse_known_args(argv)
    if extra and options.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    options.extra = extra
    try:
        return int(options.act(options))
    except Error as error:
        print(f"graphviz-tools: {printable(error)}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        # A reader such as `head` has seen enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
