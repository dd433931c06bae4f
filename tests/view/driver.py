"""Talks to a Debugger as a view does, with no browser. All that passes between them must be strict JSON."""

import json
from unittest import mock


def _as_json(data):
    return json.loads(json.dumps(data, allow_nan=False))


def state(dbg, trait="state"):
    return _as_json(getattr(dbg, f"_{trait}"))


def command(dbg, command, /, **args):
    """Send a command, go on with any long work that it starts, and give the new state."""
    dbg._receive(dbg, {"view": "test", "id": 0, "command": command, "args": args}, [])
    while state(dbg)["running"]:
        dbg._receive(dbg, {"view": "test", "id": 0, "command": "resume", "args": {}}, [])
    return state(dbg)


def query(dbg, kind, /, **args):
    with mock.patch.object(dbg, "send") as send:
        dbg._receive(dbg, {"view": "test", "id": 0, "query": kind, "args": args}, [])
    reply = _as_json(send.call_args.args[0])
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply["data"]
