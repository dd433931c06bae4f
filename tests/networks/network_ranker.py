"""One ranker through torch.jit.trace and through torch.export: its sub-scores, and the remedy for its fault."""

import numpy as np
import pytest
import torch
from torch import nn

import graphviz_tools as gt
from tests.networks.conversions import convert


class Ranker(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.affinity = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 1))

    def forward(self, features):
        sub_score_relevance = features[:, 0:1].clamp(0, 1)
        sub_score_affinity = self.affinity(features[:, 0:2])
        stars, votes = features[:, 2:3], features[:, 3:4]
        sub_score_quality = torch.minimum(
            (stars * votes + 70) / (votes + 20),
            torch.tensor(5.0),
        )
        sub_score_freshness = torch.exp(-features[:, 1:2]) / 3
        return 4 * sub_score_relevance + sub_score_affinity + sub_score_quality + sub_score_freshness


def sub_scores(ranker, features):
    text, age, stars, votes = features.numpy().T
    return {
        "relevance": text,
        "affinity": ranker.affinity(features[:, :2]).detach().numpy()[:, 0],
        "quality": (stars * votes + 70) / (votes + 20),
        "freshness": np.exp(-age) / 3,
    }


def candidates(most_votes):
    rng = np.random.default_rng(0)
    return torch.tensor(rng.uniform([0, 0, 3, most_votes / 2], [1, 2, 4, most_votes], (12, 4)), dtype=torch.float32)


both_ways = pytest.mark.parametrize("export", [False, True], ids=["trace", "export"])


@both_ways
def test_a_fresh_conversion_has_every_sub_score_under_the_authors_name(export):
    ranker, features = Ranker().eval(), candidates(1000)
    table = gt.scores(gt.run(gt.load(convert(ranker, {"features": features}, export=export)), features))
    expected = sub_scores(ranker, features) | {"score": ranker(features).detach()[:, 0]}
    assert set(table.columns) == {*expected, "rank"}
    for label, values in expected.items():
        np.testing.assert_allclose(table[label], values, rtol=5e-3, atol=2e-3, err_msg=label)


@both_ways
def test_a_saved_package_still_offers_the_terms_of_its_score(export, tmp_path):
    ranker, features = Ranker().eval(), candidates(1000)
    convert(ranker, {"features": features}, export=export).save(str(package := tmp_path / "ranker.mlpackage"))
    program = gt.load(package)
    table = gt.scores(gt.run(gt.load(program, sub_scores=gt.score_terms(program)), features))
    for label, values in sub_scores(ranker, features).items():
        assert any(np.allclose(table[column], values, rtol=5e-3, atol=2e-3) for column in table), label


def test_a_traced_op_knows_its_module_and_an_exported_one_its_line():
    ranker, inputs = Ranker().eval(), {"features": candidates(1000)}
    (traced,) = (op for op in gt.load(convert(ranker, inputs)).ops.values() if op.type == "relu")
    (exported,) = (op for op in gt.load(convert(ranker, inputs, export=True)).ops.values() if op.type == "relu")
    assert (traced.scope, traced.attrs["module class"]) == (("affinity", "1"), "ReLU")
    assert exported.origin.startswith("network_ranker.py:")
    assert exported.origin.endswith("sub_score_affinity = self.affinity(features[:, 0:2])")


@both_ways
def test_the_remedy_mends_the_model_when_it_is_converted_again(export):
    ranker, inputs = Ranker().eval(), {"features": candidates(50_000)}
    expected = ranker(**inputs).detach().numpy()

    def error(program):
        return np.abs(gt.run(program, inputs)[program.score] - expected).max()

    broken = gt.load(convert(ranker, inputs, export=export))
    remedy = gt.remedy(broken, inputs, rtol=0, atol=0.02)
    pasted = {}
    exec(remedy.recipe, pasted)
    mended = gt.load(convert(ranker, inputs, export=export, compute_precision=pasted["compute_precision"]))
    assert not remedy.unaddressable
    assert error(mended) < 0.02 < 1 < error(broken)
    wide = [op.type for op in mended.ops.values() if op.types[0].element == "fp32" and op.type not in ("cast", "const")]
    assert sorted(wide) == ["add", "mul", "real_div"]
