"""gt.export, gt.plot and the picture in a saved notebook."""

import io
from unittest import mock
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pygraphviz
import pytest
from PIL import Image

import graphviz_tools as gt
from tests.graph.models import stack
from tests.mil.packages import Package
from tests.programs import small_ranker

CANDIDATES = pd.DataFrame({"id": ["low", "high", "$odd$"], "a": [1.5, 4, np.nan], "b": [0, 3, 0]})
AWKWARD = ["<script>alert(1)</script>", '"]; x -> y [', "back\\slash\\", "&lt;", "$x^$", "bell\x07"]


@pytest.fixture
def trace():
    return gt.run(small_ranker(), CANDIDATES)


@pytest.fixture
def awkward(tmp_path):
    package = Package()
    last = package.input("x", "fp32", (1,))
    for name in AWKWARD:
        last = package.op("relu", name, "fp32", (1,), x=last)
    return gt.load(package.save(tmp_path / "model.mlpackage", AWKWARD))


def svg_texts(svg):
    root = ElementTree.fromstring(svg)
    assert {element.tag.partition("}")[2] for element in root.iter()} <= {"svg", "rect", "path", "text"}
    return [element.text for element in root.iter() if element.text]


def figure_texts(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


def test_a_picture_has_values_if_there_are_inputs(tmp_path):
    plain = svg_texts(gt.export(small_ranker(), tmp_path / "a.svg").read_bytes())
    filled = svg_texts(gt.export(small_ranker(), tmp_path / "b.svg", inputs=CANDIDATES).read_bytes())
    assert {"double", "× 2"} <= set(plain)
    assert {"3", "false", "✕ 1 NaN"} <= set(filled) - set(plain)


def test_names_stay_text_in_svg_dot_graphml_and_png(awkward, tmp_path):
    names = {name.replace("\x07", "\ufffd") for name in AWKWARD}
    assert names <= set(svg_texts(gt.export(awkward, tmp_path / "a.svg").read_bytes()))
    assert set(nx.read_graphml(gt.export(awkward, tmp_path / "a.graphml"))) == {"x", *names}
    dot = pygraphviz.AGraph(gt.export(awkward, tmp_path / "a.dot"))
    assert (len(dot.nodes()), len(dot.edges())) == (7, 6)
    drawn = ElementTree.fromstring(dot.draw(format="svg", prog="dot"))
    assert names <= {element.text for element in drawn.iter() if element.tag.endswith("text")}
    with Image.open(gt.export(awkward, tmp_path / "a.png")) as image:
        assert image.format == "PNG" and image.convert("L").getextrema()[0] < 64


def test_a_large_graph_is_exported_as_layers_unless_expanded(tmp_path):
    program = stack(72)
    assert "relu" not in svg_texts(gt.export(program, tmp_path / "a.svg").read_bytes())
    assert svg_texts(gt.export(program, tmp_path / "a.svg", expand=True).read_bytes()).count("relu") == 72


@pytest.mark.parametrize("format", ["svg", ".SVG"])
def test_format_outranks_the_suffix_and_a_path_is_loaded(tmp_path, format):
    assert "relevance" in svg_texts(gt.export(gt.examples.ranker, tmp_path / "a.txt", format=format).read_bytes())


def test_a_report_and_a_rank_profile(trace, tmp_path):
    assert gt.export(trace, tmp_path / "a.html").read_text(encoding="utf-8").lower().startswith("<!doctype html>")
    assert {"double", "big"} <= set(gt.load(gt.export(trace, tmp_path / "a.profile")).labels.values())


def test_a_failed_export_leaves_the_file_as_it_was(trace, tmp_path):
    def half_written(_, path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.html").write_text("old")
    with mock.patch("graphviz_tools.view.report.write_report", half_written), pytest.raises(gt.InputError):
        gt.export(trace, path)
    with pytest.raises(gt.InputError, match=r"no format 'pdf'.*\.svg"):
        gt.export(trace, path, format="pdf")
    with pytest.raises(gt.InputError, match="cannot be written"):
        gt.export(trace, tmp_path / "absent" / "a.svg")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("a.html", "old")]


def test_a_saved_notebook_shows_the_graph_and_the_scores():
    dbg = gt.debug(small_ranker(), CANDIDATES)
    dbg.run()
    texts = svg_texts(dbg._repr_mimebundle_()[0]["image/svg+xml"])
    assert {"× 2", "high", "rank", "9", "NaN"} <= set(texts)


def test_the_figure_of_sub_scores_is_in_rank_order(trace):
    figure = gt.plot.scores(trace)
    assert [axes.get_title("left") for axes in figure.axes] == ["double", "big", "score"]
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["high", "low", r"\$odd\$"]
    assert [bar.get_width() for bar in figure.axes[2].patches] == [9, 3, 0]
    assert "✕ NaN" in figure_texts(figure)


def test_the_figure_of_a_value(trace):
    assert {"✕ 1 NaN", "high: 8"} <= set(figure_texts(gt.plot.value(trace, "double", row="high")))
    [heatmap] = gt.plot.value(trace, "x").axes[1].images
    assert heatmap.get_array().tolist() == [[1.5, 0], [4, 3], [None, 0]]


def test_the_figure_of_the_graph_shows_the_chosen_row(trace):
    assert {"double", "8", "true"} <= set(figure_texts(gt.plot.graph(trace, row="high")))


def test_figures_say_what_they_need():
    with pytest.raises(gt.InputError, match=r"gt\.run"):
        gt.plot.scores(small_ranker())
    with pytest.raises(gt.InputError, match="yet"):
        gt.plot.scores(gt.debug(small_ranker()))
