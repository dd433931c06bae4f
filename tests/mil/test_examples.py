import numpy as np

import graphviz_tools as gt

TOKENS = {"input_ids": [[3, 17, 9, 28, 0, 0]], "attention_mask": [[1, 1, 1, 1, 0, 0]]}


def test_the_encoder_makes_nan_and_gives_what_torch_gave_once_mended():
    program = gt.load(gt.examples.encoder)
    assert [(finding.kind, finding.op) for finding in gt.run(program, TOKENS).findings] == [
        ("nan", "penalty_cast_fp16")
    ]
    mended = gt.run(program, TOKENS, overrides={program.ops["penalty_cast_fp16"].args["y"]: -1e4}, precision="fp32")
    np.testing.assert_allclose(mended["embedding"], np.load(gt.examples.encoder_torch_outputs)["embedding"], atol=1e-4)


def test_the_ranker_gives_a_mediocre_bestseller_five_stars_only_in_fp16():
    program = gt.load(gt.examples.ranker)
    half, full = (
        gt.scores(gt.run(program, gt.examples.ranker_candidates, precision=each)) for each in ("declared", "fp32")
    )
    assert half.loc["bargain_buds", "quality"] == 5
    assert np.isclose(full.loc["bargain_buds", "quality"], (3.4 * 31_000 + 70) / 31_020)
