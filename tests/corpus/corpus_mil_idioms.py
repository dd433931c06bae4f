"""The expansions in converted models fold, and each fold has the value that its members gave."""

from collections import Counter

import numpy as np
import pytest

import graphviz_tools as gt
from tests.corpus import CORPUS
from tests.corpus.corpus_mil_cases import open_case
from tests.mil_ops.promises import assert_dependence_holds

MIL = CORPUS / "mil"


def folds_of(program):
    return Counter(fold.op.kind for fold in program.folds.values())


@pytest.mark.parametrize(
    ("name", "folds"),
    [
        ("minilm_fp16", {"embedding": 3, "attention": 6}),
        ("minilm_w8a8", {"embedding": 3, "attention": 6}),
        ("layout_reranker", {"attention": 6}),
        ("parakeet_encoder", {"attention": 17}),
        ("parakeet_decoder", {"embedding": 1}),
        ("silero_vad", {}),
    ],
)
def test_real_models_fold_without_their_weights(name, folds):
    assert folds_of(gt.load(MIL / "real" / name / "model.mil")) == folds


@pytest.mark.parametrize(
    ("name", "folds"),
    [
        ("ranker_fp16_ios15", {"nan_to_num": 1}),
        ("torch_transformer_fp16_ios18", {"embedding": 1, "attention": 1, "normalize": 1}),
    ],
)
def test_a_fold_stands_for_its_members(name, folds):
    _, program, inputs = open_case(MIL / "cases" / name)
    assert folds_of(program) == folds
    trace = gt.run(program, inputs, precision="fp32")
    for node in program.folds:
        call = trace.call(node, fold=True)
        np.testing.assert_allclose(call.evaluate()[0], trace[node], 1e-6)
        assert_dependence_holds(call, np.random.default_rng(0))
