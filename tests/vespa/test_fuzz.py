"""Damaged copies of the examples give a Program or a gt.Error, and nothing else."""

import contextlib
import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

import graphviz_tools as gt

SCHEMAS = gt.examples.news / "schemas"
APPLICATION = (SCHEMAS / "article.sd").read_text() + (SCHEMAS / "article" / "personal.profile").read_text()
RESULT = json.dumps(json.loads(gt.examples.news_result.read_text())["root"]["children"][:2])
MODEL = (gt.examples.news / "models" / "engagement.json").read_text()
EXPRESSIONS = [
    "sum(join(tensor<float>(k{},x[2]):{a:[1,2],'b c':[q,4]}, range(x[2]), f(a,b)(if(a in [1,'s'], a, -b))), x){k:a}",
    "tensor(i[2])(rename(concat(diag(x[2],y[2]), 1, x), (x,y), (y,x)){x:(i),y:0})"
    " ~= switch($a) { case 1: 2, default: 3 }",
    "top(1, map_subspaces(unpack_bits(tensor<int8>(k{},x[1]):{{k:a,x:0}:3}, float, big), f(s)(max(s, x)))) ^ t(0).w",
    "rank-profile a { constants { c tensor(x[2]): 0A80 \n d { type: tensor(k{}) \n value: {a:1} } } inputs { w: 2 }\n"
    " rank-properties { query(v): 1 } global-phase { expression: reciprocal_rank(w, 2) + normalize_linear(sum(c)) } }",
]
PIECES = [
    *"(){}[],:.\"'#-\n\\",
    "0",
    "1e999",
    "9" * 30,
    "x",
    "f",
    "tensor",
    "null",
    "{}",
    "[]",
    '"a"',
    "\x00",
    "é",
    "²",
]


@st.composite
def damaged(draw, text):
    tokens = re.findall(r"\w+\s*|.\s*", text, re.DOTALL)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(tokens)))
        tokens[at : at + draw(st.integers(0, 2))] = draw(st.lists(st.sampled_from(PIECES + tokens), max_size=2))
    return "".join(tokens)


def use(load, inputs=None):
    with contextlib.suppress(gt.Error):
        program = load()
        trace = gt.run(program, inputs or program.dialect.sample_inputs(program, 0))
        # The engine turns any exception of an op into a finding with these words.
        assert not [each for each in gt.check(program) + trace.findings if "from its operands" in each.message]
        assert repr(trace)


@settings(max_examples=300)
@given(st.sampled_from(EXPRESSIONS).flatmap(damaged))
def test_expressions(text):
    use(lambda: gt.loads(text, dialect="vespa"))


@given(damaged(APPLICATION))
def test_schemas(text):
    use(lambda: gt.loads(text, dialect="vespa", function="personal"))


@st.composite
def altered(draw, text):
    """JSON with one value replaced by one of another kind."""
    data = json.loads(text)
    places, nodes = [], [data]
    for node in nodes:
        keys = list(node) if isinstance(node, dict) else range(len(node))
        places += [(node, key) for key in keys]
        nodes += [node[key] for key in keys if isinstance(node[key], dict | list)]
    node, key = draw(st.sampled_from(places))
    node[key] = draw(st.sampled_from([None, True, -1, 10**400, "", "x", [], [[1], 2], [{}], {}, {"cells": [1]}]))
    return json.dumps(data)


PERSONAL = gt.load(gt.examples.news, function="personal")


@settings(max_examples=150)
@given(altered(RESULT))
def test_results(text):
    use(lambda: PERSONAL, text)


@given(text=altered(MODEL))
def test_models(tmp_path_factory, text):
    folder = tmp_path_factory.getbasetemp() / "fuzzed_application"
    (folder / "models").mkdir(parents=True, exist_ok=True)
    (folder / "models" / "m.json").write_text(text)
    (folder / "a.expression").write_text('xgboost("m.json")')
    use(lambda: gt.load(folder / "a.expression"))
