"""Every real program draws cleanly, closed and open, and the networks show their layers."""

import pytest

import graphviz_tools as gt
from graphviz_tools.view.graph import GraphModel
from tests.corpus import CORPUS
from tests.graph.geometry import check_scene
from tests.graph.models import layer_titles

SAMPLE = CORPUS / "samples" / "ranker_stripped.mil.txt"
REAL = [
    *CORPUS.glob("mil/real/*/model.mil"),
    *(path for path in CORPUS.glob("tosa/real/*") if path.suffix in (".tosa", ".mlir", ".json")),
    *(path for path in CORPUS.glob("vespa/real/*") if path.is_dir()),
    *(path for kind in ("cond", "loop", "torch_") for path in CORPUS.glob(f"mil/cases/*{kind}*fp32*/*.mlpackage")),
    SAMPLE,
]


@pytest.mark.parametrize("path", sorted(set(REAL)), ids=lambda path: str(path.relative_to(CORPUS)))
def test_draws_cleanly(path):
    first = gt.load(path)
    for function in first.functions:
        model = GraphModel(program := gt.load(first, function=function))
        check_scene(model, program)
        if model.open_all():
            check_scene(model, program)


@pytest.mark.parametrize(
    ("name", "layer", "count", "module"),
    [
        ("minilm_fp16", "encoder_layer", 6, "attention_self_query"),
        ("layout_reranker", "blocks", 6, "qkv"),
        ("parakeet_encoder", "layers", 17, "self_attn_linear_q"),
    ],
)
def test_layers_and_modules(name, layer, count, module):
    model = GraphModel(gt.load(CORPUS / "mil" / "real" / name / "model.mil"))
    assert layer_titles(model.scene()) == [f"{layer}_{index}" for index in range(count)]
    model.open_all()
    assert sum(box["title"] == module for box in model.scene()["boxes"]) == count


def test_over_half_of_minilm_is_folded_as_sizes():
    model = GraphModel(gt.load(CORPUS / "mil" / "real" / "minilm_fp16" / "model.mil"))
    model.open_all(folds=False)
    scene = model.scene()
    assert sum(int(box["count"]) for box in scene["boxes"] if box["kind"] == "shape") > scene["ops"] / 2


def test_the_sample_reads_as_about_twenty_boxes():
    scene = GraphModel(gt.load(SAMPLE)).scene()
    assert scene["ops"] == 76
    assert 18 <= len(scene["boxes"]) <= 22
    assert [box["caption"] for box in scene["boxes"] if box["kind"] == "fold"] == ["nan→0", "nan→inf"]
