"""Short ways to write profiles and results."""

import graphviz_tools as gt


def value_of(expression, **inputs):
    return gt.run(gt.loads(expression, dialect="vespa"), inputs)["score"]


def profile(body, **options):
    return gt.loads(f"rank-profile p {{\n{body}\n}}", **options)


def phases(*expressions, before=""):
    names = ("first-phase", "second-phase", "global-phase")
    blocks = [f"{name} {{ expression {{ {text} }} }}" for name, text in zip(names, expressions, strict=False) if text]
    return profile("\n".join([before, *blocks]))


def function(name, expression):
    return f"function {name}{'' if '(' in name else '()'} {{ expression {{ {expression} }} }}\n"


def result(*hits, **root):
    """Each hit is (relevance, match-features)."""
    children = [
        {"id": f"hit{number}", "relevance": relevance, "fields": {"matchfeatures": features}}
        for number, (relevance, features) in enumerate(hits)
    ]
    return {"root": {"id": "toplevel", "relevance": 1.0, "children": children, **root}}


def of_kind(trace, kind):
    return [finding for finding in trace.findings if finding.kind == kind]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
