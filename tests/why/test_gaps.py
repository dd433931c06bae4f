import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.programs import column, mil

TABLE = pd.DataFrame({"clicks": [1.0, 4.0, 9.0], "age": [2.0, 1.0, 50.0]}, index=["ours", "theirs", "old"])


def ranker(*statements, out="out"):
    return mil("x: fp32[?, 2]", column("var_1", "x", 0), column("var_2", "x", 1), *statements, out=out)


def nameless():
    """sigmoid(2 sqrt(clicks) - abs(age)), unless it is old, with every name lost."""
    return ranker(
        "var_3: fp32[?, 1] = sqrt(x=var_1)",
        "var_4: fp32[?, 1] = abs(x=var_2)",
        "concat_0: fp32[?, 2] = concat(values=(var_3, var_4), axis=1)",
        "cast_0: fp16[?, 2] = cast(x=concat_0, dtype='fp16')",
        "linear_0: fp16[?, 1] = linear(x=cast_0, weight=h([[2.0, -1.0]]))",
        "var_5: fp16[?, 1] = sigmoid(x=linear_0)",
        "var_6: bool[?, 1] = greater(x=var_2, y=30.0)",
        "var_7: fp16[?, 1] = select(cond=var_6, a=h(-1.0), b=var_5)",
        "var_8: fp16[?] = squeeze(x=var_7, axes=[1])",
        "out: fp32[?] = cast(x=var_8, dtype='fp32')",
    )


def shares(gap):
    return {share.label: share.amount for share in gap.shares if share.name}


def test_a_weighted_sum_gives_each_sub_score_its_weighted_difference(shop):
    gap = gt.why(shop, row="wired_basic", versus="studio_pro")
    expected = {"relevance": 6 * (0.27 - 0.94), "price_penalty": -0.25 * np.log(9 / 249), "exact_match": -0.5}
    assert {label: shares(gap)[label] for label in expected} == pytest.approx(expected, abs=2e-3)
    assert sum(share.amount for share in gap.shares) == pytest.approx(gap.gap)
    assert gap.ranks == (21, 2)
    assert gap.answer == "wired_basic trails studio_pro by 7.607, most of all through relevance"


def test_a_filter_takes_the_share_that_it_removed(shop):
    assert shares(gt.why(shop, row="sold_out_star", versus=0))["filter_out_of_stock"] == -10 - 12


def test_terms_are_found_by_structure():
    assert gt.score_terms(nameless()) == ["var_3", "var_4", "var_6"]
    trace = gt.run(nameless(), TABLE)
    terms = {term.label: term.amount for term in gt.why(trace, row="theirs").contributions}
    assert terms == {"sqrt(clicks)": 4, "abs(age)": -1}


def test_a_function_of_the_sum_scales_the_shares():
    gap = gt.why(gt.run(nameless(), TABLE), row="ours", versus="theirs")
    whole = 0.5 - 1 / (1 + np.exp(-3))
    assert shares(gap) == pytest.approx({"sqrt(clicks)": whole * 2 / 3, "abs(age)": whole / 3}, abs=1e-3)


def test_a_product_shares_by_the_mean_of_the_other_factor():
    gap = gt.why(gt.run(ranker("out: fp32[?, 1] = mul(x=var_1, y=var_2)"), TABLE), row=0, versus=1)
    assert shares(gap) == {"clicks": (1 - 4) * 1.5, "age": (2 - 1) * 2.5}


def test_a_tie_and_a_nan_are_told_plainly():
    table = TABLE.assign(age=[4.0, 1.0, np.nan])
    trace = gt.run(ranker("out: fp32[?, 1] = add(x=var_1, y=var_2)"), table)
    assert gt.why(trace, row=0, versus=1).answer == "ours ties with theirs"
    spoiled = gt.why(trace, row=2, versus=1)
    assert (spoiled.answer, spoiled.shares[0].label) == ("old scores NaN, and theirs 5", "age")
    assert gt.plot.waterfall(spoiled)._repr_png_()


def test_the_waterfall_leads_from_the_others_score_to_the_candidates():
    trace = gt.run(ranker("out: fp32[?, 1] = add(x=var_1, y=var_2)"), TABLE)
    [axes] = gt.plot.waterfall(gt.why(trace, row=0, versus=1)).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["theirs", "clicks", "age", "ours"]
    assert [(bar.get_x(), bar.get_width()) for bar in axes.patches] == [(5, -3), (2, 1)]
    with pytest.raises(gt.InputError, match="versus="):
        gt.plot.waterfall(gt.why(trace))
