import io
import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

import graphviz_tools as gt
from tests.programs import doubling_loop, mil, small_ranker


def test_graph_has_a_node_for_each_input_and_statement_but_none_for_literals():
    graph = small_ranker().graph
    assert len(graph) == 10
    assert graph.nodes["x"] == {"op": "input", "dtype": "fp32", "shape": "[?, 2]"}
    assert graph["two"]["sub_score_double_cast_fp16"][0] == {"value": "two", "arg": "y"}
    assert list(graph.predecessors("sub_score_big")) == ["b"]


def test_a_loop_gives_an_acyclic_graph_with_unique_names_that_graphml_takes():
    graph = doubling_loop().graph
    assert nx.is_directed_acyclic_graph(graph)
    assert {"count/cond/i", "count/body/i", "twice"} <= set(graph)
    nx.write_graphml(graph, file := io.BytesIO())
    assert set(nx.parse_graphml(file.getvalue())) == set(graph)


def test_a_second_assignment_gets_a_number_and_later_uses_follow_it():
    program = mil("x: fp32[1]", "y: fp32[1] = add(x=x, y=1.0)", "y: fp32[1] = mul(x=y, y=3.0)", out="y")
    assert program.outputs == ["y@2"]
    assert gt.run(program, [[1]])["y@2"] == 6


def test_statements_out_of_order_are_sorted():
    program = mil("x: fp32[1]", "z: fp32[1] = mul(x=y, y=3.0)", "y: fp32[1] = add(x=x, y=1.0)", out="z")
    assert gt.run(program, [[1]])["z"] == 6


def test_an_undefined_value_and_a_cycle_are_named_with_their_place():
    with pytest.raises(gt.LoadError, match=r"line 4, column 1.*'valeu'.*never defined.*'value'"):
        mil("value: fp32[1]", "y: fp32[1] = relu(x=valeu)", out="y")
    with pytest.raises(gt.LoadError, match=r"line 4.*cycle: a needs b needs a"):
        mil("x: fp32[1]", "a: fp32[1] = relu(x=b)", "b: fp32[1] = relu(x=a)", out="b")


def test_labels_drop_the_marker_and_affixes_unless_they_would_clash():
    assert list(small_ranker().labels.values()) == ["double", "big"]
    names = ["sub_score_a", "sub_score_a_cast_fp16", "sub_score_x", "b_sub_score", "c_sub_score_d"]
    program = mil(
        "x: fp32[1]", "sub_score_k: fp32 = const(val=1.0)", *(f"{name}: fp32[1] = relu(x=x)" for name in names), out="x"
    )
    assert list(program.labels.values()) == [*names[:3], "b", "c_d"]
    assert len(set(program.shown.values())) == len(program.types)


@pytest.mark.parametrize(
    ("extra", "labels"),
    [
        ("bonus", ["double", "big", "bonus"]),
        (["b*s"], ["double", "big", "bonus"]),
        ({"first": "a"}, ["first", "double", "big"]),
    ],
)
def test_sub_scores_are_added_by_name_glob_or_label(extra, labels):
    assert list(small_ranker(sub_scores=extra).labels.values()) == labels


def test_options_that_match_nothing_say_so():
    with pytest.raises(gt.InputError, match="'bonus'"):
        small_ranker(sub_scores=["bonsu"])
    with pytest.raises(gt.InputError, match="no value named 'totl'"):
        small_ranker(score="totl")


def test_the_score_is_the_only_output_with_one_number_a_candidate():
    statements = ["a: fp32[?] = relu(x=x)", "b: fp32[?] = abs(x=x)", "flag: bool[?] = greater(x=x, y=0.0)"]
    assert mil("x: fp32[?]", *statements, out="a, flag").score == "a"
    assert mil("x: fp32[?]", *statements, out="a, b").score is None
    assert mil("x: fp32[?]", *statements, out="a, b", score="b").score == "b"


def test_an_unknown_op_is_a_finding_that_says_what_it_reaches():
    program = mil(
        "x: fp32[1]", "a: fp32[1] = mystery(x=x)", "b: fp32[1] = relu(x=a)", "c: fp32[1] = abs(x=x)", out="b, c"
    )
    (finding,) = gt.check(program)
    assert (finding.kind, finding.op, finding.severity, finding.affects) == ("unsupported", "a", "error", ("b",))


def test_findings_display_names_as_text():
    html = gt.Finding("invalid", "<script>", "a <b> & c")._repr_html_()
    assert "<script>" not in html
    assert "a &lt;b&gt; &amp; c" in html


def test_a_used_program_pickles():
    program = small_ranker()
    gt.run(program, [[1, 2]]), program.graph, program.folds
    assert gt.run(pickle.loads(pickle.dumps(program)), np.array([[3, 2]]))["total"] == 7


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \r\n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(64), "not in a format"),
        ("program".encode("utf-16"), "UTF-16"),
    ],
)
def test_what_is_no_program_gets_a_load_error(tmp_path, content, cause):
    (path := tmp_path / "model").write_bytes(content)
    with pytest.raises(gt.LoadError, match=cause):
        gt.load(path)


def test_a_missing_file_and_text_in_place_of_a_path_are_told_apart():
    with pytest.raises(gt.LoadError, match="no file or folder"):
        gt.load("nowhere.mil")
    with pytest.raises(gt.LoadError, match=r"gt\.loads"):
        gt.load("program(1.3) {" * 100)


def test_opening_a_model_imports_nothing_heavy():
    code = "import sys, graphviz_tools as gt; gt.check(gt.load(gt.examples.ranker)); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "graphviz_tools.dialects.mil" in loaded
    assert not {"pandas", "networkx", "matplotlib", "IPython", "ipywidgets", "torch"} & set(loaded)
