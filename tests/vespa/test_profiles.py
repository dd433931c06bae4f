import json
import pickle

import networkx as nx
import pytest

import graphviz_tools as gt
from tests.vespa.notation import function, of_kind, phases, profile, write

SCHEMA = """schema s {
    document s {
        field price type float { indexing: attribute }
        field tags type array<string> { indexing: input a | for_each { "}" . _ } | attribute }
        field v type tensor<float>(x[2]) {
            indexing: attribute
            attribute { distance-metric: angular }
        }
    }
    fieldset default { fields: a, b }
    stemming: none
    rank-profile base {
        num-threads-per-search: 2
        weight title: 200
        ignore-default-rank-features
        inputs { query(w) double: 2 }
        constants { half double: 0.5 }
        function boost() { expression: 1 }
        function part() { expression: query(w) * boost + half }
        first-phase { expression: part() * attribute(price) }
        match-features: part
    }
    rank-profile child inherits base {
        match-phase { attribute: price }
        function inline boost() { expression: 10 }
        second-phase { rerank-count: 5 expression { firstPhase + sum(attribute(v)) } }
    }
}"""
INPUTS = {"attribute(price)": 4, "attribute(v)": "tensor<float>(x[2]):[1,2]"}


def test_features_are_inputs_functions_sub_scores_and_phases_outputs(tmp_path):
    program = gt.loads(SCHEMA, function="child")
    assert program.functions == ("base", "child")
    assert {name: str(type_) for name, type_ in program.inputs.items()} == {
        "query(w)": "double", "attribute(price)": "double", "attribute(v)": "tensor<float>(x[2])",
    }  # fmt: skip
    assert (program.sub_scores, program.outputs) == (["boost", "part"], ["first-phase", "second-phase"])
    trace = gt.run(pickle.loads(pickle.dumps(program)), INPUTS)
    assert dict(trace.outputs) == {"first-phase": 82, "second-phase": 85}
    assert [finding.op for finding in of_kind(trace, "assumed")] == ["query(w)"]
    nx.write_graphml(program.graph, tmp_path / "graph.xml")
    assert nx.is_directed_acyclic_graph(program.graph)


@pytest.mark.parametrize(
    "paste",
    [
        lambda text: " ".join(text.replace("match-features: part", "").split()),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: f"```vespa\n{text}\n```",
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("base {", "base\n{ # }\n").replace("s {", "s\n{"),
    ],
)
def test_pasting_changes_nothing(paste):
    assert gt.run(gt.loads(paste(SCHEMA), function="child"), INPUTS)["second-phase"] == 85


def test_the_profile_is_default_or_else_the_first():
    assert gt.loads(SCHEMA).function == "base"
    assert gt.loads("rank-profile a {} rank-profile default {}").function == "default"
    assert list(gt.loads(SCHEMA, function="default").inputs) == ["nativeRank"]
    assert gt.load(gt.loads(SCHEMA), function="child").function == "child"
    with pytest.raises(gt.LoadError, match=r"no rank profile 'chlid'\. Did you mean 'child'"):
        gt.loads(SCHEMA, function="chlid")


def test_the_inside_of_a_profile_opens():
    assert gt.run(gt.loads("function f() { expression: 2 }\nfirst-phase { expression: f + 1 }"))["first-phase"] == 3


def test_arguments_are_substituted_into_feature_names():
    before = function("term_score(f, n)", "fieldTermMatch(f, n).occurrences * (n + 1)")
    before += function("both(n)", "term_score(title, n) + term_score(body, n)")
    program = phases("both(2)", before=before)
    assert program.sub_scores == []
    inputs = {"fieldTermMatch(title,2).occurrences": 1, "fieldTermMatch(body,2).occurrences": 10}
    assert list(program.inputs) == list(inputs)
    assert gt.run(program, inputs)["first-phase"] == 33


def test_a_function_may_hide_a_built_in_or_share_a_features_name():
    before = function("relu(x)", "x * 100") + function("freshness", "2 * freshness(t)")
    program = phases("relu(-1) + rankingExpression(freshness)", before=before)
    assert gt.run(program, {"freshness(t)": 1})["first-phase"] == -98


def test_the_older_forms_of_defaults_and_constants():
    program = profile("""
        rank-properties { query(a): 5.5 \n "$b": "2" \n bm25(t).k1: 0.9 }
        constants { c: -1
                    t { type: tensor(k{}) \n value: {{k:p}:1, {k:q}:2} }
                    constant(u) tensor(x[2]): [3, 4] }
        inputs { v tensor(k{}): {p: 10} }
        first-phase { expression: $a + query(b) + c + sum(constant(t) * query(v)) + u[1] }""")
    assert gt.run(program)["first-phase"] == 20.5
    assert gt.run(program, overrides={"constant(c)": 0, "constant(u)": "[0, 5]"})["first-phase"] == 22.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rank-profile a inherits gone {}", "column 25: the rank profile a inherits gone, which was not found"),
        ("rank-profile a inherits b {} rank-profile b inherits a {}", "a inherits b inherits a"),
        ("rank-profile a {} rank-profile a {}", "a is defined twice"),
        ("rank-profile a {" + function("f", "g") + function("g", "1 + f") + "}", "f is recursive: f calls g calls f"),
        ("rank-profile a {" + function("f(x)", "f(x - 1)") + "first-phase { expression: f(1) } }", "f is recursive"),
        ("rank-profile a { first-phase { expression: firstPhase } }", "first-phase is recursive"),
        ("rank-profile a {" + function("f(x)", "x") + "first-phase { expression: f(1, 2) } }", "1 argument, not 2"),
        ("rank-profile a {" + function("unused(x)", "x +") + "}", "line 1, column 54"),
        ("rank-profile a {\n first-phase {\n  expression: 1 +* 2\n }\n}", "line 3, column 18"),
        ("rank-profile a { first-phase { expression: a\n b } }", "line 2, column 2: expected an operator"),
        ("rank-profile a { function f() { expression: 1\n first-phase { } }", "line 2, column 2: .* the function f"),
        ("rank-profile a { first_phase { expression: 1 } }", "Did you mean 'first-phase'"),
        ("schema s { rank-profile a {", "column 27: this '{' is never closed"),
    ],
)
def test_bad_profiles(text, message):
    with pytest.raises(gt.LoadError, match=message):
        gt.loads(text)


def test_functions_that_double_at_each_level_are_refused(limits):
    limits.expanded_ops = 2000
    levels = "".join(function(f"f{at + 1}(x)", f"f{at}(x) + f{at}(x + 1)") for at in range(40))
    with pytest.raises(gt.LoadError, match="expanded_ops"):
        phases("f40(a)", before=function("f0(x)", "x") + levels)
    levels = "".join(function(f"f{at + 1}(x)", f"f{at}(x + x)") for at in range(40))
    with pytest.raises(gt.LoadError, match="far too long"):
        phases("f40(a)", before=function("f0(x)", "attribute(x)") + levels)


def test_what_vespa_would_reject_is_a_finding():
    assert "must give a number" in gt.check(phases("range(x[2])"))[0].message
    assert "one type" in gt.check(phases("sum(if(a, range(x[2]), 1))"))[0].message
    parents = "".join(f"rank-profile {name} {{ {function('f', body)} }}" for name, body in ("a1", "b2"))
    (finding,) = gt.check(gt.loads(parents + "rank-profile c inherits a, b {}", function="c"))
    assert "inherits f from two parents" in finding.message


@pytest.fixture
def application(tmp_path):
    files = {
        "schemas/base.sd": """schema base {
            document base { field v type tensor(x[2]) {} }
            constant w { file: constants/w.json \n type: tensor(x[2]) }
            rank-profile shared { function dot() { expression: file: dot } }
            rank-profile default { first-phase { expression: 7 } } }""",
        "schemas/dot.expression": "sum(attribute(v)\n * constant(w) * query(q))",
        "schemas/item.sd": """schema item inherits base {
            document item inherits base {}
            rank-profile default inherits default {} }""",
        "schemas/item/more/outer.profile": """rank-profile outer inherits shared {
            first-phase { expression: dot }
            rank-profile inner inherits outer { second-phase { expression: -dot } } }""",
        "constants/w.json": json.dumps({"values": [10, 100]}),
        "search/query-profiles/types/root.xml": '<field name="ranking.features.query(q)" type="tensor(x[2])"/>',
    }
    return write(tmp_path / "app", files)


@pytest.mark.parametrize("opened", [".", "schemas", "schemas/item.sd", "schemas/item/more/outer.profile"])
def test_an_application_opens_from_any_of_its_files(application, opened):
    program = gt.load(application / opened, function="outer.inner")
    assert gt.run(program, {"v": [1, 2], "q": [1, 1]})["second-phase"] == -210
    spelled = {program.text.content[op.span.start : op.span.end] for op in program.ops.values()}
    assert {"-dot", "attribute(v)\n * constant(w)"} <= spelled


def test_a_name_that_two_schemas_use_needs_its_schema(application):
    assert gt.load(application).functions == ("shared", "base/default", "item/default", "outer", "outer.inner")
    assert gt.run(gt.load(application, function="item/default"))["first-phase"] == 7
    with pytest.raises(gt.LoadError, match="base/default, item/default"):
        gt.load(application, function="default")


def test_an_error_names_the_file_that_holds_it(application):
    write(application, {"schemas/dot.expression": "1 +\n )"})
    with pytest.raises(gt.LoadError, match=r"schemas/dot\.expression, line 2, column 2"):
        gt.load(application, function="outer")


def test_a_constant_is_read_when_it_is_needed(application):
    write(application, {"constants/w.json": "[1, 2, 3]"})
    program = gt.load(application, function="outer")
    with pytest.raises(gt.EvalError, match=r"w\.json cannot be read.*needs 2 cells"):
        gt.run(program, {"v": [1, 2], "q": [1, 1]})["dot"]


def test_a_file_that_is_missing_or_outside_becomes_an_input(tmp_path):
    schema = """schema s { constant w { file: ../secret.json \n type: tensor(x[1]) }
        rank-profile p {
            function f() { expression: file: gone }
            first-phase { expression: sum(constant(w)) + f + xgboost("../../secret.json") + onnx(m){d0:0} } } }"""
    program = gt.load(write(tmp_path, {"app/schemas/s.sd": schema, "secret.json": "[1]"}) / "app")
    missing = ["constant(w)", "rankingExpression(f)", 'xgboost("../../secret.json")']
    assert [finding.op for finding in gt.check(program)] == missing
    assert gt.run(program, ["[1]", 2, 4, "tensor(d0[1]):[8]"])["first-phase"] == 15


def test_a_lone_profile_finds_its_parent_beside_it(tmp_path):
    write(
        tmp_path,
        {"a.profile": "rank-profile a inherits b {}", "b.profile": "rank-profile b { first-phase { expression: 3 } }"},
    )
    assert gt.run(gt.load(tmp_path / "a.profile"))["first-phase"] == 3


def test_the_format_is_told_from_the_content(tmp_path):
    write(tmp_path, {"schema.txt": SCHEMA, "a.expression": "1 + 2"})
    assert {gt.load(path).dialect.name for path in tmp_path.iterdir()} == {"vespa"}
    assert gt.loads("2 * bm25(title)").outputs == ["score"]
    for other in ("hello there", "x = query(a);", '{"bm25(title)": 1}'):
        with pytest.raises(gt.LoadError, match="not in a format"):
            gt.loads(other)


@pytest.mark.parametrize("space", [" ", "\n"])
def test_a_profile_with_its_line_breaks_moved(space):
    text = """rank-profile p { summary-features: f inputs { query(w): 3 } function f() { expression: attribute(a) - 1 }
        match-features: f bm25(t) second-phase { expression: f * query(w) + 1 rerank-count: 5 } }"""
    program = gt.loads(space.join(text.split()))
    assert gt.run(program, {"attribute(a)": 5})["second-phase"] == 13
    assert [each.kind for each in gt.check(program)] == ["repaired"] * (space == "\n")


def test_rank_properties_give_a_default_to_a_declared_number_but_not_to_a_tensor():
    text = """rank-profile a { rank-properties { query(w): 5 \n query(v): 1 } inputs { query(w) double \n query(u): 1
        query(v) tensor(x[2]) } first-phase { expression: query(w) * sum(query(v), x) + query(u) } }
        rank-profile b inherits a { inputs { query(w) double } rank-properties { query(u): 100 \n query(v): 2 } }"""
    scores = [gt.run(gt.loads(text, function=name), {"query(v)": "[1,2]"})["first-phase"] for name in "ab"]
    assert scores == [16, 115]


def test_a_comment_about_a_field_may_be_prose():
    assert gt.loads("# field v type tensor of floats\nrank-profile p { }").outputs == ["first-phase"]
